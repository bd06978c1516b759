"""What `melange inbox` lists."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from typing import Any

from click import style

from melange import Inbox, Thread, ThreadDetail
from melange.protocol import IMPACT_EMOJI, Snooze, harmless_line, outcome_of, short_age

from .. import wording
from ..terminal import coloured
from ..wording import EMPTY, counted
from .cells import cut, packed, window

_LONGEST_REASON = 200


def inbox_lines(inbox: Inbox, name: str, filters: Mapping[str, Any]) -> Iterator[str]:
    title = "✅ Accepted by" if filters["accepted"] else "📥 Inbox for"
    title = f"{'💤 Snoozed by' if filters['snoozed'] else title} {name}"
    title += f" (from: {', '.join(filters['from_'])})" if filters["from_"] else ""
    others = wording.beside_triage(inbox).items()
    lists = {
        f"{harmless_line(title)} ({counted(len(inbox), 'issue')})": inbox.threads,
        **{f"{heading} ({len(threads)})": threads for heading, threads in others},
    }
    snoozes = {each.ref: each for each in inbox.snoozes}
    for place, heading in enumerate(filter(lists.get, lists)):
        yield from [""] if place else []
        yield from (style(heading, bold=True), "")
        for thread in lists[heading]:
            yield from _row(thread, snoozes.get(thread.ref))
    if not any(lists.values()):
        yield harmless_line(_why_empty(inbox, filters))
    if not filters["snoozed"] and (rest := list(_what_else(inbox))):
        yield from ("", style("\n".join(rest), dim=True))


def until_when(snooze: Snooze) -> str:
    if snooze.until:
        return f"until {snooze.until.astimezone():%a %d %b %H:%M}, or new activity"
    return "until new activity"


def _row(thread: Thread, snooze: Snooze | None) -> Iterator[str]:
    assert isinstance(thread, ThreadDetail)
    name, urgency = harmless_line(thread.ref.short), thread.urgency
    head = f"{IMPACT_EMOJI[urgency]} {name} [{urgency or 'unknown'}] {wording.route(thread)}:"
    asleep = [f"💤 {until_when(snooze)}"] if snooze else []
    marks = [harmless_line(m) for m in (*wording.flags(thread), *wording.terms(thread), *asleep)]
    # In a pipe, a thread stays on one line.
    width = window(sys.maxsize) - 3 if sys.stdout.isatty() else sys.maxsize
    words = harmless_line(f'{head} "{thread.title}"').split()
    row = "\n   ".join(packed([*words, *marks], " ", width))
    for mark in marks:
        row = row.replace(mark, coloured(mark))
    yield row.replace(name, style(name, bold=True), 1)
    for remark in _remarks(thread):
        yield "   " + coloured("\n   ".join(packed(harmless_line(remark).split(), " ", width)))


def _remarks(thread: ThreadDetail) -> Iterator[str]:
    if outcome := outcome_of(thread):
        ended = f"{thread.status.capitalize()} {short_age(thread.as_of - outcome.at)} ago"
        reason = cut(harmless_line(outcome.text), _LONGEST_REASON)
        yield f"{ended}: {reason}" if reason else ended
    # A duplicate's outcome has named its original.
    said = "↳" if outcome and thread.duplicate_of else ()
    yield from (remark for remark in wording.remarks(thread) if not remark.startswith(said))
    # Where no workflow explains it, its author would otherwise think the thread answered.
    for reply in thread.conversation[-1:]:
        if reply.objection:
            yield f"⚠ {reply.author}'s comment {reply.objection}"


def _why_empty(inbox: Inbox, filters: Mapping[str, Any]) -> str:
    narrowed = filters["impact"] or filters["owner"] or filters["older_than"] is not None
    reasons = {
        "Nothing is known to be waiting, but the forge could not confirm that.": not inbox.complete,
        f"No Issues from {', '.join(filters['from_'])}": filters["from_"],
        "No Issues match.": narrowed,
        EMPTY["snoozed"]: filters["snoozed"],
        "Nothing is accepted and unresolved.": filters["accepted"],
        "No Issues to triage.": inbox.pending,
    }
    return next(filter(reasons.get, reasons), EMPTY["inbox"])


def _what_else(inbox: Inbox) -> Iterator[str]:
    if inbox.pending:
        yield f"{counted(inbox.pending, 'plan')} waiting for approval: melange pending"
    if inbox.hidden:
        yield f"{counted(inbox.hidden, 'nice-to-have issue')} hidden; --all shows them."
    if inbox.snoozed:
        yield f"{inbox.snoozed} snoozed; --snoozed shows them."
