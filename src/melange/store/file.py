"""The store's file: its tables, its checksums, and starting again when it is damaged."""

from __future__ import annotations

import inspect
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from ..state.database import Damaged, Database

_SCHEMA = """
CREATE TABLE threads (
    id INTEGER PRIMARY KEY, repo TEXT COLLATE NOCASE, number INTEGER,
    updated_at REAL,
    read_at REAL,      -- by this machine's clock
    labels TEXT,       -- null once it is closed
    post TEXT,         -- the copies of one post share it
    revision INTEGER,  -- the store's, when this row last changed
    finished_at REAL,  -- infinite while it is active
    unsettled INTEGER, -- active, or not both closed and labelled as it ended
    hidden INTEGER,    -- lists leave it out; it is stored so that counts add up
    ours_until REAL,   -- until when it was news to the construct; null unless that is a party
    original TEXT,     -- or its follow-up
    matter TEXT,       -- its key, its sender and its first addressee
    returned INTEGER,  -- a duplicate with no original to follow, however long ago it was closed
    title TEXT, summary BLOB,
    UNIQUE (repo, number));
CREATE INDEX by_update ON threads (repo, updated_at);
CREATE INDEX by_revision ON threads (revision);
CREATE INDEX by_finish ON threads (finished_at);
CREATE INDEX by_news ON threads (ours_until) WHERE ours_until IS NOT NULL;
CREATE INDEX by_matter ON threads (matter) WHERE matter IS NOT NULL;
CREATE INDEX by_handle ON threads (number, title);
CREATE INDEX still_open ON threads (repo) WHERE labels IS NOT NULL;
CREATE INDEX to_settle ON threads (unsettled) WHERE unsettled;
CREATE INDEX by_post ON threads (post) WHERE post IS NOT NULL;
CREATE INDEX by_original ON threads (original) WHERE original IS NOT NULL;
CREATE INDEX to_rejoin ON threads (returned) WHERE returned;
CREATE TABLE issues (id INTEGER PRIMARY KEY, issue BLOB);
CREATE TABLE uses (thread INTEGER, fact TEXT, PRIMARY KEY (thread, fact)) WITHOUT ROWID;
CREATE INDEX by_fact ON uses (fact);
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB);
CREATE INDEX unanswered ON facts (name) WHERE value IS NULL;
CREATE TABLE new_texts (id INTEGER PRIMARY KEY, text TEXT); -- until there are enough to index
CREATE VIRTUAL TABLE texts USING fts5(
    text, tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0);
CREATE VIRTUAL TABLE stems USING fts5(title, text, tokenize = 'ascii');
CREATE TABLE stem_counts (stem TEXT PRIMARY KEY, threads INTEGER) WITHOUT ROWID
"""

_Class = TypeVar("_Class", bound=type)


def rebuilding(cls: _Class) -> _Class:
    """A damaged store removes itself, so any call that meets one starts again on a new one."""

    def retrying(call: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(call)
        def again(*arguments: Any, **options: Any) -> Any:
            try:
                return call(*arguments, **options)
            except Damaged:
                return call(*arguments, **options)

        return again

    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member) and not name.startswith("_"):
            setattr(cls, name, retrying(member))
    return cls


@contextmanager
def removed_if_damaged(database: Database) -> Iterator[None]:
    try:
        yield
    except (Damaged, UnicodeDecodeError) as error:
        database.close()
        for suffix in ("", "-wal", "-shm"):
            Path(f"{database.path}{suffix}").unlink(missing_ok=True)
        hint = "It has been removed. Run the command again to rebuild it."
        raise Damaged(f"{database.path} is damaged.", hint) from error


def store_file(path: Path) -> Database:
    return Database(path, [_SCHEMA], durable=False)


def seal(text: str) -> bytes:
    """After its checksum: SQLite notices no bad byte inside a value."""
    data = text.encode()
    return zlib.crc32(data).to_bytes(4) + data


def unseal(value: object) -> bytes:
    if isinstance(value, bytes) and zlib.crc32(data := value[4:]).to_bytes(4) == value[:4]:
        return data
    raise Damaged("A stored value does not match its checksum.")
