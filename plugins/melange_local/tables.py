"""The forge file's format, and issues read from it."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from melange import ConfigError, Database, MelangeError, Unavailable
from melange.protocol import Author, Comment, Issue, Ref

_MIGRATIONS = [
    """
    CREATE TABLE labels (
        repo TEXT COLLATE NOCASE, name TEXT COLLATE NOCASE, color TEXT, description TEXT,
        PRIMARY KEY (repo, name));
    CREATE TABLE issues (
        id INTEGER PRIMARY KEY, repo TEXT COLLATE NOCASE, number INTEGER, title TEXT,
        body TEXT, author TEXT, created_at REAL, updated_at REAL, closed_at REAL,
        state_reason TEXT, UNIQUE (repo, number));
    CREATE TABLE labelled (issue INTEGER, name TEXT COLLATE NOCASE, at REAL, UNIQUE (issue, name));
    CREATE TABLE comments (
        issue INTEGER, position INTEGER, author TEXT, body TEXT, at REAL,
        PRIMARY KEY (issue, position))
    """
]
# What other forges keep in an issue's timeline. A trigger records an older Melange's removals too.
_TIMELINE = {
    "unlabelled_v1": """
    CREATE TABLE unlabelled_v1 (
        issue INTEGER, name TEXT COLLATE NOCASE, added_at REAL, UNIQUE (issue, name));
    CREATE TRIGGER label_removed AFTER DELETE ON labelled BEGIN
        INSERT OR REPLACE INTO unlabelled_v1 VALUES (old.issue, old.name, old.at);
    END
    """,
    "reopened_v1": "CREATE TABLE reopened_v1 (issue INTEGER PRIMARY KEY, at REAL)",
}


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    if not path.parent.is_dir():
        raise Unavailable(f"Cannot use the local forge {path}: there is no such folder.")
    database = Database(path, _MIGRATIONS, additions=_TIMELINE)
    try:
        with database.transaction() if write else database.reading() as db:
            yield db
    except MelangeError as error:
        # With no failure behind it, the file is sound, but newer or another program's.
        kind = Unavailable if error.__cause__ else ConfigError
        raise kind(error.message, error.hint) from error


def select_issues(db: sqlite3.Connection, condition: str, *values: object) -> list[Issue]:
    rows = db.execute(f"SELECT * FROM issues WHERE {condition} ORDER BY id", values)
    return [_issue(db, row) for row in rows.fetchall()]


def _issue(db: sqlite3.Connection, row: sqlite3.Row) -> Issue:
    ref = Ref(row["repo"], row["number"])
    own = [row["id"]]
    labels = dict(db.execute("SELECT name, at FROM labelled WHERE issue = ? ORDER BY rowid", own))
    removed = dict(db.execute("SELECT name, added_at FROM unlabelled_v1 WHERE issue = ?", own))
    reopened = db.execute("SELECT at FROM reopened_v1 WHERE issue = ?", own).fetchone()
    comments = tuple(
        Comment(Author(comment["author"]), comment["body"], _time(comment["at"]), edited=False)
        for comment in db.execute("SELECT * FROM comments WHERE issue = ? ORDER BY position", own)
    )
    return Issue(
        ref=ref,
        url=f"local://forge/{ref.repo}/issues/{ref.number}",
        title=row["title"],
        body=row["body"],
        author=Author(row["author"]),
        labels=tuple(labels),
        created_at=_time(row["created_at"]),
        updated_at=_time(row["updated_at"]),
        closed_at=row["closed_at"] and _time(row["closed_at"]),
        state_reason=row["state_reason"],
        comments=comments,
        labelled_at={name.lower(): _time(at) for name, at in (*removed.items(), *labels.items())},
        reopened_at=reopened and _time(reopened["at"]),
    )


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
