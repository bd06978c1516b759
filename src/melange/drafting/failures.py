"""Each drafter's recent failures, for the router."""

from __future__ import annotations

from datetime import timedelta
from pathlib import Path

from .. import clock
from ..state.state import state_file

# They lapse, or a drafter that is passed over would never get the chance to clear them.
_COUNT_FOR = timedelta(hours=1)


class Failures:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def recent(self, drafter: str) -> int:
        with state_file(self._folder).transaction() as db:
            db.execute(
                "DELETE FROM failures WHERE at < ?", [(clock.now() - _COUNT_FOR).timestamp()]
            )
            return len(db.execute("SELECT 1 FROM failures WHERE drafter = ?", [drafter]).fetchall())

    def record(self, drafter: str, *, failed: bool) -> None:
        with state_file(self._folder).transaction() as db:
            if failed:
                db.execute("INSERT INTO failures VALUES (?, ?)", [drafter, clock.now().timestamp()])
            else:
                db.execute("DELETE FROM failures WHERE drafter = ?", [drafter])
