"""This user's copy of a roster, so that its constructs are known with no request."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import attrs

from .. import clock
from ..errors import Unavailable
from ..files import parse_json, read_file, write_file
from ..protocol import Construct
from ..transport import Transport
from .directory import read_histories
from .folders import private
from .identity import PROJECT_FILE, read_declared
from .published import read_published

_VERSION = 1
_RETRY_AFTER = timedelta(minutes=5)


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

    def current(self, files: Transport, forge: str, max_age: timedelta) -> Copy:
        """The copy, read again first if it is that old. If that fails, its constructs stay."""
        kept, now = self.kept(), clock.now()
        if kept.forge != forge:
            kept = Copy()
        max_age = min(max_age, _RETRY_AFTER) if kept.problem else max_age
        if clock.is_recent(kept.asked_at, max_age):
            return kept
        constructs, problem = self._read(files, was_there=bool(kept.constructs))
        copy = Copy(tuple(constructs) or (kept.constructs if problem else ()), forge, now, problem)
        self._save(copy, now)
        return copy

    def _read(self, files: Transport, *, was_there: bool) -> tuple[Iterable[Construct], str | None]:
        try:
            found = read_published(files, [self._repo], as_rosters=True).get(self._repo)
            if found and not found.problem:
                return found.constructs.values(), None
            # Whoever has no copy yet must know the same constructs as those who have.
            history = read_histories(files, [self._repo], lambda _: ())[0][self._repo]
        except Unavailable as failure:
            return (), failure.message
        if history.versions and history.problem:
            return history.versions[-1][1].values(), history.problem
        if found:
            return (), found.problem
        # A new hub has no file yet, and one whose teams list each other needs none.
        return (), f"its {PROJECT_FILE} is gone, or hidden from this login" if was_there else None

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
