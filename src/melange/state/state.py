"""The state folder: its one database, a construct's part of that, and its locks."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection, Row

from ..config.folders import private
from ..config.settings import Config
from ..errors import MelangeError
from ..protocol.refs import owner_of
from .database import Database
from .old_files import import_old_files
from .tables import MIGRATIONS, find_owner, follow_renames, move_owner, owner_for

_FILE = "state.sqlite3"
#: The condition for this construct's rows on this forge.
OURS = "owner = our_id() AND forge = our_forge()"


def state_file(folder: Path) -> Database:
    database = Database(folder / _FILE, MIGRATIONS)
    import_old_files(database)
    return database


class UserState:
    """In its statements, `our_id()` is the construct's lasting id, and `our_forge()` its forge."""

    def __init__(self, config: Config, forge: str) -> None:
        self.folder, self.forge = config.folders.state, forge
        self.org, self.construct = config.identity.org.lower(), config.identity.name
        self.locks = Locks(self.folder / "locks")
        self._project = (os.fsencode(config.project), self.construct, forge)
        #: With the time at which the file had last changed.
        self._renamed: tuple[int | None, Mapping[str, str]] = None, {}

    @cached_property
    def file(self) -> Database:
        return state_file(self.folder)

    def close(self) -> None:
        if "file" in vars(self):
            self.file.close()

    @property
    def id(self) -> str:
        with self.transaction() as db:
            return str(db.execute("SELECT our_id()").fetchone()[0])

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.file.transaction() as db:
            org, owner = self._last_seen(db)
            yield self._for(db, owner if org == self.org else self._settle(db, org, owner))

    def read(self, query: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[Row]:
        """It makes no file. It writes only to note, once, that a project is new or corrected."""
        if not (database := self.file).path.exists():
            return []
        with database.reading() as db:
            org, owner = self._last_seen(db)
            if org == self.org:
                return self._for(db, owner).execute(query, values).fetchall()
            if not (owner or find_owner(db, self.org, self.construct)):
                return []
        with self.transaction() as db:
            return db.execute(query, values).fetchall()

    def renamed(self) -> Mapping[str, str]:
        """Each repository's and owner's present name, by its lower-cased old one."""
        read_at, renamed = self._renamed
        # Another process may have learnt more.
        if read_at != (changed_at := self._changed_at()):
            with suppress(MelangeError, OSError):
                if self.file.path.exists():
                    with self.file.reading() as db:
                        query = "SELECT old, name FROM renames WHERE forge = ?"
                        renamed = dict(db.execute(query, [self.forge]).fetchall())
            self._renamed = changed_at, renamed
        return renamed

    def learn_names(self, answers: Mapping[str, str]) -> bool:
        """Take the name that the forge gave for each that was asked for. True if that is news.

        The forge's latest word counts, so all readers agree, whatever each has seen before.
        """
        renamed = dict(before := self.renamed())
        for old, name in answers.items():
            # A redirect ends when its name is used again.
            renamed.pop(name.lower(), None)
            renamed.pop(owner_of(name).lower(), None)
            if name.lower() != old:
                renamed = {k: name if v.lower() == old else v for k, v in renamed.items()}
                renamed[old] = name
        if renamed == before:
            return False
        # If it cannot be kept, each command finds it out again.
        with suppress(MelangeError), self.file.transaction() as db:
            db.execute("DELETE FROM renames WHERE forge = ?", [self.forge])
            rows = [(self.forge, *each) for each in renamed.items()]
            db.executemany("INSERT INTO renames VALUES (?, ?, ?)", rows)
            follow_renames(db)
        self._renamed = self._changed_at(), renamed
        return True

    def _changed_at(self) -> int:
        with suppress(OSError):
            return (self.folder / _FILE).stat().st_mtime_ns
        return 0

    def _last_seen(self, db: Connection) -> tuple[str, str]:
        """The organisation that this project last named, and its owner then. Empty if it is new."""
        query = "SELECT org, owner FROM projects WHERE (folder, construct, forge) = (?, ?, ?)"
        org, owner = db.execute(query, self._project).fetchone() or ("", "")
        return org, owner

    def _settle(self, db: Connection, last_org: str, last_owner: str) -> str:
        # A project that now names an organisation never seen here was corrected after a rename.
        if last_owner and not find_owner(db, self.org, self.construct):
            move_owner(db, last_owner, self.forge, last_org, self.org)
        owner = owner_for(db, self.org, self.construct)
        db.execute(
            "REPLACE INTO projects VALUES (?, ?, ?, ?, ?)", [*self._project, self.org, owner]
        )
        return owner

    def _for(self, db: Connection, owner: str) -> Connection:
        db.create_function("our_id", 0, lambda: owner, deterministic=True)
        db.create_function("our_forge", 0, lambda: self.forge, deterministic=True)
        return db


class Locks:
    """Keeps two processes from doing one piece of work. The system frees a killed one's locks."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def held(self, name: str, timeout: float = -1) -> AbstractContextManager[object]:
        from filelock import FileLock

        try:
            # A watcher's generator may be closed by another thread.
            return FileLock(private(self._folder) / name, thread_local=False).acquire(timeout)
        except TimeoutError:
            raise
        except OSError as error:
            message = f"Cannot use {self._folder}: {error.strerror}."
            raise MelangeError(message, code="storage") from error

    def is_abandoned(self, name: str) -> bool:
        """Whether a lock that is only ever taken once is free, which it then stays."""
        if (self._folder / name).exists():
            try:
                with self.held(name, timeout=0):
                    self.drop(name)
            except TimeoutError:
                return False
        return True

    def drop(self, name: str) -> None:
        """Remove the file of a lock that guards nothing any more."""
        with suppress(OSError):
            (self._folder / name).unlink()
