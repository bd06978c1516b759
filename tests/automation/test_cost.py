"""How many jobs the workflows' own files start, and that those left out had nothing to say."""

import pytest

from melange import approve_all
from tests.automation.actions import MIRA, TOMAS, WORKFLOWS, YUKI
from tests.automation.test_announcing import from_form
from tests.sweep import swept


def send(actions, time, **fields):
    client = actions.org.open("atlas")
    plan = client.send("beacon", "Export stops early", impact="important", **fields)
    client.apply(plan, approve=approve_all)
    issue = actions.hub.issue("acme/atlas#1")
    # GitHub may take a second to add the labels.
    time.advance(seconds=1)
    issue.edit()
    return issue


@pytest.mark.parametrize(("block", "events"), [(False, 7), (True, 8)])
def test_a_send_starts_two_jobs(actions, time, block, events):
    send(actions, time, block=block)
    happened, actions._seen = actions.happened(), {}
    jobs = actions.fired()
    assert (len(happened), len(jobs), actions.run(events=jobs)) == (events, 2, [TOMAS])


def test_the_form_starts_two_at_most(actions, time):
    issue = from_form(actions)
    time.advance(seconds=1)
    issue.edit()
    jobs = actions.fired()
    assert (len(jobs), actions.run(events=jobs)) == (2, [TOMAS])


def test_an_idle_month_starts_124():
    def times(field, of):
        start, _, step = field.partition("/")
        return len(range(0, of, int(step or 1))) if start == "*" else len(field.split(","))

    crons = [each["cron"].split() for flow in WORKFLOWS for each in flow[True].get("schedule", ())]
    assert (
        sum(times(cron[0], 60) * times(cron[1], 24) * times(cron[2], 31) for cron in crons) == 124
    )


def test_other_work_starts_none(actions, issue, beacon):
    ordinary = beacon.add_issue("Crash", "It crashes.", (), "tomas")
    actions.fired()
    ordinary.add_labels("bug", "status:accepted")
    ordinary.comment("tomas", "Seen.")
    ordinary.close()
    issue.add_labels("bug", "impact:nice-to-have")
    beacon.add_pull("Backport", base="release").merge()
    assert actions.fired() == []


@swept("by", ["mira", "tomas"], 1)
@pytest.mark.parametrize(
    ("label", "pings"),
    [("status:blocked", [TOMAS]), ("to:ledger-api", [YUKI]), ("status:declined", [MIRA])],
)
def test_a_later_label_is_announced_even_if_it_moves_no_update_time(
    actions, time, by, label, pings
):
    issue = send(actions, time)
    issue.updatedAt = issue.createdAt
    actions.fired()
    time.advance(minutes=1)
    if label.startswith("to:"):
        issue.remove_labels("to:beacon")
    issue.add_labels(label)
    assert actions.run(by) == pings


@pytest.mark.parametrize("by", ["mira", "tomas"])
def test_a_send_whose_labels_come_late_is_announced_once(actions, time, by):
    issue = send(actions, time)
    labels, issue.label_list, issue.events = issue.label_names, [], []
    assert actions.run() == []
    time.advance(minutes=1)
    issue.add_labels(*labels)
    assert actions.run(by) == [TOMAS]
