"""The thread in focus: one for each user and construct, kept between commands."""

from __future__ import annotations

from datetime import timedelta

from . import clock
from .errors import NotFound
from .protocol import Ref
from .state.state import OURS, UserState

_LAPSES_AFTER = timedelta(days=1)


class Focus:
    def __init__(self, state: UserState) -> None:
        self._state = state

    def set(self, ref: Ref) -> None:
        with self._state.transaction() as db:
            row = (str(ref), clock.now().timestamp())
            db.execute("REPLACE INTO focus VALUES (our_id(), our_forge(), ?, ?)", row)

    def use(self) -> Ref:
        if not (ref := self._read()):
            hint = "Name one, or focus on one with `melange open HANDLE`."
            raise NotFound("Which thread? None is in focus.", hint, code="no_focus")
        self.set(ref)
        return ref

    def clear(self) -> Ref | None:
        if ref := self._read():
            with self._state.transaction() as db:
                db.execute(f"DELETE FROM focus WHERE {OURS}")
        return ref

    def _read(self) -> Ref | None:
        since = (clock.now() - _LAPSES_AFTER).timestamp()
        rows = self._state.read(f"SELECT thread FROM focus WHERE {OURS} AND used_at > ?", [since])
        return Ref.parse(rows[0]["thread"]) if rows else None
