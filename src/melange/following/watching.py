"""Following every thread of the organisation."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from datetime import datetime
from heapq import merge
from typing import Any, NamedTuple

from .. import cancelling, clock
from ..errors import NotFound, Unavailable
from ..plans.announce import notify
from ..plans.journal import Journal
from ..plugins import Plugins
from ..protocol import Event, Identity, Ref, Thread, ThreadDetail
from ..protocol.events import recipient
from ..store import records
from ..store.summaries import summary_json, timestamp
from ..store.sync import Mirror
from .bookmark import Bookmark
from .marks import Happening, Mark, happenings
from .outages import OnTrouble, Outages

_VERSION = 1


class Update(NamedTuple):
    """One change that a watcher saw. If it is told twice, its `id` is the same."""

    id: str
    at: datetime
    event: Event

    def to_json(self) -> dict[str, Any]:
        event = self.event
        return {
            "version": _VERSION,
            "id": self.id,
            "at": timestamp(self.at),
            "kind": event.kind,
            "origin": event.origin,
            "actor": event.actor,
            "text": event.text,
            "recipient": event.recipient and event.recipient.name,
            "thread": summary_json(event.thread),
        }


class Watcher:
    """`notifiers` hear other people's changes, if given."""

    def __init__(
        self,
        identity: Identity,
        mirror: Mirror,
        journal: Journal,
        bookmark: Bookmark,
        notifiers: Plugins | None,
        trouble: OnTrouble | None,
    ) -> None:
        self._identity = identity
        self._mirror = mirror
        self._journal = journal
        self._bookmark = bookmark
        self._notifiers = notifiers
        self._trouble = trouble or (lambda message: None)
        self._marks: dict[Ref, Mark] | None = None
        self._seen: dict[Ref, Thread] = {}
        self._warnings: Sequence[str] = ()

    def follow(self, interval: float | None, *, from_now: bool) -> Generator[Update, None, None]:
        """With no interval, it looks once."""
        outages = Outages(self._trouble)
        with self._bookmark.held():
            self._marks = None if from_now else self._bookmark.load()
            while True:
                try:
                    yield from self._look()
                    outages.note(None)
                except Unavailable as failure:
                    if interval is None:
                        raise
                    outages.note(failure)
                if interval is None:
                    return
                clock.sleep(outages.pause(interval))

    def _look(self) -> Iterator[Update]:
        listed = cancelling.abandonable(self._mirror.sync)
        for warning in listed.warnings:
            if warning not in self._warnings:
                self._trouble(warning)
        self._warnings = listed.warnings
        changed = [thread for thread in listed.threads if thread != self._seen.get(thread.ref)]
        threads = self._mirror.details(thread.ref for thread in changed)
        if self._marks is None:
            self._marks = {ref: Mark.of(thread) for ref, thread in threads.items()}
            self._bookmark.save(self._marks)
        else:
            yield from self._tell(list(threads.values()), self._marks)
        self._seen |= {thread.ref: thread for thread in changed}

    def _tell(self, threads: Sequence[ThreadDetail], marks: dict[Ref, Mark]) -> Iterator[Update]:
        each = ([(t, happening) for happening in happenings(t, marks.get(t.ref))] for t in threads)
        for thread, happening in merge(*each, key=lambda pair: pair[1].at):
            update = self._update(thread, happening)
            yield update
            if self._notifiers and update.event.origin == "observed":
                for note in notify(self._notifiers, update.event):
                    if note.state in ("failed", "unknown"):
                        self._trouble(note.message)
            # Only now has everyone taken it. So a crash repeats one update, and drops none.
            marks[thread.ref] = happening.mark
            self._bookmark.save({thread.ref: happening.mark})
        # Bookkeeping that was not worth telling is passed over too.
        passed = {t.ref: mark for t in threads if (mark := Mark.of(t)) != marks.get(t.ref)}
        marks |= passed
        self._bookmark.save(passed)

    def _update(self, thread: ThreadDetail, happening: Happening) -> Update:
        kind, by = happening.kind, happening.by
        event = Event(
            kind=kind,
            thread=thread,
            actor=happening.actor,
            text=happening.text,
            recipient=recipient(kind, thread, by, self._identity) if by else None,
            origin="own" if self._is_own(thread, happening) else "observed",
        )
        name = records.fingerprint(thread.id.lower(), kind, happening.at, happening.mark)[:16]
        return Update(name, happening.at, event)

    def _is_own(self, thread: Thread, happening: Happening) -> bool:
        if not happening.actor:
            # A label with no comment yet may be the first step of a plan that is under way here.
            under_way = self._journal.entries("partial")
            return any(c.ref == thread.ref for entry in under_way for c in entry.plan.changes)
        try:
            return bool(happening.marker and self._journal.entry(happening.marker.plan))
        except NotFound:
            return False
