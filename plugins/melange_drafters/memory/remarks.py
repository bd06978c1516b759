"""What memory says beside a card in triage, or before a send."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

from attrs import evolve

from melange import Melange, MelangeError, Ref, Thread, ThreadDetail
from melange.protocol import Draft, harmless_line

from .entry import Entry
from .store import Memory

_MOST_REMARKS = 3


def remarks(subject: ThreadDetail | Draft, memory: Memory, client: Melange) -> Iterator[str]:
    itself = subject.url if isinstance(subject, Thread) else None
    entries = memory.recall(subject.title, limit=_MOST_REMARKS, but=itself)
    now = _as_they_are(client, entries)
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
            yield f"similar to {entry.thread}, {_updated(entry, thread).verdict}"


def _as_they_are(client: Melange, entries: Sequence[Entry]) -> dict[str, Thread]:
    """Others may have moved a thread on since it was remembered."""
    refs = [ref for entry in entries if (ref := Ref.parse(entry.thread, client.identity.org))]
    with suppress(MelangeError):
        # From the store at any age: neither a send nor a card waits for the forge.
        known = client.everything(max_age=timedelta.max, among=refs) if refs else ()
        return {thread.url: thread for thread in known}
    return {}


def _updated(entry: Entry, thread: Thread | None) -> Entry:
    if thread and thread.status != entry.outcome:
        return evolve(entry, outcome=thread.status, text="")
    return entry
