"""Whatever an insider says or ends is somebody's turn, in every view."""

import pytest

from melange import MelangeError, approve_all
from tests.places.teams import Teams, read

TRACKING = "acme/dune#1"


@pytest.fixture
def teams(graphql, time):
    return Teams(graphql, time)


@pytest.fixture
def joined(teams):
    """comet's original, and elm's duplicate of it, both to dune."""
    original, copy = teams.send("ivo", "dune"), teams.send("eli", "dune", "Rows are missing")
    teams.do("dana", "duplicate", copy, of=original)
    return original, copy


@pytest.fixture
def tracked(teams):
    ref = teams.send("ivo", "dune")
    teams.do("dana", "accept", ref, track=True)
    return ref


def turns(teams, login):
    """By the inbox, with which the brief, the dashboard and the full-screen view must agree."""
    found, client = teams.turns(login), teams.client(login)
    brief, overview = client.brief(), client.overview()
    for lists in (
        (brief.triage, brief.replies, brief.outcomes),
        [[t.id for t in each] for each in (overview.inbox, overview.replies, overview.outcomes)],
    ):
        named = zip(("triage", "reply", "outcome"), lists, strict=True)
        assert {ref: turn for turn, refs in named for ref in refs} == found
    on_board = {thread.id: thread.turn for thread in client.threads() if thread.turn}
    assert on_board == found
    return found


@pytest.mark.parametrize("days", [0, 60])
def test_a_reply_on_an_ended_thread_is_the_other_sides_turn_for_two_weeks(teams, time, days):
    ref = teams.send("ivo", "dune")
    teams.do("dana", "resolve", ref)
    time.advance(days=days)
    teams.write("ivo", ref, "It still stops at row 500")
    assert (turns(teams, "dana"), turns(teams, "ivo")) == ({ref: "reply"}, {})
    time.advance(days=13)
    assert turns(teams, "dana") == {ref: "reply"}
    time.advance(days=1)
    assert turns(teams, "dana") == {}


def test_bookkeeping_verifying_and_outsiders_are_nobodys_turn(teams):
    ref = teams.send("ivo", "dune")
    teams.do("dana", "accept", ref)
    teams.write("stranger", ref, "+1")
    assert (turns(teams, "dana"), turns(teams, "ivo")) == ({}, {})
    teams.do("dana", "resolve", ref)
    teams.do("ivo", "verify", ref, "Thanks.")
    assert (turns(teams, "dana"), turns(teams, "ivo")) == ({}, {})


def test_an_objection_on_a_duplicate_is_the_receivers_turn(teams, joined):
    original, copy = joined
    teams.write("eli", copy, "Not the same bug")
    assert turns(teams, "dana") == {original: "triage", copy: "reply"}


def test_a_question_on_the_original_is_the_turn_of_its_duplicates_sender(teams, joined):
    original, _ = joined
    assert turns(teams, "eli") == {}
    teams.do("dana", "comment", original, "Can you both send logs?")
    assert turns(teams, "eli") == turns(teams, "ivo") == {original: "reply"}
    teams.do("eli", "comment", original, "Here are ours.")
    assert turns(teams, "eli") == {}


def test_a_question_on_a_returned_copy_is_its_senders_turn(teams, joined):
    original, copy = joined
    teams.do("ivo", "withdraw", original)
    assert turns(teams, "dana") == {original: "outcome", copy: "triage"}
    teams.do("dana", "comment", copy, "Can you send logs?")
    assert turns(teams, "eli") == {copy: "reply"}


@pytest.mark.parametrize("pressing", [{"impact": "game-changing"}, {"block": True}])
def test_an_original_is_as_urgent_as_its_copy(teams, time, pressing):
    original = teams.send("ivo", "dune", impact="nice-to-have")
    copy = teams.send("eli", "dune", "Rows are missing", **{"impact": "nice-to-have", **pressing})
    teams.do("dana", "duplicate", copy, of=original)
    time.advance(days=2)
    assert [(t.id, t.overdue) for t in teams.client("dana").inbox()] == [(original, True)]


def test_a_machine_that_never_saw_the_duplicate_tells_its_sender(teams, joined, discord):
    original, _ = joined
    teams.environs["dana"] = {"MELANGE_DISCORD_WEBHOOK": discord.url}
    teams.apply(teams.client("dana", machine="new"), "resolve", original)
    assert [name for each in discord.messages for name in teams.pinged(each)] == ["comet", "elm"]
    assert turns(teams, "eli") == {original: "outcome"}


def test_a_duplicate_follows_the_follow_up(teams, joined):
    original, copy = joined
    teams.do("dana", "resolve", original)
    follow_up = teams.do("ivo", "reopen", original, "Not fixed.").created.id
    eli = teams.client("eli")
    with pytest.raises(MelangeError, match="hub#3 is still open"):
        eli.wait(copy, until="resolved", timeout=0)
    teams.do("dana", "resolve", follow_up)
    assert eli.wait(copy, until="resolved", timeout=0).thread.id == follow_up
    assert turns(teams, "eli") == {follow_up: "outcome"}


@pytest.mark.parametrize("named", [0, 1])
def test_a_duplicates_sender_verifies_by_either_name(teams, joined, named):
    original, copy = joined
    teams.do("dana", "resolve", original)
    assert teams.do("eli", "verify", joined[named]).thread.id == copy
    assert [teams.thread(ref).status for ref in joined] == ["resolved", "verified"]
    assert (turns(teams, "eli"), turns(teams, "ivo")) == ({}, {original: "outcome"})


def test_withdrawn_work_is_the_receivers_turn_and_names_its_issue(teams, tracked):
    teams.do("ivo", "withdraw", tracked)
    assert turns(teams, "dana") == {tracked: "outcome"}
    assert "was tracked in dune#1" in teams.cli("dana", "inbox").out


def test_a_tracking_issue_that_is_reopened_is_the_receivers_turn(teams, tracked):
    teams.forge.issue(TRACKING).close(by="dana")
    teams.apply(teams.client("dana"), "reconcile")
    assert (teams.thread(tracked).status, turns(teams, "dana")) == ("resolved", {})
    teams.forge.issue(TRACKING).reopen(by="dana")
    assert turns(teams, "dana") == {tracked: "reply"}
    assert "dune#1, is no longer done" in teams.cli("dana", "inbox").out


def test_a_waiting_plan_does_not_resolve_what_was_reopened(teams, tracked):
    dana, issue = teams.client("dana"), teams.forge.issue(TRACKING)
    issue.close(by="dana")
    plan = dana.reconcile()
    assert dana.thread(tracked).tie == "ended"
    issue.reopen(by="dana")
    assert dana.thread(tracked).tie == "open"
    assert [each.outcome for each in dana.apply(plan, approve=approve_all).results] == ["skipped"]


def test_a_deleted_tracking_issue_can_be_replaced(teams, tracked):
    teams.forge.issue(TRACKING).delete()
    assert teams.do("dana", "accept", tracked, track=True).thread.tracked_in == "acme/dune#2"


def test_a_stranger_under_the_tracking_issues_name_resolves_nothing(teams, tracked):
    teams.forge.delete("acme/dune")
    teams.forge.add_repo("acme/dune", {"dana": "WRITE"}).add_issue("Something else").close()
    teams.apply(teams.client("dana"), "reconcile")
    thread = read(teams.client("dana"))[tracked]
    assert (thread.status, thread.tie, thread.turn) == ("accepted", "unreadable", "reply")
