"""Which comments are actions, whose words count, and the ids that watchers were promised."""

from datetime import timedelta

import pytest
from attrs import evolve

from melange.protocol import Activity, Author, Comment, Ref, history_of, read_thread, write_body
from melange.protocol.history import event_of
from melange.protocol.marker import Marker, bears_step, split_marker
from tests.protocol.forge import SENT, WORKFLOW, Forge
from tests.protocol.samples import NOW, ago, identity, issue, said, thread

MAIL = """No, keep this open.

From: Tomas <notifications@forge.example>
Sent: Monday, 9 March 2026 10:02
To: acme/atlas <atlas@noreply.forge.example>
Subject: Re: Export stops early

Fixed in beacon#1"""


def at(minute):
    return ago(hours=3) + timedelta(minutes=minute)


def post(minute, text, action=None, login="tomas", by="beacon"):
    """A comment from Melange. With no action, it is the first release's."""
    return Comment(Author(login), Marker(f"0a{minute}", 1, by, action).append_to(text), at(minute))


def story(*comments, labels=("status:open",), added=(), **fields):
    """As the first release's local forge kept it: only the minute when a label was last added."""
    times = {"status:open": 0, **dict(added)}.items()
    steps = [Activity("labelled", None, at(minute), label) for label, minute in times]
    timeline = tuple(sorted([*steps, *comments], key=lambda each: each.created_at))
    body = write_body({"to": "beacon", "impact": "important"})
    return thread("to:beacon", "impact:important", *labels, body=body, timeline=timeline, **fields)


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
        ("comment", 10, ["accepted", "commented"]),
        ("decline", 10, ["accepted", "commented"]),
        (None, 10, ["accepted"]),
        (None, 1, ["accepted"]),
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


def test_words_that_open_like_an_action_are_one_only_beside_their_authors_label():
    forge = Forge().say("tomas", "**Accepted.** Soon.").wait(seconds=3)
    assert forge.told() == [("commented", "tomas")]
    assert forge.label("tomas", "status:accepted").told() == [("accepted", "tomas")]
    late = Forge().say("tomas", "**Accepted.** Soon.").wait(hours=1)
    assert [kind for kind, _ in late.label("tomas", "status:accepted").told()] == [
        "commented",
        "accepted",
    ]


def test_changes_that_the_forge_forgot_take_their_place_in_time():
    added = {"status:accepted": 20, "status:blocked": 5}
    labels = ["status:accepted", "status:blocked"]
    talk = post(10, "Which?"), post(30, "Done.")
    found = story(*talk, labels=labels, added=added, closed_at=at(40))
    assert [(each.kind, each.at) for each in history_of(found)[1:]] == [
        ("blocked", at(5)),
        ("commented", at(10)),
        ("accepted", at(20)),
        ("commented", at(30)),
        ("resolved", at(40)),
    ]


def test_each_closing_and_reopening_has_its_actor_and_time():
    forge = Forge().wait(hours=1).close("tomas").wait(hours=1).reopen("mira")
    history = history_of(forge.wait(hours=1).close("kai").read())[1:]
    assert [(each.kind, each.actor, each.at - SENT) for each in history] == [
        ("resolved", "tomas", timedelta(hours=1)),
        ("reopened", "mira", timedelta(hours=2)),
        ("resolved", "kai", timedelta(hours=3)),
    ]


def test_changes_within_one_second_have_ids_of_their_own():
    forge = Forge().close("tomas").reopen("tomas").close("tomas").reopen("tomas")
    assert len({each.id for each in history_of(forge.read())}) == 5


@pytest.mark.parametrize(
    ("deed", "status"),
    [
        (lambda forge: forge.close("mira", "not_planned"), "withdrawn"),
        (lambda forge: forge.label("mira", "status:accepted"), "accepted"),
        (lambda forge: forge.close("mira"), "resolved"),
        (lambda forge: forge.close(Author("stale", bot=True), "not_planned"), "declined"),
    ],
)
@pytest.mark.parametrize("viewer", ["atlas", "beacon", "ledger-api"])
def test_only_the_receivers_own_deed_is_its_answer(deed, status, viewer):
    found = deed(Forge().wait(hours=1)).read(viewer)
    assert (found.status, found.first_response_at) == (status, None)


def test_a_merge_is_the_receivers_fix_whoever_merged_it():
    forge = Forge(gives_reasons=False).wait(hours=1).close("mira", by_merge=True)
    assert (forge.read().status, forge.read().first_response_at) == ("resolved", forge.now)


def test_with_no_reasons_the_senders_closing_withdraws_only_what_is_unanswered():
    assert Forge(gives_reasons=False).close("mira").read().status == "withdrawn"
    answered = Forge(gives_reasons=False).say("tomas", "Use --all.")
    assert answered.close("mira").read().status == "resolved"


def test_a_workflows_record_adds_no_event_and_changes_no_id():
    for by, kind in (("tomas", "declined"), ("mira", "withdrawn")):
        forge = Forge().wait(hours=1).close(by, "not_planned")
        before = history_of(forge.read())
        forge.wait(minutes=9).label(WORKFLOW, "status:declined").unlabel(WORKFLOW, "status:open")
        forge.post(WORKFLOW, "**Declined.** The issue was closed.", "record", "atlas")
        assert forge.told() == [(kind, by)]
        assert [each.id for each in history_of(forge.read())] == [each.id for each in before]


def test_the_clock_runs_only_while_the_thread_is_in_the_inbox():
    forge = Forge().wait(hours=1)
    forge.act("atlas", "withdraw")
    forge.wait(days=30).act("atlas", "reopen")
    assert not forge.read().overdue
    assert forge.read().due_at > forge.now


def test_the_clock_starts_when_an_ordinary_issue_becomes_a_thread():
    forge = Forge(created_at=SENT - timedelta(days=60))
    assert forge.read().due_at == Forge().read().due_at
    assert forge.told() == []


ORIGINAL = Ref("acme/atlas", 7)


@pytest.mark.parametrize(
    "change",
    [
        lambda body: f"{body}\n\nEDIT: due Friday",
        lambda body: f"{body} EDIT: due Friday",
        lambda body: f"EDIT: due Friday\r\n{body}",
        lambda body: body.replace("atlas#7\n", "atlas#7 (due Friday)\n"),
    ],
)
@pytest.mark.parametrize("version", [1, 2])
def test_a_duplicate_stays_one_when_its_author_edits_the_words(change, version):
    forge = Forge(block=True)
    forge.act("beacon", "decline", of=ORIGINAL)
    if version == 1:
        forge.edit(lambda body: body.replace("v2", "v1").replace(" tie=acme/atlas#7", ""))
    found = forge.edit(change).read()
    assert (found.duplicate_of, found.carried_block_at) == ("acme/atlas#7", SENT)
    assert "due Friday" in found.conversation[0].text
    assert "melange:" not in found.conversation[0].text


def test_nobody_elses_edit_changes_what_a_marker_says():
    forge = Forge()
    forge.act("beacon", "decline", of=ORIGINAL)
    written = forge.issue.comments[-1].body
    for change in (lambda body: body.replace("#7", "#8"), lambda body: "Tidied."):
        assert forge.edit(change, authors_body=written).read().duplicate_of == "acme/atlas#7"


@pytest.mark.parametrize("quoted", ["> {}", "```\n{}\n```"])
def test_a_quoted_marker_counts_for_nothing(quoted):
    marker = Marker("0a1b", 1, "beacon", "decline", ties=True, tie=ORIGINAL)
    forge = Forge().say("tomas", f"Why this?\n\n{quoted.format(marker)}", edited=True)
    assert (forge.read().status, forge.read().conversation[0].plan) == ("open", None)


def test_a_marker_names_its_action_and_is_found_without_it():
    marker = Marker("0a1b", 2, "beacon", "accept")
    tied = evolve(marker, ties=True, tie=ORIGINAL)
    assert str(marker) == "<!-- melange:v1 plan=0a1b_accept step=2 by=beacon -->"
    assert str(tied) == "<!-- melange:v2 plan=0a1b_track step=2 by=beacon tie=acme/atlas#7 -->"
    for each in (marker, tied, evolve(marker, action=None)):
        assert split_marker(each.append_to("Yes")) == ("Yes", each)
        assert bears_step(each.append_to("Yes"), "0a1b", 2)
        assert not bears_step(each.append_to("Yes"), "0a1b", 3)


def test_whoever_has_set_a_label_had_rights_whatever_the_forge_says_today():
    left = Author("kai", member=False)
    forge = Forge().wait(hours=1).say(left, "Which format?")
    assert forge.read(readers=["kai"]).conversation[0].side is None
    assert forge.label(left, "needs-logs").read(readers=["kai"]).conversation[0].side == "other"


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
        ("unknown", "atlas", "other"),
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


def test_each_change_of_impact_is_judged_by_the_impact_before_it():
    forge = Forge()
    for impact in ("nice-to-have", "important", "game-changing", "important"):
        assert forge.wait(hours=1).act("atlas", "amend", impact=impact)
    found = forge.read()
    raised = [event_of(each, found, identity()).raised for each in history_of(found)]
    assert raised == [False, False, True, True, False]


def test_with_no_reasons_a_second_decline_is_one_though_its_label_was_still_there():
    forge = Forge(gives_reasons=False)
    forge.wait(hours=1).act("beacon", "decline", "Not ours.")
    forge.wait(hours=1).reopen("mira")
    forge.wait(hours=1).act("beacon", "decline", "Still not.")
    told = [("declined", "tomas"), ("reopened", "mira"), ("declined", "tomas")]
    assert forge.told(operators=None) == forge.told(operators={"beacon": ["kim"]}) == told
