"""What this user has snoozed. The forge knows nothing of it, so it cannot be rebuilt."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from ..protocol import Identity, Ref, Snooze
from .database import Damaged, Database

_MIGRATIONS = [
    """
    CREATE TABLE snoozes (
        owner TEXT, repo TEXT COLLATE NOCASE, number INTEGER,
        until TEXT, state TEXT, heard_at TEXT, heard TEXT,
        PRIMARY KEY (owner, repo, number))
    """
]


class Snoozes:
    def __init__(self, state_folder: Path, identity: Identity, forge: str) -> None:
        self._database = Database(state_folder / "snoozes.sqlite3", _MIGRATIONS)
        self._owner = f"{forge} {identity.org.lower()}/{identity.name}"

    def all(self) -> dict[Ref, Snooze]:
        if not self._database.path.exists():
            return {}
        with self._database.reading() as db:
            rows = db.execute("SELECT * FROM snoozes WHERE owner = ?", [self._owner]).fetchall()
        try:
            return {snooze.ref: snooze for snooze in map(_read, rows)}
        except (ValueError, TypeError, AttributeError) as error:
            raise Damaged(f"{self._database.path} is damaged.", "Move it aside.") from error

    def change(self, add: Iterable[Snooze] = (), drop: Iterable[Ref] = ()) -> None:
        with self._database.transaction() as db:
            db.executemany(
                "DELETE FROM snoozes WHERE owner = ? AND repo = ? AND number = ?",
                [(self._owner, ref.repo, ref.number) for ref in drop],
            )
            db.executemany(
                "REPLACE INTO snoozes VALUES (?, ?, ?, ?, ?, ?, ?)",
                [(self._owner, *_row(snooze)) for snooze in add],
            )


def _row(snooze: Snooze) -> tuple[object, ...]:
    until, heard_at = snooze.until and snooze.until.isoformat(), snooze.heard_at.isoformat()
    return snooze.ref.repo, snooze.ref.number, until, snooze.state, heard_at, " ".join(snooze.heard)


def _read(row: sqlite3.Row) -> Snooze:
    return Snooze(
        ref=Ref(row["repo"], row["number"]),
        until=row["until"] and datetime.fromisoformat(row["until"]),
        state=row["state"],
        heard_at=datetime.fromisoformat(row["heard_at"]),
        heard=tuple(row["heard"].split()),
    )
