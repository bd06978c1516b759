"""Memory: what a construct's operator has stated, and what they have approved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

import melange
from melange import Event, Melange, MelangeError, PluginContext, Ref, Thread, ThreadDetail, hookimpl
from melange.protocol import Draft, harmless_line

from .store import Entry, Memory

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
_MOST_RECALLED, _MOST_REMARKS = 8, 3


def open_memory(context: PluginContext) -> Memory:
    """This construct's memory. A script passes `client.context("memory")`."""
    return Memory(context.state_folder / f"{context.construct_id}.sqlite3")


@hookimpl
def melange_notify(event: Event, context: PluginContext) -> None:
    if event.origin == "own" and event.kind in _DECISIONS:
        open_memory(context).record(event.thread, event.text if _DECISIONS[event.kind] else "")


@hookimpl
def melange_notes(subject: ThreadDetail | Draft, context: PluginContext) -> Iterator[str]:
    itself = subject.url if isinstance(subject, Thread) else None
    entries = open_memory(context).recall(subject.title, limit=_MOST_REMARKS, but=itself)
    now = _as_they_are(context.client, entries)
    for entry in entries:
        thread = now.get(entry.url)
        if thread and thread.key and thread.key == subject.key:
            continue
        if entry.stated:
            yield f"you noted: {entry.line}"
        elif isinstance(subject, Draft) and thread and thread.active and thread.to == subject.to:
            title = harmless_line(thread.title)
            yield f'likely duplicate of {entry.thread} "{title}", still {thread.status}'
        else:
            moved_on = thread and thread.status != entry.outcome and thread.status
            yield f"similar to {entry.thread}, {moved_on or entry.verdict}"


@hookimpl
def melange_recall(about: str, context: PluginContext) -> Iterator[melange.drafting.Recollection]:
    memory = open_memory(context)
    pinned = [entry for entry in memory.entries() if entry.pinned]
    for entry in dict.fromkeys((*pinned, *memory.recall(about, limit=_MOST_RECALLED))):
        yield melange.drafting.Recollection(entry.line, stated=entry.stated)


def _as_they_are(client: Melange, entries: Sequence[Entry]) -> dict[str, Thread]:
    """Others may have moved a thread on since it was remembered."""
    refs = [ref for entry in entries if (ref := Ref.parse(entry.thread, client.identity.org))]
    with suppress(MelangeError):
        # From the store at any age: neither a send nor a card waits for the forge.
        known = client.everything(max_age=timedelta.max, among=refs) if refs else ()
        return {thread.url: thread for thread in known}
    return {}
