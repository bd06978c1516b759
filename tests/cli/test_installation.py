"""The demo, and the commands that work before there is any construct."""

import subprocess

import click
import pytest

from melange_cli.main import melange
from tests.org import MELANGE, run_cli
from tests.terminal import Terminal


@pytest.fixture
def bare(tmp_path):
    """Runs the CLI in an empty folder."""
    return lambda *arguments: run_cli(tmp_path, {"HOME": str(tmp_path)}, arguments)


def test_the_demo_runs_through_and_leaves_nothing(bare, tmp_path):
    ran = bare("demo")
    assert ran.code == 0
    for shown in ("✓ Created:", "📥 Inbox for beacon", "✓ Accepted", "✓ Resolved", "DASHBOARD"):
        assert shown in ran.out
    assert "1 silent, 1 accepted" in ran.out
    assert list(tmp_path.iterdir()) == []


def test_kept_constructs_can_be_played_with(bare, tmp_path):
    assert len(bare("demo", "--keep", "play", "--json").json["threads"]) == 7
    own_home = {"MELANGE_HOME": str(tmp_path / "home")}
    inbox = run_cli(tmp_path, own_home, ["-C", "play/beacon", "inbox", "--ids"])
    assert inbox.out == "acme/ledger-api#1\n"
    assert bare("demo", "--keep", "play").code == 2


def test_the_demos_visitor_triages(tmp_path):
    with Terminal([*MELANGE, "demo"], tmp_path, {"PYTHONUTF8": "1"}) as terminal:
        terminal.answer("[A]ccept", "d")
        terminal.answer("Reason:", "Not today")
        terminal.answer("Post this decline?")
        terminal.answer("[A]ccept", "q")
        assert terminal.finish() == 0
    assert "Declined 0m ago" in terminal.text


def test_help_fits_a_screen_and_every_command_has_an_example(bare):
    lines = bare("--help").out.splitlines()
    assert len(lines) <= 24
    assert [line.split()[0] for line in lines[4:7]] == ["send", "inbox", "threads"]
    listed = set(" ".join(lines).replace(",", " ").split())
    for name in melange.list_commands(click.Context(melange)):
        assert name in listed
        assert "melange " in bare(name, "--help").out.partition("Example:")[2], name


def test_the_version(bare):
    assert bare("--version").out.startswith("melange 0.")


def test_plugins_are_listed_without_a_construct(bare):
    plugins = {plugin["name"]: plugin for plugin in bare("plugins", "--json").json["plugins"]}
    assert "transport" in plugins["local"]["hooks"]
    assert [plugin for plugin in plugins.values() if plugin["problem"]] == []


def test_bash_completes_commands_constructs_and_threads(local):
    local.send()
    script = local.cli("atlas", "completion", "bash").out
    program = local.root / "melange"
    program.write_text(f'#!/bin/sh\nexec {" ".join(MELANGE)} "$@"\n')
    program.chmod(0o755)
    for words, offered in [("wit", "withdraw"), ("send le", "ledger-api"), ("show at", "atlas#1")]:
        ask = f"COMP_WORDS=(melange {words}); COMP_CWORD={len(words.split())}"
        completed = subprocess.check_output(
            ["bash", "-c", f"{script}\n{ask}; _melange_completion {program}; echo $COMPREPLY"],
            cwd=local.root / "atlas",
            env=local.environ("atlas", PATH="/usr/bin:/bin"),
            text=True,
        )
        assert completed == f"{offered}\n"
