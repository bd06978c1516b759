"""Where a watcher stopped in each thread's history, and which entries it has still to tell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from heapq import merge
from typing import Any

from attrs import evolve, frozen

from ..errors import Refused
from ..protocol import Happening, Identity, Ref, ThreadDetail, history_of
from ..protocol.history import Position, event_id, is_news
from ..protocol.standing import events_between
from ..protocol.turn import at_of
from ..state.old_files import import_watcher
from ..state.state import OURS, UserState
from ..store import records

_ITS = f"{OURS} AND watcher = ?"
# A mark of the first release is kept by its thread's reference, until that thread claims it.
_CLAIM = f"UPDATE OR IGNORE marks SET thread = ? WHERE {_ITS} AND thread = ?"
# Threads share this many, so that their files do not pile up.
_LOCKS = 16
_FIELDS = ("status", "to", "impact", "blocked")
_CLOSED = ("declined", "resolved")


@frozen(kw_only=True)
class Place(Position):
    """How far a watcher has told one thread: its comments, and apart from them, its changes."""

    #: The time of the newest change so far, and how many there are of that very time. It is None
    #: in what releases stored, which knew only the state that the changes had led to.
    changed_at: datetime | None = None
    changes: int = 0

    def past(self, change: Happening) -> Place:
        count = self.changes + 1 if change.at == self.changed_at else 1
        return evolve(self, **change.effect, changed_at=change.at, changes=count)


class Bookmark:
    """A position in each thread, and not one time for all: a forge may list a change late."""

    def __init__(self, state: UserState, name: str) -> None:
        self._state = state
        self.name = name

    @contextmanager
    def held(self, busy: Refused) -> Iterator[None]:
        """Two watchers of one bookmark would each miss what the other told."""
        state = self._state
        watcher = (state.id, state.forge, self.name)
        try:
            lock = state.locks.held(f"watcher-{records.fingerprint(*watcher)[:16]}", timeout=0)
        except TimeoutError:
            raise busy from None
        with lock:
            import_watcher(state.file, *watcher)
            yield

    def held_for(self, ref: Ref) -> AbstractContextManager[object]:
        """One action sends several webhooks at once, and only one of them may tell it."""
        return self._state.locks.held(f"thread-{self._state.id}-{ref.number % _LOCKS}")

    def feed(self) -> str | None:
        """How far it has read the store's feed of changes. None if this watcher has never run."""
        rows = self._state.read(f"SELECT feed FROM watchers WHERE {_ITS}", [self.name])
        return rows[0]["feed"] if rows else None

    def start(self, threads: Iterable[ThreadDetail], feed: str, at: float | None) -> None:
        """Pass over all that has happened so far. `at` is a timestamp of the forge's."""
        self.save((each, end_of(each)) for each in threads)
        with self._state.transaction() as db:
            row = (self.name, feed, at)
            db.execute("REPLACE INTO watchers VALUES (our_id(), our_forge(), ?, ?, ?)", row)

    def untold(
        self, threads: Iterable[ThreadDetail], identity: Identity
    ) -> Iterator[tuple[ThreadDetail, Happening, Place]]:
        """What it has still to tell of these threads, under whatever name it saw them."""
        query = f"SELECT mark, first_seen FROM marks WHERE {_ITS} AND thread = ?"
        each = []
        with self._state.transaction() as db:
            start = f"SELECT total(started_at) FROM watchers WHERE {_ITS}"
            (started_at,) = db.execute(start, [self.name]).fetchone()
            for thread in threads:
                db.execute(_CLAIM, [_key(thread), self.name, thread.id])
                first_seen, place = thread.ref, None
                if row := db.execute(query, [self.name, _key(thread)]).fetchone():
                    first_seen = Ref.parse(row["first_seen"]) or first_seen
                    place = records.load(row["mark"], Place)
                    place = evolve(place, to=place.to and identity.successor(place.to))
                elif _last_change(thread).timestamp() < started_at:
                    # It could not be seen when the watcher started, and is as it was then.
                    continue
                # Its events' ids are made from its name, and must outlast a rename.
                entries = untold(evolve(thread, ref=first_seen), place)
                each.append([(thread, *entry) for entry in entries])
        return merge(*each, key=lambda entry: entry[1].at)

    def save(
        self, positions: Iterable[tuple[ThreadDetail, Place]], feed: str | None = None
    ) -> None:
        """Give `feed` once everything up to that point of it has been told."""
        rows = [(self.name, _key(t), records.dump(position), t.id) for t, position in positions]
        with self._state.transaction() as db:
            db.executemany(_CLAIM, [(key, name, ref) for name, key, _, ref in rows])
            db.executemany(
                """INSERT INTO marks VALUES (our_id(), our_forge(), ?, ?, ?, ?)
                ON CONFLICT (owner, forge, watcher, thread) DO UPDATE SET mark = excluded.mark""",
                rows,
            )
            if feed:
                db.execute(f"UPDATE watchers SET feed = ? WHERE {_ITS}", [feed, self.name])


def _key(thread: ThreadDetail) -> str:
    """A reference can change, and can pass to a new issue. The forge's own id does neither."""
    if not (thread.issue and thread.issue.id):
        return thread.id
    # In hex, since keys compare without regard to case and ids do not.
    return thread.issue.id.encode().hex()


def _last_change(thread: ThreadDetail) -> datetime:
    """A label need not move the update time."""
    entries = thread.issue.timeline if thread.issue else ()
    return max([thread.updated_at, *(each.created_at for each in entries)])


def end_of(thread: ThreadDetail) -> Place:
    place = Place(**thread.happenings[0].effect)
    for change in _changes(thread.happenings):
        place = place.past(change)
    for reply in thread.conversation:
        place = place.hearing(reply.created_at)
    return place


def untold(thread: ThreadDetail, place: Place | None) -> Iterator[tuple[Happening, Place]]:
    """Each entry after a place, and where the watcher stands once it has told that."""
    history = history_of(thread)
    if place is None:
        place = Place(**history[0].effect).past(history[0])
        yield history[0], place
    comments = sorted((each for each in history if each.reply), key=at_of)
    heard = _ids_up_to(comments, list(map(at_of, comments)), place.heard_at, place.heard)
    if not place.changed_at:
        place = _upgraded(place, history, heard)
    changes = _changes(history)
    done = _ids_up_to(changes, [each.at for each in changes], place.changed_at, place.changes)
    for each in history[1:]:
        before = _state(place)
        if is_new := (each.effect or each.terms) and each.id not in done:
            place = place.past(each)
        if has_words := each.reply and each.id not in heard:
            place = place.hearing(at_of(each))
        remarks = has_words and each.kind == "commented" and is_news(each)
        if _state(place) != before or (is_new and each.terms) or remarks:
            yield each, place
        elif has_words and each.reply and not each.reply.bookkeeping:
            # An action that was told from its label leaves only its words to tell.
            yield evolve(each, kind="commented"), place
    # An edit, or another list of operators, can change what an earlier comment did.
    for kind, effect in events_between(_state(place), _state(thread)):
        at, place = thread.updated_at, evolve(place, **effect)
        yield Happening(id=event_id(thread, kind, at), at=at, kind=kind, effect=effect), place


def _upgraded(old: Place, history: Sequence[Happening], heard: set[str]) -> Place:
    """The last point that looks as the watcher remembers it, before any action that is new."""
    place = found = Place(**history[0].effect).past(history[0])
    for each in history[1:]:
        place = place.past(each) if each.effect or each.terms else place
        if each.effect and each.reply and each.id not in heard:
            # It may have been told from its label alone.
            found = place if _looks_like(place, old) and not _looks_like(found, old) else found
            break
        if each.id in heard or _looks_like(place, old):
            found = place
    told = found if _looks_like(found, old) else evolve(found, **_state(old))
    return evolve(told, heard_at=old.heard_at, heard=old.heard)


def _looks_like(place: Place, old: Place) -> bool:
    """Releases took a sender's own closing for the receiver's."""
    same = place.status == old.status or (place.status == "withdrawn" and old.status in _CLOSED)
    return same and (place.to, place.impact, place.blocked) == (old.to, old.impact, old.blocked)


def _ids_up_to(
    entries: Sequence[Happening], times: Sequence[datetime], last: datetime | None, count: int
) -> set[str]:
    """Those before a time, and the first so many of that very time."""
    if last is None:
        return set()
    tied = [each.id for each, at in zip(entries, times, strict=True) if at == last]
    return {each.id for each, at in zip(entries, times, strict=True) if at < last} | {*tied[:count]}


def _changes(history: Sequence[Happening]) -> list[Happening]:
    return [each for each in history if each.effect or each.terms]


def _state(holder: Position | ThreadDetail) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in _FIELDS}
