"""A clock that a test can move."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Self

from .. import clock


class Clock:
    """In a `with` block, this is `melange.clock` for the whole process, and the sandbox's time too.

    It starts at the real time and keeps running. Sleeping moves it, and takes no time.
    """

    def __init__(self) -> None:
        #: The seconds of each sleep so far.
        self.slept: list[float] = []
        #: What others do while the code under test waits. Each sleep takes the first and calls it.
        self.meanwhile: list[Callable[[], object]] = []
        self._offset = timedelta(0)
        self._stopped_at: datetime | None = None

    def __enter__(self) -> Self:
        self._displaced, clock._substitute = clock._substitute, self
        return self

    def __exit__(self, *exception: object) -> None:
        clock._substitute = self._displaced

    def now(self) -> datetime:
        """The time that it shows, in UTC."""
        return (self._stopped_at or datetime.now(UTC)) + self._offset

    def sleep(self, seconds: float) -> None:
        """Move on by so many seconds, and do the next deed of `meanwhile`."""
        self.slept.append(seconds)
        self.advance(seconds=max(0, seconds))
        if self.meanwhile:
            self.meanwhile.pop(0)()

    def advance(
        self, *, days: float = 0, hours: float = 0, minutes: float = 0, seconds: float = 0
    ) -> None:
        """Move it by this period, which may be negative."""
        self._offset += timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)

    def move_to(self, moment: datetime, *, stopped: bool = False) -> None:
        """Set it to a moment with a time zone. If `stopped`, only sleeps and the test move it."""
        real = datetime.now(UTC)
        self._offset, self._stopped_at = moment - real, real if stopped else None
