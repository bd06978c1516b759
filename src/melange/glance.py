"""What the stored rows alone can answer, and when the forge is asked first."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, TypedDict, TypeVar, get_args

import melange

from . import cancelling, clock
from .brief import FRESH_FOR, Brief, news_in
from .config.settings import Config
from .errors import InvalidInput, MelangeError, Unavailable
from .plans.states import plan_states
from .protocol import IMPACTS, Impact, Ref, Thread
from .protocol.blocking import cycles
from .protocol.board import LOOKS_BACK, RECENT, Filter, by_receiver, count, endings, select_board
from .protocol.refs import same_login
from .protocol.thread import TURN_LASTS, Stage
from .state.attention import Snoozes
from .state.state import UserState
from .store.cache import Cache
from .store.file import rebuilding
from .store.rows import Rows, places_of
from .transport import Transport
from .turns import turns

if TYPE_CHECKING:
    from .store.mirror import Mirror

_Item = TypeVar("_Item", bound=str)
_Value = TypeVar("_Value")
_Rows = TypeVar("_Rows", bound=Rows)

NO_TIME = timedelta(0)
# Seconds for which a brief waits for the forge, since an agent's prompt waits for the brief.
_BRIEF_PATIENCE = 4
# Long enough to last a weekend.
_VERDICT_STAYS = timedelta(days=3)
PARTIAL = "Long-finished threads are missing: `melange threads` fetches them."


class Origin(TypedDict):
    """What every `Listing` says of itself."""

    synced_at: datetime | None
    failure: Unavailable | None
    warnings: tuple[str, ...]


@rebuilding
class Glance:
    """When the forge is down or rate limited, these answer from what is stored, marked stale.

    While the store is fresh, they load no code that folds an issue or asks the forge.
    """

    def __init__(
        self,
        config: Config,
        transport: Transport,
        state: UserState,
        cache: Cache,
        mirror: Callable[[], Mirror],
    ) -> None:
        self._config = config
        self._transport = transport
        self._state = state
        self._snoozes = Snoozes(state)
        self._cache = cache
        self._mirror = mirror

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
            owner = self._mirror().login() if owner == "me" else "" if owner == "none" else owner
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

    def threads(
        self,
        only: Filter,
        key: str | None,
        *,
        mine: bool,
        blocked: bool,
        resolved: bool,
        sync: bool,
    ) -> melange.Board:
        if key is not None and not key.strip():
            raise InvalidInput("The key is empty.")
        # Threads are picked out to be acted on, so such a list is never minutes old.
        picks = key or only.senders or only.receivers or only.stages or only.overdue
        max_age = NO_TIME if picks or only.owner is not None else FRESH_FOR
        with self._rows(max_age, whole=True, full=sync) as (rows, origin):
            recent = LOOKS_BACK if resolved else RECENT
            keyed = [(matter, rows.followed_up(t)) for matter, t in rows.keyed(key)] if key else []
            known = [thread for _, thread in keyed] if key else rows.for_board(recent)
            self._doubt_names(only, rows)

        def in_scope(thread: Thread) -> bool:
            return bool(not mine or thread.direction or thread.followed)

        if key and not (blocked or resolved):
            shown = by_receiver([(matter, t) for matter, t in keyed if in_scope(t)], only)
        else:
            shown = select_board(filter(in_scope, known), only, blocked=blocked, resolved=resolved)
        return melange.Board(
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
    ) -> melange.Listing[Thread]:
        whole = finished_within is None or finished_within > TURN_LASTS
        with self._rows(max_age, whole=whole, full=sync) as (rows, origin):
            return melange.Listing(threads=tuple(rows.summaries(finished_within, among)), **origin)

    def brief(self) -> Brief:
        failure = None if self._is_younger(FRESH_FOR) else self._sync_briefly()
        troubles = (f"{failure.message} {failure.hint}".strip(),) if failure else ()
        origin = Origin(synced_at=None, failure=None, warnings=troubles)
        snoozes = or_warn(self._snoozes.all, origin) or {}
        with self._cache.store() if snoozes else self._cache.rows() as rows:
            synced_at, warnings = rows.last_sync
            found = turns(rows, snoozes, Filter(), archived=False)
        work = self._not_a_teammates(found.work, ask=not failure)
        read_plans = partial(plan_states, self._state, _VERDICT_STAYS)
        plans = or_warn(read_plans, origin) or {}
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
            warnings=warnings + origin["warnings"],
            marks={
                thread.id: news_in(thread) for thread in (*found.threads, *found.replies, *work)
            },
        )

    def _doubt_names(self, only: Filter, rows: Rows) -> None:
        """After a sync, which may bring a new roster. A typo would look like a quiet team."""
        names = only.parties | only.senders | only.receivers
        unknown = {name for name in names if not self._config.identity.knows(name)}
        # Whoever sends a thread need be in nobody's file.
        for thread in rows.summaries() if unknown else ():
            unknown -= {thread.from_name.lower(), thread.to}
        for name in sorted(unknown):
            self._config.warn(f"{name} is no known construct. `melange constructs` lists them.")

    def _not_a_teammates(self, work: list[Thread], *, ask: bool) -> list[Thread]:
        """Where the login cannot be had, a thread too many is better than one too few."""
        if ask and any(thread.owner for thread in work):
            with suppress(MelangeError, cancelling.TookTooLong):
                login = cancelling.within(_BRIEF_PATIENCE, self._mirror().login)
                return [t for t in work if not (t.owner and self._is_teammate(t.owner, login))]
        return work

    def _is_teammate(self, owner: str, login: str) -> bool:
        """Only a roster lists everyone, and so shows who has left."""
        identity = self._config.identity
        has_left = identity.roster and not identity.construct(identity.name).has_operator(owner)
        return not (has_left or same_login(owner, login))

    def _sync_briefly(self) -> MelangeError | None:
        """A sync that is cut short keeps what it has fetched, so the next goes on from there."""
        from concurrent.futures import Future

        try:
            cancelling.within(_BRIEF_PATIENCE, self._mirror().sync, Future())
        except cancelling.TookTooLong:
            return Unavailable(f"The forge took over {_BRIEF_PATIENCE} s.", "Try `melange inbox`.")
        except MelangeError as error:
            return error
        return None

    def _is_younger(self, max_age: timedelta, *, whole: bool = False) -> bool:
        if not max_age:
            return False
        with self._cache.rows() as rows:
            covers = rows.fact("places") == places_of(self._cache.identity)
            synced_at = rows.last_sync.synced_at if covers and rows.is_whole >= whole else None
        return clock.is_recent(synced_at, max_age)

    def _rows(
        self, max_age: timedelta, *, whole: bool, full: bool
    ) -> AbstractContextManager[tuple[Rows, Origin]]:
        """The rows, once they are no older than this or the forge has failed."""
        failure = self._refresh(max_age, whole=whole, full=full)
        return self._as_it_is(self._cache.rows(), failure, whole=whole)

    def _refresh(
        self, max_age: timedelta, *, whole: bool = False, full: bool = False
    ) -> Unavailable | None:
        if not full and self._is_younger(max_age, whole=whole):
            self._cache.export()
            return None
        self._transport.get_ready()
        return self._sync(whole=whole, full=full)

    def _sync(self, *, whole: bool = False, full: bool = False) -> Unavailable | None:
        try:
            self._mirror().sync(whole=whole, full=full)
        except Unavailable as failure:
            return failure
        return None

    @contextmanager
    def _as_it_is(
        self,
        opened: AbstractContextManager[_Rows],
        failure: Unavailable | None,
        *,
        whole: bool = False,
    ) -> Iterator[tuple[_Rows, Origin]]:
        with opened as rows:
            synced_at, warnings = rows.last_sync
            if not synced_at and (rows.empty or not failure):
                raise failure or Unavailable("The store was rebuilt meanwhile.", "Try again.")
            if whole and failure and not rows.is_whole:
                warnings += (PARTIAL,)
            yield rows, Origin(synced_at=synced_at, failure=failure, warnings=warnings)


def or_warn(read: Callable[[], _Value], origin: Origin) -> _Value | None:
    """A file of the user's that cannot be read is no reason to hide their threads."""
    try:
        return read()
    except MelangeError as error:
        origin["warnings"] += (f"{error.message} {error.hint}",)
        return None


def _each(given: _Item | Iterable[_Item]) -> frozenset[_Item]:
    return frozenset([given] if isinstance(given, str) else given)
