"""The reads that give threads in full, or find them by their words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from . import cancelling, clock
from .errors import Ambiguous, InvalidInput, MelangeError, NotFound, Unavailable
from .glance import NO_TIME, PARTIAL, Glance, Origin, or_warn
from .inbox import Inbox
from .listings import Listing
from .protocol import Draft, Identity, Issue, Ref, Snooze, Thread, ThreadDetail
from .protocol.blocking import cycles, waits
from .protocol.board import RECENT, Filter, count, endings, select_board
from .protocol.draft import read_title
from .protocol.handles import Handle, matching
from .protocol.places import reads, ref_now
from .protocol.reach import counts
from .protocol.refs import bare_number
from .protocol.thread import TURN_LASTS
from .protocol.waking import hides, snooze_of
from .references import meanings
from .state.database import Damaged
from .store.file import rebuilding
from .store.renames import departures, former_names
from .store.stems import Stems
from .store.store import Store
from .turns import Turns, current_threads, turns

if TYPE_CHECKING:
    from .insight import Blockers, Matches, Overview, Report, Similar


_IN_MEMORY = 100
_LONGEST = timedelta(days=36_500)


@rebuilding
class Reader(Glance):
    def inbox(
        self,
        only: Filter,
        pending: Callable[[], Sized],
        *,
        all: bool,
        accepted: bool,
        snoozed: bool,
    ) -> Inbox:
        ahead = Store.aside(self._cache.file, self._cache.identity, partial(_fold_ahead, only, all))
        meanwhile = cancelling.in_thread(ahead, None)
        try:
            failure = self._sync()
        finally:
            position, folded = meanwhile.result() or ("", {})
        with self._as_it_is(self._cache.store(), failure) as (store, origin):
            self._doubt_names(only, store)
            for ref in store.changes(position).refs if folded else ():
                folded.pop(ref, None)
            snoozes = or_warn(self._snoozes.all, origin) or {}
            waiting = len(or_warn(pending, origin) or ())
            found = turns(store, snoozes, only, everything=all, accepted=accepted)
            origin["warnings"] += tuple(former_names(self._config, store.waiting_for))
            if snoozed:
                found = Turns(found.snoozed, [], [], [], 0, found.snoozed)
            rest = store.detailed([thread for thread in found.listed if thread.ref not in folded])
            folded |= {thread.ref: thread for thread in rest}
            return Inbox(
                threads=tuple(folded[thread.ref] for thread in found.threads),
                replies=tuple(folded[thread.ref] for thread in found.replies),
                outcomes=tuple(folded[thread.ref] for thread in found.outcomes),
                work=tuple(folded[thread.ref] for thread in found.work),
                hidden=found.hidden,
                pending=waiting,
                snoozes=tuple(snoozes[thread.ref] for thread in found.snoozed),
                **origin,
            )

    def snooze(self, handles: Sequence[Handle], duration: timedelta | None) -> list[Snooze]:
        _check_duration("A snooze", duration)
        until = clock.now() + duration if duration else None
        # A thread that is passed is snoozed as it was seen, so that no later reply is hidden.
        seen = {each.ref: each for each in handles if isinstance(each, ThreadDetail) and each.issue}
        given = [self._named(handle) or str(handle) for handle in handles]
        unseen = not all(isinstance(each, Thread) for each in handles)
        earlier = self._snoozes.all()
        with self._cache.store() as store:
            last_read = store.details(t.ref for t in current_threads(store, earlier))
        with self._stored(_age(sync=unseen)) as (store, origin):
            refs = [_only(store, each, self._cache.identity) for each in given]
            threads = store.details(refs) | seen
            current = {thread.ref for thread in current_threads(store, earlier)}
        if unknown := [ref for ref in refs if ref not in threads]:
            if origin["warnings"] and not origin["failure"]:
                raise NotFound(f"No thread {unknown[0]} is known.", "\n".join(origin["warnings"]))
            raise origin["failure"] or NotFound(f"There is no thread {unknown[0]}.")
        for ref in sorted(last_read.keys() & set(refs) - seen.keys()):
            if not hides(snooze_of(last_read[ref], None), threads[ref]):
                news = f"{ref.short} has news since it was last read here"
                self._config.warn(f"{news}. Read it: melange show {ref.short}")
        snoozes = [snooze_of(threads[ref], until) for ref in dict.fromkeys(refs)]
        self._snoozes.change(add=snoozes, drop=earlier.keys() - current)
        return [*snoozes]

    def unsnooze(self, handles: Iterable[Handle]) -> list[Ref]:
        snoozes = self._snoozes.all()
        refs = [ref for ref in self.find(handles) if ref in snoozes]
        with self._cache.store() as store:
            threads = store.details(refs)
        self._snoozes.change(drop=refs)
        return [ref for ref, thread in threads.items() if hides(snoozes[ref], thread)]

    def each_in_full(self) -> Iterator[ThreadDetail]:
        """Every thread, a few at a time, so that a slow reader holds neither memory nor a lock."""
        refs, built, origin = self.all_refs()
        failure = origin["failure"]
        stale = [f"Only what was stored is given. {failure.message}"] if failure else []
        self._config.warn(*stale, *origin["warnings"])
        for start in range(0, len(refs), _IN_MEMORY):
            with self._cache.store() as store:
                if store.fact("id") != built:
                    raise Unavailable("The store was rebuilt meanwhile.", "Run the command again.")
                threads = store.detailed(store.summaries(among=refs[start : start + _IN_MEMORY]))
            yield from threads

    def all_refs(self) -> tuple[list[Ref], str, Origin]:
        with self._whole() as (store, origin):
            return store.refs(), store.fact("id"), origin

    def report(self, period: timedelta, only: Filter) -> Report:
        from .insight.tally import Tally

        _check_duration("A report's period", period)
        with self._whole() as (store, origin):
            identity = self._cache.identity
            self._doubt_names(only, store)
            tally = Tally(store, identity, period, only)
            moved = departures(self._config.identity, identity)
            return tally.report(Listing(threads=(), **origin), moved)

    def show(self, handle: Handle) -> Listing[ThreadDetail]:
        (ref,) = self.find([handle])
        try:
            view = self._mirror().look([ref], [ref.repo])
        except Unavailable as failure:
            with self._cache.store() as store:
                if not (threads := store.detailed(store.summaries(among=[ref]))):
                    raise
                synced_at = store.last_sync.synced_at
            return Listing(threads=threads, synced_at=synced_at, failure=failure)
        if ref not in view.threads or not counts(view.threads[ref], self._cache.identity):
            from .plans.preconditions import absence

            raise NotFound(f"{ref}: {absence(ref, view.snapshot).reason}.")
        return Listing(threads=(view.threads[ref],), synced_at=clock.now())

    def or_its_original(self, thread: ThreadDetail) -> ThreadDetail:
        """For a duplicate that `show` has just given, the thread whose end it waits for."""
        if not thread.duplicate_of or thread.tie not in ("open", "ended"):
            return thread
        return self._mirror().original_of(thread) or thread

    def blockers(self, *, sync: bool = False) -> Blockers:
        from .insight import Blockers

        with self._stored(_age(sync=sync)) as (store, origin):
            found = tuple(waits([*store.summaries(finished_within=NO_TIME), *store.returned()]))
        threads = tuple(wait.thread for wait in found)
        return Blockers(threads=threads, waits=found, cycles=cycles(threads), **origin)

    def search(self, words: str, *, limit: int | None = 20, sync: bool = False) -> Matches:
        from .insight.search import Matches, Query, match, ranked

        query = Query(words)
        _check_limit(limit)
        with self._stored(_age(sync=sync), whole=True) as (store, origin):
            found = ranked(query, store.texts(query.words))
            threads = tuple(store.summaries(among=found[:limit]))
            details = store.details(found[:limit])
        matches = tuple(match(query, thread, details.get(thread.ref)) for thread in threads)
        return Matches(threads=threads, matches=matches, total=len(found), **origin)

    def similar(self, subject: Handle | Draft, *, limit: int = 5, sync: bool = False) -> Similar:
        _check_limit(limit)
        if isinstance(subject, str) and not self._names_a_thread(subject):
            if not subject.strip():
                raise InvalidInput("Give a text or a thread to compare with.")
            subject = Draft.from_message(subject, to="", impact=None)
        if not isinstance(subject, Draft | Thread):
            (ref,) = self.find([subject])
            with self._stored(_age(sync=sync), whole=True) as (store, _):
                held = store.summaries(among=[ref])
            (subject,), sync = held or self.show(ref), False
        failure = self._refresh(_age(sync=sync), whole=True)
        with self._as_it_is(self._for_comparing(), failure, whole=True) as (store, origin):
            return _most_like(store, subject, limit, 0, origin)

    def likely_duplicates(self, subject: Thread | Draft) -> Similar:
        from .insight.views import CLOSE, MOST_WARNINGS, Similar

        try:
            with self._for_comparing() as store:
                synced_at, warnings = store.last_sync
                warnings += () if store.is_whole else (PARTIAL,)
                origin = Origin(synced_at=synced_at, failure=None, warnings=warnings)
                return _most_like(store, subject, MOST_WARNINGS, CLOSE, origin)
        except MelangeError as error:
            if isinstance(error, Damaged) or error.code != "storage":
                raise
            # The first look writes its index, and a hint is no reason to stop a send.
            self._config.warn(f"Could not look for duplicates: {error.message}")
            return Similar(threads=(), scores=(), synced_at=None)

    @contextmanager
    def _for_comparing(self) -> Iterator[Store]:
        with self._cache.store() as store:
            if store.has_all_stems:
                yield store
                return
        with self._cache.store(write=True) as store:
            yield store

    def _names_a_thread(self, text: str) -> bool:
        one_word = len(text.split(maxsplit=1)) == 1
        return one_word and bool(bare_number(text) or Ref.parse(text, self._config.identity.org))

    def overview(self, *, sync: bool = False, finished_within: timedelta | None = None) -> Overview:
        from .insight import Overview

        whole = finished_within is None or finished_within > TURN_LASTS
        with self._stored(_age(sync=sync), whole=whole) as (store, origin):
            threads = tuple(store.summaries(finished_within))
            known = threads if finished_within is None else store.for_board(RECENT)
            snoozes = or_warn(self._snoozes.all, origin) or {}
            inbox = turns(store, snoozes, Filter(), everything=True)
            outcomes = store.detailed(inbox.outcomes)
        board = select_board(known, Filter())
        return Overview(
            threads=threads,
            inbox=tuple(inbox.threads),
            replies=tuple(inbox.replies),
            outcomes=outcomes,
            work=tuple(inbox.work),
            snoozed=tuple(inbox.snoozed),
            ended=endings(board),
            board=tuple(board),
            counts=count(board),
            waits=tuple(waits(known)),
            cycles=cycles(known),
            **origin,
        )

    def find(self, handles: Iterable[Handle]) -> list[Ref]:
        given = [self._named(handle) or str(handle) for handle in handles]
        named = [each for each in given if isinstance(each, Ref)]
        return named if len(named) == len(given) else self._looked_up(given)

    def _looked_up(self, given: Sequence[Ref | str]) -> list[Ref]:
        """Long-finished threads are fetched only if nothing else fits."""
        with self._stored(NO_TIME) as (store, origin):
            try:
                return [_only(store, each, self._cache.identity) for each in given]
            except NotFound:
                if store.is_whole or origin["failure"]:
                    raise
        with self._stored(NO_TIME, whole=True) as (store, _):
            return [_only(store, each, self._cache.identity) for each in given]

    def _named(self, handle: Handle) -> Ref | None:
        identity = self._cache.identity
        if isinstance(handle, Thread | Ref):
            refs = [ref_now(identity, handle if isinstance(handle, Ref) else handle.ref)]
        elif not (refs := meanings(str(handle), identity, self._transport)):
            return None
        ref = self._stored_one(refs, str(handle)) if len(refs) > 1 else refs[0]
        if not reads(identity, ref.repo):
            # On a first command, the roster that names it has not been read yet.
            self._mirror().learn_roster()
        if not reads(self._cache.identity, ref.repo):
            raise NotFound(f"{ref} is outside {identity.org}.")
        return ref

    def _stored_one(self, refs: Sequence[Ref], handle: str) -> Ref:
        with self._cache.store() as store:
            threads = store.summaries(among=refs)
        if len(threads) > 1:
            error = Ambiguous(f"{handle} fits several owners.", [(t.id, t.title) for t in threads])
            error.hint = "Name one of them as owner/repo#N."
            raise error
        return threads[0].ref if threads else refs[0]

    def detailed(self, threads: Sequence[Thread]) -> tuple[ThreadDetail, ...]:
        with self._cache.store() as store:
            return store.detailed(threads)

    @contextmanager
    def _whole(self) -> Iterator[tuple[Store, Origin]]:
        """The store, synced if the forge answers, and never a part that could pass for all."""
        with self._stored(NO_TIME, whole=True) as (store, origin):
            if origin["failure"] and not store.is_whole:
                raise origin["failure"]
            yield store, origin

    def _stored(
        self, max_age: timedelta, *, whole: bool = False
    ) -> AbstractContextManager[tuple[Store, Origin]]:
        """The store, once it is no older than this or the forge has failed."""
        failure = self._refresh(max_age, whole=whole)
        return self._as_it_is(self._cache.store(), failure, whole=whole)


def _fold_ahead(only: Filter, all: bool, store: Store) -> tuple[str, dict[Ref, ThreadDetail]]:
    """The stored inbox in full, while the forge is asked. Most of it will not have changed."""
    found = turns(store, {}, only, everything=all)
    return store.position, store.details(thread.ref for thread in found.listed)


def _most_like(
    store: Store, subject: Thread | Draft, limit: int, least: float, origin: Origin
) -> Similar:
    from .insight import Similar

    itself = subject.ref if isinstance(subject, Thread) else None
    ranked = store.most_like(Stems.of(_wording(subject, store)), limit + 1)
    best = [(t, score) for t, score in ranked if t.ref != itself and score >= least]
    # The threads of one announcement are alike on purpose.
    best = [(t, s) for t, s in best if not (least and t.key and t.key == subject.key)][:limit]
    return Similar(threads=tuple(t for t, _ in best), scores=tuple(s for _, s in best), **origin)


def _wording(subject: Thread | Draft, store: Store) -> Issue | Draft:
    if isinstance(subject, Draft):
        return subject
    detail = subject if isinstance(subject, ThreadDetail) else store.detailed([subject])[0]
    return detail.issue or Draft(to="", title=subject.title, impact=None)


def _check_duration(what: str, duration: timedelta | None) -> None:
    if duration is not None and not NO_TIME < duration <= _LONGEST:
        raise InvalidInput(f"{what} lasts over 0 s, and up to {_LONGEST.days:,} days.")


def _check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InvalidInput("The limit must be at least 1.")


def _age(*, sync: bool) -> timedelta:
    return NO_TIME if sync else timedelta.max


def _only(store: Store, handle: Ref | str, identity: Identity) -> Ref:
    if isinstance(handle, Ref):
        return handle
    number = bare_number(handle)
    likely = store.numbered(number) if number else store.titled(read_title(handle))
    threads = matching(handle, likely)
    if number and not threads:
        # Lists leave out an idle copy, but whoever posted it was told its number.
        unlisted = store.details(Ref(repo, number) for repo in store.repos()).values()
        threads = [thread for thread in unlisted if counts(thread, identity)]
    if not threads:
        raise NotFound(f'No thread fits "{handle}".', "`melange threads` lists them.")
    if len(threads) > 1:
        raise Ambiguous(
            f'"{handle}" fits {len(threads)} threads. Which one?',
            [(thread.id, thread.title) for thread in threads],
        )
    return threads[0].ref
