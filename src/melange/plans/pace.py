"""Keeps all of a user's processes, together, inside a forge's limits on writing."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from .. import cancelling, clock
from ..errors import RateLimited
from ..state.state import UserState
from ..transport import Limits

# A full minute's budget is worth waiting for. A forge's own "later" is only if it is soon.
_LONGEST_WAIT = 65
_LONGEST_RETRY_AFTER = 30
_MOST_THROTTLES_IN_A_ROW = 3

_Answer = TypeVar("_Answer")


class Pace:
    def __init__(
        self, database: UserState, account: str, limits: Limits, on_wait: Callable[[float], None]
    ) -> None:
        self._database = database
        self._account = account
        self._limits = limits
        self._on_wait = on_wait

    def take_turn(self, creations: int) -> None:
        """Wait until a write may go, and count it."""
        cancelling.checkpoint()
        while self._limits.seconds_between_writes or self._limits.creation_budgets:
            with self._database.transaction() as db:
                if (delay := self._delay(db, creations)) <= 0:
                    self._count(db, creations)
                    return
            self._wait_for_budget(delay)

    def turn_over(self) -> None:
        """The pause runs from a write's end: it may have left late, behind a slow start-up."""
        if self._limits.seconds_between_writes:
            with self._database.transaction() as db:
                self._count(db, 0)

    def expect(self, creations: int) -> None:
        """Stop now, rather than half way through some threads, if these will not fit."""
        with self._database.transaction() as db:
            delay = self._delay(db, creations)
        if delay > _LONGEST_WAIT:
            self._wait_for_budget(delay)

    def throttled(self, seconds: float, reason: str, in_a_row: int) -> None:
        """Wait as the forge asks; or stop, if that is long or it keeps asking."""
        if seconds > _LONGEST_RETRY_AFTER or in_a_row > _MOST_THROTTLES_IN_A_ROW:
            raise RateLimited(reason, clock.now() + timedelta(seconds=seconds))
        self.wait(max(0, seconds))

    def read(self, ask: Callable[[], _Answer], throttles: int = 0) -> _Answer:
        """Read as patiently as a write is sent: a short rate limit is waited out."""
        try:
            return ask()
        except RateLimited as error:
            seconds = (error.until - clock.now()).total_seconds()
            self.throttled(seconds, error.message, throttles + 1)
        return self.read(ask, throttles + 1)

    def wait(self, seconds: float) -> None:
        self._on_wait(seconds)
        clock.sleep(seconds)

    def _wait_for_budget(self, delay: float) -> None:
        if delay > _LONGEST_WAIT:
            until = clock.now() + timedelta(seconds=delay)
            raise RateLimited("The forge's hourly limit on new content is used up.", until)
        self.wait(delay)

    def _count(self, db: sqlite3.Connection, creations: int) -> None:
        now = clock.now().timestamp()
        db.execute("DELETE FROM writes WHERE at NOT BETWEEN ? AND ?", (now - 86_400, now))
        db.execute("INSERT INTO writes VALUES (?, ?, ?)", (self._account, now, creations))

    def _delay(self, db: sqlite3.Connection, creations: int) -> float:
        now = clock.now().timestamp()
        query = "SELECT at, creations FROM writes WHERE account = ? AND at <= ? ORDER BY at DESC"
        writes = db.execute(query, (self._account, now)).fetchall()
        free_at = [at + self._limits.seconds_between_writes for at, _ in writes[:1]]
        for budget, seconds in self._limits.creation_budgets if creations else ():
            spent = creations
            for at, count in writes:
                if (spent := spent + count) > budget:
                    # A second more, since the forge counts from when the write reached it.
                    free_at.append(at + seconds + 1)
                    break
        return float(max(free_at, default=now) - now)
