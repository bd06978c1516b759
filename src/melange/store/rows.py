"""What the store can tell without folding an issue, which takes far more code to load."""

from __future__ import annotations

import json
import math
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from attrs import evolve

from .. import clock
from ..protocol import Identity, Ref, Thread
from ..protocol.places import named_repos
from ..protocol.snooze import KeptSnooze
from ..protocol.thread import TURN_LASTS
from .file import unseal
from .summaries import read_summary, read_time

#: Raise it when the same issues would give other rows. They are then folded anew.
RULES = 2

ONE = "repo = ? AND number = ?"
_RETURNED = "id IN (SELECT id FROM threads INDEXED BY to_rejoin WHERE returned)"


class Changes(NamedTuple):
    """The threads that changed after some position, and the position to ask from next."""

    refs: list[Ref]
    position: str


class Synced(NamedTuple):
    """How the last sync that reached its end went."""

    synced_at: datetime | None = None
    #: The repositories that it could not read, and why.
    warnings: tuple[str, ...] = ()


class Rows:
    """Folded rows and facts, within one transaction. Lists come by repository and number."""

    def __init__(self, db: sqlite3.Connection, identity: Identity) -> None:
        db.row_factory, db.text_factory = None, bytes.decode
        self._db = db
        self._identity = identity
        self._now = clock.now()
        self._rules = [RULES, zlib.crc32(ascii(evolve(identity, operator=None)).encode())]

    @property
    def are_current(self) -> bool:
        """Whether they were folded by today's rules, and for this identity."""
        return bool(self.fact("rules") == self._rules)

    # Threads

    def summaries(
        self, finished_within: timedelta | None = None, among: Iterable[Ref] | None = None
    ) -> list[Thread]:
        """All of them, or the active ones and those that finished lately; or only some of those."""
        where, values = "1", []
        if finished_within is not None:
            where, values = "finished_at >= ?", [self._ago(finished_within)]
        if among is None:
            return self._summaries(where, *values)
        where += f" AND {ONE}"
        return [t for ref in among for t in self._summaries(where, *values, ref.repo, ref.number)]

    def ours(self, within: timedelta) -> list[Thread]:
        """Those that the construct is party to, and that are live, or ended or had news lately."""
        return self._summaries("ours_until >= ?", self._ago(within))

    def for_board(self, finished_within: timedelta) -> list[Thread]:
        """As `summaries`, with older ones that have had news for us since, or are `returned`."""
        times = self._ago(finished_within), self._ago(TURN_LASTS)
        return self._summaries(f"finished_at >= ? OR ours_until >= ? OR {_RETURNED}", *times)

    def waiting_for(self, name: str) -> list[Thread]:
        """The active ones that are addressed to this name."""
        named = "finished_at >= ? AND instr(summary, CAST(? AS BLOB))"
        return [t for t in self._summaries(named, math.inf, json.dumps(name)) if t.to == name]

    def keyed(self, key: str) -> list[tuple[str, Thread]]:
        """Each after its `matter_of`."""
        query = "SELECT DISTINCT matter FROM threads WHERE matter BETWEEN ? AND ?"
        matters = self._db.execute(query, (f"{key}\n", f"{key}\v")).fetchall()
        return [(matter, t) for (matter,) in matters for t in self._summaries("matter = ?", matter)]

    def followed_up(self, thread: Thread) -> Thread:
        """The last of its follow-ups that is stored, under its key; or else itself."""
        ref = thread.continues_in if thread.follow_up else None
        found = self.summaries(among=[ref]) if ref and ref > thread.ref else ()
        return self.followed_up(evolve(found[0], key=thread.key)) if found else thread

    def returned(self) -> list[Thread]:
        """The duplicates whose original was withdrawn, or is lost to their receiver."""
        return self._summaries(_RETURNED)

    def refs(self) -> list[Ref]:
        return sorted(self._refs("NOT hidden"))

    def numbered(self, number: int) -> list[Thread]:
        return self._summaries("number = ?", number)

    def summaries_as_json(self) -> Iterator[bytes]:
        query = "SELECT summary FROM threads WHERE NOT hidden ORDER BY repo, number"
        return (unseal(summary) for (summary,) in self._db.execute(query))

    @property
    def empty(self) -> bool:
        return not self._db.execute("SELECT 1 FROM threads LIMIT 1").fetchone()

    @property
    def position(self) -> str:
        """It is another whenever a thread has changed or gone, or the store was rebuilt."""
        return f"{self.fact('id')}:{self.fact('revision')}"

    def changes(self, position: str | None) -> Changes:
        store, _, revision = (position or "").partition(":")
        after = int(revision) if store == self.fact("id") else -1
        return Changes(sorted(self._refs("revision > ? AND NOT hidden", after)), self.position)

    def asleep(self, snoozes: Iterable[KeptSnooze]) -> set[Ref]:
        """Only a thread's history shows that its snooze still holds, so rows alone hide none."""
        return set()

    # What a sync compares with the forge

    def repos(self) -> dict[str, int]:
        """How many threads each repository has, by lower-cased name."""
        return dict(self._db.execute("SELECT lower(repo), count(*) FROM threads GROUP BY repo"))

    def newest_update(self, repo: str) -> float | None:
        query = "SELECT max(updated_at) FROM threads WHERE repo = ?"
        newest: float | None = self._db.execute(query, [repo]).fetchone()[0]
        return newest

    def updated_at(self, ref: Ref) -> float:
        """Zero for a thread that is not stored."""
        query = f"SELECT total(updated_at) FROM threads WHERE {ONE}"
        return float(self._db.execute(query, (ref.repo, ref.number)).fetchone()[0])

    def is_closed(self, ref: Ref) -> bool:
        return bool(self._refs(f"{ONE} AND labels IS NULL", ref.repo, ref.number))

    def updates(self, repo: str) -> list[tuple[float, int]]:
        """The update time and number of each of a repository's threads, oldest first."""
        query = "SELECT updated_at, number FROM threads WHERE repo = ? ORDER BY updated_at"
        return self._db.execute(query, [repo]).fetchall()

    def open_labels(self, repo: str) -> dict[Ref, set[str]]:
        query = """SELECT repo, number, labels FROM threads INDEXED BY still_open
            WHERE repo = ? AND labels IS NOT NULL"""
        rows = self._db.execute(query, [repo])
        return {Ref(name, number): set(labels.split("\n")) for name, number, labels in rows}

    def read_before(self, repo: str, at: datetime, recent: datetime | None) -> list[Ref]:
        """Those that a listing which began then would hold, if they were still there."""
        since = recent.timestamp() if recent else 0
        where = "repo = ? AND read_at NOT BETWEEN ? AND ? AND (labels NOT NULL OR updated_at >= ?)"
        return self._refs(where, repo, at.timestamp(), self._now.timestamp(), since)

    def repos_of_originals(self) -> set[str]:
        """Where the duplicates say that their originals are, lower-cased."""
        query = "SELECT DISTINCT original FROM threads WHERE original IS NOT NULL"
        return {text.partition("#")[0] for (text,) in self._db.execute(query)}

    # Facts

    def fact(self, name: str) -> Any:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return json.loads(unseal(row[0])) if row and row[0] is not None else None

    @property
    def last_sync(self) -> Synced:
        at, warnings = self.fact("synced") or (None, ())
        return Synced(read_time(at), tuple(warnings))

    @property
    def is_whole(self) -> bool:
        """Whether the long-finished threads are here too."""
        return bool(self.fact("unread") == {})

    def unanswered(self) -> set[str]:
        """The facts that some row wants, and that nobody has asked the forge for yet."""
        query = "SELECT name FROM facts INDEXED BY unanswered WHERE value IS NULL"
        return {name for (name,) in self._db.execute(query)}

    def used_lately(self) -> dict[str, list[Ref]]:
        """The facts behind the threads that can still change, or be the construct's turn."""
        query = """SELECT fact, repo, number FROM threads CROSS JOIN uses ON thread = id
            WHERE id IN (SELECT id FROM threads INDEXED BY to_settle WHERE unsettled
                UNION SELECT id FROM threads WHERE ours_until >= ?)"""
        users: dict[str, list[Ref]] = {}
        for fact, repo, number in self._db.execute(query, [self._ago(TURN_LASTS)]):
            users.setdefault(fact, []).append(Ref(repo, number))
        return users

    @cached_property
    def archived(self) -> set[str]:
        """The lower-cased names of the archived repositories."""
        return set(self.fact("archived") or ())

    def _ago(self, period: timedelta) -> float:
        return self._now.timestamp() - period.total_seconds()

    def _refs(self, where: str, *values: object) -> list[Ref]:
        query = f"SELECT repo, number FROM threads WHERE {where}"
        return [Ref(*row) for row in self._db.execute(query, values)]

    def _summaries(self, where: str, *values: object) -> list[Thread]:
        # The `+` keeps SQLite from walking every row just to have them in order.
        query = f"""SELECT summary FROM threads WHERE ({where}) AND NOT hidden
            ORDER BY +repo COLLATE NOCASE, number"""
        rows, threads = self._db.execute(query, values), []
        # Some at a time, so that the parser shares their keys and uses its memory again.
        while some := [unseal(summary) for (summary,) in rows.fetchmany(50)]:
            entries = json.loads(b"[%b]" % b",".join(some))
            threads += [read_summary(entry, self._identity.name, self._now) for entry in entries]
        return threads


def places_of(identity: Identity) -> list[str]:
    """A sync says nothing of a place that was named after it."""
    return [identity.org.lower(), *sorted(named_repos(identity))]
