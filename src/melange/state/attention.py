"""The threads that this user has put aside, and the one in focus. The forge knows of neither."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from .. import clock
from ..errors import NotFound
from ..protocol import Ref
from ..protocol.snooze import KeptSnooze
from .state import OURS, UserState

_LAPSES_AFTER = timedelta(days=1)


class Focus:
    def __init__(self, state: UserState) -> None:
        self._state = state

    def set(self, ref: Ref) -> None:
        with self._state.transaction() as db:
            row = (str(ref), clock.now().timestamp())
            db.execute("REPLACE INTO focus VALUES (our_id(), our_forge(), ?, ?)", row)

    def use(self) -> Ref:
        if not (ref := self._read()):
            hint = "Name one, or focus on one with `melange open HANDLE`."
            raise NotFound("Which thread? None is in focus.", hint, code="no_focus")
        self.set(ref)
        return ref

    def clear(self) -> Ref | None:
        if ref := self._read():
            with self._state.transaction() as db:
                db.execute(f"DELETE FROM focus WHERE {OURS}")
        return ref

    def _read(self) -> Ref | None:
        since = (clock.now() - _LAPSES_AFTER).timestamp()
        rows = self._state.read(f"SELECT thread FROM focus WHERE {OURS} AND used_at > ?", [since])
        return Ref.parse(rows[0]["thread"]) if rows else None


class Snoozes:
    def __init__(self, state: UserState) -> None:
        self._state = state

    def all(self) -> dict[Ref, KeptSnooze]:
        rows = self._state.read(f"SELECT * FROM snoozes WHERE {OURS}")
        return {snooze.ref: snooze for row in rows if (snooze := _read(row))}

    def change(self, add: Iterable[KeptSnooze] = (), drop: Iterable[Ref] = ()) -> None:
        with self._state.transaction() as db:
            gone = [[str(ref)] for ref in drop]
            db.executemany(f"DELETE FROM snoozes WHERE {OURS} AND thread = ?", gone)
            db.executemany(
                "REPLACE INTO snoozes VALUES (our_id(), our_forge(), ?, ?, ?, ?, ?)", map(_row, add)
            )


def _row(snooze: KeptSnooze) -> tuple[object, ...]:
    until, heard_at = snooze.until and snooze.until.isoformat(), snooze.heard_at.isoformat()
    return str(snooze.ref), until, snooze.state, heard_at, snooze.heard


def _read(row: sqlite3.Row) -> KeptSnooze | None:
    """A row that cannot be read hides nothing."""
    with suppress(ValueError, TypeError, AttributeError):
        repo, number = row["thread"].split("#")
        return KeptSnooze(
            ref=Ref(repo, int(number)),
            until=row["until"] and datetime.fromisoformat(row["until"]),
            state=row["state"],
            heard_at=datetime.fromisoformat(row["heard_at"]),
            heard=int(row["heard"]),
        )
    return None
