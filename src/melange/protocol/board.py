"""Which threads the dashboard shows, and in what order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

from .inbox import Filter, urgency
from .labels import Status
from .thread import Category, Thread

#: In the order shown: what needs this construct most comes first.
CATEGORY_HEADING: dict[Category, str] = {
    "blocked": "⏳ BLOCKED",
    "awaiting_human": "🙋 AWAITING HUMAN",
    "needs_triage": "📥 RECEIVED - NEEDS TRIAGE",
    "awaiting_response": "📬 SENT - AWAITING RESPONSE",
    "in_progress": "✅ IN PROGRESS",
    "elsewhere": "ELSEWHERE",
    "resolved": "RESOLVED",
}
_ORDER = tuple(CATEGORY_HEADING)

#: How long a finished thread stays on the dashboard, and in its list of resolved ones.
RECENT = timedelta(days=7)
LOOKS_BACK = timedelta(days=30)


class Counts(NamedTuple):
    """The figures at the head of the dashboard."""

    #: The threads that are open or accepted.
    active: int
    #: Those that this construct is blocked on.
    blocked: int
    #: Those that ended in the last seven days, in whatever way.
    resolved: int


def count(threads: Sequence[Thread]) -> Counts:
    return Counts(
        active=sum(thread.active for thread in threads),
        blocked=sum(thread.viewer in thread.blocks for thread in threads),
        resolved=sum(_finished_within(thread, RECENT) for thread in threads),
    )


def endings(threads: Iterable[Thread]) -> dict[Status, int]:
    """`Counts.resolved`, by how they ended. Only fixes are `resolved`, and no copy is a refusal."""
    ended = Counter(t.status for t in threads if _finished_within(t, RECENT) and not t.duplicate_of)
    ended["resolved"] += ended["verified"]
    shown: tuple[Status, ...] = ("resolved", "declined", "withdrawn", "reopened")
    return {status: ended[status] for status in shown}


def select_board(
    threads: Iterable[Thread], only: Filter, *, blocked: bool = False, resolved: bool = False
) -> list[Thread]:
    """The dashboard's threads, by category, with the viewer's own first in each."""

    def shown(thread: Thread) -> bool:
        if not (blocked or resolved):
            return thread.active or _finished_within(thread, RECENT)
        return (blocked and thread.viewer in thread.blocks) or (
            resolved and _finished_within(thread, LOOKS_BACK)
        )

    return sorted((t for t in threads if shown(t) and only.keeps(t)), key=_place)


def short_age(age: timedelta) -> str:
    """`Nm` under an hour, `Nh` under a day, `Nd` under a week, then `Nw`."""
    minutes = max(0, age // timedelta(minutes=1))
    units = (("w", 7 * 24 * 60), ("d", 24 * 60), ("h", 60))
    return next((f"{minutes // n}{unit}" for unit, n in units if minutes >= n), f"{minutes}m")


def _finished_within(thread: Thread, period: timedelta) -> bool:
    return not thread.active and thread.as_of - (thread.resolved_at or thread.updated_at) <= period


def _place(thread: Thread) -> tuple[object, ...]:
    newest_first = -thread.resolved_at.timestamp() if thread.resolved_at else 0
    others = thread.direction is None
    return _ORDER.index(thread.category), others, newest_first, urgency(thread)
