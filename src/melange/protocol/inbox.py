"""How lists of threads are narrowed and ordered, and what they say of an ending."""

from __future__ import annotations

from datetime import datetime, timedelta

from attrs import evolve, frozen

from .history import history_of, is_recorded
from .issue import same_login
from .labels import Impact
from .thread import WINDOW, Happening, Thread, ThreadDetail, is_answer
from .undoing import as_it_stands

_RANK: dict[Impact | None, int] = {"game-changing": 0, "important": 1, None: 2, "nice-to-have": 3}


@frozen
class Filter:
    """Narrows a list. An empty filter keeps everything."""

    #: The other party's whole name: the sender, or the addressee of a sent thread.
    parties: frozenset[str] = frozenset()
    impacts: frozenset[Impact] = frozenset()
    older_than: timedelta | None = None
    senders: frozenset[str] = frozenset()
    receivers: frozenset[str] = frozenset()
    #: A login, or an empty text for nobody.
    owner: str | None = None
    overdue: bool = False
    stages: frozenset[str] = frozenset()

    def keeps(self, thread: Thread) -> bool:
        sender = thread.from_ if thread.outside else thread.sender
        party = thread.to if thread.sent or thread.followed else sender
        return (
            (not self.parties or (party or "").lower() in self.parties)
            and (not self.impacts or thread.urgency in self.impacts)
            and (self.older_than is None or thread.age > self.older_than)
            and (not self.senders or (sender or "").lower() in self.senders)
            and (not self.receivers or thread.to in self.receivers)
            and (self.owner is None or same_login(self.owner, thread.owner or ""))
            and (thread.overdue or not self.overdue)
            and (not self.stages or thread.progress in self.stages)
        )


def urgency(thread: Thread) -> tuple[bool, int, datetime, str, int]:
    """A sort key: by impact, then oldest first. What is archived comes last."""
    rank = _RANK[thread.urgency]
    return thread.archived, rank, thread.created_at, thread.repo.lower(), thread.number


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
