"""The released commit, which `.ci/install-tools release` installs beside the present code."""

import json
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location

import pytest

from tests.org import Ran
from tests.standin.schema import TOOLS

SOURCE = TOOLS / "release/source"
PYTHON = TOOLS / "release/venv/bin/python"

needs_release = pytest.mark.skipif(
    not PYTHON.exists(), reason="The release is not installed: run .ci/install-tools release"
)

_SERVE = """
import json, sys
from tests.org import run_cli
for line in sys.stdin:
    print(json.dumps(run_cli(*json.loads(line))), flush=True)
"""


@contextmanager
def released_cli():
    """Gives a function like `Org.cli`. One process runs every command, to save its start-up."""

    def cli(org, name, *arguments, **environ):
        request = [str(org.root / name), org.environ(name, **environ), list(map(str, arguments))]
        print(json.dumps(request), file=process.stdin, flush=True)
        return Ran(*json.loads(process.stdout.readline()))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([PYTHON, "-c", _SERVE], cwd=SOURCE, env={}, **pipes) as process:
        yield cli


def load(path, name):
    """A released module or package under another name. What it imports is the present code."""
    if name not in sys.modules:
        spec = spec_from_file_location(name, SOURCE / path)
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def succeed(ran):
    assert ran.code == 0, ran
    return ran


def watch(cli, org, name, *flags):
    """The changes that a watcher prints as it catches up."""
    printed = succeed(cli(org, name, "watch", "--once", "--json", *flags)).out
    return [json.loads(line) for line in printed.splitlines()]
