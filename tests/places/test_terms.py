"""A thread's owner and deadline, as it is forwarded, joined to another and edited."""

from datetime import UTC, date, datetime

from tests.places.teams import deeds


def test_a_deadline_ends_in_the_zone_that_its_receiver_had_when_it_was_set(teams):
    ref = teams.send("ivo", "dune")
    teams.change(dune={"timezone": "America/Los_Angeles"})
    teams.do("dana", "accept", ref, deadline="2027-03-01")
    teams.change(dune={"timezone": "Asia/Tokyo"})
    assert teams.thread(ref).deadline_at == datetime(2027, 3, 2, 8, tzinfo=UTC)


def test_a_copy_brings_its_deadline_until_another_is_set(teams):
    original = teams.send("ivo", "dune", deadline="2027-04-01")
    copy = teams.send("eli", "dune", "Export is cut", deadline="2027-03-03")
    teams.do("dana", "accept", original)
    teams.do("dana", "duplicate", copy, of=original)
    teams.time.advance(days=5)
    (owed,) = teams.client("dana").inbox().work
    assert (owed.id, owed.deadline, owed.overdue) == (original, date(2027, 3, 3), True)
    moved = teams.do("dana", "amend", original, deadline="2027-05-01").thread
    assert (moved.deadline, moved.overdue) == (date(2027, 5, 1), False)


def test_a_copy_that_is_withdrawn_takes_its_deadline_away(teams):
    original = teams.send("ivo", "dune")
    copy = teams.send("eli", "dune", "Export is cut", deadline="2027-03-03")
    teams.do("dana", "duplicate", copy, of=original)
    assert teams.thread(original).deadline == date(2027, 3, 3)
    teams.do("eli", "withdraw", copy)
    assert teams.thread(original).deadline is None


def test_of_two_assignees_the_one_who_remains_has_it(teams):
    teams.change(dune=["dana", "kim", "bo"])
    issue = teams.forge.issue(ref := teams.send("ivo", "dune"))
    issue.assign("kim")
    issue.assign("bo")
    issue.unassign("bo")
    assert teams.thread(ref).owner == "kim"


def test_a_thread_that_comes_back_can_go_to_its_earlier_owner(teams):
    ref = teams.send("ivo", "dune")
    teams.do("dana", "assign", ref, "dana")
    teams.do("dana", "amend", ref, to="elm")
    teams.do("eli", "amend", ref, to="dune")
    teams.forge.issue(ref).assign("dana")
    assert teams.thread(ref).owner == "dana"


def test_taking_off_the_last_receivers_assignee_is_no_answer(teams):
    issue = teams.forge.issue(ref := teams.send("ivo", "dune"))
    issue.assign("dana")
    teams.do("dana", "amend", ref, to="elm")
    issue.unassign("dana", by="eli")
    assert teams.thread(ref).progress == "silent"


def put_words_first(teams, ref):
    comment = teams.forge.issue(ref).comment_list[-1]
    comment.reword(f"EDIT: I mean `v2`.\n\n{comment.body}")
    return teams.keeper(machine="-new").thread(ref)


def test_words_before_an_amendment_leave_it_one_event(teams):
    ref = teams.send("ivo", "dune")
    before = teams.do("ivo", "amend", ref, impact="game-changing", deadline="2027-04-01").thread
    after = put_words_first(teams, ref)
    assert (after.deadline, deeds(after)) == (date(2027, 4, 1), deeds(before))


def test_words_before_a_follow_ups_link_leave_it(teams):
    ref = teams.send("ivo", "dune")
    teams.do("dana", "resolve", ref)
    follow_up = teams.do("ivo", "reopen", ref, "It still stops.").created
    assert put_words_first(teams, ref).follow_up == follow_up.id


def test_an_undo_gives_an_original_its_copys_deadline_back(teams):
    original = teams.send("ivo", "dune")
    copy = teams.send("eli", "dune", "Export is cut", deadline="2027-03-05")
    teams.do("dana", "duplicate", copy, of=original)
    moved = teams.apply(teams.client("dana"), "amend", original, deadline="2027-05-01")
    assert teams.do("dana", "undo", moved.plan.id).thread.deadline == date(2027, 3, 5)


def test_a_copy_that_is_reopened_is_still_blocked(teams):
    original, copy = teams.send("ivo", "dune"), teams.send("eli", "dune", "It is slow", block=True)
    teams.do("dana", "duplicate", copy, of=original)
    assert teams.do("eli", "reopen", copy, "Not the same bug.").thread.blocked


def test_a_thread_that_is_forwarded_to_its_sender_is_that_ones_to_answer(teams):
    ref = teams.send("eli", "dune")
    teams.do("dana", "amend", ref, "This is your own code.", to="elm")
    teams.do("eli", "accept", ref, track=True)
    thread = teams.thread(ref)
    assert (thread.owner, thread.tracked_in, thread.progress) == ("eli", "acme/elm#1", "accepted")


def test_a_receiver_is_silent_though_the_sender_labels_it_accepted(teams):
    ref = teams.send("ivo", "dune")
    teams.forge.issue(ref).add_labels("status:accepted", by="ivo")
    thread = teams.thread(ref)
    assert (thread.status, thread.progress) == ("accepted", "silent")


def test_what_a_leaver_owned_is_in_the_brief_of_those_who_remain(teams):
    teams.change(dune=["dana", "kim"])
    ref = teams.send("ivo", "dune")
    teams.do("dana", "accept", ref)
    assert teams.client("kim").brief().work == ()
    teams.change(dune=["kim"])
    teams.turns("kim")
    assert teams.client("kim").brief().work == (ref,)
