"""The forge file's format, and issues read from it."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from melange import ConfigError, Database, MelangeError, Unavailable
from melange.protocol import Activity, Author, Comment, Issue, Ref

MIGRATIONS = [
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
    """,
    # Only some files of format 1 have the two side tables. None says who labelled or closed, or
    # when a label was removed. Comments keep their order, even where they were backdated.
    # At most a label's last two additions were kept, but each action's comment shows its own.
    """
    CREATE TABLE timeline (
        id INTEGER PRIMARY KEY, issue INTEGER, kind TEXT, actor TEXT, at REAL,
        text TEXT);  -- a comment's body, a label's name, or the reason for closing
    CREATE INDEX by_issue ON timeline (issue);
    CREATE TABLE IF NOT EXISTS unlabelled_v1 (issue, name, added_at);
    CREATE TABLE IF NOT EXISTS reopened_v1 (issue, at);
    WITH actions (opening, label) AS (VALUES
        ('**Accepted.**', 'status:accepted'), ('**Declined.**', 'status:declined'),
        ('**Resolved.**', 'status:resolved'), ('Resolved via ', 'status:resolved'),
        ('**Withdrawn.**', 'status:withdrawn'), ('**Reopened.**', 'status:open'),
        ('**Verified.**', 'status:verified'), ('**Blocked.**', 'status:blocked'),
        ('**Amended:** impact `game-changing`', 'impact:game-changing'),
        ('**Amended:** impact `important`', 'impact:important'),
        ('**Amended:** impact `nice-to-have`', 'impact:nice-to-have')),
    kept AS (
        SELECT issue, name, added_at AS at, 1 AS rank, rowid AS place FROM unlabelled_v1
        UNION ALL SELECT issue, name, at, 2, rowid FROM labelled),
    said AS (SELECT *, max(at) OVER (PARTITION BY issue ORDER BY position) AS turn FROM comments)
    INSERT INTO timeline (issue, kind, actor, at, text)
    SELECT issue, kind, actor, at, text FROM (
        SELECT issue, 'reopened' AS kind, NULL AS actor, at, NULL AS text,
            at AS turn, 0 AS rank, 0 AS place FROM reopened_v1
        UNION ALL SELECT issue, 'labelled', NULL, at, name, at, rank, place FROM kept
        UNION ALL SELECT issue, 'labelled', author, at, label, turn, 3, position - 0.5
            FROM said JOIN actions ON instr(body, opening) = 1
            WHERE body GLOB '*<!-- melange:v1 plan=* step=[1-9]*'
                AND NOT instr(body, '_comment step=')
                AND NOT EXISTS (SELECT 1 FROM kept
                    WHERE kept.issue = said.issue AND name = label AND kept.at <= said.at)
        UNION ALL SELECT issue, 'comment', author, at, body, turn, 3, position FROM said
        UNION ALL SELECT id, 'closed', NULL, closed_at, state_reason, closed_at, 4, 0
            FROM issues WHERE closed_at IS NOT NULL)
    ORDER BY issue, turn, rank, place;
    DROP TRIGGER IF EXISTS label_removed;
    DROP TABLE unlabelled_v1;
    DROP TABLE reopened_v1;
    DROP TABLE comments;

    -- Which issue's texts name which other. Each row of `cut` is a text's next `#`.
    CREATE TABLE mentions (named INTEGER, issue INTEGER, PRIMARY KEY (named, issue));
    WITH RECURSIVE cut (issue, head, tail) AS (
        SELECT id, NULL, body FROM issues
        UNION ALL SELECT issue, NULL, text FROM timeline WHERE kind = 'comment'
        UNION ALL SELECT issue, lower(substr(tail, 1, instr(tail, '#') - 1)),
            substr(tail, instr(tail, '#') + 1) FROM cut WHERE instr(tail, '#'))
    INSERT OR IGNORE INTO mentions SELECT named.id, naming.id FROM cut
    JOIN issues AS naming ON naming.id = cut.issue
    JOIN issues AS named ON named.number = CAST(tail AS INTEGER) AND named.id != naming.id
    WHERE substr(head, -length(named.repo)) = lower(named.repo)
        OR (named.repo = naming.repo AND head NOT GLOB '*[a-z0-9_]')
    """,
]


@contextmanager
def transaction(database: Database, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    if not (path := database.path).parent.is_dir():
        raise Unavailable(f"Cannot use the local forge {path}: there is no such folder.")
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
    labels = db.execute("SELECT name FROM labelled WHERE issue = ? ORDER BY rowid", own)
    entries = db.execute(
        "SELECT kind, actor, at, text FROM timeline WHERE issue = ? ORDER BY id", own
    )
    mentions = db.execute(
        """SELECT repo, number FROM mentions JOIN issues ON id = issue
        WHERE named = ? AND closed_at IS NOT NULL ORDER BY id""",
        own,
    )
    return Issue(
        ref=ref,
        url=f"local://forge/{ref.repo}/issues/{ref.number}",
        title=row["title"],
        body=row["body"],
        author=Author(row["author"]),
        labels=tuple(name for (name,) in labels),
        created_at=_time(row["created_at"]),
        updated_at=_time(row["updated_at"]),
        closed_at=row["closed_at"] and _time(row["closed_at"]),
        state_reason=row["state_reason"],
        timeline=tuple(map(_entry, entries)),
        mentioned_by=tuple(Ref(*each) for each in mentions),
    )


def _entry(row: sqlite3.Row) -> Comment | Activity:
    kind, login, seconds, text = row
    if kind == "comment":
        return Comment(Author(login), text, _time(seconds))
    actor = Author(login) if login else None
    if kind == "closed":
        return Activity(kind, actor, _time(seconds), reason=text)
    return Activity(kind, actor, _time(seconds), label=text or "")


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
