"""A report on how each construct keeps up, and what it says in words and tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta
from typing import Any
from urllib.parse import quote

from attrs import field, frozen

from ..errors import ConfigError
from ..listings import Listing
from ..protocol import Thread, harmless_line, ring_warning
from ..protocol.blocking import Cycle, Wait
from ..protocol.thread import timestamp
from .blockers import wait_json
from .figures import (
    Figures,
    Workload,
    receiver_of,
)
from .layout import Cell, Layout, Table, day_of
from .markdown import markdown_of

_MOST_WAITS = 10


@frozen(kw_only=True)
class Report(Listing[Thread]):
    """A period's figures. Its threads are those that wait now, longest first.

    A thread waits while it has had no first response, or while its sender is blocked.
    """

    #: The start of the period.
    since: datetime
    #: Its end, when the report was made.
    until: datetime
    #: One for each receiver, by name.
    constructs: tuple[Workload, ...]
    #: All of them as one.
    total: Workload
    #: By their Mondays in UTC, from the first in which something happened.
    weeks: Mapping[date, Figures] = field(hash=False)
    #: When each of `threads` began to wait.
    waiting_since: tuple[datetime, ...]
    #: Who is blocked on whom now, longest first.
    waits: tuple[Wait, ...]
    #: Rings of constructs that wait on each other.
    cycles: tuple[Cycle, ...]

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        data = super().to_json()
        for entry, since in zip(data["threads"], self.waiting_since, strict=True):
            entry["waiting_since"] = timestamp(since)
        return {
            "since": timestamp(self.since),
            "until": timestamp(self.until),
            "constructs": [each.to_json() for each in self.constructs],
            "total": self.total.to_json(),
            "weeks": [{"week": str(day), **week.to_json()} for day, week in self.weeks.items()],
            "waits": [wait_json(wait) for wait in self.waits],
            "cycles": [list(ring) for ring in self.cycles],
            **data,
        }

    def markdown(self) -> str:
        """As GitHub's Markdown, in which no title pings, links or formats anything."""
        return markdown_of(_layout_of(self))

    def html(self) -> str:
        """As one page with charts, which runs no script and loads nothing.

        Raises:
            ConfigError: The extra `report` is not installed.
        """
        try:
            from .page import page_of
        except ImportError as error:
            hint = (
                "In Melange's checkout, run `uv tool install --force '.[mcp,ui,report]'`, "
                "or `pip install '.[report]'` in its environment."
            )
            raise ConfigError("A report's page needs the extra `report`.", hint) from error
        return page_of(_layout_of(self), self.weeks, self.since.date())


def _layout_of(report: Report) -> Layout:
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
