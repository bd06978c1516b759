"""Whatever is this construct's turn, apart from what its user has snoozed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from attrs import evolve

from . import clock
from .protocol import Ref, Thread
from .protocol.board import Filter, urgency
from .protocol.snooze import KeptSnooze, promised
from .protocol.thread import TURN_LASTS
from .store.rows import Rows


class Turns(NamedTuple):
    threads: list[Thread]
    replies: list[Thread]
    outcomes: list[Thread]
    #: What it has accepted, and still owes.
    work: list[Thread]
    #: How many nice-to-have threads are in no list.
    hidden: int
    #: What would be in a list, or be hidden, but for its snooze.
    snoozed: list[Thread]

    @property
    def listed(self) -> list[Thread]:
        """Each thread of the four lists once: work may also be a reply."""
        threads = (*self.threads, *self.replies, *self.outcomes, *self.work)
        return list({thread.ref: thread for thread in threads}.values())


def turns(
    store: Rows,
    snoozes: Mapping[Ref, KeptSnooze],
    only: Filter,
    *,
    everything: bool = False,
    accepted: bool = False,
    archived: bool = True,
) -> Turns:
    """Without `archived`, it leaves out what waits for an answer that nobody can give."""
    current = sorted(only.of(current_threads(store, snoozes)), key=urgency)
    asleep = store.asleep(snoozes[thread.ref] for thread in current if thread.ref in snoozes)
    everything = everything or accepted or "nice-to-have" in only.impacts
    lists: dict[str | None, list[Thread]] = {}
    for thread in current:
        name = _list_for(thread, snoozes.get(thread.ref), everything, accepted)
        if thread.ref in asleep and (name or thread.owed):
            lists.setdefault("snoozed", []).append(thread)
        elif archived or not thread.archived or name == "outcome":
            lists.setdefault(name, []).append(thread)
            lists.setdefault("work", []).extend([thread] if thread.owed and not accepted else [])
    threads, replies, outcomes, work, hidden, snoozed = (
        lists.get(name, []) for name in ("triage", "reply", "outcome", "work", "hidden", "snoozed")
    )
    return Turns(threads, replies, outcomes, _soonest_first(work), len(hidden), snoozed)


def _list_for(
    thread: Thread, snooze: KeptSnooze | None, everything: bool, accepted: bool
) -> str | None:
    if snooze and snooze.until and thread.heard_at:
        # An ended thread's days count anew from the end of its snooze.
        thread = evolve(thread, heard_at=max(thread.heard_at, snooze.until))
    if accepted and thread.status == "accepted" and thread.to == thread.viewer:
        return "triage"
    if thread.turn != "triage":
        return thread.turn
    matters = (
        thread.blocks or thread.returned or thread.deadline or thread.urgency != "nice-to-have"
    )
    if (everything or matters) and not accepted:
        return "triage"
    return "reply" if thread.heard or thread.returned else None if accepted else "hidden"


def _soonest_first(work: Iterable[Thread]) -> list[Thread]:
    def pressure(thread: Thread) -> tuple[object, ...]:
        deadline = thread.deadline_at.timestamp() if thread.deadline_at else float("inf")
        return not thread.overdue, not thread.blocks, deadline

    return sorted(work, key=pressure)


def current_threads(store: Rows, snoozes: Mapping[Ref, KeptSnooze]) -> list[Thread]:
    """Those that an inbox can hold."""
    threads = (*store.ours(TURN_LASTS), *store.summaries(among=promised(snoozes, clock.now())))
    return list({thread.ref: thread for thread in threads}.values())
