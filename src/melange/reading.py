"""Answers from the store, and decides when the forge is asked first."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

import attrs

from . import clock
from .config.settings import Config
from .errors import Ambiguous, InvalidInput, NotFound, Unavailable
from .listings import Board, Inbox, Listing
from .protocol import IMPACTS, Impact, Ref, Thread, ThreadDetail
from .protocol.blocking import cycles, waits
from .protocol.board import count, select_board
from .protocol.handles import Handle, matching
from .protocol.inbox import Filter, select_inbox
from .references import read_reference
from .store.export import Cache, Cached
from .store.sync import Mirror

if TYPE_CHECKING:
    from .insight import Blockers, Matches, Overview
    from .transport import Transport

_Item = TypeVar("_Item", bound=str)


class Reader:
    """When the forge is down or rate limited, these answer from what is stored, marked stale."""

    def __init__(self, config: Config, cache: Cache, mirror: Mirror, transport: Transport) -> None:
        self._transport = transport
        self._config = config
        self._identity = config.identity
        self._cache = cache
        self._mirror = mirror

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
        known = self.everything(max_age=timedelta(0))
        threads, replies, hidden = select_inbox(known, only, everything=all, accepted=accepted)
        return Inbox(
            threads=self.detailed(threads),
            replies=self.detailed(replies),
            hidden=hidden,
            synced_at=known.synced_at,
            failure=known.failure,
            warnings=known.warnings,
        )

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
        known = self.everything(sync=sync)
        scope = [thread for thread in known if thread.direction or not mine]
        return Board(
            threads=tuple(select_board(scope, only, blocked=blocked, resolved=resolved)),
            counts=count(scope),
            cycles=cycles(known),
            synced_at=known.synced_at,
            failure=known.failure,
            warnings=known.warnings,
        )

    def everything(
        self, *, max_age: timedelta = timedelta(minutes=5), sync: bool = False
    ) -> Listing[Thread]:
        now = clock.now()
        cached = self._cache.load(now) if max_age and not sync else None
        if cached and cached.synced_at and timedelta(0) <= now - cached.synced_at < max_age:
            return _listing(cached)
        try:
            with self._config.meter.measure("sync") as facts:
                synced = self._mirror.sync(full=sync)
                facts["threads"] = len(synced.threads)
            return _listing(synced)
        except Unavailable as failure:
            if cached := self._mirror.last_known():
                return _listing(cached, failure)
            raise

    def show(self, handle: Handle) -> Listing[ThreadDetail]:
        from .plans.preconditions import absence

        (ref,) = self.find([handle])
        try:
            view = self._mirror.look([ref], [ref.repo])
        except Unavailable as failure:
            cached = self._mirror.last_known() or Cached((), None)
            if stored := self.detailed([t for t in cached.threads if t.ref == ref]):
                return Listing(threads=stored, synced_at=cached.synced_at, failure=failure)
            raise
        if ref not in view.threads:
            raise NotFound(f"{ref}: {absence(ref, view.snapshot).reason}.")
        return Listing(threads=(view.threads[ref],), synced_at=clock.now())

    def blockers(self, *, sync: bool = False) -> Blockers:
        from .insight import Blockers

        known = self._stored(sync=sync)
        found = tuple(waits(known))
        threads = tuple(wait.thread for wait in found)
        return Blockers(threads=threads, waits=found, cycles=cycles(threads), **_origin(known))

    def search(self, words: str, *, limit: int | None = 20, sync: bool = False) -> Matches:
        from .insight.query import Query
        from .insight.search import Matches, hits

        query = Query(words)
        if limit is not None and limit < 1:
            raise InvalidInput("The limit must be at least 1.")
        texts = None if sync else self._mirror.texts()
        known = self._stored(sync=texts is None)
        origin = _origin(known)
        if texts is None and (texts := self._mirror.texts()) is None:
            origin["warnings"] += ("Only titles were searched: no other text is stored yet.",)
        found = hits(query, known, texts or ())
        matches = tuple(hit.match(query) for hit in found[:limit])
        threads = tuple(match.thread for match in matches)
        return Matches(threads=threads, matches=matches, total=len(found), **origin)

    def overview(self, *, sync: bool = False) -> Overview:
        from .insight import Overview

        known = self._stored(sync=sync)
        inbox = select_inbox(known, Filter(), everything=True)
        return Overview(
            threads=known.threads,
            inbox=tuple(inbox.threads),
            replies=tuple(inbox.replies),
            board=tuple(select_board(known, Filter())),
            counts=count(known),
            waits=tuple(waits(known)),
            cycles=cycles(known),
            **_origin(known),
        )

    def _stored(self, *, sync: bool) -> Listing[Thread]:
        return self.everything(max_age=timedelta(0) if sync else timedelta.max)

    def find(self, handles: Iterable[Handle]) -> list[Ref]:
        known: Sequence[Thread] | None = None
        refs = []
        for handle in handles:
            if not (ref := self._named(handle)):
                known = self.everything(max_age=timedelta(0)) if known is None else known
                ref = _only(matching(str(handle), known), str(handle))
            refs.append(ref)
        return refs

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

    def detailed(self, threads: Sequence[Thread]) -> tuple[ThreadDetail, ...]:
        details = self._mirror.details(thread.ref for thread in threads)
        return tuple(
            details.get(thread.ref) or ThreadDetail(**attrs.asdict(thread, recurse=False))
            for thread in threads
        )


def _listing(cached: Cached, failure: Unavailable | None = None) -> Listing[Thread]:
    return Listing(
        threads=tuple(cached.threads),
        synced_at=cached.synced_at,
        failure=failure,
        warnings=cached.warnings,
    )


def _each(given: _Item | Iterable[_Item]) -> frozenset[_Item]:
    return frozenset([given] if isinstance(given, str) else given)


def _filter(
    parties: str | Iterable[str], impact: Impact | Iterable[Impact], older_than: timedelta | None
) -> Filter:
    impacts: frozenset[Impact] = _each(impact)
    if unknown := impacts - set(IMPACTS):
        raise InvalidInput(f"`{min(unknown)}` is not an impact.", f"Use {', '.join(IMPACTS)}.")
    return Filter(frozenset(name.strip().lower() for name in _each(parties)), impacts, older_than)


def _only(threads: Sequence[Thread], handle: str) -> Ref:
    if not threads:
        raise NotFound(f'No thread fits "{handle}".', "`melange threads` lists them.")
    if len(threads) > 1:
        raise Ambiguous(
            f'"{handle}" fits {len(threads)} threads. Which one?',
            [(thread.id, thread.title) for thread in threads],
        )
    return threads[0].ref


def _origin(known: Listing[Thread]) -> dict[str, Any]:
    return {"synced_at": known.synced_at, "failure": known.failure, "warnings": known.warnings}
