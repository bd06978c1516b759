"""A report on how each construct keeps up, and what it says in words and tables."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import quote

from attrs import field, frozen

from ..errors import ConfigError
from ..listings import Listing
from ..protocol import Thread, harmless_line, ring_warning
from ..protocol.blocking import Cycle, Wait
from ..protocol.thread import timestamp
from .blockers import wait_json
from .figures import Figures, Workload
from .layout import Cell, Layout, Table, day_of, moment_of
from .markdown import markdown_of
from .marks import receiver_of

_MOST_ROWS = 10
_BALANCE = ("At start", "Received", "Fixed", "No fix", "Open", "Overdue")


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
            hint = (
                "In Melange's checkout, run `uv tool install --force '.[mcp,ui,report]'`, "
                "or `pip install '.[report]'` in its environment."
            )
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
        tables=[
            *(table(report) for table in (_counts, _unfixed, _impacts, _times, _overdue)),
            *map(_announcement, report.announcements),
            *(table(report) for table in (_trend, _pairs, _oldest)),
        ],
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
        ("Overdue now", _alarm(total.overdue), f"of {total.open:,} open"),
    ]


def _counts(report: Report) -> Table:
    def cells(each: Workload) -> list[Cell]:
        return [*_balance(each), _count(each.answered)]

    return Table(
        "counts",
        "Received and answered",
        1,
        ("Construct", *_BALANCE, "Answered"),
        [[_words(each.name), *cells(each)] for each in report.constructs],
        "At start + received = fixed + no fix + open. Overdue threads are among the open.",
        [Cell("All"), *cells(report.total)],
    )


def _unfixed(report: Report) -> Table:
    def cells(each: Figures) -> Iterator[Cell]:
        return map(_count, _other_endings(each))

    rows = [
        [_words(row.name), *cells(row)] for row in report.constructs if any(_other_endings(row))
    ]
    note = (
        "Reopened: the fix did not work, and its follow-up is a new thread. "
        "Other: closed by someone other than the receiver."
    )
    return Table(
        "unfixed",
        "Ended with no fix",
        1,
        ("Construct", "Declined", "Duplicate", "Withdrawn", "Reopened", "Other"),
        rows,
        note if rows else "No thread did.",
        [Cell("All"), *cells(report.total)] if rows else (),
    )


def _impacts(report: Report) -> Table:
    def cells(each: Workload) -> list[Cell]:
        return [*_balance(each), _time(each.median_first_response), _time(each.median_resolution)]

    return Table(
        "impacts",
        "By impact",
        1,
        ("Impact", *_BALANCE, "Response", "Fix"),
        [[_words(each.name), *cells(each)] for each in report.impacts],
        "Response and fix are medians.",
    )


def _times(report: Report) -> Table:
    def cells(each: Figures) -> Iterator[Cell]:
        responses = each.median_first_response, each.p90_first_response
        return map(_time, (*responses, each.median_resolution, each.p90_resolution, each.blocked))

    headings = ("Median response", "90% within", "Median fix", "90% within", "Blocked others")
    return Table(
        "times",
        "How long it took",
        1,
        ("Construct", *headings),
        [[_words(each.name), *cells(each)] for each in report.constructs],
        "Elapsed time, weekends included. Blocked time is summed over threads.",
        [Cell("All"), *cells(report.total)],
    )


def _overdue(report: Report) -> Table:
    def row(thread: Thread) -> list[Cell]:
        since = thread.overdue_since or report.until
        missed = "deadline" if since == thread.deadline_at else "response"
        owner = _words(thread.owner or "-")
        return [*_named(thread), owner, Cell(missed), _time(report.until - since)]

    limits = ", ".join(f"{name} {days:g}" for name, days in report.respond_within.items())
    rule = f" Working days to a first response: {limits}." if limits else ""
    rows = list(map(row, report.overdue[:_MOST_ROWS]))
    lead = "Past a deadline, or too long unanswered." if rows else "No thread is known to be."
    headings = ("Thread", "Title", "Waits on", "Owner", "Missed", "Late by")
    return Table("overdue", "Overdue", 5, headings, rows, lead + _some_of(report.overdue) + rule)


def _announcement(announcement: Announcement) -> Table:
    def row(thread: Thread) -> list[Cell]:
        return [
            _words(receiver_of(thread, thread.to)),
            Cell(thread.progress + ", overdue" * thread.overdue, alarming=thread.overdue),
            _words(thread.owner or "-"),
            Cell(_date(thread.deadline) if thread.deadline else "-"),
            _link(thread),
        ]

    stages = Counter(thread.progress for thread in announcement.threads)
    return Table(
        "announcement",
        harmless_line(f"Announcement from {announcement.sender}"),
        5,
        ("Receiver", "Progress", "Owner", "Deadline", "Thread"),
        list(map(row, announcement.threads)),
        ", ".join(f"{count:,} {stage}" for stage, count in stages.items()) + ".",
        subject=harmless_line(announcement.title),
    )


def _trend(report: Report) -> Table:
    def row(monday: date, week: Figures) -> list[Cell]:
        counts = week.received, week.answered, week.resolved, sum(_other_endings(week))
        times = week.median_first_response, week.median_resolution, week.blocked
        return [Cell(_date(monday)), *map(_count, counts), *map(_time, times)]

    return Table(
        "trend",
        "By week",
        1,
        ("Week of", "Received", "Answered", "Fixed", "No fix", "Response", "Fix", "Blocked"),
        [row(monday, week) for monday, week in report.weeks.items()],
        "Response and fix are medians. The period may cut the first and the last week short.",
    )


def _oldest(report: Report) -> Table:
    def row(thread: Thread, since: datetime) -> list[Cell]:
        state = "overdue" if thread.overdue else "blocked" if thread.blocks else "unanswered"
        return [*_named(thread), Cell(state, alarming=thread.overdue), _time(report.until - since)]

    rows = list(map(row, report.threads[:_MOST_ROWS], report.waiting_since))
    some = f"Unanswered, or blocking the sender.{_some_of(report)}"
    headings = ("Thread", "Title", "Waits on", "State", "For")
    note = some if rows else "No thread is known to wait."
    return Table("oldest", "Oldest waits", 4, headings, rows, note)


def _pairs(report: Report) -> Table:
    pairs: dict[tuple[str, str], list[timedelta]] = defaultdict(list)
    for wait in report.waits:
        pairs[wait.waiter, receiver_of(wait.thread, wait.waiting_on)].append(wait.duration)
    rows = [
        [_words(waiter), _words(awaited), _count(len(lengths)), _time(max(lengths))]
        for (waiter, awaited), lengths in pairs.items()
    ]
    note = "Senders who are blocked now." if rows else "Nobody is known to be blocked."
    headings = ("Construct", "Waits on", "Threads", "Longest")
    return Table("pairs", "Who waits on whom", 2, headings, rows, note)


def _balance(each: Workload) -> list[Cell]:
    ended = each.resolved, sum(_other_endings(each))
    counts = each.open_at_start, each.received, *ended, each.open
    return [*map(_count, counts), _alarm(each.overdue)]


def _other_endings(each: Figures) -> tuple[int, ...]:
    return each.declined, each.duplicates, each.withdrawn, each.reopened, each.closed_otherwise


def _some_of(threads: Sequence[Thread]) -> str:
    return f" These are {_MOST_ROWS} of {len(threads):,}." if len(threads) > _MOST_ROWS else ""


def _named(thread: Thread) -> tuple[Cell, ...]:
    title = Cell(harmless_line(thread.title) or "(no title)", quoted=True)
    return _link(thread), title, _words(receiver_of(thread, thread.to))


def _link(thread: Thread) -> Cell:
    # Any other address could run a script or open a program.
    on_the_web = thread.url.startswith(("https://", "http://"))
    url = quote(thread.url, safe=":/%", errors="replace") if on_the_web else ""
    return Cell(harmless_line(thread.ref.short), url=url)


def _words(text: str) -> Cell:
    return Cell(harmless_line(text))


def _count(number: int) -> Cell:
    return Cell(f"{number:,}")


def _alarm(number: int) -> Cell:
    return Cell(f"{number:,}", alarming=number > 0)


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
