"""A versioned SQLite file that threads and processes can share."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakSet

from ..config.folders import private
from ..errors import MelangeError


class Damaged(MelangeError):
    code = "storage"


class _Connection(sqlite3.Connection):
    """SQLite stays locked after `close` while a half-read cursor lives, as in a traceback."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, timeout=60, isolation_level=None)
        self.row_factory = sqlite3.Row
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        cursor = super().execute(sql, parameters)
        self._cursors.add(cursor)
        return cursor

    def close(self) -> None:
        for cursor in self._cursors:
            cursor.close()
        super().close()


class Database:
    def __init__(self, path: Path, schema: str, version: int, *, durable: bool = True) -> None:
        """A file that can be rebuilt need not be `durable`, and so never waits for the disk."""
        self.path = path
        self._schema = schema
        self._version = version
        self._durable = durable

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and one at a time: it doubles as a lock between processes."""
        try:
            private(self.path.parent)
            with closing(_Connection(self.path)) as db:
                if not self._durable:
                    db.execute("PRAGMA synchronous = OFF")
                db.execute("BEGIN IMMEDIATE")
                self._prepare(db)
                yield db
                db.execute("COMMIT")
        except (sqlite3.OperationalError, OSError) as error:
            hint = "Check the disk's space and the folder's permissions."
            raise MelangeError(f"Cannot use {self.path}: {error}.", hint, code="storage") from error
        except sqlite3.DatabaseError as error:
            # Its subclasses are mistakes in a statement, and no reason to give up the file.
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise Damaged(f"{self.path} is damaged: {error}.", "Move it aside.") from error

    def _prepare(self, db: sqlite3.Connection) -> None:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > self._version:
            message = f"{self.path} is from a newer Melange (format {version})."
            raise MelangeError(message, "Upgrade Melange.", code="storage")
        if version == 0:
            for statement in self._schema.split(";"):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {self._version:d}")
