"""What a report says, in words and tables. Every format shows the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from ..protocol import Thread, harmless_line, ring_warning
from .figures import Figures, Workload, receiver_of

if TYPE_CHECKING:
    from .report import Report

_MOST_WAITS = 10


class Cell(NamedTuple):
    text: str
    #: Whether it is a thread's own words.
    quoted: bool = False
    url: str = ""
    alarming: bool = False


class Table(NamedTuple):
    title: str
    #: How many columns hold words. The rest hold figures.
    words: int
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    #: What the figures mean, or what it means that there are none.
    note: str
    total: Sequence[Cell] = ()


class Layout(NamedTuple):
    title: str
    period: str
    warnings: Sequence[str]
    #: Each with its label and a remark.
    highlights: Sequence[tuple[str, Cell, str]]
    counts: Table
    times: Table
    trend: Table
    oldest: Table
    pairs: Table


def layout_of(report: Report) -> Layout:
    warnings = [*report.warnings, *map(ring_warning, report.cycles[:_MOST_WAITS])]
    if report.stale:
        age = f"from {_moment(report.synced_at)} UTC" if report.synced_at else "of unknown age"
        warnings.insert(0, f"The forge could not be asked, so these are stored figures {age}.")
    return Layout(
        title=harmless_line(f"Feedback in {report.total.name}"),
        period=f"{_moment(report.since)} to {_moment(report.until)} UTC",
        warnings=[harmless_line(warning) for warning in warnings],
        highlights=_highlights(report.total),
        counts=_counts(report),
        times=_times(report),
        trend=_trend(report),
        oldest=_oldest(report),
        pairs=_pairs(report),
    )


def day_of(day: date) -> str:
    return f"{day.day} {day:%b}"


def _highlights(total: Workload) -> list[tuple[str, Cell, str]]:
    def typical(
        label: str, median: timedelta | None, p90: timedelta | None
    ) -> tuple[str, Cell, str]:
        return label, _time(median), "none" if p90 is None else f"90% within {_time(p90).text}"

    return [
        ("Received", _count(total.received), f"{total.resolved:,} fixed"),
        typical("Median response", total.median_first_response, total.p90_first_response),
        typical("Median fix", total.median_resolution, total.p90_resolution),
        ("Overdue now", _overdue(total), f"of {total.open:,} open"),
    ]


def _counts(report: Report) -> Table:
    def cells(each: Workload) -> list[Cell]:
        return [*_flow(each), _count(each.duplicates), _count(each.open), _overdue(each)]

    return Table(
        "Received and answered",
        1,
        ("Construct", "Received", "Answered", "Fixed", "Declined", "Duplicate", "Open", "Overdue"),
        [[_words(each.name), *cells(each)] for each in report.constructs],
        "Open and overdue are as of now, however old. The rest happened in the period.",
        [Cell("All"), *cells(report.total)],
    )


def _times(report: Report) -> Table:
    def cells(each: Figures) -> Iterator[Cell]:
        responses = each.median_first_response, each.p90_first_response
        return map(_time, (*responses, each.median_resolution, each.p90_resolution, each.blocked))

    return Table(
        "How long it took",
        1,
        (
            "Construct",
            "Median response",
            "90% within",
            "Median fix",
            "90% within",
            "Blocked others",
        ),
        [[_words(each.name), *cells(each)] for each in report.constructs],
        "Elapsed time, weekends included. Blocked time is summed over threads.",
        [Cell("All"), *cells(report.total)],
    )


def _trend(report: Report) -> Table:
    def row(monday: date, week: Figures) -> list[Cell]:
        times = week.median_first_response, week.median_resolution, week.blocked
        return [Cell(f"{day_of(monday)} {monday.year}"), *_flow(week), *map(_time, times)]

    return Table(
        "By week",
        1,
        ("Week of", "Received", "Answered", "Fixed", "Declined", "Response", "Fix", "Blocked"),
        [row(monday, week) for monday, week in report.weeks.items()],
        "Response and fix are medians. The period may cut the first and the last week short.",
    )


def _oldest(report: Report) -> Table:
    def row(thread: Thread, since: datetime) -> list[Cell]:
        # Any other address could run a script or open a program.
        on_the_web = thread.url.startswith(("https://", "http://"))
        url = quote(thread.url, safe=":/%", errors="replace") if on_the_web else ""
        state = "overdue" if thread.overdue else "blocked" if thread.blocks else "unanswered"
        return [
            Cell(harmless_line(thread.ref.short), url=url),
            Cell(harmless_line(thread.title) or "(no title)", quoted=True),
            _words(receiver_of(thread, thread.to)),
            Cell(state, alarming=thread.overdue),
            _time(report.until - since),
        ]

    rows = list(map(row, report.threads[:_MOST_WAITS], report.waiting_since))
    some = f" These are {len(rows)} of {len(report):,}." if len(report) > len(rows) else ""
    note = f"Unanswered, or blocking the sender.{some}"
    headings = ("Thread", "Title", "Waits on", "State", "For")
    return Table("Oldest waits", 4, headings, rows, note if rows else "No thread is known to wait.")


def _pairs(report: Report) -> Table:
    pairs: dict[tuple[str, str], list[timedelta]] = defaultdict(list)
    for wait in report.waits:
        pairs[wait.waiter, receiver_of(wait.thread, wait.waiting_on)].append(wait.duration)
    rows = [
        [_words(waiter), _words(awaited), _count(len(lengths)), _time(max(lengths))]
        for (waiter, awaited), lengths in pairs.items()
    ]
    note = "Senders who are blocked now." if rows else "Nobody is known to be blocked."
    return Table(
        "Who waits on whom", 2, ("Construct", "Waits on", "Threads", "Longest"), rows, note
    )


def _flow(each: Figures) -> Iterator[Cell]:
    return map(_count, (each.received, each.answered, each.resolved, each.declined))


def _overdue(each: Workload) -> Cell:
    return Cell(f"{each.overdue:,}", alarming=each.overdue > 0)


def _words(text: str) -> Cell:
    return Cell(harmless_line(text))


def _count(number: int) -> Cell:
    return Cell(f"{number:,}")


def _time(length: timedelta | None) -> Cell:
    """Finer than `short_age`, which would show 24 hours and 47 alike."""
    if length is None:
        return Cell("-")
    minutes = max(0, length.total_seconds()) / 60
    if minutes < 59.5:
        return Cell(f"{minutes:.0f}m" if length else "0")
    amount, unit = (minutes / 60, "h") if minutes < 24 * 60 else (minutes / 60 / 24, "d")
    return Cell(f"{amount:,.{int(amount < 10)}f}".removesuffix(".0") + unit)


def _moment(at: datetime) -> str:
    return f"{day_of(at)} {at:%Y %H:%M}"
