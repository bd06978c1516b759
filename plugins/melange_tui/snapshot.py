"""What the screen shows at one moment, and what is new since the last."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

from melange import Entry, Thread, ThreadDetail
from melange.aio import AsyncMelange
from melange.insight import Overview, Wait
from melange.protocol import CATEGORY_HEADING, outcome_of, short_age

from .look import gist
from .rows import PlanRow, Row, ThreadRow

View = Literal["inbox", "threads", "pending", "blockers", "snoozed", "found"]

# No list holds older threads, and reading them all would slow each minute's sync.
_LOOKS_BACK = timedelta(days=30)


class Snapshot(NamedTuple):
    overview: Overview
    by_id: Mapping[str, Thread]
    rows: Mapping[View, Sequence[Row]]

    @classmethod
    async def take(cls, client: AsyncMelange, *, sync: bool) -> Snapshot:
        seen = await client.overview(sync=sync, finished_within=_LOOKS_BACK)
        # Sorting a large organisation's threads into rows would hold up the keys.
        return await asyncio.to_thread(
            cls._of, seen, await client.pending(), await client.unfinished()
        )

    @classmethod
    def _of(cls, seen: Overview, pending: list[Entry], unfinished: list[Entry]) -> Snapshot:
        back = [thread for thread in seen.replies if thread.returned or thread.stranded]
        rows: dict[View, Sequence[Row]] = {
            "inbox": [
                *(ThreadRow(thread, "To triage") for thread in seen.inbox),
                *(ThreadRow(t, "Replies for you") for t in seen.replies if t not in back),
                *(ThreadRow(thread, "Back with you") for thread in back),
                *map(_ended, seen.outcomes),
                *(ThreadRow(t, "Work that you accepted") for t in seen.work if not t.turn),
            ],
            "snoozed": [ThreadRow(thread, "z brings one back") for thread in seen.snoozed],
            "threads": [ThreadRow(each, CATEGORY_HEADING[each.category]) for each in seen.board],
            "pending": [
                *(PlanRow(entry, "Waiting for approval") for entry in pending),
                *(PlanRow(entry, "Applied in part") for entry in unfinished),
            ],
            "blockers": [_waiting(wait) for wait in sorted(seen.waits, key=_pair)],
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


def _ended(thread: ThreadDetail) -> ThreadRow:
    reason = outcome.text if (outcome := outcome_of(thread)) else ""
    note = f"{thread.status}: {reason}" if reason else ""
    return ThreadRow(thread, "How your threads ended", note)


def _pair(wait: Wait) -> str:
    return f"{wait.waiter} waits on {wait.waiting_on or 'nobody'}"


def _waiting(wait: Wait) -> ThreadRow:
    return ThreadRow(wait.thread, _pair(wait), f"{short_age(wait.duration)} · {wait.turn}'s turn")
