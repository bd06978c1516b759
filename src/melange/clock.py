"""The library's only view of local time."""

import time
from contextlib import suppress
from datetime import UTC, datetime

from . import cancelling


def now() -> datetime:
    return datetime.now(UTC)


def sleep(seconds: float) -> None:
    """Pause. Cancelling the call that pauses ends both."""
    if cancelled := cancelling.signal.get():
        with suppress(TimeoutError):
            cancelled.result(max(0, seconds))
    else:
        time.sleep(max(0, seconds))
