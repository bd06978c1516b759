"""What this user has snoozed. The forge knows nothing of it, so it cannot be rebuilt."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path

from attrs import evolve

from ..protocol import Identity, Ref
from ..protocol.places import ref_now
from ..protocol.snooze import KeptSnooze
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
    def __init__(self, state_folder: Path, identity: Callable[[], Identity], forge: str) -> None:
        """`identity` gives it as the forge now names things."""
        self._database = Database(state_folder / "snoozes.sqlite3", _MIGRATIONS)
        self._identity, self._forge = identity, forge

    def all(self) -> dict[Ref, KeptSnooze]:
        if not self._database.path.exists():
            return {}
        with self._database.reading() as db:
            return {snooze.ref: snooze for snooze in self._held(db).values()}

    def change(self, add: Iterable[KeptSnooze] = (), drop: Iterable[Ref] = ()) -> None:
        new = {snooze.ref: snooze for snooze in add}
        gone = {*drop, *new}
        with self._database.transaction() as db:
            db.executemany(
                "DELETE FROM snoozes WHERE rowid = ?",
                [(row,) for row, snooze in self._held(db).items() if snooze.ref in gone],
            )
            db.executemany(
                "REPLACE INTO snoozes VALUES (?, ?, ?, ?, ?, ?, ?)",
                [(self._owners()[0], *_row(snooze)) for snooze in new.values()],
            )

    def _owners(self) -> list[str]:
        """Under the organisation's present name, and then its former ones."""
        us = self._identity()
        former = (old for old, name in us.renamed.items() if name.lower() == us.org.lower())
        return [f"{self._forge} {org}/{us.name}" for org in (us.org.lower(), *former)]

    def _held(self, db: sqlite3.Connection) -> dict[int, KeptSnooze]:
        """By row, each under its thread's present name."""
        owners, us = self._owners(), self._identity()
        rows = db.execute("SELECT rowid, * FROM snoozes").fetchall()
        try:
            held = {row["rowid"]: _read(row) for row in rows if row["owner"] in owners}
        except (ValueError, TypeError, AttributeError) as error:
            raise Damaged(f"{self._database.path} is damaged.", "Move it aside.") from error
        return {row: evolve(snooze, ref=ref_now(us, snooze.ref)) for row, snooze in held.items()}


def _row(snooze: KeptSnooze) -> tuple[object, ...]:
    until, heard_at = snooze.until and snooze.until.isoformat(), snooze.heard_at.isoformat()
    return snooze.ref.repo, snooze.ref.number, until, snooze.state, heard_at, " ".join(snooze.heard)


def _read(row: sqlite3.Row) -> KeptSnooze:
    return KeptSnooze(
        ref=Ref(row["repo"], row["number"]),
        until=row["until"] and datetime.fromisoformat(row["until"]),
        state=row["state"],
        heard_at=datetime.fromisoformat(row["heard_at"]),
        heard=tuple(row["heard"].split()),
    )
