"""The tables of `state.sqlite3`, whose their rows are, and all that a rename does to them."""

from __future__ import annotations

import os
from sqlite3 import Connection

#: Add to the end, and never change a released one.
MIGRATIONS = [
    """
    CREATE TABLE owners (id TEXT PRIMARY KEY, org TEXT, construct TEXT, UNIQUE (org, construct));
    CREATE TABLE projects (
        folder BLOB, construct TEXT, forge TEXT, org TEXT, owner TEXT,
        PRIMARY KEY (folder, construct, forge));
    CREATE TABLE renames (forge TEXT, old TEXT, name TEXT, PRIMARY KEY (forge, old));
    CREATE TABLE plans (
        id TEXT PRIMARY KEY, owner TEXT, request TEXT, state TEXT, plan TEXT,
        proposed_by TEXT, proposed_at TEXT,
        approved_digest TEXT, approved_how TEXT, approved_by TEXT, approved_at TEXT,
        rejected_at TEXT, reason TEXT DEFAULT '');
    CREATE INDEX plans_by_state ON plans (owner, state);
    CREATE TABLE steps (
        plan TEXT, step INTEGER, state TEXT, sent_at TEXT, forge_time TEXT, created TEXT,
        PRIMARY KEY (plan, step));
    CREATE TABLE verdicts (
        plan TEXT, change INTEGER, outcome TEXT, reason TEXT, PRIMARY KEY (plan, change));
    CREATE TABLE repeats (plan TEXT, change INTEGER, earlier TEXT, earlier_change INTEGER);
    CREATE TABLE writes (account TEXT, at REAL, creations INTEGER);
    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY, owner TEXT, forge TEXT, holder TEXT, plan TEXT, seen_as TEXT,
        plugin TEXT, channel TEXT, digest TEXT DEFAULT '', thread TEXT, event TEXT, queued_at REAL,
        state TEXT DEFAULT 'waiting', due_at REAL DEFAULT 0, reason TEXT DEFAULT '',
        UNIQUE (seen_as, owner, plugin, digest));
    CREATE INDEX outbox_by_state ON outbox (state, queued_at);
    CREATE TABLE reminded (
        forge TEXT, org TEXT, construct TEXT, plugin TEXT, channel TEXT, at REAL,
        PRIMARY KEY (forge, org, construct, plugin, channel));
    CREATE TABLE snoozes (
        owner TEXT, forge TEXT, thread TEXT COLLATE NOCASE,
        until TEXT, state TEXT, heard_at TEXT, heard INTEGER, PRIMARY KEY (owner, forge, thread));
    CREATE TABLE focus (
        owner TEXT, forge TEXT, thread TEXT, used_at REAL, PRIMARY KEY (owner, forge));
    CREATE TABLE watchers (
        owner TEXT, forge TEXT, watcher TEXT, feed TEXT, started_at REAL,
        PRIMARY KEY (owner, forge, watcher));
    CREATE TABLE marks (
        owner TEXT, forge TEXT, watcher TEXT, thread TEXT COLLATE NOCASE,
        mark TEXT, first_seen TEXT, PRIMARY KEY (owner, forge, watcher, thread));
    CREATE TABLE failures (drafter TEXT, at REAL);
    CREATE TABLE imported (digest TEXT PRIMARY KEY)
    """,
]
#: The tables whose rows name a thread. Each has an `owner` and a `forge` too.
_ABOUT_THREADS = ("outbox", "snoozes", "focus", "marks")
_OWNED = (*_ABOUT_THREADS, "projects", "plans", "watchers")
_PRESENT_ORG = "coalesce((SELECT lower(name) FROM renames WHERE old = :org), :org)"


def find_owner(db: Connection, org: str, construct: str) -> str | None:
    query = f"SELECT id FROM owners WHERE construct = :construct AND org = {_PRESENT_ORG}"
    row = db.execute(query, {"org": org, "construct": construct}).fetchone()
    return row and str(row["id"])


def owner_for(db: Connection, org: str, construct: str) -> str:
    """A new id is the construct's first name, so its files are found even without this table."""
    if owner := find_owner(db, org, construct):
        return owner
    owner = f"{construct}@{org}"
    if db.execute("SELECT 1 FROM owners WHERE id = ?", [owner]).fetchone():
        owner += f"+{os.urandom(4).hex()}"
    values = {"id": owner, "org": org, "construct": construct}
    db.execute(f"INSERT INTO owners VALUES (:id, {_PRESENT_ORG}, :construct)", values)
    return owner


def move_owner(db: Connection, owner: str, forge: str, old: str, org: str) -> None:
    """One construct's organisation has a new name. If it is known by that too, the two join."""
    _rename_threads(db, forge, old, org, owner)
    (construct,) = db.execute("SELECT construct FROM owners WHERE id = ?", [owner]).fetchone()
    values = {"id": owner, "org": org.lower()}
    if (twin := find_owner(db, org.lower(), construct)) in (None, owner):
        db.execute(f"UPDATE owners SET org = {_PRESENT_ORG} WHERE id = :id", values)
    else:
        for table in _OWNED:
            db.execute(f"UPDATE OR IGNORE {table} SET owner = ? WHERE owner = ?", [twin, owner])
        db.execute("DELETE FROM owners WHERE id = ?", [owner])
    query = "UPDATE OR IGNORE reminded SET org = lower(?) WHERE forge = ? AND org = ?"
    db.execute(query, [org, forge, old])


def follow_renames(db: Connection) -> None:
    """Bring every row up to date with the table of renames: repositories, then their owners."""
    query = "SELECT forge, old, name FROM renames ORDER BY instr(old, '/') = 0"
    for forge, old, name in db.execute(query).fetchall():
        _rename_threads(db, forge, old, name)
        for (owner,) in db.execute("SELECT id FROM owners WHERE org = ?", [old]).fetchall():
            move_owner(db, owner, forge, old, name)


def _rename_threads(
    db: Connection, forge: str, old: str, name: str, owner: str | None = None
) -> None:
    start = f"{old}#" if "/" in old else f"{old}/"
    for table in _ABOUT_THREADS:
        db.execute(
            f"""UPDATE OR IGNORE {table} SET thread = ? || substr(thread, ?)
            WHERE instr(lower(thread), ?) = 1 AND forge = ? AND owner = coalesce(?, owner)""",
            [name, len(start), start, forge, owner],
        )
