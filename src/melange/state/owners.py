"""Each construct's lasting id, and all that a rename does to stored rows."""

from __future__ import annotations

import os
from sqlite3 import Connection

from .schema import ABOUT_THREADS, OWNED

_PRESENT_ORG = "coalesce((SELECT lower(name) FROM renames WHERE old = :org), :org)"


def find(db: Connection, org: str, construct: str) -> str | None:
    query = f"SELECT id FROM owners WHERE construct = :construct AND org = {_PRESENT_ORG}"
    row = db.execute(query, {"org": org, "construct": construct}).fetchone()
    return row and str(row["id"])


def find_or_add(db: Connection, org: str, construct: str) -> str:
    """A new id is the construct's first name, so its files are found even without this table."""
    if owner := find(db, org, construct):
        return owner
    owner = f"{construct}@{org}"
    if db.execute("SELECT 1 FROM owners WHERE id = ?", [owner]).fetchone():
        owner += f"+{os.urandom(4).hex()}"
    values = {"id": owner, "org": org, "construct": construct}
    db.execute(f"INSERT INTO owners VALUES (:id, {_PRESENT_ORG}, :construct)", values)
    return owner


def move(db: Connection, owner: str, forge: str, old: str, org: str) -> None:
    """One construct's organisation has a new name. If it is known by that too, the two join."""
    _rename_threads(db, forge, old, org, owner)
    (construct,) = db.execute("SELECT construct FROM owners WHERE id = ?", [owner]).fetchone()
    values = {"id": owner, "org": org.lower()}
    if (twin := find(db, org.lower(), construct)) in (None, owner):
        db.execute(f"UPDATE owners SET org = {_PRESENT_ORG} WHERE id = :id", values)
    else:
        for table in OWNED:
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
            move(db, owner, forge, old, name)


def _rename_threads(
    db: Connection, forge: str, old: str, name: str, owner: str | None = None
) -> None:
    start = f"{old}#" if "/" in old else f"{old}/"
    for table in ABOUT_THREADS:
        db.execute(
            f"""UPDATE OR IGNORE {table} SET thread = ? || substr(thread, ?)
            WHERE instr(lower(thread), ?) = 1 AND forge = ? AND owner = coalesce(?, owner)""",
            [name, len(start), start, forge, owner],
        )
