"""Imports the separate files that earlier releases kept in the state folder.

One transaction takes in their rows, and notes each file's digest. Only a file whose digest is
noted is then moved to `imported/`. So a process that is killed loses nothing and doubles nothing.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from ..files import parse_json, read_file
from .database import Damaged, Database, TooNew
from .tables import follow_renames, owner_for

_Importer = Callable[[Connection, Path], None]
_Row = dict[str, Any]

# Nothing but a convenience is lost with these, so one that cannot be read stops nothing.
_DISPENSABLE = ("renames.json", "snoozes.sqlite3", "drafting.sqlite3")
_WATCHER_FORMATS = (
    """CREATE TABLE marks (thread TEXT COLLATE NOCASE PRIMARY KEY, mark TEXT);
    CREATE TABLE started (yes INTEGER PRIMARY KEY)""",
    "ALTER TABLE started ADD COLUMN feed TEXT",
    "ALTER TABLE marks ADD COLUMN first_seen TEXT",
)


def import_old_files(database: Database) -> None:
    """All but the watchers'. With nothing to import, it only lists two folders."""
    folder = database.path.parent
    present = {file.name for file in _files_in(folder)}
    files = {folder / name: importer for name, importer in _IMPORTERS.items() if name in present}
    files |= {file: _focus for file in _files_in(folder / "focus") if file.suffix == ".json"}
    _import(database, files)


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
    watcher = {"owner": owner, "forge": forge, "watcher": name}
    _import(database, dict.fromkeys(used, partial(_watcher, watcher)))


def _import(database: Database, files: Mapping[Path, _Importer]) -> None:
    if not files:
        return
    # Each part looks again under the lock, since another process may have been quicker.
    with database.transaction() as db:
        for file, importer in files.items():
            if file.exists() and not _is_imported(db, file):
                _import_one(db, file, importer)
                db.execute("INSERT OR IGNORE INTO imported VALUES (?)", [_digest(file)])
        follow_renames(db)
    with database.transaction() as db:
        for file in files:
            if file.exists() and _is_imported(db, file):
                (aside := database.path.with_name("imported")).mkdir(exist_ok=True)
                file.replace(aside / f"{file.stem}-{_digest(file)[:8]}{file.suffix}")


def _import_one(db: Connection, file: Path, importer: _Importer) -> None:
    try:
        try:
            importer(db, file)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Damaged(f"{file} is damaged: {error!r}.", "Move it aside.") from error
    except (Damaged, TooNew) as error:
        if file.name not in _DISPENSABLE and importer is not _focus:
            raise
        import logging

        logging.getLogger("melange").warning("%s It is set aside unread.", error.message)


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


def _journal(db: Connection, file: Path) -> None:
    for table, row in _rows(file):
        if "owner" in row:
            row["owner"] = _owner(db, row["owner"])
        if table == "rejections_v1":
            query = "UPDATE plans SET rejected_at = :at, reason = :reason WHERE id = :plan"
            db.execute(query, row)
        elif table == "outbox_v1":
            _add(db, "outbox", row | {"id": None})
        elif table in ("plans", "steps", "verdicts", "repeats", "writes"):
            _add(db, table, row)


def _reminders(db: Connection, file: Path) -> None:
    for _, row in _rows(file):
        forge, _, org = row.pop("scope").rpartition(" ")
        _add(db, "reminded", row | {"forge": forge, "org": org})


def _snoozes(db: Connection, file: Path) -> None:
    for _, row in _rows(file):
        forge, _, name = row["owner"].rpartition(" ")
        thread = f"{row.pop('repo')}#{row.pop('number')}"
        row["heard"] = len(str(row["heard"]).split())
        _add(db, "snoozes", row | {"owner": _owner(db, name), "forge": forge, "thread": thread})


def _drafting(db: Connection, file: Path) -> None:
    for _, row in _rows(file):
        _add(db, "failures", row)


def _focus(db: Connection, file: Path) -> None:
    focus, (org, _, construct) = _json(file), file.stem.rpartition(".")
    row = {
        "owner": owner_for(db, org, construct),
        "forge": str(focus["forge"]),
        "thread": str(focus["thread"]),
        "used_at": datetime.fromisoformat(focus["used_at"]).timestamp(),
    }
    _add(db, "focus", row)


def _watcher(watcher: _Row, db: Connection, file: Path) -> None:
    for table, row in _rows(file, _WATCHER_FORMATS):
        if table == "started":
            _add(db, "watchers", watcher | {"feed": row["feed"] or ""})
        else:
            _add(db, "marks", watcher | row | {"first_seen": row["first_seen"] or row["thread"]})


def _owner(db: Connection, name: str) -> str:
    org, _, construct = name.partition("/")
    return owner_for(db, org, construct)


def _rows(file: Path, formats: Sequence[str] = ("",)) -> Iterator[tuple[str, _Row]]:
    """Each row with its table's name: the tables by name, and their rows as they were added."""
    with Database(file, formats).reading() as old:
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


# The renames come first, since they say which owners are one.
_IMPORTERS: Mapping[str, _Importer] = {
    "renames.json": _renames,
    "journal.sqlite3": _journal,
    "reminders.sqlite3": _reminders,
    "snoozes.sqlite3": _snoozes,
    "drafting.sqlite3": _drafting,
}
