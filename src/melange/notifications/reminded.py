"""Who has had today's reminder, so that nobody is nagged twice from one state folder."""

from __future__ import annotations

from datetime import timedelta
from pathlib import Path

from .. import clock
from ..store.database import Database
from .outbox import Destination

_SCHEMA = """
CREATE TABLE reminded (
    scope TEXT, construct TEXT, plugin TEXT, channel TEXT, at REAL,
    PRIMARY KEY (scope, construct, plugin, channel))
"""
# People's days do not end when UTC's does. It is under 24 since a daily schedule may run late.
_LEAST_GAP = timedelta(hours=20)


class Reminded:
    def __init__(self, folder: Path, forge: str, org: str) -> None:
        self._database = Database(folder / "reminders.sqlite3", [_SCHEMA])
        self._scope = f"{forge} {org.lower()}"

    def claim(self, construct: str, destination: Destination) -> bool:
        """Record a reminder before it is sent, and say whether it is the day's first."""
        now = clock.now()
        today = min(now - _LEAST_GAP, now.replace(hour=0, minute=0, second=0, microsecond=0))
        # A time far ahead was recorded while the clock ran fast.
        counted = (today.timestamp(), (now + _LEAST_GAP).timestamp())
        with self._database.transaction() as db:
            db.execute("DELETE FROM reminded WHERE at NOT BETWEEN ? AND ?", counted)
            row = (self._scope, construct, *destination, now.timestamp())
            added = db.execute("INSERT OR IGNORE INTO reminded VALUES (?, ?, ?, ?, ?)", row)
            return added.rowcount == 1

    def release(self, construct: str, destination: Destination) -> None:
        """Take back the claim of a reminder that certainly reached nobody."""
        with self._database.transaction() as db:
            db.execute(
                "DELETE FROM reminded WHERE (scope, construct, plugin, channel) = (?, ?, ?, ?)",
                (self._scope, construct, *destination),
            )
