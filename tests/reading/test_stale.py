"""When the forge cannot be asked, what is stored is shown as such, and stays as it is."""

import pytest

from melange import Unavailable
from melange_github import api
from tests.standin.faults import ALWAYS
from tests.writing.actions import ref

OUTAGES = {
    "502": {},
    "dropped": {"status": None},
    "rate limited": {"status": 200, "body": {"errors": [{"type": "RATE_LIMITED"}]}},
}
ODD_REPLIES = [
    {"status": 200, "body": {"errors": [{"type": "RATE_LIMIT"}]}},
    {"status": 200, "body": {"data": {"f0": None}, "errors": [{"message": "Something broke"}]}},
    {"status": 200, "body": {"data": None}},
    {"status": 200, "body": {"data": ["a list"], "errors": "text"}},
    {"status": 200, "body": {"errors": ["text", None]}, "headers": {"Date": "yesterday"}},
    {"status": 200, "body": []},
    {"status": 200, "body": "<html>Sign in to the network</html>"},
    {"status": 200, "body": '{"data": {"f0": {"repos'},
    {"status": 403, "body": "<html>Blocked by a proxy</html>"},
    {"status": 403, "headers": {"Retry-After": 60}},
    {"status": 429, "headers": {"Retry-After": "soon"}},
    {"status": 500, "body": {"message": "Server Error"}},
    {"status": 302, "headers": {"Location": "/elsewhere"}},
]


@pytest.mark.parametrize("outage", OUTAGES)
def test_every_read_answers_from_what_is_stored(graphql, time, outage):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    issue.comment("mira", "Any news?")
    beacon.inbox()
    cache = graphql.cache_file("beacon").read_bytes()
    time.advance(minutes=10)
    graphql.hub.fail(times=ALWAYS, **OUTAGES[outage])

    inbox, board, shown = beacon.inbox(), beacon.threads(), beacon.show(ref(issue))

    for listing in inbox, board, shown:
        assert (len(listing), listing.stale, listing.complete) == (1, True, False)
        assert listing.age.seconds // 60 == 10
    assert shown[0].conversation[0].text == "Any news?"
    assert graphql.cache_file("beacon").read_bytes() == cache
    assert time.slept == []


@pytest.mark.parametrize("outage", OUTAGES)
def test_with_nothing_stored_they_fail(graphql, outage):
    graphql.hub.fail(times=ALWAYS, **OUTAGES[outage])
    for command in ["inbox"], ["threads"], ["show", "atlas#1"]:
        ran = graphql.cli("beacon", *command)
        assert (ran.code, ran.out) == (1, "")
    assert not graphql.cache_file("beacon").exists()


def test_no_odd_reply_passes_for_an_empty_inbox(graphql):
    graphql.seed()
    beacon = graphql.open("beacon")
    beacon.inbox()
    for reply in ODD_REPLIES:
        graphql.hub.faults.clear()
        graphql.hub.fail(times=ALWAYS, **reply)
        inbox = beacon.inbox()
        assert (len(inbox), inbox.stale) == (1, True), reply


def test_inbox_zero_is_said_only_when_the_forge_said_so(graphql):
    assert "Inbox zero" in graphql.cli("beacon", "inbox").out

    graphql.hub.repos["acme/atlas"].forbidden = True
    unreadable = graphql.cli("beacon", "inbox")
    graphql.hub.fail(times=ALWAYS, **OUTAGES["rate limited"])
    limited = graphql.cli("beacon", "inbox")

    assert (unreadable.code, limited.code) == (0, 0)
    assert "Inbox zero" not in unreadable.out + limited.out
    assert "acme/atlas" in unreadable.err
    assert "⚠ Cached data" in limited.err
    assert "Sync unavailable" in limited.err
    assert graphql.cli("beacon", "inbox", "--json").json["stale"] is True


def test_a_sync_that_fails_half_way_keeps_what_it_had_read(graphql):
    beacon = graphql.open("beacon")
    beacon.inbox()
    for _ in range(130):
        graphql.seed()
    graphql.hub.fail(skip=1, times=ALWAYS, status=None)

    part = beacon.inbox()
    graphql.hub.faults.clear()

    assert part.stale
    assert 0 < len(part) < 130
    assert len(beacon.inbox()) == 130


def test_the_private_store_answers_if_the_cache_has_gone(graphql):
    graphql.seed()
    beacon = graphql.open("beacon")
    beacon.inbox()
    graphql.cache_file("beacon").unlink()
    graphql.hub.fail(times=ALWAYS)
    assert [thread.experience for thread in beacon.inbox()] == ["Export stops early"]


def test_a_forge_that_hangs_is_given_up_on(github, monkeypatch):
    beacon = github.open("beacon")
    beacon.inbox()
    monkeypatch.setitem(api._TIMEOUTS, "query", 0.1)
    with github.hub.lock:
        assert beacon.inbox().stale


def test_no_plan_is_made_from_what_is_stale(graphql):
    graphql.seed()
    beacon = graphql.open("beacon")
    beacon.inbox()
    graphql.hub.fail(times=ALWAYS)
    with pytest.raises(Unavailable):
        beacon.accept(beacon.inbox())
