"""Threads that are closed as copies of another, and their senders, who follow the original."""

import csv
import io
from datetime import timedelta

import pytest

from melange import NotFound, Refused, approve_all
from melange.protocol import outcome_of
from tests.gitea.server import gitea  # noqa: F401
from tests.setup.company import Company

ORIGINAL, COPY = "acme/atlas#1", "acme/ledger-api#1"


def joined(org, **copy):
    org.send("Export stops early", impact="nice-to-have")
    org.send("Rows are missing", by="ledger-api", **copy)
    ran = org.cli("beacon", "duplicate", COPY, "--of", "atlas#1", "--yes")
    assert (ran.code, "ledger-api#1 as a duplicate of atlas#1" in ran.out) == (0, True), ran


def ids(threads):
    return [thread.id for thread in threads]


def follow_to_the_end(org):
    joined(org, block=True)
    copy = org.cli("ledger-api", "show", COPY, "--json").json["thread"]
    assert (copy["status"], copy["duplicate_of"], copy["tie"]) == ("declined", ORIGINAL, "open")
    listed = org.cli("beacon", "inbox").out
    assert "also waiting: ledger-api (ledger-api#1, blocked)" in listed
    assert "⏳ sender blocked" in listed
    sender = org.open("ledger-api")
    assert not sender.inbox().outcomes
    assert ids(sender.threads(mine=True, blocked=True)) == [ORIGINAL]
    assert [(w.waiter, w.waiting_on) for w in sender.blockers().waits] == [("ledger-api", "beacon")]
    board = org.open("atlas").threads(blocked=True)
    assert (ids(board), board.ended["declined"]) == ([], 0)

    org.do("beacon", "resolve", ORIGINAL, "Paged.")
    org.do("atlas", "verify", ORIGINAL)
    (outcome,) = sender.inbox().outcomes
    assert (outcome.id, outcome_of(outcome).text) == (ORIGINAL, "Paged.")
    assert not sender.blockers()
    assert "also asked by: ledger-api (ledger-api#1)" in org.cli("ledger-api", "inbox").out
    assert sender.wait(COPY, until="resolved", timeout=0).thread.id == ORIGINAL


def test_a_sender_follows_the_original(local):
    follow_to_the_end(local)


def test_a_copy_is_not_called_declined(local):
    joined(local)
    for command in ("wait", COPY), ("verify", COPY), ("search", "rows"):
        ran = local.cli("ledger-api", *command)
        assert "duplicate of atlas#1" in ran.out + ran.err
        assert "declined" not in ran.out + ran.err
    assert "wait ledger-api#1 --until resolved" in local.cli("ledger-api", "wait", COPY).err


def test_on_gitea_for_a_receiver_who_only_reads(gitea):  # noqa: F811
    config = (gitea.root / "atlas" / ".loa.config.yaml").read_text()
    for repo in ("acme/atlas", "acme/ledger-api"):
        gitea.commit(repo, {".loa.config.yaml": config})
    gitea.join("tomas", "read")
    follow_to_the_end(gitea)


def test_for_a_receiver_who_only_reads(graphql):
    for repo in (graphql.hub.repos[name] for name in ("acme/atlas", "acme/ledger-api")):
        repo.roles["tomas"] = "READ"
        repo.files[".loa.config.yaml"] = (graphql.root / "atlas" / ".loa.config.yaml").read_text()
    follow_to_the_end(graphql)
    assert graphql.cli("atlas", "reconcile", "--yes").code == 0
    assert graphql.hub.repos["acme/ledger-api"].issue_map[1].state == "CLOSED"
    assert graphql.open("beacon").thread(COPY).duplicate_of == ORIGINAL


def test_a_chain_is_followed_and_a_cycle_is_refused(local):
    joined(local)
    second, third = local.send("Second").id, local.send("Third").id
    assert local.do("beacon", "duplicate", second, of=COPY).thread.duplicate_of == ORIGINAL
    for original in (ORIGINAL, COPY):
        assert local.do("beacon", "duplicate", ORIGINAL, of=original).outcome == "refused"
    assert local.do("beacon", "duplicate", COPY, of=ORIGINAL).outcome == "unchanged"
    local.do("beacon", "duplicate", ORIGINAL, of=third)
    (root,) = local.open("beacon").inbox()
    assert (root.id, set(ids(root.followers))) == (third, {ORIGINAL, COPY, second})
    local.do("beacon", "decline", third, "Not this year.")
    (outcome,) = local.cli("ledger-api", "inbox", "--json").json["outcomes"]
    assert (outcome["id"], outcome["reason"]) == (third, "Not this year.")


def test_two_plans_cannot_lose_both_threads(local):
    one, two = local.send("One").id, local.send("Two").id
    client = local.open("beacon")
    first, second = client.duplicate(one, of=two), client.duplicate(two, of=one)
    client.apply(first, approve=approve_all)
    (late,) = client.apply(second, approve=approve_all).results
    assert (late.outcome, ids(client.inbox())) == ("skipped", [two])

    local.do("beacon", "reopen", one)
    client.apply(client.duplicate(one, of=two) + client.duplicate(two, of=one), approve=approve_all)
    assert ids(client.inbox()) == [one, two]


def test_what_cannot_be_an_original(local):
    copy, elsewhere = local.send("Copy").id, local.send("Theirs", to="ledger-api").id
    ended = local.do("beacon", "decline", local.send("Ended").id, "No.").ref
    client = local.open("beacon")
    for original, reason in ((elsewhere, "addressed to ledger-api"), (ended, "is declined")):
        with pytest.raises(Refused, match=reason):
            client.duplicate(copy, of=original)
    with pytest.raises(NotFound):
        client.duplicate(copy, of="atlas#99")
    assert local.do("beacon", "duplicate", elsewhere, of=copy).outcome == "refused"
    assert local.do("beacon", "duplicate", ended, of=copy).outcome == "refused"


@pytest.mark.parametrize("action", ["accept", "decline", "reopen", "duplicate"])
def test_copies_of_a_withdrawn_original_return_for_good(graphql, time, action):
    joined(graphql, block=True)
    time.advance(minutes=10)
    graphql.do("atlas", "withdraw", ORIGINAL)
    time.advance(days=60)
    client = graphql.open("beacon")
    assert (ids(client.inbox()), client.brief().triage) == ([COPY], (COPY,))
    assert ids(client.blockers()) == [COPY]
    assert not graphql.open("ledger-api").inbox().outcomes

    options = {"of": graphql.send("Anew").id} if action == "duplicate" else {}
    result = graphql.do("beacon", action, COPY, "Decided.", **options)
    thread = result.thread
    assert (result.outcome, thread.returned) == ("applied", False)
    assert (thread.status, thread.duplicate_of, thread.blocked) == {
        "accept": ("accepted", None, True),
        "decline": ("declined", None, False),
        "reopen": ("open", None, True),
        "duplicate": ("declined", "acme/atlas#2", False),
    }[action]
    assert len(client.blockers(sync=True)) == (action != "decline")
    assert ids(graphql.open("ledger-api").inbox().outcomes) == [COPY] * (action == "decline")


def test_a_returned_copy_is_listed_and_falls_overdue(local, time):
    joined(local, deadline=(time.now() + timedelta(days=3)).date())
    local.do("atlas", "withdraw", ORIGINAL)
    time.advance(days=60)
    for name in ("beacon", "ledger-api"):
        (copy,) = local.open(name).threads(mine=True)
        assert (copy.id, copy.progress, copy.overdue) == (COPY, "answered", True)
    assert local.cli("beacon", "remind", "--dry-run", "--json").json["overdue"] == [COPY]


def test_a_deleted_original_returns_its_copies(graphql):
    joined(graphql)
    client = graphql.open("beacon")
    del graphql.hub.repos["acme/atlas"].issue_map[1]
    assert ids(client.inbox()) == [COPY]


def test_a_sender_who_cannot_read_the_original_is_told(graphql):
    joined(graphql)
    repo = graphql.hub.repos["acme/atlas"]
    repo.isPrivate = True
    del repo.roles["yuki"]
    fresh = {"XDG_CACHE_HOME": str(graphql.root / "fresh")}
    graphql.cache_file("ledger-api").unlink()
    (outcome,) = graphql.cli("ledger-api", "inbox", "--json", **fresh).json["outcomes"]
    assert (outcome["id"], "You cannot read that thread" in outcome["reason"]) == (COPY, True)


def test_a_sender_lifts_a_carried_block_or_leaves_the_original(local):
    joined(local, block=True)
    assert local.do("ledger-api", "unblock", COPY).outcome == "applied"
    assert not local.open("beacon").blockers(sync=True)
    local.do("ledger-api", "reopen", COPY, "It is another fault.")
    assert [t.followers for t in local.open("beacon").inbox(all=True)] == [(), ()]


def test_a_new_duplicate_ends_a_snooze(local):
    original, copy = local.send("One"), local.send("Two", by="ledger-api")
    client = local.open("beacon")
    client.snooze(original.id)
    local.do("beacon", "duplicate", copy.id, of=original.id)
    assert ids(client.inbox()) == [original.id]


def test_only_the_receivers_own_action_counts(graphql):
    graphql.send("One")
    copy = graphql.seed("Two")
    graphql.do("beacon", "decline", "atlas#2", f"Duplicate of {ORIGINAL}")
    marker = "<!-- melange:v1 plan=abc_duplicate step=1 by=atlas -->"
    copy.comment("mira", f"**Declined.** Duplicate of {ORIGINAL}\n\n{marker}")
    assert graphql.open("beacon").thread("atlas#2").duplicate_of is None


def test_a_proposal_carries_both_to_another_machine(local, tmp_path):
    local.send("One")
    local.send("Two", by="ledger-api")
    for words in (("accept", ORIGINAL, "--track"), ("duplicate", COPY, "--of", ORIGINAL)):
        file = tmp_path / f"{words[0]}.json"
        assert local.cli("beacon", "propose", *words, "--export", file).code == 0
        for machine in ("one", "two"):
            state = {"XDG_STATE_HOME": str(tmp_path / machine)}
            assert local.cli("beacon", "approve", "--file", file, "--yes", **state).code == 0
    thread = local.open("beacon").thread(ORIGINAL)
    assert (thread.tracked_in, thread.comments) == ("acme/beacon#1", 1)
    assert ids(thread.followers) == [COPY]


def test_it_is_exported(local):
    joined(local)
    rows = csv.DictReader(io.StringIO(local.cli("atlas", "export", "--format", "csv").out))
    assert [row["duplicate_of"] for row in rows] == ["", ORIGINAL]


def test_triage_offers_it_and_tracking(local):
    local.send("One")
    local.send("Two", by="ledger-api")
    terminal = local.terminal("beacon", "inbox")
    for question, answer in (
        *(("[Q]uit:", "t"), ("Tracked in", ""), ("[Y/", "y")),
        *(("[Q]uit:", "u"), ("Duplicate of (", "atlas#1"), ("[Y/", "y")),
    ):
        terminal.answer(question, answer)
    assert terminal.finish() == 0
    (thread,) = local.open("beacon").inbox(accepted=True)
    assert (thread.tracked_in, ids(thread.followers)) == ("acme/beacon#1", [COPY])


def test_an_archived_original_returns_its_copies_and_leaves_the_brief(graphql):
    joined(graphql, block=True)
    client = graphql.open("beacon")
    Company(graphql).archive("acme/atlas")
    assert ids(client.inbox(all=True)) == [COPY, ORIGINAL]
    assert (client.brief().triage, client.brief().hidden) == ((COPY,), 0)
    assert ids(client.blockers()) == [COPY]
    with pytest.raises(Refused, match="archived"):
        client.duplicate(COPY, of=ORIGINAL)
    Company(graphql).archive("acme/ledger-api")
    assert (len(client.blockers(sync=True)), bool(client.brief())) == (0, False)


def test_a_thread_that_was_posted_twice_can_follow_its_own_copy(graphql):
    graphql.send()
    first, beacon = graphql.hub.issue(ORIGINAL), graphql.open("beacon")
    first.repository.add_issue(first.title, first.body, first.label_names, "mira")
    assert ids(beacon.inbox()) == [ORIGINAL]
    assert graphql.cli("beacon", "duplicate", ORIGINAL, "--of", "atlas#2", "--yes").code == 0
    assert ids(beacon.inbox()) == ["acme/atlas#2"]
    assert not graphql.open("atlas").inbox().outcomes


def test_turning_a_pair_round_is_refused_with_the_way_to_do_it(local):
    joined(local)
    refused = local.do("beacon", "duplicate", ORIGINAL, of=COPY)
    assert f"as the original of {COPY}. To swap them, first `melange reopen`" in refused.reason
    local.do("beacon", "reopen", COPY)
    assert local.do("beacon", "duplicate", ORIGINAL, of=COPY).outcome == "applied"
