"""The one database in the state folder, and a construct's part of it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection, Row

from ..config.settings import Config
from . import owners
from .database import Database
from .locks import Locks
from .old_files import import_old_files
from .schema import MIGRATIONS

FILE = "state.sqlite3"
#: The condition for this construct's rows on this forge.
OURS = "owner = our_id() AND forge = our_forge()"


def state_file(folder: Path) -> Database:
    database = Database(folder / FILE, MIGRATIONS)
    import_old_files(database)
    return database


class UserState:
    """In its statements, `our_id()` is the construct's lasting id, and `our_forge()` its forge."""

    def __init__(self, config: Config, forge: str) -> None:
        self.folder, self.forge = config.folders.state, forge
        self.org, self.construct = config.identity.org.lower(), config.identity.name
        self.locks = Locks(self.folder / "locks")
        self._project = (os.fsencode(config.project), self.construct, forge)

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
            if not (owner or owners.find(db, self.org, self.construct)):
                return []
        with self.transaction() as db:
            return db.execute(query, values).fetchall()

    def _last_seen(self, db: Connection) -> tuple[str, str]:
        """The organisation that this project last named, and its owner then. Empty if it is new."""
        query = "SELECT org, owner FROM projects WHERE (folder, construct, forge) = (?, ?, ?)"
        org, owner = db.execute(query, self._project).fetchone() or ("", "")
        return org, owner

    def _settle(self, db: Connection, last_org: str, last_owner: str) -> str:
        # A project that now names an organisation never seen here was corrected after a rename.
        if last_owner and not owners.find(db, self.org, self.construct):
            owners.move(db, last_owner, self.forge, last_org, self.org)
        owner = owners.find_or_add(db, self.org, self.construct)
        db.execute(
            "REPLACE INTO projects VALUES (?, ?, ?, ?, ?)", [*self._project, self.org, owner]
        )
        return owner

    def _for(self, db: Connection, owner: str) -> Connection:
        db.create_function("our_id", 0, lambda: owner, deterministic=True)
        db.create_function("our_forge", 0, lambda: self.forge, deterministic=True)
        return db
