"""What repositories and owners are called now, as far as the forge has told this user."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from ..errors import MelangeError
from ..protocol.refs import owner_of
from .owners import follow_renames
from .state import FILE, UserState


class Renames:
    """The forge's latest word counts, so all readers agree, whatever each has seen before."""

    def __init__(self, state: UserState) -> None:
        self._state = state
        self._known: dict[str, tuple[int, Mapping[str, str]]] = {}

    def on(self, forge: str) -> Mapping[str, str]:
        """Each present name, by the lower-cased old one. Another process may have learnt more."""
        read_at, renamed = self._known.get(forge, (None, {}))
        if read_at != (changed_at := self._changed_at()):
            with suppress(MelangeError, OSError):
                if (database := self._state.file).path.exists():
                    with database.reading() as db:
                        query = "SELECT old, name FROM renames WHERE forge = ?"
                        renamed = dict(db.execute(query, [forge]).fetchall())
            self._known[forge] = changed_at, renamed
        return renamed

    def learn(self, forge: str, answers: Mapping[str, str]) -> bool:
        """Take the name that the forge gave for each that was asked for. True if that is news."""
        renamed = dict(before := self.on(forge))
        for old, name in answers.items():
            # A redirect ends when its name is used again.
            renamed.pop(name.lower(), None)
            renamed.pop(owner_of(name).lower(), None)
            if name.lower() != old:
                renamed = {k: name if v.lower() == old else v for k, v in renamed.items()}
                renamed[old] = name
        if renamed == before:
            return False
        # If it cannot be kept, each command finds it out again.
        with suppress(MelangeError), self._state.file.transaction() as db:
            db.execute("DELETE FROM renames WHERE forge = ?", [forge])
            rows = [(forge, *each) for each in renamed.items()]
            db.executemany("INSERT INTO renames VALUES (?, ?, ?)", rows)
            follow_renames(db)
        self._known[forge] = self._changed_at(), renamed
        return True

    def _changed_at(self) -> int:
        with suppress(OSError):
            return (self._state.folder / FILE).stat().st_mtime_ns
        return 0
