"""Answers from the store, and decides when the forge is asked first."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, TypedDict, TypeVar, get_args

from . import cancelling, clock
from .brief import FRESH_FOR, Brief, news_in
from .config.settings import Config
from .errors import Ambiguous, InvalidInput, MelangeError, NotFound, Unavailable
from .listings import Board, Inbox, Listing
from .protocol import IMPACTS, Draft, Impact, Ref, Snooze, Thread, ThreadDetail
from .protocol.blocking import cycles, waits
from .protocol.board import LOOKS_BACK, RECENT, Filter, by_receiver, count, endings, select_board
from .protocol.draft import read_title
from .protocol.handles import Handle, matching
from .protocol.issue import same_login
from .protocol.places import reads, ref_now
from .protocol.reach import counts
from .protocol.refs import bare_number
from .protocol.snooze import hides, snooze_of
from .protocol.thread import TURN_LASTS, Stage
from .references import meanings
from .state.attention import Snoozes
from .state.state import UserState
from .store.file import rebuilding
from .store.mirror import Mirror
from .store.renames import departures, former_names
from .store.stems import Stems
from .store.store import Store
from .store.sync import is_whole, last_sync, places_of
from .turns import Turns, current_threads, turns

if TYPE_CHECKING:
    from .insight import Blockers, Matches, Overview, Report, Similar
    from .transport import Transport

_Item = TypeVar("_Item", bound=str)
_Value = TypeVar("_Value")

_NO_TIME = timedelta(0)
_IN_MEMORY = 100
# Seconds for which a brief waits for the forge, since an agent's prompt waits for the brief.
_BRIEF_PATIENCE = 4
# Long enough to last a weekend.
_VERDICT_STAYS = timedelta(days=3)
_PARTIAL = "Long-finished threads are missing: `melange threads` fetches them."
_LONGEST = timedelta(days=36_500)


class _Origin(TypedDict):
    """What every `Listing` says of itself."""

    synced_at: datetime | None
    failure: Unavailable | None
    warnings: tuple[str, ...]


@rebuilding
class Reader:
    """When the forge is down or rate limited, these answer from what is stored, marked stale."""

    def __init__(
        self,
        config: Config,
        mirror: Mirror,
        transport: Transport,
        state: UserState,
        pending: Callable[[], Sized],
    ) -> None:
        self._config = config
        self._pending = pending
        self._state = state
        self._snoozes = Snoozes(self._state)
        self._transport = transport
        self._mirror = mirror

    def inbox(self, only: Filter, *, all: bool, accepted: bool, snoozed: bool) -> Inbox:
        meanwhile = cancelling.in_thread(self._mirror.aside(partial(_fold_ahead, only, all)), None)
        try:
            failure = self._refresh(_NO_TIME)
        finally:
            position, folded = meanwhile.result() or ("", {})
        with self._as_it_is(failure) as (store, origin):
            for ref in store.changes(position).refs if folded else ():
                folded.pop(ref, None)
            snoozes = _or_warn(self._snoozes.all, origin) or {}
            pending = len(_or_warn(self._pending, origin) or ())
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
                pending=pending,
                snoozes=tuple(snoozes[thread.ref] for thread in found.snoozed),
                **origin,
            )

    def filter(
        self,
        *,
        parties: str | Iterable[str] = (),
        senders: str | Iterable[str] = (),
        receivers: str | Iterable[str] = (),
        impact: Impact | Iterable[Impact] = (),
        older_than: timedelta | None = None,
        owner: str | None = None,
        overdue: bool = False,
        progress: str | Iterable[str] = (),
    ) -> Filter:
        def names(given: str | Iterable[str]) -> frozenset[str]:
            typed = (name.strip().lower() for name in _each(given))
            return frozenset(map(self._config.identity.successor, typed))

        impacts: frozenset[Impact] = _each(impact)
        if unknown := impacts - set(IMPACTS):
            raise InvalidInput(f"`{min(unknown)}` is not an impact.", f"Use {', '.join(IMPACTS)}.")
        if unknown_stages := (stages := _each(progress)) - set(get_args(Stage)):
            hint = f"Use {', '.join(get_args(Stage))}."
            raise InvalidInput(f"No thread's progress is `{min(unknown_stages)}`.", hint)
        if owner is not None:
            if not (owner := owner.strip().lstrip("@")):
                raise InvalidInput("The owner is empty.", "Use a login, `me` or `none`.")
            owner = self._mirror.login() if owner == "me" else "" if owner == "none" else owner
        return Filter(
            names(parties),
            impacts,
            older_than,
            names(senders),
            names(receivers),
            owner,
            overdue,
            stages,
        )

    def brief(self) -> Brief:
        from .plans.states import plan_states

        failure = None if self._is_younger(FRESH_FOR) else self._sync_briefly()
        with self._mirror.store() as store:
            synced_at, warnings = last_sync(store)
            warnings += (f"{failure.message} {failure.hint}".strip(),) if failure else ()
            origin = _Origin(synced_at=synced_at, failure=None, warnings=warnings)
            snoozes = _or_warn(self._snoozes.all, origin) or {}
            found = turns(store, snoozes, Filter(), archived=False)
        work = self._not_a_teammates(found.work, ask=not failure)
        read_plans = partial(plan_states, self._state, _VERDICT_STAYS)
        plans = _or_warn(read_plans, origin) or {}
        return Brief(
            construct=self._config.identity.name,
            triage=tuple(thread.id for thread in found.threads),
            replies=tuple(thread.id for thread in found.replies),
            outcomes=tuple(thread.id for thread in found.outcomes),
            work=tuple(thread.id for thread in work),
            overdue=tuple(t.id for t in (*found.threads, *work) if t.overdue),
            hidden=found.hidden,
            pending=tuple(plan for plan, state in plans.items() if state == "pending"),
            verdicts={plan: state for plan, state in plans.items() if state != "pending"},
            synced_at=synced_at,
            stale=failure is not None,
            warnings=origin["warnings"],
            marks={
                thread.id: news_in(thread) for thread in (*found.threads, *found.replies, *work)
            },
        )

    def _not_a_teammates(self, work: list[Thread], *, ask: bool) -> list[Thread]:
        """Where the login cannot be had, a thread too many is better than one too few."""
        if ask and any(thread.owner for thread in work):
            with suppress(MelangeError, cancelling.TookTooLong):
                login = cancelling.within(_BRIEF_PATIENCE, self._mirror.login)
                return [thread for thread in work if same_login(thread.owner or login, login)]
        return work

    def _sync_briefly(self) -> MelangeError | None:
        """A sync that is cut short keeps what it has fetched, so the next goes on from there."""
        from concurrent.futures import Future

        try:
            cancelling.within(_BRIEF_PATIENCE, self._mirror.sync, Future())
        except cancelling.TookTooLong:
            return Unavailable(f"The forge took over {_BRIEF_PATIENCE} s.", "Try `melange inbox`.")
        except MelangeError as error:
            return error
        return None

    def _is_younger(self, max_age: timedelta, *, whole: bool = False) -> bool:
        if not max_age:
            return False
        with self._mirror.store() as store:
            covers = store.fact("places") == places_of(self._mirror.identity)
            synced_at = last_sync(store).synced_at if covers and is_whole(store) >= whole else None
        return clock.is_recent(synced_at, max_age)

    def snooze(self, handles: Sequence[Handle], duration: timedelta | None) -> list[Snooze]:
        _check_duration("A snooze", duration)
        until = clock.now() + duration if duration else None
        # A thread that is passed is snoozed as it was seen, so that no later reply is hidden.
        seen = {each.ref: each for each in handles if isinstance(each, ThreadDetail) and each.issue}
        given = [self._named(handle) or str(handle) for handle in handles]
        unseen = not all(isinstance(each, Thread) for each in handles)
        earlier = self._snoozes.all()
        with self._mirror.store() as store:
            last_read = store.details(t.ref for t in current_threads(store, earlier))
        with self._stored(_age(sync=unseen)) as (store, origin):
            refs = [each if isinstance(each, Ref) else _only(store, each) for each in given]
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
        with self._mirror.store() as store:
            threads = store.details(refs)
        self._snoozes.change(drop=refs)
        return [ref for ref, thread in threads.items() if hides(snoozes[ref], thread)]

    def threads(
        self,
        only: Filter,
        key: str | None,
        *,
        mine: bool,
        blocked: bool,
        resolved: bool,
        sync: bool,
    ) -> Board:
        if key is not None and not key.strip():
            raise InvalidInput("The key is empty.")
        # A table of who has answered is read to act on it, so it is never minutes old.
        with self._stored(_NO_TIME if key else FRESH_FOR, whole=True, full=sync) as (store, origin):
            recent = LOOKS_BACK if resolved else RECENT
            keyed = [*map(store.followed_up, store.keyed(key))] if key else []
            known = keyed if key else store.for_board(recent)
        scope = [thread for thread in known if thread.direction or thread.followed or not mine]
        if key and not (blocked or resolved):
            shown = by_receiver(scope, only)
        else:
            shown = select_board(scope, only, blocked=blocked, resolved=resolved)
        return Board(
            threads=tuple(shown),
            counts=count(shown),
            ended=endings(shown),
            cycles=cycles(known),
            **origin,
        )

    def everything(
        self,
        *,
        max_age: timedelta = FRESH_FOR,
        sync: bool = False,
        finished_within: timedelta | None = None,
        among: Sequence[Ref] | None = None,
    ) -> Listing[Thread]:
        whole = finished_within is None or finished_within > TURN_LASTS
        with self._stored(max_age, whole=whole, full=sync) as (store, origin):
            return Listing(threads=tuple(store.summaries(finished_within, among)), **origin)

    def each_in_full(self) -> Iterator[ThreadDetail]:
        """Every thread, a few at a time, so that a slow reader holds neither memory nor a lock."""
        refs, built, origin = self.all_refs()
        failure = origin["failure"]
        stale = [f"Only what was stored is given. {failure.message}"] if failure else []
        self._config.warn(*stale, *origin["warnings"])
        for start in range(0, len(refs), _IN_MEMORY):
            with self._mirror.store() as store:
                if store.fact("id") != built:
                    raise Unavailable("The store was rebuilt meanwhile.", "Run the command again.")
                threads = store.detailed(store.summaries(among=refs[start : start + _IN_MEMORY]))
            yield from threads

    def all_refs(self) -> tuple[list[Ref], str, _Origin]:
        with self._whole() as (store, origin):
            return store.refs(), store.fact("id"), origin

    def report(self, period: timedelta, only: Filter) -> Report:
        from .insight.tally import Tally

        _check_duration("A report's period", period)
        with self._whole() as (store, origin):
            identity = self._mirror.identity
            for name in sorted(n for n in only.senders | only.receivers if not identity.knows(n)):
                self._config.warn(f"{name} is no known construct. `melange constructs` lists them.")
            tally = Tally(store, identity, period, only)
            moved = departures(self._config.identity, identity)
            return tally.report(Listing(threads=(), **origin), moved)

    def show(self, handle: Handle) -> Listing[ThreadDetail]:
        (ref,) = self.find([handle])
        try:
            view = self._mirror.look([ref], [ref.repo])
        except Unavailable as failure:
            with self._mirror.store() as store:
                if not (threads := store.detailed(store.summaries(among=[ref]))):
                    raise
                synced_at = last_sync(store).synced_at
            return Listing(threads=threads, synced_at=synced_at, failure=failure)
        if ref not in view.threads or not counts(view.threads[ref], self._mirror.identity):
            from .plans.preconditions import absence

            raise NotFound(f"{ref}: {absence(ref, view.snapshot).reason}.")
        return Listing(threads=(view.threads[ref],), synced_at=clock.now())

    def or_its_original(self, thread: ThreadDetail) -> ThreadDetail:
        """For a duplicate that `show` has just given, the thread whose end it waits for."""
        if not thread.duplicate_of or thread.tie not in ("open", "ended"):
            return thread
        return self._mirror.original_of(thread) or thread

    def blockers(self, *, sync: bool = False) -> Blockers:
        from .insight import Blockers

        with self._stored(_age(sync=sync)) as (store, origin):
            found = tuple(waits([*store.summaries(finished_within=_NO_TIME), *store.returned()]))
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
        with self._stored(_age(sync=sync), whole=True) as (store, origin):
            return _most_like(store, subject, limit, 0, origin)

    def likely_duplicates(self, subject: Thread | Draft) -> Similar:
        from .insight.views import CLOSE, MOST_WARNINGS

        with self._mirror.store() as store:
            synced_at, warnings = last_sync(store)
            warnings += () if is_whole(store) else (_PARTIAL,)
            origin = _Origin(synced_at=synced_at, failure=None, warnings=warnings)
            return _most_like(store, subject, MOST_WARNINGS, CLOSE, origin)

    def _names_a_thread(self, text: str) -> bool:
        one_word = len(text.split(maxsplit=1)) == 1
        return one_word and bool(bare_number(text) or Ref.parse(text, self._config.identity.org))

    def overview(self, *, sync: bool = False, finished_within: timedelta | None = None) -> Overview:
        from .insight import Overview

        whole = finished_within is None or finished_within > TURN_LASTS
        with self._stored(_age(sync=sync), whole=whole) as (store, origin):
            threads = tuple(store.summaries(finished_within))
            known = threads if finished_within is None else store.for_board(RECENT)
            snoozes = _or_warn(self._snoozes.all, origin) or {}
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
        with self._stored(_NO_TIME) as (store, origin):
            try:
                return [each if isinstance(each, Ref) else _only(store, each) for each in given]
            except NotFound:
                if is_whole(store) or origin["failure"]:
                    raise
        with self._stored(_NO_TIME, whole=True) as (store, _):
            return [each if isinstance(each, Ref) else _only(store, each) for each in given]

    def _named(self, handle: Handle) -> Ref | None:
        identity = self._mirror.identity
        if isinstance(handle, Thread | Ref):
            refs = [ref_now(identity, handle if isinstance(handle, Ref) else handle.ref)]
        elif not (refs := meanings(str(handle), identity, self._transport)):
            return None
        ref = self._stored_one(refs, str(handle)) if len(refs) > 1 else refs[0]
        if not reads(identity, ref.repo):
            # On a first command, the roster that names it has not been read yet.
            self._mirror.learn_roster()
        if not reads(self._mirror.identity, ref.repo):
            raise NotFound(f"{ref} is outside {identity.org}.")
        return ref

    def _stored_one(self, refs: Sequence[Ref], handle: str) -> Ref:
        with self._mirror.store() as store:
            threads = store.summaries(among=refs)
        if len(threads) > 1:
            error = Ambiguous(f"{handle} fits several owners.", [(t.id, t.title) for t in threads])
            error.hint = "Name one of them as owner/repo#N."
            raise error
        return threads[0].ref if threads else refs[0]

    def detailed(self, threads: Sequence[Thread]) -> tuple[ThreadDetail, ...]:
        with self._mirror.store() as store:
            return store.detailed(threads)

    @contextmanager
    def _whole(self) -> Iterator[tuple[Store, _Origin]]:
        """The store, synced if the forge answers, and never a part that could pass for all."""
        with self._stored(_NO_TIME, whole=True) as (store, origin):
            if origin["failure"] and not is_whole(store):
                raise origin["failure"]
            yield store, origin

    def _stored(
        self, max_age: timedelta, *, whole: bool = False, full: bool = False
    ) -> AbstractContextManager[tuple[Store, _Origin]]:
        """The store, once it is no older than this or the forge has failed."""
        return self._as_it_is(self._refresh(max_age, whole=whole, full=full), whole=whole)

    def _refresh(
        self, max_age: timedelta, *, whole: bool = False, full: bool = False
    ) -> Unavailable | None:
        if not full and self._is_younger(max_age, whole=whole):
            self._mirror.export()
            return None
        try:
            self._mirror.sync(whole=whole, full=full)
        except Unavailable as failure:
            return failure
        return None

    @contextmanager
    def _as_it_is(
        self, failure: Unavailable | None, *, whole: bool = False
    ) -> Iterator[tuple[Store, _Origin]]:
        with self._mirror.store() as store:
            synced_at, warnings = last_sync(store)
            if failure and not synced_at and store.empty:
                raise failure
            if whole and failure and not is_whole(store):
                warnings += (_PARTIAL,)
            yield store, _Origin(synced_at=synced_at, failure=failure, warnings=warnings)


def _fold_ahead(only: Filter, all: bool, store: Store) -> tuple[str, dict[Ref, ThreadDetail]]:
    """The stored inbox in full, while the forge is asked. Most of it will not have changed."""
    found = turns(store, {}, only, everything=all)
    return store.position, store.details(thread.ref for thread in found.listed)


def _or_warn(read: Callable[[], _Value], origin: _Origin) -> _Value | None:
    """A file of the user's that cannot be read is no reason to hide their threads."""
    try:
        return read()
    except MelangeError as error:
        origin["warnings"] += (f"{error.message} {error.hint}",)
        return None


def _most_like(
    store: Store, subject: Thread | Draft, limit: int, least: float, origin: _Origin
) -> Similar:
    from .insight import Similar

    itself = subject.ref if isinstance(subject, Thread) else None
    if isinstance(subject, Thread) and not isinstance(subject, ThreadDetail):
        subject = store.detailed([subject])[0]
    ranked = store.most_like(Stems.of(subject), limit + 1)
    best = [(t, score) for t, score in ranked if t.ref != itself and score >= least]
    # The threads of one announcement are alike on purpose.
    best = [(t, s) for t, s in best if not (least and t.key and t.key == subject.key)][:limit]
    return Similar(threads=tuple(t for t, _ in best), scores=tuple(s for _, s in best), **origin)


def _check_duration(what: str, duration: timedelta | None) -> None:
    if duration is not None and not _NO_TIME < duration <= _LONGEST:
        raise InvalidInput(f"{what} lasts over 0 s, and up to {_LONGEST.days:,} days.")


def _check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InvalidInput("The limit must be at least 1.")


def _age(*, sync: bool) -> timedelta:
    return _NO_TIME if sync else timedelta.max


def _each(given: _Item | Iterable[_Item]) -> frozenset[_Item]:
    return frozenset([given] if isinstance(given, str) else given)


def _only(store: Store, handle: str) -> Ref:
    number = bare_number(handle)
    likely = store.numbered(number) if number else store.titled(read_title(handle))
    threads = matching(handle, likely)
    if not threads:
        raise NotFound(f'No thread fits "{handle}".', "`melange threads` lists them.")
    if len(threads) > 1:
        raise Ambiguous(
            f'"{handle}" fits {len(threads)} threads. Which one?',
            [(thread.id, thread.title) for thread in threads],
        )
    return threads[0].ref
