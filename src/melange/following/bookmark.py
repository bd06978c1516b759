"""Where a watcher stopped, kept between runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..config.folders import private
from ..errors import Refused
from ..protocol import Ref
from ..store import records
from ..store.database import Database
from .marks import Mark

_SCHEMA = """
CREATE TABLE marks (thread TEXT COLLATE NOCASE PRIMARY KEY, mark TEXT);
CREATE TABLE started (yes INTEGER PRIMARY KEY)
"""


class Bookmark:
    """A mark for each thread, and not one time for all: a forge may list a change late."""

    def __init__(self, state_folder: Path, owner: str, name: str) -> None:
        self._name = name
        self._folder = private(private(state_folder) / "watchers")
        self._key = records.fingerprint(owner, name)[:16]
        self._database = Database(self._folder / f"{self._key}.sqlite3", [_SCHEMA])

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

    def load(self) -> dict[Ref, Mark] | None:
        """None if this watcher has never run."""
        with self._database.transaction() as db:
            if not db.execute("SELECT * FROM started").fetchone():
                return None
            rows = db.execute("SELECT thread, mark FROM marks").fetchall()
        return {ref: records.load(mark, Mark) for name, mark in rows if (ref := Ref.parse(name))}

    def save(self, marks: Mapping[Ref, Mark]) -> None:
        rows = [(str(ref), records.dump(mark)) for ref, mark in marks.items()]
        with self._database.transaction() as db:
            db.execute("REPLACE INTO started VALUES (1)")
            db.executemany("REPLACE INTO marks VALUES (?, ?)", rows)
