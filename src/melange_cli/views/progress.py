"""The table of how far each receiver has come with one key."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from click import style
from rich.cells import cell_len

from melange import Thread
from melange.protocol import harmless_line

from .inbox import OVERDUE


def progress_lines(threads: Sequence[Thread]) -> Iterator[str]:
    """A table for each sender, since two may spell a key alike."""
    for place, (_, sent) in enumerate(groupby(threads, lambda thread: thread.from_name)):
        yield from [""] if place else []
        yield from _table(list(sent))


def _table(threads: Sequence[Thread]) -> Iterator[str]:
    first = threads[0]
    yield style(harmless_line(f'{first.key}, from {first.from_name}: "{first.title}"'), bold=True)
    rows = [("Receiver", "Progress", "Owner", "Deadline", "Thread"), *map(_cells, threads)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    yield ""
    for row, thread in zip(rows, (None, *threads), strict=True):
        cells = (
            cell.ljust(len(cell) + n - cell_len(cell)) for cell, n in zip(row, widths, strict=True)
        )
        line = "  ".join(cells).rstrip()
        late = f"  {style(OVERDUE, fg='red')}" if thread and thread.overdue else ""
        yield line + late if thread else style(line, dim=True)
    yield ""
    yield ", ".join(f"{n} {stage}" for stage, n in Counter(t.progress for t in threads).items())


def _cells(thread: Thread) -> tuple[str, ...]:
    facts = (thread.to, thread.progress, thread.owner, thread.deadline, thread.ref.short)
    return tuple(harmless_line(str(fact or "-")) for fact in facts)
