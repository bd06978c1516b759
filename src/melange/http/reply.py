"""Replies, and how a transport reads them. Nothing that a server or gateway says is trusted."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, ClassVar

from attrs import field, frozen

from ..errors import Unavailable
from ..files import parse_json

_LONGEST_WAIT = 86_400
_LIKELY_YEARS = range(2000, 2200)
_PAUSES = (0, 0, 0.05, 0.1, 0.2)
_SECONDS_IN_ALL = 15
_EARLIEST, _LATEST = datetime(1970, 1, 2, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)


class NoReply(Unavailable):
    """No whole reply came. Of the address, the message names only the host.

    Attributes:
        sent: False only if the request surely never reached the server.
        timed_out: Whether the time ran out.
    """

    def __init__(
        self, message: str, hint: str = "", *, sent: bool = True, timed_out: bool = False
    ) -> None:
        super().__init__(message, hint)
        self.sent = sent
        self.timed_out = timed_out


@frozen(slots=False)
class Reply:
    """A whole reply, of any status."""

    #: The most bytes that a body may have.
    LARGEST: ClassVar[int] = 32 * 2**20

    status: int
    #: By lower-cased name.
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)

    @cached_property
    def json(self) -> Any:
        """The body as data. None if it is not JSON, or is nested more than 100 deep."""
        try:
            return parse_json(self.body.decode("utf-8-sig"))
        except ValueError:
            return None

    @property
    def date(self) -> datetime:
        """The `Date` header, which a proxy may have set. The local time if it makes no sense."""
        return _time(self.headers.get("date", "")) or datetime.now(UTC)

    @property
    def retry_after(self) -> float | None:
        """The seconds that `Retry-After` asks for, up to a day. None if it makes no sense."""
        asked = self.headers.get("retry-after", "")
        try:
            seconds = float(asked)
        except ValueError:
            if not (until := _time(asked)):
                return None
            seconds = max(0, (until - self.date).total_seconds())
        return min(seconds, _LONGEST_WAIT) if seconds >= 0 else None


def _time(header: str) -> datetime | None:
    from email.utils import parsedate_to_datetime

    try:
        at = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return read_time(at.isoformat()) if at.year in _LIKELY_YEARS else None


def attempts() -> Iterator[int]:
    """Count the tries that one read gets: six in quick succession, none begun after 15 seconds.

    Never use it for a write, which may have taken effect although its reply was lost.
    """
    deadline = time.monotonic() + _SECONDS_IN_ALL
    yield 0
    for number, pause in enumerate(_PAUSES, 1):
        if time.monotonic() > deadline:
            return
        time.sleep(pause)
        yield number


def read_time(text: str) -> datetime:
    """An ISO 8601 time in UTC, held between 1970 and 2200 so that sums with it cannot overflow."""
    found = datetime.fromisoformat(text)
    if found.tzinfo is UTC and _EARLIEST < found < _LATEST:
        return found
    found = found if found.tzinfo else found.replace(tzinfo=UTC)
    return min(max(found, _EARLIEST), _LATEST).astimezone(UTC)
