"""All that a standing view shows, from one reading of the store."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import field, frozen

from ..listings import Listing
from ..protocol import Status, Thread, ThreadDetail
from ..protocol.blocking import Cycle, Wait
from ..protocol.board import Counts


@frozen(kw_only=True)
class Overview(Listing[Thread]):
    """Every thread, and the lists that `inbox`, `threads` and `blockers` make of them."""

    #: With the nice-to-have threads, which come last.
    inbox: tuple[Thread, ...]
    replies: tuple[Thread, ...]
    board: tuple[Thread, ...]
    counts: Counts
    waits: tuple[Wait, ...]
    cycles: tuple[Cycle, ...]
    outcomes: tuple[ThreadDetail, ...] = ()
    #: What a snooze keeps out of `inbox`, `replies` and `outcomes`.
    snoozed: tuple[Thread, ...] = ()
    ended: Mapping[Status, int] = field(factory=dict, hash=False)
