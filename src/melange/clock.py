"""Melange's only view of local time. Use it in a plugin, and a test can move it."""

from __future__ import annotations

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Protocol

from . import cancelling

__all__ = ["now", "sleep"]


class _Source(Protocol):
    def now(self) -> datetime: ...

    def sleep(self, seconds: float) -> None: ...


#: Set while a `melange.testing.Clock` is in use.
_substitute: _Source | None = None


def now() -> datetime:
    """The present moment, in UTC."""
    return _substitute.now() if _substitute else datetime.now(UTC)


def is_recent(at: datetime | None, period: timedelta) -> bool:
    """A time in the future is not: a clock that ran fast has noted it."""
    return at is not None and timedelta(0) <= now() - at < period


def sleep(seconds: float) -> None:
    """Pause. Cancelling the call that pauses ends both."""
    if _substitute:
        _substitute.sleep(seconds)
    elif cancelled := cancelling.signal.get():
        with suppress(TimeoutError):
            cancelled.result(max(0, seconds))
    else:
        time.sleep(max(0, seconds))
