"""Where a watcher stopped, kept between runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..config.folders import private
from ..errors import Refused
from ..protocol import Ref
from ..protocol.history import Position
from ..store import records
from ..store.database import Database

_MIGRATIONS = (
    """CREATE TABLE marks (thread TEXT COLLATE NOCASE PRIMARY KEY, mark TEXT);
    CREATE TABLE started (yes INTEGER PRIMARY KEY)""",
    "ALTER TABLE started ADD COLUMN feed TEXT",
)


class Bookmark:
    """A position in each thread, and not one time for all: a forge may list a change late."""

    def __init__(self, state_folder: Path, owner: str, name: str) -> None:
        self._name = name
        self._folder = private(private(state_folder) / "watchers")
        self._key = records.fingerprint(owner, name)[:16]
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

    def positions(self, refs: Iterable[Ref]) -> dict[Ref, Position]:
        query = "SELECT mark FROM marks WHERE thread = ?"
        with self._database.reading() as db:
            rows = {ref: db.execute(query, [str(ref)]).fetchone() for ref in refs}
        return {ref: records.load(row["mark"], Position) for ref, row in rows.items() if row}

    def save(self, positions: Mapping[Ref, Position], feed: str | None = None) -> None:
        """Give `feed` once everything up to that point of it has been told."""
        rows = [(str(ref), records.dump(position)) for ref, position in positions.items()]
        with self._database.transaction() as db:
            db.executemany("REPLACE INTO marks VALUES (?, ?)", rows)
            if feed:
                db.execute("REPLACE INTO started VALUES (1, ?)", [feed])
