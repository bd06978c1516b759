"""Imports the separate files that earlier releases kept in the state folder.

One transaction takes in their rows, and notes each file's digest. Only a file whose digest is
noted is then moved to `imported/`. So a process that is killed loses nothing and doubles nothing.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from ..errors import MelangeError
from ..files import parse_json, read_file
from .database import Damaged, Database, TooNew
from .tables import follow_renames, owner_for

_Row = dict[str, Any]

# The renames come first, since they say which owners are one.
_FILES = (
    "renames.json",
    *(f"{n}.sqlite3" for n in ("journal", "reminders", "snoozes", "drafting")),
)
# Nothing but a convenience is lost with any other, so one that cannot be read stops nothing.
_VITAL = ("journal", "reminders")
# Each added a column, which is simply absent from the rows of an earlier one.
_WATCHER_FORMATS = 3


def import_old_files(database: Database) -> None:
    """All but the watchers'. With nothing to import, it only lists two folders."""
    folder = database.path.parent
    present = {file.name for file in _files_in(folder)}
    focuses = (file for file in _files_in(folder / "focus") if file.suffix == ".json")
    _import(database, [*(folder / name for name in _FILES if name in present), *focuses])


def import_watcher(database: Database, owner: str, forge: str, name: str) -> None:
    """A watcher's file is named by a hash, so it can be found only when that watcher runs."""
    if not (present := _files_in(database.path.parent / "watchers")):
        return
    with database.reading() as db:
        org, construct = db.execute(
            "SELECT org, construct FROM owners WHERE id = ?", [owner]
        ).fetchone()
        former = db.execute("SELECT old FROM renames WHERE lower(name) = ?", [org]).fetchall()
    orgs = [org, *(old for (old,) in former), owner.partition("@")[2]]
    named = [json.dumps(f"{forge} {each}/{construct}") + "\n" + json.dumps(name) for each in orgs]
    keys = [hashlib.sha256(each.encode()).hexdigest()[:16] for each in named]
    # As then, the first that exists is the one in use.
    used = [file for key in keys for file in present if file.name == f"{key}.sqlite3"][:1]
    _import(database, used, {"owner": owner, "forge": forge, "watcher": name})


def _import(database: Database, files: Sequence[Path], watcher: _Row | None = None) -> None:
    if not files:
        return
    # Each part looks again under the lock, since another process may have been quicker.
    with database.transaction() as db:
        for file in files:
            if file.exists() and not _is_imported(db, file):
                _import_one(db, file, watcher)
                db.execute("INSERT OR IGNORE INTO imported VALUES (?)", [_digest(file)])
        follow_renames(db)
    with database.transaction() as db:
        for file in files:
            if file.exists() and _is_imported(db, file):
                (aside := database.path.with_name("imported")).mkdir(exist_ok=True)
                file.replace(aside / f"{file.stem}-{_digest(file)[:8]}{file.suffix}")


def _import_one(db: Connection, file: Path, watcher: _Row | None) -> None:
    try:
        if file.suffix == ".json":
            (_renames if file.stem == "renames" else _focus)(db, file)
        else:
            for table, row in _rows(file, _WATCHER_FORMATS if watcher else 1):
                _take(db, table, row | (watcher or {}))
        return
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        failure: MelangeError = Damaged(f"{file} is damaged: {error!r}.", "Move it aside.")
    except (Damaged, TooNew) as error:
        failure = error
    if watcher or file.stem in _VITAL:
        raise failure
    import logging

    logging.getLogger("melange").warning("%s It is set aside unread.", failure.message)


def _is_imported(db: Connection, file: Path) -> bool:
    return bool(db.execute("SELECT 1 FROM imported WHERE digest = ?", [_digest(file)]).fetchone())


def _digest(file: Path) -> str:
    """Of its name too, since two watchers, or two constructs' focus, may hold the same."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: hashlib.sha256(file.name.encode())).hexdigest()


def _files_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []


def _renames(db: Connection, file: Path) -> None:
    for forge, renamed in _json(file)["forges"].items():
        for old, name in renamed.items():
            _add(db, "renames", {"forge": forge, "old": old, "name": str(name)})
    # Memory's file is named by its owner's id. Of two, the one under the present name is in use.
    memories = (each.stem.partition("@") for each in _files_in(file.parent / "plugins/memory"))
    former = {old for (old,) in db.execute("SELECT old FROM renames")}
    for construct, _, org in sorted(memories, key=lambda parts: parts[2] in former):
        owner_for(db, org, construct)


def _take(db: Connection, table: str, row: _Row) -> None:
    """Bring one row of an old database into its place in the new one."""
    match table:
        case "plans":
            _add(db, table, row | {"owner": _owner(db, row["owner"])})
        case "steps" | "verdicts" | "repeats" | "writes" | "failures":
            _add(db, table, row)
        case "rejections_v1":
            db.execute("UPDATE plans SET rejected_at = :at, reason = :reason WHERE id = :plan", row)
        case "outbox_v1":
            _add(db, "outbox", row | {"id": None, "owner": _owner(db, row["owner"])})
        case "reminded":
            forge, _, org = row.pop("scope").rpartition(" ")
            _add(db, table, row | {"forge": forge, "org": org})
        case "snoozes":
            forge, _, name = row["owner"].rpartition(" ")
            row["thread"] = f"{row.pop('repo')}#{row.pop('number')}"
            row["heard"] = len(str(row["heard"]).split())
            _add(db, table, row | {"owner": _owner(db, name), "forge": forge})
        case "started":
            del row["yes"]
            _add(db, "watchers", row | {"feed": row.get("feed") or ""})
        case "marks":
            _add(db, table, row | {"first_seen": row.get("first_seen") or row["thread"]})


def _focus(db: Connection, file: Path) -> None:
    focus, (org, _, construct) = _json(file), file.stem.rpartition(".")
    row = {
        "owner": owner_for(db, org, construct),
        "forge": str(focus["forge"]),
        "thread": str(focus["thread"]),
        "used_at": datetime.fromisoformat(focus["used_at"]).timestamp(),
    }
    _add(db, "focus", row)


def _owner(db: Connection, name: str) -> str:
    org, _, construct = name.partition("/")
    return owner_for(db, org, construct)


def _rows(file: Path, formats: int) -> Iterator[tuple[str, _Row]]:
    """Each row with its table's name: the tables by name, and their rows as they were added."""
    with Database(file, [""] * formats).reading() as old:
        query = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name"
        tables = [name for (name,) in old.execute(query)]
        rows = {t: old.execute(f'SELECT * FROM "{t}" ORDER BY rowid').fetchall() for t in tables}
    return ((table, dict(row)) for table in tables for row in rows[table])


def _json(file: Path) -> Any:
    if (content := parse_json(read_file(file)))["version"] != 1:
        raise TooNew(f"{file} is from a newer Melange.")
    return content


def _add(db: Connection, table: str, row: _Row) -> None:
    """What is there already is newer."""
    marks = ", ".join("?" * len(row))
    db.execute(
        f"INSERT OR IGNORE INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()]
    )
