"""The thread in focus: one for each user and construct, kept between commands."""

from __future__ import annotations

import json
from datetime import datetime, timedelta
from pathlib import Path

from . import clock
from .config.folders import private
from .errors import NotFound
from .files import parse_json, read_file, write_file
from .protocol import Identity, Ref

_VERSION = 1
_LAPSES_AFTER = timedelta(days=1)


class Focus:
    def __init__(self, state_folder: Path, identity: Identity, forge: str) -> None:
        name = f"{identity.org}.{identity.name}.json".lower()
        self._path = private(private(state_folder) / "focus") / name
        self._forge = forge

    def set(self, ref: Ref) -> None:
        focus = {"version": _VERSION, "forge": self._forge, "thread": str(ref)}
        write_file(self._path, json.dumps({**focus, "used_at": clock.now().isoformat()}).encode())

    def use(self) -> Ref:
        if not (ref := self._read()):
            hint = "Name one, or focus on one with `melange open HANDLE`."
            raise NotFound("Which thread? None is in focus.", hint, code="no_focus")
        self.set(ref)
        return ref

    def clear(self) -> Ref | None:
        ref = self._read()
        self._path.unlink(missing_ok=True)
        return ref

    def _read(self) -> Ref | None:
        try:
            focus = parse_json(read_file(self._path))
            lapsed = clock.now() - datetime.fromisoformat(focus["used_at"]) >= _LAPSES_AFTER
            ours = (focus["version"], focus["forge"]) == (_VERSION, self._forge)
            return Ref.parse(focus["thread"]) if ours and not lapsed else None
        except (OSError, ValueError, LookupError, TypeError):
            return None
