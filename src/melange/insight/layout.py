"""The tables that every format of a report shows."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple


class Cell(NamedTuple):
    text: str
    #: Whether it is a thread's own words.
    quoted: bool = False
    url: str = ""
    alarming: bool = False


class Table(NamedTuple):
    #: What the page's style calls it.
    name: str
    title: str
    #: How many columns hold words. The rest hold figures.
    words: int
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    #: What the figures mean, or what it means that there are none.
    note: str
    total: Sequence[Cell] = ()
    #: A thread's own words, which follow the title.
    subject: str = ""


class Layout(NamedTuple):
    title: str
    period: str
    warnings: Sequence[str]
    #: Each with its label and a remark.
    highlights: Sequence[tuple[str, Cell, str]]
    tables: Sequence[Table]


def day_of(day: date) -> str:
    return f"{day.day} {day:%b}"


def moment_of(at: datetime) -> str:
    return f"{day_of(at)} {at:%Y %H:%M}"
