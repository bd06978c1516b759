"""The private store: issues with their bodies and conversations. It can always be rebuilt."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .. import clock
from ..protocol import Identity, Issue, Ref, Thread, ThreadDetail, read_thread
from .database import Damaged, Database
from .issues import dump_issue, load_issue
from .summaries import read_summary, summary_json

_VERSION = 3
_SCHEMA = """
CREATE TABLE issues (
    repo TEXT COLLATE NOCASE, number INTEGER, updated_at REAL, read_at REAL, summary TEXT,
    issue TEXT, revision INTEGER, PRIMARY KEY (repo, number));
CREATE TABLE repos (name TEXT COLLATE NOCASE PRIMARY KEY, since TEXT);
CREATE TABLE people (repo TEXT, login TEXT, triager INTEGER, PRIMARY KEY (repo, login));
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
INSERT INTO facts VALUES ('id', hex(randomblob(8))), ('revision', 0)
"""


class Store:
    def __init__(self, folder: Path, identity: Identity, forge: str) -> None:
        # Summaries depend on all that the identity knows, so each has its own store.
        key = hashlib.sha256(ascii((forge, identity)).encode()).hexdigest()[:16]
        name = f"{identity.name}-{key}-v{_VERSION}.sqlite3"
        self._database = Database(folder / name, [_SCHEMA], durable=False)
        self._identity = identity
        # Found now, damage costs a new sync instead of the command.
        with suppress(Damaged), self.open():
            pass

    @contextmanager
    def open(self) -> Iterator[Stored]:
        try:
            with self._database.transaction() as db:
                yield Stored(db, self._identity)
        except Damaged as error:
            self._database.path.unlink(missing_ok=True)
            error.hint = "It has been removed. Run the command again to rebuild it."
            raise


class Position(NamedTuple):
    """How far the store has followed the forge."""

    #: From when each repository is to be listed next, in the forge's times.
    cursors: dict[str, datetime]
    full_pass_at: datetime | None


class Changes(NamedTuple):
    """The threads that changed after some position, and the position to ask from next."""

    refs: list[Ref]
    position: str


class Stored:
    """The store's content, within one transaction."""

    def __init__(self, db: sqlite3.Connection, identity: Identity) -> None:
        self._db = db
        self._identity = identity
        self._now = clock.now()

    @cached_property
    def people(self) -> dict[tuple[str, str], bool]:
        """Whether each `(repository, login)` that was looked up has triage rights."""
        return {(r, login): bool(t) for r, login, t in self._db.execute("SELECT * FROM people")}

    def position(self) -> Position:
        repos = self._db.execute("SELECT * FROM repos")
        full = self._db.execute("SELECT value FROM facts WHERE name = 'full_pass_at'").fetchone()
        time = datetime.fromisoformat
        return Position({name: time(since) for name, since in repos}, full and time(full[0]))

    def move_to(self, position: Position) -> None:
        self._db.execute("DELETE FROM repos")
        cursors = [(name, since.isoformat()) for name, since in position.cursors.items()]
        self._db.executemany("REPLACE INTO repos VALUES (?, ?)", cursors)
        if position.full_pass_at:
            at = position.full_pass_at.isoformat()
            self._db.execute("REPLACE INTO facts VALUES ('full_pass_at', ?)", [at])

    def changes(self, position: str | None) -> Changes:
        facts = dict(self._db.execute("SELECT * FROM facts"))
        store, _, revision = (position or "").partition(":")
        after = int(revision) if store == facts["id"] else -1
        rows = self._db.execute("SELECT repo, number FROM issues WHERE revision > ?", [after])
        return Changes([Ref(*row) for row in rows], f"{facts['id']}:{facts['revision']}")

    def repos(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT DISTINCT lower(repo) FROM issues")]

    def updates(self, repo: str) -> dict[int, float]:
        """The update time of each of a repository's stored issues, as a timestamp."""
        query = "SELECT number, updated_at FROM issues WHERE repo = ?"
        return dict(self._db.execute(query, [repo]))

    def summaries(self, refs: Iterable[Ref] | None = None) -> list[Thread]:
        everything = "SELECT summary FROM issues ORDER BY repo, number"
        rows = self._db.execute(everything) if refs is None else self._rows("summary", refs)
        entries = json.loads(f"[{','.join(text for (text,) in rows)}]")
        return [read_summary(entry, self._identity.name, self._now) for entry in entries]

    def details(self, refs: Iterable[Ref]) -> dict[Ref, ThreadDetail]:
        issues = (load_issue(text) for (text,) in self._rows("issue", refs))
        return {issue.ref: self.read(issue) for issue in issues}

    def texts(self) -> Iterator[tuple[Ref, str, list[str]]]:
        """Each issue's body and comments as written, without the cost of reading it as a thread."""
        for repo, number, text in self._db.execute("SELECT repo, number, issue FROM issues"):
            issue = json.loads(text)
            yield Ref(repo, number), issue["body"], [c["body"] for c in issue["comments"]]

    def read(self, issue: Issue) -> ThreadDetail:
        return read_thread(issue, self._identity, self._now, self._triagers)

    def learn(self, people: Mapping[tuple[str, str], bool]) -> None:
        """Call it before reading any issue in this transaction."""
        rows = [(*person, triager) for person, triager in people.items()]
        self._db.executemany("REPLACE INTO people VALUES (?, ?, ?)", rows)

    def put(self, issues: Iterable[Issue], read_at: datetime) -> None:
        """Keep each issue, unless another process has stored a later state of it."""
        self._db.execute("UPDATE facts SET value = value + 1 WHERE name = 'revision'")
        self._db.executemany(
            """INSERT INTO issues
            VALUES (?, ?, ?, ?, ?, ?, (SELECT value FROM facts WHERE name = 'revision'))
            ON CONFLICT (repo, number) DO UPDATE
            SET (updated_at, read_at, summary, issue, revision)
                = (excluded.updated_at, excluded.read_at, excluded.summary, excluded.issue,
                   iif(issue = excluded.issue, revision, excluded.revision))
            WHERE (excluded.updated_at, excluded.read_at) >= (updated_at, read_at)""",
            (
                (
                    issue.ref.repo,
                    issue.ref.number,
                    issue.updated_at.timestamp(),
                    read_at.timestamp(),
                    json.dumps(summary_json(self.read(issue))),
                    dump_issue(issue),
                )
                for issue in issues
            ),
        )

    def drop(self, refs: Iterable[Ref]) -> None:
        rows = [(ref.repo, ref.number) for ref in refs]
        self._db.executemany("DELETE FROM issues WHERE repo = ? AND number = ?", rows)

    def absent(self, repo: str, listed: set[int], listed_at: datetime) -> list[Ref]:
        """The stored issues that a whole listing lacks, though they were read before it."""
        rows = self._db.execute(
            "SELECT number FROM issues WHERE repo = ? AND read_at NOT BETWEEN ? AND ?",
            (repo, listed_at.timestamp(), self._now.timestamp()),
        )
        return [Ref(repo, number) for (number,) in rows if number not in listed]

    def _rows(self, column: Literal["summary", "issue"], refs: Iterable[Ref]) -> Iterator[Any]:
        query = f"SELECT {column} FROM issues WHERE repo = ? AND number = ?"
        for ref in refs:
            yield from self._db.execute(query, (ref.repo, ref.number))

    @cached_property
    def _triagers(self) -> set[tuple[str, str]]:
        return {person for person, triager in self.people.items() if triager}
