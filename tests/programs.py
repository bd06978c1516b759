"""Real programs that some tests need. `.ci/install-tools` puts them in `.tools`."""

import shutil
from pathlib import Path

import pytest

from tests.standin.schema import TOOLS

#: False while a test runs that is not marked `real`.
allowed = True


def program(name):
    """The path of an installed program."""
    found = shutil.which(name, path=f"{TOOLS}/conda/bin:{TOOLS}/{name}/bin") or shutil.which(name)
    return _required(name, found)


def installed(pattern):
    """A file in `.tools`."""
    return _required(pattern, min(TOOLS.glob(pattern), default=None))


def agent_tool(pattern):
    """One of the coding agents, or the validator of skills. Never the user's own copy."""
    return installed(f"agents/{pattern}")


def debian_gh():
    return installed("debian/usr/bin/gh")


def _required(name, path):
    if not allowed:
        pytest.fail(f"A test that needs {name} must have @pytest.mark.real", pytrace=False)
    if not path:
        pytest.skip(f"{name} is not installed")
    return Path(path)
