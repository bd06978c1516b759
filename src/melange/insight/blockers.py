"""The organisation's waits, as data and as a graph."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

from attrs import frozen

from ..listings import Listing
from ..protocol import Thread, harmless_line, short_age
from ..protocol.blocking import Cycle, Wait
from ..protocol.thread import timestamp
from .marks import receiver_of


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
        pairs: dict[tuple[str, str], list[Wait]] = defaultdict(list)
        for wait in self.waits:
            pairs[wait.waiter, receiver_of(wait.thread, wait.waiting_on)].append(wait)
        # Names come from labels and may be Mermaid's own words, so they are never ids.
        names = sorted({name for pair in pairs for name in pair})
        ids = {name: f"n{index}" for index, name in enumerate(names)}
        in_a_ring = {(ring[i - 1], name) for ring in self.cycles for i, name in enumerate(ring)}

        lines = [f"{ids[name]}[{_quoted(name)}]" for name in names]
        for (waiter, awaited), (longest, *others) in sorted(pairs.items()):
            more = f" and {len(others)} more" if others else ""
            label = _quoted(f"{longest.thread.ref.short}{more}, {short_age(longest.duration)}")
            arrow = "==>" if (waiter, awaited) in in_a_ring else "-->"
            lines.append(f"{ids[waiter]} {arrow}|{label}| {ids[awaited]}")
        return "\n    ".join(["flowchart LR", *lines])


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
