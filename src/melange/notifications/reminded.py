"""Who has had today's reminder, so that nobody is nagged twice from one state folder."""

from __future__ import annotations

from datetime import timedelta

from .. import clock
from ..state.state import UserState
from .outbox import Destination

# The constructs of one organisation share their reminders.
_SCOPE = "our_forge(), (SELECT org FROM owners WHERE id = our_id())"
# People's days do not end when UTC's does. It is under 24 since a daily schedule may run late.
_LEAST_GAP = timedelta(hours=20)


class Reminded:
    def __init__(self, state: UserState) -> None:
        self._state = state

    def claim(self, construct: str, destination: Destination) -> bool:
        """Record a reminder before it is sent, and say whether it is the day's first."""
        now = clock.now()
        today = min(now - _LEAST_GAP, now.replace(hour=0, minute=0, second=0, microsecond=0))
        # A time far ahead was recorded while the clock ran fast.
        counted = (today.timestamp(), (now + _LEAST_GAP).timestamp())
        with self._state.transaction() as db:
            db.execute("DELETE FROM reminded WHERE at NOT BETWEEN ? AND ?", counted)
            row = (construct, destination.plugin, destination.channel, now.timestamp())
            added = db.execute(f"INSERT OR IGNORE INTO reminded VALUES ({_SCOPE}, ?, ?, ?, ?)", row)
            return added.rowcount == 1

    def release(self, construct: str, destination: Destination) -> None:
        """Take back the claim of a reminder that certainly reached nobody."""
        with self._state.transaction() as db:
            db.execute(
                f"""DELETE FROM reminded
                WHERE (forge, org, construct, plugin, channel) = ({_SCOPE}, ?, ?, ?)""",
                (construct, destination.plugin, destination.channel),
            )
