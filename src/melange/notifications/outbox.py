"""The notifications that are owed: a row for each event and destination.

A row is `waiting`, then `trying` from just before its notifier is called, and then `over`. Only its
holder touches it. A holder keeps a lock, so the rows of one that ended or died can be taken over.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

from .. import clock
from ..state.state import UserState
from .channels import Destination

_KEPT_FOR = timedelta(days=1).total_seconds()


class Row(NamedTuple):
    forge: str
    holder: str
    plan: str
    #: A watcher's name for the event, by which a second sighting adds no row.
    seen_as: str | None
    plugin: str
    #: The channel's name and its digest. Both are empty for a notifier that declares none.
    channel: str
    digest: str
    thread: str
    event: str
    queued_at: float
    state: str = "waiting"
    #: Its destination asked not to be called before this.
    due_at: float = 0
    #: Why it waits.
    reason: str = ""
    #: None until it is stored.
    id: int | None = None

    def is_for(self, destination: Destination) -> bool:
        return (self.plugin, self.digest) == (destination.plugin, destination.digest)

    @property
    def expired(self) -> bool:
        return clock.now().timestamp() - self.queued_at > _KEPT_FOR


_COLUMNS = ", ".join(Row._fields)
_OPEN = f"""SELECT {_COLUMNS} FROM outbox WHERE state IN ('waiting', 'trying')
AND owner = our_id() AND forge = coalesce(?, forge) ORDER BY id"""
_ADD = f"""INSERT OR IGNORE INTO outbox (owner, {_COLUMNS})
VALUES (our_id(){", ?" * len(Row._fields)})"""


class Outbox:
    """One construct's rows."""

    def __init__(self, state: UserState) -> None:
        self.database = state

    def add(self, db: sqlite3.Connection, rows: Iterable[Row]) -> None:
        """Write in the caller's transaction, so that a verdict and its rows last together."""
        now = clock.now().timestamp()
        db.execute("DELETE FROM outbox WHERE state = 'over' AND queued_at < ?", [now - _KEPT_FOR])
        db.executemany(_ADD, rows)

    def left(self, forge: str | None = None) -> list[Row]:
        """The rows that nobody is delivering, oldest first."""
        rows = [Row(*row) for row in self.database.read(_OPEN, [forge])]
        gone = self._gone({row.holder for row in rows})
        return [row for row in rows if row.holder in gone]

    def take(self, forge: str, holder: str) -> list[Row]:
        """The holder's own rows, and all that were left, which become its own."""
        with self.database.transaction() as db:
            rows = [Row(*row) for row in db.execute(_OPEN, [forge])]
            gone = self._gone({row.holder for row in rows} - {holder})
            left = [(holder, row.id) for row in rows if row.holder in gone]
            db.executemany("UPDATE outbox SET holder = ? WHERE id = ?", left)
        return [row for row in rows if row.holder == holder or row.holder in gone]

    def readdressed(self, row: Row, present: Collection[Destination]) -> Row:
        """A row whose address has gone passes to the one under its name, as a corrected webhook.

        A name can also pass to an address that has a row of its own for the event.
        """
        heirs = [d for d in present if (d.plugin, d.name) == (row.plugin, row.channel)]
        if not heirs or any(map(row.is_for, present)):
            return row
        query = """SELECT 1 FROM outbox
            WHERE plugin = ? AND digest = ? AND thread = ? AND queued_at = ?"""
        told = self.database.read(query, [row.plugin, heirs[0].digest, row.thread, row.queued_at])
        return row if told else row._replace(digest=heirs[0].digest)

    def begin(self, rows: Sequence[Row]) -> None:
        self._set(rows, "state = 'trying'")

    def postpone(self, rows: Sequence[Row], due_at: float, reason: str) -> None:
        self._set(rows, "state = 'waiting', due_at = ?, reason = ?", due_at, reason)

    def end(self, rows: Sequence[Row]) -> None:
        self._set(rows, "state = 'over', event = ''")

    def _set(self, rows: Sequence[Row], change: str, *values: object) -> None:
        if rows:
            with self.database.transaction() as db:
                statement = f"UPDATE outbox SET {change} WHERE id = ?"
                db.executemany(statement, [(*values, row.id) for row in rows])

    def _gone(self, holders: set[str]) -> set[str]:
        return set(filter(self.database.locks.is_abandoned, holders))
