"""Drafting and memory through the command line."""

import json
import time

import pytest

from tests.drafters.fakes import FIELDS, NOTE, completion, fake_claude, printing

SEND = ("send", "beacon", NOTE, "--impact", "important", "--intent", "request")


def test_a_draft_waits_for_approval_and_says_who_wrote_it(local, server):
    options = ("--drafter", "local", "--evidence", "Row 1,001", "--json")
    ran = local.cli("atlas", *SEND, *options, MELANGE_LOCAL_MODEL_URL=server.url)
    assert (ran.code, ran.json["draft"]) == (3, {"drafter": "local", "why": "you asked for it"})
    assert not local.open("beacon").inbox()
    assert local.cli("atlas", "approve", ran.json["plan"]["id"], "--yes").code == 0
    (thread,) = local.open("beacon").inbox()
    assert (thread.title, thread.impact) == (NOTE, "important")
    assert (thread.experience, thread.evidence, thread.request) == (
        "It stops.", "Row 1,001", "Page it."
    )  # fmt: skip


@pytest.mark.parametrize("status", [200, 500])
def test_yes_approves_no_models_draft_and_no_fall_back(local, server, status):
    server.status = status
    options = ("--drafter", "local", "--yes")
    ran = local.cli("atlas", *SEND, *options, MELANGE_LOCAL_MODEL_URL=server.url)
    assert (ran.code, "--yes does not cover this draft" in ran.err) == (3, True)
    assert not local.open("beacon").inbox()


def test_yes_approves_the_users_own_words_as_the_template_sorts_them(local):
    note = "It stops. Please page it."
    ran = local.cli("atlas", "send", "beacon", note, "--impact", "important", "--draft", "--yes")
    (thread,) = local.open("beacon").inbox()
    assert (ran.code, thread.experience, thread.request) == (0, "It stops.", "Please page it.")


def test_with_no_terminal_nobody_consents(local, tmp_path):
    ran = local.cli("atlas", *SEND, "--drafter", "claude", **fake_claude(tmp_path / "bin", ""))
    assert (ran.code, NOTE in ran.out) == (3, True)
    assert "Your own words: claude lacks your consent" in ran.err
    assert not (tmp_path / "bin/call.json").exists()


def test_consent_is_asked_at_a_terminal_and_kept(local, tmp_path):
    claude = fake_claude(tmp_path / "bin", printing(structured_output=FIELDS))
    terminal = local.terminal("atlas", *SEND, "--drafter", "claude", **claude)
    terminal.answer("to Claude, now and in future? [y/N]", "y")
    terminal.expect("Drafted by claude: you asked for it")
    terminal.expect("Page it.")
    terminal.answer("Create this Issue?", "y")
    assert terminal.finish() == 0
    again = local.cli("atlas", *SEND, "--drafter", "claude", "--dry-run", **claude)
    assert "Drafted by claude" in again.err
    assert f'likely duplicate of atlas#1 "{NOTE}", still open' in again.err


def test_triage_drafts_replies_and_ctrl_c_keeps_the_note(local, server):
    local.send("CSV export stops early")
    local.send("Exports stop early")
    server.body = completion(json.dumps({"message": "Sorry, that is out of scope."}))
    environ = {"MELANGE_DRAFTER": "local", "MELANGE_LOCAL_MODEL_URL": server.url}
    terminal = local.terminal("beacon", "inbox", **environ)
    terminal.answer("[Q]uit", "d")
    terminal.answer("Reason", "scope")
    terminal.expect("Drafted by local: your setting")
    server.body = None
    terminal.answer("Post this decline?", "y")
    terminal.expect("similar to atlas#1, declined: Sorry, that is out of scope.")
    terminal.answer("[Q]uit", "d")
    terminal.answer("Reason", "as before")
    terminal.expect("Asking local")
    while len(server.requests) < 2 and terminal.child.isalive():
        time.sleep(0.02)
    terminal.child.sendintr()
    terminal.expect("Your own words: local was interrupted")
    terminal.answer("Post this decline?", "y")
    assert terminal.finish() == 0
    assert local.open("atlas").thread("atlas#2").conversation[-1].text == "**Declined.** as before"


def test_memory_is_listed_searched_pinned_and_forgotten(local):
    def run(*arguments):
        return local.cli("beacon", *arguments).out

    local.do("beacon", "decline", local.send("Export \x1b[2J stops"), "out of\nscope")
    assert run("remember", "Exports", "are frozen") == "✓ Remembered 2: Exports are frozen\n"
    decision = 'atlas#1 "Export \\x1b[2J stops", declined: out of scope\n'
    assert run("memory") == run("memory", "list") == f"   2: Exports are frozen\n   1: {decision}"
    assert run("memory", "search", "declined", "export") == f"   1: {decision}"
    assert run("memory", "pin", "2") == "✓ Pinned 2 [pinned]: Exports are frozen\n"
    assert run("memory", "forget", "1") == f"✓ Forgot 1: {decision}"
    (entry,) = json.loads(run("memory", "--json"))["entries"]
    assert (entry["id"], entry["stated"], entry["pinned"]) == (2, True, True)
    assert local.cli("ledger-api", "memory", "--json").json == {"entries": []}
    missing = local.cli("beacon", "memory", "unpin", "1")
    assert (missing.code, "Memory has no entry 1." in missing.err) == (1, True)
