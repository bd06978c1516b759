"""Every thread of the organisation is listed, and no other."""

import copy
import re
import shutil
from datetime import timedelta

import pytest

from melange import ConfigError, NotFound
from tests.standin.executor import Problem
from tests.sweep import FULL
from tests.writing.actions import ref

LONG_AGO = timedelta(days=1)


def ids(threads):
    return sorted(thread.id for thread in threads)


def test_a_page_size_does_not_shorten_the_queue(graphql):
    for _ in range(129):
        graphql.seed()
    urgent = graphql.seed(impact="game-changing")
    inbox = graphql.open("beacon").inbox()
    assert (len(inbox), inbox[0].id, inbox.complete) == (130, ref(urgent), True)


@pytest.mark.sweep
def test_pages_of_threads_created_in_the_same_second(graphql):
    second, count = graphql.hub.now(), 2400 if FULL else 250
    for _ in range(count):
        graphql.seed(at=second)
    numbers = [thread.number for thread in graphql.open("beacon").everything()]
    assert sorted(numbers) == list(range(1, count + 1))


def test_a_label_list_means_all_of_them(graphql):
    mine, _, unmarked = graphql.seed(), graphql.seed(to="ledger-api"), graphql.seed()
    unmarked.remove_labels("melange")
    assert ids(graphql.open("beacon").inbox()) == [ref(mine)]


def test_one_of_120_repositories_that_nothing_names(graphql):
    for number in range(120):
        graphql.hub.add_repo(f"acme/service-{number}")
    issue = graphql.seed(repo="acme/service-117")
    assert ids(graphql.open("beacon").inbox()) == [ref(issue)]


def test_a_thread_shows_at_once_since_no_search_index_is_asked(graphql):
    beacon = graphql.open("beacon")
    assert len(beacon.inbox()) == 0
    graphql.hub.add_repo("acme/brand-new")
    first_of_its_repository, sent = graphql.seed(repo="acme/brand-new"), graphql.send()
    assert ids(beacon.inbox()) == [sent.id, ref(first_of_its_repository)]
    assert not any("search" in seen.fields for seen in graphql.hub.requests)


def test_a_thread_that_its_repository_lists_an_hour_late(graphql):
    graphql.seed(at=graphql.hub.now() - LONG_AGO)
    beacon = graphql.open("beacon")
    beacon.inbox()
    graphql.hub.add_repo("acme/brand-new")
    for repo in ("acme/atlas", "acme/brand-new"):
        graphql.seed(repo=repo, at=graphql.hub.now() - timedelta(hours=1))
    assert len(beacon.inbox()) == 3


def test_another_owners_repository_is_never_listed(graphql):
    for owner in ("stranger", "acme-corp"):
        graphql.hub.add_repo(f"{owner}/x")
        graphql.seed(repo=f"{owner}/x")
    assert len(graphql.open("beacon").everything()) == 0


def test_not_even_if_the_forge_offers_it(graphql, monkeypatch):
    graphql.hub.add_repo("stranger/x")
    graphql.seed(repo="stranger/x")
    beacon = graphql.open("beacon")
    scan = beacon.transport.scan
    monkeypatch.setattr(beacon.transport, "scan", lambda s: scan(s._replace(owner="stranger")))
    assert len(beacon.everything()) == 0


@pytest.mark.parametrize("fast", [0, 10])
def test_a_refresh_does_not_step_over_a_change_that_is_listed_late(graphql, time, fast):
    graphql.hub.clock_offset = -timedelta(minutes=fast)
    issue, atlas = graphql.seed(at=graphql.hub.now() - LONG_AGO), graphql.open("atlas")
    atlas.threads()
    issue.listed_as = copy.copy(issue)
    issue.add_labels("status:accepted")
    issue.comment("tomas", "**Accepted.**")
    time.advance(seconds=10)
    graphql.seed("A later one, which is listed at once")
    assert [thread.status for thread in atlas.everything(max_age=timedelta(0))] == ["open"] * 2
    issue.listed_as = None
    time.advance(minutes=6)
    assert [thread.status for thread in atlas.everything()] == ["accepted", "open"]


@pytest.mark.parametrize("minutes_ago", [0, 30, 90])
def test_a_change_stamped_before_the_cursor_shows_at_once(graphql, minutes_ago):
    issue, atlas = graphql.seed(at=graphql.hub.now() - LONG_AGO), graphql.open("atlas")
    graphql.seed("Another", at=graphql.hub.now() - timedelta(minutes=minutes_ago))
    atlas.threads()
    graphql.hub.clock_offset = -timedelta(hours=1)
    issue.close()
    graphql.hub.clock_offset = timedelta(0)
    assert [t.status for t in atlas.everything(max_age=timedelta(0))] == ["resolved", "open"]
    graphql.hub.requests.clear()
    atlas.inbox()
    assert len(graphql.hub.requests) == 1


def test_a_listing_that_lags_does_not_undo_ones_own_write(graphql):
    issue, beacon = graphql.seed(at=graphql.hub.now() - LONG_AGO), graphql.open("beacon")
    issue.listed_as = copy.copy(issue)
    graphql.do("beacon", "accept", ref(issue))
    assert len(beacon.inbox()) == 0


def test_a_deletion_between_two_pages_hides_nothing_else(graphql):
    issues = [graphql.seed() for _ in range(101)]
    graphql.hub.fail(skip=1, status=0, then=issues[0].delete)
    assert ref(issues[-1]) in ids(graphql.open("beacon").everything())


@pytest.mark.parametrize("how", ["--sync", "in time"])
def test_a_full_pass_finds_what_left_no_trace(graphql, time, how):
    deleted, unlabelled, one, other = (graphql.seed(at=time.now() - LONG_AGO) for _ in range(4))
    for issue in one, other:
        issue.remove_labels("melange")
    beacon = graphql.open("beacon")
    beacon.threads()
    # The count stays the same, and no update time moves.
    deleted.delete()
    unlabelled.remove_labels("melange")
    for issue in one, other:
        issue.add_labels("melange")
    time.advance(hours=7 if how == "in time" else 0, seconds=1)
    assert ids(beacon.threads(sync=how == "--sync")) == [ref(one), ref(other)]


def test_a_deletion_that_changes_the_count_shows_at_once(graphql):
    gone, kept = (graphql.seed(at=graphql.hub.now() - LONG_AGO) for _ in range(2))
    beacon = graphql.open("beacon")
    beacon.inbox()
    gone.delete()
    assert ids(beacon.inbox()) == [ref(kept)]


@pytest.mark.parametrize(("name", "listed"), [("acme/new", ["acme/new#1"]), ("stranger/old", [])])
def test_a_repository_that_is_renamed_or_given_away(graphql, name, listed):
    repo, beacon = graphql.hub.add_repo("acme/old"), graphql.open("beacon")
    graphql.seed(repo="acme/old")
    beacon.inbox()
    repo.nameWithOwner, graphql.hub.repos[name] = name, repo
    inbox = beacon.inbox()
    assert (ids(inbox), inbox.complete) == (listed, True)


def test_an_unreadable_repository_is_named_and_keeps_its_threads(github, time):
    beacon, before = github.open("beacon"), github.seed()
    beacon.inbox()
    before.repository.forbidden = True
    meanwhile, elsewhere = github.seed(), github.seed(repo="acme/ledger-api")
    time.advance(hours=1)

    board = beacon.threads(sync=True)

    assert ids(board) == [ref(before), ref(elsewhere)]
    assert (board.stale, board.complete) == (False, False)
    assert "Could not read acme/atlas" in board.warnings[0]
    assert beacon.threads().warnings == board.warnings
    before.repository.forbidden = False
    assert ref(meanwhile) in ids(beacon.inbox())


def test_an_unreadable_repository_keeps_its_text_and_is_named_once_that_is_lost(graphql):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    beacon.inbox()
    issue.repository.forbidden = True
    with pytest.raises(NotFound):
        beacon.thread(ref(issue))
    beacon.threads(sync=True)
    assert [thread.experience for thread in beacon.inbox()] == ["Export stops early"]
    shutil.rmtree(graphql.root / "home/cache")
    assert "Could not read acme/atlas" in graphql.open("beacon").inbox().warnings[0]


def test_a_repository_whose_issues_the_token_may_not_read_is_named(graphql):
    graphql.hub.add_repo("acme/vault").issues_forbidden = True
    readable = graphql.seed()
    inbox = graphql.open("beacon").inbox()
    assert ids(inbox) == [ref(readable)]
    assert inbox.warnings == (
        "Could not read acme/vault: Resource not accessible by personal access token",
    )


@pytest.mark.parametrize("field", ["body", "timelineItems"])
def test_an_issue_that_the_forge_fails_on_hides_no_other_and_stays_as_it_was(graphql, field):
    def fail(viewer, **page):
        raise Problem("INTERNAL", "Something went wrong")

    broken, beacon = graphql.seed(), graphql.open("beacon")
    beacon.inbox()
    setattr(broken, field, fail)
    for _ in range(30):
        graphql.seed()
    inbox = beacon.inbox()
    assert (len(inbox), inbox.stale, inbox.complete) == (31, False, False)
    assert inbox[0].experience == "Export stops early"


def test_a_forge_that_ignores_the_label_filter_lists_no_other_issue(graphql):
    thread, other = graphql.seed(), graphql.seed()
    other.remove_labels("melange")
    repo, listing = thread.repository, thread.repository.issues
    repo.issues = lambda viewer, filterBy, **page: listing(viewer, **page)
    assert ids(graphql.open("beacon").everything()) == [ref(thread)]


def test_no_number_of_comments_buries_a_reply_or_a_fix(graphql):
    issue = graphql.seed()
    issue.comment("tomas", "Resolved via acme/beacon#7")
    for _ in range(205):
        issue.comment("ci[bot]", "Still building.")
    (thread,) = graphql.open("atlas").inbox().replies
    assert (thread.resolution_pr, thread.comments) == ("acme/beacon#7", 206)


def test_a_missing_repository_is_not_judged_by_its_name(graphql):
    graphql.hub.add_repo("acme/timeout")
    graphql.seed(repo="acme/timeout")
    beacon = graphql.open("beacon")
    beacon.inbox()
    del graphql.hub.repos["acme/timeout"]
    inbox = beacon.inbox()
    assert (inbox.stale, len(inbox.warnings)) == (False, 1)


def test_an_unknown_organisation_is_an_error_and_not_an_empty_inbox(graphql):
    graphql.hub.repos.clear()
    with pytest.raises(ConfigError, match="knows no acme"):
        graphql.open("beacon").inbox()


@pytest.mark.parametrize(
    ("github", "refusal"),
    [
        ("gh", {"status": 502}),
        ("graphql", {"status": 504}),
        ("graphql", {"status": 200, "body": {"errors": [{"type": "RESOURCE_LIMITS_EXCEEDED"}]}}),
        ("graphql", {"status": 200, "body": {"errors": [{"message": "It may be a timeout."}]}}),
    ],
    indirect=["github"],
)
def test_a_request_that_is_too_heavy_is_split(github, refusal):
    threads = [ref(github.seed()) for _ in range(20)]

    def heavy(seen):
        return re.search(r"issues\(first: [2-9]\d, after", seen.query) or len(seen.fields) > 15

    fault = github.hub.fail(when=heavy, times=float("inf"), **refusal)
    beacon = github.open("beacon")
    inbox = beacon.inbox()
    assert (len(inbox), inbox.complete, fault.fired > 0) == (20, True, True)
    assert all(change.steps for change in beacon.accept(threads).changes)


def test_a_private_member_is_told_from_an_outsider_by_their_role(graphql):
    graphql.hub.private_members |= {"yuki", "visitor"}
    trusted, ignored = graphql.seed(), graphql.seed()
    trusted.comment("yuki", "Resolved via #9")
    ignored.comment("visitor", "Resolved via #9")
    assert [t.resolution_pr for t in graphql.open("atlas").everything()] == ["acme/atlas#9", None]


def test_an_app_that_is_refused_the_collaborators_still_knows_a_private_member(github):
    def refuse(viewer, **arguments):
        raise Problem("FORBIDDEN", "Resource not accessible by integration")

    github.hub.private_members.add("mira")
    repo = github.seed().repository
    repo.roles["mira"], repo.collaborators = "TRIAGE", refuse
    repo.add_issue("From the form", labels=["melange"], author="visitor")
    workflow = github.open("atlas", GH_TOKEN="token-github-actions[bot]")
    assert [thread.outside for thread in workflow.everything()] == [False, True]


def test_a_role_that_the_forge_did_not_tell_is_asked_again(graphql):
    graphql.hub.private_members.add("noor")
    issue, beacon = graphql.seed(), graphql.open("beacon")
    issue.author, roles = graphql.hub.actor("noor"), issue.repository.roles
    roles.update(noor="WRITE", tomas="TRIAGE")
    assert beacon.inbox()[0].outside
    roles["tomas"] = "WRITE"
    assert not beacon.inbox()[0].outside
    del roles["noor"]
    assert beacon.threads(sync=True)[0].outside


def test_bookkeeping_is_no_answer(graphql):
    issue = graphql.seed()
    graphql.do("beacon", "amend", ref(issue), impact="game-changing")
    (thread,) = graphql.open("atlas").threads()
    assert (thread.category, thread.reply_waiting) == ("awaiting_response", False)
