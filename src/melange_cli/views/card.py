"""One thread: in brief for triage, or whole."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from click import style

from melange import ThreadDetail
from melange.protocol import IMPACT_EMOJI, Happening, harmless_line, short_age

from .. import wording
from ..terminal import coloured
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
    yield from ("", *_facts(thread, whole=whole))
    for mark in (*wording.flags(thread), *wording.remarks(thread), *(f"💡 {n}" for n in notes)):
        yield from _signed(mark, width)

    texts = {"Experience": thread.experience, "Request": thread.request}
    rest = {"Evidence": thread.evidence, "Reasoning": thread.reasoning}
    texts |= (rest if whole else {}) | {"Other text": thread.extra}
    for name in filter(texts.get, texts):
        yield from ("", style(name, fg="cyan"), *_quoted(texts[name], width, whole=whole))

    history = [h for h in thread.happenings[1:] if whole or (h.reply and not h.reply.bookkeeping)]
    shown = history if whole else history[-_REPLIES_IN_BRIEF:]
    for each in shown:
        yield from ("", *_signed(_doer(each, thread), width))
        if reply := each.reply:
            yield from _quoted(reply.text, width, whole=whole)
            yield from _signed(f"⚠ This {reply.objection}", width) if reply.objection else ()

    unseen = [name.lower() for name, text in rest.items() if text and not whole]
    if more := len(history) - len(shown):
        unseen.append(wording.counted(more, "earlier comment"))
    if unseen:
        yield from ("", style(f"Type m for more: {', '.join(unseen)}", dim=True))


def _facts(thread: ThreadDetail, *, whole: bool) -> Iterator[str]:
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
        if value:
            yield f"{style(f'{name}:'.ljust(8), dim=True)}{harmless_line(str(value))}"


def _doer(happening: Happening, thread: ThreadDetail) -> str:
    sides = {"sender": thread.from_name, "receiver": thread.to, None: "outsider"}
    side = sides.get(happening.side, happening.construct)
    who = (happening.actor or "someone") + (f" ({side})" if side else "")
    when = f"{short_age(thread.as_of - happening.at)} ago"
    if reply := happening.reply:
        return f"💬 {who}, {when}{', hidden by a maintainer' * reply.hidden}"
    changes = "".join(f", {name} {value or 'removed'}" for name, value in happening.terms.items())
    return f"• {who}, {when}: {happening.kind}{changes}"


def _signed(line: str, width: int) -> list[str]:
    return coloured("\n  ".join(wrapped(harmless_line(line), width - 2))).split("\n")


def _quoted(text: str, width: int, *, whole: bool) -> Iterator[str]:
    """Behind a bar, no line of a text can pose as a line of the card."""
    lines = list(wrapped(text, width - 2))
    shown = lines if whole or len(lines) <= _LINES_IN_BRIEF + 1 else lines[:_LINES_IN_BRIEF]
    yield from (f"{style('│', dim=True)} {line}".rstrip() for line in shown)
    if more := len(lines) - len(shown):
        yield style(f"… type m for {more} more lines", dim=True)
