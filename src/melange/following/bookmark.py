"""Where a watcher stopped, kept between runs."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from ..config.folders import private
from ..errors import Refused
from ..protocol import Identity, Ref, ThreadDetail
from ..protocol.history import Position
from ..protocol.places import name_now
from ..store import records
from ..store.database import Database

_MIGRATIONS = (
    """CREATE TABLE marks (thread TEXT COLLATE NOCASE PRIMARY KEY, mark TEXT);
    CREATE TABLE started (yes INTEGER PRIMARY KEY)""",
    "ALTER TABLE started ADD COLUMN feed TEXT",
    "ALTER TABLE marks ADD COLUMN first_seen TEXT",
)


class Mark(NamedTuple):
    position: Position
    #: The name under which the watcher first saw the thread. Its events' ids are made from that.
    first_seen: Ref


class Bookmark:
    """A position in each thread, and not one time for all: a forge may list a change late."""

    def __init__(self, state_folder: Path, owners: Sequence[str], name: str) -> None:
        """`owners` are the names that its construct has had, the present one first."""
        self._name = name
        self._folder = private(private(state_folder) / "watchers")
        keys = [records.fingerprint(owner, name)[:16] for owner in owners]
        self._key = next((k for k in keys if (self._folder / f"{k}.sqlite3").exists()), keys[0])
        self._database = Database(self._folder / f"{self._key}.sqlite3", _MIGRATIONS)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Two watchers of one bookmark would each miss what the other told."""
        lock = FileLock(self._folder / f"{self._key}.lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            message = f"A watcher named `{self._name}` is already running."
            raise Refused(message, "Give this one another name.", code="busy") from None
        try:
            yield
        finally:
            lock.release()

    def feed(self) -> str | None:
        """How far it has read the store's feed of changes. None if this watcher has never run."""
        with self._database.reading() as db:
            row = db.execute("SELECT feed FROM started").fetchone()
        return (row["feed"] or "") if row else None

    def marks(self, threads: Iterable[ThreadDetail], identity: Identity) -> dict[Ref, Mark]:
        """Where it stands in those threads that it has seen, under whatever name."""
        query = "SELECT mark, first_seen FROM marks WHERE thread = ?"
        with self._database.transaction() as db:
            rows = {t.ref: db.execute(query, [_claim(db, t, identity)]).fetchone() for t in threads}
        return {
            ref: Mark(records.load(row["mark"], Position), Ref.parse(row["first_seen"]) or ref)
            for ref, row in rows.items()
            if row
        }

    def save(
        self, positions: Iterable[tuple[ThreadDetail, Position]], feed: str | None = None
    ) -> None:
        """Give `feed` once everything up to that point of it has been told."""
        rows = [(_key(t), records.dump(position), t.id) for t, position in positions]
        with self._database.transaction() as db:
            db.executemany(
                """INSERT INTO marks VALUES (?, ?, ?)
                ON CONFLICT (thread) DO UPDATE SET mark = excluded.mark""",
                rows,
            )
            if feed:
                db.execute("REPLACE INTO started VALUES (1, ?)", [feed])


def _key(thread: ThreadDetail) -> str:
    """A reference can change, and can pass to a new issue. The forge's own id does neither."""
    if not (thread.issue and thread.issue.id):
        return thread.id
    # In hex, since keys compare without regard to case and ids do not.
    return thread.issue.id.encode().hex()


def _claim(db: sqlite3.Connection, thread: ThreadDetail, identity: Identity) -> str:
    """The thread's key, to which any mark that is still kept by a reference is moved."""
    former = (old for old in identity.renamed if name_now(identity, old) == thread.repo)
    key = _key(thread)
    db.executemany(
        """UPDATE OR IGNORE marks SET thread = ?, first_seen = coalesce(first_seen, thread)
        WHERE thread = ?""",
        [(key, f"{repo}#{thread.number}") for repo in (thread.repo, *former)],
    )
    return key
