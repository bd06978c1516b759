"""Which comments set a status by themselves, and what overrides them."""

import pytest
from attrs import evolve

from melange.protocol import Author, Comment, history_of, read_thread
from melange.protocol.lifecycle import catching_up
from melange.protocol.reading import waiting_commands
from tests.protocol.samples import NOW, identity
from tests.protocol.test_history import MAIL, at, post, story

OPERATORS = {"atlas": ["mira"], "beacon": ["tomas"], "ledger-api": ["yuki"]}


def typed(minute, text, login="tomas", **facts):
    return Comment(Author(login), text, at(minute), **{"edited": False} | facts)


def planned(*arguments, **options):
    return evolve(post(*arguments, **options), edited=False)


def read(*comments, operators=OPERATORS, triagers=(), readers=(), **fields):
    roles = [{("acme/atlas", login) for login in each} for each in (triagers, readers)]
    issue = story(*comments, **fields).issue
    return read_thread(issue, identity("ledger-api"), NOW, *roles, operators)


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("/accept", "accepted", ""),
        ("  /Accept.\r\n\r\nThis week", "accepted", "This week"),
        ("/decline Not ours", "declined", "Not ours"),
        ("/decline\nNot ours", "declined", "Not ours"),
        ("/resolve\N{NO-BREAK SPACE}Use --all", "resolved", "Use --all"),
        *[
            (text, "open", text)
            for text in (
                "/decline",
                "/accepted",
                "/accept?",
                "> /accept",
                "`/accept`",
                "No\n/accept",
            )
        ],
    ],
)
def test_what_people_type(text, status, words):
    found = read(typed(1, text))
    assert (found.status, history_of(found)[-1].text) == (status, words)


@pytest.mark.parametrize(
    ("comment", "objection"),
    [
        (typed(1, "/accept", "mira"), "not among beacon's operators. If they speak for beacon"),
        (typed(1, "/accept", edited=True), "it was edited"),
        (typed(1, "/accept", hidden=True), ""),
        (typed(1, f"Not yet.\n{MAIL}\n/accept", by_email=True), ""),
        (evolve(typed(1, "/accept"), author=Author("tomas", bot=True)), "not among"),
        (planned(1, "/accept", "comment"), ""),
        (planned(1, "**Accepted.**", "comment"), ""),
        (planned(1, "**Accepted.**"), ""),
        (planned(1, "**Accepted.**", "accept", login="kai"), "kai is not among"),
        (planned(1, "**Accepted.**", "accept", login="mira", by="atlas"), "not from the side"),
        (planned(1, "**Withdrawn.**", "withdraw", by="atlas"), "not among atlas's"),
        (planned(1, "**Amended:** to `ledger-api`.", "amend", login="kai"), "not among"),
    ],
)
def test_what_changes_nothing(comment, objection):
    found = read(comment, triagers=["mira", "kai"])
    assert (found.status, found.to, catching_up(found)) == ("open", "beacon", None)
    assert [each.kind for each in history_of(found)] == ["sent", "commented"]
    said = found.conversation[0].objection
    assert objection in said if objection else not said


def test_a_reply_by_email_counts():
    found = read(typed(1, MAIL.replace("No, keep this open.", "/resolve"), by_email=True))
    assert (found.status, found.resolution_pr, history_of(found)[-1].text) == ("resolved", None, "")


@pytest.mark.parametrize(("bot", "status"), [(True, "accepted"), (False, "open")])
def test_an_apps_name_matches_only_an_app(bot, status):
    comment = evolve(typed(1, "/accept"), author=Author("helper", bot=bot))
    assert read(comment, operators={"beacon": ["helper[bot]"]}).status == status


@pytest.mark.parametrize(
    ("login", "status", "warned"),
    [("kai", "accepted", 0), ("mira", "open", 0), ("noor", "open", 0), ("unknown", "open", 1)],
)
def test_where_none_are_listed_a_triager_of_no_other_construct_may(login, status, warned):
    known = {"triagers": ["kai", "mira"], "readers": ["noor"], "operators": {"atlas": ["mira"]}}
    found = read(typed(1, "/accept", login), **known)
    assert (found.status, len(found.warnings)) == (status, warned)


def test_a_reader_who_cannot_check_says_so_until_the_label_comes():
    found = read(typed(1, "/accept"), operators=None)
    assert (found.status, "accept is unconfirmed" in found.warnings[0]) == ("open", True)
    later = {"labels": ["status:accepted"], "added": {"status:accepted": 60}}
    found = read(typed(1, "/accept"), operators=None, **later)
    assert (found.warnings, waiting_commands(found.issue, identity())) == ((), [])
    assert history_of(found)[1].id == history_of(read(typed(1, "/accept")))[1].id


@pytest.mark.parametrize(
    ("forge", "status"),
    [
        ({}, "resolved"),
        ({"added": {"status:open": 30}}, "resolved"),
        ({"labels": ["status:accepted"], "added": {"status:accepted": 30}}, "resolved"),
        ({"labels": ["status:withdrawn"], "added": {"status:withdrawn": 30}}, "withdrawn"),
        ({"closed_at": at(30), "state_reason": "not_planned"}, "declined"),
        ({"reopened_at": at(30), "state_reason": "reopened"}, "open"),
        ({"reopened_at": at(5), "state_reason": "reopened"}, "resolved"),
        ({"closed_at": at(5), "state_reason": "not_planned"}, "declined"),
        # Its labels caught up, and someone took them off again.
        ({"added": {"status:resolved": 30}}, "open"),
    ],
)
def test_a_later_change_overrides_unless_it_only_repeats(forge, status):
    assert read(typed(10, "/accept"), typed(20, "/resolve"), **forge).status == status


def test_a_closing_with_no_reason_repeats_a_decline():
    found = read(typed(10, "/decline Not ours"), closed_at=at(30))
    assert (found.status, found.resolved_at) == ("declined", at(10))


def test_a_forged_reopening_hides_no_decline():
    found = read(typed(1, "/decline No"), planned(2, "**Reopened.**", "reopen", login="kai"))
    assert found.status == "declined"
    assert waiting_commands(found.issue, identity())


def test_after_a_readdressing_only_the_new_receiver_may():
    amend = planned(1, "**Amended:** to `ledger-api`.", "amend")
    assert read(amend, typed(2, "/accept")).status == "open"
    found = read(amend, typed(2, "/accept", "yuki"))
    behind = catching_up(found)
    assert (found.to, set(behind.add), set(behind.remove)) == (
        "ledger-api",
        {"to:ledger-api", "status:accepted"},
        {"to:beacon", "status:open"},
    )


def test_an_action_that_came_with_its_label_needs_no_check():
    labels = {"labels": ["status:accepted"], "added": {"status:accepted": 1}}
    found = read(planned(1, "**Accepted.**", "accept", login="kai"), operators=None, **labels)
    assert (found.caught_up, history_of(found)[-1].kind) == (None, "accepted")
    assert not waiting_commands(found.issue, identity())


def test_a_label_that_catches_up_in_the_second_of_the_next_action_is_no_second_event():
    reopening = planned(11, "**Reopened.**", "reopen", login="mira", by="atlas")
    added = {"status:open": 10, "status:declined": 10}
    found = read(typed(1, "/decline No"), reopening, added=added)
    assert [each.kind for each in history_of(found)] == ["sent", "declined", "reopened"]
