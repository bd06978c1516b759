"""The store's format: its tables, and the checksum on each value."""

from __future__ import annotations

import zlib

from ..state.database import Damaged

MIGRATIONS = [
    """
    CREATE TABLE threads (
        id INTEGER PRIMARY KEY, repo TEXT COLLATE NOCASE, number INTEGER,
        updated_at REAL,
        read_at REAL,      -- by this machine's clock; null for a summary from threads.json
        revision INTEGER,  -- the store's, when this row last changed
        labels TEXT,       -- null once it is closed
        finished_at REAL,  -- infinite while it is active
        untidy INTEGER,    -- finished, but not both closed and labelled so
        title TEXT,        -- folded
        summary BLOB,
        UNIQUE (repo, number));
    CREATE INDEX by_update ON threads (repo, updated_at);
    CREATE INDEX by_revision ON threads (revision);
    CREATE INDEX by_finish ON threads (finished_at);
    CREATE INDEX by_handle ON threads (number, title);
    CREATE INDEX still_open ON threads (repo) WHERE labels IS NOT NULL;
    CREATE INDEX to_tidy ON threads (untidy) WHERE untidy;
    CREATE INDEX imported ON threads (repo) WHERE read_at IS NULL;
    CREATE TABLE issues (id INTEGER PRIMARY KEY, issue BLOB);
    CREATE VIRTUAL TABLE texts USING fts5(
        text, tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0);
    CREATE VIRTUAL TABLE stems USING fts5(title, text, tokenize = 'ascii');
    CREATE TABLE stem_counts (stem TEXT PRIMARY KEY, threads INTEGER) WITHOUT ROWID;
    CREATE TRIGGER dropped AFTER DELETE ON threads BEGIN
        DELETE FROM issues WHERE id = old.id;
        DELETE FROM texts WHERE rowid = old.id;
    END;
    CREATE TABLE people (repo TEXT, login TEXT, triager INTEGER, PRIMARY KEY (repo, login));
    CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB)
    """,
    # The copies of one post share `post`. Lists leave out those that are `folded`.
    """
    ALTER TABLE threads ADD COLUMN post TEXT;
    ALTER TABLE threads ADD COLUMN folded INTEGER DEFAULT 0;
    CREATE INDEX by_post ON threads (post) WHERE post IS NOT NULL
    """,
    # A duplicate is `adrift` once it has no original to follow, however long ago it was closed.
    """
    ALTER TABLE threads ADD COLUMN original TEXT;
    ALTER TABLE threads ADD COLUMN adrift INTEGER DEFAULT 0;
    ALTER TABLE threads ADD COLUMN tracking TEXT;
    CREATE INDEX by_original ON threads (original) WHERE original IS NOT NULL;
    CREATE INDEX to_rejoin ON threads (adrift) WHERE adrift;
    CREATE INDEX by_tracking ON threads (tracking) WHERE tracking IS NOT NULL
    """,
    # The construct sent, received or follows those that are `ours`.
    "ALTER TABLE threads ADD COLUMN ours INTEGER DEFAULT 1",
]


def seal(text: str) -> bytes:
    """After its checksum: SQLite notices no bad byte inside a value."""
    data = text.encode()
    return zlib.crc32(data).to_bytes(4) + data


def unseal(value: object) -> bytes:
    if isinstance(value, bytes) and zlib.crc32(data := value[4:]).to_bytes(4) == value[:4]:
        return data
    raise Damaged("A stored value does not match its checksum.")
