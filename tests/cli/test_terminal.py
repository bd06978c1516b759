"""The interactive paths, at a real pseudo-terminal."""

import shlex
import sys

import pytest

from tests.org import MELANGE
from tests.terminal import Terminal

TRIAGE = "[A]ccept / [D]ecline / [C]omment / [S]kip / [Q]uit"
KEYS = "[Q]uit"
SEND = ("send", "beacon", "Export stops early")
HOSTILE = "\x1b]0;owned\x07\x1b[2J\u202eevil [bold]x[/bold] \x9b31m"


def editor(org, code):
    """An editor that runs `code` on the variable `text`."""
    script = org.root / "editor.py"
    script.write_text(
        "import pathlib, sys\nfile = pathlib.Path(sys.argv[1])\ntext = file.read_text()\n"
        f"{code}\nfile.write_text(text)"
    )
    return shlex.join([sys.executable, "-S", str(script)])


def test_send_asks_for_impact_and_intent_and_edit_fills_in_the_rest(local):
    code = "text = text.replace('Evidence', 'Evidence\\nThree runs').replace('# Ex', '# An ex')"
    terminal = local.terminal("atlas", *SEND, EDITOR=editor(local, code))
    terminal.answer("Impact [1-3]", "1")
    terminal.answer("Intent [1-3", "rep")
    terminal.answer("Create this Issue? [Y/n/edit]", "edit")
    terminal.expect("Three runs")
    terminal.answer("Create this Issue? [Y/n/edit]")
    assert terminal.finish() == 0
    (thread,) = local.open("beacon").inbox()
    assert (thread.title, thread.evidence) == ("An export stops early", "Three runs")
    assert (thread.impact, thread.intent, thread.request) == ("game-changing", "report", "")
    assert local.open("atlas").log()[0].approval.how == "prompt"


@pytest.mark.parametrize("variables", [{}, {"EDITOR": "vi -n"}, {"VISUAL": '"vi"', "EDITOR": "ed"}])
def test_an_editor_in_the_clone_is_never_run(local, variables):
    thread, programs = local.send(), local.root / "my programs"
    programs.mkdir()
    for folder, text in ((programs, "Installed"), (local.root / "beacon", "Cloned")):
        (folder / "vi").write_text(f'#!/bin/sh\nfor file; do :; done; echo {text} > "$file"')
        (folder / "vi").chmod(0o755)
    # Windows searches as if PATH began so.
    path = f".:{programs}"
    terminal = local.terminal("beacon", "comment", "1", "-m", "Hi", PATH=path, **variables)
    terminal.answer("[Y/n/edit]", "e")
    terminal.answer("[Y/n/edit]", "y")
    assert terminal.finish() == 0
    assert [each.text for each in local.open("beacon").thread(thread).conversation] == ["Installed"]


def test_send_offers_to_fill_the_empty_fields(local):
    given = ("--impact", "important", "--intent", "request", "--evidence", "Three runs")
    terminal = local.terminal("atlas", *SEND, *given)
    terminal.expect("Still empty: request, reasoning")
    terminal.answer("Create this Issue?", "f")
    terminal.answer("What would help? (Enter skips)", "Page it.")
    terminal.answer("Why this impact level? (Enter skips)")
    terminal.expect("Still empty: reasoning")
    terminal.answer("Create this Issue?", "y")
    assert terminal.finish() == 0
    (thread,) = local.open("beacon").inbox()
    assert (thread.evidence, thread.request, thread.reasoning) == ("Three runs", "Page it.", "")


@pytest.mark.parametrize("answer", ["n", "\x03", "\x04"])
def test_anything_but_yes_writes_nothing(local, answer):
    terminal = local.terminal("atlas", *SEND, "--impact", "important", "--intent", "ask")
    terminal.answer("Create this Issue?", "maybe")
    terminal.answer("Create this Issue?", answer)
    assert terminal.finish() == 1
    assert "Nothing was written." in terminal.text
    assert len(local.open("beacon").inbox()) == 0


@pytest.mark.parametrize(
    ("line", "code"),
    [("{} --json", 3), ("{} 2>errors", 3), ("echo y | {}", 3), ("{} --by claude", 0)],
)
def test_near_a_terminal_is_not_at_one(local, line, code):
    propose = ["propose"] if "--by" in line else []
    send = shlex.join([*MELANGE, *propose, *SEND, "--impact", "important"])
    command, environ = ["/bin/sh", "-c", line.format(send)], local.environ("atlas")
    with Terminal(command, local.root / "atlas", environ) as terminal:
        terminal.child.send("\ny\n")
        assert terminal.finish() == code
    assert [entry.state for entry in local.open("atlas").log()] == ["pending"]


def test_an_unknown_target_asks_whether_to_send_anyway(local):
    terminal = local.terminal("atlas", "send", "sigil", "Hi", "--impact", "important")
    terminal.expect("Valid targets: beacon, ledger-api, human")
    terminal.answer("Send anyway? [y/N]", "y")
    terminal.answer("Intent")
    terminal.answer("Create this Issue?", "go ahead")
    assert terminal.finish() == 0
    assert "no known addressee" in local.cli("atlas", "threads").out


@pytest.mark.parametrize(
    ("verb", "more"),
    [("comment", "--key build-7"), ("accept", "--deadline 2099-03-01"), ("assign", "kim")],
)
def test_an_edit_that_cannot_be_sent_is_saved_with_all_else_that_was_asked_for(local, verb, more):
    local.send()
    (local.root / "long").write_text("long " * 20_000)
    long = f"/bin/cp {local.root / 'long'}"
    terminal = local.terminal("beacon", verb, "1", *more.split(), "-m", "Soon", EDITOR=long)
    terminal.answer("[Y/n/edit]", "e")
    terminal.answer("Edit it again?", "n")
    assert terminal.finish() == 1
    saved = terminal.text.rpartition(f"melange {verb} 'acme/atlas#1' {more} --message-file ")[2]
    assert (local.root / saved.strip()).read_text().count("long") == 20_000


def test_an_edit_that_cannot_be_sent_is_saved(local):
    local.send()
    long = editor(local, "text = 'long ' * 20_000")
    terminal = local.terminal("beacon", "decline", "1", EDITOR=long)
    terminal.answer("Reason:", "No")
    terminal.answer("Post this decline? [Y/n/edit]", "e")
    terminal.answer("Edit it again?", "n")
    assert terminal.finish() == 1
    saved = terminal.text.rpartition("melange decline 'acme/atlas#1' --message-file ")[2].strip()
    assert (local.root / saved).read_text().count("long") == 20_000


def test_a_decline_asks_for_its_reason(local):
    local.send()
    terminal = local.terminal("beacon", "decline", "1")
    terminal.answer("Reason:", "No")
    terminal.answer("Post this decline? [Y/n/edit]")
    assert (terminal.finish(), "│ **Declined.** No" in terminal.text) == (0, True)


def test_triage(local):
    threads = [local.send(f"Thread {n}", evidence=f"Proof {n}") for n in range(1, 8)]
    terminal = local.terminal("beacon", "inbox")
    terminal.answer(TRIAGE, "m")
    terminal.expect("Proof 1")
    terminal.answer(TRIAGE, "a")
    terminal.answer("Post this comment? [Y/n/edit]")
    terminal.answer(TRIAGE, "d")
    terminal.answer("Reason:", "Out of scope")
    terminal.answer("Post this decline? [Y/n/edit]", "y")
    terminal.answer(TRIAGE, "a")
    terminal.answer("Post this comment?", "n")
    terminal.answer(TRIAGE, "c")
    terminal.answer("Comment:", "Which export?")
    terminal.answer("Post this comment?", "y")
    terminal.expect("Thread 4")
    for taken in threads[3:5]:
        local.do("beacon", "decline", taken.ref, "From another terminal")
    terminal.answer(TRIAGE, "a")
    terminal.expect("Skipped atlas#5: someone has dealt with it meanwhile")
    terminal.answer(TRIAGE, "s")
    terminal.answer(TRIAGE, "q")
    assert terminal.finish() == 0
    assert terminal.text.endswith(
        "Triage complete:\n  Accepted: 1\n  Declined: 1\n  Commented: 1\n  Skipped: 3\n"
        "Remaining in inbox: 3\n"
    )
    assert [thread.number for thread in local.open("beacon").inbox()] == [3, 6, 7]


def test_triage_forwards_resolves_and_snoozes(local):
    for title in ("One", "Two", "Three"):
        local.send(title)
    terminal = local.terminal("beacon", "inbox")
    terminal.expect("Also: [R]esolve / [F]orward / [T]rack / D[u]plicate / Snoo[z]e")
    for answers in (
        [(TRIAGE, "f"), ("Forward to", "led"), ("Message", "Yours"), ("Post this comment?", "y")],
        [(TRIAGE, "r"), ("Message", ""), ("Post this comment?", "y")],
        [(TRIAGE, "z"), ("For how long", "soon"), (TRIAGE, "z"), ("For how long", "3d")],
    ):
        for question, answer in answers:
            terminal.answer(question, answer)
    assert terminal.finish() == 0
    assert terminal.text.endswith(
        "  Forwarded: 1\n  Resolved: 1\n  Snoozed: 1\nRemaining in inbox: 0\n"
    )
    assert [thread.title for thread in local.open("ledger-api").inbox()] == ["One"]
    assert [thread.title for thread in local.open("beacon").inbox(snoozed=True)] == ["Three"]


def test_a_sender_triages_answers_and_outcomes(local):
    local.do("beacon", "comment", local.send("Frozen?", intent="ask").ref, "It is.")
    local.do("beacon", "resolve", local.send("Fixed").ref)
    local.do("beacon", "decline", local.send("Refused").ref, "No time")
    terminal = local.terminal("atlas", "inbox")
    for prompt, key, question in [
        ("[C]omment / [R]esolve / Snoo[z]e", "r", "Message"),
        ("[V]erify / [R]eopen", "v", None),
        ("[R]eopen / [C]omment / Snoo[z]e", "r", "Why"),
    ]:
        terminal.answer(prompt, key)
        if question:
            terminal.answer(question, "Thanks")
        terminal.answer("Post this comment?", "y")
    assert terminal.finish() == 0
    assert terminal.text.endswith("Remaining in inbox: 0\n")
    statuses = [thread.status for thread in local.open("atlas").everything()]
    assert statuses == ["resolved", "verified", "open"]


def test_one_failure_does_not_end_triage(graphql):
    graphql.seed("One"), graphql.seed("Two")
    terminal = graphql.terminal("beacon", "inbox")
    terminal.expect("Starting triage")
    graphql.hub.fail(status=403)
    terminal.answer(TRIAGE, "a")
    terminal.answer(TRIAGE, "a")
    terminal.answer("Post this comment?")
    assert terminal.finish() == 1
    assert "Accepted: 1" in terminal.text
    assert [thread.title for thread in graphql.open("beacon").inbox()] == ["One"]


def test_references_from_a_pipe_still_ask_at_the_terminal(local):
    local.send("One"), local.send("Two")
    melange = shlex.join(MELANGE)
    pipeline = ["/bin/sh", "-c", f"{melange} inbox --ids | {melange} decline - -m Old"]
    environ = local.environ("beacon", EDITOR=editor(local, "text = 'Older'"))
    with Terminal(pipeline, local.root / "beacon", environ) as terminal:
        terminal.answer("Post this decline? [Y/n/edit]", "edit")
        terminal.answer("Post this decline? [Y/n/edit]", "y")
        assert terminal.finish() == 0
    assert "2/2" in terminal.text
    assert local.open("atlas").thread(2).conversation[0].text == "**Declined.** Older"


def test_pending_walks_through_the_plans_and_an_edit_replaces_one(local):
    local.send()
    for text in ("First", "Second", "Third"):
        local.cli("beacon", "propose", "comment", "1", "-m", text)
    terminal = local.terminal("beacon", "pending", EDITOR=editor(local, "text = 'Reworded'"))
    terminal.answer("Post this comment?", "edit")
    terminal.answer("Post this comment?", "y")
    for choice in ("r", "k"):
        terminal.answer("Post this comment?", "n")
        terminal.answer("[R]eject", choice)
    assert terminal.finish() == 0
    client = local.open("beacon")
    assert [reply.text for reply in client.thread(1).conversation] == ["Reworded"]
    assert [entry.plan.changes[0].move.text for entry in client.pending()] == ["Third"]


def test_the_dashboards_keys(local):
    local.send("Stuck", block=True, evidence="Proof")
    local.do("beacon", "decline", local.send("Old idea").ref, "No")
    terminal = local.terminal("atlas", "threads")
    for key, shown in [
        ("o", "Select a thread first"),
        ("b", "Proof"),
        ("r", "RESOLVED (1)"),
        ("1", "**Declined.** No"),
        ("o", "acme/atlas/issues/2"),
        ("T", "How your threads ended"),
    ]:
        terminal.press(KEYS, key)
        terminal.expect(shown)
    terminal.answer("[S]kip / [Q]uit", "q")
    terminal.press(KEYS, "q")
    assert terminal.finish() == 0


@pytest.mark.parametrize(("columns", "width"), [(100, 68), (40, 40)])
def test_the_dashboards_edge_is_straight(local, columns, width):
    for title in (
        "日本語のタイトル" * 9,
        "x日本" * 30,
        "👨‍👩‍👧 ❤️ 👍🏽 e\u0301",
        "long " * 40,
        HOSTILE,
    ):
        local.send(title)
    terminal = local.terminal("atlas", "threads", columns=columns)
    terminal.press(KEYS, "q")
    terminal.finish()
    rows = [row for row in terminal.screen.buffer.values() if row[0].data in "╔║╠╚"]
    assert len(rows) >= 18
    assert all(row[width - 1].data in "╗║╣╝" for row in rows)


def test_a_title_without_spaces_wraps_under_its_row(local):
    local.send(title := "日本語のタイトル" * 5)
    terminal = local.terminal("beacon", "inbox", columns=40, NO_COLOR="1")
    terminal.answer(TRIAGE, "q")
    terminal.finish()
    rows = terminal.text.partition("beacon:\n")[2].partition("\n\n")[0].split("\n")
    assert [row[:3] for row in rows] == ["   "] * 3
    assert "".join(rows).replace(" ", "") == f'"{title}"'


def test_text_never_acts_on_the_terminal(local):
    thread = local.send(HOSTILE, evidence=HOSTILE, request=HOSTILE)
    local.do("atlas", "comment", thread.ref, HOSTILE)
    terminal = local.terminal("beacon", "inbox", NO_COLOR="1")
    terminal.answer(TRIAGE, "m")
    terminal.answer(TRIAGE, "a")
    terminal.answer("Post this comment?")
    terminal.finish()
    others = (["threads"], ["show", "1"], ["log"], ["open", "1"], ["show", "1", "--json"])
    for output in (terminal.raw, *(local.cli("beacon", *each).out for each in others)):
        assert not set(output) & set("\x1b\x07\x9b\u202e")
        assert "owned" in output
    assert r"\x1b[2J\u202eevil [bold]x[/bold]" in terminal.raw


def test_triage_names_a_likely_duplicate_just_above_its_question(local):
    for sender in ("atlas", "ledger-api"):
        local.send("Export stops early", by=sender, request="Page it.")
    terminal = local.terminal("beacon", "inbox")
    terminal.answer(TRIAGE, "q")
    assert terminal.finish() == 0
    assert terminal.text.index("│ Page it.") < terminal.text.index("💡")
