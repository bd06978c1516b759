"""Where notifications go, and what a shared channel hears.

Whoever writes an event posts it to the channels that they have, and its marker claims those. A
workflow or the poller posts to its own whatever is not claimed. So each hears each event once.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from attrs import evolve, field, fields, frozen

from ..config.settings import Config
from ..errors import MelangeError
from ..hooks import Channel, Delivery
from ..plugins import Plugins
from ..protocol import HUMAN, IMPACT_EMOJI, Event, Thread, ThreadDetail
from ..protocol.audience import exposure
from ..transport import Repository, Transport
from .calls import Notification

_ALWAYS = ("accepted", "declined", "resolved", "commented", "blocked", "withdrawn", "reopened")
_CALLS = ("sent", "readdressed")
_PRESSING = ("game-changing", "important")
_CLAIM_LENGTH = 4


@frozen
class Destination:
    """A notifier, or one of the channels that it declares."""

    plugin: str
    channel: Channel | None = None
    address: str = field(default="", repr=False)
    #: Whose events it is for. A former name's channel hears what is meant for its successor.
    construct: str | None = None

    @property
    def name(self) -> str:
        return self.channel.name if self.channel else ""

    @property
    def digest(self) -> str:
        """Its name in the outbox, which gives nothing of its address away."""
        return _digest(self.address, self.channel.construct) if self.channel else ""

    def claim(self, construct: str | None) -> str:
        """Two people may reach one place under their own logins, so those are no part of it."""
        place = re.sub(r"(?<=://)[^/?#]*@", "", self.address, count=1)
        return _digest(place, construct)[:_CLAIM_LENGTH]

    def hears_for(self, name: str | None, thread: Thread) -> bool:
        return self.construct in (None, *_listeners(name, thread))

    def concerns(self, event: Event) -> bool:
        """Many watchers see one change, so only its writer or the automation tells a channel."""
        if not self.channel:
            return True
        name = event.recipient.name if event.recipient else None
        if event.in_workflow:
            claims = map(self.claim, (None, *_listeners(name, event.thread)))
            ours = set(event.claims).isdisjoint(claims)
        else:
            ours = event.origin != "observed"
        matters = event.kind == "sent" or _is_worth_a_message(event)
        return ours and matters and self.hears_for(name, event.thread)

    def excuse(self, event: Event) -> Delivery | None:
        """Why an event that concerns it is not posted, if it is not."""
        thread = event.thread
        if self.channel and not _is_worth_a_message(event):
            impact = f"{IMPACT_EMOJI[thread.impact]} {thread.impact or 'unknown impact'}"
            return Delivery("skipped", f"No {self.name} notification ({impact})")
        if self.channel and self.channel.sender == "workflow" and not event.in_workflow:
            why = f"{self.name} notification left to the workflow in {thread.repo}"
            return Delivery("skipped", why)
        return None


class Privacy:
    """Keeps a private thread's words from channels. Each notifier is called through it."""

    def __init__(self, config: Config, transport: Transport) -> None:
        self._transport = transport
        self._channels_may_hear = config.core.notify_private_text
        self._repos: dict[str, Repository] = {}

    def learn(self, repos: Mapping[str, Repository]) -> None:
        """Take note of a look that the command has just made anyway."""
        self._repos |= repos

    def look_up(self, threads: Iterable[Thread]) -> None:
        """Ask the forge about the other repositories. If it fails, they count as private."""
        if unknown := {thread.repo.lower() for thread in threads} - self._repos.keys():
            with suppress(MelangeError):
                self.learn(self._transport.look(unknown).repos)

    def thread_for(self, channel: Channel | None, thread: ThreadDetail) -> ThreadDetail:
        if not self._withholds(channel, thread):
            return thread
        summary = {field.name: getattr(thread, field.name) for field in fields(Thread)}
        # A warning may quote what the thread claims, and a key may be made from its title.
        bare = evolve(ThreadDetail(**summary), warnings=(), key=None, text_hash=None)
        return evolve(bare, title="(private)")

    def event_for(self, channel: Channel | None, event: Event) -> Event:
        # What is passed on to a duplicate's sender is in Melange's own words.
        silent = self._withholds(channel, event.thread) and not event.passed_on
        return evolve(
            event,
            thread=self.thread_for(channel, event.thread),
            text="" if silent else event.text,
            private=self._is_private(event.thread),
        )

    def _withholds(self, channel: Channel | None, thread: Thread) -> bool:
        return bool(channel) and not self._channels_may_hear and self._is_private(thread)

    def _is_private(self, thread: Thread) -> bool:
        return exposure(thread.repo, None, self._repos) is not None


def destinations(
    config: Config, plugins: Plugins, names: Iterable[str]
) -> tuple[list[Destination], list[Notification]]:
    """These plugins' channels, each once, and a note for each that could not name its own."""
    declared = {answer.plugin: answer for answer in plugins.channels()}
    found: dict[tuple[str, str], Destination] = {}
    notes = []
    for plugin in names:
        if not (answer := declared.get(plugin)):
            found[plugin, ""] = Destination(plugin)
            continue
        if answer.problem:
            notes.append(Notification(plugin, "", "failed", answer.complaint))
        for channel in answer.items:
            address = channel.address or config.environ.get(channel.variable, "").strip()
            construct = channel.construct and config.identity.successor(channel.construct)
            place = Destination(plugin, channel, address or f"{plugin} {channel.name}", construct)
            found.setdefault((plugin, place.digest), place)
    return list(found.values()), notes


def _digest(address: str, construct: str | None) -> str:
    named = f"{address} {construct}" if construct else address
    return hashlib.sha256(named.encode(errors="replace")).hexdigest()[:16]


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
