"""The inbox's two lists."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence

from click import style

from melange import Inbox, Thread
from melange.protocol import IMPACT_EMOJI, harmless_line

from .cells import packed, window

_BLOCKED, OVERDUE = "⏳ sender blocked", "⏰ overdue"


def inbox_lines(
    inbox: Inbox, name: str, senders: Sequence[str], *, accepted: bool
) -> Iterator[str]:
    names = harmless_line(", ".join(senders))
    if inbox:
        title = "✅ Accepted by" if accepted else "📥 Inbox for"
        scope = f" (from: {names})" if names else ""
        yield style(f"{title} {name}{scope} ({counted(len(inbox), 'issue')})", bold=True)
        yield ""
        yield from (line for thread in inbox for line in row(thread))
    if inbox.replies:
        yield from [""] if inbox else []
        yield style(f"💬 Replies for you ({len(inbox.replies)})", bold=True)
        yield ""
        yield from (line for thread in inbox.replies for line in row(thread))


def row(thread: Thread) -> Iterator[str]:
    name = harmless_line(thread.ref.short)
    route = harmless_line(f"{thread.from_name} → {thread.to or '?'}")
    head = f"{IMPACT_EMOJI[thread.impact]} {name} [{thread.impact or 'unknown'}] {route}:"
    parts = f'{head} "{harmless_line(thread.title)}"'.split()
    parts += [_BLOCKED] if thread.blocked and not thread.sent else []
    parts += [OVERDUE] if thread.overdue else []
    # In a pipe, a thread stays on one line.
    width = window(sys.maxsize) - 3 if sys.stdout.isatty() else sys.maxsize
    first, *rest = packed(parts, " ", width)
    for line in (first.replace(name, style(name, bold=True), 1), *(f"   {more}" for more in rest)):
        marked = line.replace(_BLOCKED, style(_BLOCKED, fg="yellow"))
        yield marked.replace(OVERDUE, style(OVERDUE, fg="red"))
    for warning in thread.warnings:
        yield style(f"   ⚠ {harmless_line(warning)}", fg="yellow")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
