"""Threads that wait for another issue: a tracking issue, or the original of a duplicate.

The receiver's comment names the issue, and its marker says that this is meant.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import TypeVar

from attrs import evolve

from .detail import ThreadDetail
from .events import Event, recipient
from .facts import last_dating
from .identity import Identity
from .issue import Issue
from .refs import Ref
from .thread import WINDOW, Follower, Thread, Tie
from .turn import hearing
from .undoing import as_it_stands
from .wording import VIA_TRACKING

#: The kinds of event that the senders of a thread's duplicates hear of.
ENDINGS = ("declined", "resolved")

_Thread = TypeVar("_Thread", bound=Thread)


def tied_at(thread: ThreadDetail) -> datetime:
    """Whatever it is tied to is older than this. A newer issue has only taken over the name."""
    times = [reply.created_at for reply in thread.conversation if reply.tied_to]
    return max(times, default=thread.updated_at) + WINDOW


def rests_on_tracking(thread: ThreadDetail) -> bool:
    """Whether the viewer accepted it, or its tracking issue's end was taken for its own."""
    if thread.status != "resolved":
        return thread.status == "accepted" and thread.received
    *_, ending = (each for each in as_it_stands(thread.happenings) if each.kind == "resolved")
    return thread.received and ending.text.startswith(VIA_TRACKING)


def tracking_tie(issue: Issue | None) -> Tie:
    """A forge that gives no reason for a closing, as Gitea, means that the work is done."""
    if not issue or not issue.closed_at:
        return "open" if issue else "unreadable"
    return "dropped" if issue.state_reason in ("not_planned", "duplicate") else "ended"


def original_of(copy: _Thread, find: Callable[[Ref], _Thread | None]) -> _Thread | None:
    """The end of a chain of copies and follow-ups. None if a link cannot be read."""
    seen: set[Ref] = set()
    thread: _Thread | None = copy
    while thread and thread.continues_in and thread.ref not in seen:
        seen.add(thread.ref)
        thread = find(thread.continues_in)
    return thread


def tie_to_original(original: Thread | None) -> Tie:
    if not original:
        return "unreadable"
    if original.active:
        # Nobody can answer a thread in an archive.
        return "dropped" if original.archived else "open"
    return "dropped" if original.continues_in or original.status == "withdrawn" else "ended"


def follower(copy: Thread) -> Follower:
    return Follower(copy.id, copy.sender, copy.carried_block_at, copy.impact)


def as_duplicate(copy: ThreadDetail, original: Thread | None) -> ThreadDetail:
    tie, progress = tie_to_original(original), copy.progress
    if original and tie in ("open", "ended"):
        progress = "answered" if original.progress == "silent" else original.progress
    elif tie == "dropped":
        # Nobody has refused it: it is back with its receiver.
        progress = "answered"
    copy = evolve(copy, tie=tie, progress=progress)
    return hearing(copy) if copy.direction else copy


def as_original(thread: ThreadDetail, copies: Sequence[Thread]) -> ThreadDetail:
    """It is due as soon as its most urgent copy, and their senders are parties to it."""
    due = [each.due_at for each in (thread, *copies) if each.due_at and not thread.archived]
    thread = evolve(thread, followers=tuple(map(follower, copies)), due_at=min(due, default=None))
    if soonest := _soonest(thread, copies):
        thread = evolve(thread, deadline=soonest.deadline, deadline_at=soonest.deadline_at)
    joined = [each.resolved_at for each in copies if each.sent and each.resolved_at]
    return hearing(thread, min(joined)) if joined and not thread.direction else thread


def _soonest(original: ThreadDetail, copies: Sequence[Thread]) -> Thread | None:
    """A copy brings its deadline along, until somebody sets another on the original."""
    dated = last_dating(as_it_stands(original.happenings))
    since = (c for c in copies if not (dated and c.resolved_at and c.resolved_at <= dated.at))
    by_time = {each.deadline_at: each for each in (*since, original) if each.deadline_at}
    return by_time[min(by_time)] if by_time and not original.archived else None


def claim_of_copy(sender: str | None) -> str:
    """Beside a marker's claims: its writer has seen this construct's duplicate, and tells it."""
    return f"x{hashlib.sha256(ascii(sender).encode()).hexdigest()[:3]}"


def passed_on(
    event: Event, details: Callable[[list[Ref]], Mapping[Ref, ThreadDetail]], identity: Identity
) -> Iterator[Event]:
    """An original's ending, once for each other construct that sent one of its duplicates.

    It holds none of the original's text, which they may have no right to read.
    """
    ref, told = event.thread.ref, {None, event.thread.sender}
    if event.kind not in ENDINGS or not (original := details([ref]).get(ref)):
        return
    copies = filter(None, (Ref.parse(each.id) for each in original.followers))
    for copy in details(list(copies)).values():
        if copy.sender not in told:
            told.add(copy.sender)
            yield evolve(
                event,
                id=f"{event.id}-{copy.sender}",
                thread=copy,
                text=f"Its original, {ref}, was {event.kind}.",
                recipient=recipient(event.kind, copy, "receiver", identity),
                unlabelled=False,
                passed_on=True,
                claims=event.claims if claim_of_copy(copy.sender) in event.claims else (),
            )
