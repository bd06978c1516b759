"""One thread: in brief for triage, or whole."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime

from click import style

from melange import ThreadDetail
from melange.protocol import IMPACT_EMOJI, Happening, Reply, harmless_line, short_age

from .. import wording
from ..terminal import colour_of
from .cells import window, wrapped

_WIDEST = 88
_LINES_IN_BRIEF = 8
_REPLIES_IN_BRIEF = 2


def card(
    thread: ThreadDetail,
    width: int = 0,
    *,
    whole: bool = True,
    place: str = "",
    notes: Iterable[str] = (),
) -> Iterator[str]:
    width = width or window(_WIDEST)
    heading = f"── {harmless_line(thread.ref.short)} {place}".rstrip() + " "
    yield style(heading.ljust(width, "─"), dim=True)
    title = f"{IMPACT_EMOJI[thread.impact]} {harmless_line(thread.title)}"
    yield from (style(line, bold=True) for line in wrapped(title, width))
    yield from ("", *_facts(thread, width, whole=whole))
    for mark in (*wording.flags(thread), *wording.remarks(thread), *(f"💡 {n}" for n in notes)):
        yield from _marked(mark, width, colour_of(mark))

    texts = {"Experience": thread.experience, "Request": thread.request}
    rest = {"Evidence": thread.evidence, "Reasoning": thread.reasoning}
    texts |= (rest if whole else {}) | {"Other text": thread.extra}
    for name in filter(texts.get, texts):
        yield from ("", style(name, fg="cyan"), *_quoted(texts[name], width, whole=whole))

    history = _history(thread) if whole else [r for r in thread.conversation if not r.bookkeeping]
    shown = history if whole else history[-_REPLIES_IN_BRIEF:]
    for each in shown:
        yield from ("", *_marked(_doer(each, thread), width, "cyan" if each.side else "yellow"))
        if isinstance(each, Reply):
            yield from _quoted(each.text, width, whole=whole)
            if each.objection:
                yield from _marked(f"⚠ This {each.objection}", width, "yellow")

    unseen = [name.lower() for name, text in rest.items() if text and not whole]
    if more := len(history) - len(shown):
        unseen.append(wording.counted(more, "earlier comment"))
    if unseen:
        yield from ("", style(f"Type m for more: {', '.join(unseen)}", dim=True))


def _facts(thread: ThreadDetail, width: int, *, whole: bool) -> Iterator[str]:
    facts = {
        "From": f"{thread.from_}, {short_age(thread.age)} ago",
        "To": (whole or thread.sent) and (thread.to or "nobody"),
        "Impact": thread.impact or "unknown",
        "Intent": thread.intent,
        "Status": (whole or thread.status != "open") and thread.status,
        "Owner": thread.owner,
        "Due": thread.deadline,
        "Key": whole and thread.key,
        "Link": whole and thread.url,
    }
    for name, value in facts.items():
        text = harmless_line(str(value or ""))
        # A link that is broken cannot be followed.
        for place, line in enumerate([text] if name == "Link" else wrapped(text, width - 8)):
            if line:
                yield style(("" if place else f"{name}:").ljust(8), dim=True) + line


def _history(thread: ThreadDetail) -> list[Reply | Happening]:
    """Each comment under its own author, and what else was done, oldest first."""
    told: list[Reply | Happening] = []
    for each in thread.happenings[1:]:
        # One person's comment may tell of what another did by hand.
        if not each.reply or each.reply.author != each.actor:
            told.append(each)
        if each.reply:
            told.append(each.reply)
    return sorted(told, key=_time)


def _time(entry: Reply | Happening) -> datetime:
    return entry.created_at if isinstance(entry, Reply) else entry.at


def _doer(entry: Reply | Happening, thread: ThreadDetail) -> str:
    sides = {"sender": thread.from_name, "receiver": thread.to, None: "outsider"}
    side = f" ({name})" if (name := sides.get(entry.side, entry.construct)) else ""
    when = f"{short_age(thread.as_of - _time(entry))} ago"
    if isinstance(entry, Reply):
        return f"💬 {entry.author}{side}, {when}{', hidden by a maintainer' * entry.hidden}"
    changes = "".join(f", {name} {value or 'removed'}" for name, value in entry.terms.items())
    return f"• {entry.actor or 'someone'}{side}, {when}: {entry.kind}{changes}"


def _marked(line: str, width: int, colour: str | None) -> Iterator[str]:
    """A line that starts with a sign, and goes on clear of it."""
    for place, piece in enumerate(wrapped(harmless_line(line), width - 2)):
        yield style(f"  {piece}" if place else piece, fg=colour)


def _quoted(text: str, width: int, *, whole: bool) -> Iterator[str]:
    """Behind a bar, no line of a text can pose as a line of the card."""
    lines = list(wrapped(text, width - 2))
    shown = lines if whole or len(lines) <= _LINES_IN_BRIEF + 1 else lines[:_LINES_IN_BRIEF]
    yield from (f"{style('│', dim=True)} {line}".rstrip() for line in shown)
    if more := len(lines) - len(shown):
        yield style(f"… type m for {more} more lines", dim=True)
