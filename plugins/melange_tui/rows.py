"""A list that words and draws only the rows in view, so its length costs nothing."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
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

from melange import Entry, Thread, clock
from melange.protocol import IMPACT_EMOJI, harmless_line, short_age
from melange_cli.wording import flags, gist, remarks, route, terms

from .page import ACCENT, GOOD, QUIET, SELECTED, WARNING, ago, strip_of

# A heading takes two lines, like a row, so a line's place is a division.
_HEIGHT = 2
#: A heading, a row's index, or nothing.
_Place = str | int | None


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

    def lines(self, width: int) -> tuple[Text, Text]:
        t = self.thread
        status = "" if t.status == "open" else t.status
        age = short_age(t.age)
        promised, marks = list(terms(t)), [*flags(t), *remarks(t)]
        middles = [_joined(status, route(t), age), _joined(status, age), *[""] * bool(promised)]
        facts = [_joined(t.ref.short, self.note or middle, *promised) for middle in middles]
        spelt = "".join(f"  {harmless_line(mark)}" for mark in marks)
        signs = "".join(f"{mark[0]} " for mark in marks)
        # The fullest wording that fits. In the shorter ones, no sign can be cut off.
        wordings = [
            Text.assemble("   ", (facts[0], QUIET), (spelt, WARNING)),
            *(Text.assemble("   ", (signs, WARNING), (each, QUIET)) for each in facts),
        ]
        below = next((each for each in wordings if each.cell_len < width), wordings[-1])
        return Text(f"{IMPACT_EMOJI[t.urgency]} {harmless_line(t.title)}"), below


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

    def lines(self, width: int) -> tuple[Text, Text]:
        entry = self.entry
        when = ago(entry.proposed_at, clock.now())
        below = _joined(f"by {entry.proposed_by}", when, self.key)
        return Text(f"📝 {harmless_line(gist(entry.plan))}"), Text(f"   {below}", QUIET)


def _joined(*facts: str) -> str:
    return harmless_line(" · ".join(filter(None, facts)))


Row = ThreadRow | PlanRow


class RowList(ScrollView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "step(1)", show=False),
        Binding("up,k", "step(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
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
        self._places: list[_Place] = []
        self._place_of: list[int] = []
        self._drawn = lru_cache(maxsize=512)(self._draw)

    @property
    def selected(self) -> Row | None:
        return self.rows[self._cursor] if self.rows else None

    @property
    def chosen(self) -> list[Row]:
        """What an action applies to: the marked rows, or else the selected one."""
        return list(self.marked.values()) or ([self.selected] if self.selected else [])

    def show(self, rows: Sequence[Row], key: str | None = None) -> None:
        """Select the row with this key, or stay in place if there is none."""
        self.rows, self._places, self._place_of = rows, [], []
        self._drawn.cache_clear()
        for section, group in groupby(range(len(rows)), lambda index: rows[index].section):
            indexes = list(group)
            self._places.append(f"{section} ({len(indexes):,})")
            self._place_of += range(len(self._places), len(self._places) + len(indexes))
            self._places += indexes
        self.virtual_size = Size(0, len(self._places) * _HEIGHT)
        self._select(next((i for i, row in enumerate(rows) if row.key == key), self._cursor))

    def unmark(self) -> None:
        self.marked = {}
        self._select(self._cursor)

    def action_step(self, rows: int) -> None:
        self._select(self._cursor + rows)

    def action_page(self, pages: int) -> None:
        self.action_step(pages * max(1, self.size.height // _HEIGHT - 1))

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
        place, line = self._at(y)
        marked = isinstance(place, int) and self.rows[place].key in self.marked
        width = self.scrollable_content_region.width
        return self._drawn(place, line, place == self._cursor, marked, width)

    def _draw(self, place: _Place, line: int, current: bool, marked: bool, width: int) -> Strip:
        text, style = Text(), self.rich_style
        if isinstance(place, str) and line:
            text.append(f" {harmless_line(place)}", f"bold {ACCENT}")
        elif isinstance(place, int):
            text.append("▌" if current else " ", ACCENT)
            text.append("✓ " if marked and not line else "  ", f"bold {GOOD}")
            text.append(self.rows[place].lines(width - len(text))[line])
            if current:
                style += self.app.console.get_style(f"on {SELECTED}")
        return strip_of(text, width, style, self.app.console)

    def _at(self, y: int) -> tuple[_Place, int]:
        place, line = divmod(y + self.scroll_offset.y, _HEIGHT)
        return (self._places[place] if place < len(self._places) else None), line

    def _select(self, index: int) -> None:
        self._cursor = max(0, min(index, len(self.rows) - 1))
        if self.rows:
            # With a place to spare above, a section's first row brings its heading along.
            top = (self._place_of[self._cursor] - 1) * _HEIGHT
            self.scroll_to_region(Region(0, top, 1, 2 * _HEIGHT), animate=False, force=True)
        self.refresh()
        self.post_message(self.Changed())
