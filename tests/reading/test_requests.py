"""How many requests reading takes, and how many of GitHub's points."""

from datetime import timedelta

import pytest

from tests.standin.price import price
from tests.sweep import swept
from tests.work.support import publish
from tests.writing.actions import ref


def seed(org, sizes, **fields):
    at = org.hub.now() - timedelta(days=1)
    repos = [f"acme/{name}" for name, size in sizes.items() for _ in range(size)]
    for repo in set(repos) - set(org.hub.repos):
        org.hub.add_repo(repo)
    return [org.seed(repo=repo, at=at, **fields) for repo in repos]


def points(org):
    prices = [price(seen.query) for seen in org.hub.requests]
    assert max(each.nodes for each in prices) <= 500_000
    return sum(each.points for each in prices)


SPREADS = {
    "one repository": {"unnamed": 1000},
    "three": {"atlas": 334, "beacon": 333, "ledger-api": 333},
    "125": {f"service-{number}": 8 for number in range(125)},
}


@swept("spread", SPREADS, 1)
def test_a_first_sync_of_1000_takes_at_most_twelve(graphql, spread):
    last = seed(graphql, SPREADS[spread], to="ledger-api")[-1]
    last.add_labels("to:beacon")
    last.comment("mira", "Any news?")

    beacon = graphql.open("beacon")
    (thread,) = beacon.inbox()

    assert len(graphql.hub.requests) <= 12
    assert points(graphql) <= 45
    assert (thread.experience, thread.conversation[0].text) == ("Export stops early", "Any news?")
    assert len(beacon.everything()) == 1000


def test_an_inbox_of_twenty_changed_threads_takes_at_most_two(graphql):
    sizes = {f"service-{number}": 1 for number in range(20)}
    seed(graphql, dict.fromkeys(sizes, 12), to="ledger-api")
    issues, beacon = seed(graphql, sizes), graphql.open("beacon")
    beacon.inbox()
    for issue in issues:
        issue.comment("mira", "Any news?")
    graphql.hub.requests.clear()

    inbox = beacon.inbox()

    assert len(graphql.hub.requests) <= 2
    assert [thread.conversation[0].text for thread in inbox] == ["Any news?"] * 20


def test_with_no_change_an_inbox_takes_one_and_a_fresh_dashboard_none(graphql):
    seed(graphql, {f"service-{number}": 3 for number in range(20)})
    beacon = graphql.open("beacon")
    beacon.inbox()
    graphql.hub.requests.clear()
    assert (len(beacon.threads()), len(graphql.hub.requests)) == (60, 0)
    assert (len(beacon.inbox()), len(graphql.hub.requests)) == (60, 1)


@pytest.mark.parametrize(("repos", "requests", "cost"), [(3, 1, 2), (120, 4, 5), (1000, 34, 35)])
def test_a_refresh_grows_by_a_request_for_each_thirty_repositories(graphql, repos, requests, cost):
    seed(graphql, {"atlas": 1})
    for number in range(repos - 3):
        graphql.hub.add_repo(f"acme/service-{number}")
    beacon = graphql.open("beacon")
    beacon.inbox()
    graphql.hub.requests.clear()
    assert len(beacon.inbox()) == 1
    assert (len(graphql.hub.requests), points(graphql)) == (requests, cost)


def much_mentioned(org):
    """The oldest of 320 finished threads, which all the others mention."""
    org.hub.clock_offset = -timedelta(days=100)
    first = org.seed()
    first.comment("mira", "Any news?")
    for issue in (first, *(org.seed(f"As in #{first.number}") for _ in range(319))):
        org.hub.clock_offset += timedelta(minutes=1)
        issue.close()
    org.hub.clock_offset = timedelta(0)
    return first


def test_mentions_cost_nothing_where_every_thread_is_stored(graphql, time):
    first, beacon, hub = much_mentioned(graphql), graphql.open("beacon"), graphql.hub
    graphql.seed()
    assert (len(beacon.everything()), len(hub.requests)) == (321, 5)
    hub.issue("acme/atlas#2").delete()
    time.advance(hours=14)
    hub.requests.clear()
    assert (len(beacon.inbox()), len(hub.requests)) == (1, 4)
    assert len(beacon.everything()) == 320
    first.comment("mira", "It is back.")
    hub.requests.clear()
    beacon.inbox()
    (thread,) = (each for each in beacon.everything() if each.number == 1)
    assert (thread.comments, len(hub.requests)) == (2, 1)


def test_a_duplicate_is_found_behind_any_number_of_mentions(graphql, time, tmp_path):
    original, copy = graphql.seed(), graphql.seed("Export is cut short", repo="acme/ledger-api")
    graphql.do("beacon", "duplicate", "ledger-api#1", of="atlas#1")
    for _ in range(120):
        original.repository.add_issue("Elsewhere", "As in #1")
    time.advance(days=100)
    first, later = (graphql.open("beacon", MELANGE_HOME=str(tmp_path / each)) for each in "12")
    for thread in first.inbox()[0], later.thread("atlas#1"):
        assert [each.id for each in thread.followers] == [f"acme/ledger-api#{copy.number}"]


def test_accepting_twenty_with_no_store_takes_eight(graphql):
    publish(graphql)
    issues = seed(graphql, {"atlas": 10, "ledger-api": 10})
    for issue in issues:
        issue.comment("tomas", "Which night?")
        issue.repository.ensure_label("status:accepted")
    ran = graphql.cli("beacon", "accept", *map(ref, issues), "--yes")
    assert (ran.code, len(graphql.hub.requests)) == (0, 8)
    thread = graphql.open("beacon").thread("atlas#1")
    assert (thread.status, thread.conversation[0].side) == ("accepted", "receiver")
