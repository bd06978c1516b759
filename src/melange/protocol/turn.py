"""What others have done since the viewer last acted. `Thread.turn` rests on it."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime

from attrs import evolve

from .detail import Happening, ThreadDetail, is_answer
from .history import history_of, is_recorded
from .labels import HUMAN
from .thread import WINDOW
from .undoing import as_it_stands

_ENDINGS = ("declined", "resolved", "withdrawn")


def hearing(thread: ThreadDetail, joined_at: datetime | None = None) -> ThreadDetail:
    """The thread with its `heard`. A duplicate's sender is a party from `joined_at` on."""
    news = [each for each in _since_own_deed(thread) if not joined_at or at_of(each) >= joined_at]
    replies = [each for each in news if each.reply and is_answer(each.reply)]
    if ending := next((each for each in news if _ends(each, thread)), None):
        # Whoever closes an issue on the forge's page gives the reason in a comment of its own.
        later = [each for each in replies if each.kind == "commented"]
        if not later or at_of(later[0]) - ending.at <= WINDOW:
            return evolve(thread, heard="ending", heard_at=at_of(ending))
    if replies:
        return evolve(thread, heard="reply", heard_at=at_of(replies[0]))
    return evolve(thread, heard=None, heard_at=None)


def outcome_of(thread: ThreadDetail) -> Happening | None:
    """How others ended a thread, if the viewer has not acted since. `text` is untrusted."""
    if thread.heard != "ending":
        return None
    changes = [
        each for each in reversed(as_it_stands(history_of(thread))) if "status" in each.effect
    ]
    if not (ending := next((each for each in changes if each.kind != "verified"), None)):
        return None
    if thread.tie == "unreadable":
        unread = "You cannot read that thread, so its outcome will not reach you here."
        return evolve(ending, text=f"{ending.text}. {unread}")
    # Whoever closes an issue on the forge's page gives the reason in a comment of its own.
    beside = [
        reply.words
        for reply in thread.conversation
        if reply.author == ending.actor or reply.side == "receiver"
        if is_answer(reply) and not reply.action
        if abs(reply.created_at - ending.at) <= WINDOW
    ]
    said = ending.text and not is_recorded(ending)
    return evolve(ending, text=beside[-1]) if beside and not said else ending


def at_of(happening: Happening) -> datetime:
    """An action's comment may come long after its label."""
    return happening.reply.created_at if happening.reply else happening.at


def _since_own_deed(thread: ThreadDetail) -> Iterator[Happening]:
    """The newest first."""
    own = "sender" if thread.sent else "receiver" if thread.received else None
    for each in reversed(as_it_stands(thread.happenings)[1:]):
        # A merged fix is the receiver's deed. If others recorded it, the receiver has read nothing.
        if each.by_merge and own == "receiver" and each.construct != thread.viewer:
            continue
        side, by = ("receiver", thread.to) if each.by_merge else (each.side, each.construct)
        # After a merger it may be both sides. Only `human` is another than itself.
        if (own and side == own) or (by == thread.viewer and thread.to != HUMAN):
            return
        if each.effect.get("status") not in ("verified", "reopened"):
            yield each


def _ends(happening: Happening, thread: ThreadDetail) -> bool:
    """Whether it is an ending that still stands, and that is the end of the viewer's request."""
    if happening.kind not in _ENDINGS or thread.active or thread.follow_up:
        return False
    if thread.duplicate_of:
        # Its original's ending takes its place, for a sender who can read that.
        return thread.tie in (None, "unreadable")
    # A duplicate of what was withdrawn is back with its receiver.
    return bool(thread.direction) or happening.kind != "withdrawn"
