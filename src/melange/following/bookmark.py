"""Where a watcher stopped, kept between runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from ..errors import Refused
from ..protocol import Ref, ThreadDetail
from ..state.old_files import import_watcher
from ..state.state import OURS, UserState
from ..store import records
from .untold import Place

_ITS = f"{OURS} AND watcher = ?"
# Threads share this many, so that their files do not pile up.
_LOCKS = 16


class Mark(NamedTuple):
    position: Place
    #: The name under which the watcher first saw the thread. Its events' ids are made from that.
    first_seen: Ref


class Bookmark:
    """A position in each thread, and not one time for all: a forge may list a change late."""

    def __init__(self, state: UserState, name: str) -> None:
        self._state = state
        self._name = name

    @contextmanager
    def held(self) -> Iterator[None]:
        """Two watchers of one bookmark would each miss what the other told."""
        state = self._state
        watcher = (state.id, state.forge, self._name)
        try:
            lock = state.locks.held(f"watcher-{records.fingerprint(*watcher)[:16]}", timeout=0)
        except TimeoutError:
            message = f"A watcher named `{self._name}` is already running."
            raise Refused(message, "Give this one another name.", code="busy") from None
        with lock:
            import_watcher(state.file, *watcher)
            yield

    def held_for(self, ref: Ref) -> AbstractContextManager[object]:
        """One action sends several webhooks at once, and only one of them may tell it."""
        return self._state.locks.held(f"thread-{self._state.id}-{ref.number % _LOCKS}")

    def feed(self) -> str | None:
        """How far it has read the store's feed of changes. None if this watcher has never run."""
        rows = self._state.read(f"SELECT feed FROM watchers WHERE {_ITS}", [self._name])
        return rows[0]["feed"] if rows else None

    def marks(self, threads: Iterable[ThreadDetail]) -> dict[Ref, Mark]:
        """Where it stands in those threads that it has seen, under whatever name."""
        # A mark of the first release is kept by its thread's reference, until it is claimed here.
        claim = f"UPDATE OR IGNORE marks SET thread = ? WHERE {_ITS} AND thread = ?"
        query = f"SELECT mark, first_seen FROM marks WHERE {_ITS} AND thread = ?"
        rows = {}
        with self._state.transaction() as db:
            for thread in threads:
                db.execute(claim, [_key(thread), self._name, thread.id])
                rows[thread.ref] = db.execute(query, [self._name, _key(thread)]).fetchone()
        return {
            ref: Mark(records.load(row["mark"], Place), Ref.parse(row["first_seen"]) or ref)
            for ref, row in rows.items()
            if row
        }

    def save(
        self, positions: Iterable[tuple[ThreadDetail, Place]], feed: str | None = None
    ) -> None:
        """Give `feed` once everything up to that point of it has been told."""
        rows = [(self._name, _key(t), records.dump(position), t.id) for t, position in positions]
        with self._state.transaction() as db:
            db.executemany(
                """INSERT INTO marks VALUES (our_id(), our_forge(), ?, ?, ?, ?)
                ON CONFLICT (owner, forge, watcher, thread) DO UPDATE SET mark = excluded.mark""",
                rows,
            )
            if feed:
                row = (self._name, feed)
                db.execute("REPLACE INTO watchers VALUES (our_id(), our_forge(), ?, ?)", row)


def _key(thread: ThreadDetail) -> str:
    """A reference can change, and can pass to a new issue. The forge's own id does neither."""
    if not (thread.issue and thread.issue.id):
        return thread.id
    # In hex, since keys compare without regard to case and ids do not.
    return thread.issue.id.encode().hex()
