"""The report's figures. They are the same for a construct, an impact, a week or everyone."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from statistics import median
from typing import Any

from attrs import asdict, frozen

from .marks import NO_TIME, Kind, Mark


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


def figures_of(marks: Iterable[Mark]) -> Figures:
    lengths: dict[Kind, list[timedelta]] = defaultdict(list)
    for mark in marks:
        lengths[mark.kind].append(max(NO_TIME, mark.length))
    return Figures(
        received=len(lengths["received"]),
        answered=len(lengths["answered"]),
        resolved=len(lengths["resolved"]),
        declined=len(lengths["declined"]),
        duplicates=len(lengths["duplicate"]),
        withdrawn=len(lengths["withdrawn"]),
        reopened=len(lengths["reopened"]),
        closed_otherwise=len(lengths["closed_otherwise"]),
        median_first_response=_median(lengths["answered"]),
        p90_first_response=_p90(lengths["answered"]),
        median_resolution=_median(lengths["resolved"]),
        p90_resolution=_p90(lengths["resolved"]),
        blocked=sum(lengths["blocked"], NO_TIME),
    )


def workload_of(name: str, marks: Sequence[Mark]) -> Workload:
    kinds = Counter(mark.kind for mark in marks)
    return Workload(
        name=name,
        open_at_start=kinds["open_at_start"],
        open=kinds["open"],
        overdue=kinds["overdue"],
        **asdict(figures_of(marks)),
    )


def _median(lengths: Sequence[timedelta]) -> timedelta | None:
    return timedelta(seconds=median(map(timedelta.total_seconds, lengths))) if lengths else None


def _p90(lengths: Sequence[timedelta]) -> timedelta | None:
    """By nearest rank, so that it is a time that some thread really took."""
    return sorted(lengths)[math.ceil(9 * len(lengths) / 10) - 1] if lengths else None
