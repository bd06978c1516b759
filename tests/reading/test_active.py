"""A command reads what is active, and misses nothing for it."""

from datetime import timedelta

import pytest

from tests.writing.actions import ref


def finish_long_ago(org, count, repo="acme/atlas"):
    org.hub.clock_offset = -timedelta(days=100)
    for _ in range(count):
        org.seed(repo=repo).close()
    org.hub.clock_offset = timedelta(0)


def test_a_first_inbox_reads_no_long_finished_thread(graphql):
    for repo in "acme/atlas", graphql.hub.add_repo("acme/unnamed").nameWithOwner:
        finish_long_ago(graphql, 500, repo)
        for _ in range(10):
            graphql.seed(repo=repo)
    beacon = graphql.open("beacon")
    for requests in 3, 1:
        graphql.hub.requests.clear()
        inbox = beacon.inbox()
        assert (len(inbox), inbox.complete, len(graphql.hub.requests)) == (20, True, requests)
    assert len(beacon.everything()) == 1020


def test_a_first_inbox_has_an_open_threads_old_duplicates(graphql, time, tmp_path):
    original, copy = graphql.seed(), graphql.seed("Export is cut short", repo="acme/ledger-api")
    graphql.do("beacon", "duplicate", ref(copy), of=ref(original))
    time.advance(days=100)
    (thread,) = graphql.open("beacon", MELANGE_HOME=str(tmp_path / "new")).inbox()
    assert [each.id for each in thread.followers] == [str(ref(copy))]


def test_the_next_inbox_has_a_thread_whose_label_was_corrected(graphql, time):
    issue, beacon = graphql.seed(to="beakon"), graphql.open("beacon")
    time.advance(hours=1)
    assert [len(beacon.inbox()) for _ in range(2)] == [0, 0]
    issue.repository.rename_label("to:beakon", "to:beacon")
    assert len(beacon.inbox()) == 1


@pytest.mark.parametrize("login", ["tomas", "github-actions[bot]"])
def test_a_hundred_outsiders_cost_under_ten_requests(graphql, login):
    issue, hub = graphql.seed(), graphql.hub
    issue.repository.roles["noor"] = "WRITE"
    hub.private_members.add("noor")
    hub.team_members.add("noor")
    for author in (*(f"fan-{number}" for number in range(100)), "noor"):
        issue.comment(author, "+1")
    (thread,) = graphql.open("beacon", GH_TOKEN=f"token-{login}").inbox()
    assert len(hub.requests) < 10
    assert [reply.side is None for reply in thread.conversation] == [True] * 100 + [False]
