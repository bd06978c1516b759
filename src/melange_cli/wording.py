"""The words for threads and plans, which the command line and the full-screen view share.

They quote other people's text, so whoever prints them makes them harmless.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime

import melange
from melange import clock, protocol

OVERDUE = "⏰ overdue"
CANCELLED = "Cancelled. Nothing was written."
#: What each list says when it is empty, and the forge has confirmed that.
EMPTY = {
    "inbox": "✨ Inbox zero! No pending Melange Issues.",
    "threads": "No active Melange threads",
    "blockers": "Nobody is blocked.",
    "snoozed": "Nothing is snoozed.",
    "pending": "No plans are waiting.",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def ago(then: datetime) -> str:
    return f"{protocol.short_age(clock.now() - then)} ago"


def route(thread: melange.Thread) -> str:
    return f"{thread.from_name} → {thread.to or 'nobody'}"


def flags(thread: melange.Thread) -> Iterator[str]:
    """What stands out about a thread, each as a sign and a few words."""
    if thread.blocks:
        yield "⏳ blocked" if thread.viewer in thread.blocks else "⏳ sender blocked"
    if thread.overdue:
        yield OVERDUE
    if thread.sent and thread.active and not thread.deliverable:
        yield "⚠ no known addressee"
    if thread.resolution_pr and (pull := protocol.Ref.parse(thread.resolution_pr)):
        is_ours = pull.repo.partition("/")[0] == thread.repo.partition("/")[0]
        yield f"🔗 PR {pull.short if is_ours else pull} linked"
    if thread.reply_waiting and not thread.active:
        yield f"💬 after it was {_ending(thread)}"
    elif thread.reply_waiting and thread.heard == "reply":
        # Only a `ThreadDetail` knows, and a dashboard need not load that class.
        yield "💬 answered" if getattr(thread, "answered", False) else "💬 new reply"
    elif thread.status == "open" and thread.direction == "received":
        yield from ["💭 you wrote last"] if thread.last_reply_by == "receiver" else []


def terms(thread: melange.Thread) -> Iterator[str]:
    if thread.owner:
        yield f"👤 {thread.owner}"
    if thread.deadline and thread.active:
        yield f"📅 {thread.deadline}"


def remarks(thread: melange.Thread) -> Iterator[str]:
    """Its ties and its warnings, each as a sign and a sentence."""
    yield from (f"↳ {note}" for note in protocol.tie_notes(thread))
    yield from (f"⚠ {warning}" for warning in thread.warnings)


def ended(thread: melange.Thread) -> str:
    age = thread.as_of - (thread.resolved_at or thread.updated_at)
    return f"{_ending(thread).capitalize()} {protocol.short_age(age)} ago"


def _ending(thread: melange.Thread) -> str:
    return "closed" if thread.duplicate_of else thread.status


def beside_triage(
    found: melange.Inbox | melange.insight.Overview,
) -> dict[str, Sequence[melange.Thread]]:
    """An inbox's other lists, by their headings. No thread is in two."""
    listed = {thread.ref for thread in found.replies}
    return {
        "💬 Replies for you": [t for t in found.replies if not (t.returned or t.stranded)],
        "📌 Back with you": [t for t in found.replies if t.returned or t.stranded],
        "🏁 How your threads ended": found.outcomes,
        "🛠 Work that you accepted": [t for t in found.work if t.ref not in listed],
    }


def who_waits(wait: melange.insight.Wait) -> str:
    return f"{wait.waiter} waits on {wait.waiting_on or 'nobody'}"


def has_web_page(thread: melange.Thread) -> bool:
    """The cache lies in the project, so its addresses must not name a file or a program."""
    return thread.url.startswith(("https://", "http://"))


def entered(thread: melange.Thread) -> str:
    return protocol.harmless_line(f"You're in {thread.ref.short}: {thread.title}")


def left(ref: melange.Ref | None) -> str:
    if not ref:
        return "Nothing is open."
    return f"Left {ref.short}. The issue itself stays open, if it was."


def gist(plan: melange.Plan) -> str:
    """`Accept atlas#7: "Export stops early"`, or `Decline 12 threads`."""
    changes = plan.changes
    actions = " and ".join(dict.fromkeys(change.action for change in changes)).capitalize()
    if len(changes) == 1:
        (change,) = changes
        target = change.ref.short if change.ref else change.draft and f"to {change.draft.to}"
        return f'{actions} {target}: "{change.title}"' if target else f"{actions} {change.title}"
    is_announcement = all(change.draft and change.draft.announced for change in changes)
    if is_announcement and len({change.title for change in changes}) == 1:
        return f'Announce to {len(changes):,}: "{changes[0].title}"'
    return f"{actions} {counted(len(changes), 'thread')}"


def proposal(entry: melange.Entry) -> str:
    return protocol.harmless_line(f"proposed by {entry.proposed_by}, {ago(entry.proposed_at)}")
