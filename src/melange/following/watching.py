"""Following every thread of the organisation."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache, cached_property
from heapq import merge
from typing import Any, NamedTuple, TypeVar

from attrs import define, evolve

from .. import cancelling, clock
from ..errors import Ambiguous, NotFound, Refused
from ..notifications.calls import Notification
from ..notifications.dispatcher import Dispatcher
from ..plans.journal import Journal
from ..protocol import Event, Happening, Identity, Ref, ThreadDetail
from ..protocol.history import event_of
from ..protocol.places import reads
from ..protocol.refs import same_login
from ..protocol.thread import WINDOW, timestamp
from ..store.mirror import Mirror
from ..store.summaries import summary_json
from .bookmark import Bookmark, Mark, Place, end_of, untold
from .waiting import OnTrouble, Outages

_VERSION = 1
_Item = TypeVar("_Item")


class Update(NamedTuple):
    """One change that a watcher saw."""

    #: It is the same if the change is told twice.
    id: str
    #: When it happened.
    at: datetime
    #: What happened.
    event: Event

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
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


@define
class Watcher:
    """With `notify`, the notifiers hear other people's changes.

    With `whole_actions`, a label is held back while its action's comment may still come.
    """

    _mirror: Mirror
    _journal: Journal
    _bookmark: Bookmark
    _dispatcher: Dispatcher
    _trouble: OnTrouble
    _notify: bool
    _whole_actions: bool = False
    _feed: str | None = None
    #: The troubles that have been told: the notifiers', and the forge's.
    _told: Collection[str] = ()
    _warnings: Collection[str] = ()

    def follow(self, interval: float | None, *, from_now: bool) -> Generator[Update, None, None]:
        def deliver_and_look() -> Iterator[Update]:
            self._report(self._dispatcher.deliver(patience=0))
            return self.look()

        message = f"A watcher named `{self._bookmark.name}` is already running."
        busy = Refused(message, "Give this one another name.", code="busy")
        return self.run(deliver_and_look, interval, busy, from_now=from_now)

    def run(
        self,
        each_round: Callable[[], Iterable[_Item]],
        interval: float | None,
        busy: Refused,
        *,
        from_now: bool = False,
    ) -> Generator[_Item, None, None]:
        """What each round gives, for ever. With no interval there is one, and an outage raises."""
        with self._bookmark.held(busy):
            self._feed = None if from_now else self._bookmark.feed()
            outages = Outages(self._trouble)
            while interval is not None:
                with outages:
                    yield from each_round()
                clock.sleep(outages.pause(interval))
            yield from each_round()

    def catch_up(self, ref: Ref) -> list[Event]:
        """What it has not told of one thread, which is read again."""
        self._mirror.learn_roster()
        if not reads(self._mirror.identity, ref.repo):
            return []
        with self._bookmark.held_for(ref):
            view = self._mirror.look([ref], [ref.repo])
            if why := view.snapshot.why_unread(ref):
                raise NotFound(f"Cannot ingest {ref}: {why}.")
            threads = self._mirror.as_listed(view.threads.values())
            events = [update.event for update in self._tell(threads, self._bookmark.marks(threads))]
            self._bookmark.save((each, end_of(each)) for each in threads)
            return events

    def _report(self, notes: Sequence[Notification]) -> None:
        """What goes on waiting is told once, and not at every look."""
        troubles = {note.message for note in notes if note.state in ("failed", "unknown")}
        for message in sorted(troubles.difference(self._told)):
            self._trouble(message)
        self._told = troubles

    def look(self) -> Iterator[Update]:
        """For a round of `run`."""
        listed = cancelling.abandonable(lambda: self._mirror.sync(whole=True))
        for warning in listed.warnings:
            if warning not in self._warnings:
                self._trouble(warning)
        self._warnings = listed.warnings
        changes = self._mirror.changes(self._feed)
        if not changes or changes.position == self._feed:
            return
        threads, feed, listed_to = changes
        marks = self._bookmark.marks(threads)
        if self._feed is None:
            self._bookmark.start(threads, feed, listed_to)
        else:
            ready = [each for each in threads if not self._is_under_way(each)]
            yield from self._tell(ready, marks)
            feed = feed if len(ready) == len(threads) else self._feed
            # This also passes over bookkeeping that was not worth telling.
            self._bookmark.save(((each, end_of(each)) for each in ready), feed)
        self._feed = feed

    def _is_under_way(self, thread: ThreadDetail) -> bool:
        alone = (each.at for each in thread.happenings[1:] if each.effect and not each.reply)
        return self._whole_actions and any(abs(clock.now() - at) < WINDOW for at in alone)

    def _tell(self, threads: Iterable[ThreadDetail], marks: Mapping[Ref, Mark]) -> Iterator[Update]:
        identity = self._mirror.identity
        each = ([(t, *entry) for entry in _untold(t, marks.get(t.ref), identity)] for t in threads)
        own = _OwnWrites(self._journal)
        for thread, happening, position in merge(*each, key=lambda entry: entry[1].at):
            event = event_of(happening, thread, identity)
            if not own.include(happening, thread.ref):
                event = evolve(event, origin="observed")
            yield Update(happening.id, happening.at, event)
            if self._notify and event.origin == "observed":
                self._report(self._dispatcher.observed(event, happening.id))
            # Only now has everyone taken it. So a crash repeats one update, and drops none.
            self._bookmark.save([(thread, position)])


def _untold(
    thread: ThreadDetail, mark: Mark | None, identity: Identity
) -> Iterator[tuple[Happening, Place]]:
    if not mark:
        return untold(thread, None)
    place = evolve(mark.position, to=mark.position.to and identity.successor(mark.position.to))
    return untold(evolve(thread, ref=mark.first_seen), place)


class _OwnWrites:
    """What this user's plans wrote. It reads each plan once, since one may be about thousands."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._login = cache(self._login_of)

    def include(self, happening: Happening, ref: Ref) -> bool:
        if not happening.reply and happening.kind != "sent":
            # A label with no comment yet may be the first step of a plan that is under way here.
            login = self._under_way.get(ref)
            return bool(login and same_login(login, happening.actor or login))
        author = happening.reply.author if happening.reply else happening.actor
        return bool(happening.plan and same_login(self._login(happening.plan), author))

    def _login_of(self, plan_id: str) -> str:
        """Anyone can type a marker, so the id must be whole, and even then proves nothing."""
        try:
            plan = self._journal.entry(plan_id).plan
        except (Ambiguous, NotFound):
            return ""
        return plan.login if plan.id == plan_id else ""

    @cached_property
    def _under_way(self) -> dict[Ref | None, str]:
        entries = self._journal.entries("partial")
        return {change.ref: each.plan.login for each in entries for change in each.plan.changes}
