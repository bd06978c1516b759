"""The manual's examples run, its commands and flags exist, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import click
import pytest

from melange import approve_all
from melange.testing import Sandbox
from melange_cli.main import melange
from tests.org import MELANGE
from tests.terminal import Terminal

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def pages_with(pattern):
    pages = [page for page in PAGES if re.search(pattern, page.read_text(), re.MULTILINE)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def at_beacon(tmp_path, monkeypatch):
    """The working folder is a construct with a few threads in its inbox, some of them old."""
    sandbox = Sandbox(tmp_path)
    for days, title, impact in [
        (120, "A dark theme", "nice-to-have"),
        (100, "Shorter names", "nice-to-have"),
        (2, "Totals drift", "important"),
        (1, "Export stops early", "game-changing"),
    ]:
        with sandbox.open("atlas", ago=timedelta(days=days)) as atlas:
            atlas.apply(atlas.send("beacon", title, impact=impact), approve=approve_all)
    monkeypatch.chdir(tmp_path / "beacon")
    with patch.dict(os.environ, sandbox.environ, clear=True):
        yield


@pages_with("^```python$")
def test_the_python_examples_run(page, at_beacon, tmp_path):
    text, names = page.read_text(), {"__name__": "example"}
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    for block in blocks:
        padding = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(padding + block[1], page, "exec"), names)
    # A page's own tests are examples too. They get only what a reader's pytest would find.
    if any(name.startswith("test_") for name in names):
        Path("test_page.py").write_text("\n".join(block[1] for block in blocks))
        command = [sys.executable, "-m", "pytest", "-Werror", f"--basetemp={tmp_path / 'pytest'}"]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        assert ran.returncode == 0, ran.stdout


def blocks_in(page, languages):
    pattern = rf"^ *```(?:{languages})\n(.*?)^ *```"
    return re.findall(pattern, page.read_text(), re.MULTILINE | re.DOTALL)


def commands_in(snippets):
    code = re.sub(r" -C \S+", "", "\n".join(snippets).replace("\\\n", " "))
    unquoted = re.sub(r"""\"(?!\$\()[^"\n]*"|'[^'\n]*'""", "TEXT", code)
    return re.findall(r"(?:^|[|$(&] *|/)melange ([a-z][^|\n)&#]*)", unquoted, re.MULTILINE)


@pages_with("melange [a-z]")
def test_the_commands_and_flags_exist(page):
    context = click.Context(melange)
    inline = re.findall(r"`([^`\n]+)`", page.read_text())
    for line in commands_in([*blocks_in(page, "sh|console"), *inline]):
        command, words = melange, line.split()
        flags = {"--help"}
        while words and isinstance(command, click.Group) and re.fullmatch("[a-z]+", words[0]):
            command = command.get_command(context, words.pop(0))
            assert command, line
            flags |= {name for each in command.params for name in each.opts + each.secondary_opts}
        assert set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", " ".join(words))) <= flags, line


def every_command(group, *path):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        # The members of `propose` are the writing commands over again.
        if isinstance(command, click.Group) and name != "propose":
            yield from every_command(command, *path, name)
        else:
            yield (*path, name)


def test_every_command_has_an_example():
    lines = commands_in(block for page in PAGES for block in blocks_in(page, "sh"))
    shown = {tuple(line.split()[:length]) for line in lines for length in (1, 2)}
    assert set(every_command(melange)) - shown == set()


def test_the_first_thread_ends_verified(local):
    (example,) = (b for b in blocks_in(ROOT / "docs/getting-started.md", "sh") if "demo" in b)
    script = f'melange() {{ {shlex.join(MELANGE)} "$@"; }}\n{example}'
    with Terminal(["/bin/sh", "-ec", script], local.root, local.environ("atlas")) as terminal:
        terminal.expect("[Q]uit: ")
        terminal.child.sendline("q")
        for _ in ("send", "accept", "resolve", "verify"):
            terminal.expect("[Y/n/edit")
            terminal.child.sendline("y")
        assert terminal.finish() == 0
    assert re.search(r"Verified atlas#\d+: Dates are a day off", terminal.text)


def test_the_json_keys_are_all_named(local):
    local.send()
    beacon = local.open("beacon")
    receipt = beacon.apply(beacon.comment(1, "Which export?"), approve=approve_all)
    thread, answer = beacon.thread(1), local.open("atlas").wait(1, timeout=0)
    listings = beacon.inbox(), beacon.brief(), beacon.threads(), beacon.blockers(), beacon.report()
    records = (*listings, thread, answer, receipt, beacon.entry(receipt.plan.id))
    keys = {key for record in records for key in record.to_json()}
    keys |= thread.to_json()["conversation"][0].keys()
    assert keys - set(re.findall(r"`(\w+)`", (ROOT / "docs/cli.md").read_text())) == set()


@pages_with(r"\]\(")
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
