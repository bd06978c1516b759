"""One event gives one message, however many workflow runs it starts."""

import random

import pytest

from melange import hookimpl
from tests.automation.actions import MIRA, TOMAS, YUKI

FORM = "### To (Receiving Construct)\n\n{to}\n\n### Impact\n\nimportant — Significant friction"


def from_form(actions, to="beacon", author="mira", labels=("melange", "status:open")):
    repo = actions.hub.repos["acme/atlas"]
    return repo.add_issue("[Melange] Totals drift", FORM.format(to=to), labels, author)


def test_an_opening_and_its_labels_give_one_message_and_a_later_block_one_more(actions, time):
    issue = actions.org.seed()
    events = actions.happened()
    assert len(events) == 7
    random.Random(4).shuffle(events)
    assert actions.run(events=events) == [TOMAS]
    time.advance(minutes=1)
    issue.add_labels("status:blocked")
    assert actions.run("mira") == [TOMAS]
    assert actions.hub.writes == []


def test_a_send_that_is_blocked_from_the_start_gives_one_message(actions):
    actions.org.seed(block=True)
    assert actions.run() == [TOMAS]


def test_a_block_within_seconds_of_the_send_is_not_lost(actions):
    actions.org.seed()
    actions.run()
    actions.org.do("atlas", "block", "atlas#1")
    assert actions.run("mira") == [TOMAS]


def test_a_block_that_was_lifted_before_its_run_is_no_news(actions, time):
    issue = actions.org.seed()
    actions.fired()
    time.advance(minutes=1)
    issue.add_labels("status:blocked")
    issue.remove_labels("status:blocked")
    assert actions.run() == []


@pytest.mark.parametrize(
    ("construct", "action", "options", "pings"),
    [
        ("beacon", "accept", {"message": "This week."}, [MIRA]),
        ("beacon", "decline", {"reason": "Out of scope."}, [MIRA]),
        ("beacon", "resolve", {"pr": 1}, [MIRA]),
        ("beacon", "comment", {"message": "Which format?"}, [MIRA]),
        ("atlas", "comment", {"message": "CSV."}, [TOMAS]),
        ("beacon", "amend", {"to": "ledger-api"}, [YUKI]),
        ("atlas", "unblock", {"message": "Worked round it."}, []),
        ("atlas", "withdraw", {"message": "My mistake."}, [TOMAS]),
        ("atlas", "amend", {"impact": "nice-to-have"}, []),
        ("atlas", "amend", {"deadline": "2099-03-01"}, [TOMAS]),
        ("beacon", "assign", {"owner": "tomas"}, [MIRA]),
    ],
)
def test_each_action_is_announced_once(actions, issue, construct, action, options, pings):
    actions.hub.repos["acme/beacon"].add_pull("Page the export")
    result = actions.org.do(construct, action, "atlas#1", **options)
    written = len(actions.hub.writes)
    assert actions.run(result.thread.conversation[-1].author) == pings
    assert len(actions.hub.writes) == written


def test_a_decline_carries_its_reason(actions, issue):
    actions.org.do("beacon", "decline", "atlas#1", "Out of scope.")
    actions.run()
    assert "Out of scope." in str(actions.discord.messages[0].embed)


def test_labels_set_by_hand_are_announced(actions, issue):
    issue.add_labels("status:accepted", "bug")
    assert actions.run() == [MIRA]
    issue.remove_labels("to:beacon")
    issue.add_labels("to:ledger-api")
    assert actions.run() == [YUKI]


def test_bots_outsiders_and_deleted_comments_are_no_replies(actions, issue):
    issue.comment("triage[bot]", "Thanks for your report!")
    issue.comment("stranger", "Me too")
    issue.comment("tomas", "Wrong thread")
    events = actions.fired()
    issue.comment_list.pop()
    assert actions.run(events=events) == []


def test_an_edited_comment_is_announced_as_it_is_now(actions, issue):
    comment = issue.comment("tomas", "Which frmat?")
    events = actions.fired()
    comment.body = "Which format?"
    assert actions.run(events=events) == [MIRA]
    assert "Which format?" in str(actions.discord.messages[0].embed)


@pytest.mark.parametrize("login", ["github-actions[bot]", "mira"])
def test_the_web_form_gets_its_routing_labels(actions, time, login):
    issue, actions.login = from_form(actions, "ledger-api"), login
    events = actions.fired()
    time.advance(seconds=30)
    assert actions.run(events=events) == [YUKI]
    routing = ["from:atlas", "impact:important", "intent:request"]
    assert issue.label_names == [*routing, "melange", "status:open", "to:ledger-api"]
    written = len(actions.hub.writes)
    actions.run(events=events)
    assert len(actions.hub.writes) == written


def test_an_outsiders_form_gets_no_label_and_pings_nobody(actions):
    from_form(actions, author="stranger")
    assert set(actions.run()) <= {""}
    assert actions.hub.writes == []


def test_an_addressee_that_is_no_name_becomes_no_label(actions):
    issue = from_form(actions, "$(reboot)/" + "x" * 60)
    actions.run()
    assert not [name for name in issue.label_names if name.startswith("to:")]


def test_routing_does_not_misdirect_what_an_old_workflow_cut_short(actions):
    from_form(actions, "ledger-api", labels=("melange", "to:ledger"))
    assert actions.run() == [YUKI]
    assert actions.org.open("atlas").thread("atlas#1").to == "ledger-api"


def test_a_longer_word_in_the_text_costs_no_label(actions):
    issue = from_form(actions, labels=("melange", "to:beacon"))
    issue.body += "\n\n### Evidence\n\nSee beacon-export.log"
    assert (actions.run(), "from:atlas" in issue.label_names) == ([TOMAS], True)


def test_an_issue_that_is_labelled_later_is_announced_then(actions, time):
    issue = from_form(actions, labels=())
    opened = actions.fired()
    time.advance(minutes=1)
    issue.add_labels("melange", "to:beacon")
    assert actions.run(events=opened + actions.fired("mira")) == [TOMAS]


def test_a_thread_is_announced_even_if_it_cannot_be_labelled(actions):
    from_form(actions)
    refusal = {"errors": [{"type": "FORBIDDEN", "message": "Resource not accessible"}]}
    actions.hub.fail(when=lambda seen: seen.is_write, status=200, body=refusal, times=9)
    ran = actions.deliver(*actions.fired()[0])
    assert (ran.code, actions.pings()) == (1, [TOMAS])
    assert "melange approve" not in ran.out + ran.err


def test_a_run_with_nothing_to_announce_asks_no_notifier(local):
    class Broken:
        @hookimpl
        def melange_channels(self):
            raise RuntimeError("no address")

        @hookimpl
        def melange_notify(self):
            raise AssertionError

    assert local.open("atlas", plugins=[Broken()]).handle_event("schedule", {}).notifications == ()
