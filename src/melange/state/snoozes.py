"""What this user has snoozed. The forge knows nothing of it, so it cannot be rebuilt."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from ..protocol import Ref
from ..protocol.snooze import KeptSnooze
from .state import OURS, UserState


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
