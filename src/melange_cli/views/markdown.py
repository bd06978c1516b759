"""Melange's own Markdown, drawn for a terminal."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import ClassVar

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Heading, Markdown, MarkdownElement, TableElement
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from .cells import packed, window

_WIDEST, _NARROWEST_TABLE = 110, 76
_STYLES = {
    "markdown.block_quote": "yellow",
    "markdown.code": "none",
    "markdown.h1": "bold",
    "markdown.h2": "bold cyan",
    "markdown.link_url": "none",
    "markdown.paragraph": "none",
    "markdown.table.border": "dim",
    "markdown.table.header": "not bold",
}
# Click strips colours from what is piped, but not these.
_LINK = re.compile(r"\x1b\]8;.*?\x1b\\")


class _Heading(Heading):
    LEVEL_ALIGN: ClassVar = {}


class _Table(TableElement):
    """Nothing is cut: a long cell goes on in the next line, and a narrow window gets a list."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            table.show_edge = False
            for column in table.columns:
                column.overflow = "fold"
            if options.max_width >= _NARROWEST_TABLE:
                yield table
            else:
                yield from _as_list(table, options.max_width)


def _as_list(table: Table, width: int) -> Iterator[Text]:
    headings = [column.header for column in table.columns[1:]]
    for first, *rest in zip(*(column.cells for column in table.columns), strict=True):
        facts = (f"{heading}: {cell}" for heading, cell in zip(headings, rest, strict=True))
        yield Text(str(first), "bold")
        yield from (Text(f"  {line}") for line in packed(facts, " • ", width - 2))


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        "heading_open": _Heading,
        "table_open": _Table,
    }


def drawn(markdown: str) -> list[str]:
    """The text must be harmless already."""
    file, theme = io.StringIO(), Theme(_STYLES)
    console = Console(file=file, width=window(_WIDEST), color_system="standard", theme=theme)
    console.print(_Markdown(markdown))
    return [line.rstrip() for line in _LINK.sub("", file.getvalue()).splitlines()]
