"""The store: what it keeps, what it derives, and how it recovers."""

import json
import sqlite3
import stat
import threading
from concurrent.futures import wait
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from attrs import evolve

from melange import Database, Unavailable
from melange.cancelling import in_thread
from melange.store import rows
from melange.store import store as module
from melange.store.file import seal, store_file, unseal
from melange.store.mirror import Mirror
from melange.store.store import Store
from melange.store.sync import Sync
from tests.protocol.samples import ago, identity, issue, said


@pytest.fixture
def store(tmp_path):
    return opener(tmp_path / "store")


def opener(path, reader=None):
    return partial(Store.open, store_file(path), reader or identity())


def put(store, *issues, read_at=None):
    with store(write=True) as stored:
        stored.put(issues, read_at or ago(minutes=1))


def summaries(store):
    with store() as stored:
        return stored.summaries()


def titles(store):
    return [thread.title for thread in summaries(store)]


def test_an_issue_comes_back_whole_by_a_name_in_any_case(store):
    kept = issue("to:beacon", body="### Evidence\n\nlogs", comments=(said("mira", "Any news?"),))
    put(store, kept)
    with store() as stored:
        (detail,) = stored.details([issue(repo="ACME/Atlas").ref, issue(number=7).ref]).values()
    assert (detail.issue, detail.evidence, detail.reply_waiting) == (kept, "logs", True)


def test_a_slow_reader_cannot_put_back_an_older_state(store):
    for title, updated, read in (("first", 9, 8), ("newest", 5, 2), ("old", 9, 1), ("slow", 5, 3)):
        put(store, issue(title=title, updated_at=ago(minutes=updated)), read_at=ago(minutes=read))
    assert titles(store) == ["newest"]


@pytest.mark.parametrize("fast", ["this clock", "the forge's"])
def test_what_was_stored_by_a_fast_clock_is_corrected(graphql, time, fast):
    beacon = graphql.open("beacon")
    if fast == "this clock":
        time.advance(days=30)
        graphql.hub.clock_offset -= timedelta(days=30)
    else:
        graphql.hub.clock_offset += timedelta(days=30)
    seeded = graphql.seed()
    beacon.threads()
    time.move_to(datetime.now(UTC))
    graphql.hub.clock_offset = timedelta(0)
    seeded.add_labels("status:accepted")
    if fast == "the forge's":
        seeded.edit()
    assert [thread.status for thread in beacon.threads(sync=True)] == ["accepted"]


def test_a_listing_proves_absent_only_what_was_read_before_it(store):
    put(store, issue(number=1), issue(number=2), read_at=ago(minutes=9))
    put(store, issue(number=3))
    with store() as stored:
        assert [ref.number for ref in stored.read_before("acme/atlas", ago(minutes=5), None)] == [
            1,
            2,
        ]


def test_each_construct_has_its_own_store_for_its_owners_eyes(local):
    local.open("atlas").inbox(), local.open("beacon").inbox()
    folder = local.root / "home/cache"
    assert sorted(p.name.split("-")[0] for p in folder.glob("*.sqlite3")) == ["atlas", "beacon"]
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_another_configuration_reads_the_same_issues_its_own_way(store, tmp_path):
    put(store, issue("to:atlas"))
    for known, deliverable in ({}, False), (identity().constructs, True):
        (thread,) = summaries(opener(tmp_path / "store", evolve(identity(), constructs=known)))
        assert thread.deliverable == deliverable


def test_other_rules_read_the_stored_issues_again(store, monkeypatch):
    put(store, issue(title="quiet"))
    monkeypatch.setattr("melange.protocol.fold.read_title", str.upper)
    assert titles(store) == ["quiet"]
    monkeypatch.setattr(rows, "RULES", rows.RULES + 1)
    assert titles(store) == ["QUIET"]


@pytest.mark.parametrize("byte", [b"\xff", b'"', b"X"])
@pytest.mark.parametrize("part", [b"SQLite format", b"Export stops", b"export stops", b"acme/at"])
def test_a_damaged_store_is_rebuilt_by_the_command_that_finds_it(local, part, byte):
    local.send()
    local.cli("beacon", "inbox")
    local.cache_file("beacon").unlink()
    (path,) = (local.root / "home/cache").glob("beacon-*.sqlite3")
    path.write_bytes(path.read_bytes().replace(part, part[:-1] + byte))
    beacon = local.open("beacon")
    assert [thread.experience for thread in beacon.inbox()] == ["Export stops early"]
    assert len(beacon.search("early")) == 1
    (exported,) = json.loads(local.cache_file("beacon").read_bytes())["threads"]
    assert exported["title"] == "Export stops early"


def spoil(org, table, column):
    """In the first thread's row, where only a checksum notices."""
    (path,) = (org.root / "home/cache").glob("beacon-*.sqlite3")
    with closing(sqlite3.connect(path)) as db, db:
        first = "SELECT id FROM threads WHERE number = 1"
        db.execute(f"UPDATE {table} SET {column} = x'0102030405' WHERE id = ({first})")


@pytest.mark.parametrize("read", ["inbox", "threads", "export"])
def test_damage_that_only_the_export_meets_empties_no_answer(local, time, read):
    local.send("Not for beacon", to="ledger-api")
    time.advance(hours=1)
    local.send()
    beacon = local.open("beacon")
    beacon.threads()
    spoil(local, "threads", "summary")
    local.cache_file("beacon").unlink()
    assert len(list(getattr(beacon, read)())) == (1 if read == "inbox" else 2)


def test_damage_that_the_sync_did_not_meet_hides_nothing_from_reconcile(graphql, time):
    thread, beacon = graphql.send(), graphql.open("beacon")
    graphql.do("beacon", "accept", thread.id, track=True)
    graphql.hub.issue("acme/beacon#1").close(by="tomas")
    time.advance(hours=1)
    beacon.threads()
    spoil(graphql, "issues", "issue")
    assert [change.ref.number for change in beacon.reconcile().changes] == [1]


def test_nor_from_a_watcher(local, time):
    thread, beacon = local.send(), local.open("beacon")
    assert list(beacon.watch(once=True)) == []
    local.do("atlas", "block", thread.id)
    time.advance(hours=1)
    beacon.threads()
    spoil(local, "issues", "issue")
    assert [update.event.kind for update in beacon.watch(once=True)] == ["blocked"]


def test_a_store_that_another_reader_removes_after_a_sync_is_no_empty_inbox(local, monkeypatch):
    local.send()
    real = Mirror.sync

    def then_removed(mirror, **how):
        real(mirror, **how)
        for path in (local.root / "home/cache").glob("beacon-*.sqlite3*"):
            path.unlink()

    monkeypatch.setattr(Mirror, "sync", then_removed)
    with pytest.raises(Unavailable, match="rebuilt meanwhile"):
        local.open("beacon").inbox()


def test_a_store_that_another_reader_removes_during_a_sync_hides_nothing(local, monkeypatch):
    local.send()
    beacon = local.open("beacon")
    beacon.inbox()
    real, once = Sync._ask_about_facts, [(local.root / "home/cache").glob("beacon-*.sqlite3*")]

    def after_a_removal(sync, **how):
        for path in once.pop() if once else ():
            path.unlink()
        real(sync, **how)

    monkeypatch.setattr(Sync, "_ask_about_facts", after_a_removal)
    assert [thread.title for thread in beacon.threads(sync=True)] == ["Export stops early"]


def finished_first(work, cancelled):
    wait([future := in_thread(work, cancelled)])
    return future


def test_folding_ahead_takes_no_lock_that_its_own_sync_would_wait_for(local, monkeypatch):
    real, writers = Database.transaction, set()

    def noted(database):
        writers.add(threading.current_thread())
        return real(database)

    monkeypatch.setattr("melange.cancelling.in_thread", finished_first)
    local.send()
    monkeypatch.setattr(Database, "transaction", noted)
    # The store is made, and then folded anew.
    for rules in (rows.RULES, rows.RULES + 1):
        monkeypatch.setattr(rows, "RULES", rules)
        assert (len(local.open("beacon").inbox()), writers) == (1, {threading.current_thread()})


@pytest.mark.parametrize("error", [sqlite3.OperationalError, sqlite3.DatabaseError])
def test_folding_ahead_neither_fails_an_inbox_nor_removes_its_store(local, monkeypatch, error):
    real, own, failed = Store.details, threading.current_thread(), []

    def details(store, refs):
        if threading.current_thread() is not own:
            failed.append(refs)
            raise error
        return real(store, refs)

    local.send()
    beacon = local.open("beacon")
    beacon.inbox()
    position = beacon._mirror.changes(None).position
    monkeypatch.setattr(Store, "details", details)
    assert [thread.experience for thread in beacon.inbox()] == ["Export stops early"]
    assert (len(failed), beacon._mirror.changes(position).threads) == (1, [])


def test_an_inbox_that_was_folded_ahead_shows_what_the_sync_then_brings(local, monkeypatch):
    monkeypatch.setattr("melange.cancelling.in_thread", finished_first)
    local.send("Export stops early")
    local.send("Totals drift")
    beacon = local.open("beacon")
    beacon.inbox()
    local.do("atlas", "comment", "atlas#2", "Any news?")
    assert [[reply.text for reply in t.conversation] for t in beacon.inbox()] == [[], ["Any news?"]]


def test_the_feed_gives_a_thread_whose_facts_changed_though_its_summary_did_not(store):
    put(store, issue())
    with store() as stored:
        position, before = stored.position, stored.summaries()
    with store(write=True) as stored:
        stored.note("directory acme/atlas", [[0, {"cairn": [["kim"], None, []]}]])
    with store() as stored:
        assert (stored.summaries(), stored.changes(position).refs) == (before, [issue().ref])


def test_a_reader_does_not_wait_for_a_writer(local, caplog):
    local.send()
    beacon = local.open("beacon")
    beacon.threads()
    with local.open("beacon")._mirror.store(write=True):
        assert (len(beacon.threads()), len(beacon.search("export"))) == (1, 1)
    assert not caplog.messages


def test_the_feed_gives_what_changed_and_everything_once_the_store_is_rebuilt(store, tmp_path):
    def changes(store, position, *issues):
        put(store, *issues)
        with store() as stored:
            refs, position = stored.changes(position)
        return [ref.number for ref in refs], position

    one, two, edited = issue(number=1), issue(number=2), issue(number=2, title="Edited")
    numbers, position = changes(store, None, one, two)
    assert numbers == [1, 2]
    numbers, position = changes(store, position, one, edited)
    assert numbers == [2]
    assert changes(store, position)[0] == []
    rebuilt = opener(tmp_path / "other")
    assert changes(rebuilt, position, one, edited)[0] == [1, 2]


def test_no_everyday_command_reads_a_long_finished_thread(graphql, monkeypatch):
    graphql.hub.clock_offset = -timedelta(days=90)
    finished = graphql.seed("Old news")
    copy = graphql.seed("Older news", repo="acme/ledger-api")
    graphql.do("beacon", "duplicate", f"ledger-api#{copy.number}", of="atlas#1")
    finished.add_labels("status:resolved")
    finished.close()
    graphql.hub.clock_offset = timedelta(0)
    graphql.seed()
    graphql.cli("beacon", "watch", "--once")
    graphql.cli("beacon", "similar", "The first such look makes its index")
    read = []
    for user, name in (rows, "read_summary"), (module, "load_issue"):
        real = getattr(user, name)
        monkeypatch.setattr(user, name, lambda *a, real=real: read.append(real(*a)) or read[-1])
    for line in (
        *("inbox", "threads", "blockers", "search export", "show 2", "show export"),
        *("accept 2 --yes", "send atlas Hello --impact important --yes", "reconcile --yes"),
    ):
        assert graphql.cli("beacon", *line.split()).code == 0, line
    assert {str(each.ref) for each in read} == {"acme/atlas#2", "acme/beacon#1"}


@pytest.mark.parametrize("raised", [0, 1])
@pytest.mark.parametrize("command", ["inbox", "threads"])
def test_rows_that_lack_a_later_field_are_fetched_anew(local, monkeypatch, command, raised):
    local.send("Original"), local.send("Copy")
    local.do("beacon", "duplicate", "atlas#2", of="atlas#1")
    with local.open("beacon") as beacon:
        beacon.threads()
        with beacon._cache.file.transaction() as db:
            for row, sealed in db.execute("SELECT id, summary FROM threads").fetchall():
                del (older := json.loads(unseal(sealed)))["owner"]
                db.execute(
                    "UPDATE threads SET summary = ? WHERE id = ?", (seal(json.dumps(older)), row)
                )
    monkeypatch.setattr(rows, "RULES", rows.RULES + raised)
    original = local.cli("beacon", command, "--json").json["threads"][0]
    assert [copy["id"] for copy in original["followers"]] == ["acme/atlas#2"]
