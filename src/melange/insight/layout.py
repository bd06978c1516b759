"""The tables that every format of a report shows, and those as GitHub's Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import NamedTuple

from attrs import field, frozen

from ..protocol import harmless_line

# Names and figures in which a forge finds nothing to format, to link or to ping.
_INERT = re.compile(r"(?:[a-zA-Z0-9 ,-]|\.(?=\d))*")


@frozen
class Cell:
    text: str = field(converter=harmless_line)
    #: Whether it is a thread's own words.
    quoted: bool = False
    url: str = ""
    alarming: bool = False


@frozen
class Table:
    #: What the page's style calls it.
    name: str
    title: str = field(converter=harmless_line)
    #: What the figures mean, or what it means that there are none.
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    total: Sequence[Cell] = ()
    #: How many columns hold words. The rest hold figures.
    words: int = 1
    #: A thread's own words, which follow the title.
    subject: str = field(default="", converter=harmless_line)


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


def markdown_of(layout: Layout) -> str:
    blocks = [f"# {_text(layout.title)}", layout.period]
    blocks += [f"> ⚠ {_text(warning)}" for warning in layout.warnings]
    for table in layout.tables:
        subject = f": {_code(table.subject)}" if table.subject else ""
        blocks += [f"## {_text(table.title)}{subject}", "\n".join(_lines(table)), table.note]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _lines(table: Table) -> Iterator[str]:
    if table.rows or table.total:
        yield _line(table.headings)
        yield _line("---" if n < table.words else "--:" for n in range(len(table.headings)))
        yield from (_line(map(_cell, row)) for row in table.rows)
    if table.total:
        yield _line(f"**{cell.text}**" for cell in table.total)


def _line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _cell(cell: Cell) -> str:
    text = _code(cell.text) if cell.quoted else _text(cell.text)
    if cell.url:
        return f"[{text}]({cell.url})"
    return f"**{text}**" if cell.alarming else text


def _text(text: str) -> str:
    return text if _INERT.fullmatch(text) else _code(text)


def _code(text: str) -> str:
    """A backslash stops no mention, and no link to an issue. A code span stops them all."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " if "`" in text else ""
    return f"{fence}{gap}{text}{gap}{fence}"
