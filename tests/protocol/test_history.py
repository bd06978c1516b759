"""Which comments are actions, whose words count, and the ids that watchers were promised."""

from datetime import timedelta

import pytest
from attrs import evolve

from melange.protocol import Author, Comment, history_of, read_thread, write_body
from melange.protocol.marker import Marker, split_marker
from tests.protocol.samples import NOW, ago, identity, issue, said, thread

SENT = ago(hours=3)
MAIL = """No, keep this open.

From: Tomas <notifications@forge.example>
Sent: Monday, 9 March 2026 10:02
To: acme/atlas <atlas@noreply.forge.example>
Subject: Re: Export stops early

Fixed in beacon#1"""


def at(minute):
    return SENT + timedelta(minutes=minute)


def post(minute, text, action=None, login="tomas", by="beacon"):
    """A comment from Melange. With no action, it is a released client's."""
    return Comment(Author(login), Marker(f"0a{minute}", 1, by, action).append_to(text), at(minute))


def story(*comments, labels=("status:open",), added=(), **fields):
    """`added` gives the minute at which the forge says that a label was last added."""
    times = {label: at(minute) for label, minute in {"status:open": 0, **dict(added)}.items()}
    body = write_body({"to": "beacon", "impact": "important"})
    routing = ("to:beacon", "impact:important")
    return thread(*routing, *labels, body=body, comments=comments, labelled_at=times, **fields)


def kinds(found):
    return [happening.kind for happening in history_of(found)[1:]]


def test_ids_are_those_that_the_first_release_printed():
    found = story(
        post(1, "Which format?"),
        post(1, "And how many rows?"),
        post(2, "**Blocked.**", login="mira", by="atlas"),
        post(3, "**Accepted.** This week."),
        post(9, "**Resolved.** Use --all."),
        labels=["status:resolved"],
        added={"status:blocked": 2, "status:accepted": 3, "status:resolved": 9},
        closed_at=at(9),
    )
    assert [(happening.kind, happening.id) for happening in history_of(found)] == [
        ("sent", "f5bf6188a920c357"),
        ("commented", "0ab4477fa86d6b7c"),
        ("commented", "1c978b3838867d58"),
        ("blocked", "4408fd2d361db6a4"),
        ("accepted", "ffb61fd435faf4b1"),
        ("resolved", "b5f2610c8fba40db"),
    ]


@pytest.mark.parametrize(
    ("action", "labelled", "wanted"),
    [
        ("accept", 10, ["accepted"]),
        # A plan that was interrupted after its label comments when it is resumed.
        ("accept", 1, ["accepted"]),
        ("accept", None, ["commented"]),
        ("comment", 10, ["commented", "accepted"]),
        ("decline", 10, ["commented", "accepted"]),
        (None, 10, ["accepted"]),
        (None, 1, ["accepted", "commented"]),
        (None, None, ["commented"]),
    ],
)
def test_a_comment_is_an_action_only_where_a_label_bears_it_out(action, labelled, wanted):
    accepted = {"labels": ["status:accepted"], "added": {"status:accepted": labelled}}
    found = story(post(10, "**Accepted.** Soon.", action), **accepted if labelled else {})
    assert kinds(found) == wanted


def test_one_label_confirms_one_comment():
    comments = post(1, "**Accepted.**", "accept"), post(2, "**Accepted.** As I said.")
    found = story(*comments, labels=["status:accepted"], added={"status:accepted": 1})
    assert kinds(found) == ["accepted", "commented"]


def test_a_released_clients_action_counts_though_its_label_was_added_again_later():
    words = ["**Accepted.**", "**Declined.** No.", "**Reopened.**", "**Accepted.**"]
    added = {"status:declined": 20, "status:open": 30, "status:accepted": 40}
    comments = [post(10 * n, text) for n, text in enumerate(words, 1)]
    found = story(*comments, labels=["status:accepted"], added=added)
    assert kinds(found) == ["accepted", "declined", "reopened", "accepted"]


def test_changes_by_hand_take_their_place_in_time():
    added = {"status:accepted": 20, "status:blocked": 5}
    found = story(post(10, "Which?"), post(30, "Done."), added=added, closed_at=at(40))
    assert [(each.kind, each.at) for each in history_of(found)[1:]] == [
        ("blocked", at(5)),
        ("commented", at(10)),
        ("accepted", at(20)),
        ("commented", at(30)),
        ("resolved", at(40)),
    ]


def test_a_marker_names_its_action_and_is_found_without_it():
    marker = Marker("0a1b", 2, "beacon", "accept")
    assert str(marker) == "<!-- melange:v1 plan=0a1b_accept step=2 by=beacon -->"
    assert split_marker(marker.append_to("Yes")) == ("Yes", marker)
    assert marker.is_in(evolve(marker, action=None).append_to("Yes"))
    assert not marker.is_in(evolve(marker, step=3).append_to("Yes"))


def read(*comments, **known):
    found = issue("to:beacon", comments=comments)
    return read_thread(found, identity("atlas"), NOW, {("acme/atlas", "tomas")}, **known)


@pytest.mark.parametrize(("by_email", "fix"), [(True, None), (False, "acme/beacon#1")])
def test_earlier_mail_is_shown_and_links_nothing(by_email, fix):
    found = read(evolve(said("tomas", MAIL), by_email=by_email))
    assert (found.resolution_pr, found.conversation[0].text) == (fix, MAIL)
    assert history_of(found)[-1].text == ("No, keep this open." if by_email else MAIL)


def test_an_email_with_no_words_of_its_own_is_no_answer_and_its_marker_is_not_its_own():
    earlier = Marker("0a1b", 0, "atlas").append_to(MAIL.partition("\n\n")[2])
    found = read(evolve(said("tomas", earlier), by_email=True))
    assert (found.reply_waiting, found.conversation[0].side) == (False, "receiver")


def test_a_hidden_comment_has_no_text_and_counts_for_nothing():
    found = read(evolve(said("tomas", "Fixed in beacon#1"), hidden=True))
    (reply,) = found.conversation
    assert (reply.hidden, reply.text, found.links, found.reply_waiting) == (True, "", (), False)


@pytest.mark.parametrize(
    ("login", "by", "side"),
    [
        ("reader", "atlas", "other"),
        ("reader", "beacon", "other"),
        ("yuki", "atlas", "other"),
        ("tomas", "beacon", "receiver"),
        ("unknown", "atlas", "sender"),
    ],
)
def test_a_marker_is_ignored_from_a_reader_who_is_not_that_constructs_operator(login, by, side):
    readers = {("acme/atlas", name) for name in ("reader", "yuki", "tomas")}
    assert read(said(login, "Thanks!", by=by), readers=readers).conversation[0].side == side


def test_a_listed_operator_is_never_an_outsider():
    assert read(said("Yuki", "Us too.", member=False)).conversation[0].side == "other"


def test_only_an_exact_copy_of_a_marked_comment_is_folded():
    first = post(1, "Any news?", "comment")
    others = [
        evolve(first, author=Author("yuki")),
        evolve(first, body=first.body.replace("news", "word")),
        post(2, "Any news?", "comment"),
        *[said("tomas", "Any news?")] * 2,
    ]
    found = story(first, evolve(first, created_at=at(2)), *others)
    assert (found.comments, found.conversation[0].created_at) == (6, at(1))
    assert found.warnings == (
        "a comment by tomas was posted twice; the earliest is shown",
        "a comment by yuki may be a copy of one by tomas, whose marker it bears",
    )
