import re
import sys

from tests.tui.screenshot import TARGET


def test_it_runs_at_a_real_terminal(local):
    local.send("Export stops early")
    terminal = local.terminal("beacon", "ui")
    terminal.expect("Export stops early")
    # As dictation types: all at once. None of its letters may act as a key.
    terminal.child.send(":open acme/atlas#1\r")
    terminal.expect("You're in atlas#1")
    terminal.child.send(":close\r")
    terminal.expect("Left atlas#1")
    terminal.child.send("q")
    assert terminal.finish() == 0


def test_without_a_terminal_it_says_so(local):
    ran = local.cli("beacon", "ui")
    assert ran.code == 2
    assert "needs a terminal" in ran.err


def test_without_the_extra_it_says_how_to_install_it_from_the_checkout(local, monkeypatch):
    monkeypatch.setitem(sys.modules, "textual", None)
    ran = local.cli("beacon", "ui")
    assert ran.code == 2
    assert "'.[ui]'" in ran.err
    assert not re.search(r"melange[\w-]*\[", ran.err)


def test_the_screenshot_fetches_nothing():
    addresses = re.findall(r"\b(?!local:)\w+://[^\s\"')]+", TARGET.read_text(encoding="utf-8"))
    assert addresses == ["http://www.w3.org/2000/svg"]
