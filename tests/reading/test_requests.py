"""How many requests reading takes, and how many of GitHub's points."""

from datetime import timedelta

import pytest

from tests.standin.price import price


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


@pytest.mark.parametrize(
    "sizes",
    [
        {"unnamed": 1000},
        {"atlas": 334, "beacon": 333, "ledger-api": 333},
        {f"service-{number}": 8 for number in range(125)},
    ],
    ids=["one repository", "three", "125"],
)
def test_a_first_sync_of_1000_takes_at_most_twelve(graphql, sizes):
    last = seed(graphql, sizes, to="ledger-api")[-1]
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
