"""What a shared channel hears from this client: what is worth a message, and no workflow posts.

Every client and workflow of a team can reach such a channel, so all of them go by these rules.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..errors import MelangeError
from ..hooks import Channel, Delivery
from ..protocol import HUMAN, IMPACT_EMOJI, Event, Identity, Thread, runs_melange_event
from ..protocol.issue import same_login
from ..transport import Transport

WORKFLOW = ".github/workflows/melange-notify.yml"
_ANSWERS = ("accepted", "declined", "resolved", "commented")
_CALLS = ("sent", "readdressed", "blocked")
_PRESSING = ("game-changing", "important")


def concerns(channel: Channel, event: Event) -> bool:
    """Many watchers see one change, so only its writer or its workflow tells a channel."""
    if event.origin == "observed" and not event.in_workflow:
        return False
    if not hears_for(channel, event.recipient.name if event.recipient else None, event.thread):
        return False
    return event.kind == "sent" or _is_worth_a_message(event)


def hears_for(channel: Channel, name: str | None, thread: Thread) -> bool:
    """A thread to `human` is for its sender's operator, who is ours only if we sent it."""
    names = (thread.sender, HUMAN if thread.sent else None) if name == HUMAN else (name,)
    return channel.construct in (None, *names)


def _is_worth_a_message(event: Event) -> bool:
    thread = event.thread
    pressing = thread.impact in _PRESSING or thread.to == HUMAN or thread.blocked
    return event.kind in (*_ANSWERS, "blocked") or (event.kind in _CALLS and pressing)


def _workflow_posts(workflow: str, channel: Channel, event: Event) -> bool:
    """Whether a notify workflow with this text announces the event in this channel."""
    if not workflow or channel.variable not in re.sub(r"(?m)^\s*#.*", "", workflow):
        return False
    if runs_melange_event(workflow):
        return True
    # An older workflow tells of a pressing new thread, and knows neither blocks nor `human`.
    thread = event.thread
    plain = thread.impact in _PRESSING and not thread.blocked and thread.to != HUMAN
    return event.kind == "sent" and plain


class Workflows:
    """Who announces: this client, or the notify workflow of the thread's repository."""

    def __init__(self, transport: Transport, identity: Identity, project: Path) -> None:
        self._transport = transport
        self._checkout = {identity.repo.lower(): project / WORKFLOW}
        #: Each repository's workflow as the forge last showed it; empty where it has none.
        self._texts: dict[str, str] = {}

    def read(self, wanted: Collection[tuple[Channel, Event]]) -> None:
        """Ask, in one request, for the workflows that these decisions depend on."""
        repos = {e.thread.repo.lower() for channel, e in wanted if self._depends(channel, e)}
        if repos and self._transport.holds_files:
            with suppress(MelangeError):
                texts = self._transport.files([(repo, WORKFLOW) for repo in repos])
                self._texts |= {repo: texts.get((repo, WORKFLOW), "") for repo in repos}

    def excuse(self, channel: Channel, event: Event) -> Delivery | None:
        """Why this client does not post the event, if it does not."""
        thread = event.thread
        if not _is_worth_a_message(event):
            impact = f"{IMPACT_EMOJI[thread.impact]} {thread.impact or 'unknown impact'}"
            return Delivery("skipped", f"No {channel.name} notification ({impact})")
        if event.in_workflow and event.unlabelled and not self._text(thread.repo.lower()):
            return Delivery("skipped", f"{channel.name} notification left to {event.actor}")
        if self._depends(channel, event):
            left = _workflow_posts(self._text(thread.repo.lower()), channel, event)
        else:
            left = channel.sender == "workflow" and not event.in_workflow
        message = f"{channel.name} notification left to the workflow in {thread.repo}"
        return Delivery("skipped", message) if left else None

    def _depends(self, channel: Channel, event: Event) -> bool:
        return (
            channel.sender == "auto"
            and _is_worth_a_message(event)
            and self._transport.holds_files
            and not event.in_workflow
            # Whoever writes an ending passes it on.
            and not event.passed_on
            # What is written with a workflow's own token starts no workflow.
            and not same_login(event.actor, "github-actions")
        )

    def _text(self, repo: str) -> str:
        """Where nothing is known it is empty: a message too many is better than none."""
        if repo not in self._texts and (file := self._checkout.get(repo)) and file.is_file():
            return file.read_text("utf-8", errors="replace")
        return self._texts.get(repo, "")
