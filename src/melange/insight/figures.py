"""The report's figures, and what one thread counts as in them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from statistics import median
from typing import Any, Literal, NamedTuple, TypeVar

from attrs import asdict, fields, frozen

from ..protocol import Happening, Ref, ThreadDetail
from ..protocol.facts import last_asking, response_to
from ..protocol.labels import ACTIVE
from ..protocol.ties import original_of, tie_to_original
from ..protocol.timeline import sent_at
from ..protocol.undoing import as_it_stands
from .views import receiver_of

_NO_TIME = timedelta(0)

#: Each is named as the figure that counts it.
Outcome = Literal["resolved", "declined", "duplicates", "withdrawn", "reopened", "closed_otherwise"]
Kind = Outcome | Literal["open_at_start", "received", "answered", "open", "overdue", "blocked"]
Find = Callable[[Ref], ThreadDetail | None]
_Figures = TypeVar("_Figures", bound="Figures")


@frozen(kw_only=True)
class Figures:
    """What happened in a period. A time is None where there was nothing to measure."""

    #: Threads that were sent or readdressed to it, or that had ended earlier and were opened again.
    received: int
    #: First responses. A bot, bookkeeping and an outsider give none.
    answered: int
    #: Threads that it fixed, and that have not been reopened since.
    resolved: int
    #: Threads that it refused.
    declined: int
    #: Threads that it closed as copies of another.
    duplicates: int
    #: Threads that their senders took back.
    withdrawn: int = 0
    #: Fixes that did not work. Each follow-up is a thread of its own.
    reopened: int = 0
    #: Threads that ended in any other way, as when a bot closed them.
    closed_otherwise: int = 0
    #: From receiving a thread to its first response, in elapsed time.
    median_first_response: timedelta | None
    #: The time within which nine in ten of those responses came.
    p90_first_response: timedelta | None
    #: From receiving a thread to its fix.
    median_resolution: timedelta | None
    #: The time within which nine in ten of those fixes came.
    p90_resolution: timedelta | None
    #: How long others were blocked on it, summed over their threads.
    blocked: timedelta

    def to_json(self) -> dict[str, Any]:
        """As plain data. Each time is in whole seconds, under a key that ends in `_seconds`."""
        data: dict[str, Any] = {}
        for name, value in asdict(self).items():
            if isinstance(value, int | str):
                data[name] = value
            else:
                data[f"{name}_seconds"] = None if value is None else int(value.total_seconds())
        return data


@frozen(kw_only=True)
class Workload(Figures):
    """A receiver's figures for a period, and what it holds now, however old.

    `open_at_start` plus `received` is the six ways to end, from `resolved` on, plus `open`.
    """

    #: A construct, `human at NAME` or `no addressee`; an impact; or the organisation.
    name: str
    #: Threads that it held, open or accepted, when the period began.
    open_at_start: int = 0
    #: Threads that are open or accepted, and duplicates whose original was withdrawn.
    open: int
    #: Those of them that are past their deadline, or the time for a first response.
    overdue: int


class Mark(NamedTuple):
    """One thing that counts. `length` is how long it took, or how long a block lasted from `at`."""

    kind: Kind
    receiver: str
    at: datetime
    length: timedelta = _NO_TIME


def figures_of(shape: type[_Figures], marks: Iterable[Mark], **given: Any) -> _Figures:
    lengths: dict[str, list[timedelta]] = defaultdict(list)
    for mark in marks:
        lengths[mark.kind].append(max(_NO_TIME, mark.length))
    counts: dict[str, Any] = {each.name: len(lengths[each.name]) for each in fields(shape)}
    times: dict[str, Any] = {
        "median_first_response": _median(lengths["answered"]),
        "p90_first_response": _p90(lengths["answered"]),
        "median_resolution": _median(lengths["resolved"]),
        "p90_resolution": _p90(lengths["resolved"]),
        "blocked": sum(lengths["blocked"], _NO_TIME),
    }
    return shape(**(counts | times | given))


def marks_of(thread: ThreadDetail, since: datetime) -> Iterator[Mark]:
    """One way in and one way out, both for its present receiver, so that every row adds up."""
    end = ended_at(thread)
    if end < since:
        return
    receiver, arrived_at = receiver_of(thread, thread.to), _arrived_at(thread, since)
    yield Mark("received" if arrived_at >= since else "open_at_start", receiver, arrived_at)
    asked_at, answered_at = response_of(thread)
    # Words that come after the end kept nobody waiting.
    if answered_at and answered_at >= since and (thread.awaited or answered_at <= end):
        yield Mark("answered", receiver, answered_at, answered_at - asked_at)
    yield Mark("open" if thread.awaited else _outcome(thread), receiver, end, end - asked_at)
    if thread.overdue:
        yield Mark("overdue", receiver, end)


def blocks_of(thread: ThreadDetail, find: Find) -> Iterator[Mark]:
    """Each stretch for which the sender was blocked, against whoever held the matter then."""
    state: dict[str, Any] = {}
    waiting, named = False, None
    # Nobody can answer it in an archive, and the forge does not say when it went there.
    last = thread.updated_at if thread.archived else thread.as_of
    history = as_it_stands(thread.happenings)
    ends = [*(each.at for each in history[1:]), last]
    for happening, end in zip(history, ends, strict=True):
        state.update(happening.effect)
        if happening.effect.keys() & {"status", "blocked"}:
            named = _original_in(happening)
            # Closing a duplicate lifts its block only on the forge.
            waiting = state["blocked"] or bool(waiting and named)
        if not (waiting and thread.sender):
            continue
        holder, until = receiver_of(thread, state["to"]), end
        if named:
            first = find(named) if thread.tie != "unreadable" else None
            if not (original := first and original_of(first, find)):
                continue
            if tie_to_original(original) != "dropped":
                holder, until = receiver_of(original, original.to), min(end, ended_at(original))
        if holder != thread.sender:
            yield Mark("blocked", holder, happening.at, until - happening.at)


def ended_at(thread: ThreadDetail) -> datetime:
    """When it was fixed, declined or withdrawn, whatever followed; or now, if it is open."""
    return thread.as_of if thread.awaited else _ending(thread).at


def response_of(thread: ThreadDetail) -> tuple[datetime, datetime | None]:
    """When it last came into its receiver's inbox, and when that then responded."""
    return response_to(as_it_stands(thread.happenings), _sent_at(thread), {})[:2]


def _arrived_at(thread: ThreadDetail, since: datetime) -> datetime:
    """When its receiver's first stretch with it in the period began. It may have come back."""
    state: dict[str, Any] = {}
    held, arrived_at = False, _sent_at(thread)
    for each in as_it_stands(thread.happenings):
        if held and each.at >= since:
            break
        state.update(each.effect)
        was_held, held = held, state["to"] == thread.to and state["status"] in ACTIVE
        if held and not was_held:
            arrived_at = max(arrived_at, each.at)
    return arrived_at


def _outcome(thread: ThreadDetail) -> Outcome:
    if thread.status in ("withdrawn", "reopened"):
        return thread.status
    ending = _ending(thread)
    if ending.effect["status"] != "declined":
        return "resolved" if _is_a_fix(ending, thread) else "closed_otherwise"
    if ending.side != "receiver":
        return "closed_otherwise"
    return "duplicates" if _original_in(ending) else "declined"


def _is_a_fix(ending: Happening, thread: ThreadDetail) -> bool:
    """The sender's closing is one only where the receiver itself had accepted."""
    history = as_it_stands(thread.happenings)
    since_asked = history[last_asking(history) :]
    accepted = any((each.kind, each.side) == ("accepted", "receiver") for each in since_asked)
    return ending.side == "receiver" or ending.by_merge or (ending.side == "sender" and accepted)


def _ending(thread: ThreadDetail) -> Happening:
    """The deed that ended it. To verify it, or to follow it up, only remarks on that."""
    changes = [each for each in as_it_stands(thread.happenings) if "status" in each.effect]
    ends = list(takewhile(lambda each: each.effect["status"] not in ACTIVE, reversed(changes)))
    deciding = (each for each in ends if each.effect["status"] not in ("verified", "reopened"))
    # A label by hand can lead straight to `verified`.
    return next(deciding, ends[-1])


def _original_in(happening: Happening) -> Ref | None:
    closes = happening.effect.get("status") == "declined" and happening.side == "receiver"
    return happening.reply.tied_to if closes and happening.reply else None


def _sent_at(thread: ThreadDetail) -> datetime:
    return sent_at(thread.issue) if thread.issue else thread.created_at


def _median(lengths: Sequence[timedelta]) -> timedelta | None:
    return timedelta(seconds=median(map(timedelta.total_seconds, lengths))) if lengths else None


def _p90(lengths: Sequence[timedelta]) -> timedelta | None:
    """By nearest rank, so that it is a time that some thread really took."""
    return sorted(lengths)[math.ceil(9 * len(lengths) / 10) - 1] if lengths else None
