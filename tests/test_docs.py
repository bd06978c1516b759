"""The manual's examples run, its commands and flags exist, and its links lead somewhere."""

import os
import re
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


def commands_in(page):
    text = page.read_text()
    shell = re.findall(r"^ *```(?:sh|console)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
    code = "\n".join([*shell, *re.findall(r"`([^`\n]+)`", text)]).replace("\\\n", " ")
    unquoted = re.sub(r"""\"[^"\n]*"|'[^'\n]*'""", "TEXT", code)
    return re.findall(r"(?:^|[|$(&] *|/)melange ([a-z][^|\n)&#]*)", unquoted, re.MULTILINE)


@pages_with("melange [a-z]")
def test_the_commands_and_flags_exist(page):
    context = click.Context(melange)
    for line in commands_in(page):
        command, words = melange, line.split()
        flags = {"--help"}
        while words and isinstance(command, click.Group) and re.fullmatch("[a-z]+", words[0]):
            command = command.get_command(context, words.pop(0))
            assert command, line
            flags |= {name for each in command.params for name in each.opts + each.secondary_opts}
        assert set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", " ".join(words))) <= flags, line


@pages_with(r"\]\(")
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
