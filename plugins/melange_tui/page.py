"""The colours, and scrolling text. All of it is made harmless here, and none is read as markup."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.theme import Theme

from melange.protocol import harmless, short_age

ACCENT = "#a99cf7"
QUIET = "#8d93ab"
GOOD = "#8fd19e"
WARNING = "#f0c674"
SELECTED = "#312e52"

THEME = Theme(
    name="melange",
    primary=ACCENT,
    accent=ACCENT,
    success=GOOD,
    warning=WARNING,
    error="#f28b96",
    foreground="#dfe2ee",
    background="#181926",
    surface="#1f2132",
    panel="#282b40",
)


def ago(then: datetime, now: datetime) -> str:
    age = short_age(now - then)
    return "just now" if age == "0m" else f"{age} ago"


class Line(NamedTuple):
    text: str = ""
    style: str = ""
    #: Repeated on each line that the text wraps to, so that quoted text cannot pose as ours.
    margin: str = ""


def strip_of(text: Text, width: int, style: Style, console: Console) -> Strip:
    """One line of exactly this width."""
    text.truncate(width, overflow="ellipsis", pad=True)
    base = style + console.get_style(text.style or "none")
    return Strip(text.render(console)).apply_style(base).adjust_cell_length(width, style)


class Page(ScrollView, can_focus=True):
    DEFAULT_CSS = "Page { overflow-x: hidden; overflow-y: auto; scrollbar-gutter: stable; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
    ]

    def __init__(self, lines: Iterable[Line] = ()) -> None:
        super().__init__()
        self.subject = ""
        #: When it was first drawn, by the clock that times keys.
        self.drawn_at = math.inf
        self._lines = list(lines)
        self._wrapped: list[Line] = []
        self._wrapped_to = 0
        self._drawn = lru_cache(maxsize=256)(self._draw)

    def show(self, lines: Iterable[Line], subject: str = "") -> None:
        """More of the same subject keeps the reader's place."""
        self._lines = list(lines)
        self._wrap()
        if subject != self.subject:
            self.subject = subject
            self.scroll_home(animate=False, immediate=True)

    def on_resize(self) -> None:
        if self._wrapped_to != self.scrollable_content_region.width:
            self._wrap()

    def render_line(self, y: int) -> Strip:
        self.drawn_at = min(self.drawn_at, Message().time)
        index = y + self.scroll_offset.y
        return self._drawn(self._wrapped[index] if index < len(self._wrapped) else Line())

    def _draw(self, line: Line) -> Strip:
        text = Text.assemble((line.margin, QUIET), (line.text, line.style))
        return strip_of(text, self._wrapped_to, self.rich_style, self.app.console)

    def _wrap(self) -> None:
        self._wrapped_to = self.scrollable_content_region.width
        self._drawn.cache_clear()
        lines = self._lines if self._wrapped_to else ()
        self._wrapped = [piece for line in lines for piece in self._pieces(line)]
        self.virtual_size = Size(0, len(self._wrapped))
        self.refresh()

    def _pieces(self, line: Line) -> Iterator[Line]:
        room = max(2, self._wrapped_to - len(line.margin))
        for text in harmless(line.text).expandtabs(4).split("\n"):
            if cell_len(text) <= room:
                yield Line(text, line.style, line.margin)
            else:
                for piece in Text(text).wrap(self.app.console, room):
                    yield Line(piece.plain.rstrip(), line.style, line.margin)
