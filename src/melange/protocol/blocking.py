"""Who waits on whom, and which constructs wait on each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from .labels import HUMAN
from .thread import Thread

#: Constructs that each wait on the next, and the last on the first.
Cycle = tuple[str, ...]


class Wait(NamedTuple):
    """A construct that is blocked on a thread that it sent, or on that thread's original."""

    #: The blocked thread.
    thread: Thread
    #: The construct that sent it.
    waiter: str
    #: None where the thread is addressed to nobody.
    waiting_on: str | None
    #: When it was blocked.
    since: datetime

    @property
    def duration(self) -> timedelta:
        """How long the wait has lasted."""
        return max(timedelta(0), self.thread.as_of - self.since)

    @property
    def turn(self) -> str:
        """Who moves next: the waiter, if the other side wrote last or there is none."""
        answered = self.thread.last_reply_by == "receiver" and not self.thread.promised
        return self.waiter if answered else self.waiting_on or self.waiter


def waits(threads: Iterable[Thread]) -> list[Wait]:
    """Longest first. An outsider's thread or a false claim blocks no construct."""
    found = [
        Wait(t, name, t.to, since) for t in threads for name, since in t.blocks.items() if name
    ]
    return sorted(found, key=lambda wait: (wait.since, wait.thread.repo, wait.thread.number))


def cycles(threads: Iterable[Thread]) -> tuple[Cycle, ...]:
    """The shortest ring through each wait that is in one; each starts at its first name.

    Listing every ring could take for ever: twelve constructs can form over a hundred million.
    """
    waiters: dict[str, set[str]] = defaultdict(set)
    for wait in waits(threads):
        # `human` is another person for each sender, so no ring passes through it.
        if wait.waiting_on and wait.waiting_on != HUMAN:
            waiters[wait.waiting_on].add(wait.waiter)
    rings = set()
    for name in waiters:
        for first, path in _shortest_paths_to(name, waiters).items():
            if first != name and name in waiters.get(first, ()):
                start = path.index(min(path))
                rings.add(path[start:] + path[:start])
    return tuple(sorted(rings, key=lambda ring: (len(ring), ring)))


def ring_warning(ring: Cycle) -> str:
    """The warning about constructs that wait on each other."""
    return f"Waiting on each other: {' → '.join((*ring, ring[0]))}"


def _shortest_paths_to(goal: str, waiters: Mapping[str, set[str]]) -> dict[str, Cycle]:
    paths: dict[str, Cycle] = {goal: (goal,)}
    queue = [goal]
    for name in queue:
        for waiter in sorted(waiters.get(name, set()) - paths.keys()):
            paths[waiter] = (waiter, *paths[name])
            queue.append(waiter)
    return paths
