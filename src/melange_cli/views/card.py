"""One thread: in brief for triage, or whole."""

from __future__ import annotations

from collections.abc import Iterator

from click import style

from melange import ThreadDetail
from melange.protocol import IMPACT_EMOJI, Reply, harmless_line, short_age

from .. import wording
from ..terminal import coloured
from .cells import window, wrapped

_WIDEST = 88
_LINES_IN_BRIEF = 8
_REPLIES_IN_BRIEF = 2


def card(thread: ThreadDetail, *, whole: bool, place: str = "") -> list[str]:
    width = window(_WIDEST)
    heading = f"── {harmless_line(thread.ref.short)} {place}".rstrip() + " "
    lines = [style(heading.ljust(width, "─"), dim=True)]
    title = f"{IMPACT_EMOJI[thread.impact]} {harmless_line(thread.title)}"
    lines += [style(line, bold=True) for line in wrapped(title, width)]
    lines += ["", *_facts(thread, whole=whole)]

    texts = {"Experience": thread.experience, "Request": thread.request}
    rest = {"Evidence": thread.evidence, "Reasoning": thread.reasoning}
    texts |= (rest if whole else {}) | {"Other text": thread.extra}
    replies = [reply for reply in thread.conversation if whole or not reply.bookkeeping]
    shown = replies if whole else replies[-_REPLIES_IN_BRIEF:]
    sections = [(name, text) for name, text in texts.items() if text]
    for name, text in sections:
        lines += ["", style(name, fg="cyan"), *_quoted(text, width, whole=whole)]
    for reply in shown:
        lines += ["", style(_speaker(reply, thread), fg="cyan")]
        lines += _quoted(reply.text, width, whole=whole)
        if reply.objection:
            objection = wrapped(harmless_line(f"⚠ This {reply.objection}"), width)
            lines += [style(line, fg="yellow") for line in objection]

    unseen = [name.lower() for name, text in rest.items() if text and not whole]
    unseen += (
        [wording.counted(more, "earlier comment")] if (more := len(replies) - len(shown)) else []
    )
    if unseen:
        lines += ["", style(f"Type m for more: {', '.join(unseen)}", dim=True)]
    return lines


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
    for line in (*wording.flags(thread), *wording.remarks(thread)):
        yield coloured(harmless_line(line))


def _speaker(reply: Reply, thread: ThreadDetail) -> str:
    sides = {"sender": thread.from_name, "receiver": thread.to, None: "outsider"}
    who = sides.get(reply.side, reply.construct)
    age = short_age(thread.as_of - reply.created_at)
    hidden = ", hidden by a maintainer" if reply.hidden else ""
    return harmless_line(f"💬 {reply.author}{f' ({who})' if who else ''}, {age} ago{hidden}")


def _quoted(text: str, width: int, *, whole: bool) -> Iterator[str]:
    """Behind a bar, no line of a text can pose as a line of the card."""
    lines = list(wrapped(text, width - 2))
    shown = lines if whole or len(lines) <= _LINES_IN_BRIEF + 1 else lines[:_LINES_IN_BRIEF]
    yield from (f"{style('│', dim=True)} {line}".rstrip() for line in shown)
    if more := len(lines) - len(shown):
        yield style(f"… type m for {more} more lines", dim=True)
