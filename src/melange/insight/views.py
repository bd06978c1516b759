"""What `blockers`, `overview` and `similar` give back."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from attrs import field, frozen

from ..listings import Listing
from ..protocol import HUMAN, Thread, ThreadDetail, harmless_line, short_age
from ..protocol.blocking import Cycle, Wait
from ..protocol.board import Counts
from ..protocol.thread import timestamp

#: The score from which a thread is worth a warning. Just below it, false warnings rise steeply.
CLOSE = 0.5
MOST_WARNINGS = 3


@frozen(kw_only=True)
class Similar(Listing[Thread]):
    """Threads, the most alike first."""

    #: For each thread, from 0 to 1 for the same words.
    scores: tuple[float, ...]

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        data = super().to_json()
        for entry, score in zip(data["threads"], self.scores, strict=True):
            entry["score"] = round(score, 3)
        return data

    def remarks(self, notes: Collection[str] = ()) -> list[str]:
        """These notes, and a line that is safe to print for each thread that they do not name."""
        lines = []
        for thread in self:
            either = "|".join(map(re.escape, (thread.id, thread.ref.short)))
            if not re.search(rf"(?<![\w./-])(?:{either})\b", "\n".join(notes)):
                name = harmless_line(f'{thread.ref.short} "{thread.title}"')
                route = harmless_line(f"{thread.from_name} → {thread.to or 'nobody'}")
                lines.append(f"similar: {name} ({route}, {thread.status})")
        return [*notes, *lines]


@frozen(kw_only=True)
class Overview(Listing[Thread]):
    """Every thread, and the lists that `inbox`, `threads` and `blockers` make of them."""

    #: The threads to triage, with the nice-to-have ones last.
    inbox: tuple[Thread, ...]
    #: Other threads in which it is this construct's turn.
    replies: tuple[Thread, ...]
    #: The dashboard's threads.
    board: tuple[Thread, ...]
    #: The figures at the head of the dashboard.
    counts: Counts
    #: Who waits on whom.
    waits: tuple[Wait, ...]
    #: Rings of constructs that wait on each other.
    cycles: tuple[Cycle, ...]
    #: Its threads that others ended lately.
    outcomes: tuple[ThreadDetail, ...] = ()
    #: What it has accepted and still owes, the most pressing first.
    work: tuple[Thread, ...] = ()
    #: What a snooze keeps out of `inbox`, `replies` and `outcomes`.
    snoozed: tuple[Thread, ...] = ()
    #: `counts.resolved`, by how they ended.
    ended: Mapping[str, int] = field(factory=dict, hash=False)


@frozen(kw_only=True)
class Blockers(Listing[Thread]):
    """The blocked threads, longest wait first, with one of `waits` for each."""

    #: Who waits on whom, in the order of the threads.
    waits: tuple[Wait, ...]
    #: Rings of constructs that wait on each other.
    cycles: tuple[Cycle, ...]

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        return {
            **super().to_json(),
            "waits": [wait_json(wait) for wait in self.waits],
            "cycles": [list(cycle) for cycle in self.cycles],
        }

    def mermaid(self) -> str:
        """A flowchart with one arrow for each pair of constructs, thick where it is in a ring."""
        pairs = by_pair(self.waits)
        # Names come from labels and may be Mermaid's own words, so they are never ids.
        names = sorted({name for pair in pairs for name in pair})
        ids = {name: f"n{index}" for index, name in enumerate(names)}
        in_a_ring = {pair for ring in self.cycles for pair in pairs_in(ring)}

        lines = [f"{ids[name]}[{_quoted(name)}]" for name in names]
        for (waiter, awaited), (longest, *others) in sorted(pairs.items()):
            more = f" and {len(others)} more" if others else ""
            label = _quoted(f"{longest.thread.ref.short}{more}, {short_age(longest.duration)}")
            arrow = "==>" if (waiter, awaited) in in_a_ring else "-->"
            lines.append(f"{ids[waiter]} {arrow}|{label}| {ids[awaited]}")
        return "\n    ".join(["flowchart LR", *lines])


def receiver_of(thread: Thread, to: str | None) -> str:
    """`human` is another person for each sender. An outsider's words invent no construct."""
    if not to or (thread.outside and not thread.deliverable):
        return "no addressee"
    return f"{HUMAN} at {thread.from_name}" if to == HUMAN else to


def by_pair(waits: Iterable[Wait]) -> dict[tuple[str, str], list[Wait]]:
    """By who waits, and on whom."""
    pairs = defaultdict(list)
    for wait in waits:
        pairs[wait.waiter, receiver_of(wait.thread, wait.waiting_on)].append(wait)
    return pairs


def pairs_in(ring: Cycle) -> set[tuple[str, str]]:
    return {(ring[place - 1], name) for place, name in enumerate(ring)}


def wait_json(wait: Wait) -> dict[str, Any]:
    return {
        "id": wait.thread.id,
        "title": wait.thread.title,
        "waiter": wait.waiter,
        "waiting_on": wait.waiting_on,
        "since": timestamp(wait.since),
        "seconds": int(wait.duration.total_seconds()),
        "turn": wait.turn,
    }


def _quoted(text: str) -> str:
    """Written as a numbered entity, no character can end the string or start markup."""
    plain = re.sub(r"[^\w ,.-]", lambda match: f"#{ord(match[0])};", harmless_line(text))
    return f'"{plain}"'
