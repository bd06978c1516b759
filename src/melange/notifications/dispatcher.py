"""Delivers the outbox. A row that may have been delivered is reported, and never tried again."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import takewhile

from .. import clock
from ..config.settings import Config
from ..errors import MelangeError
from ..hooks import Channel, Delivery, Retry
from ..plugins import Answer, Plugins
from ..protocol import Event
from ..protocol.marker import MOST_CLAIMS
from ..store import records
from ..transport import Transport
from .calls import MOST_TRIES, Notification, deliveries, destinations, retry_in
from .channels import address_of, as_named_now, claim, concerns, excuse
from .outbox import Destination, Letter, Outbox, Row
from .privacy import Privacy

#: Seconds for which a workflow waits for a service that asks for time.
_WORKFLOW_PATIENCE = 150
_LONGEST_REST = 3600
# A workflow has no later, so it tries again even where the service named no time.
_WORKFLOW_PAUSES = (1, 2)


def undelivered(outbox: Outbox, plan_id: str | None = None) -> list[Notification]:
    """What waits, and what was cut short and has not been reported by a delivery yet."""
    rows = (row for row in outbox.left() if plan_id in (None, row.plan))
    return [_note(row, _ending(row) or _waits(row, row.reason)) for row in rows]


class Dispatcher:
    def __init__(
        self, config: Config, transport: Transport, plugins: Plugins, outbox: Outbox
    ) -> None:
        self.config = config
        self.transport = transport
        self.forge = transport.forge
        self.plugins = plugins
        self.outbox = outbox
        #: A CI job's state ends with it.
        self.keeps_nothing = config.environ.get("CI", "").lower() in ("true", "1")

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
            dispatch.queue(dispatch.address([event], seen_as=seen_as))
            return dispatch.deliver(patience=0)

    def from_workflow(self, events: Sequence[Event]) -> list[Notification]:
        """A runner keeps nothing, so what cannot be delivered in this run is named as lost."""
        with Dispatch(self, last_chance=True) as dispatch:
            dispatch.queue(dispatch.address(events))
            return dispatch.deliver(self.config.core.plugin_timeout)


class Dispatch(ExitStack):
    """One command's use of the outbox. Until it ends, no other process touches its rows."""

    def __init__(self, dispatcher: Dispatcher, *, last_chance: bool = False) -> None:
        super().__init__()
        self._dispatcher = dispatcher
        self._outbox = dispatcher.outbox
        self._plugins = dispatcher.plugins
        core = dispatcher.config.core
        self.privacy = Privacy(dispatcher.transport, channels_may_hear=core.notify_private_text)
        self._on = core.notify and core.enabled
        self._last_chance = last_chance
        self._events: dict[str, Event] = {}
        self._notes: list[Notification] = []

    # Queueing

    def address(
        self, events: Iterable[Event], plan_id: str = "", seen_as: str | None = None
    ) -> list[Letter]:
        """A letter for each event and each destination that it concerns. This stores nothing."""
        letters = []
        for event in events if self._on else ():
            self._events[text := records.dump(event)] = event
            letters += [
                Letter(plan_id, seen_as, *destination, event.thread.id, text)
                for destination, channel in self._hearing()
                if not channel or concerns(channel, self._address(destination, channel), event)
            ]
        return letters

    def claims(self, parties: Collection[str | None]) -> tuple[str, ...]:
        """The channels that this client will tell of what it writes to these constructs."""
        own = (
            claim(self._address(destination, channel), channel.construct)
            for destination, channel in (self._hearing() if self._on else ())
            if channel and channel.sender != "workflow" and channel.construct in (None, *parties)
        )
        return tuple(dict.fromkeys(own))[:MOST_CLAIMS]

    def _hearing(self) -> list[tuple[Destination, Channel | None]]:
        identity = self._dispatcher.config.identity
        return [(place, c and as_named_now(c, identity)) for place, c in self._destinations.items()]

    def _address(self, destination: Destination, channel: Channel) -> str:
        return address_of(destination.plugin, channel, self._dispatcher.config.environ)

    def queue_in(self, db: sqlite3.Connection, letters: Sequence[Letter]) -> None:
        if letters:
            self._outbox.add(db, self._dispatcher.forge, self._holder, letters)

    def queue(self, letters: Sequence[Letter]) -> None:
        if letters:
            with self._outbox.database.transaction() as db:
                self.queue_in(db, letters)

    @cached_property
    def _holder(self) -> str:
        name = f"outbox-{os.urandom(8).hex()}"
        self.callback(self._outbox.locks.drop, name)
        self.enter_context(self._outbox.locks.held(name))
        return name

    @cached_property
    def _destinations(self) -> dict[Destination, Channel | None]:
        found, notes = destinations(
            self._plugins, self._plugins.notifiers(), self._dispatcher.config.environ
        )
        self._notes += notes
        return found

    # Delivering

    def deliver(self, patience: float) -> list[Notification]:
        """Deliver this command's rows and those that others left. It never fails a write.

        Args:
            patience: The most seconds to wait for services that ask for time.
        """
        forge = self._dispatcher.forge
        patience = max(patience, _WORKFLOW_PATIENCE) if self._last_chance else patience
        try:
            if self._on and (self._events or self._outbox.left(forge)):
                self._deliver(self._outbox.take(forge, self._holder), patience)
        except MelangeError as error:
            message = f"Notifications stopped: {error.message}"
            self._notes.append(Notification("", "", "failed", message))
        return self._notes

    def _deliver(self, rows: Sequence[Row], patience: float) -> None:
        deadline = clock.now().timestamp() + patience
        rows = [
            self._outbox.readdressed(r, self._destinations) for r in self._sifted(rows, _ending)
        ]
        # A row for a notifier that this process lacks is left for one that has it.
        rows = [row for row in rows if any(map(row.is_for, self._destinations))]
        rows = self._sifted(rows, self._unreadable)
        rows = self._sifted(rows, self._excuse)
        self.privacy.look_up(self._events[row.event].thread for row in rows)
        for destination in self._destinations:
            if queue := [row for row in rows if row.is_for(destination)]:
                self._drain(queue, deadline)

    def _sifted(self, rows: Sequence[Row], ending: Callable[[Row], Delivery | None]) -> list[Row]:
        """End, without a call, each row that has an ending, and give the rest."""
        ended = {row: delivery for row in rows if (delivery := ending(row))}
        self._outbox.end(list(ended))
        self._notes += (_note(row, delivery) for row, delivery in ended.items())
        return [row for row in rows if row not in ended]

    def _unreadable(self, row: Row) -> Delivery | None:
        try:
            if row.event not in self._events:
                self._events[row.event] = records.load(row.event, Event)
        except (ValueError, TypeError, LookupError):
            return Delivery("failed", f"{_subject(row)} is lost: its record cannot be read")
        return None

    def _excuse(self, row: Row) -> Delivery | None:
        channel, event = self._channel(row), self._events[row.event]
        return excuse(channel, event) if channel else None

    def _channel(self, row: Row) -> Channel | None:
        return next(channel for place, channel in self._destinations.items() if row.is_for(place))

    def _drain(self, queue: list[Row], deadline: float) -> None:
        """One destination's rows, in order, until it asks for more time than there is."""
        due_at, reason = max((row.due_at, row.reason) for row in queue)
        pauses, tries = iter(_WORKFLOW_PAUSES if self._last_chance else ()), 0
        while queue and tries < MOST_TRIES:
            if (delay := due_at - clock.now().timestamp()) > 0:
                if due_at > deadline:
                    break
                clock.sleep(delay)
            batch = self._next_batch(queue)
            self._outbox.begin(batch)
            answer = self._call(batch)
            if retry := retry_in(answer):
                rest = min(retry.after, _LONGEST_REST) if retry.after > 0 else next(pauses, 0)
                due_at, reason, tries = clock.now().timestamp() + rest, retry.message, tries + 1
                self._outbox.postpone(batch, due_at, reason)
                if rest:
                    continue
                break
            endings = _for_each(deliveries(answer), len(batch))
            self._notes += map(_note, batch, endings)
            self._outbox.end(batch)
            queue, due_at, reason, tries = queue[len(batch) :], 0, "", 0
            # While a service swallows what it is sent, the rest is safer in the outbox.
            doubtful = self._channel(batch[0]) and any(d.state == "unknown" for d in endings)
            if answer.hung or (doubtful and not self._last_chance):
                break
        self._leave(queue, reason)

    def _next_batch(self, queue: Sequence[Row]) -> list[Row]:
        first, channel = queue[0], self._channel(queue[0])
        if not self._plugins.notifiers()[first.plugin]:
            return [first]
        most = max(1, channel.digest) if channel and channel.digest else None
        return list(takewhile(lambda row: row.plan == first.plan, queue[:most]))

    def _call(self, batch: Sequence[Row]) -> Answer[Delivery | Retry]:
        plugin, channel = batch[0].plugin, self._channel(batch[0])
        events = [self.privacy.event_for(channel, self._events[row.event]) for row in batch]
        if self._plugins.notifiers()[plugin]:
            return self._plugins.notify_many(plugin, events, channel)
        return self._plugins.notify(plugin, events[0], channel)

    def _leave(self, rows: Sequence[Row], reason: str) -> None:
        def lost(row: Row) -> Delivery:
            what = f"{_subject(row)} ({self._events[row.event].kind})"
            return Delivery(
                "failed", f"{what} is lost, as this run keeps nothing. {reason}".strip()
            )

        if self._last_chance:
            self._sifted(rows, lost)
        else:
            self._notes += (_note(row, _waits(row, reason)) for row in rows)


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
