"""A report on how each construct keeps up, and what it says in words and tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import quote

from attrs import field, frozen

from ..errors import ConfigError, how_to_install
from ..listings import Listing
from ..protocol import Thread, harmless_line, ring_warning
from ..protocol.blocking import Cycle, Wait
from ..protocol.thread import timestamp
from .figures import Figures, Workload
from .layout import Cell, Layout, Table, day_of, markdown_of, moment_of
from .views import by_pair, receiver_of, wait_json

_MOST_ROWS = 10
# Columns, each as its figure and its heading. `unfixed` is the sum of the endings.
_FLOW = {"resolved": "Fixed", "unfixed": "No fix"}
_BALANCE = {
    "open_at_start": "At start",
    "received": "Received",
    **_FLOW,
    "open": "Open",
    "overdue": "Overdue",
}
_ENDINGS = {
    "declined": "Declined",
    "duplicates": "Duplicate",
    "withdrawn": "Withdrawn",
    "reopened": "Reopened",
    "closed_otherwise": "Other",
}
_MEDIANS = {"median_first_response": "Response", "median_resolution": "Fix"}
_TIMES = {
    "median_first_response": "Median response",
    "p90_first_response": "90% within",
    "median_resolution": "Median fix",
    "p90_resolution": "90% within",
    "blocked": "Blocked others",
}
_WEEKLY = {
    "received": "Received",
    "answered": "Answered",
    **_FLOW,
    **_MEDIANS,
    "blocked": "Blocked",
}


class LeftOut(NamedTuple):
    """Something that a report's reader could not see, or that it does not count."""

    #: Such as a repository or a thread.
    what: str
    #: Why, and the cure if there is one.
    reason: str


class Announcement(NamedTuple):
    """Threads that one construct sent to several, under one key."""

    #: That construct.
    sender: str
    #: Its own name for the matter.
    key: str
    #: The first thread's. It is untrusted text.
    title: str
    #: One for each receiver, however old, by `progress`.
    threads: tuple[Thread, ...]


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
    #: One for each impact, highest first, and `no impact` if any thread has none.
    impacts: tuple[Workload, ...] = ()
    #: The threads that are overdue now, longest first.
    overdue: tuple[Thread, ...] = ()
    #: Those of which some thread was open in the period, oldest first.
    announcements: tuple[Announcement, ...] = ()
    #: Why another reader's figures may differ.
    left_out: tuple[LeftOut, ...] = ()
    #: The working days to a first response that `overdue` goes by.
    respond_within: Mapping[str, float] = field(factory=dict, hash=False)
    #: The receivers that it was narrowed to, if any.
    to: tuple[str, ...] = ()
    #: Likewise the senders.
    from_: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        data = super().to_json()
        for entry, since in zip(data["threads"], self.waiting_since, strict=True):
            entry["waiting_since"] = timestamp(since)
        return {
            "since": timestamp(self.since),
            "until": timestamp(self.until),
            "to": list(self.to),
            "from": list(self.from_),
            "constructs": [each.to_json() for each in self.constructs],
            "impacts": [each.to_json() for each in self.impacts],
            "total": self.total.to_json(),
            "weeks": [{"week": str(day), **week.to_json()} for day, week in self.weeks.items()],
            "waits": [wait_json(wait) for wait in self.waits],
            "cycles": [list(ring) for ring in self.cycles],
            "overdue": [thread.to_json() for thread in self.overdue],
            "respond_within": dict(self.respond_within),
            "announcements": [
                each._asdict() | {"threads": [thread.to_json() for thread in each.threads]}
                for each in self.announcements
            ],
            "left_out": [each._asdict() for each in self.left_out],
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
            hint = how_to_install("report")
            raise ConfigError("A report's page needs the extra `report`.", hint) from error
        return page_of(_layout_of(self), self.weeks, self.since.date())


def _layout_of(report: Report) -> Layout:
    parties = {"from": report.from_, "to": report.to}
    scope = "".join(f" {way} {', '.join(names)}" for way, names in parties.items() if names)
    left_out = (f"Left out: {each.what}. {each.reason.rstrip('.')}." for each in report.left_out)
    whole = "" if report.left_out else ". Nothing is known to be left out."
    warnings = (*left_out, *map(ring_warning, report.cycles[:_MOST_ROWS]))
    return Layout(
        title=harmless_line(f"Feedback in {report.total.name}{scope}"),
        period=f"{moment_of(report.since)} to {moment_of(report.until)} UTC{whole}",
        warnings=[harmless_line(warning) for warning in warnings],
        highlights=_highlights(report.total),
        tables=list(_tables(report)),
    )


def _highlights(total: Workload) -> list[tuple[str, Cell, str]]:
    def within(p90: timedelta | None) -> str:
        return "none" if p90 is None else f"90% within {_time(p90).text}"

    return [
        ("Received", _figure(total, "received"), f"{total.resolved:,} fixed"),
        ("Median response", _time(total.median_first_response), within(total.p90_first_response)),
        ("Median fix", _time(total.median_resolution), within(total.p90_resolution)),
        ("Overdue now", _figure(total, "overdue"), f"of {total.open:,} open"),
    ]


def _tables(report: Report) -> Iterator[Table]:
    constructs, total = {each.name: each for each in report.constructs}, report.total
    note = "At start + received = fixed + no fix + open. Overdue threads are among the open."
    columns = _BALANCE | {"answered": "Answered"}
    yield Table("counts", "Received and answered", note, *_grid(columns, constructs, total))

    unfixed = {name: each for name, each in constructs.items() if _unfixed(each)}
    note = (
        "Reopened: the fix did not work, and its follow-up is a new thread. "
        "Other: closed by someone other than the receiver."
    )
    grid = _grid(_ENDINGS, unfixed, total if unfixed else None)
    yield Table("unfixed", "Ended with no fix", note if unfixed else "No thread did.", *grid)

    grid = _grid(_BALANCE | _MEDIANS, {each.name: each for each in report.impacts}, of="Impact")
    yield Table("impacts", "By impact", "Response and fix are medians.", *grid)

    note = "Elapsed time, weekends included. Blocked time is summed over threads."
    yield Table("times", "How long it took", note, *_grid(_TIMES, constructs, total))
    yield _overdue(report)
    yield from map(_announcement, report.announcements)

    note = "Response and fix are medians. The period may cut the first and the last week short."
    weeks = {_date(monday): week for monday, week in report.weeks.items()}
    yield Table("trend", "By week", note, *_grid(_WEEKLY, weeks, of="Week of"))
    yield from (_pairs(report), _oldest(report))


def _grid(
    columns: Mapping[str, str],
    rows: Mapping[str, Figures],
    total: Figures | None = None,
    of: str = "Construct",
) -> tuple[list[str], list[list[Cell]], list[Cell]]:
    """A table's headings, rows and total."""

    def row(name: str, figures: Figures) -> list[Cell]:
        return [Cell(name), *(_figure(figures, column) for column in columns)]

    body = [row(name, figures) for name, figures in rows.items()]
    return [of, *columns.values()], body, row("All", total) if total else []


def _overdue(report: Report) -> Table:
    def row(thread: Thread) -> list[Cell]:
        since = thread.overdue_since or report.until
        missed = "deadline" if since == thread.deadline_at else "response"
        owner = Cell(thread.owner or "-")
        return [*_named(thread), owner, Cell(missed), _time(report.until - since)]

    limits = ", ".join(f"{name} {days:g}" for name, days in report.respond_within.items())
    rule = f" Working days to a first response: {limits}." if limits else ""
    rows = list(map(row, report.overdue[:_MOST_ROWS]))
    lead = "Past a deadline, or too long unanswered." if rows else "No thread is known to be."
    headings = ("Thread", "Title", "Waits on", "Owner", "Missed", "Late by")
    note = lead + _some_of(report.overdue) + rule
    return Table("overdue", "Overdue", note, headings, rows, words=5)


def _announcement(announcement: Announcement) -> Table:
    def row(thread: Thread) -> list[Cell]:
        return [
            Cell(receiver_of(thread, thread.to)),
            Cell(thread.progress + ", overdue" * thread.overdue, alarming=thread.overdue),
            Cell(thread.owner or "-"),
            Cell(_date(thread.deadline) if thread.deadline else "-"),
            _link(thread),
        ]

    stages = Counter(thread.progress for thread in announcement.threads)
    return Table(
        "announcement",
        f"Announcement from {announcement.sender}",
        ", ".join(f"{count:,} {stage}" for stage, count in stages.items()) + ".",
        ("Receiver", "Progress", "Owner", "Deadline", "Thread"),
        list(map(row, announcement.threads)),
        words=5,
        subject=announcement.title,
    )


def _oldest(report: Report) -> Table:
    def row(thread: Thread, since: datetime) -> list[Cell]:
        state = "overdue" if thread.overdue else "blocked" if thread.blocks else "unanswered"
        return [*_named(thread), Cell(state, alarming=thread.overdue), _time(report.until - since)]

    rows = list(map(row, report.threads[:_MOST_ROWS], report.waiting_since))
    some = f"Unanswered, or blocking the sender.{_some_of(report)}"
    headings = ("Thread", "Title", "Waits on", "State", "For")
    note = some if rows else "No thread is known to wait."
    return Table("oldest", "Oldest waits", note, headings, rows, words=4)


def _pairs(report: Report) -> Table:
    rows = [
        [*map(Cell, pair), Cell(f"{len(waits):,}"), _time(max(each.duration for each in waits))]
        for pair, waits in by_pair(report.waits).items()
    ]
    note = "Senders who are blocked now." if rows else "Nobody is known to be blocked."
    headings = ("Construct", "Waits on", "Threads", "Longest")
    return Table("pairs", "Who waits on whom", note, headings, rows, words=2)


def _figure(figures: Figures, name: str) -> Cell:
    value = _unfixed(figures) if name == "unfixed" else getattr(figures, name)
    if isinstance(value, int):
        return Cell(f"{value:,}", alarming=name == "overdue" and value > 0)
    return _time(value)


def _unfixed(figures: Figures) -> int:
    return sum(getattr(figures, name) for name in _ENDINGS)


def _some_of(threads: Sequence[Thread]) -> str:
    return f" These are {_MOST_ROWS} of {len(threads):,}." if len(threads) > _MOST_ROWS else ""


def _named(thread: Thread) -> tuple[Cell, ...]:
    title = Cell(harmless_line(thread.title) or "(no title)", quoted=True)
    return _link(thread), title, Cell(receiver_of(thread, thread.to))


def _link(thread: Thread) -> Cell:
    # Any other address could run a script or open a program.
    on_the_web = thread.url.startswith(("https://", "http://"))
    url = quote(thread.url, safe=":/%", errors="replace") if on_the_web else ""
    return Cell(thread.ref.short, url=url)


def _time(length: timedelta | None) -> Cell:
    """Finer than `short_age`, which would show 24 hours and 47 alike."""
    if length is None:
        return Cell("-")
    minutes = max(0, length.total_seconds()) / 60
    if minutes < 59.5:
        return Cell(f"{minutes:.0f}m" if length else "0")
    amount, unit = (minutes / 60, "h") if minutes < 24 * 60 else (minutes / 60 / 24, "d")
    return Cell(f"{amount:,.{int(amount < 10)}f}".removesuffix(".0") + unit)


def _date(day: date) -> str:
    return f"{day_of(day)} {day.year}"
