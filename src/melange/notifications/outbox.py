"""The notifications that are owed: a row for each event and destination, in the journal's file.

A row is `waiting`, then `trying` from just before its notifier is called, and then `over`. Only its
holder touches it. A holder keeps a lock, so the rows of one that ended or died can be taken over.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

from .. import clock
from ..store.database import Database
from ..store.locks import Locks

#: The table's name holds its version, because the file's own version must stay as it is.
TABLES = {
    "outbox_v1": """
CREATE TABLE outbox_v1 (
    id INTEGER PRIMARY KEY, owner TEXT, forge TEXT, holder TEXT, plan TEXT, seen_as TEXT,
    plugin TEXT, channel TEXT, thread TEXT, event TEXT, queued_at REAL,
    state TEXT DEFAULT 'waiting', due_at REAL DEFAULT 0, reason TEXT DEFAULT '',
    UNIQUE (seen_as, owner, plugin, channel));
CREATE INDEX outbox_v1_by_state ON outbox_v1 (state, queued_at)
"""
}
_KEPT_FOR = timedelta(days=1).total_seconds()


class Destination(NamedTuple):
    plugin: str
    #: Empty for a notifier that declares no channels.
    channel: str


class Letter(NamedTuple):
    """What a new row holds."""

    plan: str
    #: A watcher's name for the event, by which a second sighting adds no row.
    seen_as: str | None
    plugin: str
    channel: str
    thread: str
    event: str


class Row(NamedTuple):
    id: int
    holder: str
    plan: str
    plugin: str
    channel: str
    thread: str
    event: str
    queued_at: float
    state: str
    #: Its destination asked not to be called before this.
    due_at: float
    #: Why it waits.
    reason: str

    @property
    def destination(self) -> Destination:
        return Destination(self.plugin, self.channel)

    @property
    def expired(self) -> bool:
        return clock.now().timestamp() - self.queued_at > _KEPT_FOR


class Outbox:
    """One construct's rows."""

    def __init__(self, database: Database, locks: Locks, owner: str) -> None:
        self.database = database
        self.locks = locks
        self._owner = owner

    def add(
        self, db: sqlite3.Connection, forge: str, holder: str, letters: Iterable[Letter]
    ) -> None:
        """Write in the caller's transaction, so that a verdict and its rows last together."""
        now = clock.now().timestamp()
        db.execute(
            "DELETE FROM outbox_v1 WHERE state = 'over' AND queued_at < ?", [now - _KEPT_FOR]
        )
        db.executemany(
            f"""INSERT OR IGNORE INTO outbox_v1
            (owner, forge, holder, queued_at, {", ".join(Letter._fields)})
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            [(self._owner, forge, holder, now, *letter) for letter in letters],
        )

    def left(self, forge: str | None = None) -> list[Row]:
        """The rows that nobody is delivering, oldest first."""
        if not self.database.path.exists():
            return []
        with self.database.reading() as db:
            return self._abandoned(self._open(db, forge))

    def take(self, forge: str, holder: str) -> list[Row]:
        """The holder's own rows, and all that were left, which become its own."""
        with self.database.transaction() as db:
            rows = self._open(db, forge)
            left = self._abandoned([row for row in rows if row.holder != holder])
            db.executemany(
                "UPDATE outbox_v1 SET holder = ? WHERE id = ?", [(holder, row.id) for row in left]
            )
        return sorted([*left, *(row for row in rows if row.holder == holder)])

    def begin(self, rows: Sequence[Row]) -> None:
        self._set(rows, "state = 'trying'")

    def postpone(self, rows: Sequence[Row], due_at: float, reason: str) -> None:
        self._set(rows, "state = 'waiting', due_at = ?, reason = ?", due_at, reason)

    def end(self, rows: Sequence[Row]) -> None:
        self._set(rows, "state = 'over', event = ''")

    def _set(self, rows: Sequence[Row], change: str, *values: object) -> None:
        if rows:
            with self.database.transaction() as db:
                statement = f"UPDATE outbox_v1 SET {change} WHERE id = ?"
                db.executemany(statement, [(*values, row.id) for row in rows])

    def _open(self, db: sqlite3.Connection, forge: str | None) -> list[Row]:
        rows = db.execute(
            f"""SELECT {", ".join(Row._fields)} FROM outbox_v1
            WHERE state IN ('waiting', 'trying') AND owner = ? AND forge = coalesce(?, forge)""",
            (self._owner, forge),
        )
        return sorted(Row(*row) for row in rows)

    def _abandoned(self, rows: Sequence[Row]) -> list[Row]:
        gone = set(filter(self.locks.is_abandoned, {row.holder for row in rows}))
        return [row for row in rows if row.holder in gone]
