"""Real programs that some tests need. `.ci/install-tools` puts them in `.tools`."""

import shutil
from pathlib import Path

import pytest

from tests.standin.schema import TOOLS


def program(name):
    """The path of an installed program, or else a skip."""
    found = shutil.which(name, path=f"{TOOLS}/conda/bin:{TOOLS}/{name}/bin") or shutil.which(name)
    if not found:
        pytest.skip(f"{name} is not installed")
    return Path(found)


def agent_tool(pattern):
    """One of the coding agents, or the validator of skills. Never the user's own copy."""
    if not (found := sorted((TOOLS / "agents").glob(pattern))):
        pytest.skip(f"The agents are not installed: there is no {pattern}")
    return found[0]


def debian_gh():
    found = TOOLS / "debian/usr/bin/gh"
    if not found.exists():
        pytest.skip("Debian's gh is not installed")
    return found
