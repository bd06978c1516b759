"""A sync on a bad day, and the pass that compares the store with the forge."""

from datetime import timedelta

import pytest

from melange import NotFound
from tests.reading.test_requests import points, seed
from tests.standin.faults import ALWAYS, OVERRUNS
from tests.sweep import swept


@swept("overrun", OVERRUNS, 4)
def test_a_survey_that_overruns_is_made_smaller(graphql, time, overrun):
    seed(graphql, {f"service-{number}": 1 for number in range(12)})
    heavy = graphql.hub.fail(
        when=lambda seen: "repositories(first: 30" in seen.query, times=ALWAYS, **OVERRUNS[overrun]
    )
    inbox = graphql.open("beacon").inbox()
    assert (len(inbox), inbox.complete, heavy.fired > 0) == (12, True, True)
    assert sum(time.slept) < 10


def test_a_first_sync_that_is_cut_short_again_and_again_gets_to_its_end(graphql):
    for minutes in range(400, 0, -1):
        graphql.seed(at=graphql.hub.now() - timedelta(days=1, minutes=minutes))
    beacon, seen = graphql.open("beacon"), []
    for _ in range(3):
        graphql.hub.faults.clear()
        graphql.hub.fail(skip=2, times=ALWAYS, status=429)
        seen.append(beacon.everything(max_age=timedelta(0)))
    assert all(each.stale for each in seen)
    assert len(seen[0]) < len(seen[1]) < len(seen[2]) == 400
    graphql.hub.faults.clear()
    assert beacon.everything(max_age=timedelta(0)).complete


@pytest.mark.parametrize("stored", [True, False])
def test_a_500_for_one_thread_leaves_the_rest_and_a_warning(graphql, stored):
    _, broken, _ = (graphql.seed(to=to) for to in ("beacon", "ledger-api", "beacon"))
    beacon = graphql.open("beacon")
    if stored:
        beacon.inbox()
    asked, real = [], broken.timelineItems
    broken.timelineItems = lambda viewer, **page: asked.append(1) or real(viewer, **page)
    answer = graphql.hub.graphql

    def fail_on_it(login, request):
        asked.clear()
        reply = answer(login, request)
        return (500, {"message": "Server Error"}, {}) if asked else reply

    graphql.hub.graphql = fail_on_it
    inbox = beacon.inbox()
    assert ([thread.number for thread in inbox], inbox.stale) == ([1, 3], False)
    assert ["acme/atlas: #2" in warning for warning in inbox.warnings] == [True]


@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize(
    ("mishap", "said"), [("empty", "leaves out threads"), ("renamed", "lost its `melange` label")]
)
def test_threads_that_a_listing_lacks_are_checked_before_they_go(graphql, mishap, said, sync):
    repo, beacon = seed(graphql, {"atlas": 2})[0].repository, graphql.open("beacon")
    beacon.inbox()
    if mishap == "empty":
        repo.lists_nothing = True
    else:
        repo.rename_label("melange", "feedback")
    for listing in beacon.everything(max_age=timedelta(0), sync=sync), beacon.inbox():
        assert (len(listing), listing.complete) == (2, False)
        assert said in listing.warnings[0]

    repo.lists_nothing = False
    if mishap == "renamed":
        repo.rename_label("feedback", "melange")
    assert (len(inbox := beacon.inbox()), inbox.complete) == (2, True)


@pytest.mark.parametrize("cure", ["label", "--sync"])
def test_a_label_that_a_send_has_made_again_drops_no_older_thread(graphql, cure):
    old, beacon = graphql.seed(), graphql.open("beacon")
    beacon.inbox()
    old.repository.rename_label("melange", "feedback")
    graphql.send("Another")
    for _ in range(2):
        inbox = beacon.inbox()
        assert [thread.number for thread in inbox] == [1, 2]
        assert "#1 has lost its `melange` label. Add it again" in inbox.warnings[0]

    if cure == "label":
        old.add_labels("melange")
    else:
        assert "acme/atlas#1 has lost" in graphql.cli("beacon", "threads", "--sync").err
    assert (len(inbox := beacon.inbox()), inbox.complete) == (2 if cure == "label" else 1, True)


def test_no_command_takes_an_unreadable_repository_for_an_empty_one(graphql):
    graphql.seed().repository.forbidden = True
    assert "are known" in graphql.cli("beacon", "threads").out
    assert "single sign-on" in graphql.cli("beacon", "snooze", "atlas#1").err
    graphql.seed(repo="acme/ledger-api")
    graphql.cli("beacon", "inbox")
    assert "there may be more" in graphql.cli("beacon", "brief", "--hook").out


@pytest.mark.parametrize("deleted", ["none", "open", "finished"])
def test_the_first_inbox_of_the_morning_fetches_only_what_differs(graphql, time, deleted):
    for minutes in range(150, 0, -1):
        graphql.hub.clock_offset = -timedelta(days=60, minutes=minutes)
        graphql.seed().close()
    graphql.hub.clock_offset = timedelta(0)
    waiting = seed(graphql, {"atlas": 1, **{f"service-{number}": 1 for number in range(9)}})
    beacon = graphql.open("beacon")
    beacon.inbox()
    time.advance(hours=14)
    waiting[-1].comment("mira", "Any news?")
    if gone := {"open": waiting[0], "finished": graphql.hub.issue("acme/atlas#70")}.get(deleted):
        gone.delete()
    graphql.hub.requests.clear()

    inbox = beacon.inbox()

    assert len(graphql.hub.requests) <= 4
    assert sum("timelineItems" in seen.query for seen in graphql.hub.requests) <= 2
    assert (sum(thread.comments for thread in inbox), inbox.complete) == (1, True)
    assert len(beacon.everything()) == 160 - bool(gone)


def test_an_unchanged_inbox_costs_about_a_point_for_thirty_repositories_with_threads(graphql):
    seed(graphql, {f"service-{number}": 1 for number in range(147)})
    beacon = graphql.open("beacon")
    beacon.inbox()
    graphql.hub.requests.clear()
    assert len(beacon.inbox()) == 147
    assert points(graphql) <= 12


def test_a_thread_that_a_look_finds_deleted_leaves_the_store_at_once(graphql):
    gone, _ = graphql.seed(), graphql.seed("Totals drift")
    beacon = graphql.open("beacon")
    assert len(beacon.overview().threads) == 2
    gone.delete()
    with pytest.raises(NotFound):
        beacon.show("atlas#1")
    assert [thread.number for thread in beacon.overview().threads] == [2]


def test_an_old_thread_that_a_first_inbox_does_not_ask_for_is_not_missed(graphql, time):
    graphql.do("beacon", "resolve", graphql.send().id)
    time.advance(days=16)
    inbox = graphql.open("atlas").inbox()
    assert (inbox.complete, inbox.warnings) == (True, ())
