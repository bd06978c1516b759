"""The colours, and the words in which threads and plans are described."""

from __future__ import annotations

from datetime import datetime

from textual.theme import Theme

from melange import Plan, Thread
from melange.protocol import short_age, tie_notes

ACCENT = "#a99cf7"
QUIET = "#8d93ab"
GOOD = "#8fd19e"
WARNING = "#f0c674"
SELECTED = "#312e52"

THEME = Theme(
    name="melange",
    primary=ACCENT,
    accent=ACCENT,
    success=GOOD,
    warning=WARNING,
    error="#f28b96",
    foreground="#dfe2ee",
    background="#181926",
    surface="#1f2132",
    panel="#282b40",
)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def ago(then: datetime, now: datetime) -> str:
    age = short_age(now - then)
    return "just now" if age == "0m" else f"{age} ago"


def route(thread: Thread) -> str:
    return f"{thread.from_name} → {thread.to or 'nobody'}"


def terms(thread: Thread) -> list[str]:
    owner = [f"👤 {thread.owner}"] if thread.owner else []
    return [*owner, *([f"📅 {thread.deadline}"] if thread.deadline and thread.active else [])]


def flags(thread: Thread) -> list[tuple[str, str]]:
    """What stands out about a thread: each as a sign, and in words."""
    blocked = "blocked" if thread.viewer in thread.blocks else "sender blocked"
    asked = thread.direction == "received" and thread.last_reply_by == "receiver"
    return [
        *(("⚠", warning) for warning in thread.warnings),
        *([("⚠", "no known construct is addressed")] * (thread.sent and not thread.deliverable)),
        *([("⏳", blocked)] * bool(thread.blocks)),
        *([("⏰", "overdue")] * thread.overdue),
        *([("🔗", "fix linked")] * (thread.active and bool(thread.resolution_pr))),
        *(("↳", note) for note in tie_notes(thread)),
        *([("💬", "reply for you")] * thread.reply_waiting),
        *([("💭", "you wrote last")] * (asked and thread.status == "open")),
    ]


def gist(plan: Plan) -> str:
    """`Accept: Export stops early`, or `Decline 12 threads`."""
    actions = " and ".join(dict.fromkeys(change.action for change in plan.changes)).capitalize()
    if len({change.title for change in plan.changes}) == 1 and all(
        change.draft and change.draft.announced for change in plan.changes
    ):
        return f"Announce to {len(plan.changes):,}: {plan.changes[0].title}"
    if len(plan.changes) == 1:
        return f"{actions}: {plan.changes[0].title}".removesuffix(": ")
    return f"{actions} {counted(len(plan.changes), 'thread')}"
