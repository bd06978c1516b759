"""Pings and reminders. What they say is only true now, so they never wait in the outbox."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from .. import clock
from ..config.settings import Config
from ..hooks import Channel, Delivery, Retry
from ..plugins import Answer, Plugins
from ..protocol import HUMAN, Construct, Identity, ThreadDetail
from ..protocol.events import in_person
from ..transport import Transport
from .calls import MOST_TRIES, PATIENCE, Notification, deliveries, destinations, retry_in
from .channels import as_named_now, hears_for
from .privacy import Privacy
from .reminded import Reminded

_PING_PATIENCE = 6


def ping(config: Config, plugins: Plugins, plan_id: str, proposed_by: str) -> list[Notification]:
    """Tell this construct's operator that a plan waits."""
    found, notes = destinations(
        plugins, plugins.implementing("melange_plan_waiting"), config.environ
    )
    for (plugin, *_), channel in found.items():
        if not channel or channel.construct in (None, config.identity.name, HUMAN):
            call = partial(plugins.plan_waiting, plugin, plan_id, proposed_by, channel)
            notes += _notes(_patiently(call, _PING_PATIENCE))
    return notes or [_skipped("No notifier is set up, so nobody was pinged")]


def remind(
    config: Config,
    transport: Transport,
    plugins: Plugins,
    reminded: Reminded,
    overdue: Sequence[ThreadDetail],
) -> list[Notification]:
    """Send each construct one digest at each destination, unless it has had today's there."""
    if not overdue:
        return []
    if not config.core.notify:
        return [_skipped("The setting `notify` is off, so nobody was reminded")]
    found, notes = destinations(plugins, plugins.implementing("melange_remind"), config.environ)
    privacy = Privacy(transport, channels_may_hear=config.core.notify_private_text)
    privacy.look_up(overdue if any(found.values()) else ())
    hearing = {place: c and as_named_now(c, config.identity) for place, c in found.items()}
    for construct, threads in _by_construct(overdue, config.identity).items():
        name = construct.name
        # An owner whose id is known gets a digest of their own.
        who = name if construct == config.identity.construct(name) else f"{name} {threads[0].owner}"
        wanted = {place: heard for place, c in hearing.items() if (heard := _heard(c, threads))}
        if not wanted:
            notes.append(_skipped(f"No notifier is set up for {name}, so it was not reminded"))
        for place, heard in wanted.items():
            if not reminded.claim(who, place):
                had = f"{name} has had today's reminder ({place.channel or place.plugin})"
                notes.append(_skipped(had, place.plugin))
                continue
            told = [privacy.thread_for(found[place], thread) for thread in heard]
            call = partial(plugins.remind, place.plugin, construct, told, found[place])
            answer = _patiently(call, PATIENCE)
            if _reached_nobody(answer):
                reminded.release(who, place)
            notes += _notes(answer)
    return notes


def _by_construct(
    threads: Iterable[ThreadDetail], identity: Identity
) -> dict[Construct, list[ThreadDetail]]:
    """Who owes each response, the longest overdue first. `human` is the sender's operator."""
    owed: dict[Construct, list[ThreadDetail]] = {}
    for thread in sorted(threads, key=lambda thread: thread.overdue_since or thread.created_at):
        if name := thread.sender if thread.to == HUMAN else thread.to:
            owed.setdefault(in_person(name, thread, identity), []).append(thread)
    return owed


def _heard(channel: Channel | None, threads: Sequence[ThreadDetail]) -> list[ThreadDetail]:
    return [t for t in threads if not channel or hears_for(channel, t.to, t)]


def _patiently(
    call: Callable[[], Answer[Delivery | Retry]], patience: float
) -> Answer[Delivery | Retry]:
    """Call again for as long as the service asks for no more time than there is."""
    for _ in range(MOST_TRIES):
        retry = retry_in(answer := call())
        if not retry or not 0 < retry.after <= patience:
            break
        patience -= retry.after
        clock.sleep(retry.after)
    return answer


def _reached_nobody(answer: Answer[Delivery | Retry]) -> bool:
    """A plugin that raised or said nothing may have delivered it."""
    states = {delivery.state for delivery in deliveries(answer)}
    return bool(answer.items) and states <= {"failed", "skipped"}


def _notes(answer: Answer[Delivery | Retry]) -> list[Notification]:
    return [Notification(answer.plugin, "", *delivery) for delivery in deliveries(answer)]


def _skipped(why: str, plugin: str = "") -> Notification:
    return Notification(plugin, "", "skipped", why)
