"""Keeps all of a user's processes, together, inside a forge's limits on writing."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TypeVar

from .. import cancelling, clock
from ..config.settings import Config
from ..errors import RateLimited, Unavailable
from ..state.state import UserState
from ..steps import Step
from ..transport import Limits, Transport, Written

# A full minute's budget is worth waiting for. A forge's own "later" is only if it is soon.
_LONGEST_WAIT = 65
_LONGEST_RETRY_AFTER = 30
_MOST_THROTTLES_IN_A_ROW = _MOST_FAILURES_IN_A_ROW = 3

_Answer = TypeVar("_Answer")


def limits_of(config: Config, transport: Transport) -> Limits:
    limits = transport.limits
    if config.core.pace:
        return limits
    return limits._replace(seconds_between_writes=0, creation_budgets=(), seconds_in_flight=0)


class Pace:
    def __init__(
        self, database: UserState, account: str, limits: Limits, on_wait: Callable[[float], None]
    ) -> None:
        self._database = database
        self._account = account
        self._limits = limits
        self._on_wait = on_wait
        self._throttles = self._failures = 0
        #: How many steps the next request may hold.
        self.size = limits.steps_per_write

    def take_turn(self, creations: int) -> None:
        """Wait until a write may go, and count it."""
        cancelling.checkpoint()
        while self._limits.seconds_between_writes or self._limits.creation_budgets:
            with self._database.transaction() as db:
                if (delay := self._delay(db, creations)) <= 0:
                    self._count(db, creations)
                    return
            self._wait(delay)

    def write(self, transport: Transport, steps: Sequence[Step]) -> Sequence[Written]:
        """How each step ended. A request that fails as a whole ends them all alike."""
        try:
            results = transport.write(steps)
        except RateLimited as error:
            return [Written("throttled", error.message, retry_after=_until(error))] * len(steps)
        except Unavailable as error:
            self._failures += 1
            if self._failures > _MOST_FAILURES_IN_A_ROW:
                # The forge is down, and going on would only leave more threads in doubt.
                raise
            # A forge cuts off a request that takes too long, and that looks like an outage.
            self.size = max(1, len(steps) // 2)
            return [Written("unknown", error.message)] * len(steps)
        self._failures, self.size = 0, min(self.size + 1, self._limits.steps_per_write)
        return results

    def heed(self, results: Sequence[Written]) -> None:
        """Wait if the forge has throttled any of these steps."""
        delays = [(each.retry_after, each.reason) for each in results if each.state == "throttled"]
        self._throttles = self._throttles + 1 if delays else 0
        if delays:
            self._throttled(*max(delays), self._throttles)

    def turn_over(self) -> None:
        """The pause runs from a write's end: it may have left late, behind a slow start-up."""
        if self._limits.seconds_between_writes:
            with self._database.transaction() as db:
                self._count(db, 0)

    def expect(self, creations: int) -> None:
        """Stop now, rather than half way through some threads, if these will not fit."""
        with self._database.transaction() as db:
            self._delay(db, creations)

    def read(self, ask: Callable[[], _Answer]) -> _Answer:
        """Read as patiently as a write is sent: a short rate limit is waited out."""
        throttles = 0
        while True:
            try:
                return ask()
            except RateLimited as error:
                self._throttled(_until(error), error.message, throttles := throttles + 1)

    def let_land(self, age: timedelta) -> bool:
        """Wait, and say so, if a write whose reply was lost may still be on its way."""
        left = self._limits.seconds_in_flight - max(0, age.total_seconds())
        if left > 0:
            self._wait(left)
        return left > 0

    def _throttled(self, seconds: float, reason: str, in_a_row: int) -> None:
        """Wait as the forge asks; or stop, if that is long or it keeps asking."""
        if seconds > _LONGEST_RETRY_AFTER or in_a_row > _MOST_THROTTLES_IN_A_ROW:
            raise RateLimited(reason, clock.now() + timedelta(seconds=seconds))
        self._wait(max(0, seconds))

    def _wait(self, seconds: float) -> None:
        self._on_wait(seconds)
        clock.sleep(seconds)

    def _count(self, db: sqlite3.Connection, creations: int) -> None:
        now = clock.now().timestamp()
        db.execute("DELETE FROM writes WHERE at NOT BETWEEN ? AND ?", (now - 86_400, now))
        db.execute("INSERT INTO writes VALUES (?, ?, ?)", (self._account, now, creations))

    def _delay(self, db: sqlite3.Connection, creations: int) -> float:
        """Seconds until a write may go. It raises if that is too long to wait."""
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
        if (delay := float(max(free_at, default=now) - now)) > _LONGEST_WAIT:
            until = clock.now() + timedelta(seconds=delay)
            raise RateLimited("The forge's hourly limit on new content is used up.", until)
        return delay


def _until(error: RateLimited) -> float:
    return (error.until - clock.now()).total_seconds()
