"""The lines above the panes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime

from rich.table import Table
from rich.text import Text

from melange import MelangeError, RateLimited
from melange.insight import Overview
from melange.protocol import Identity, harmless_line, ring_warning

from .look import ACCENT, GOOD, QUIET, SELECTED, ago
from .snapshot import View

NAMES: dict[View, str] = {
    "inbox": "Inbox",
    "threads": "Dashboard",
    "pending": "Plans",
    "blockers": "Blockers",
    "snoozed": "Snoozed",
    "found": "Found",
}
_MOST_WARNINGS = 2


def status(identity: Identity, seen: Overview | None, doing: str, now: datetime) -> Table:
    name = "@".join(filter(None, (identity.operator, identity.name)))
    left = Text.assemble(("Melange  ", f"bold {ACCENT}"), (harmless_line(name), "bold"))
    if seen is not None:
        totals = [f"{seen.counts.active:,} active", f"{seen.counts.blocked:,} blocked"]
        totals += [f"{n:,} {how}" for how, n in seen.ended.items() if n or how == "resolved"]
        left.append(f"  {' · '.join(totals)}", QUIET)
        doing = doing or (f"Synced {ago(seen.synced_at, now)}" if seen.synced_at else "")
    return _apart(left, Text(doing, QUIET))


def tabs(sizes: Mapping[View, int | None], current: View, marked: int) -> Table:
    """A size of None is not known yet."""
    left = Text()
    for view, size in sizes.items():
        style = f"bold underline on {SELECTED}" if view == current else QUIET
        left.append(f" {NAMES[view]} {'…' if size is None else f'{size:,}'} ", style).append(" ")
    return _apart(left, Text(f"✓ {marked:,} marked" if marked else "", f"bold {GOOD}"))


def warnings(seen: Overview | None, failure: MelangeError | None, others: Iterable[str]) -> Text:
    lines = []
    if failure:
        lead = "Sync unavailable. " if isinstance(failure, RateLimited) else "Cached data. "
        lines.append(f"{lead * (seen is not None)}{failure.message} {failure.hint}")
    if seen is not None:
        lines += seen.warnings
        lines += map(ring_warning, seen.cycles)
    lines += others
    if more := lines[_MOST_WARNINGS:]:
        lines[_MOST_WARNINGS - 1 :] = [f"{lines[_MOST_WARNINGS - 1]} (and {len(more)} more)"]
    return Text("\n".join(f"⚠ {harmless_line(line)}" for line in lines))


def _apart(left: Text, right: Text) -> Table:
    grid = Table.grid(expand=True, padding=(0, 1))
    grid.add_column(ratio=1, no_wrap=True)
    grid.add_column(justify="right", no_wrap=True)
    grid.add_row(left, right)
    return grid
