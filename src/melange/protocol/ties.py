"""Threads that wait for another issue: a tracking issue, or the original of a duplicate.

The receiver's comment names the issue, and its marker says that this is meant.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from attrs import evolve

from .events import Event, recipient
from .identity import Identity
from .issue import Issue
from .refs import Ref
from .thread import Follower, Thread, ThreadDetail, Tie

#: The kinds of event that the senders of a thread's duplicates hear of.
ENDINGS = ("declined", "resolved")

_Thread = TypeVar("_Thread", bound=Thread)


def tracking_tie(issue: Issue | None) -> Tie:
    """A forge that gives no reason for a closing, as Gitea, means that the work is done."""
    if not issue or not issue.closed_at:
        return "open" if issue else "unreadable"
    return "dropped" if issue.state_reason in ("not_planned", "duplicate") else "ended"


def original_of(copy: _Thread, find: Callable[[Ref], _Thread | None]) -> _Thread | None:
    """The end of a chain of copies: None if a link cannot be read, and a copy if it is a ring."""
    seen: set[Ref] = set()
    thread: _Thread | None = copy
    while thread and thread.original and thread.ref not in seen:
        seen.add(thread.ref)
        thread = find(thread.original)
    return thread


def tie_to_original(original: Thread | None) -> Tie:
    if not original:
        return "unreadable"
    if original.active:
        # Nobody can answer a thread in an archive.
        return "dropped" if original.archived else "open"
    return "dropped" if original.duplicate_of or original.status == "withdrawn" else "ended"


def follower(copy: Thread) -> Follower:
    return Follower(copy.id, copy.sender, copy.carried_block_at)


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
            )


def tie_notes(thread: Thread) -> Iterator[str]:
    """What a list says of its tracking issue, its original and its copies. They are untrusted."""
    if tracking := thread.tracking:
        states: dict[Tie | None, str] = {
            "ended": f"ready to resolve: {tracking.short} is done",
            "dropped": f"{tracking.short} was closed as not planned",
            "unreadable": f"tracked in {tracking.short}, which you cannot read",
        }
        yield states.get(thread.tie, f"tracked in {tracking.short}")
    if original := thread.original:
        states = {
            "dropped": f"was a duplicate of {original.short}, which nobody pursues any more",
            "unreadable": f"duplicate of {original.short}, which you cannot read",
        }
        yield states.get(thread.tie, f"duplicate of {original.short}")
    if thread.followers:
        names = ", ".join(_name(each, active=thread.active) for each in thread.followers)
        yield f"{'also waiting' if thread.active else 'also asked by'}: {names}"


def _name(each: Follower, *, active: bool) -> str:
    number = each.id.partition("/")[2]
    return (
        f"{each.sender or 'an outsider'} ({number}{', blocked' * bool(active and each.blocked_at)})"
    )
