"""Delivers the outbox. A row that may have been delivered is reported, and never tried again."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import takewhile

from attrs import frozen

from .. import clock
from ..cancelling import in_thread
from ..config.settings import Config
from ..errors import MelangeError
from ..hooks import Delivery
from ..plugins import Plugins
from ..protocol import Event
from ..protocol.marker import MOST_CLAIMS
from ..protocol.ties import claim_of_copy
from ..store import records
from ..transport import Transport
from .calls import Called, Notification, Patience, deliveries, retry_in
from .channels import Destination, Privacy, destinations
from .outbox import Outbox, Row

#: Seconds for which a workflow waits for a service that asks for time.
_WORKFLOW_PATIENCE = 150
# A workflow has no later, so it tries again even where the service named no time.
_WORKFLOW_PAUSES = (1, 2)


def undelivered(outbox: Outbox, plan_id: str | None = None) -> list[Notification]:
    """What waits, and what was cut short and has not been reported by a delivery yet."""
    rows = (row for row in outbox.left() if plan_id in (None, row.plan))
    return [_note(row, _ending(row) or _waits(row, row.reason)) for row in rows]


@frozen
class Dispatcher:
    config: Config
    transport: Transport
    plugins: Plugins
    outbox: Outbox

    @property
    def has_channels(self) -> bool:
        return any(answer.items for answer in self.plugins.channels())

    def deliver(self, patience: float) -> list[Notification]:
        """Deliver what waits."""
        with Dispatch(self) as dispatch:
            return dispatch.deliver(patience)

    def observed(self, event: Event, seen_as: str) -> list[Notification]:
        """Tell of what a watcher saw. Told again after a crash, it reaches nobody twice."""
        with Dispatch(self) as dispatch:
            dispatch.queue([event], seen_as)
            return dispatch.deliver(patience=0)

    def from_workflow(self, events: Sequence[Event]) -> list[Notification]:
        """A runner keeps nothing, so what cannot be delivered in this run is named as lost."""
        with Dispatch(self, last_chance=True) as dispatch:
            dispatch.queue(events)
            return dispatch.deliver(self.config.core.plugin_timeout)


class Dispatch(ExitStack):
    """One command's use of the outbox. Until it ends, no other process touches its rows."""

    def __init__(self, dispatcher: Dispatcher, *, last_chance: bool = False) -> None:
        super().__init__()
        self._config, self._plugins = dispatcher.config, dispatcher.plugins
        self._outbox, self._forge = dispatcher.outbox, dispatcher.transport.forge
        self.privacy = Privacy(self._config, dispatcher.transport)
        self._on = self._config.core.notify and self._config.core.enabled
        self._last_chance = last_chance
        self._events: dict[str, Event] = {}
        self._notes: list[Notification] = []

    # Queueing

    def claims(
        self, parties: Collection[str | None], copies: Iterable[str | None]
    ) -> tuple[str, ...]:
        """The channels that this client will tell, and whose duplicates it will tell them of."""
        own = [
            place.claim(place.construct)
            for place in (self._destinations if self._on else ())
            if place.channel and place.channel.sender != "workflow"
            if place.construct in (None, *parties)
        ]
        own += map(claim_of_copy, copies) if own else ()
        return tuple(dict.fromkeys(own))[:MOST_CLAIMS]

    def get_ready(self) -> None:
        """Events are about to come. Prepare to store them while the forge is being written to."""
        if self._on and self._destinations:
            in_thread(partial(records.prepare, Event), None)

    def rows(
        self, events: Iterable[Event], plan_id: str = "", seen_as: str | None = None
    ) -> Iterator[Row]:
        """One for each event and each destination that it concerns. This stores nothing."""
        now = clock.now().timestamp()
        for event in (each for each in events if self._on and self._destinations):
            self._events[text := records.dump(event)] = event
            for place in (each for each in self._destinations if each.concerns(event)):
                to, what = (place.plugin, place.name, place.digest), (event.thread.id, text)
                yield Row(self._forge, self._holder, plan_id, seen_as, *to, *what, now)

    def queue(self, events: Iterable[Event], seen_as: str | None = None) -> None:
        if rows := list(self.rows(events, seen_as=seen_as)):
            with self._outbox.database.transaction() as db:
                self._outbox.add(db, rows)

    @cached_property
    def _holder(self) -> str:
        name, locks = f"outbox-{os.urandom(8).hex()}", self._outbox.database.locks
        self.callback(locks.drop, name)
        self.enter_context(locks.held(name))
        return name

    @cached_property
    def _destinations(self) -> list[Destination]:
        found, notes = destinations(self._config, self._plugins, self._plugins.notifiers())
        self._notes += notes
        return found

    # Delivering

    def deliver(self, patience: float) -> list[Notification]:
        """Deliver this command's rows and those that others left. It never fails a write.

        Args:
            patience: The most seconds to wait for services that ask for time.
        """
        patience = max(patience, _WORKFLOW_PATIENCE) if self._last_chance else patience
        try:
            if self._on and (self._events or self._outbox.left(self._forge)):
                self._deliver(self._outbox.take(self._forge, self._holder), Patience(patience))
        except MelangeError as error:
            message = f"Notifications stopped: {error.message}"
            self._notes.append(Notification("", "", "failed", message))
        return self._notes

    def _deliver(self, rows: Sequence[Row], patience: Patience) -> None:
        places = self._destinations
        rows = [self._outbox.readdressed(row, places) for row in self._sifted(rows, _ending)]
        # A row for a notifier that this process lacks is left for one that has it.
        queues = [
            self._sifted([row for row in rows if row.is_for(place)], partial(self._excuse, place))
            for place in places
        ]
        self.privacy.look_up(self._events[row.event].thread for queue in queues for row in queue)
        for place, queue in zip(places, queues, strict=True):
            if queue:
                self._drain(place, queue, patience)

    def _sifted(self, rows: Sequence[Row], ending: Callable[[Row], Delivery | None]) -> list[Row]:
        """End, without a call, each row that has an ending, and give the rest."""
        ended = {row: delivery for row in rows if (delivery := ending(row))}
        self._outbox.end(list(ended))
        self._notes += (_note(row, delivery) for row, delivery in ended.items())
        return [row for row in rows if row not in ended]

    def _excuse(self, place: Destination, row: Row) -> Delivery | None:
        try:
            if row.event not in self._events:
                self._events[row.event] = records.load(row.event, Event)
        except (ValueError, TypeError, LookupError):
            return Delivery("failed", f"{_subject(row)} is lost: its record cannot be read")
        return place.excuse(self._events[row.event])

    def _drain(self, place: Destination, queue: list[Row], patience: Patience) -> None:
        """One destination's rows, in order, until it asks for more time than there is."""
        due_at, reason = max((row.due_at, row.reason) for row in queue)
        pauses = iter(_WORKFLOW_PAUSES if self._last_chance else ())
        while queue and patience.waits_until(due_at):
            batch = self._next_batch(place, queue)
            postpone = partial(self._outbox.postpone, batch)
            answer = patience.call(partial(self._call, place, batch), pauses, postpone)
            if retry := retry_in(answer):
                reason = retry.message
                break
            endings = _for_each(deliveries(answer), len(batch))
            self._notes += map(_note, batch, endings)
            self._outbox.end(batch)
            queue, due_at, reason = queue[len(batch) :], 0, ""
            # While a service swallows what it is sent, the rest is safer in the outbox.
            doubtful = place.channel and any(each.state == "unknown" for each in endings)
            if answer.hung or (doubtful and not self._last_chance):
                break
        if self._last_chance:
            self._sifted(queue, partial(self._lost, reason))
        else:
            self._notes += (_note(row, _waits(row, reason)) for row in queue)

    def _next_batch(self, place: Destination, queue: Sequence[Row]) -> list[Row]:
        if not self._plugins.notifiers()[place.plugin]:
            return [queue[0]]
        most = max(1, place.channel.digest) if place.channel and place.channel.digest else None
        return list(takewhile(lambda row: row.plan == queue[0].plan, queue[:most]))

    def _call(self, place: Destination, batch: Sequence[Row]) -> Called:
        self._outbox.begin(batch)
        events = [self.privacy.event_for(place.channel, self._events[row.event]) for row in batch]
        if self._plugins.notifiers()[place.plugin]:
            return self._plugins.notify_many(place.plugin, events, place.channel)
        return self._plugins.notify(place.plugin, events[0], place.channel)

    def _lost(self, reason: str, row: Row) -> Delivery:
        what = f"{_subject(row)} ({self._events[row.event].kind})"
        return Delivery("failed", f"{what} is lost, as this run keeps nothing. {reason}".strip())


def _for_each(answered: Sequence[Delivery], count: int) -> Sequence[Delivery]:
    """A notifier answers once for all of a call's events, or once for each."""
    return answered if len(answered) == count else [*answered[:1]] * count


def _ending(row: Row) -> Delivery | None:
    if row.state == "trying":
        doubt = "was interrupted. It may have been delivered, and is not repeated"
        return Delivery("unknown", f"{_subject(row)} {doubt}")
    if row.expired:
        return Delivery("failed", f"{_subject(row)} is given up after a day. {row.reason}".strip())
    return None


def _waits(row: Row, reason: str) -> Delivery:
    why = reason.rstrip(".") or f"{row.channel or row.plugin} was not told yet"
    return Delivery("failed", f"{why}. The notification waits for `melange resume`")


def _subject(row: Row) -> str:
    return f"The notification of {row.thread} for {row.channel or row.plugin}"


def _note(row: Row, delivery: Delivery) -> Notification:
    return Notification(row.plugin, row.thread, *delivery)
