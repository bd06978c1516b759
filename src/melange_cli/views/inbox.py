"""The inbox's lists."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import reduce

from click import style

from melange import Inbox, Ref, Thread, ThreadDetail
from melange.protocol import IMPACT_EMOJI, Snooze, harmless_line, outcome_of, short_age, tie_notes

from .cells import cut, packed, window

OVERDUE = "⏰ overdue"
_LONGEST_REASON = 200


def inbox_lines(inbox: Inbox, title: str) -> Iterator[str]:
    snoozes = {each.ref: each for each in inbox.snoozes}
    back = [thread for thread in inbox.replies if thread.returned or thread.stranded]
    replies = [thread for thread in inbox.replies if thread not in back]
    work = [thread for thread in inbox.work if thread not in inbox.replies]
    lists = {
        f"{harmless_line(title)} ({counted(len(inbox), 'issue')})": inbox.threads,
        f"💬 Replies for you ({len(replies)})": replies,
        f"📌 Back with you ({len(back)})": back,
        f"🏁 How your threads ended ({len(inbox.outcomes)})": inbox.outcomes,
        f"🛠 Work that you accepted ({len(work)})": work,
    }
    for place, heading in enumerate(filter(lists.get, lists)):
        yield from [""] if place else []
        yield from (style(heading, bold=True), "")
        for thread in lists[heading]:
            yield from _row(thread, snoozes.get(thread.ref))


def _row(thread: ThreadDetail, snooze: Snooze | None) -> Iterator[str]:
    name = harmless_line(thread.ref.short)
    route = harmless_line(f"{thread.from_name} → {thread.to or '?'}")
    head = f"{IMPACT_EMOJI[thread.urgency]} {name} [{thread.urgency or 'unknown'}] {route}:"
    marks = [*_marks(thread), *([f"💤 {until_when(snooze)}"] if snooze else [])]
    parts = [*f'{head} "{harmless_line(thread.title)}"'.split(), *marks]
    # In a pipe, a thread stays on one line.
    width = window(sys.maxsize) - 3 if sys.stdout.isatty() else sys.maxsize
    first, *rest = packed(parts, " ", width)
    for line in (first.replace(name, style(name, bold=True), 1), *(f"   {more}" for more in rest)):
        yield reduce(_coloured, marks, line)
    if outcome := outcome_of(thread):
        ended = f"{thread.status.capitalize()} {short_age(thread.as_of - outcome.at)} ago"
        reason = cut(harmless_line(outcome.text), _LONGEST_REASON)
        words = f"{ended}: {reason}" if reason else ended
        yield from (f"   {line}" for line in packed(words.split(), " ", width))
    for note in () if outcome and thread.duplicate_of else tie_notes(thread):
        yield from (f"   {line}" for line in packed(f"↳ {harmless_line(note)}".split(), " ", width))
    # Where no workflow explains it, its author would otherwise think the thread answered.
    vain = [f"{r.author}'s comment {r.objection}" for r in thread.conversation[-1:] if r.objection]
    for warning in (*thread.warnings, *vain):
        yield style(f"   ⚠ {harmless_line(warning)}", fg="yellow")


def _coloured(line: str, mark: str) -> str:
    return line.replace(mark, style(mark, fg="red" if mark == OVERDUE else "yellow"))


def _marks(thread: ThreadDetail) -> Iterator[str]:
    if thread.blocks:
        yield "⏳ blocked" if thread.viewer in thread.blocks else "⏳ sender blocked"
    if thread.overdue:
        yield OVERDUE
    yield from terms(thread)
    if thread.reply_waiting and not thread.active:
        yield f"💬 after it was {'closed' if thread.duplicate_of else thread.status}"
    yield from (f"🔗 {fix}" for fix in linked_fix(thread))
    if thread.sent or thread.status != "open":
        return
    if thread.reply_waiting:
        yield "💬 answered" if thread.answered else "💬 new reply"
    elif thread.last_reply_by == "receiver":
        yield "💭 you wrote last"


def terms(thread: Thread) -> Iterator[str]:
    if thread.owner:
        yield f"👤 {harmless_line(thread.owner)}"
    if thread.deadline and thread.active:
        yield f"📅 {thread.deadline}"


def linked_fix(thread: Thread) -> Iterator[str]:
    if thread.resolution_pr and (pull := Ref.parse(thread.resolution_pr)):
        yield f"PR {pull.short} linked"


def until_when(snooze: Snooze) -> str:
    if snooze.until:
        return f"until {snooze.until.astimezone():%a %d %b %H:%M}, or new activity"
    return "until new activity"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
