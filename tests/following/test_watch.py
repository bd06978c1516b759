import json
import random
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import pytest

from melange import Refused, Unavailable
from melange.store.records import fingerprint
from melange.testing import Recorder
from tests.sweep import swept


def catch_up(client, **options):
    return [update.event for update in client.watch(once=True, **options)]


def kinds(client, **options):
    return [event.kind for event in catch_up(client, **options)]


def test_it_starts_from_now_and_then_tells_every_step_that_it_missed(local):
    local.send("Old news")
    assert kinds(local.open("ledger-api")) == []
    ref = local.send().id
    local.do("atlas", "block", ref)
    local.do("beacon", "comment", ref, "Which format?")
    local.do("beacon", "accept", ref, "This week.")
    local.do("atlas", "unblock", ref)
    local.do("beacon", "resolve", ref, pr=7)
    local.do("atlas", "verify", ref)
    events = catch_up(local.open("ledger-api"))
    assert [(event.kind, event.actor, event.text) for event in events] == [
        ("sent", "mira", "Export stops early"),
        ("blocked", "mira", ""),
        ("commented", "tomas", "Which format?"),
        ("accepted", "tomas", "This week."),
        ("unblocked", "mira", ""),
        ("resolved", "tomas", "Resolved via acme/beacon#7"),
        ("verified", "mira", ""),
    ]
    assert kinds(local.open("ledger-api")) == []


@swept("seed", range(3), 1)
def test_it_tells_what_the_writers_announced_however_often_it_looks(local, seed):
    chance, writers, told = random.Random(seed), Recorder(), []
    watcher, ref = local.open("ledger-api"), local.send().id
    clients = {name: local.open(name, [writers]) for name in ("atlas", "beacon")}
    moves = {"atlas": "block unblock comment withdraw", "beacon": "accept decline reopen comment"}
    catch_up(watcher)
    for turn in range(16):
        name = chance.choice(list(clients))
        plan = getattr(clients[name], chance.choice(moves[name].split()))(ref, f"Turn {turn}")
        clients[name].apply(plan, approve=lambda plan: True)
        told += catch_up(watcher) if chance.random() < 0.3 else []
    told += catch_up(watcher)
    assert [(e.kind, e.actor, e.text, e.recipient) for e in told] == [
        (e.kind, e.actor, e.text, e.recipient) for e in writers.events
    ]


def test_amendments_and_follow_ups(local):
    watcher, ref = local.open("atlas"), local.send().id
    catch_up(watcher)
    local.do("atlas", "amend", ref, impact="game-changing")
    assert kinds(watcher) == ["amended"]
    local.do("beacon", "accept", ref)
    for by, to in (("beacon", "ledger-api"), ("atlas", "beacon"), ("atlas", "ledger-api")):
        local.do(by, "amend", ref, to=to)
    local.do("ledger-api", "resolve", ref, "Done.")
    assert kinds(watcher) == ["accepted", *["readdressed"] * 3, "resolved"]
    local.do("atlas", "reopen", ref, "Still broken.")
    local.do("atlas", "amend", "atlas#2", to="beacon", impact="important")
    assert sorted(kinds(watcher)) == ["readdressed", "reopened", "sent"]


def test_a_watcher_that_stops_repeats_only_the_update_in_hand(local):
    client = local.open("beacon")
    catch_up(client)
    for title in ("One", "Two", "Three"):
        local.send(title)
    with closing(client.watch()) as updates:
        _, in_hand = next(updates), next(updates)
    rest = list(client.watch(once=True))
    assert [update.event.thread.title for update in rest] == ["Two", "Three"]
    assert rest[0].id == in_hand.id != rest[1].id


def test_changes_by_hand_and_words_that_follow_their_label(graphql):
    issue, client = graphql.seed(), graphql.open("atlas")
    catch_up(client)
    issue.add_labels("status:accepted", by="tomas")
    assert kinds(client) == ["accepted"]
    issue.comment("tomas", "**Accepted.** This week.")
    issue.comment("triage[bot]", "Noted.")
    issue.close("NOT_PLANNED", by="tomas")
    assert [(e.kind, e.text) for e in catch_up(client)] == [
        ("commented", "This week."),
        ("declined", ""),
    ]


def test_a_comment_that_names_a_fix_is_not_the_resolution(local):
    client, ref = local.open("atlas"), local.send().id
    catch_up(client)
    local.do("beacon", "comment", ref, "Resolved via PR #7")
    local.do("beacon", "resolve", ref, pr=7)
    assert kinds(client) == ["commented", "resolved"]


def test_a_crash_among_the_notifiers_loses_no_alert(local, monkeypatch):
    def crash(*arguments):
        raise KeyboardInterrupt

    heard = Recorder()
    client = local.open("beacon", [heard])
    catch_up(client)
    local.send()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr("melange.following.watching.Dispatcher.observed", crash)
        catch_up(client, notify=True)
    catch_up(client, notify=True)
    assert [event.kind for event in heard.events] == ["sent"]


def test_no_comment_is_lost_to_a_deletion_or_to_a_short_listing(graphql, time):
    issue, client = graphql.seed(), graphql.open("atlas")
    issue.comment("tomas", "Wrong thread")
    catch_up(client)
    time.advance(minutes=1)
    issue.comment_list = []
    for n in range(30):
        issue.comment("tomas", f"Line {n}")
    assert [event.text for event in catch_up(client)] == [f"Line {n}" for n in range(30)]


def test_notifiers_hear_only_other_peoples_changes(local):
    heard = Recorder()
    client = local.open("atlas", [heard])
    catch_up(client)
    local.do("beacon", "accept", local.send().id)
    assert [event.origin for event in catch_up(client, notify=True)] == ["own", "observed"]
    assert [(e.kind, e.origin, e.recipient.name) for e in heard.events] == [
        ("accepted", "observed", "atlas")
    ]


def test_an_outage_delays_updates_and_loses_none(graphql, hub, time):
    client, said = graphql.open("beacon"), []
    catch_up(client)
    graphql.seed()
    hub.fail(status=500, times=20)
    with pytest.raises(Unavailable):
        catch_up(client)
    with closing(client.watch(trouble=said.append)) as updates:
        assert next(updates).event.kind == "sent"
    assert len(said) == 1


@pytest.mark.parametrize("fast", [0, 2])
def test_a_repository_that_could_not_be_read_at_the_start_brings_no_old_news(graphql, time, fast):
    graphql.hub.clock_offset = -timedelta(hours=fast)
    old, beacon = graphql.seed("Old news"), graphql.open("beacon")
    old.comment("tomas", "Old words")
    time.advance(days=3)
    old.repository.forbidden = True
    assert kinds(beacon) == []
    graphql.seed()
    old.repository.forbidden = False
    assert [event.text for event in catch_up(beacon)] == ["Export stops early"]
    old.comment("mira", "New words")
    assert [event.text for event in catch_up(beacon)] == ["New words"]


def test_an_old_issue_that_becomes_a_thread_is_news(graphql, time):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    issue.remove_labels("melange")
    time.advance(days=3)
    assert kinds(beacon) == []
    issue.add_labels("melange")
    assert kinds(beacon) == ["sent"]


def ingested(client, issue):
    payload = {"repository": {"full_name": "acme/atlas"}, "issue": {"number": issue.number}}
    return [event.kind for event in client.ingest("issues", payload)]


def test_a_read_that_lags_makes_up_no_event_and_doubles_none(local, time):
    thread, beacon = local.send(), local.open("beacon")
    before = beacon.transport.look([thread.repo], [thread.ref])
    time.advance(minutes=1)
    local.do("beacon", "accept", thread.id)
    assert ingested(beacon, thread) == ["sent", "accepted"]
    with patch.object(beacon.transport, "look", return_value=before):
        assert ingested(beacon, thread) == []
    assert ingested(beacon, thread) == []


def test_a_post_that_landed_twice_is_ingested_once(graphql):
    first, beacon = graphql.hub.issue(graphql.send().id), graphql.open("beacon")
    copy = first.repository.add_issue(first.title, first.body, first.label_names)
    assert (ingested(beacon, first), ingested(beacon, copy)) == (["sent"], [])
    copy.comment("tomas", "Which format?")
    assert ingested(beacon, copy) == ["sent", "commented"]


def test_each_name_keeps_its_own_place_and_runs_once(local):
    client = local.open("beacon")
    for name in ("default", "alerts", "fresh"):
        catch_up(client, name=name)
    local.send()
    with closing(client.watch()) as updates:
        next(updates)
        with pytest.raises(Refused, match="already running"):
            catch_up(client)
        assert kinds(client, name="alerts") == ["sent"]
        assert kinds(client, name="fresh", from_now=True) == []


def leave_a_first_releases_place(client):
    key = fingerprint(f"{client.transport.forge} acme/atlas", "default")[:16]
    (place := client.state_folder / f"watchers/{key}.sqlite3").parent.mkdir(parents=True)
    with closing(sqlite3.connect(place)) as db:
        db.executescript(Path(__file__).with_name("watcher-v1.sql").read_text())


def test_a_place_kept_in_the_first_format_always_opens(local):
    client, ref = local.open("atlas"), local.send().id
    local.do("beacon", "accept", ref)
    leave_a_first_releases_place(client)
    assert kinds(client) == ["accepted"]


def test_a_fresh_start_leaves_no_old_place_for_a_new_issue_of_that_number(graphql):
    graphql.seed()
    leave_a_first_releases_place(client := graphql.open("atlas"))
    assert kinds(client, from_now=True) == []
    assert client._state.read("SELECT 1 FROM marks WHERE thread = 'acme/atlas#1'") == []


def test_the_command_prints_one_versioned_object_a_line(local):
    assert local.cli("beacon", "watch", "--once", "--json")[:2] == (0, "")
    local.cli("beacon", "watch", "--once", "--name", "plain")
    local.do("atlas", "comment", local.send().id, "One\nTwo\x1b[2J")
    lines = map(json.loads, local.cli("beacon", "watch", "--once", "--json").out.splitlines())
    assert [(line["version"], line["kind"], line["thread"]["id"]) for line in lines] == [
        (1, "sent", "acme/atlas#1"),
        (1, "commented", "acme/atlas#1"),
    ]
    plain = local.cli("beacon", "watch", "--once", "--name", "plain").out
    assert plain.endswith('"Export stops early" commented by mira: One Two\\x1b[2J\n')
