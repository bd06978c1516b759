"""A plan followed by its undo leaves each thread as it was."""

import random
from datetime import timedelta
from itertools import product

import pytest

from melange import InvalidInput, Refused, approve_all
from melange.protocol import history_of
from melange.protocol.undoing import name_of
from melange.testing import Recorder
from tests.org import finish
from tests.standin.faults import ALWAYS
from tests.sweep import swept

KEPT = ("status", "blocked", "to", "impact", "owner", "deadline")
CLOCKS = ("first_response_at", "due_at", "accepted_at", "blocked_at", "duplicate_of", "progress")
LOGINS = {"atlas": "mira", "beacon": "tomas", "ledger-api": "yuki"}


def state(thread, names=KEPT + CLOCKS):
    return {name: getattr(thread, name) for name in names}


def apply(client, plan):
    return client.apply(plan, approve=approve_all)


def read_only(org, *logins):
    repo = org.hub.repos["acme/atlas"]
    repo.roles |= dict.fromkeys(logins, "READ")
    repo.files[".loa.config.yaml"] = (org.root / "atlas" / ".loa.config.yaml").read_text()


def any_plan(dice, clients, thread, original):
    """By the side that it takes, though the thread's status may not allow it."""
    sender, receiver = clients["atlas"], clients[thread.to]
    either, ref = dice.choice([sender, receiver]), thread.ref
    day = f"2099-03-{dice.randint(10, 28)}"
    other = "beacon" if thread.to != "beacon" else "ledger-api"
    impact = dice.choice(["game-changing", "important", "nice-to-have"])
    plans = [
        (receiver, lambda m: m.accept(ref)),
        (receiver, lambda m: m.accept(ref, "Soon.", deadline=day)),
        (receiver, lambda m: m.decline(ref, "No.")),
        (receiver, lambda m: m.resolve(ref)),
        (receiver, lambda m: m.assign(ref, LOGINS[thread.to])),
        (receiver, lambda m: m.accept(ref) + m.amend(ref, impact=impact)),
        (receiver, lambda m: m.duplicate(ref, of=original) if other != "beacon" else m.accept(ref)),
        (sender, lambda m: m.block(ref)),
        (sender, lambda m: m.unblock(ref)),
        (sender, lambda m: m.withdraw(ref)),
        (sender, lambda m: m.verify(ref)),
        (either, lambda m: m.reopen(ref)),
        (either, lambda m: m.amend(ref, to=other)),
        (either, lambda m: m.amend(ref, impact=impact, deadline=day)),
    ]
    client, make = dice.choice(plans)
    return client, make(client)


def play(org, time, seed, rounds):
    dice, clients = random.Random(seed), {name: org.open(name) for name in LOGINS}
    original = org.send("The original").ref
    ref, undone = org.send(block=dice.random() < 0.5).ref, 0
    for _ in range(rounds):
        before = clients["atlas"].thread(ref)
        if before.status in ("verified", "reopened"):
            ref = org.send(block=True).ref
            continue
        client, plan = any_plan(dice, clients, before, original)
        if not plan.steps or not apply(client, plan).ok:
            continue
        time.advance(seconds=dice.choice([1, 30, 600]))
        after = clients["atlas"].thread(ref)
        receipt = apply(client, client.undo(plan))
        assert receipt.ok, (plan.preview(), receipt.results[0].reason)
        assert state(clients["atlas"].thread(ref)) == state(before), plan.preview()
        undone += 1
        time.advance(seconds=dice.choice([1, 30, 600]))
        if dice.random() < 0.7:
            assert apply(client, client.undo(receipt.plan)).ok, plan.preview()
            assert state(clients["atlas"].thread(ref)) == state(after), plan.preview()
            time.advance(seconds=dice.choice([1, 600]))
    assert undone


@swept("seed", range(12), 2)
def test_a_plan_and_its_undo_leave_the_thread_as_it_was(local, time, seed):
    play(local, time, seed, rounds=14)


@swept("seed", range(3), 1)
def test_so_do_those_of_receivers_who_may_only_read(graphql, time, seed):
    read_only(graphql, "tomas", "yuki")
    play(graphql, time, seed, rounds=10)


def test_each_field_is_put_back(local, time):
    before, beacon = local.send(block=True), local.open("beacon")
    for make in (
        lambda ref: beacon.amend(ref, impact="game-changing", deadline="2099-03-01"),
        lambda ref: beacon.amend(ref, to="ledger-api"),
        lambda ref: beacon.assign(ref, "tomas"),
        beacon.resolve,
    ):
        time.advance(minutes=5)
        done = apply(beacon, make(before.ref))
        assert state(done.results[0].thread) != state(before)
        assert state(apply(beacon, beacon.undo(done.plan)).results[0].thread) == state(before)


def test_a_mistaken_bulk_decline_keeps_its_blocks_and_its_clock(anywhere):
    sent = [anywhere.send(f"Thread {n}", block=n > 0) for n in range(3)]
    heard = Recorder()
    beacon = anywhere.open("beacon", plugins=[heard])
    declined = apply(beacon, beacon.decline(beacon.inbox(), "Not planned."))

    ran = anywhere.cli("beacon", "undo", declined.plan.id[:6], "--yes")

    assert (ran.code, ran.out.count("✓ Put back")) == (0, 3), ran
    assert list(map(state, beacon.inbox())) == list(map(state, sent))
    thread = anywhere.open("atlas").thread(sent[1].ref)
    assert [(each.kind, each.undoes) for each in history_of(thread)] == [
        ("sent", None),
        ("declined", None),
        ("reopened", declined.plan.id),
    ]
    assert [reply.bookkeeping for reply in thread.conversation] == [False, True]
    assert thread.turn is None
    assert {each.verdict for each in beacon.undo(declined.plan).changes} == {
        ("unchanged", "already undone")
    }


HALF_WRITTEN = {
    "accept": ("beacon", lambda m, ref: m.accept(ref, "Soon.")),
    "decline": ("beacon", lambda m, ref: m.decline(ref, "No.")),
    "forward": ("beacon", lambda m, ref: m.amend(ref, to="ledger-api", impact="game-changing")),
    "withdraw": ("atlas", lambda m, ref: m.withdraw(ref)),
    "unblock": ("atlas", lambda m, ref: m.unblock(ref)),
}


def cut_short(org, client, plan, **fault):
    """Apply it until the forge fails, and give it up."""
    fault = org.hub.fail(times=ALWAYS, **fault)
    assert apply(client, plan).state == "partial"
    fault.times = 0
    client.reject(plan.id)


@swept(("action", "fails"), product(HALF_WRITTEN, ["removeLabels", "addComment"]), 3)
def test_a_plan_that_wrote_only_labels_is_put_back(graphql, time, action, fails):
    name, make = HALF_WRITTEN[action]
    graphql.send(to="ledger-api")
    before, client = graphql.send(block=True), graphql.open(name)
    time.advance(minutes=5)
    plan = make(client, before.ref)
    # An unblock starts with its removal, which lands though its reply is lost.
    lands = (action, fails) == ("unblock", "removeLabels")
    cut_short(graphql, client, plan, when=lambda seen: fails in seen.query, applied=lands)
    half = client.thread(before.ref)
    assert (half.conversation, state(half) != state(before)) == ((), True)
    time.advance(seconds=30)

    undone = apply(client, client.undo(plan))

    thread = graphql.open("ledger-api").thread(before.ref)
    assert (undone.ok, state(thread), thread.turn) == (True, state(before), None)
    assert sorted(thread.issue.labels) == sorted(before.issue.labels)
    assert [c.verdict for c in client.undo(plan).changes] == [("unchanged", "already undone")]
    assert apply(client, client.undo(undone.plan)).ok
    assert state(client.thread(before.ref)) == state(half)


def test_so_is_one_whose_comment_was_deleted_but_not_what_was_done_by_hand(graphql, time):
    before, beacon = graphql.send(), graphql.open("beacon")
    plan = apply(beacon, beacon.decline(before.ref, "Wrong thread.")).plan
    issue = graphql.hub.issue("acme/atlas#1")
    issue.comment_list.pop()
    time.advance(minutes=5)
    issue.add_labels("impact:game-changing", by="tomas")
    (result,) = apply(beacon, beacon.undo(plan)).results
    assert (result.thread.status, result.thread.first_response_at) == ("open", None)
    assert (result.thread.impact, issue.state) == ("game-changing", "OPEN")


def test_labels_that_someone_has_changed_since_stay(graphql, time):
    ref, beacon = graphql.send().ref, graphql.open("beacon")
    cut_short(graphql, beacon, plan := beacon.accept(ref), when=lambda s: "addComment" in s.query)
    time.advance(minutes=5)
    graphql.do("atlas", "withdraw", ref)
    assert "its status stays, as mira has changed it since" in beacon.undo(plan).preview()


def test_only_whoever_set_a_label_can_undo_it(graphql, time):
    read_only(graphql, "mira")
    issue = graphql.seed()
    time.advance(minutes=5)
    issue.add_labels("status:accepted", by="tomas")
    name = name_of(graphql.open("atlas").thread("atlas#1").happenings[-1])
    marker = f"<!-- melange:v2 plan=0123_undo step=0 by=atlas undoes={name} -->"
    issue.comment("mira", f"**Undone:** back to status `open`.\n\n{marker}")
    assert graphql.open("beacon").thread("atlas#1").status == "accepted"


def test_the_other_side_hears_of_it(local):
    ref, heard = local.send().ref, Recorder()
    beacon = local.open("beacon", plugins=[heard])
    apply(beacon, beacon.undo(apply(beacon, beacon.decline(ref, "No")).plan))
    assert [(e.kind, e.recipient.name) for e in heard.events] == [
        ("declined", "atlas"),
        ("reopened", "atlas"),
    ]


def test_what_someone_has_changed_since_stays(local, time):
    ref, beacon = local.send().ref, local.open("beacon")
    plan = apply(beacon, beacon.accept(ref, deadline="2099-03-01")).plan
    time.advance(minutes=5)
    local.do("atlas", "amend", ref, deadline="2099-04-01")
    undo = beacon.undo(plan)
    assert "its deadline stays, as mira has changed it since" in undo.preview()
    (result,) = apply(beacon, undo).results
    thread = result.thread
    assert (thread.status, thread.owner, str(thread.deadline)) == ("open", None, "2099-04-01")


def test_a_change_between_the_preview_and_the_approval_is_kept(local, time):
    ref, beacon = local.send().ref, local.open("beacon")
    undo = beacon.undo(apply(beacon, beacon.accept(ref)).plan)
    time.advance(minutes=5)
    local.do("atlas", "withdraw", ref)
    (result,) = apply(beacon, undo).results
    assert (result.outcome, result.thread.status) == ("skipped", "withdrawn")


def test_it_says_what_it_cannot_put_back(local, time):
    beacon = local.open("beacon")
    taken, talked, tracked = (local.send(title).ref for title in ("Taken", "Talked", "Tracked"))
    plan = beacon.accept(taken) + beacon.comment(talked, "Why?")
    plan += beacon.accept(tracked, track=True) + beacon.send("atlas", "New", impact="important")
    apply(beacon, plan)
    time.advance(minutes=5)
    local.do("atlas", "withdraw", taken)
    preview = beacon.undo(plan).preview()
    for words in (
        "its status stays, as mira has changed it since",
        "a comment stays",
        "its tracking issue, acme/beacon#1, stays",
        "cannot be unsent",
    ):
        assert words in preview


def test_an_undone_resolution_is_not_resolved_again_by_its_merged_fix(graphql, time):
    ref, beacon = graphql.send().ref, graphql.open("beacon")
    graphql.hub.repos["acme/beacon"].add_pull("Page the export").merge()
    time.advance(minutes=5)
    plan = apply(beacon, beacon.resolve(ref, pr=1)).plan
    time.advance(hours=1)
    (result,) = apply(beacon, beacon.undo(plan)).results
    assert (result.thread.status, result.thread.resolution_pr) == ("open", None)
    assert not any("resolution" in label for label in result.thread.issue.labels)
    assert beacon.reconcile().steps == ()


@pytest.mark.parametrize(("login", "by"), [("mira", "atlas"), ("yuki", "beacon")])
def test_only_the_side_that_acted_can_undo(graphql, time, login, by):
    read_only(graphql)
    issue, beacon = graphql.seed(), graphql.open("beacon")
    plan = apply(beacon, beacon.accept("atlas#1")).plan
    time.advance(minutes=5)
    marker = f"<!-- melange:v2 plan=0123_undo step=0 by={by} undoes={plan.id} -->"
    issue.comment(login, f"**Undone:** back to status `open`.\n\n{marker}")
    thread = beacon.thread("atlas#1")
    assert (thread.status, thread.owner) == ("accepted", "tomas")
    assert thread.conversation[-1].objection.startswith("did not count")


def test_only_what_was_written_can_be_undone(local):
    beacon = local.open("beacon")
    entry = beacon.propose(beacon.accept(local.send().ref))
    with pytest.raises(Refused, match="has written nothing"):
        beacon.undo(entry.plan)
    with pytest.raises(InvalidInput, match="whole plan"):
        beacon.act("undo", "atlas#1")


def test_it_takes_no_words_that_it_would_drop(local):
    beacon = local.open("beacon")
    plan = apply(beacon, beacon.accept(local.send().ref)).plan
    with pytest.raises(InvalidInput, match="no message"):
        beacon.revise(beacon.undo(plan), "Sorry.")
    terminal = local.terminal("beacon", "undo", plan.id)
    terminal.answer("Apply this plan? [Y/n]", "y")
    assert (terminal.finish(), len(beacon.inbox())) == (0, 1)


def test_the_shell_completes_only_plans_that_were_approved(local):
    ref, beacon = local.send().ref, local.open("beacon")
    plan = apply(beacon, beacon.accept(ref)).plan
    beacon.propose(beacon.comment(ref, "Soon."))
    shell = {"_MELANGE_COMPLETE": "bash_complete", "COMP_WORDS": "melange undo ", "COMP_CWORD": "2"}
    assert finish(local.start("beacon", **shell)).out.split() == [f"plain,{plan.id}"]


def test_the_report_goes_on_as_if_neither_had_happened(local, time):
    ref, beacon = local.send().ref, local.open("beacon")
    time.advance(days=1)
    before = beacon.report(since=timedelta(days=7)).to_json()["constructs"]
    apply(beacon, beacon.undo(apply(beacon, beacon.decline(ref, "No")).plan))
    after = beacon.report(since=timedelta(days=7)).to_json()["constructs"]
    assert after == before
