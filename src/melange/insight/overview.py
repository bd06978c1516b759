"""All that a standing view shows, from one reading of the store."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import field, frozen

from ..listings import Listing
from ..protocol import Thread, ThreadDetail
from ..protocol.blocking import Cycle, Wait
from ..protocol.board import Counts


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
