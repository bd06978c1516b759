"""A day, as people type one."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date, datetime

from ..errors import InvalidInput

_LONGEST_DAY = 60
_FORMS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y"),
    *("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"),
)


def read_day(given: date | str | None) -> date | None:
    if not isinstance(given, str):
        return given.date() if isinstance(given, datetime) else given
    days = sorted(_days_meant(given[:_LONGEST_DAY]))
    if len(days) > 1:
        raise InvalidInput(f"`{given}` may mean {days[0]} or {days[1]}.", "Write one of those.")
    if not days:
        hint = "Give its year, month and day, as in 2027-03-01."
        raise InvalidInput(f"`{given[:_LONGEST_DAY]}` is not a day.", hint)
    return days[0]


def _days_meant(text: str) -> set[date]:
    """Every day that it can mean. It needs its whole year."""
    parts = re.sub(r"[\s,./-]+", " ", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)).strip()
    days = set()
    for form in _FORMS:
        with suppress(ValueError):
            days.add(datetime.strptime(parts, form).date())  # noqa: DTZ007
    return days
