"""Which threads an inbox holds, and in what order."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from attrs import evolve, frozen

from .history import history_of, is_recorded, is_senders_own
from .labels import Impact
from .thread import Happening, Thread, ThreadDetail, is_answer
from .timeline import WINDOW

#: For how long the inbox shows how a thread ended.
OUTCOME_STAYS = timedelta(days=14)

_RANK: dict[Impact | None, int] = {"game-changing": 0, "important": 1, None: 2, "nice-to-have": 3}


@frozen
class Filter:
    """Narrows a list. An empty filter keeps everything."""

    #: The other party's whole name: the sender, or the addressee of a sent thread.
    parties: frozenset[str] = frozenset()
    impacts: frozenset[Impact] = frozenset()
    older_than: timedelta | None = None

    def keeps(self, thread: Thread) -> bool:
        sender = thread.from_ if thread.outside else thread.sender
        party = thread.to if thread.sent or thread.followed else sender
        return (
            (not self.parties or (party or "").lower() in self.parties)
            and (not self.impacts or thread.impact in self.impacts)
            and (self.older_than is None or thread.age > self.older_than)
        )


class InboxSelection(NamedTuple):
    threads: list[Thread]
    replies: list[Thread]
    #: How many nice-to-have threads are in neither list.
    hidden: int


def urgency(thread: Thread) -> tuple[bool, int, datetime, str, int]:
    """A sort key: by impact, then oldest first. What is archived comes last."""
    rank = _RANK[thread.impact]
    return thread.archived, rank, thread.created_at, thread.repo.lower(), thread.number


def select_inbox(
    threads: Iterable[Thread], only: Filter, *, everything: bool = False, accepted: bool = False
) -> InboxSelection:
    everything = everything or accepted or "nice-to-have" in only.impacts
    status = "accepted" if accepted else "open"
    listed, replies, hidden = [], [], 0
    unfinished = (t for t in threads if (t.active or t.returned) and only.keeps(t))
    for thread in sorted(unfinished, key=urgency):
        # A duplicate that has returned is closed on the forge, but waits for triage.
        standing = thread.status if thread.active else "open"
        belongs = thread.to == thread.viewer and standing == status
        matters = thread.blocks or thread.returned or thread.impact != "nice-to-have"
        if belongs and (everything or matters):
            listed.append(thread)
        elif thread.reply_waiting or thread.returned:
            replies.append(thread)
        elif belongs:
            hidden += 1
    return InboxSelection(listed, replies, hidden)


def may_be_outcome(thread: Thread) -> bool:
    """As much of `outcome_of` as a summary can tell."""
    if thread.duplicate_of:
        # The original's outcome takes its place, for a sender who can read that.
        return thread.sent and thread.tie in (None, "unreadable")
    if thread.sent:
        return thread.status in ("declined", "resolved")
    return thread.followed and not thread.active and thread.status != "withdrawn"


def outcome_of(thread: ThreadDetail) -> Happening | None:
    """How others ended the viewer's own thread, if it is declined, or fixed and not yet verified.

    So it is for an original that the viewer follows. `text` is their reason, and is untrusted.
    """
    if not may_be_outcome(thread):
        return None
    changes = [each for each in reversed(history_of(thread)) if "status" in each.effect]
    ending = next((each for each in changes if each.kind != "verified"), None)
    if not ending or (thread.sent and is_senders_own(ending)):
        return None
    if thread.tie == "unreadable":
        unread = "You cannot read that thread, so its outcome will not reach you here."
        return evolve(ending, text=f"{ending.text}. {unread}")
    # Whoever closes an issue on the forge's page gives the reason in a comment of its own.
    beside = [
        reply.words
        for reply in thread.conversation
        if reply.side == "receiver" and is_answer(reply) and not reply.action
        if abs(reply.created_at - ending.at) <= WINDOW
    ]
    said = ending.text and not is_recorded(ending)
    return evolve(ending, text=beside[-1]) if beside and not said else ending
