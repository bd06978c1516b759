"""The private store, and the SQLite file under it and the journal."""

import sqlite3
import stat
from contextlib import closing, suppress

import pytest

from melange import MelangeError
from melange.store.database import Database
from melange.store.threads import Store
from tests.protocol.samples import ago, identity, issue, said

SCHEMA = "CREATE TABLE notes (text TEXT UNIQUE)"


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "cache", identity(), "github.com")


def titles(store):
    with store.open() as stored:
        return [thread.title for thread in stored.summaries()]


def test_an_issue_comes_back_whole_by_a_name_in_any_case(store):
    kept = issue("to:beacon", body="### Evidence\n\nlogs", comments=(said("mira", "Any news?"),))
    with store.open() as stored:
        stored.put([kept], ago(minutes=1))
    with store.open() as stored:
        (detail,) = stored.details([issue(repo="ACME/Atlas").ref, issue(number=7).ref]).values()
    assert (detail.issue, detail.evidence, detail.reply_waiting) == (kept, "logs", True)


def test_a_slow_reader_cannot_put_back_an_older_state(store):
    for title, updated, read in (("first", 9, 8), ("newest", 5, 2), ("old", 9, 1), ("slow", 5, 3)):
        with store.open() as stored:
            stored.put([issue(title=title, updated_at=ago(minutes=updated))], ago(minutes=read))
    assert titles(store) == ["newest"]


def test_a_listing_proves_absent_only_what_was_read_before_it(store):
    with store.open() as stored:
        stored.put([issue(number=1), issue(number=2)], ago(minutes=9))
        stored.put([issue(number=3)], ago(minutes=1))
        assert stored.absent("acme/atlas", {1}, ago(minutes=5)) == [issue(number=2).ref]


def test_each_construct_and_forge_has_its_own_store_for_its_owners_eyes(store, tmp_path):
    with store.open() as stored:
        stored.put([issue()], ago(minutes=1))
    assert titles(Store(tmp_path / "cache", identity(), "github.com")) == ["Export stops early"]
    assert titles(Store(tmp_path / "cache", identity("atlas"), "github.com")) == []
    assert titles(Store(tmp_path / "cache", identity(), "git.example.org")) == []
    assert stat.S_IMODE((tmp_path / "cache").stat().st_mode) == 0o700


def test_a_damaged_store_is_rebuilt(local):
    local.send()
    local.open("beacon").inbox()
    (path,) = (local.root / "home/cache").glob("beacon-*.sqlite3")
    path.write_bytes(b"not a database" * 100)
    assert [thread.experience for thread in local.open("beacon").inbox()] == ["Export stops early"]


def test_a_mistaken_statement_is_undone_and_not_taken_for_damage(tmp_path):
    database = Database(tmp_path / "notes", SCHEMA, 1)
    with pytest.raises(sqlite3.IntegrityError), database.transaction() as db:
        db.executemany("INSERT INTO notes VALUES (?)", ["a", "a"])
    with database.transaction() as db:
        assert db.execute("SELECT * FROM notes").fetchall() == []


def test_a_failure_half_way_through_reading_leaves_no_lock(tmp_path):
    database = Database(tmp_path / "notes", SCHEMA, 1)
    with database.transaction() as db:
        db.executemany("INSERT INTO notes VALUES (?)", "abc")
    with suppress(ValueError), database.transaction() as db:
        rows = db.execute("SELECT * FROM notes")
        int(next(rows)["text"])
    with closing(sqlite3.connect(database.path, timeout=0)) as other, other:
        assert other.execute("DELETE FROM notes").rowcount == 3


def test_a_newer_or_damaged_file_is_refused_and_left_alone(tmp_path):
    with Database(tmp_path / "newer", SCHEMA, 2).transaction():
        pass
    (tmp_path / "damaged").write_bytes(b"not a database" * 100)
    for path in (tmp_path / "newer", tmp_path / "damaged"):
        before = path.read_bytes()
        with (
            pytest.raises(MelangeError, match=f"{path.name} is (from a )?{path.name}"),
            Database(path, SCHEMA, 1).transaction(),
        ):
            pass
        assert path.read_bytes() == before
