"""All that a standing view shows, from one reading of the store."""

from __future__ import annotations

from attrs import frozen

from ..listings import Listing
from ..protocol import Thread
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
