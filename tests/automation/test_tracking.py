"""Accepted work that is tracked in the receiver's own repository."""

from itertools import product

import pytest

from melange import InvalidInput, NotFound, Refused, approve_all
from melange.protocol import Ref, outcome_of
from melange.protocol.text import mentions
from tests.automation.actions import MIRA
from tests.automation.test_without_labels import read_only
from tests.gitea.server import issue_path
from tests.sweep import swept

THREAD, TRACKING = "acme/atlas#1", "acme/beacon#1"


def backlog(org):
    return list(org.hub.repos["acme/beacon"].issue_map.values())


@pytest.mark.parametrize("reads_only", [False, True])
def test_from_accepting_to_telling_the_sender(graphql, reads_only):
    graphql.send(intent="ask", request="Page it, as @yuki says.")
    if reads_only:
        read_only(graphql)
    ran = graphql.cli("beacon", "accept", THREAD, "--track", "--yes")
    assert (ran.code, f"✓ Tracked in {TRACKING}" in ran.out) == (0, True), ran
    assert graphql.do("beacon", "accept", THREAD, "Again.", track=True).outcome == "unchanged"
    (issue,) = backlog(graphql)
    assert (issue.title, issue.label_names, mentions(issue.body)) == ("Export stops early", [], [])
    assert (THREAD in issue.body, "Page it" in issue.body) == (True, True)
    sender, receiver = graphql.open("atlas"), graphql.open("beacon")
    assert (sender.thread(THREAD).tracked_in, sender.inbox().replies) == (TRACKING, ())
    assert not (receiver.inbox().replies)
    assert not [step for step in sender.reconcile().steps if step.kind in ("comment", "close")]

    receiver.snooze(THREAD)
    issue.close()
    assert "ready to resolve: beacon#1 is done" in graphql.cli("beacon", "inbox").out
    assert graphql.cli("atlas", "reconcile", "--yes").code == 0
    (outcome,) = sender.inbox().outcomes
    assert (outcome.status, outcome.resolution_pr) == ("resolved", None)
    assert TRACKING in outcome_of(outcome).text
    assert not (receiver.inbox().replies)
    assert not (sender.reconcile().steps)


def test_on_gitea_any_closing_resolves(gitea):
    gitea.commit(
        "acme/atlas", {".loa.config.yaml": (gitea.root / "atlas/.loa.config.yaml").read_text()}
    )
    gitea.join("tomas", "read")
    gitea.call("PATCH", "/repos/acme/atlas", {"private": True})
    gitea.call("PATCH", "/repos/acme/beacon", {"private": False})
    gitea.send()
    assert gitea.do("beacon", "accept", THREAD, track=True).thread.tracked_in == TRACKING
    gitea.call("PATCH", issue_path(Ref.parse(TRACKING)), {"state": "closed"})
    assert [thread.tie for thread in gitea.open("beacon").inbox().replies] == ["ended"]
    assert gitea.cli("beacon", "reconcile", "--yes").code == 0
    assert [thread.status for thread in gitea.open("atlas").inbox().outcomes] == ["resolved"]


def test_the_schedule_resolves_and_pings_once(actions, issue, time):
    actions.org.do("beacon", "accept", THREAD, track=True)
    actions.fired()
    assert actions.schedule() == []
    backlog(actions.org)[0].close()
    time.advance(minutes=10)
    assert (actions.schedule(), issue.state, actions.schedule()) == ([MIRA], "CLOSED", [])


def test_the_schedules_resolution_does_not_hide_a_reply_from_the_receiver(actions, issue, time):
    org = actions.org
    org.do("beacon", "accept", THREAD, track=True)
    time.advance(minutes=10)
    org.do("atlas", "comment", THREAD, "It fails for CSV too.")
    actions.fired()
    backlog(org)[0].close()
    time.advance(minutes=10)
    actions.schedule()
    assert [(t.id, t.status) for t in org.open("beacon").inbox().replies] == [(THREAD, "resolved")]


def test_what_is_not_planned_stays_accepted_and_is_flagged(graphql):
    graphql.do("beacon", "accept", graphql.send().id, track=True)
    backlog(graphql)[0].close("NOT_PLANNED")
    assert "beacon#1 was closed as not planned" in graphql.cli("beacon", "inbox").out
    assert not graphql.open("atlas").reconcile().steps
    graphql.hub.repos["acme/beacon"].add_issue("Second try", "", [], "tomas")
    thread = graphql.do("beacon", "accept", THREAD, tracked_in=2).thread
    assert (thread.status, thread.tracked_in) == ("accepted", "acme/beacon#2")
    assert not graphql.open("beacon").inbox().replies


def test_reconcile_says_that_it_cannot_read_the_issue(graphql):
    graphql.do("beacon", "accept", graphql.send().id, track=True)
    repo = graphql.hub.repos["acme/beacon"]
    repo.isPrivate = True
    del repo.roles["mira"]
    assert (
        f"cannot read its tracking issue {TRACKING}" in graphql.cli("atlas", "reconcile", "-y").out
    )


def test_only_tracked_work_costs_an_inbox_a_request(graphql):
    def requests():
        client.inbox()
        before = len(graphql.hub.requests)
        client.inbox()
        return len(graphql.hub.requests) - before

    client = graphql.open("beacon")
    graphql.do("beacon", "accept", [graphql.send().id], track=True)
    assert (requests(), graphql.do("beacon", "resolve", THREAD).outcome, requests()) == (
        2,
        "applied",
        1,
    )


class Crash(BaseException):
    pass


@swept(("writes", "again"), product(range(1, 6), ["the same", "other words", "another machine"]), 6)
def test_a_crash_after_any_write_leaves_one_issue(local, monkeypatch, writes, again):
    local.send()
    client, sent = local.open("beacon"), []
    write = client.transport.write

    def crashing(steps):
        results = write(steps)
        sent.append(steps)
        if len(sent) == writes:
            raise Crash
        return results

    monkeypatch.setattr(client.transport, "write", crashing)
    with pytest.raises(Crash):
        client.apply(client.accept(THREAD, track=True), approve=approve_all)
    elsewhere = {"MELANGE_HOME": str(local.root / "other")} if again == "another machine" else {}
    words = ["-m", "Soon."] if again == "other words" else []
    assert local.cli("beacon", "accept", THREAD, "--track", "--yes", *words, **elsewhere).code == 0
    for entry in client.unfinished():
        local.open("beacon").resume(entry.plan.id)
    thread = client.thread(THREAD)
    assert (thread.status, thread.tracked_in) == ("accepted", TRACKING)
    assert not client.transport.look((), [Ref("acme/beacon", 2)]).issues


def test_two_plans_for_an_accepted_thread_open_one_issue(local):
    local.do("beacon", "accept", local.send().id)
    client = local.open("beacon")
    plans = [client.accept(THREAD, words, track=True) for words in ("One.", "Two.")]
    outcomes = [client.apply(plan, approve=approve_all).results[0].outcome for plan in plans]
    assert outcomes == ["applied", "skipped"]


def test_what_cannot_track_it(graphql):
    graphql.send()
    graphql.hub.repos["acme/beacon"].add_pull("Page")
    client = graphql.open("beacon")
    for issue, error in ((1, Refused), (THREAD, Refused), (9, NotFound), ("soon", InvalidInput)):
        with pytest.raises(error):
            client.accept(THREAD, tracked_in=issue)
    with pytest.raises(InvalidInput):
        client.accept(THREAD, track=True, tracked_in=1)
    assert graphql.do("atlas", "accept", THREAD, track=True).outcome == "refused"


def test_it_counts_only_from_the_present_receivers_action(local):
    local.do("beacon", "accept", local.send().id, "Tracked in acme/beacon#5")
    assert local.open("atlas").thread(THREAD).tracked_in is None
    assert local.do("beacon", "accept", THREAD, track=True).thread.tracked_in == TRACKING
    local.do("beacon", "amend", THREAD, to="ledger-api")
    assert local.do("ledger-api", "accept", THREAD).thread.tracked_in is None


@pytest.mark.parametrize(
    "fault", [{"status": 500}, {"status": 200, "body": {"errors": [{"type": "RATE_LIMITED"}]}}]
)
def test_a_tracking_issue_that_the_forge_fails_on_holds_no_other_thread(graphql, fault):
    graphql.send()
    graphql.cli("beacon", "accept", THREAD, "--track", "--yes")
    graphql.hub.repos["acme/beacon"].add_pull("Page the export").merge()
    (fixed := graphql.seed()).comment("tomas", "Fixed in beacon#2")

    def reads_it(seen):
        asked = list(seen.variables.values())
        return any(asked[at : at + 3] == ["acme", "beacon", 1] for at in range(len(asked)))

    graphql.hub.fail(when=reads_it, times=float("inf"), **fault)
    ran = graphql.cli("beacon", "reconcile", "--yes")
    assert (fixed.state, "Could not read the tracking issues" in ran.err) == ("CLOSED", True)


@pytest.mark.parametrize("command", [("reconcile", "--yes"), ("threads", "--sync")])
def test_a_tracking_issue_that_a_late_write_doubled_is_warned_of(graphql, time, command):
    graphql.send()
    graphql.open("beacon").inbox()
    graphql.hub.fail(when=lambda seen: "createIssue" in seen.query, late=120)
    tracked_in = graphql.do("beacon", "accept", THREAD, track=True).thread.tracked_in
    time.advance(minutes=3)

    warning = f"beacon#2 is a copy of the tracking issue {tracked_in}"
    assert warning in graphql.cli("beacon", *command).err
    backlog(graphql)[1].close("NOT_PLANNED")
    assert "copy" not in graphql.cli("beacon", *command).err


def test_tracked_work_is_left_to_the_schedule_and_credited_to_no_commenter(actions, issue, beacon):
    actions.org.do("beacon", "accept", THREAD, track=True)
    actions.fired()
    backlog(actions.org)[0].close()
    beacon.add_pull("Something else")
    issue.comment("tomas", "Fixed in acme/beacon#2")
    assert (actions.run(), issue.state) == ([MIRA], "OPEN")
    assert (actions.schedule(), issue.state) == ([MIRA], "CLOSED")
