"""What Discord is told. A thread's text goes only into the embed, where it cannot ping."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from melange import Event, Thread, ThreadDetail
from melange.protocol import (
    HOW_TO_ANSWER,
    HUMAN,
    IMPACT_EMOJI,
    Construct,
    harmless,
    harmless_line,
    lateness,
    shortened,
)

Message = dict[str, Any]

#: The most events in one message. Each then has room for a link and a title.
DIGEST = 25

_LONGEST_DESCRIPTION = 4096
_GREY = 0x95A5A6
_IMPACT_COLOURS = {"game-changing": 15158332, "important": 16776960, "nice-to-have": 3066993}
_CALLS = {"sent": "New thread", "readdressed": "Thread readdressed", "blocked": "Thread blocked"}
_ANSWERS = {
    "accepted": ("✅", 0x0E8A16),
    "declined": ("🚫", 0x6A737D),
    "resolved": ("🎉", 0x7B68EE),
    "commented": ("💬", 0x0052CC),
    "withdrawn": ("↩️", 0x6A737D),
    "reopened": ("🔁", 0xFBCA04),
    "amended": ("✏️", 0xFBCA04),
}
_BLOCKED = "⏳ Sender is blocked waiting for response"
# What could open a masked link, a mention, a spoiler, a heading or other formatting.
_MARKUP = re.compile(r"https?://[\w./:#?=&%~+-]+|([\\*_~`|\[\]<>]|^[#-])", re.MULTILINE)


def message_for(events: Sequence[Event]) -> Message:
    """One message, which pings everyone whom a message for each event would."""
    embed = _digest(events) if events[1:] else _single(events[0])
    here = any(_is_urgent(event) and not _ping(event) for event in events)
    return _message(embed, [*map(_ping, events)], here=here)


def about(events: Sequence[Event]) -> str:
    """What the user is told that the message was about."""
    kind, thread = events[0].kind, events[0].thread
    if events[1:] or kind != "sent":
        return "a line in a digest" if events[1:] else kind
    impact = f"{IMPACT_EMOJI[thread.impact]} {thread.impact or 'unknown impact'}"
    return "🙋 human" if thread.to == HUMAN else impact


def plan_waiting(construct: str, plan_id: str, proposed_by: str, ping: str | None) -> Message:
    embed = {
        "title": f"📝 A plan waits for approval in {construct}",
        "description": f"Proposed by {_line(proposed_by, 100)}. Run `melange pending` to read it.",
        "color": _GREY,
        "footer": {"text": f"Melange Protocol • plan {plan_id}"},
    }
    return _message(embed, [ping])


def reminder(construct: Construct, threads: Sequence[Thread]) -> Message:
    shown = threads[:DIGEST]
    lines = (_row(lateness(t), t, len(shown), blocked=t.blocked) for t in shown)
    more = f" • and {len(threads) - DIGEST} more in `melange inbox`" if threads[DIGEST:] else ""
    name = shortened(harmless_line(construct.name), 60)
    embed = {
        "author": {"name": f"⏰ Overdue for {name} ({len(threads)})"},
        "description": "\n".join(lines),
        "color": _GREY,
        "footer": {"text": f"Melange Protocol{more}"},
    }
    return _message(embed, [construct.discord_id])


def _ping(event: Event) -> str | None:
    return None if event.thread.outside or not event.recipient else event.recipient.discord_id


def _is_urgent(event: Event) -> bool:
    thread = event.thread
    new = event.kind in ("sent", "readdressed") and thread.impact == "game-changing"
    return new and not thread.outside and thread.to != HUMAN


def _message(embed: Message, pings: Sequence[str | None], *, here: bool = False) -> Message:
    # An id of more than 64 bits would have the whole message refused.
    users = list(dict.fromkeys(ping for ping in pings if ping and int(ping) < 2**64))
    mentions = [*(f"<@{user}>" for user in users), *["@here"] * here]
    allowed = {"parse": ["everyone"] * here} | ({"users": users} if users else {})
    message = {"username": "Melange", "embeds": [embed], "allowed_mentions": allowed}
    return message | {"content": " ".join(mentions)} if mentions else message


def _single(event: Event) -> Message:
    thread, heading = event.thread, _heading(event)
    if event.kind in _ANSWERS:
        pull = thread.resolution_pr if event.kind == "resolved" else None
        said = _text(event.text or (f"Resolved via {pull}" if pull else ""), 200)
        heading, colour, fields = heading + _by(event.actor), _ANSWERS[event.kind][1], []
    else:
        said = _BLOCKED if _is_blocked(event) else ""
        colour, fields = _IMPACT_COLOURS.get(thread.impact or "", _GREY), _fields(thread)
    warnings = [f"⚠ {_line(warning, 200)}" for warning in thread.warnings[:3]]
    embed = {
        "author": {"name": heading},
        "title": _fitted(f"{IMPACT_EMOJI[thread.impact]} {harmless_line(thread.title)}", 256),
        "description": "\n".join(filter(None, (said, *warnings))),
        # Discord refuses a link to anything but the web, such as a local forge's.
        "url": thread.url if re.fullmatch(r"https?://\S+", thread.url) else "",
        "footer": {"text": f"Melange Protocol • {thread.ref.short}"},
        "timestamp": thread.created_at.isoformat(),
        "color": colour,
        "fields": fields,
    }
    return {key: value for key, value in embed.items() if value}


def _heading(event: Event) -> str:
    if event.kind in _ANSWERS:
        return f"{_ANSWERS[event.kind][0]} {shortened(harmless_line(event.summary), 100)}"
    return "🙋 A question for a human" if event.thread.to == HUMAN else _CALLS[event.kind]


def _is_blocked(event: Event) -> bool:
    return event.kind in _CALLS and (event.thread.blocked or event.kind == "blocked")


def _digest(events: Sequence[Event]) -> Message:
    """One embed with a line for each event. What they all share is said once."""
    lines = (_row(_heading(e), e.thread, len(events), blocked=_is_blocked(e)) for e in events)
    by = _shared([event.actor for event in events])
    said = _text(_shared([event.text for event in events]), 200)
    return {
        "author": {"name": f"{len(events)} threads{_by(by)}"},
        "description": "\n".join(lines),
        "fields": [{"name": "Message", "value": said}] if said else [],
        "color": _GREY,
        "footer": {"text": "Melange Protocol"},
    }


def _shared(texts: Sequence[str]) -> str:
    return texts[0] if len(set(texts)) == 1 else ""


def _row(heading: str, thread: Thread, rows: int, *, blocked: bool) -> str:
    room = _LONGEST_DESCRIPTION // rows - 1
    signs = IMPACT_EMOJI[thread.impact] + "⏳" * blocked + "⚠" * bool(thread.warnings)
    lead, name = f"{_fitted(heading, 40)} {signs}", _fitted(thread.ref.short, 60)
    linked = f"{lead} [{name}]({thread.url})"
    fits = re.fullmatch(r"https?://[^\s()]+", thread.url) and _units(linked) + 20 < room
    start = linked if fits else f"{lead} {name}"
    return f"{start} {_fitted(harmless_line(thread.title), min(256, room - _units(start) - 1))}"


def _by(actor: str) -> str:
    return f" by {shortened(harmless_line(actor), 60)}" if actor else ""


def _fields(thread: ThreadDetail) -> list[Message]:
    fields = (
        ("From", _line(thread.from_, 150), True),
        ("To", _line(thread.to or "nobody", 100), True),
        ("Intent", thread.intent, True),
        ("Owner", _line(thread.owner or "", 100), True),
        ("Deadline", str(thread.deadline or ""), True),
        ("Experience", _text(thread.experience, 200), False),
        ("Request", _text(thread.request, 150), False),
        ("Without Melange", HOW_TO_ANSWER if thread.url.startswith("http") else "", False),
    )
    return [{"name": name, "value": text, "inline": short} for name, text, short in fields if text]


def _text(text: str, characters: int) -> str:
    """Escaping at most doubles a text, and so does UTF-16; no character gets both."""
    return _escaped(shortened(harmless(text).strip(), characters))


def _line(text: str, characters: int) -> str:
    return _text(harmless_line(text), characters)


def _fitted(text: str, units: int) -> str:
    """Escaped, and within a limit that Discord may count in UTF-16 units."""
    cuts = (_escaped(shortened(text, characters)) for characters in range(units, 0, -1))
    return next(cut for cut in cuts if _units(cut) <= units)


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda match: f"\\{match[1]}" if match[1] else match[0], text)
