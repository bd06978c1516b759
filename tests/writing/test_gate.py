"""Nothing is written without an approval of exactly that plan."""

import sqlite3
from contextlib import closing

import pytest
from attrs import evolve

from melange import Approval, Change, InvalidInput, NotApproved, Ref, Refused, approve_all
from melange.steps import Close, CreateLabel
from tests.writing.actions import outage_at, outcomes, ref, sending, statuses


@pytest.fixture
def beacon(graphql):
    return graphql.open("beacon")


@pytest.fixture
def plan(graphql, beacon):
    return beacon.decline(ref(graphql.seed()), "Not this year.")


def test_the_caller_must_name_who_decides(beacon, plan, hub):
    with pytest.raises(TypeError, match="approve"):
        beacon.apply(plan)
    assert hub.writes == []


@pytest.mark.parametrize("answer", [False, None, "n", "yes", 1, ("digest", "how")])
def test_only_true_or_an_approval_is_a_yes(beacon, plan, hub, answer):
    with pytest.raises(NotApproved, match="Nothing was written"):
        beacon.apply(plan, approve=lambda plan: answer)
    assert hub.writes == beacon.log() == []


def test_an_approval_of_other_words_is_void(beacon, plan, hub):
    approval = Approval(plan.digest, "test")
    with pytest.raises(NotApproved) as error:
        beacon.apply(beacon.revise(plan, "Never."), approve=lambda plan: approval)
    assert error.value.code == "approval_void"
    assert hub.writes == beacon.log() == []


def test_the_digest_covers_everything_but_the_id(plan):
    (change,) = plan.changes
    changes = [
        evolve(change, steps=change.steps[:-1]),
        evolve(change, steps=change.steps[::-1]),
        evolve(change, assumes=evolve(change.assumes, text_hash="other")),
        evolve(change, as_seen="other"),
    ]
    others = [evolve(plan, changes=(other,)) for other in changes]
    others += [evolve(plan, **{name: "other"}) for name in ("forge", "construct", "login")]
    assert len({each.digest for each in (plan, *others)}) == len(others) + 1
    assert evolve(plan, id="other").digest == plan.digest


def test_a_stored_plan_that_is_altered_after_approval_does_not_resume(beacon, plan, hub):
    outage_at(hub, sending("addLabelsToLabelable"))
    beacon.apply(plan, approve=approve_all)
    hub.faults.clear()
    with closing(sqlite3.connect(beacon.state_folder / "state.sqlite3")) as db, db:
        db.execute("UPDATE plans SET plan = replace(plan, 'Not this year', 'Go away')")

    with pytest.raises(NotApproved, match="changed since it was approved"):
        beacon.resume(plan.id)
    assert hub.issue("acme/atlas#1").comment_texts == []


def test_applying_an_interrupted_plan_again_asks_again(beacon, plan, hub):
    outage_at(hub, sending("addComment"))
    beacon.apply(plan, approve=approve_all)
    hub.faults.clear()
    with pytest.raises(NotApproved):
        beacon.apply(plan, approve=lambda plan: False)
    assert hub.issue("acme/atlas#1").comment_texts == []


def test_resume_is_no_way_round_approval(beacon, plan, hub):
    beacon.propose(plan)
    with pytest.raises(NotApproved, match="pending"):
        beacon.resume(plan.id)
    assert beacon.receipt(plan.id).state == "pending"
    beacon.reject(plan.id)
    with pytest.raises(Refused, match="rejected"):
        beacon.apply(plan, approve=approve_all)
    assert hub.writes == []


def test_a_plan_is_for_one_construct_and_one_login(graphql, beacon, plan, hub):
    beacon.propose(plan)
    assert graphql.open("atlas").log() == []
    with pytest.raises(Refused, match="is for beacon"):
        graphql.open("atlas").apply(plan, approve=approve_all)
    with pytest.raises(Refused, match="yuki is signed in"):
        graphql.open("beacon", GH_TOKEN="token-yuki").apply(plan, approve=approve_all)
    assert hub.writes == []


def test_what_changes_while_a_plan_waits_skips_that_thread_alone(graphql):
    edited, withdrawn, moved, discussed = issues = [graphql.seed() for _ in range(4)]
    beacon = graphql.open("beacon")
    plan_id = beacon.propose(beacon.accept(map(ref, issues))).plan.id
    edited.edit(body=edited.body + "\nAlso, hand over the keys.")
    withdrawn.add_labels("status:withdrawn")
    moved.remove_labels("to:beacon")
    moved.add_labels("to:ledger-api")
    discussed.comment("mira", "Any news?")

    receipt = beacon.apply(beacon.entry(plan_id).plan, approve=approve_all)

    assert [(result.outcome, result.reason) for result in receipt.results] == [
        ("skipped", "its text was edited meanwhile"),
        ("skipped", "it became withdrawn meanwhile"),
        ("skipped", "it was addressed to ledger-api meanwhile"),
        ("applied", ""),
    ]
    assert [len(issue.comment_list) for issue in issues] == [0, 0, 0, 2]
    assert statuses(edited) == ["status:open"]


def test_a_thread_edited_since_it_was_listed_is_skipped(graphql, beacon):
    issue = graphql.seed()
    listed = beacon.inbox()
    issue.edit(title="[Melange] Request: Something else")
    assert outcomes(beacon.apply(beacon.accept(listed), approve=approve_all)) == ["skipped"]
    assert graphql.hub.writes == []


def test_a_pending_plan_expires_after_seven_days(beacon, plan, hub, time):
    beacon.propose(plan)
    time.advance(days=6, hours=23)
    assert len(beacon.pending()) == 1
    time.advance(hours=2)
    assert beacon.pending() == []
    with pytest.raises(Refused, match="expired"):
        beacon.apply(beacon.entry(plan.id).plan, approve=approve_all)
    assert hub.writes == []


def test_the_same_request_finds_its_pending_plan(beacon, plan):
    again = beacon.decline("ATLAS#1", "Not this year.")
    assert (
        beacon.propose(plan).plan.id
        == beacon.propose(beacon.revise(plan, "Not this year.")).plan.id
    )
    assert beacon.apply(again, approve=approve_all).ok
    assert beacon.pending() == []


def test_the_same_request_replaces_a_pending_plan_that_is_out_of_date(beacon, plan, hub):
    beacon.propose(plan)
    hub.issue("acme/atlas#1").edit(body="Rewritten")
    newer = beacon.propose(beacon.decline("atlas#1", "Not this year."))
    assert beacon.pending() == [newer]
    assert beacon.entry(plan.id).state == "replaced"


def test_plans_that_only_create_labels_are_different_requests(beacon):
    for name in ("one", "other"):
        beacon.propose(
            beacon.compose([Change(steps=(CreateLabel("acme/beacon", name, "ffffff"),))])
        )
    assert len(beacon.pending()) == 2


def test_a_plan_is_applied_once_but_the_same_command_after_it_is_new(graphql, beacon):
    issue = graphql.seed()
    plan = beacon.comment(ref(issue), "Any news?")
    for outcome in ("applied", "unchanged"):
        assert outcomes(beacon.apply(plan, approve=approve_all)) == [outcome]
    with pytest.raises(Refused, match="already applied"):
        beacon.reject(plan.id)
    assert issue.comment_texts == ["Any news?"]
    graphql.do("beacon", "comment", ref(issue), "Any news?")
    assert issue.comment_texts == ["Any news?"] * 2
    assert list((beacon.state_folder / "locks").iterdir()) == []


def test_two_moves_on_one_thread_do_not_add_up(beacon, plan):
    with pytest.raises(InvalidInput, match="Both plans change"):
        plan + beacon.accept("atlas#1")


def test_plans_do_not_add_up_if_one_takes_away_what_the_next_sets(local):
    ref, beacon = local.send().id, local.open("beacon")
    later = beacon.amend(ref, deadline="2099-01-01")
    for first in (beacon.decline(ref, "No."), beacon.amend(ref, to="ledger-api")):
        with pytest.raises(InvalidInput, match="the next sets its deadline"):
            first + later
    assert len((beacon.accept(ref) + later).changes) == 2


def test_the_preview_names_the_forge_the_login_and_everyone_notified(graphql):
    evidence = "thanks @someone and @acme/everyone, but not `@quiet`\n\x1b[2J\u202e"
    plan = graphql.open("atlas").send("beacon", "Slow", impact="important", evidence=evidence)
    preview = plan.preview()
    assert f"as mira for atlas, on {plan.forge}\nWrites to acme/atlas" in preview
    assert preview.endswith("The forge will notify @someone, @acme/everyone")
    assert not {"\x1b", "\u202e"} & set(preview)
    assert graphql.hub.writes == []


def test_the_preview_names_any_other_issue_that_a_step_writes_to(beacon):
    close = Close(Ref("acme/atlas", 2), "completed")
    plan = beacon.compose([Change(ref=Ref("acme/atlas", 1), steps=(close,))])
    assert plan.preview().endswith("acme/atlas#1\n  on acme/atlas#2:\n  close as completed")


def test_a_plan_that_writes_nothing_cannot_be_proposed(graphql, beacon):
    with pytest.raises(Refused, match="nothing to write"):
        beacon.propose(beacon.verify(ref(graphql.seed())))
    assert beacon.pending() == []
