"""What is said, as plain text that reads well in a chat, a mail and on a phone."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from melange import Event, Thread
from melange.protocol import HOW_TO_ANSWER, IMPACT_EMOJI, harmless_line, lateness, shortened

#: The most threads in one message.
DIGEST = 20
# ntfy takes 4,096 bytes, and twice that as JSON. A line's size is its length as JSON.
_LINE = 180
# Services disagree on markup, and on how to escape it, so its signs give way to look-alikes.
_LOOK_ALIKES = str.maketrans("<>[]*`~|\\", "‹›⟦⟧∗ʼ∼∣∖")  # noqa: RUF001
_UNDERSCORE = re.compile(r"(?<![^\W_])_|_(?![^\W_])")


class Message(NamedTuple):
    title: str
    lines: Sequence[str]
    #: What the user is told that it was about.
    about: str
    #: A thread's address on the forge.
    link: str = ""

    def texts(self, *, verbatim: bool) -> tuple[str, str]:
        """The title and body. Unless the service shows text verbatim, none of it can act."""
        title, body = self.title, "\n".join(self.lines)
        if not verbatim:
            title, body = _inert(title), _inert(body)
        return title, f"{body}\n{self.link}" if re.fullmatch(r"https?://\S+", self.link) else body


def about_events(events: Sequence[Event]) -> Message:
    if events[1:]:
        lines = [_row(event.summary, event.thread) for event in events]
        said = {event.text for event in events}
        shared = [] if len(said) > 1 else _quoted("Message", said.pop(), 200)
        return Message(f"Melange: {len(events)} threads", [*lines, *shared], "a line in a digest")
    event, thread = events[0], events[0].thread
    route = f"From {_cut(thread.from_, 100)} to {_cut(thread.to or 'nobody', 50)}"
    lines = [f"{route}: {thread.impact or 'unknown impact'}, {thread.intent}"]
    if event.kind in ("sent", "readdressed", "blocked"):
        lines += ["⏳ The sender is blocked"] * thread.blocked
        lines += _quoted("Experience", thread.experience, 200)
        lines += _quoted("Request", thread.request, 150)
        lines += [HOW_TO_ANSWER.replace("`", "")] * thread.url.startswith("http")
    else:
        lines += [f"{event.summary} by {_cut(event.actor, 60)}"] * bool(event.actor)
        lines += _quoted("Message", event.text, 200)
    lines += [f"⚠ {_cut(warning, 100)}" for warning in thread.warnings[:2]]
    return Message(_row(event.summary, thread), lines, event.kind, thread.url)


def plan_waiting(construct: str, plan_id: str, proposed_by: str) -> Message:
    line = f"{_cut(proposed_by, 100)} proposed plan {plan_id}. To read it, run: melange pending"
    return Message(f"📝 A plan waits for approval in {construct}", [line], "a plan is waiting")


def reminder(construct: str, threads: Sequence[Thread]) -> Message:
    lines = [_row(lateness(thread), thread) for thread in threads[:DIGEST]]
    lines += [f"… and {len(threads) - DIGEST} more"] if threads[DIGEST:] else []
    name = _cut(construct, 50)
    return Message(f"⏰ Overdue for {name} ({len(threads)})", lines, f"a reminder for {name}")


def _row(heading: str, thread: Thread) -> str:
    lead = f"{IMPACT_EMOJI[thread.impact]} {heading}: {thread.ref.short}"
    rows = (f"{lead} {_cut(thread.title, length)}" for length in range(_LINE, 0, -1))
    return next((row for row in rows if len(json.dumps(_inert(row))) <= _LINE), lead)


def _quoted(name: str, text: str, characters: int) -> list[str]:
    """After our own word and on one line, no text starts a heading, a list or a command."""
    return [f"{name}: {_cut(text, characters)}"] if text.strip() else []


def _cut(text: str, characters: int) -> str:
    return shortened(harmless_line(text), characters)


def _inert(text: str) -> str:
    text = _UNDERSCORE.sub("\N{FULLWIDTH LOW LINE}", text.translate(_LOOK_ALIKES))
    return text.replace("@", "@\N{ZERO WIDTH SPACE}")
