"""This user's copy of a roster, so that its constructs are known with no request."""

from __future__ import annotations

import json
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import attrs

from .. import clock
from ..files import parse_json, read_file, write_file
from ..protocol import Construct
from ..transport import Transport
from .folders import private
from .identity import PROJECT_FILE, read_declared

_VERSION = 1
_RETRY_AFTER = timedelta(minutes=5)
_GONE = f"its {PROJECT_FILE} is gone, or hidden from this login"


class Copy(NamedTuple):
    constructs: tuple[Construct, ...] = ()
    forge: str = ""
    asked_at: datetime | None = None
    #: Why the last try failed. The constructs are then from an earlier one.
    problem: str | None = None


class Roster:
    def __init__(self, repo: str, cache: Path) -> None:
        self._repo = repo.lower()
        # `+` is in no repository's name.
        self._path = cache / "rosters" / f"{self._repo.replace('/', '+')}.json"
        #: Stands in for the file where that cannot be written.
        self._unsaved: Copy | None = None

    def kept(self) -> Copy:
        """An empty copy if the file is missing, damaged or of another version."""
        if self._unsaved:
            return self._unsaved
        with suppress(Exception):
            content = parse_json(read_file(self._path))
            if content["version"] == _VERSION:
                listed = read_declared(self._path, {"melange": {"constructs": content["entries"]}})
                asked_at = datetime.fromisoformat(content["asked_at"]).astimezone()
                # An earlier release left out what it did not know, so its copy is due at once.
                whole = all("formerly" in entry for entry in content["entries"].values())
                since = asked_at if whole else None
                return Copy(listed.listed, content["forge"], since, content["problem"])
        return Copy()

    def current(self, transport: Transport, max_age: timedelta) -> Copy:
        """The copy, read again first if it is that old. If that fails, its constructs stay."""
        kept, now = self.kept(), clock.now()
        if kept.forge != transport.forge:
            kept = Copy()
        if clock.is_recent(kept.asked_at, min(max_age, _RETRY_AFTER) if kept.problem else max_age):
            return kept
        from .directory import read_roster

        if found := read_roster(transport, self._repo):
            constructs, problem = tuple(found.constructs.values()), found.problem
        else:
            # A new hub has no file yet, and one whose teams list each other needs none.
            constructs, problem = (), _GONE if kept.constructs else None
        copy = Copy(
            constructs or (kept.constructs if problem else ()), transport.forge, now, problem
        )
        self._save(copy, now)
        return copy

    def _save(self, copy: Copy, asked_at: datetime) -> None:
        entries = {each.name: attrs.asdict(each) for each in copy.constructs}
        content = {
            "version": _VERSION,
            "forge": copy.forge,
            "asked_at": asked_at.isoformat(),
            "problem": copy.problem,
            "entries": entries,
        }
        try:
            private(private(self._path.parent.parent) / self._path.parent.name)
            write_file(self._path, json.dumps(content).encode())
            self._unsaved = None
        except OSError:
            self._unsaved = copy
