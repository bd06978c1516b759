"""A brief that is cheap enough to ask for before each of an agent's prompts.

Loading a client takes longer than all else. So the last brief is kept, with a stamp of all that
it was made from, and is given again while that stamp holds.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from attrs import asdict, evolve

from . import clock
from .brief import FRESH_FOR, Brief, facts, without
from .config.folders import PROJECT_FILE, Folders, private
from .files import parse_json, read_file, write_file

# After a failure, the forge is left alone for this many times as long as it kept us waiting.
_BACK_OFF = 60
_FORGET_AFTER = timedelta(days=30)
_LARGEST_NOTE = 10_000_000


def read_brief(
    path: str | os.PathLike[str] = ".",
    *,
    environ: Mapping[str, str] | None = None,
    listener: str | None = None,
    again: bool = False,
) -> Brief:
    """As `Melange.open(path).brief()`, but much quicker while nothing changes.

    Args:
        path: The folder that holds `.loa.config.yaml`, or any folder below it.
        environ: Stands in for the process's environment.
        listener: Names a conversation. It gets only what it has not been given before.
        again: Give the listener everything, as when its conversation starts anew.

    Raises:
        ConfigError: The configuration is missing or wrong.
    """
    variables = dict(os.environ if environ is None else environ)
    folder = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100
    folders = Folders.find(variables)
    brief = _current(folder, variables, folders)
    if listener is None:
        return brief
    note = _Note(folders, "heard", listener, brief.construct)
    heard = set() if again else set(note.read() or ())
    if (told := facts(brief)) != heard or again:
        note.write(sorted(told))
    return without(brief, heard)


def _current(folder: Path, environ: Mapping[str, str], folders: Folders) -> Brief:
    note, started = _Note(folders, "brief", str(folder)), clock.now()
    # Taken before the reading, so that a change in between cannot be missed.
    stamp = _stamp(folder, environ, folders)
    kept = note.read()
    if kept and kept["stamp"] == stamp and kept["from"] <= started.timestamp() < kept["until"]:
        return _loaded(kept["brief"])

    from .client import Melange

    with Melange.open(folder, environ=environ) as client:
        brief = client.brief()
        # An open store has files beside it, which would count as a change.
        client.close()
        if not brief.stale and stamp != (stamp := _stamp(folder, environ, folders)):
            brief = client.brief()
        brief = evolve(brief, warnings=(*client.warnings, *brief.warnings))
    now = clock.now()
    if brief.synced_at and not brief.stale:
        end = brief.synced_at + FRESH_FOR
    else:
        end = now + min((now - started) * _BACK_OFF, FRESH_FOR)
    good = {"stamp": stamp, "from": started.timestamp(), "until": end.timestamp()}
    note.write({**good, "brief": _dumped(brief)})
    return brief


def _dumped(brief: Brief) -> dict[str, Any]:
    fields = {name.lstrip("_"): value for name, value in asdict(brief, recurse=False).items()}
    return fields | {"synced_at": brief.synced_at and brief.synced_at.isoformat()}


def _loaded(fields: dict[str, Any]) -> Brief:
    fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
    fields["synced_at"] = fields["synced_at"] and datetime.fromisoformat(fields["synced_at"])
    return Brief(**fields)


def _stamp(folder: Path, environ: Mapping[str, str], folders: Folders) -> str:
    """It changes with the environment, any settings, the store, the journal or the snoozes."""
    start = folder if folder.is_file() else folder / PROJECT_FILE
    files = [start, *(each / PROJECT_FILE for each in folder.parents)]
    for own in folders:
        with suppress(OSError):
            # A mere reader of a database changes its `-shm` file.
            files += sorted(f for f in own.iterdir() if f.is_file() and not f.match("*-shm"))
    states = []
    for file in files:
        with suppress(OSError):
            status = file.stat()
            states.append((str(file), status.st_ino, status.st_size, status.st_mtime_ns))
    return _digest(sorted(environ.items()), states)


class _Note:
    """A small file that may be lost or damaged at no cost but a repeat."""

    def __init__(self, folders: Folders, kind: str, *key: str) -> None:
        self._cache = folders.cache
        self._path = folders.cache / "briefs-v1" / f"{kind}-{_digest(*key)}.json"

    def read(self) -> Any:
        with suppress(OSError, ValueError, TypeError):
            checksum, value = parse_json(read_file(self._path, _LARGEST_NOTE))
            return value if checksum == _digest(value) else None
        return None

    def write(self, value: object) -> None:
        oldest = (clock.now() - _FORGET_AFTER).timestamp()
        with suppress(OSError):
            private(self._cache)
            for other in private(self._path.parent).iterdir():
                if other.stat().st_mtime < oldest:
                    other.unlink()
        with suppress(OSError):
            write_file(self._path, json.dumps([_digest(value), value]).encode())


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]
