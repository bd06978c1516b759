"""Following every thread of the organisation."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from datetime import datetime
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

from attrs import define, evolve

from .. import cancelling, clock
from ..errors import Ambiguous, NotFound, Refused
from ..notifications.calls import Notification
from ..notifications.dispatcher import Dispatcher
from ..plans.journal import Journal
from ..protocol import Event, Happening, Ref, ThreadDetail
from ..protocol.history import event_of
from ..protocol.places import reads
from ..protocol.refs import same_login
from ..protocol.thread import WINDOW, timestamp
from ..store.mirror import Mirror
from ..store.summaries import summary_json
from .bookmark import Bookmark, end_of
from .waiting import Troubles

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
    _mirror: Mirror
    _journal: Journal
    _bookmark: Bookmark
    _dispatcher: Dispatcher
    _troubles: Troubles
    _feed: str | None = None

    def follow(
        self, interval: float | None, *, from_now: bool, notify: bool
    ) -> Generator[Update, None, None]:
        """With `notify`, the notifiers hear other people's changes."""

        def report(notes: Iterable[Notification]) -> None:
            failed = [note.message for note in notes if note.state in ("failed", "unknown")]
            self._troubles.tell("notifiers", failed)

        def each_round() -> Iterator[Update]:
            report(self._dispatcher.deliver(patience=0))
            for update in self.look():
                yield update
                if notify and update.event.origin == "observed":
                    report(self._dispatcher.observed(update.event, update.id))

        message = f"A watcher named `{self._bookmark.name}` is already running."
        busy = Refused(message, "Give this one another name.", code="busy")
        return self.run(each_round, interval, busy, from_now=from_now)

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
            while interval is not None:
                with self._troubles:
                    yield from each_round()
                clock.sleep(self._troubles.pause(interval))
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
            events = [update.event for update in self._tell(threads)]
            self._bookmark.save((each, end_of(each)) for each in threads)
            return events

    def look(self, *, whole_actions: bool = False) -> Iterator[Update]:
        """For a round of `run`. `whole_actions` holds a label back while its comment may come."""
        listed = cancelling.abandonable(lambda: self._mirror.sync(whole=True))
        self._troubles.tell("forge", listed.warnings)
        changes = self._mirror.changes(self._feed)
        if not changes or changes.position == self._feed:
            return
        threads, feed, listed_to = changes
        if self._feed is None:
            self._bookmark.start(threads, feed, listed_to)
        else:
            ready = [each for each in threads if not (whole_actions and _is_under_way(each))]
            yield from self._tell(ready)
            feed = feed if len(ready) == len(threads) else self._feed
            # This also passes over bookkeeping that was not worth telling.
            self._bookmark.save(((each, end_of(each)) for each in ready), feed)
        self._feed = feed

    def _tell(self, threads: Iterable[ThreadDetail]) -> Iterator[Update]:
        identity, own = self._mirror.identity, _OwnWrites(self._journal)
        for thread, happening, place in self._bookmark.untold(threads, identity):
            event = event_of(happening, thread, identity)
            if not own.include(happening, thread.ref):
                event = evolve(event, origin="observed")
            yield Update(happening.id, happening.at, event)
            # Only now has everyone taken it. So a crash repeats one update, and drops none.
            self._bookmark.save([(thread, place)])


def _is_under_way(thread: ThreadDetail) -> bool:
    alone = (each.at for each in thread.happenings[1:] if each.effect and not each.reply)
    return any(abs(clock.now() - at) < WINDOW for at in alone)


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
