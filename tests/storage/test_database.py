"""The SQLite file under the store, the journal and the rest."""

import sqlite3
from contextlib import closing, suppress

import pytest

from melange import MelangeError
from melange.state.database import Database

SCHEMA = "CREATE TABLE notes (text TEXT UNIQUE)"
LATER = "ALTER TABLE notes ADD mood TEXT DEFAULT 'calm; so far'; CREATE TABLE more (text)"


def test_a_mistaken_statement_is_undone_and_not_taken_for_damage(tmp_path):
    database = Database(tmp_path / "notes", [SCHEMA])
    with pytest.raises(sqlite3.IntegrityError), database.transaction() as db:
        db.executemany("INSERT INTO notes VALUES (?)", ["a", "a"])
    with database.transaction() as db:
        assert db.execute("SELECT * FROM notes").fetchall() == []


def test_a_failure_half_way_through_reading_leaves_no_lock(tmp_path):
    database = Database(tmp_path / "notes", [SCHEMA])
    with database.transaction() as db:
        db.executemany("INSERT INTO notes VALUES (?)", "abc")
    with suppress(ValueError), database.transaction() as db:
        rows = db.execute("SELECT * FROM notes")
        int(next(rows)["text"])
    with closing(sqlite3.connect(database.path, timeout=0)) as other, other:
        assert other.execute("DELETE FROM notes").rowcount == 3


def test_a_newer_damaged_or_foreign_file_is_refused_and_left_alone(tmp_path):
    with Database(tmp_path / "newer", [SCHEMA, LATER]).transaction():
        pass
    (tmp_path / "damaged").write_bytes(b"not a database" * 100)
    with closing(sqlite3.connect(tmp_path / "not")) as foreign:
        foreign.execute(SCHEMA)
    for path in (tmp_path / "newer", tmp_path / "damaged", tmp_path / "not"):
        before = path.read_bytes()
        with (
            pytest.raises(MelangeError, match=f"{path.name} is (from a )?{path.name}"),
            Database(path, [SCHEMA]).transaction(),
        ):
            pass
        assert path.read_bytes() == before


def test_a_file_gets_the_migrations_that_it_lacks_all_or_none(tmp_path):
    with Database(tmp_path / "notes", [SCHEMA]).transaction() as db:
        db.execute("INSERT INTO notes VALUES ('kept')")
    broken = Database(tmp_path / "notes", [SCHEMA, LATER, "DROP TABLE missing"])
    with pytest.raises(MelangeError), broken.reading():
        pass
    for _ in range(2):
        with Database(tmp_path / "notes", [SCHEMA, LATER]).reading() as db:
            assert [*map(tuple, db.execute("SELECT * FROM notes"))] == [("kept", "calm; so far")]


@pytest.mark.parametrize("durable", [True, False])
def test_readers_wait_neither_for_each_other_nor_for_a_writer(tmp_path, durable):
    database = Database(tmp_path / "notes", [SCHEMA], durable=durable)
    with database.transaction() as writer, database.reading() as one, database.reading() as other:
        writer.execute("INSERT INTO notes VALUES ('not yet')")
        assert [db.execute("SELECT * FROM notes").fetchall() for db in (one, other)] == [[], []]


def test_a_file_that_another_process_holds_is_named_as_such(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("melange.state.database._QUIET_WAIT", 0.01)
    monkeypatch.setattr("melange.state.database._LONGEST_WAIT", 0.02)
    database = Database(tmp_path / "notes", [SCHEMA])
    with (
        database.transaction(),
        pytest.raises(MelangeError, match="Another process has held"),
        database.transaction(),
    ):
        pass
    assert caplog.messages == [f"Waiting: another process holds {database.path}."]
