"""A versioned SQLite file that threads and processes can share."""

from __future__ import annotations

import os
import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..config.folders import private
from ..errors import MelangeError

# Seconds to wait for another process: first in silence, then after saying so.
_QUIET_WAIT, _LONGEST_WAIT = 2, 60


class Damaged(MelangeError):
    code = "storage"


class TooNew(MelangeError):
    code = "storage"


class Database:
    """A SQLite file in the format that its migrations make. It is created on first use.

    Args:
        path: The file.
        migrations: SQL scripts, oldest first. A file's `user_version` counts those that it has
            had, so add to the end and never change a released one. Keep to SQLite 3.34.
        durable: False for a file that can be rebuilt. It then never waits for the disk, and
            readers go on while another process writes.
    """

    def __init__(self, path: Path, migrations: Sequence[str], *, durable: bool = True) -> None:
        self.path = path
        self._migrations = migrations
        self._durable = durable
        # Opening a file costs more than most transactions, so connections are used again.
        self._idle: list[_Connection] = []
        weakref.finalize(self, _close_all, self._idle)

    def close(self) -> None:
        """Let go of the file until it is next used."""
        _close_all(self._idle)

    def transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        """All or nothing, and one at a time: it doubles as a lock between processes.

        Raises:
            MelangeError: With the code `storage`, if the file is damaged, newer, another
                program's, held by another process for a minute, or cannot be written.
        """
        return self._open("BEGIN IMMEDIATE")

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """One steady view, beside any number of other readers. It raises as `transaction` does."""
        return self._open("BEGIN")

    @contextmanager
    def _open(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            with self._connection() as db:
                if self._pending(db):
                    self._migrate(db)
                db.execute(begin)
                yield db
                db.execute("COMMIT")
        except (sqlite3.OperationalError, OSError) as error:
            if _is_busy(error):
                message = f"Another process has held {self.path} for {_LONGEST_WAIT} s."
                hint = "Let it finish, or end it, and try again."
            else:
                message = f"Cannot use {self.path}: {error}."
                hint = "Check the disk's space and the folder's permissions."
            raise MelangeError(message, hint, code="storage") from error
        except sqlite3.DatabaseError as error:
            # Its subclasses are mistakes in a statement, and no reason to give up the file.
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise Damaged(f"{self.path} is damaged: {error}.", "Move it aside.") from error

    @contextmanager
    def _connection(self) -> Iterator[_Connection]:
        db = self._reusable()
        if not db:
            private(self.path.parent)
            db = _Connection(self.path)
        try:
            if not self._durable:
                db.execute("PRAGMA synchronous = OFF")
            yield db
        except BaseException:
            db.close()
            raise
        db.close_cursors()
        self._idle.append(db)

    def _reusable(self) -> _Connection | None:
        with suppress(IndexError):
            while (db := self._idle.pop()).opened != _identity_of(self.path):
                db.close()
            return db
        return None

    def _pending(self, db: sqlite3.Connection) -> Sequence[str]:
        # Every transaction asks, and SQLite prepares the longer query anew each time.
        if db.execute("PRAGMA user_version").fetchone()[0] == len(self._migrations):
            return ()
        version, used = db.execute(
            "SELECT user_version, EXISTS (SELECT 1 FROM sqlite_master) FROM pragma_user_version"
        ).fetchone()
        if version > len(self._migrations):
            message = f"{self.path} is from a newer Melange (format {version})."
            raise TooNew(message, "Upgrade Melange.")
        if used and version < 1:
            raise Damaged(f"{self.path} is not a Melange file.", "Move it aside, or name another.")
        return self._migrations[version:]

    def _migrate(self, db: sqlite3.Connection) -> None:
        if not self._durable:
            db.execute("PRAGMA journal_mode = WAL")
        db.execute("BEGIN IMMEDIATE")
        # Asked again under the lock, since another process may have been quicker.
        for script in self._pending(db):
            for statement in _statements(script):
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(self._migrations)}")
        db.execute("COMMIT")


class _Connection(sqlite3.Connection):
    def __init__(self, path: Path) -> None:
        super().__init__(path, timeout=_QUIET_WAIT, isolation_level=None, check_same_thread=False)
        self.opened = _identity_of(path)
        self.row_factory = sqlite3.Row
        self._path = path
        self._cursors: weakref.WeakSet[sqlite3.Cursor] = weakref.WeakSet()

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        try:
            cursor = super().execute(sql, parameters)
        except sqlite3.OperationalError as error:
            if not _is_busy(error):
                raise
            import logging

            logging.getLogger("melange").warning("Waiting: another process holds %s.", self._path)
            super().execute(f"PRAGMA busy_timeout = {(_LONGEST_WAIT - _QUIET_WAIT) * 1000:.0f}")
            cursor = super().execute(sql, parameters)
            super().execute(f"PRAGMA busy_timeout = {_QUIET_WAIT * 1000:.0f}")
        self._cursors.add(cursor)
        return cursor

    def close_cursors(self) -> None:
        # SQLite stays locked while a half-read cursor lives, as in a traceback.
        for cursor in self._cursors:
            cursor.close()

    def close(self) -> None:
        self.close_cursors()
        super().close()


def _identity_of(path: Path) -> tuple[int, int] | None:
    """A connection is no use once its file is replaced, or in a process that was forked."""
    with suppress(OSError):
        return os.getpid(), path.stat().st_ino
    return None


def _close_all(idle: list[_Connection]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop().close()


def _is_busy(error: Exception) -> bool:
    # The low byte is the kind of failure, and the rest its detail.
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit first, and so could leave a file half migrated."""
    statement = ""
    for piece in script.split(";"):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
