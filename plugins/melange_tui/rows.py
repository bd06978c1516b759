"""A list that words and draws only the rows in view, so its length costs nothing."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import ClassVar

from attrs import frozen
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from melange import Entry, Thread
from melange.protocol import IMPACT_EMOJI, harmless_line, short_age
from melange_cli.wording import flags, gist, proposal, remarks, route, terms

from .page import ACCENT, GOOD, QUIET, SELECTED, WARNING, strip_of

# A heading takes two lines, like a row, so a line's place is a division.
_HEIGHT = 2
_INDENT = 6


@frozen
class ThreadRow:
    thread: Thread
    section: str
    #: Replaces the route and the age.
    note: str = ""

    @property
    def key(self) -> str:
        return self.thread.id

    @property
    def words(self) -> str:
        """What the filter looks through."""
        t = self.thread
        facts = f"{t.id} {t.title} {t.from_} {t.to} {t.impact or ''} {t.intent} {t.status}"
        facts += f" {t.owner or ''} {t.key or ''}"
        return f"{facts}{' blocked' * t.blocked}{' overdue' * t.overdue}".casefold()

    def lines(self, width: int) -> tuple[str, Text]:
        t = self.thread
        marks = [*flags(t), *remarks(t)]
        spelt = "".join(f"  {harmless_line(mark)}" for mark in marks), WARNING
        signs = "".join(f"{mark[0]} " for mark in marks), WARNING
        full, brief = ((self._facts(parties), QUIET) for parties in (route(t), ""))
        # The fullest wording that fits. In the shorter ones, no sign can be cut off.
        wordings = [Text.assemble(*each) for each in ((full, spelt), (signs, full), (signs, brief))]
        below = next((each for each in wordings if each.cell_len <= width), wordings[-1])
        return f"{IMPACT_EMOJI[t.urgency]} {t.title}", below

    def _facts(self, parties: str) -> str:
        t = self.thread
        usual = (t.status != "open" and t.status, parties, short_age(t.age))
        facts = filter(None, (t.ref.short, *terms(t), *((self.note,) if self.note else usual)))
        return harmless_line(" · ".join(facts))


@frozen
class PlanRow:
    entry: Entry
    section: str

    @property
    def key(self) -> str:
        return self.entry.plan.id

    @property
    def words(self) -> str:
        return f"{self.key} {self.entry.proposed_by} {gist(self.entry.plan)}".casefold()

    def lines(self, width: int) -> tuple[str, Text]:
        return f"📝 {gist(self.entry.plan)}", Text(f"{proposal(self.entry)} · {self.key}", QUIET)


Row = ThreadRow | PlanRow


class RowList(ScrollView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "step(1)", show=False),
        Binding("up,k", "step(-1)", show=False),
        Binding("pagedown", "step(0, 1)", show=False),
        Binding("pageup", "step(0, -1)", show=False),
        Binding("home,g", "jump(0)", show=False),
        Binding("end,G", "jump(-1)", show=False),
        Binding("space", "mark", "Mark"),
        Binding("asterisk", "mark_all", show=False),
    ]

    class Changed(Message):
        """The selection or the marks have changed."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Row] = ()
        #: By key. A mark outlasts a filter that hides its row.
        self.marked: dict[str, Row] = {}
        self._cursor = 0
        #: Each is a heading, or a row's index.
        self._places: list[str | int] = []

    @property
    def selected(self) -> Row | None:
        return self.rows[self._cursor] if self.rows else None

    @property
    def chosen(self) -> list[Row]:
        """What an action applies to: the marked rows, or else the selected one."""
        return list(self.marked.values()) or ([self.selected] if self.selected else [])

    def show(self, rows: Sequence[Row], key: str | None = None) -> None:
        """Select the row with this key, or stay in place if there is none."""
        self.rows, self._places = rows, []
        for section, group in groupby(range(len(rows)), lambda index: rows[index].section):
            indexes = list(group)
            self._places += [f"{section} ({len(indexes):,})", *indexes]
        self.virtual_size = Size(0, len(self._places) * _HEIGHT)
        self._select(next((i for i, row in enumerate(rows) if row.key == key), self._cursor))

    def unmark(self) -> None:
        self.marked = {}
        self._select(self._cursor)

    def action_step(self, rows: int, pages: int = 0) -> None:
        self._select(self._cursor + rows + pages * max(1, self.size.height // _HEIGHT - 1))

    def action_jump(self, index: int) -> None:
        self._select(index % max(1, len(self.rows)))

    def action_mark(self) -> None:
        if (row := self.selected) and not self.marked.pop(row.key, None):
            self.marked[row.key] = row
        self.action_step(1)

    def action_mark_all(self) -> None:
        self.marked |= {row.key: row for row in self.rows}
        self._select(self._cursor)

    def on_click(self, event: events.Click) -> None:
        if isinstance(index := self._at(event.y)[0], int):
            self._select(index)

    def render_line(self, y: int) -> Strip:
        place, is_second_line = self._at(y)
        if isinstance(place, str):
            heading = f" {harmless_line(place)}" if is_second_line else ""
            return strip_of(Text(heading), self, f"bold {ACCENT}")
        row, is_current = self.rows[place], place == self._cursor
        title, below = row.lines(self.scrollable_content_region.width - _INDENT)
        tick = ("✓ " if row.key in self.marked else "  ", f"bold {GOOD}")
        parts = (" " * (_INDENT - 1), below) if is_second_line else (tick, harmless_line(title))
        text = Text.assemble(("▌" if is_current else " ", ACCENT), *parts)
        return strip_of(text, self, f"on {SELECTED}" if is_current else "none")

    def _at(self, y: int) -> tuple[str | int, int]:
        place, line = divmod(y + self.scroll_offset.y, _HEIGHT)
        return (self._places[place] if place < len(self._places) else ""), line

    def _select(self, index: int) -> None:
        self._cursor = max(0, min(index, len(self.rows) - 1))
        if self.rows:
            # With a place to spare above, a section's first row brings its heading along.
            top = (self._places.index(self._cursor) - 1) * _HEIGHT
            self.scroll_to_region(Region(0, top, 1, 2 * _HEIGHT), animate=False, force=True)
        self.refresh()
        self.post_message(self.Changed())
