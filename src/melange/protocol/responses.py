"""When a thread's receiver first responded, and by when it had to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from .conversation import is_answer
from .history import Happening, Position, history_of, is_recorded
from .thread import ThreadDetail

_WEEK = 5


class Response(NamedTuple):
    #: When it was sent, or last readdressed: a new receiver starts afresh.
    asked_at: datetime
    first_response_at: datetime | None
    due_at: datetime | None


def response_to(thread: ThreadDetail, within: Mapping[str, float]) -> Response:
    """`within` holds the working days for each impact that has a deadline, and for `blocked`."""
    history = history_of(thread)
    start = max(n for n, each in enumerate(history) if each.kind in ("sent", "readdressed"))
    responses = (n for n in range(start + 1, len(history)) if _is_response(history[n]))
    first, asked_at = next(responses, None), history[start].at
    # Anyone can call their own issue game-changing, so an outsider's sets no deadline.
    owed = thread.to and not thread.outside
    due_at = min(_deadlines(history[:first], asked_at, within), default=None) if owed else None
    return Response(asked_at, history[first].at if first else None, due_at)


def after_working_days(start: datetime, days: float) -> datetime:
    """The clock stands still on Saturday and Sunday, in UTC."""
    start = start.astimezone(UTC)
    monday = start.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(start.weekday())
    worked = min(start - monday, timedelta(_WEEK)) + timedelta(days)
    weeks, rest = divmod(worked, timedelta(_WEEK))
    return monday + timedelta(weeks=weeks) + rest


def _is_response(happening: Happening) -> bool:
    reply = happening.reply
    if happening.kind in ("accepted", "declined", "resolved"):
        # The forge does not say who set a label or closed an issue by hand.
        return not reply or is_recorded(happening) or happening.side == "receiver"
    return bool(reply and happening.side == "receiver" and is_answer(reply))


def _deadlines(
    unanswered: Sequence[Happening], asked_at: datetime, within: Mapping[str, float]
) -> Iterator[datetime]:
    """By its impact and its block as they were when the response came, or as they are."""
    position, blocked_at = Position(**unanswered[0].effect), asked_at
    for happening in unanswered:
        position = position.after(happening)
        if happening.kind == "blocked":
            blocked_at = max(happening.at, asked_at)
    clocks = {position.impact: asked_at, "blocked": blocked_at if position.blocked else None}
    for name, since in clocks.items():
        if name and since and name in within:
            with suppress(OverflowError):
                yield after_working_days(since, within[name])
