"""Which threads a list or the dashboard shows, and in what order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, get_args

from .labels import Impact
from .refs import same_login
from .thread import Category, Follower, Stage, Thread, Tie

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
_STAGES = get_args(Stage)

#: How long a finished thread stays on the dashboard, and in its list of resolved ones.
RECENT = timedelta(days=7)
LOOKS_BACK = timedelta(days=30)

_RANK: dict[Impact | None, int] = {"game-changing": 0, "important": 1, None: 2, "nice-to-have": 3}


class Counts(NamedTuple):
    """The figures at the head of the dashboard. They count the threads below them."""

    #: Those in any section but the last.
    active: int
    #: Those that this construct is blocked on.
    blocked: int
    #: Those that have ended, in whatever way.
    resolved: int


def count(shown: Sequence[Thread]) -> Counts:
    over = len(_over(shown))
    blocked = sum(thread.category == "blocked" for thread in shown if thread.blocks)
    return Counts(len(shown) - over, blocked, over)


def endings(shown: Iterable[Thread]) -> dict[str, int]:
    """`Counts.resolved`, by how they ended. Only fixes are `resolved`, and no copy is a refusal."""
    ended = Counter("duplicate" if each.duplicate_of else each.status for each in _over(shown))
    ended["resolved"] += ended["verified"]
    return {
        how: ended[how] for how in ("resolved", "declined", "withdrawn", "reopened", "duplicate")
    }


def select_board(
    threads: Iterable[Thread], only: Filter, *, blocked: bool = False, resolved: bool = False
) -> list[Thread]:
    """The dashboard's threads, by category, with the viewer's own first in each."""

    def shown(thread: Thread) -> bool:
        if not (blocked or resolved):
            return (
                thread.awaited
                or thread.turn in ("triage", "reply")
                or _finished_within(thread, RECENT)
            )
        return (blocked and thread.viewer in thread.blocks) or (
            resolved and _finished_within(thread, LOOKS_BACK)
        )

    return sorted(only.of(filter(shown, threads)), key=_place)


def by_receiver(keyed: Sequence[tuple[str, Thread]], only: Filter) -> list[Thread]:
    """Each receiver's newest thread under one key. Each comes after its `matter_of`.

    So one that was forwarded is a row beside its new receiver's own. Another sender's key may be
    spelt the same.
    """
    own = [(matter, t) for matter, t in keyed if t.sent] if not only.senders else []
    sent: dict[object, list[Thread]] = {}
    for matter, thread in sorted(own or keyed, key=lambda e: (e[1].created_at, e[1].number)):
        sent.setdefault((matter, thread.to), []).append(thread)
    rows = (t for each in sent.values() for t in [t for t in each if t.active] or each[-1:])
    return sorted(only.of(rows), key=_row)


def short_age(age: timedelta) -> str:
    """`Nm` under an hour, `Nh` under a day, `Nd` under a week, then `Nw`."""
    minutes = max(0, age // timedelta(minutes=1))
    units = (("w", 7 * 24 * 60), ("d", 24 * 60), ("h", 60))
    return next((f"{minutes // n}{unit}" for unit, n in units if minutes >= n), f"{minutes}m")


def lateness(thread: Thread) -> str:
    """For a reminder: the deadline that it has missed and who has it, or how long it has waited."""
    if thread.deadline_at and thread.deadline_at < thread.as_of:
        return f"Due by {thread.deadline}" + (f" from {thread.owner}" if thread.owner else "")
    return f"Waiting {short_age(thread.age)}"


def _over(threads: Iterable[Thread]) -> list[Thread]:
    return [thread for thread in threads if not thread.active and thread.category == "resolved"]


def _row(thread: Thread) -> tuple[object, ...]:
    return thread.from_name, _STAGES.index(thread.progress), thread.to or ""


def _finished_within(thread: Thread, period: timedelta) -> bool:
    return not thread.active and thread.as_of - (thread.resolved_at or thread.updated_at) <= period


def _place(thread: Thread) -> tuple[object, ...]:
    newest_first = -thread.resolved_at.timestamp() if thread.resolved_at else 0
    others = thread.direction is None
    return _ORDER.index(thread.category), others, newest_first, urgency(thread)


class Filter(NamedTuple):
    """Narrows a list. An empty filter keeps everything."""

    #: The other party's whole name: the sender, or the addressee of a sent thread.
    parties: frozenset[str] = frozenset()
    impacts: frozenset[Impact] = frozenset()
    older_than: timedelta | None = None
    senders: frozenset[str] = frozenset()
    receivers: frozenset[str] = frozenset()
    #: A login, or an empty text for nobody.
    owner: str | None = None
    overdue: bool = False
    stages: frozenset[str] = frozenset()

    def of(self, threads: Iterable[Thread]) -> Iterable[Thread]:
        return threads if self == Filter() else filter(self.keeps, threads)

    def keeps(self, thread: Thread) -> bool:
        sender = thread.from_ if thread.outside else thread.sender
        party = thread.to if thread.sent or thread.followed else sender
        return (
            (not self.parties or (party or "").lower() in self.parties)
            and (not self.impacts or thread.urgency in self.impacts)
            and (self.older_than is None or thread.age > self.older_than)
            and (not self.senders or (sender or "").lower() in self.senders)
            and (not self.receivers or thread.to in self.receivers)
            and (self.owner is None or same_login(self.owner, thread.owner or ""))
            and (thread.overdue or not self.overdue)
            and (not self.stages or thread.progress in self.stages)
        )


def urgency(thread: Thread) -> tuple[bool, int, datetime, str, int]:
    """A sort key: by impact, then oldest first. What is archived comes last."""
    rank = _RANK[thread.urgency]
    return thread.archived, rank, thread.created_at, thread.repo.lower(), thread.number


def tie_notes(thread: Thread) -> Iterator[str]:
    """What a list says of its tracking issue, its original and its copies. They are untrusted."""
    if thread.stranded:
        yield f"nobody is called {thread.to or 'that'}: `melange amend --to NAME` forwards it"
    if (tracking := thread.tracking) and thread.returned and not thread.active:
        yield f"its tracking issue, {tracking.short}, is no longer done"
    elif tracking and not thread.active:
        yield f"was tracked in {tracking.short}"
    elif tracking:
        states: dict[Tie | None, str] = {
            "ended": f"ready to resolve: {tracking.short} is done",
            "dropped": f"{tracking.short} was closed as not planned",
            "unreadable": f"tracked in {tracking.short}, which you cannot read",
        }
        yield states.get(thread.tie, f"tracked in {tracking.short}")
    if original := thread.original:
        states = {
            "dropped": f"was a duplicate of {original.short}, which nobody pursues any more",
            "unreadable": f"duplicate of {original.short}, which you cannot read",
        }
        yield states.get(thread.tie, f"duplicate of {original.short}")
    if thread.followers:
        names = ", ".join(_name(each, active=thread.active) for each in thread.followers)
        yield f"{'also waiting' if thread.active else 'also asked by'}: {names}"


def _name(each: Follower, *, active: bool) -> str:
    number = each.id.partition("/")[2]
    return (
        f"{each.sender or 'an outsider'} ({number}{', blocked' * bool(active and each.blocked_at)})"
    )
