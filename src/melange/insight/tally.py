"""From threads to a report: what counts for which construct, and in which week."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta

from ..listings import Listing
from ..protocol import Identity, Thread, ThreadDetail
from ..protocol.blocking import cycles, waits
from .figures import (
    Mark,
    ended_at,
    figures_of,
    marks_of,
    receiver_of,
    workload_of,
)
from .report import Report

_WEEK = timedelta(weeks=1)


def report_of(
    known: Listing[Thread],
    detailed: Callable[[Sequence[Thread]], Sequence[ThreadDetail]],
    identity: Identity,
    period: timedelta,
    now: datetime,
) -> Report:
    """`known` holds the threads that were active at some time in the period, and their copies."""
    since, asked_at = now - period, {}
    by_receiver: dict[str, list[Mark]] = defaultdict(list)
    by_week: dict[date, list[Mark]] = defaultdict(list)
    for thread, marks in _marked(known, detailed):
        for mark in marks:
            if mark.kind == "received":
                asked_at[thread.ref] = mark.at
            for monday, part in _by_week(mark, since, now):
                by_receiver[mark.receiver].append(part)
                by_week[monday].append(part)

    # A duplicate whose original was withdrawn is back with its receiver.
    active = [each for each in known if each.active or each.tie == "dropped"]
    held: dict[str, list[Thread]] = defaultdict(list)
    for each in active:
        held[receiver_of(each, each.to)].append(each)
    names = sorted({*(each.name for each in identity.listed), *by_receiver, *held})
    blocks = waits(active)
    waiting = {wait.thread: wait.since for wait in reversed(blocks)}
    waiting |= {each: asked_at[each.ref] for each in active if not each.first_response_at}
    longest_first = sorted(waiting, key=waiting.__getitem__)
    first = min(by_week, default=_monday(now))
    mondays = (first + n * _WEEK for n in range((_monday(now) - first) // _WEEK + 1))
    return Report(
        since=since,
        until=now,
        constructs=tuple(workload_of(name, by_receiver[name], held[name]) for name in names),
        total=workload_of(identity.org, (m for name in names for m in by_receiver[name]), active),
        weeks={monday: figures_of(by_week[monday]) for monday in mondays},
        threads=tuple(longest_first),
        waiting_since=tuple(waiting[each] for each in longest_first),
        waits=tuple(blocks),
        cycles=cycles(active),
        synced_at=known.synced_at,
        failure=known.failure,
        warnings=known.warnings,
    )


def _marked(
    known: Sequence[Thread], detailed: Callable[[Sequence[Thread]], Sequence[ThreadDetail]]
) -> Iterator[tuple[Thread, Iterator[Mark]]]:
    """One thread's text is in memory at a time, and each is read once."""
    ends: dict[str, tuple[str, datetime]] = {}
    for summary in sorted(known, key=lambda thread: bool(thread.duplicate_of)):
        (thread,) = detailed([summary])
        if thread.followers:
            end = receiver_of(thread, thread.to), ended_at(thread)
            ends |= {copy.id: end for copy in thread.followers}
        yield thread, marks_of(thread, ends.get(thread.id))


def _by_week(mark: Mark, since: datetime, now: datetime) -> Iterator[tuple[date, Mark]]:
    """What of a mark lies in the period. Only a block can span weeks."""
    if mark.kind != "blocked":
        if mark.at >= since:
            # The forge's clock may be ahead of ours.
            yield _monday(min(mark.at, now)), mark
        return
    start, end = max(mark.at, since), min(mark.at + mark.length, now)
    while start < end:
        monday = _monday(start)
        stop = min(end, datetime.combine(monday + _WEEK, time(), UTC))
        yield monday, mark._replace(at=start, length=stop - start)
        start = stop


def _monday(at: datetime) -> date:
    day = at.astimezone(UTC).date()
    return day - timedelta(day.weekday())
