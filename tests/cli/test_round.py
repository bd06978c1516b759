"""The main job through the CLI, from repositories with no labels."""

from datetime import timedelta

from melange import approve_all
from melange.protocol.marker import RECORD, Marker
from melange.protocol.wording import RECORDED


def test_send_triage_and_dashboard(anywhere):
    cli = anywhere.cli
    send = ("send", "beacon", "--yes", "--impact")
    sent = cli("atlas", *send, "game-changing", "Export stops early", "--block")
    assert sent.code == 0
    assert "/acme/atlas/issues/1\n✓ Marked as BLOCKED - waiting on beacon\n" in sent.out
    assert sent.out.startswith("✓ Created: ")
    cli("atlas", *send, "important", "Totals drift")
    cli("atlas", *send, "nice-to-have", "Dark theme")

    assert cli("beacon", "inbox").out.splitlines() == [
        "📥 Inbox for beacon (2 issues)",
        "",
        '🔴 atlas#1 [game-changing] atlas → beacon: "Export stops early" ⏳ sender blocked',
        '🟡 atlas#2 [important] atlas → beacon: "Totals drift"',
        "",
        "1 nice-to-have issue hidden; --all shows them.",
    ]
    assert cli("beacon", "accept", "atlas#1", "--yes").code == 0
    assert cli("beacon", "decline", "totals", "3", "-m", "Out of scope", "--yes").code == 0
    assert cli("beacon", "inbox").out.startswith("🛠 Work that you accepted (1)\n\n🔴 atlas#1")
    assert cli("ledger-api", "inbox").out == "✨ Inbox zero! No pending Melange Issues.\n"

    def board(name):
        threads = cli(name, "threads", "--sync", "--json").json["threads"]
        return sorted((t["number"], t["status"], t["category"], t["direction"]) for t in threads)

    assert board("atlas")[:2] == [
        (1, "accepted", "blocked", "sent"),
        (2, "declined", "resolved", "sent"),
    ]
    assert board("beacon")[0] == (1, "accepted", "in_progress", "received")
    assert board("ledger-api")[0] == (1, "accepted", "in_progress", None)


def test_every_action_has_its_command(local):
    local.send()
    for name, arguments, status, blocked in [
        ("atlas", ["block"], "open", True),
        ("atlas", ["unblock"], "open", False),
        ("atlas", ["withdraw"], "withdrawn", False),
        ("atlas", ["reopen"], "open", False),
        ("beacon", ["amend", "--to", "ledger-api", "--impact", "game-changing"], "open", False),
        ("beacon", ["comment", "-m", "Yours, I think."], "open", False),
        ("ledger-api", ["resolve", "--pr", "7"], "resolved", False),
        ("atlas", ["verify"], "verified", False),
    ]:
        ran = local.cli(name, *arguments, "atlas#1", "--yes", "--json")
        (thread,) = ran.json["threads"]
        assert (ran.code, thread["status"], thread["blocked"]) == (0, status, blocked), arguments
    shown = local.cli("atlas", "show", "1", "--json").json["thread"]
    assert (shown["to"], shown["impact"]) == ("ledger-api", "game-changing")
    assert shown["resolution_pr"] == "acme/ledger-api#7"
    assert len(shown["conversation"]) == 8


def test_the_message_gives_the_title_and_the_experience(local):
    message = "word " * 30 + "\nSecond line"
    ran = local.cli("atlas", "send", "beacon", message, "--impact", "important", "-y", "--json")
    (thread,) = ran.json["threads"]
    assert thread["title"] == ("word " * 16).strip()
    assert (thread["experience"], thread["intent"]) == (message, "request")


def test_filters_and_ids_feed_another_command(local):
    with local.sandbox.open("atlas", ago=timedelta(days=100)) as earlier:
        plans = [earlier.send("beacon", "Old", impact=i) for i in ("nice-to-have", "important")]
        earlier.apply(sum(plans), approve=approve_all)
    local.send("New", impact="nice-to-have")
    local.send("Other", by="ledger-api")

    def ids(*arguments):
        return local.cli("beacon", *arguments, "--ids").out

    assert ids("inbox", "--from", "ledger") == ""
    assert ids("inbox", "--construct", "Ledger-API,sigil") == "acme/ledger-api#1\n"
    assert ids("threads", "--impact", "nice-to-have") == "acme/atlas#1\nacme/atlas#3\n"
    old = ids("inbox", "--all", "--older-than", "90d")
    assert old == "acme/atlas#2\nacme/atlas#1\n"
    assert local.cli("beacon", "decline", "-", "-m", "Too old", "-y", input=old).code == 0
    assert ids("inbox", "--all") == "acme/ledger-api#1\nacme/atlas#3\n"
    assert local.cli("beacon", "inbox", "--from", "sigil").out == "No Issues from sigil\n"
    assert local.cli("beacon", "decline", "-", "-m", "None", "-y", input="").code == 0


def test_replies_keep_the_inbox_from_zero(local):
    local.do("beacon", "comment", local.send().ref, "Which export?")
    assert "Replies for you (1)" in local.cli("atlas", "inbox").out
    assert "Inbox zero" not in local.cli("atlas", "inbox").out
    assert local.cli("atlas", "inbox", "--json").json["replies"][0]["id"] == "acme/atlas#1"


def test_a_decline_reaches_its_sender_and_is_no_fix(local):
    local.do("beacon", "decline", local.send(block=True).ref, "Out of\nscope")
    assert local.cli("atlas", "inbox").out.splitlines() == [
        "🏁 How your threads ended (1)",
        "",
        '🟡 atlas#1 [important] atlas → beacon: "Export stops early"',
        "   Declined 0m ago: Out of scope",
    ]
    assert local.cli("atlas", "inbox", "--ids").out == ""
    assert "Resolved (7d): 0    Declined: 1" in local.cli("atlas", "threads").out


def test_snoozing_and_waiting_plans_stay_in_sight(local):
    local.send()
    assert "Snoozed atlas#1 until " in local.cli("beacon", "snooze", "1", "--for", "3d").out
    assert local.cli("beacon", "inbox").out == (
        "✨ Inbox zero! No pending Melange Issues.\n\n1 snoozed; --snoozed shows them.\n"
    )
    local.cli("beacon", "propose", "accept", "1")
    shown = local.cli("beacon", "inbox").out
    assert ("Inbox zero" in shown, "1 plan waiting for approval" in shown) == (False, True)

    assert "💤 until" in local.cli("beacon", "inbox", "--snoozed").out
    ids = local.cli("beacon", "inbox", "--snoozed", "--ids").out
    assert local.cli("beacon", "snooze", "1", "--cancel", "--for", "1d").code == 2
    assert "atlas#1 is back" in local.cli("beacon", "snooze", "--cancel", "-", input=ids).out
    assert local.cli("beacon", "inbox", "--ids").out == ids


def test_a_row_shows_a_block_beside_its_fix_and_who_wrote_last(local):
    ref = local.send(block=True).ref
    local.do("beacon", "comment", ref, "Fixed in beacon#7. Does it help?")
    marks = "⏳ sender blocked 🔗 PR beacon#7 linked"
    assert f"{marks} 💭 you wrote last" in local.cli("beacon", "inbox").out
    local.do("atlas", "comment", ref, "Not yet.")
    assert f"{marks} 💬 answered" in local.cli("beacon", "inbox").out


def test_show_tells_what_was_done_by_hand(graphql):
    graphql.seed().close("NOT_PLANNED", by="tomas")
    assert "• tomas (beacon), 0m ago: declined" in graphql.cli("atlas", "show", "atlas#1").out


def test_show_puts_a_comment_under_its_own_author_when_it_records_anothers_deed(graphql, time):
    marker = Marker("0123456789ab", 0, "atlas", action=RECORD)
    issue = graphql.seed()
    issue.close("NOT_PLANNED", by="tomas")
    issue.comment("mira", "Why was this closed?")
    time.advance(seconds=20)
    issue.comment("github-actions[bot]", f"**Declined.**\n\n{RECORDED}\n\n{marker}")
    lines = graphql.cli("atlas", "show", "atlas#1").out.splitlines()
    said = [line.split()[:2] for line in lines if line.startswith(("•", "💬")) and " ago" in line]
    assert [(sign, who[:6]) for sign, who in said] == [
        ("•", "tomas"),
        ("💬", "mira"),
        ("💬", "github"),
    ]


def test_another_folders_construct(local):
    local.send()
    there = local.root / "beacon"
    for arguments in (["-C", there, "inbox", "--ids"], ["inbox", "--ids", "-C", there]):
        assert local.cli("atlas", *arguments).out == "acme/atlas#1\n"


def test_an_accept_right_after_a_reopening_has_its_own_labels(local):
    local.send()
    local.do("beacon", "decline", "atlas#1", "Not ours.")
    local.do("beacon", "reopen", "atlas#1")
    ran = local.cli("beacon", "accept", "atlas#1", "--yes")
    assert ran.out.endswith("✓ Accepted atlas#1: Export stops early\n")
