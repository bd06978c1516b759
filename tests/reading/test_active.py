"""A command reads what is active, and misses nothing for it."""

import shutil
from datetime import timedelta
from itertools import pairwise
from unittest.mock import patch

import pytest

from melange.store.sync import Sync
from tests.writing.actions import ref


def finish_long_ago(org, count, repo="acme/atlas"):
    org.hub.clock_offset = -timedelta(days=100)
    for _ in range(count):
        org.seed(repo=repo).close()
    org.hub.clock_offset = timedelta(0)


def test_a_first_inbox_reads_no_long_finished_thread(graphql):
    for repo in "acme/atlas", graphql.hub.add_repo("acme/unnamed").nameWithOwner:
        finish_long_ago(graphql, 210, repo)
        for _ in range(10):
            graphql.seed(repo=repo)
    beacon = graphql.open("beacon")
    for requests in 3, 1:
        graphql.hub.requests.clear()
        inbox = beacon.inbox()
        assert (len(inbox), inbox.complete, len(graphql.hub.requests)) == (20, True, requests)
    assert len(beacon.everything()) == 440


def test_a_first_inbox_has_an_open_threads_old_duplicates(graphql, time, tmp_path):
    original, copy = graphql.seed(), graphql.seed("Export is cut short", repo="acme/ledger-api")
    graphql.do("beacon", "duplicate", ref(copy), of=ref(original))
    time.advance(days=100)
    (thread,) = graphql.open("beacon", MELANGE_HOME=str(tmp_path / "new")).inbox()
    assert [each.id for each in thread.followers] == [str(ref(copy))]


@pytest.fixture
def old_copy(graphql, time):
    """Of an open thread, in a repository that no configuration names."""
    repo = graphql.hub.add_repo("acme/unnamed")
    original, copy = graphql.seed(), graphql.seed("Export is cut short", repo="acme/unnamed")
    assert graphql.do("beacon", "duplicate", ref(copy), of=ref(original)).outcome == "applied"
    time.advance(days=100)
    return repo


@pytest.mark.parametrize("first", ["inbox", "everything"])
def test_a_repository_that_is_found_late_gives_its_old_duplicates(
    graphql, old_copy, tmp_path, first
):
    beacon = graphql.open("beacon", MELANGE_HOME=str(tmp_path / "new"))
    del graphql.hub.repos["acme/unnamed"]
    assert [thread.followers for thread in getattr(beacon, first)()] == [()]
    graphql.hub.repos["acme/unnamed"] = old_copy
    (thread,) = beacon.inbox()
    assert [each.id for each in thread.followers] == ["acme/unnamed#1"]


@pytest.mark.usefixtures("old_copy")
def test_a_first_sync_that_was_cut_short_still_finds_them(graphql, tmp_path):
    beacon = graphql.open("beacon", MELANGE_HOME=str(tmp_path / "new"))
    with (
        patch.object(Sync, "_look_at_relatives", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        beacon.inbox()
    (thread,) = beacon.inbox()
    assert [each.id for each in thread.followers] == ["acme/unnamed#1"]


@pytest.mark.parametrize("cut_short", ["first", "later"])
def test_a_sync_that_fails_on_old_relatives_leaves_them_to_the_next(
    graphql, time, tmp_path, cut_short
):
    """Each of three threads is a duplicate of the next, and the last is open again."""
    issues = [graphql.seed(f"Export stops at row {row}") for row in (5, 50, 500)]
    for copy, original in pairwise(issues):
        assert graphql.do("beacon", "duplicate", ref(copy), of=ref(original)).outcome == "applied"
    graphql.do("beacon", "decline", ref(issues[-1]), "Not now.")
    time.advance(days=100)
    beacon = graphql.open("beacon", MELANGE_HOME=str(tmp_path / "new"))
    if cut_short == "later":
        assert len(beacon.inbox()) == 0
    graphql.do("atlas", "reopen", ref(issues[-1]))
    graphql.hub.fail(when=lambda seen: "issueOrPullRequest" in seen.query, skip=1, status=429)
    assert beacon.inbox().stale
    time.advance(hours=1)
    (thread,) = beacon.inbox()
    assert [each.id for each in thread.followers] == ["acme/atlas#2", "acme/atlas#1"]


def test_an_old_thread_that_was_stored_alone_gets_its_duplicates_when_it_changes(
    graphql, time, tmp_path
):
    sent, copy = graphql.send(key="export"), graphql.seed(repo="acme/ledger-api")
    graphql.do("beacon", "duplicate", ref(copy), of=sent.id)
    graphql.do("beacon", "decline", sent.id, "Not now.")
    time.advance(days=100)
    atlas = graphql.open("atlas", MELANGE_HOME=str(tmp_path / "new"))
    atlas.inbox()
    atlas.send("beacon", "Export stops early", impact="important", key="export")
    graphql.hub.issue(sent.id).reopen(by="tomas")
    atlas.inbox()
    assert [each.id for each in atlas.stored_detail(sent).followers] == [str(ref(copy))]


def test_a_new_store_has_an_old_outcome_whose_snooze_has_just_ended(graphql, time):
    issue, atlas = graphql.seed(), graphql.open("atlas")
    graphql.do("beacon", "decline", ref(issue), "Not now.")
    atlas.snooze(ref(issue), duration=timedelta(days=30))
    atlas.close()
    shutil.rmtree(graphql.root / "home/cache")
    time.advance(days=31)
    assert [thread.id for thread in graphql.open("atlas").inbox().outcomes] == [ref(issue)]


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
