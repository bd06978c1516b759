"""What is written is what was approved, on threads that are as the approver saw them."""

from contextlib import suppress
from itertools import product

import attrs
import pytest

from melange import Approval, InvalidInput, Refused, approve_all
from tests.sweep import swept

THREAD = "acme/atlas#1"
REPRODUCTION = "Run it with 501 rows."


class Crash(BaseException):
    pass


def outcomes(client, plan):
    return [result.outcome for result in client.apply(plan, approve=approve_all).results]


@pytest.mark.parametrize("stored", ["pending", "from a file"])
def test_part_of_a_stored_plan_never_writes_the_rest(local, tmp_path, stored):
    ids = [local.send(f"Thread {n}").id for n in range(3)]
    client = local.open("beacon")
    plan = client.decline(ids, "No.")
    if stored == "from a file":
        client.export_proposal(plan, tmp_path / "proposal.json")
        plan = client.import_proposal(tmp_path / "proposal.json")
    plan = client.propose(plan).plan
    with suppress(Refused):
        client.apply(attrs.evolve(plan, changes=plan.changes[:1]), approve=approve_all)
    assert [client.thread(each).status for each in ids[1:]] == ["open", "open"]


def test_other_words_under_a_stored_plans_id_do_not_write_the_stored_ones(local):
    local.send()
    client = local.open("beacon")
    stored = client.propose(client.comment(THREAD, "Rude.")).plan
    with suppress(Refused):
        outcomes(client, attrs.evolve(client.comment(THREAD, "Polite."), id=stored.id))
    assert "Rude." not in [reply.text for reply in client.thread(THREAD).conversation]


# A plan assumes whatever it changes


@pytest.mark.parametrize("waits", ["in the journal", "in a file"])
def test_an_impact_that_was_raised_meanwhile_is_not_amended(local, tmp_path, waits):
    local.send()
    client = local.open("beacon")
    plan = client.propose(client.amend(THREAD, impact="nice-to-have")).plan
    client.export_proposal(plan, file := tmp_path / "proposal.json")
    local.do("atlas", "amend", THREAD, impact="game-changing")
    assert outcomes(client, client.import_proposal(file) if "file" in waits else plan) == [
        "skipped"
    ]
    labels = client.thread(THREAD).issue.labels
    assert [name for name in labels if "impact" in name] == ["impact:game-changing"]


def test_a_block_that_was_set_meanwhile_is_not_set_twice(local):
    local.send()
    client = local.open("atlas")
    plan = client.block(THREAD, "Waiting.")
    local.do("atlas", "block", THREAD)
    assert (outcomes(client, plan), client.thread(THREAD).comments) == (["skipped"], 1)


def test_an_impact_that_the_plan_leaves_alone_may_change(local):
    local.send()
    client = local.open("beacon")
    plan = client.accept(THREAD)
    local.do("atlas", "amend", THREAD, impact="game-changing")
    assert outcomes(client, plan) == ["applied"]


def test_two_new_impacts_for_one_thread_do_not_add_up(local):
    local.send()
    client = local.open("beacon")
    with pytest.raises(InvalidInput):
        sum(client.amend(THREAD, impact=each) for each in ("nice-to-have", "game-changing"))


@pytest.mark.parametrize("action", ["amend", "block"])
def test_success_is_read_back_for_all_that_it_changes(graphql, monkeypatch, action):
    graphql.send()
    issue, client = graphql.hub.repos["acme/atlas"].issue_map[1], graphql.open("atlas")
    plan = client.amend(THREAD, impact="nice-to-have") if action == "amend" else client.block(1)
    labels, write = list(issue.label_list), client.transport.write

    def undone_at_once(steps):
        written = write(steps)
        issue.label_list[:] = labels
        return written

    monkeypatch.setattr(client.transport, "write", undone_at_once)
    assert outcomes(client, plan) == ["skipped"]


# A reply that comes while a plan waits


@pytest.fixture
def waiting(graphql, time):
    """The id of a decline, after which the sender has replied."""
    graphql.send()
    client = graphql.open("beacon")
    plan = client.propose(client.decline(THREAD, "Cannot reproduce")).plan
    client.export_proposal(plan, graphql.root / "proposal.json")
    time.advance(minutes=1)
    graphql.do("atlas", "comment", THREAD, REPRODUCTION)
    return plan.id


@pytest.mark.parametrize("route", ["journal", "file"])
def test_with_yes_a_reply_makes_it_skip_the_thread(graphql, waiting, route):
    plan = [waiting] if route == "journal" else ["--file", graphql.root / "proposal.json"]
    ran = graphql.cli("beacon", "approve", *plan, "--yes")
    assert "mira replied meanwhile" in ran.out + ran.err
    assert graphql.open("beacon").thread(THREAD).status == "open"
    assert graphql.cli("beacon", "decline", THREAD, "-m", "Cannot reproduce", "-y").code == 0


def test_a_script_skips_it_too(graphql, waiting):
    client = graphql.open("beacon")
    assert outcomes(client, client.entry(waiting).plan) == ["skipped"]


def test_a_person_sees_the_reply_and_may_still_decline(graphql, waiting):
    terminal = graphql.terminal("beacon", "approve", waiting)
    terminal.expect(REPRODUCTION)
    terminal.answer("Post this decline?", "y")
    assert terminal.finish() == 0
    assert graphql.open("beacon").thread(THREAD).status == "declined"


def test_a_reply_that_comes_while_the_person_reads_is_not_passed_over(graphql, waiting):
    def slowly(shown):
        graphql.do("atlas", "comment", THREAD, "And here is a log.")
        return Approval(shown.digest, "prompt")

    client = graphql.open("beacon")
    (result,) = client.apply(client.entry(waiting).plan, approve=slowly).results
    assert result.outcome == "skipped"


def test_neither_an_outsider_nor_our_own_words_stop_a_decline(graphql):
    graphql.send()
    client = graphql.open("beacon")
    plan = client.propose(client.decline(THREAD, "No.")).plan
    graphql.hub.repos["acme/atlas"].issue_map[1].comment("stranger", "Me too")
    graphql.do("beacon", "comment", THREAD, "Looking.")
    assert "Me too" in client.would_apply(plan).preview()
    assert outcomes(client, plan) == ["applied"]


# The same command, after a kill


def kill(client, plan, monkeypatch, after):
    write, sent = client.transport.write, []

    def crashing(steps):
        written = write(steps)
        sent.extend(step for step in steps if step.kind != "create_label")
        if len(sent) >= after:
            raise Crash
        return written

    monkeypatch.setattr(client.transport, "write", crashing)
    with pytest.raises(Crash):
        client.apply(plan, approve=approve_all)


def assert_finished(org, issue, status, comments):
    statuses = [name for name in issue.label_names if name.startswith("status:")]
    thread = org.open("beacon").thread(THREAD)
    assert (issue.state, statuses, thread.comments) == ("CLOSED", [f"status:{status}"], comments)
    assert not org.open("beacon").unfinished()


@swept(("writes", "minutes"), product(range(1, 5), [0, 60]), 2)
def test_reconcile_finishes_what_it_began(graphql, monkeypatch, time, writes, minutes):
    graphql.do("beacon", "accept", graphql.send().id, track=True)
    graphql.hub.repos["acme/beacon"].issue_map[1].close()
    client = graphql.open("beacon")
    kill(client, client.reconcile(), monkeypatch, writes)
    time.advance(minutes=minutes)
    assert graphql.cli("beacon", "reconcile", "--yes").code == 0
    assert_finished(graphql, graphql.hub.repos["acme/atlas"].issue_map[1], "resolved", 2)


@pytest.mark.parametrize("named", ["acme/ledger-api#1", "acme/books#1"])
@swept("writes", [1, 3], 1)
def test_a_duplicate_is_finished_after_its_original_is_renamed(graphql, monkeypatch, writes, named):
    graphql.send()
    original = graphql.send(by="ledger-api")
    client = graphql.open("beacon")
    kill(client, client.duplicate(THREAD, of=original.id), monkeypatch, writes)
    graphql.hub.rename("acme/ledger-api", "acme/books")
    assert graphql.cli("beacon", "duplicate", THREAD, "--of", named, "--yes").code == 0
    assert_finished(graphql, graphql.hub.repos["acme/atlas"].issue_map[1], "declined", 1)


# The switch


def test_nothing_is_written_or_posted_while_melange_is_off(graphql, discord, time):
    graphql.send()
    on = graphql.open("beacon")
    time.advance(days=10)
    entry = on.propose(on.accept(THREAD))
    off = graphql.open("beacon", MELANGE_ENABLED="false", MELANGE_DISCORD_WEBHOOK=discord.url)
    for write in (
        lambda: off.apply(entry.plan, approve=approve_all),
        lambda: off.apply(off.comment(THREAD, "Hello"), approve=approve_all),
        lambda: off.resume(entry.plan.id),
        lambda: off.handle_event("schedule", {}),
        lambda: off.ping(entry),
        off.remind,
    ):
        with pytest.raises(Refused, match="turned off in MELANGE_ENABLED"):
            write()
    assert (off.thread(THREAD).comments, discord.messages) == (0, [])
    assert outcomes(on, entry.plan) == ["applied"]
