"""What a shared channel hears, and from whom.

Whoever writes an event posts it to the channels that they have, and its marker claims those. A
workflow or the poller posts to its own whatever is not claimed. So each hears each event once.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping

from attrs import evolve

from ..hooks import Channel, Delivery
from ..protocol import HUMAN, IMPACT_EMOJI, Event, Identity, Thread

_ALWAYS = ("accepted", "declined", "resolved", "commented", "blocked", "withdrawn", "reopened")
_CALLS = ("sent", "readdressed")
_PRESSING = ("game-changing", "important")
_CLAIM_LENGTH = 4


def address_of(plugin: str, channel: Channel, environ: Mapping[str, str]) -> str:
    """Two people may reach one place under their own logins, so those are no part of it."""
    address = channel.address or environ.get(channel.variable, "").strip()
    return re.sub(r"(?<=://)[^/?#]*@", "", address, count=1) or f"{plugin} {channel.name}"


def digest(address: str, construct: str | None) -> str:
    """Names a destination, and gives nothing of its address away."""
    named = f"{address} {construct}" if construct else address
    return hashlib.sha256(named.encode(errors="replace")).hexdigest()[:16]


def claim(address: str, construct: str | None) -> str:
    return digest(address, construct)[:_CLAIM_LENGTH]


def as_named_now(channel: Channel, identity: Identity) -> Channel:
    """A former name's channel hears what is meant for its successor."""
    return evolve(channel, construct=channel.construct and identity.successor(channel.construct))


def concerns(channel: Channel, address: str, event: Event) -> bool:
    """Many watchers see one change, so only its writer or the automation tells a channel."""
    if event.origin == "observed" and not event.in_workflow:
        return False
    name = event.recipient.name if event.recipient else None
    claims = {claim(address, each) for each in (None, *_listeners(name, event.thread))}
    if not hears_for(channel, name, event.thread) or (
        event.in_workflow and claims & {*event.claims}
    ):
        return False
    return event.kind == "sent" or _is_worth_a_message(event)


def hears_for(channel: Channel, name: str | None, thread: Thread) -> bool:
    return channel.construct in (None, *_listeners(name, thread))


def excuse(channel: Channel, event: Event) -> Delivery | None:
    """Why an event that concerns the channel is not posted, if it is not."""
    thread = event.thread
    if not _is_worth_a_message(event):
        impact = f"{IMPACT_EMOJI[thread.impact]} {thread.impact or 'unknown impact'}"
        return Delivery("skipped", f"No {channel.name} notification ({impact})")
    if channel.sender == "workflow" and not event.in_workflow:
        return Delivery(
            "skipped", f"{channel.name} notification left to the workflow in {thread.repo}"
        )
    return None


def _listeners(name: str | None, thread: Thread) -> tuple[str | None, ...]:
    """A thread to `human` is for its sender's operator, who is ours only if we sent it."""
    return (thread.sender, HUMAN if thread.sent else None) if name == HUMAN else (name,)


def _is_worth_a_message(event: Event) -> bool:
    thread = event.thread
    if event.kind == "amended":
        return event.raised or bool(event.changes.keys() - {"impact"})
    pressing = (
        thread.urgency in _PRESSING or thread.to == HUMAN or thread.blocked or thread.deadline
    )
    return event.kind in _ALWAYS or (event.kind in _CALLS and bool(pressing))
