"""Melange's own Markdown, drawn for a terminal."""

from __future__ import annotations

import io
import re
from typing import ClassVar

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Heading, Markdown, MarkdownElement, TableElement
from rich.table import Table
from rich.theme import Theme

from .cells import window

_WIDEST = 110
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
    """Where the window is narrow a cell goes on in the next line, so that no figure is cut."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            table.show_edge = False
            for column in table.columns:
                column.overflow = "fold"
            yield table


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
