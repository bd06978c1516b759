"""How a request ends. Nothing that a server or a gateway says is trusted to be well formed."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, ClassVar

from attrs import field, frozen

from ..errors import Unavailable
from ..files import parse_json

_LONGEST_WAIT = 86_400
_LIKELY_YEARS = range(2000, 2200)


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
        time = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    if time.year not in _LIKELY_YEARS:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
