"""Which threads an inbox holds, and in what order."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from attrs import evolve, frozen

from .conversation import is_answer
from .history import ONE_ACTION, Happening, history_of, is_askers_own, is_recorded
from .labels import Impact
from .thread import Thread, ThreadDetail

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
        party = thread.to if thread.sent else thread.from_ if thread.outside else thread.sender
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
    for thread in sorted((t for t in threads if t.active and only.keeps(t)), key=urgency):
        belongs = thread.to == thread.viewer and thread.status == status
        if belongs and (everything or thread.blocked or thread.impact != "nice-to-have"):
            listed.append(thread)
        elif thread.reply_waiting:
            replies.append(thread)
        elif belongs:
            hidden += 1
    return InboxSelection(listed, replies, hidden)


def may_be_outcome(thread: Thread) -> bool:
    """As much of `outcome_of` as a summary can tell."""
    return thread.sent and thread.status in ("declined", "resolved")


def outcome_of(thread: ThreadDetail) -> Happening | None:
    """How others ended the viewer's own thread, if it is declined, or fixed and not yet verified.

    Its `text` is their reason, and is untrusted.
    """
    if not may_be_outcome(thread):
        return None
    ending = next(each for each in reversed(history_of(thread)) if "status" in each.effect)
    if is_askers_own(ending, thread):
        return None
    # Whoever closes an issue on the forge's page gives the reason in a comment of its own.
    beside = [
        reply.words
        for reply in thread.conversation
        if reply.side == "receiver" and is_answer(reply) and not reply.action
        if abs(reply.created_at - ending.at) <= ONE_ACTION
    ]
    said = ending.text and not is_recorded(ending)
    return evolve(ending, text=beside[-1]) if beside and not said else ending
