"""What `melange threads` shows: the dashboard's box with its keys, or one key's table."""

from __future__ import annotations

import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby
from typing import Any

import click
from click import style
from rich.cells import cell_len, set_cell_size

from melange import Board, MelangeError, Thread
from melange.protocol import CATEGORY_HEADING, IMPACT_EMOJI, harmless_line, ring_warning, short_age

from .. import wording
from ..session import Session
from ..terminal import coloured
from .cells import cut, packed, plain, window

_WIDTH = 68
_EDGE = style("║", fg="magenta")
_ROWS_IN_A_SECTION = 10
_SELECTABLE = 9
_RINGS_NAMED = 3
_SHORTEST_CUT_TITLE = 22
_NARROWING = ("to", "from_", "owner", "overdue", "progress", "impact", "older_than")
_KEYS = "[T]riage  [B]locked  [R]esolved  [1-9] select  [O]pen  [Q]uit"


class Dashboard:
    def __init__(self, session: Session, *, everything: bool) -> None:
        self._session, self._everything = session, everything
        # Behind a pipe, the keys belong to the pager.
        self._has_keys = session.interactive and sys.stdout.isatty()
        #: The threads that the keys 1 to 9 select.
        self._numbered: list[Thread] = []

    def run(self, filters: dict[str, Any]) -> None:
        session, selected = self._session, None
        self._draw(filters)
        filters = filters | {"sync": False}
        while self._numbered and (key := self._key()) != "q":
            try:
                if key == "t":
                    session.invoke("inbox")
                    self._draw(filters)
                elif key == "r":
                    self._draw(filters | {"resolved": True, "blocked": False})
                elif key == "b":
                    self._show_blocked()
                elif key == "o":
                    self._open(selected)
                elif int(key) <= len(self._numbered):
                    selected = self._numbered[int(key) - 1]
                    session.invoke("show", selected.id)
            except MelangeError as error:
                session.complain(error)

    def _key(self) -> str:
        self._session.note(_KEYS, dim=True)
        try:
            while (key := click.getchar()[:1].lower() or "q") not in "tbroq123456789":
                pass
        except (KeyboardInterrupt, EOFError):
            return "q"
        return key

    def _show_blocked(self) -> None:
        if not (blocked := self._session.client.threads(blocked=True)):
            self._session.say("Nothing is blocked.")
        for thread in blocked:
            self._session.invoke("show", thread.id)

    def _open(self, thread: Thread | None) -> None:
        import webbrowser

        self._session.say(thread.url if thread else "Select a thread first, with its number.")
        if thread and wording.has_web_page(thread):
            webbrowser.open(thread.url)

    def _draw(self, filters: dict[str, Any]) -> None:
        session = self._session
        session.vouch_for(board := session.client.threads(**filters))
        if not board:
            none = "No threads with that key" if filters["key"] else wording.EMPTY["threads"]
            views = ("blocked", "resolved") if filters["key"] else ()
            if any(filters[name] for name in (*_NARROWING, *views)):
                none = "No matching threads"
            session.say(
                none + self._guess(filters["key"]) if board.complete else f"{none} are known."
            )
        elif filters["key"]:
            # A table for each sender, since two may spell a key alike.
            senders = groupby(board, lambda thread: thread.from_name)
            session.draw([line for _, sent in senders for line in ("", *_table(list(sent)))][1:])
        else:
            self._inner, self._numbered = window(_WIDTH) - 4, []
            session.draw(self._box(board, days=30 if filters["resolved"] else 7))
        if not board.stale and board.age and board.age >= timedelta(minutes=1):
            session.note(f"As of {short_age(board.age)} ago; --sync asks the forge.", dim=True)

    def _guess(self, key: str | None) -> str:
        if not key:
            return ""
        from difflib import get_close_matches

        stored = self._session.client.everything(max_age=timedelta.max)
        keys = {thread.key.lower(): thread.key for thread in stored if thread.key}
        near = [] if key in keys.values() else get_close_matches(key.lower(), keys, 1)
        return harmless_line(f". Did you mean {keys[near[0]]}?") if near else ""

    def _box(self, board: Board, days: int) -> Iterator[str]:
        others = dict(board.ended)
        totals = [f"Active: {board.counts.active}", f"Blocked: {board.counts.blocked}"]
        totals += [f"Resolved ({days}d): {others.pop('resolved', 0)}"]
        totals += [f"{status.capitalize()}: {count}" for status, count in others.items() if count]
        totals += [f"Overdue: {late}"] if (late := sum(t.overdue for t in board)) else []
        yield self._rule("╔", "╗")
        yield self._line("MELANGE THREADS DASHBOARD".center(self._inner), bold=True)
        yield self._line(self._session.client.identity.name.center(self._inner))
        yield self._rule("╠", "╣")
        yield from map(
            self._line, packed(totals, " " * (4 if self._inner > 50 else 2), self._inner)
        )
        for ring in board.cycles[:_RINGS_NAMED]:
            yield self._line(plain(f"⚠ {ring_warning(ring)}"), fg="yellow")
        yield self._rule("╠", "╣")
        for place, (heading, threads) in enumerate(_sections(board.threads)):
            yield from [self._line("")] if place else []
            yield self._line(f"{heading} ({len(threads)})", bold=True)
            shown = threads if self._everything else threads[:_ROWS_IN_A_SECTION]
            for count, thread in enumerate(shown, 1):
                branch, stem = ("└─", "  ") if count == len(threads) else ("├─", "│ ")
                yield from self._row(thread, f"{self._number(thread)} {branch} ", f"  {stem}    ")
            if rest := len(threads) - len(shown):
                yield self._line(f"  └─ … and {rest} more (--all shows them)", dim=True)
        yield self._rule("╚", "╝")

    def _row(self, thread: Thread, branch: str, stem: str) -> Iterator[str]:
        route = plain(f"{thread.ref.short} {wording.route(thread)}")
        lead = f"{branch}{IMPACT_EMOJI[thread.urgency]} {route}:"
        title, room = f'"{plain(thread.title)}', self._inner - len(stem)
        if cell_len(lead) + min(cell_len(title) + 2, _SHORTEST_CUT_TITLE) <= self._inner:
            yield self._line(f"{lead} {title}", end='"')
        else:
            yield self._line(lead)
            yield self._line(stem + title, end='"')
        # That the viewer is blocked is its section's heading.
        flags = (flag for flag in wording.flags(thread) if flag != "⏳ blocked")
        details = (*_standing(thread), *wording.terms(thread), *flags)
        for line in packed(map(plain, details), " • ", room):
            yield self._line(stem + line, dim=True)
        for remark in wording.remarks(thread):
            look = {"fg": "yellow"} if remark.startswith("⚠") else {"dim": True}
            for line in packed(plain(remark).split(), " ", room):
                yield self._line(stem + line, **look)

    def _number(self, thread: Thread) -> str:
        if not self._has_keys or len(self._numbered) == _SELECTABLE:
            return " "
        self._numbered.append(thread)
        return str(len(self._numbered))

    def _rule(self, left: str, right: str) -> str:
        return style(f"{left}{'═' * (self._inner + 2)}{right}", fg="magenta")

    def _line(self, text: str, *, end: str = "", **look: Any) -> str:
        text = cut(text, self._inner, end)
        gap = " " * (self._inner - cell_len(text))
        return f"{_EDGE} {style(text, **look) if look else text}{gap} {_EDGE}"


def _sections(threads: Sequence[Thread]) -> Iterator[tuple[str, Sequence[Thread]]]:
    """A board is in order of category, so few of its threads need to be asked for theirs."""
    order, start = list(CATEGORY_HEADING), 0
    for place, heading in enumerate(CATEGORY_HEADING.values()):
        end = bisect_right(threads, place, key=lambda thread: order.index(thread.category))
        if end > start:
            yield heading, threads[start:end]
        start = end


def _standing(thread: Thread) -> Iterator[str]:
    if not thread.active:
        yield wording.ended(thread)
    elif thread.status == "accepted" and thread.category != "blocked":
        yield f"Accepted {short_age(thread.as_of - (thread.accepted_at or thread.updated_at))} ago"
    else:
        since = thread.blocks.get(thread.viewer) or thread.blocked_at or thread.created_at
        yield f"Waiting {short_age(thread.as_of - since)}"
        yield thread.impact or "unknown impact"
        yield from ["accepted"] if thread.status == "accepted" else []


def _table(threads: Sequence[Thread]) -> Iterator[str]:
    """How far each receiver has come with one sender's key."""
    facts = [(t.to, t.progress, t.owner, t.deadline, t.ref.short) for t in threads]
    rows = [["Receiver", "Progress", "Owner", "Deadline", "Thread"]]
    rows += ([harmless_line(str(fact or "-")) for fact in each] for each in facts)
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    headings, *lines = ("  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows)
    first = threads[0]
    yield style(harmless_line(f'{first.key}, from {first.from_name}: "{first.title}"'), bold=True)
    yield from ("", style(headings, dim=True))
    for line, thread in zip(lines, threads, strict=True):
        yield f"{line}  {coloured(wording.OVERDUE)}" if thread.overdue else line
    yield ""
    yield ", ".join(f"{n} {stage}" for stage, n in Counter(t.progress for t in threads).items())
