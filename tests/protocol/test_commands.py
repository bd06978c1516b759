"""Which comments set a status by themselves, and what overrides them."""

import pytest
from attrs import evolve

from melange.protocol import Author, Comment, history_of, read_thread
from melange.protocol.lifecycle import catching_up
from tests.protocol.forge import LISTED, Forge
from tests.protocol.samples import NOW, identity
from tests.protocol.test_history import MAIL, at, story
from tests.protocol.test_history import post as planned


def typed(minute, text, login="tomas", **facts):
    return Comment(Author(login), text, at(minute), **facts)


def read(*comments, operators=LISTED, triagers=(), readers=(), **fields):
    roles = [{("acme/atlas", login) for login in each} for each in (triagers, readers)]
    issue = story(*comments, **fields).issue
    return read_thread(issue, identity("ledger-api"), NOW, *roles, operators)


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("/accept", "accepted", ""),
        ("  /Accept.\r\n\r\nThis week", "accepted", "This week"),
        ("`/accept`", "accepted", ""),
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
    assert found.warnings == ()
    assert history_of(found)[1].id == history_of(read(typed(1, "/accept")))[1].id


@pytest.mark.parametrize(
    ("deed", "status"),
    [
        (lambda forge: forge, "resolved"),
        (lambda forge: forge.label("kai", "status:accepted"), "resolved"),
        (lambda forge: forge.label("kai", "status:withdrawn"), "withdrawn"),
        (lambda forge: forge.close("kai", "not_planned"), "declined"),
        (lambda forge: forge.close("kai").reopen("kai"), "open"),
        (lambda forge: forge.unlabel("kai", "status:open").label("kai", "status:open"), "open"),
        (lambda f: f.label("kai", "status:resolved").unlabel("kai", "status:resolved"), "open"),
    ],
)
def test_a_later_change_overrides_unless_it_only_repeats(deed, status):
    forge = Forge().say("tomas", "/accept").say("tomas", "/resolve").wait(hours=1)
    assert deed(forge).read().status == status


def test_the_first_open_label_overrides_nothing():
    assert read(typed(10, "/accept"), added={"status:open": 30}).status == "accepted"


def test_a_decline_and_a_reopening_by_comment_bring_back_no_block():
    forge = Forge(block=True)
    forge.act("beacon", "decline", "Not ours.", alone=True)
    forge.wait(hours=1).act("beacon", "reopen", alone=True)
    for _ in range(2):
        assert forge.told() == [("declined", "tomas"), ("reopened", "tomas")]
        assert not forge.read().blocked
        forge.catch_up()
    assert "status:blocked" not in forge.issue.labels


def test_once_labels_confirm_an_action_no_edit_undoes_it():
    forge = Forge().say("tomas", "/accept").wait(hours=1).catch_up()
    assert forge.edit(lambda body: f"{body} Soon.").told(operators={}) == [("accepted", "tomas")]


def test_a_closing_with_no_reason_repeats_a_decline():
    found = read(typed(10, "/decline Not ours"), closed_at=at(30))
    assert (found.status, found.resolved_at) == ("declined", at(10))


def test_a_forged_reopening_hides_no_decline():
    found = read(typed(1, "/decline No"), planned(2, "**Reopened.**", "reopen", login="kai"))
    assert found.status == "declined"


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


def test_a_label_that_catches_up_in_the_second_of_the_next_action_is_no_second_event():
    forge = Forge().say("tomas", "/decline No").wait(minutes=9)
    forge.act("atlas", "reopen")
    assert forge.told() == [("declined", "tomas"), ("reopened", "mira")]
