"""What a channel may hear of a thread that not everyone can read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress

from attrs import evolve, fields

from ..errors import MelangeError
from ..hooks import Channel
from ..protocol import Event, Thread, ThreadDetail
from ..protocol.audience import exposure
from ..transport import Repository, Transport


class Privacy:
    """For one command. Each notifier is called through it, so that none can forget."""

    def __init__(self, transport: Transport, *, channels_may_hear: bool) -> None:
        self._transport = transport
        self._channels_may_hear = channels_may_hear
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
