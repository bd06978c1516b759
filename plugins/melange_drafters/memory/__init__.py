"""Memory: what a construct's operator has stated, and what they have approved."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from melange import Event, PluginContext, ThreadDetail, hookimpl

from .entry import Entry
from .store import Memory

if TYPE_CHECKING:
    from melange.drafting import Recollection
    from melange.protocol import Draft

__all__ = ["Entry", "Memory", "open_memory"]

#: The events that leave a thread in a new state. Those that are true give a reason.
_DECISIONS = {
    "sent": False,
    "accepted": True,
    "declined": True,
    "resolved": True,
    "withdrawn": True,
    "verified": False,
    "reopened": False,
}
_MOST_RECALLED = 8


def open_memory(context: PluginContext) -> Memory:
    """This construct's memory. A script passes `client.context("memory")`."""
    return Memory(context.state_folder / f"{context.construct_id}.sqlite3")


@hookimpl
def melange_notify(event: Event, context: PluginContext) -> None:
    if event.origin == "own" and event.kind in _DECISIONS:
        open_memory(context).record(event.thread, event.text if _DECISIONS[event.kind] else "")


@hookimpl
def melange_notes(subject: ThreadDetail | Draft, context: PluginContext) -> Iterator[str]:
    from .remarks import remarks

    yield from remarks(subject, open_memory(context), context.client)


@hookimpl
def melange_recall(about: str, context: PluginContext) -> Iterator[Recollection]:
    from melange.drafting import Recollection

    memory = open_memory(context)
    pinned = [entry for entry in memory.entries() if entry.pinned]
    for entry in dict.fromkeys((*pinned, *memory.recall(about, limit=_MOST_RECALLED))):
        yield Recollection(entry.line, stated=entry.stated)
