"""An organisation under test: its constructs' clients, their CLI, and the stand-in behind."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from click.testing import CliRunner

from melange import Melange, approve_all
from melange.protocol import Draft
from melange.testing import Sandbox
from melange_cli.main import run
from tests.programs import debian_gh, program
from tests.terminal import Terminal

OPERATORS = {"atlas": "mira", "beacon": "tomas", "ledger-api": "yuki"}
MELANGE = [sys.executable, "-m", "melange_cli"]


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Org(ExitStack):
    """`wire` is `local`, or else `graphql`, `gh` or `gh-debian` in front of `hub`."""

    def __init__(self, root, wire="local", hub=None):
        super().__init__()
        self.root, self.wire, self.hub = Path(root), wire, hub
        self.sandbox = Sandbox(root)
        gh = {"gh": lambda: program("gh"), "gh-debian": debian_gh}.get(wire)
        self.path = str(gh().parent) if gh else ""
        for name in OPERATORS if hub else ():
            hub.add_repo(f"acme/{name}")

    def environ(self, name, **more):
        """Nothing of the real environment gets in, so no test can reach a real forge."""
        return {
            **self.sandbox.environ,
            **(self.hub.environ(OPERATORS[name]) if self.hub else {}),
            "HOME": str(self.root / "home"),
            "PATH": self.path,
            "PYTHONUTF8": "1",
            "MELANGE_TRANSPORT": self.wire.partition("-")[0],
            "MELANGE_PACE": "false",
            **{k: v for k, v in os.environ.items() if k.startswith("COVERAGE_")},
            **more,
        }

    def open(self, name, plugins=(), **environ):
        client = Melange.open(
            self.root / name, plugins=plugins, environ=self.environ(name, **environ)
        )
        return self.enter_context(client)

    def send(self, title="Export stops early", *, by="atlas", to="beacon", **fields):
        """Send a thread through the library, and give it back."""
        client = self.open(by)
        plan = client.send(to, title, **{"impact": "important", **fields})
        return client.apply(plan, approve=approve_all).results[0].thread

    def do(self, name, action, *arguments, **options):
        """Plan and apply one action, and give its only result."""
        client = self.open(name)
        plan = getattr(client, action)(*arguments, **options)
        (result,) = client.apply(plan, approve=approve_all).results
        return result

    def seed(self, title="Export stops early", *, repo="acme/atlas", at=None, **fields):
        """Put a thread straight into the stand-in."""
        name = repo.partition("/")[2]
        fields = {"to": "beacon", "impact": "important", "experience": title, **fields}
        draft = Draft(title=title, **fields)
        login = OPERATORS.get(name, "mira")
        body, labels = draft.issue_body(login, name), draft.issue_labels(name)
        return self.hub.repos[repo].add_issue(draft.issue_title(), body, labels, login, at)

    def start(self, name, *arguments, **environ):
        """Start the CLI as a process of its own, with no terminal."""
        return subprocess.Popen(
            [*MELANGE, *map(str, arguments)],
            cwd=self.root / name,
            env=self.environ(name, **environ),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )

    def cli(self, name, *arguments, input="", **environ):
        """Run the CLI inside this process, with no terminal. `start` gives it one of its own."""
        return run_cli(self.root / name, self.environ(name, **environ), arguments, input)

    def terminal(self, name, *arguments, columns=100, **environ):
        """Start the CLI at a pseudo-terminal."""
        command = [*MELANGE, *map(str, arguments)]
        environ = self.environ(name, **environ)
        return self.enter_context(Terminal(command, self.root / name, environ, columns))

    def cache_file(self, name):
        return self.root / name / "grimoires/loa/melange/threads.json"


def run_cli(folder, environ, arguments, input=""):
    with (
        chdir(folder),
        patch.dict(os.environ, environ, clear=True),
        CliRunner().isolation(input) as (out, err, _),
    ):
        code = run([str(argument) for argument in arguments])
        sys.stdout.flush()
        sys.stderr.flush()
        return Ran(int(code), out.getvalue().decode(), err.getvalue().decode())


def finish(process, input=""):
    out, err = process.communicate(input, timeout=120)
    assert "Traceback" not in err, err
    return Ran(process.returncode, out, err)
