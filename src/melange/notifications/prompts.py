"""Pings and reminders. What they say is only true now, so they never wait in the outbox."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import partial

from .. import clock
from ..config.settings import Config
from ..plugins import Plugins
from ..protocol import HUMAN, Construct, Identity, ThreadDetail
from ..protocol.events import in_person
from ..state.state import UserState
from .calls import PATIENCE, Called, Notification, Patience, deliveries
from .channels import Destination, Privacy, destinations
from .dispatcher import Dispatcher

_PING_PATIENCE = 6
# The constructs of one organisation share their reminders.
_SCOPE = "our_forge(), (SELECT org FROM owners WHERE id = our_id())"
# People's days do not end when UTC's does. It is under 24 since a daily schedule may run late.
_LEAST_GAP = timedelta(hours=20)


def ping(config: Config, plugins: Plugins, plan_id: str, proposed_by: str) -> list[Notification]:
    """Tell this construct's operator that a plan waits."""
    places, notes = destinations(config, plugins, plugins.implementing("melange_plan_waiting"))
    for place in places:
        if place.construct in (None, config.identity.name, HUMAN):
            call = partial(plugins.plan_waiting, place.plugin, plan_id, proposed_by, place.channel)
            notes += _notes(Patience(_PING_PATIENCE).call(call))
    return notes or [_skipped("No notifier is set up, so nobody was pinged")]


def remind(dispatcher: Dispatcher, overdue: Sequence[ThreadDetail]) -> list[Notification]:
    """Send each construct one digest at each destination, unless it has had today's there."""
    config, plugins, state = dispatcher.config, dispatcher.plugins, dispatcher.outbox.database
    if not overdue:
        return []
    if not config.core.notify:
        return [_skipped("The setting `notify` is off, so nobody was reminded")]
    places, notes = destinations(config, plugins, plugins.implementing("melange_remind"))
    privacy = Privacy(config, dispatcher.transport)
    privacy.look_up(overdue if any(place.channel for place in places) else ())
    for construct, threads in _by_construct(overdue, config.identity).items():
        name = construct.name
        # An owner whose id is known gets a digest of their own.
        who = name if construct == config.identity.construct(name) else f"{name} {threads[0].owner}"
        hearing = [(place, heard) for place in places if (heard := _heard(place, threads))]
        if not hearing:
            notes.append(_skipped(f"No notifier is set up for {name}, so it was not reminded"))
        for place, heard in hearing:
            if not _claim(state, who, place):
                had = f"{name} has had today's reminder ({place.name or place.plugin})"
                notes.append(_skipped(had, place.plugin))
                continue
            told = [privacy.thread_for(place.channel, thread) for thread in heard]
            call = partial(plugins.remind, place.plugin, construct, told, place.channel)
            if _reached_nobody(answer := Patience(PATIENCE).call(call)):
                _release(state, who, place)
            notes += _notes(answer)
    return notes


def _claim(state: UserState, who: str, place: Destination) -> bool:
    """Record a reminder before it is sent, and say whether it is the day's first."""
    now = clock.now()
    today = min(now - _LEAST_GAP, now.replace(hour=0, minute=0, second=0, microsecond=0))
    # A time far ahead was recorded while the clock ran fast.
    counted = (today.timestamp(), (now + _LEAST_GAP).timestamp())
    with state.transaction() as db:
        db.execute("DELETE FROM reminded WHERE at NOT BETWEEN ? AND ?", counted)
        row = (who, place.plugin, place.name, now.timestamp())
        added = db.execute(f"INSERT OR IGNORE INTO reminded VALUES ({_SCOPE}, ?, ?, ?, ?)", row)
        return added.rowcount == 1


def _release(state: UserState, who: str, place: Destination) -> None:
    its = f"(forge, org, construct, plugin, channel) = ({_SCOPE}, ?, ?, ?)"
    with state.transaction() as db:
        db.execute(f"DELETE FROM reminded WHERE {its}", (who, place.plugin, place.name))


def _by_construct(
    threads: Iterable[ThreadDetail], identity: Identity
) -> dict[Construct, list[ThreadDetail]]:
    """Who owes each response, the longest overdue first. `human` is the sender's operator."""
    owed: dict[Construct, list[ThreadDetail]] = {}
    for thread in sorted(threads, key=lambda thread: thread.overdue_since or thread.created_at):
        if name := thread.sender if thread.to == HUMAN else thread.to:
            owed.setdefault(in_person(name, thread, identity), []).append(thread)
    return owed


def _heard(place: Destination, threads: Iterable[ThreadDetail]) -> list[ThreadDetail]:
    return [thread for thread in threads if place.hears_for(thread.to, thread)]


def _reached_nobody(answer: Called) -> bool:
    """A plugin that raised or said nothing may have delivered it."""
    states = {delivery.state for delivery in deliveries(answer)}
    return bool(answer.items) and states <= {"failed", "skipped"}


def _notes(answer: Called) -> list[Notification]:
    return [Notification(answer.plugin, "", *delivery) for delivery in deliveries(answer)]


def _skipped(why: str, plugin: str = "") -> Notification:
    return Notification(plugin, "", "skipped", why)
