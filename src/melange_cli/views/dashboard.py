"""The dashboard's box."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from click import style
from rich.cells import cell_len

from melange import Board, Thread
from melange.protocol import (
    CATEGORY_HEADING,
    IMPACT_EMOJI,
    Category,
    ring_warning,
    short_age,
    tie_notes,
)

from .cells import cut, packed, plain, window
from .inbox import OVERDUE, linked_fix, terms

_WIDTH = 68
_ROWS_IN_A_SECTION = 10
_SELECTABLE = 9
_RINGS_NAMED = 3
_SHORTEST_CUT_TITLE = 22


class Dashboard:
    def __init__(self, board: Board, name: str, days: int, *, everything: bool, keys: bool) -> None:
        #: The threads that the keys 1 to 9 select.
        self.numbered: list[Thread] = []
        self._keys = keys
        self._inner = window(_WIDTH) - 4
        counts = board.counts
        gap = "    " if self._inner > 50 else "  "
        totals = [f"Active: {counts.active}", f"Blocked: {counts.blocked}"]
        others = dict(board.ended)
        totals += [f"Resolved ({days}d): {others.pop('resolved', 0)}"]
        totals += [f"{status.capitalize()}: {count}" for status, count in others.items() if count]
        totals += [f"Overdue: {late}"] if (late := sum(t.overdue for t in board)) else []
        rings = map(ring_warning, board.cycles[:_RINGS_NAMED])
        self.lines = [
            self._rule("╔", "╗"),
            self._line("MELANGE THREADS DASHBOARD".center(self._inner), bold=True),
            self._line(name.center(self._inner)),
            self._rule("╠", "╣"),
            *(self._line(text) for text in packed(totals, gap, self._inner)),
            *(self._line(plain(f"⚠ {ring}"), fg="yellow") for ring in rings),
            self._rule("╠", "╣"),
        ]
        for place, (category, threads) in enumerate(groupby(board, lambda t: t.category)):
            self.lines += [self._line("")] if place else []
            self.lines += self._section(category, list(threads), everything=everything)
        self.lines += [self._rule("╚", "╝")]

    def _section(
        self, category: Category, threads: Sequence[Thread], *, everything: bool
    ) -> Iterator[str]:
        yield self._line(f"{CATEGORY_HEADING[category]} ({len(threads)})", bold=True)
        shown = threads if everything else threads[:_ROWS_IN_A_SECTION]
        for place, thread in enumerate(shown, 1):
            branch, stem = ("└─", "  ") if place == len(threads) else ("├─", "│ ")
            yield from self._row(thread, f"{self._number(thread)} {branch} ", f"  {stem}    ")
        if rest := len(threads) - len(shown):
            yield self._line(f"  └─ … and {rest} more (--all shows them)", dim=True)

    def _row(self, thread: Thread, branch: str, stem: str) -> Iterator[str]:
        route = plain(f"{thread.ref.short} {thread.from_name} → {thread.to or '?'}")
        lead = f"{branch}{IMPACT_EMOJI[thread.urgency]} {'💬 ' * thread.reply_waiting}{route}:"
        title = f'"{plain(thread.title)}'
        if cell_len(lead) + min(cell_len(title) + 2, _SHORTEST_CUT_TITLE) <= self._inner:
            yield self._line(f"{lead} {title}", end='"')
        else:
            yield self._line(lead)
            yield self._line(stem + title, end='"')
        for details in packed(map(plain, _details(thread)), " • ", self._inner - len(stem)):
            yield self._line(stem + details, dim=True)
        for note in tie_notes(thread):
            for words in packed(plain(f"↳ {note}").split(), " ", self._inner - len(stem)):
                yield self._line(stem + words, dim=True)
        for warning in thread.warnings:
            for words in packed(plain(f"⚠ {warning}").split(), " ", self._inner - len(stem)):
                yield self._line(stem + words, fg="yellow")

    def _number(self, thread: Thread) -> str:
        if not self._keys or len(self.numbered) == _SELECTABLE:
            return " "
        self.numbered.append(thread)
        return str(len(self.numbered))

    def _rule(self, left: str, right: str) -> str:
        return style(f"{left}{'═' * (self._inner + 2)}{right}", fg="magenta")

    def _line(self, text: str, end: str = "", **look: Any) -> str:
        text, edge = cut(text, self._inner, end), style("║", fg="magenta")
        return f"{edge} {style(text, **look)}{' ' * (self._inner - cell_len(text))} {edge}"


def _details(thread: Thread) -> Iterator[str]:
    if not thread.active:
        since = thread.resolved_at or thread.updated_at
        ended = "Closed" if thread.duplicate_of else thread.status.capitalize()
        yield f"{ended} {short_age(thread.as_of - since)} ago"
    elif thread.status == "accepted" and thread.category != "blocked":
        since = thread.accepted_at or thread.updated_at
        yield f"Accepted {short_age(thread.as_of - since)} ago"
    else:
        since = thread.blocks.get(thread.viewer) or thread.blocked_at or thread.created_at
        yield f"Waiting {short_age(thread.as_of - since)}"
        yield thread.impact or "unknown impact"
        yield from ["accepted"] if thread.status == "accepted" else []
    yield from terms(thread)
    yield from linked_fix(thread)
    if thread.blocks and thread.viewer not in thread.blocks:
        yield "⏳ sender blocked"
    if thread.overdue:
        yield OVERDUE
    if thread.sent and thread.active and not thread.deliverable:
        yield "no known addressee"
    elif thread.category == "awaiting_response" and thread.reply_waiting:
        yield "reply received"
