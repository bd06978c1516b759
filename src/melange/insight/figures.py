"""The report's figures. Each is defined here, once, for a construct, a week or everyone."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from statistics import median
from typing import Any, Literal, NamedTuple

from attrs import asdict, frozen

from ..protocol import HUMAN, Happening, Thread, ThreadDetail
from ..protocol.responses import response_to
from ..protocol.timeline import sent_at

NO_TIME = timedelta(0)

_Kind = Literal["received", "answered", "resolved", "declined", "duplicate", "blocked"]


@frozen(kw_only=True)
class Figures:
    """What happened in a period. A time is None where there was nothing to measure."""

    #: Threads that were sent or readdressed to it.
    received: int
    #: First responses. A bot, bookkeeping and an outsider give none.
    answered: int
    #: Threads that it fixed, and that have not been reopened since.
    resolved: int
    #: Threads that it refused.
    declined: int
    #: Threads that it closed as copies of another.
    duplicates: int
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
    """A receiver's figures for a period, and what it holds now, however old."""

    #: A construct, `human at NAME` or `no addressee`. For a total, the organisation.
    name: str
    #: Threads that are open or accepted, and duplicates whose original was withdrawn.
    open: int
    #: Those of them that are past their deadline for a first response.
    overdue: int


class Mark(NamedTuple):
    """One thing that counts. `length` is how long it took, or how long a block lasted from `at`."""

    kind: _Kind
    receiver: str
    at: datetime
    length: timedelta = NO_TIME


def figures_of(marks: Iterable[Mark]) -> Figures:
    lengths: dict[_Kind, list[timedelta]] = defaultdict(list)
    for mark in marks:
        lengths[mark.kind].append(max(NO_TIME, mark.length))
    return Figures(
        received=len(lengths["received"]),
        answered=len(lengths["answered"]),
        resolved=len(lengths["resolved"]),
        declined=len(lengths["declined"]),
        duplicates=len(lengths["duplicate"]),
        median_first_response=_median(lengths["answered"]),
        p90_first_response=_p90(lengths["answered"]),
        median_resolution=_median(lengths["resolved"]),
        p90_resolution=_p90(lengths["resolved"]),
        blocked=sum(lengths["blocked"], NO_TIME),
    )


def workload_of(name: str, marks: Iterable[Mark], active: Sequence[Thread]) -> Workload:
    overdue = sum(thread.overdue for thread in active)
    return Workload(name=name, open=len(active), overdue=overdue, **asdict(figures_of(marks)))


def marks_of(thread: ThreadDetail, original: tuple[str, datetime] | None) -> Iterator[Mark]:
    """All but a block go to its present receiver, whose clock started when the thread came.

    For a duplicate, `original` says who holds the original and when that ended, if it is known.
    """
    history, receiver = thread.happenings, receiver_of(thread, thread.to)
    sent = sent_at(thread.issue) if thread.issue else thread.created_at
    asked_at, answered_at, _ = response_to(history, sent, {})
    yield Mark("received", receiver, asked_at)
    if answered_at:
        yield Mark("answered", receiver, answered_at, answered_at - asked_at)
    if thread.status in ("resolved", "verified") and _is_a_fix(thread):
        fixed_at = ended_at(thread)
        yield Mark("resolved", receiver, fixed_at, fixed_at - asked_at)
    if thread.status == "declined" and _ending(thread).side == "receiver":
        closed_at = ended_at(thread)
        yield Mark("duplicate" if thread.duplicate_of else "declined", receiver, closed_at)
        # With no original left to wait for, the sender waits on the duplicate again.
        carried = (receiver, thread.as_of) if thread.tie == "dropped" else original
        if carried and thread.carried_block_at and thread.sender not in (None, carried[0]):
            yield Mark("blocked", carried[0], closed_at, carried[1] - closed_at)
    yield from _blocks(thread, history)


def ended_at(thread: ThreadDetail) -> datetime:
    """When it was fixed, declined or withdrawn, whatever followed; or now, if it is active."""
    return thread.as_of if thread.active else _ending(thread).at


def _is_a_fix(thread: ThreadDetail) -> bool:
    """The sender's closing is one only after the receiver had taken it on, or answered an ask."""
    ending = _ending(thread)
    taken_on = thread.accepted_at or (thread.intent == "ask" and thread.first_response_at)
    by_sender = ending.side == "sender" and bool(taken_on)
    return ending.side == "receiver" or ending.by_merge or by_sender


def _ending(thread: ThreadDetail) -> Happening:
    changes = [each for each in thread.happenings if "status" in each.effect]
    ends = [each for each in changes if each.kind in ("resolved", "declined", "withdrawn")]
    # A label by hand can lead straight to `verified`.
    return (ends or changes)[-1]


def receiver_of(thread: Thread, to: str | None) -> str:
    """`human` is another person for each sender. An outsider's words invent no construct."""
    if not to or (thread.outside and not thread.deliverable):
        return "no addressee"
    return f"human at {thread.from_name}" if to == HUMAN else to


def _blocks(thread: ThreadDetail, history: Sequence[Happening]) -> Iterator[Mark]:
    """Each stretch for which the sender was blocked, against whoever held the thread then."""
    state: dict[str, Any] = {}
    ends = [*(each.at for each in history[1:]), thread.as_of]
    for happening, end in zip(history, ends, strict=True):
        state.update(happening.effect)
        if state["blocked"] and thread.sender and thread.sender != state["to"]:
            receiver = receiver_of(thread, state["to"])
            yield Mark("blocked", receiver, happening.at, end - happening.at)


def _median(lengths: Sequence[timedelta]) -> timedelta | None:
    return timedelta(seconds=median(map(timedelta.total_seconds, lengths))) if lengths else None


def _p90(lengths: Sequence[timedelta]) -> timedelta | None:
    """By nearest rank, so that it is a time that some thread really took."""
    return sorted(lengths)[math.ceil(9 * len(lengths) / 10) - 1] if lengths else None
