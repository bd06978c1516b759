"""The inbox holds whatever is this construct's turn, and a snooze hides nothing for good."""

from datetime import timedelta

import pytest

from melange import InvalidInput, NotFound, approve_all
from melange.protocol import outcome_of
from melange.testing import Recorder


def numbers(threads):
    return [thread.number for thread in threads]


def test_outcomes_come_with_their_reasons_until_they_are_dealt_with(local):
    declined, fixed, withdrawn = (local.send(title).ref for title in ("A", "B", "C"))
    local.do("beacon", "decline", declined, "Out of scope")
    local.do("beacon", "resolve", fixed, "In 2.1")
    local.do("atlas", "withdraw", withdrawn)
    data = local.open("atlas").inbox().to_json()
    assert [(t["number"], t["status"], t["reason"]) for t in data["outcomes"]] == [
        (1, "declined", "Out of scope"),
        (2, "resolved", "In 2.1"),
    ]
    assert (data["threads"], data["pending"], data["snoozed"]) == ([], 0, 0)
    assert [each.ref for each in local.open("beacon").inbox().outcomes] == [withdrawn]
    assert local.open("atlas").inbox(from_="ledger-api").outcomes == ()

    local.do("atlas", "reopen", declined)
    local.do("atlas", "verify", fixed)
    assert local.open("atlas").inbox().outcomes == ()


def test_an_inbox_with_outcomes_and_snoozes_is_one_request(graphql):
    for title in ("A", "B"):
        graphql.do("beacon", "decline", graphql.send(title).ref, "No")
    atlas = graphql.open("atlas")
    atlas.snooze("atlas#1")
    before = len(graphql.hub.requests)
    inbox = atlas.inbox()
    assert (numbers(inbox.outcomes), inbox.snoozed) == ([2], 1)
    assert len(graphql.hub.requests) == before + 1


def test_closing_by_hand_takes_its_reason_from_the_comment_beside_it(graphql):
    issue = graphql.seed()
    issue.comment("tomas", "Use the new endpoint instead.")
    issue.close("NOT_PLANNED")
    (thread,) = graphql.open("atlas").inbox().outcomes
    assert (thread.status, outcome_of(thread).text) == ("declined", "Use the new endpoint instead.")


def test_an_outcome_stays_two_weeks_and_as_long_again_after_a_timed_snooze(local, time):
    for title in ("A", "B", "C"):
        local.do("beacon", "decline", local.send(title).ref, "No")
    atlas = local.open("atlas")
    atlas.snooze(2)
    atlas.snooze(3, timedelta(days=30))
    start = time.now()
    for days, outcomes, snoozed in [(13, [1], 2), (15, [], 1), (31, [3], 0), (45, [], 0)]:
        time.move_to(start + timedelta(days=days))
        inbox = atlas.inbox()
        assert (numbers(inbox.outcomes), inbox.snoozed) == (outcomes, snoozed), days


def test_plans_that_wait_are_counted(local):
    atlas = local.open("atlas")
    atlas.propose(atlas.send("beacon", "Export", impact="important"))
    assert (atlas.inbox().pending, local.open("beacon").inbox().pending) == (1, 0)


def test_a_receiver_sees_which_of_its_questions_were_answered(local):
    _, answered, nudged = refs = [local.send(title).ref for title in ("A", "B", "C")]
    for ref in refs[:2]:
        local.do("beacon", "comment", ref, "Which export?")
    for ref in (answered, nudged):
        local.do("atlas", "comment", ref, "The nightly one.")
    threads = local.open("beacon").inbox().to_json()["threads"]
    assert [thread["answered"] for thread in threads] == [False, True, False]


@pytest.mark.parametrize(
    ("name", "action", "text", "wakes"),
    [
        ("atlas", "comment", "Any news?", True),
        ("atlas", "block", "", True),
        ("ledger-api", "comment", "We need it too.", True),
        ("beacon", "comment", "Next week.", False),
    ],
)
def test_a_snooze_lasts_until_someone_else_acts(local, name, action, text, wakes):
    ref = local.send().ref
    local.do("atlas", "comment", ref, "Earlier")
    beacon = local.open("beacon")
    beacon.snooze(ref, timedelta(days=3))
    assert (len(beacon.inbox()), beacon.inbox().snoozed) == (0, 1)
    assert numbers(beacon.inbox(snoozed=True)) == numbers(beacon.overview().snoozed) == [1]
    local.do(name, action, ref, text)
    assert (len(beacon.inbox()), beacon.inbox().snoozed) == ((1, 0) if wakes else (0, 1))


def test_a_reply_that_came_after_the_thread_was_read_is_not_snoozed(local):
    ref, beacon = local.send().ref, local.open("beacon")
    (seen,) = beacon.inbox()
    local.do("atlas", "comment", ref, "It is worse now.")
    beacon.inbox()
    beacon.snooze(seen)
    assert numbers(beacon.inbox()) == [1]


@pytest.mark.parametrize(("writer", "warned"), [("atlas", True), ("beacon", False)])
def test_a_snooze_by_name_tells_of_a_reply_that_was_never_seen(local, writer, warned):
    local.send()
    local.cli("beacon", "inbox")
    local.do(writer, "comment", "atlas#1", "It is worse now.")
    assert ("melange show atlas#1" in local.cli("beacon", "snooze", "stops early").err) == warned
    assert local.cli("beacon", "snooze", "atlas#1").err == ""


def test_a_snooze_is_one_constructs_and_can_be_cancelled(local):
    ref = local.send().ref
    local.do("beacon", "comment", ref, "Which export?")
    atlas = local.open("atlas")
    atlas.snooze(ref)
    assert (atlas.inbox().replies, numbers(local.open("beacon").inbox())) == ((), [1])
    assert (atlas.unsnooze(1), atlas.unsnooze(1)) == ([ref], [])
    assert numbers(atlas.inbox().replies) == [1]


def test_a_wrong_snooze_changes_nothing(local):
    local.send()
    beacon = local.open("beacon")
    with pytest.raises(NotFound):
        beacon.snooze(["atlas#1", "atlas#9"])
    for duration in (timedelta(0), timedelta(days=-1), timedelta.max):
        with pytest.raises(InvalidInput):
            beacon.snooze(1, duration)
    assert beacon.inbox().snoozed == 0


def test_snoozing_writes_nothing_and_works_while_the_forge_is_down(graphql):
    graphql.seed()
    beacon = graphql.open("beacon")
    beacon.inbox()
    graphql.hub.fail(status=500, times=100)
    beacon.snooze("atlas#1")
    assert beacon.inbox().snoozed == 1


def test_damaged_snoozes_hide_nothing(local):
    local.send()
    beacon = local.open("beacon")
    beacon.snooze(1)
    (beacon.state_folder / "state.sqlite3").write_bytes(b"not a database" * 100)
    inbox = beacon.inbox()
    assert numbers(inbox) == [1]
    assert "state.sqlite3 is damaged" in inbox.warnings[0]


def test_an_asker_resolves_a_question_once_it_is_answered(local):
    question, request = local.send(intent="ask").ref, local.send("Other").ref
    local.do("atlas", "comment", question, "Anyone?")
    assert "nobody has answered" in local.do("atlas", "resolve", question).reason
    for ref in (question, request):
        local.do("beacon", "comment", ref, "Version 2.")
    assert local.do("atlas", "resolve", request).outcome == "refused"

    atlas = local.open("atlas", plugins=[heard := Recorder()])
    assert atlas.apply(atlas.resolve(question, "Thanks."), approve=approve_all).ok
    assert [(e.kind, e.recipient.name) for e in heard.events] == [("resolved", "beacon")]
    assert (atlas.inbox().outcomes, numbers(atlas.inbox().replies)) == ((), [2])


def test_only_fixes_are_counted_as_resolved(local):
    local.do("beacon", "decline", local.send().ref, "No")
    local.do("beacon", "resolve", local.send("Fixed").ref)
    local.do("atlas", "verify", 2)
    ended = local.open("atlas").threads().to_json()["ended"]
    assert ended == {"resolved": 1, "declined": 1, "duplicate": 0, "withdrawn": 0, "reopened": 0}


def test_a_fix_that_the_askers_own_client_records_is_still_an_outcome(graphql):
    issue = graphql.seed(intent="ask")
    marker = "<!-- melange:v1 plan=abc_resolve step=2 by=atlas -->"
    issue.add_labels("status:resolved")
    issue.comment("mira", f"Resolved via acme/beacon#7\n\n{marker}")
    issue.close()
    (thread,) = graphql.open("atlas").inbox().outcomes
    assert outcome_of(thread).side == "sender"
