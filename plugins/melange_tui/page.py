"""The colours, and scrolling text. None of it is read as markup."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from melange_cli.approving import preview_line
from melange_cli.views.cells import wrapped

ACCENT = "#a99cf7"
QUIET = "#8d93ab"
GOOD = "#8fd19e"
WARNING = "#f0c674"
SELECTED = "#312e52"

#: Gives lines of a width, harmless and styled, as the command line's views do.
Drawing = Callable[[int], Iterable[str]]

_LINE = re.compile(r"(?m)^(  │ ?| {0,4})(.*)")


def prose(text: str) -> Drawing:
    """Text in the look of a plan's preview."""

    def draw(width: int) -> Iterator[str]:
        for margin, words in _LINE.findall(text) if text else ():
            # The margin is repeated, so that quoted text cannot pose as ours.
            for piece in wrapped(words, width - len(margin)):
                yield preview_line(margin + piece, part_of=words)

    return draw


def strip_of(text: Text, widget: Widget, style: str = "none") -> Strip:
    """One line, exactly as wide as the widget."""
    width, console = widget.scrollable_content_region.width, widget.app.console
    text.truncate(width, overflow="ellipsis", pad=True)
    return Strip(text.render(console)).apply_style(widget.rich_style + console.get_style(style))


class Page(ScrollView, can_focus=True):
    DEFAULT_CSS = "Page { overflow-x: hidden; overflow-y: auto; scrollbar-gutter: stable; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
    ]

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.subject = ""
        #: When it was first drawn, by the clock that times keys.
        self.drawn_at = math.inf
        self._drawing = prose(text)
        self._lines: list[str] = []

    def show(self, drawing: Drawing, subject: str = "") -> None:
        """More of the same subject keeps the reader's place."""
        self._drawing = drawing
        self.on_resize()
        if subject != self.subject:
            self.subject = subject
            self.scroll_home(animate=False, immediate=True)

    def on_resize(self) -> None:
        if width := self.scrollable_content_region.width:
            self._lines = list(self._drawing(width))
            self.virtual_size = Size(0, len(self._lines))
            self.refresh()

    def render_line(self, y: int) -> Strip:
        self.drawn_at = min(self.drawn_at, Message().time)
        index = y + self.scroll_offset.y
        line = self._lines[index] if index < len(self._lines) else ""
        return strip_of(Text.from_ansi(line), self)
