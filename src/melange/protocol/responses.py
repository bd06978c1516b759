"""When a thread's receiver first responded, and by when it had to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from .thread import Happening, is_answer

_WEEK = 5


class FirstResponse(NamedTuple):
    #: When the thread last came into its receiver's inbox: it was sent, readdressed or reopened.
    asked_at: datetime
    first_response_at: datetime | None
    due_at: datetime | None


def response_to(
    history: Sequence[Happening], sent_at: datetime, within: Mapping[str, float], zone: tzinfo = UTC
) -> FirstResponse:
    """`within` holds the working days for each impact that has a deadline, and for `blocked`."""
    start = last_asking(history)
    asked_at = max(history[start].at, sent_at)
    responses = (n for n in range(start + 1, len(history)) if _is_response(history[n]))
    first = next(responses, None)
    due_at = min(_deadlines(history[:first], asked_at, within, zone), default=None)
    return FirstResponse(asked_at, max(history[first].at, asked_at) if first else None, due_at)


def last_asking(history: Sequence[Happening]) -> int:
    """The place at which the thread last came into its receiver's inbox."""
    return max(place for place, each in enumerate(history) if _asks(each))


def after_working_days(start: datetime, days: float, zone: tzinfo = UTC) -> datetime:
    """The clock stands still on Saturday and Sunday."""
    start = start.astimezone(zone)
    monday = start.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(start.weekday())
    worked = min(start - monday, timedelta(_WEEK)) + timedelta(days)
    weeks, rest = divmod(worked, timedelta(_WEEK))
    return (monday + timedelta(weeks=weeks) + rest).astimezone(UTC)


def end_of_day(day: date, zone: tzinfo) -> datetime | None:
    with suppress(OverflowError):
        return datetime.combine(day + timedelta(days=1), time(), zone).astimezone(UTC)
    return None


def _asks(happening: Happening) -> bool:
    return "to" in happening.effect or happening.effect.get("status") == "open"


def _is_response(happening: Happening) -> bool:
    """Only the receiver's own deed is its answer. A merged fix is its deed, whoever merged it."""
    if happening.kind in ("accepted", "declined", "resolved") or happening.terms:
        return happening.side == "receiver" or happening.by_merge
    reply = happening.reply
    return bool(reply and happening.side == "receiver" and is_answer(reply))


def _deadlines(
    unanswered: Sequence[Happening], asked_at: datetime, within: Mapping[str, float], zone: tzinfo
) -> Iterator[datetime]:
    """By its impact and its block as they were when the response came, or as they are."""
    impact = blocked_at = None
    for each in unanswered:
        impact = each.effect.get("impact", impact)
        if "blocked" in each.effect:
            blocked_at = max(each.at, asked_at) if each.effect["blocked"] else None
    for name, since in {impact: asked_at, "blocked": blocked_at}.items():
        if name and since and name in within:
            with suppress(OverflowError):
                yield after_working_days(since, within[name], zone)
