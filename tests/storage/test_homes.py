"""Whoever upgrades from b4a35ee carries on with all that it stored. These use public calls only."""

import json
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from melange import Delivery, Unavailable, approve_all, hookimpl
from melange.testing import Recorder
from melange_drafters.memory import open_memory
from tests.drafters.fakes import Model, send_job
from tests.storage.homes import SAMPLES, WRITTEN, github_story, name_forge, restore

AS_ASKED = {"impact": "important", "intent": "ask"}
LOCAL, GITHUB = (json.loads((SAMPLES / f"{n}.json").read_bytes()) for n in ("local", "github"))


@pytest.fixture
def org(local, time, monkeypatch):
    name_forge(local, "local:sample", monkeypatch)
    restore("local", local.root)
    time.move_to(WRITTEN)
    time.advance(minutes=1)
    return local


@pytest.fixture
def renamed(graphql, time, monkeypatch):
    name_forge(graphql, "github.com", monkeypatch)
    list(github_story(graphql.hub, time))
    restore("github", graphql.root)
    time.advance(minutes=1)
    return graphql


def ids(threads):
    return sorted(thread.id.removeprefix("acme/") for thread in threads)


def said(client, ref):
    return [reply.text for reply in client.thread(ref).conversation]


def watch(client, **options):
    return list(client.watch(once=True, **options))


def news(updates):
    return Counter((u.event.kind, u.event.thread.id, u.event.text) for u in updates)


def assert_tells(updates, expected):
    assert news(updates) == Counter((e["kind"], e["thread"], e["text"]) for e in expected)
    # Only an event with a comment keeps its id for good.
    commented = {(e["id"], e["origin"]) for e in expected if e["text"] and e["kind"] != "sent"}
    assert commented <= {(update.id, update.event.origin) for update in updates}


STATUSES = {
    "open": ["atlas#10", "atlas#2", "atlas#4", "atlas#5", "ledger-api#2"],
    "accepted": ["atlas#1", "atlas#6", "atlas#7"],
    "resolved": ["atlas#8", "atlas#9"],
    "verified": ["atlas#3"],
    "declined": ["ledger-api#1"],
}


@pytest.mark.parametrize("sync", [False, True], ids=["from the store", "from the forge"])
def test_every_thread_is_as_it_was(org, sync):
    threads = org.open("beacon").everything(sync=sync)
    assert {s: ids(t for t in threads if t.status == s) for s in STATUSES} == STATUSES
    assert (len(threads), ids(t for t in threads if t.blocked)) == (12, ["atlas#1"])


def test_the_store_is_rebuilt_with_whole_texts_and_the_old_one_removed(org):
    (old,) = (org.root / "home/cache").glob("beacon-*.sqlite3")
    beacon = org.open("beacon")
    beacon.threads()
    assert not old.exists()
    with org.sandbox.failing(Unavailable("down")):
        (thread,) = beacon.show("atlas#1")
        assert ids(beacon.search("euro")) == ["atlas#2"]
    assert (thread.evidence, ids(thread.followers)) == ("Three runs ended early.", ["ledger-api#1"])
    assert [reply.text for reply in thread.conversation[:2]] == ["Which table?", "Orders."]


def test_the_forge_keeps_its_conversations_and_gives_the_next_number(org):
    atlas = org.open("atlas")
    assert said(atlas, "atlas#2") == [
        "**Declined.** As intended.",
        "**Reopened.** By a whole euro.",
    ]
    assert atlas.thread("atlas#3").resolution_pr == "acme/beacon#7"
    assert atlas.thread("atlas#8").title == "Café prices are rounded"
    assert org.send("One more").number == 11


def test_the_forge_remembers_removed_labels_and_reopenings(org):
    threads = {thread["id"]: thread for thread in org.open("atlas").export()}

    def kinds(ref):
        return [event["kind"] for event in threads[ref]["history"]]

    assert kinds("acme/atlas#2") == ["sent", "declined", "reopened"]
    assert [k for k in kinds("acme/atlas#1") if "block" in k][-2:] == ["unblocked", "blocked"]


@pytest.mark.parametrize("name", LOCAL["log"])
def test_the_log_is_whole_and_each_approval_still_fits_its_plan(org, name):
    entries = org.open(name).log(100)
    assert [
        {"id": e.plan.id, "digest": e.plan.digest, "state": e.state, "reason": e.reason}
        | {"proposed_by": e.proposed_by, "approved_by": e.approved_by}
        for e in entries
    ] == LOCAL["log"][name]
    assert {e.approval.digest == e.plan.digest for e in entries if e.approved_by} == {True}


def test_a_rejection_keeps_its_reason(org):
    rejected = [entry for entry in org.open("beacon").log(100) if entry.state == "rejected"]
    assert [entry.reason for entry in rejected] == ["Not this quarter."]


def test_an_applied_plan_keeps_its_receipt_and_is_not_announced_again(org):
    beacon = org.open("beacon", [heard := Recorder()])
    accepted = [entry for entry in beacon.log(100) if entry.state == "applied"][-2]
    assert [result.outcome for result in beacon.receipt(accepted.plan.id).results] == ["applied"]
    beacon.apply(beacon.comment("atlas#4", "Which colours?"), approve=approve_all)
    assert [(event.kind, event.thread.number) for event in heard.events] == [("commented", 4)]


@pytest.mark.parametrize("proposed_again", [False, True])
def test_the_pending_plan_can_be_approved_and_is_never_doubled(org, proposed_again):
    beacon = org.open("beacon")
    if proposed_again:
        again = beacon.decline("atlas#2", "Rounding is by law.")
        beacon.propose(again + beacon.send("atlas", "Which currency?", **AS_ASKED))
    (entry,) = beacon.pending()
    assert org.cli("beacon", "approve", entry.plan.id, "--yes").code == 0
    assert said(beacon, "atlas#2")[2:] == ["**Declined.** Rounding is by law."]
    assert (beacon.thread("beacon#1").title, beacon.pending()) == ("Which currency?", [])


def test_a_command_that_was_run_again_and_cut_short_too_still_writes_once(org):
    (journal,) = (org.root / "home").rglob("journal.sqlite3")
    with closing(sqlite3.connect(journal)) as db, db:
        db.executescript("""
            CREATE TEMP TABLE again AS SELECT * FROM plans WHERE state = 'partial';
            INSERT INTO repeats SELECT 'f' || substr(id, 1, 11), 0, id, 0 FROM again;
            UPDATE again SET id = 'f' || substr(id, 1, 11),
                plan = replace(plan, id, 'f' || substr(id, 1, 11));
            INSERT INTO plans SELECT * FROM again""")
    beacon = org.open("beacon")
    assert [beacon.resume(entry.plan.id).ok for entry in beacon.unfinished()] == [True] * 4
    assert [said(beacon, f"atlas#{n}") for n in (6, 7)] == [["**Accepted.** On it."]] * 2


@pytest.mark.parametrize("way_on", ["resume", "same command"])
def test_the_interrupted_plans_finish_once(org, way_on):
    beacon, refs = org.open("beacon"), ("atlas#6", "atlas#7")
    assert len(beacon.unfinished()) == 2
    same = [("accept", ref, "-m", "On it.", "--yes") for ref in refs]
    for command in [("resume",)] if way_on == "resume" else same:
        assert org.cli("beacon", *command).code == 0
    assert [said(beacon, ref) for ref in refs] == [["**Accepted.** On it."]] * 2
    assert beacon.unfinished() == []


def test_the_exported_proposal_can_be_approved(org):
    beacon = org.open("beacon")
    assert beacon.apply(beacon.import_proposal(org.root / "proposal.json"), approve=approve_all).ok
    assert said(beacon, "atlas#4") == ["**Accepted.** After the release."]


def test_the_outbox_delivers_what_waited_and_only_reports_what_was_interrupted(org):
    pager = Recorder()
    pager.name = "pager"
    client = org.open("ledger-api", [pager])
    notes = client.deliver()
    assert [note.thread for note in notes if note.state == "unknown"] == ["acme/ledger-api#1"]
    assert (client.deliver(), client.undelivered()) == ([], [])
    assert [(e.kind, e.thread.id, e.text) for e in pager.events] == [
        ("commented", "acme/ledger-api#2", "Any news?")
    ]


def test_a_channels_waiting_notification_is_posted_once(org, discord):
    atlas = org.open("atlas", MELANGE_DISCORD_WEBHOOK=discord.url)
    assert [(note.thread, note.state) for note in atlas.deliver()] == [("acme/atlas#10", "sent")]
    assert (atlas.deliver(), len(discord.messages)) == ([], 1)


class Nagger:
    @hookimpl
    def melange_remind(self):
        return Delivery("sent", "Nagged")


def test_nobody_is_reminded_twice_that_day(org, time):
    atlas = org.open("atlas", [Nagger()])
    assert [note.state for note in atlas.remind()] == ["skipped"]
    time.advance(days=1)
    assert [note.state for note in atlas.remind()] == ["sent"]


def test_the_snoozes_hold_until_their_time_or_their_news(org, time):
    beacon = org.open("beacon")
    assert ids(beacon.inbox()) == ["atlas#10", "atlas#2", "atlas#4"]
    time.advance(days=3)
    assert ids(beacon.inbox()) == ["atlas#10", "atlas#2", "atlas#4", "atlas#5"]
    org.do("ledger-api", "comment", "ledger-api#2", "Three times now.")
    assert ids(beacon.inbox()) == STATUSES["open"]


def test_the_focus_still_chooses_the_thread(org):
    assert org.cli("beacon", "comment", "-m", "Which totals?", "--yes").code == 0
    assert said(org.open("beacon"), "atlas#2")[-1] == "Which totals?"


def test_a_drafters_failure_still_counts_for_its_hour(org, time):
    models = [Model("small", cost=1, ability=2), Model("large", cost=10, ability=100)]
    beacon = org.open("beacon", models, MELANGE_DRAFTER="large,small")
    assert beacon.draft(send_job(impact="important")).drafter == "large"
    time.advance(hours=1)
    assert beacon.draft(send_job(impact="important")).drafter == "small"


def test_a_consent_still_holds(org):
    beacon = org.open("beacon", [Model("far", destination="Faraway")])
    assert beacon.draft(send_job(), drafter="far").drafter == "far"


def test_the_memory_is_kept_and_added_to(org):
    assert org.cli("beacon", "remember", "Nor any CSV import.").code == 0
    memory = open_memory(org.open("beacon").context("memory"))
    assert {e.text for e in memory.search("csv")} == {"We never ship CSV.", "Nor any CSV import."}
    assert [entry.text for entry in memory.search("intended")] == ["As intended."]


@pytest.mark.parametrize("store", ["kept", "deleted"])
def test_a_watcher_that_was_stopped_tells_the_rest_and_nothing_else(org, store):
    if store == "deleted":
        shutil.rmtree(org.root / "home/cache")
    atlas = org.open("atlas")
    assert_tells(watch(atlas), LOCAL["untold"])
    assert watch(atlas) == []


def test_a_watcher_that_was_up_to_date_tells_only_what_is_new(org):
    beacon, atlas = org.open("beacon"), org.open("atlas")
    threads = atlas.everything()
    # Each thread changes, so that each one's past is looked at again.
    atlas.apply(atlas.comment(threads, "Still there?"), approve=approve_all)
    assert news(watch(beacon, name="chat")) == Counter(
        ("commented", thread.id, "Still there?") for thread in threads
    )
    org.do("atlas", "block", "atlas#5")
    assert list(news(watch(beacon, name="chat"))) == [("blocked", "acme/atlas#5", "")]


def test_on_github_a_watcher_goes_on_across_a_rename(renamed):
    beacon = renamed.open("beacon")
    assert_tells(watch(beacon), GITHUB["untold"])
    renamed.hub.issue("acme/atlas-core#3").comment("mira", "Worse.")
    assert list(news(watch(beacon))) == [("commented", "acme/atlas-core#3", "Worse.")]


def test_a_rename_is_remembered_while_the_forge_is_down(renamed):
    beacon = renamed.open("beacon")
    beacon.inbox()
    renamed.hub.fail(status=502, times=100)
    (thread,) = beacon.show("acme/atlas#3")
    assert (thread.id, thread.impact) == ("acme/atlas-core#3", "game-changing")


def test_what_was_stored_under_the_old_name_still_counts(renamed):
    beacon = renamed.open("beacon")
    assert [snooze.ref.number for snooze in beacon.inbox().snoozes] == [4]
    assert beacon.thread(beacon.focused()).id == "acme/atlas-core#3"
    (entry,) = beacon.pending()
    assert beacon.apply(entry.plan, approve=approve_all).ok
    assert said(beacon, "atlas#3") == ["**Declined.** As designed."]
