"""Answers from the store, and decides when the forge is asked first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, TypedDict, TypeVar

from . import clock
from .config.settings import Config
from .errors import Ambiguous, InvalidInput, NotFound, Unavailable
from .listings import Board, Inbox, Listing
from .protocol import IMPACTS, Impact, Ref, Thread, ThreadDetail
from .protocol.blocking import cycles, waits
from .protocol.board import LOOKS_BACK, RECENT, count, select_board
from .protocol.draft import read_title
from .protocol.handles import Handle, matching
from .protocol.inbox import Filter, select_inbox
from .protocol.refs import bare_number
from .references import read_reference
from .store.sync import Mirror, has_text, last_sync
from .store.threads import Stored, rebuilding

if TYPE_CHECKING:
    from .insight import Blockers, Matches, Overview
    from .transport import Transport

_Item = TypeVar("_Item", bound=str)

_FRESH_FOR = timedelta(minutes=5)
_NO_TIME = timedelta(0)


class _Origin(TypedDict):
    """What every `Listing` says of itself."""

    synced_at: datetime | None
    failure: Unavailable | None
    warnings: tuple[str, ...]


class Reader:
    """When the forge is down or rate limited, these answer from what is stored, marked stale."""

    def __init__(self, config: Config, mirror: Mirror, transport: Transport) -> None:
        self._transport = transport
        self._identity = config.identity
        self._mirror = mirror

    @rebuilding
    def inbox(
        self,
        *,
        all: bool = False,
        accepted: bool = False,
        from_: str | Iterable[str] = (),
        impact: Impact | Iterable[Impact] = (),
        older_than: timedelta | None = None,
    ) -> Inbox:
        only = _filter(from_, impact, older_than)
        with self._stored(_NO_TIME) as (stored, origin):
            active = stored.summaries(finished_within=_NO_TIME)
            threads, replies, hidden = select_inbox(active, only, everything=all, accepted=accepted)
            return Inbox(
                threads=stored.detailed(threads),
                replies=stored.detailed(replies),
                hidden=hidden,
                **origin,
            )

    @rebuilding
    def threads(
        self,
        *,
        mine: bool = False,
        blocked: bool = False,
        resolved: bool = False,
        impact: Impact | Iterable[Impact] = (),
        older_than: timedelta | None = None,
        sync: bool = False,
    ) -> Board:
        only = _filter((), impact, older_than)
        with self._stored(_FRESH_FOR, full=sync) as (stored, origin):
            known = stored.summaries(finished_within=LOOKS_BACK if resolved else RECENT)
        scope = [thread for thread in known if thread.direction or not mine]
        return Board(
            threads=tuple(select_board(scope, only, blocked=blocked, resolved=resolved)),
            counts=count(scope),
            cycles=cycles(known),
            **origin,
        )

    @rebuilding
    def everything(
        self,
        *,
        max_age: timedelta = _FRESH_FOR,
        sync: bool = False,
        finished_within: timedelta | None = None,
        among: Sequence[Ref] | None = None,
    ) -> Listing[Thread]:
        with self._stored(max_age, full=sync) as (stored, origin):
            return Listing(threads=tuple(stored.summaries(finished_within, among)), **origin)

    @rebuilding
    def show(self, handle: Handle) -> Listing[ThreadDetail]:
        (ref,) = self.find([handle])
        try:
            view = self._mirror.look([ref], [ref.repo])
        except Unavailable as failure:
            with self._mirror.store.reading() as stored:
                if not (threads := stored.detailed(stored.summaries(among=[ref]))):
                    raise
                synced_at = last_sync(stored).synced_at
            return Listing(threads=threads, synced_at=synced_at, failure=failure)
        if ref not in view.threads:
            from .plans.preconditions import absence

            raise NotFound(f"{ref}: {absence(ref, view.snapshot).reason}.")
        return Listing(threads=(view.threads[ref],), synced_at=clock.now())

    @rebuilding
    def blockers(self, *, sync: bool = False) -> Blockers:
        from .insight import Blockers

        with self._stored(_age(sync=sync)) as (stored, origin):
            found = tuple(waits(stored.summaries(finished_within=_NO_TIME)))
        threads = tuple(wait.thread for wait in found)
        return Blockers(threads=threads, waits=found, cycles=cycles(threads), **origin)

    @rebuilding
    def search(self, words: str, *, limit: int | None = 20, sync: bool = False) -> Matches:
        from .insight.query import Query
        from .insight.search import Matches, match, ranked

        query = Query(words)
        if limit is not None and limit < 1:
            raise InvalidInput("The limit must be at least 1.")
        with self._mirror.store.reading() as stored:
            sync = sync or not has_text(stored)
        with self._stored(_age(sync=sync)) as (stored, origin):
            if not has_text(stored):
                origin["warnings"] += ("Only titles were searched: no other text is stored yet.",)
            found = ranked(query, stored.texts(query.words))
            threads = tuple(stored.summaries(among=found[:limit]))
            details = stored.details(found[:limit])
        matches = tuple(match(query, thread, details.get(thread.ref)) for thread in threads)
        return Matches(threads=threads, matches=matches, total=len(found), **origin)

    @rebuilding
    def overview(self, *, sync: bool = False, finished_within: timedelta | None = None) -> Overview:
        from .insight import Overview

        with self._stored(_age(sync=sync)) as (stored, origin):
            threads = tuple(stored.summaries(finished_within))
            enough = finished_within is None or finished_within >= RECENT
            known = threads if enough else stored.summaries(RECENT)
        inbox = select_inbox(known, Filter(), everything=True)
        return Overview(
            threads=threads,
            inbox=tuple(inbox.threads),
            replies=tuple(inbox.replies),
            board=tuple(select_board(known, Filter())),
            counts=count(known),
            waits=tuple(waits(known)),
            cycles=cycles(known),
            **origin,
        )

    def find(self, handles: Iterable[Handle]) -> list[Ref]:
        given = [self._named(handle) or str(handle) for handle in handles]
        named = [each for each in given if isinstance(each, Ref)]
        return named if len(named) == len(given) else self._looked_up(given)

    @rebuilding
    def _looked_up(self, given: Sequence[Ref | str]) -> list[Ref]:
        with self._stored(_NO_TIME) as (stored, _):
            return [each if isinstance(each, Ref) else _only(stored, each) for each in given]

    def _named(self, handle: Handle) -> Ref | None:
        if isinstance(handle, Thread):
            return handle.ref
        org = self._identity.org
        ref = (
            handle if isinstance(handle, Ref) else read_reference(str(handle), org, self._transport)
        )
        if ref and not (
            self._identity.in_org(ref.repo) or ref == Ref(self._identity.repo, ref.number)
        ):
            raise NotFound(f"{ref} is outside {self._identity.org}.")
        return ref

    @rebuilding
    def detailed(self, threads: Sequence[Thread]) -> tuple[ThreadDetail, ...]:
        with self._mirror.store.reading() as stored:
            return stored.detailed(threads)

    @contextmanager
    def _stored(
        self, max_age: timedelta, *, full: bool = False
    ) -> Iterator[tuple[Stored, _Origin]]:
        """The store, once it is no older than this or the forge has failed."""
        with self._mirror.store.reading() as stored:
            synced_at = last_sync(stored).synced_at
        failure = None
        if not full and synced_at and _NO_TIME <= clock.now() - synced_at < max_age:
            self._mirror.export()
        else:
            try:
                self._mirror.sync(full=full)
            except Unavailable as error:
                failure = error
        with self._mirror.store.reading() as stored:
            synced_at, warnings = last_sync(stored)
            if failure and not synced_at and stored.empty:
                raise failure
            yield stored, _Origin(synced_at=synced_at, failure=failure, warnings=warnings)


def _age(*, sync: bool) -> timedelta:
    return _NO_TIME if sync else timedelta.max


def _each(given: _Item | Iterable[_Item]) -> frozenset[_Item]:
    return frozenset([given] if isinstance(given, str) else given)


def _filter(
    parties: str | Iterable[str], impact: Impact | Iterable[Impact], older_than: timedelta | None
) -> Filter:
    impacts: frozenset[Impact] = _each(impact)
    if unknown := impacts - set(IMPACTS):
        raise InvalidInput(f"`{min(unknown)}` is not an impact.", f"Use {', '.join(IMPACTS)}.")
    return Filter(frozenset(name.strip().lower() for name in _each(parties)), impacts, older_than)


def _only(stored: Stored, handle: str) -> Ref:
    number = bare_number(handle)
    likely = stored.numbered(number) if number else stored.titled(read_title(handle))
    threads = matching(handle, likely)
    if not threads:
        raise NotFound(f'No thread fits "{handle}".', "`melange threads` lists them.")
    if len(threads) > 1:
        raise Ambiguous(
            f'"{handle}" fits {len(threads)} threads. Which one?',
            [(thread.id, thread.title) for thread in threads],
        )
    return threads[0].ref
