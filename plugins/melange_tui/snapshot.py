"""What the screen shows at one moment, as rows and bars, and what is new since the last."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

from rich.table import Table
from rich.text import Text

from melange import Entry, MelangeError, RateLimited, Thread, ThreadDetail
from melange.aio import AsyncMelange
from melange.insight import Overview, Wait
from melange.protocol import (
    CATEGORY_HEADING,
    Identity,
    harmless_line,
    outcome_of,
    ring_warning,
    short_age,
)
from melange_cli.wording import ago, beside_triage, gist, who_waits

from .page import ACCENT, GOOD, QUIET, SELECTED
from .rows import PlanRow, Row, ThreadRow

View = Literal["inbox", "threads", "pending", "blockers", "snoozed", "found"]

# No list holds older threads, and reading them all would slow each minute's sync.
_LOOKS_BACK = timedelta(days=30)
NAMES: dict[View, str] = {
    "inbox": "Inbox",
    "threads": "Dashboard",
    "pending": "Plans",
    "blockers": "Blockers",
    "snoozed": "Snoozed",
    "found": "Found",
}
_SECTIONS = {"pending": "Waiting for approval", "partial": "Applied in part"}
_MOST_WARNINGS = 2


class Snapshot(NamedTuple):
    overview: Overview
    by_id: Mapping[str, Thread]
    rows: Mapping[View, Sequence[Row]]

    @classmethod
    async def take(cls, client: AsyncMelange, *, sync: bool) -> Snapshot:
        seen = await client.overview(sync=sync, finished_within=_LOOKS_BACK)
        plans = await client.pending() + await client.unfinished()
        # Sorting a large organisation's threads into rows would hold up the keys.
        return await asyncio.to_thread(cls._of, seen, plans)

    @classmethod
    def _of(cls, seen: Overview, plans: list[Entry]) -> Snapshot:
        lists = {"To triage": seen.inbox, **beside_triage(seen)}
        rows: dict[View, Sequence[Row]] = {
            "inbox": [ThreadRow(t, name, _reason(t)) for name, some in lists.items() for t in some],
            "snoozed": [ThreadRow(thread, "z brings one back") for thread in seen.snoozed],
            "threads": [ThreadRow(each, CATEGORY_HEADING[each.category]) for each in seen.board],
            "pending": [PlanRow(entry, _SECTIONS[entry.state]) for entry in plans],
            "blockers": [_waiting(wait) for wait in sorted(seen.waits, key=who_waits)],
        }
        return cls(seen, {thread.id: thread for thread in seen}, rows)

    def news_since(self, earlier: Snapshot) -> Iterator[tuple[str, str]]:
        """A headline and a title for each thing that now needs this construct."""
        for thread in self.overview.inbox:
            before = earlier.by_id.get(thread.id)
            if not before or before.to != thread.to or not (before.active or before.returned):
                yield f"New from {thread.from_name}: {thread.impact or thread.intent}", thread.title
        for thread in (*self.overview.inbox, *self.overview.replies):
            before = earlier.by_id.get(thread.id)
            if before and thread.heard == "reply" and thread.heard_at != before.heard_at:
                yield f"Reply in {thread.ref.short}", thread.title
        told = {(t.id, t.status) for t in (*earlier.overview.outcomes, *earlier.overview.snoozed)}
        for thread in self.overview.outcomes:
            if (thread.id, thread.status) not in told:
                yield f"{thread.ref.short} was {thread.status}", thread.title
        known = {row.key for row in earlier.rows["pending"]}
        for row in self.rows["pending"]:
            if isinstance(row, PlanRow) and row.key not in known and row.entry.state == "pending":
                yield row.section, gist(row.entry.plan)


def _reason(thread: Thread) -> str:
    outcome = outcome_of(thread) if isinstance(thread, ThreadDetail) else None
    return f"{thread.status}: {outcome.text}" if outcome and outcome.text else ""


def _waiting(wait: Wait) -> ThreadRow:
    return ThreadRow(
        wait.thread, who_waits(wait), f"{short_age(wait.duration)} · {wait.turn}'s turn"
    )


def status_bar(identity: Identity, seen: Overview | None, doing: str) -> Table:
    name = "@".join(filter(None, (identity.operator, identity.name)))
    left = Text.assemble(("Melange  ", f"bold {ACCENT}"), (harmless_line(name), "bold"))
    if seen is not None:
        totals = [f"{seen.counts.active:,} active", f"{seen.counts.blocked:,} blocked"]
        totals += [f"{n:,} {how}" for how, n in seen.ended.items() if n or how == "resolved"]
        left.append(f"  {' · '.join(totals)}", QUIET)
        if seen.synced_at and not doing:
            doing = (
                "Synced just now" if (age := ago(seen.synced_at)) == "0m ago" else f"Synced {age}"
            )
    return _apart(left, Text(doing, QUIET))


def tab_bar(sizes: Mapping[View, int | None], current: View, marked: int) -> Table:
    """A size of None is not known yet."""
    left = Text()
    for view, size in sizes.items():
        style = f"bold underline on {SELECTED}" if view == current else QUIET
        left.append(f" {NAMES[view]} {'…' if size is None else f'{size:,}'} ", style).append(" ")
    return _apart(left, Text(f"✓ {marked:,} marked" if marked else "", f"bold {GOOD}"))


def warning_bar(seen: Overview | None, failure: MelangeError | None, others: Iterable[str]) -> Text:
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
