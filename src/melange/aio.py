"""The client for asyncio: the calls of `Melange`, awaited.

To offer a new method of `Melange`, add one `_awaited` line. A method is written out only if its
type differs, as where the answer of a function that it takes may be awaited.
"""

from __future__ import annotations

import asyncio
import inspect
import os
import threading
import weakref
from collections.abc import (
    AsyncGenerator,
    Awaitable,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Mapping,
)
from concurrent import futures
from contextlib import suppress
from functools import partial, wraps
from itertools import islice
from operator import methodcaller
from pathlib import Path
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar, cast

import melange

from . import cancelling
from .client import Melange

__all__ = ["AsyncMelange"]

_P = ParamSpec("_P")
_R = TypeVar("_R")

# Seconds for which a cancelled call that holds a lock is given to let go of it.
_TO_LET_GO = 5.0
# Seconds for which `close` waits for the requests of cancelled calls.
_TO_END = 0.2
_RECORDS_AT_ONCE = 100


async def _run(
    work: Callable[[], _R],
    patience: float = 0,
    running: set[futures.Future[Any]] | None = None,
    cancelled: futures.Future[None] | None = None,
) -> _R:
    """Await work in a thread. Once cancelled, wait `patience` seconds for that to stop."""
    cancelled = cancelled or futures.Future()
    future = cancelling.in_thread(work, cancelled)
    if running is not None:
        running.add(future)
        future.add_done_callback(running.discard)
    try:
        return await asyncio.wrap_future(future)
    except asyncio.CancelledError:
        _stop(cancelled)
        if patience:
            await _run(partial(futures.wait, [future], patience))
        raise


def _stop(cancelled: futures.Future[None]) -> None:
    with suppress(futures.InvalidStateError):
        cancelled.set_exception(cancelling.Cancelled())


def _calling(
    method: Callable[Concatenate[Melange, _P], _R], /, *args: _P.args, **kwargs: _P.kwargs
) -> Callable[[Melange], _R]:
    options = {name: _blocking(each) if callable(each) else each for name, each in kwargs.items()}
    # By name, so that a shared client's own version of the method is the one that runs.
    return methodcaller(method.__name__, *args, **options)


def _awaited(
    method: Callable[Concatenate[Melange, _P], _R], patience: float = 0
) -> Callable[Concatenate[AsyncMelange, _P], Coroutine[Any, Any, _R]]:
    @wraps(method)
    async def call(self: AsyncMelange, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        return await self._call(_calling(method, *args, **kwargs), patience)

    return call


def _awaited_function(function: Callable[_P, _R]) -> Callable[_P, Coroutine[Any, Any, _R]]:
    @wraps(function)
    async def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        return await _run(partial(function, *args, **kwargs))

    return call


def _iterated(
    method: Callable[Concatenate[Melange, _P], Generator[_R, None, None]],
) -> Callable[Concatenate[AsyncMelange, _P], AsyncGenerator[_R, None]]:
    @wraps(method)
    def call(self: AsyncMelange, /, *args: _P.args, **kwargs: _P.kwargs) -> _Updates[_R]:
        start = _calling(method, *args, **kwargs)

        def follow() -> Generator[_R, None, None]:
            yield from start(self._client)

        self._watches.add(updates := _Updates(follow(), self._running))
        return updates

    return call


def _blocking(callback: Callable[..., Any]) -> Callable[..., Any]:
    """A caller's function, as the thread of one call can use it. Cancelling ends both."""
    loop = asyncio.get_running_loop()

    async def answer(call: Callable[[], Any]) -> Any:
        # A plain function may block, as `input` does.
        given = call() if inspect.iscoroutinefunction(callback) else await _run(call)
        return await given if inspect.isawaitable(given) else given

    def ask(*args: object) -> Any:
        cancelling.checkpoint()
        asked = asyncio.run_coroutine_threadsafe(answer(partial(callback, *args)), loop)
        try:
            return cancelling.result_of(asked)
        finally:
            asked.cancel()

    return ask


class AsyncMelange:
    """One construct's client for asyncio. Each method is documented on `Melange`.

    Every call runs in a thread of its own, so none blocks the event loop or waits for another.
    A function that you pass may be async, and then runs on the loop; a plain one runs in a thread.

    A cancelled call ends at once, except as `apply` says, which holds for `resume` too.

    `watch` and `poll` are for `async for`. Cancelling one, or leaving its loop, frees the watcher's
    name. The next watcher of that name starts at the first update that was not taken.

    Args:
        client: A `Melange` to share, or a function that opens one.
    """

    def __init__(self, client: Melange | Callable[[], Melange]) -> None:
        self._source = client
        self._opening = threading.Lock()
        self._running: set[futures.Future[Any]] = set()
        self._watches: weakref.WeakSet[_Updates[Any]] = weakref.WeakSet()

    # Opening

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] = ".",
        *,
        plugins: Iterable[object] = (),
        settings: Mapping[str, Any] | None = None,
        environ: Mapping[str, str] | None = None,
        check_rights: bool = True,
        project: Mapping[str, Any] | None = None,
        home: str | os.PathLike[str] | None = None,
    ) -> Self:
        """As `Melange.open`. Use it in `async with`, or await it: that reads the configuration."""
        folder = Path(path).expanduser().absolute()
        variables = dict(os.environ if environ is None else environ)
        opener = partial(Melange.open, folder, plugins=plugins, settings=settings, home=home)
        return cls(partial(opener, environ=variables, check_rights=check_rights, project=project))

    async def close(self) -> None:
        """End every watch, and close the client as soon as its calls have ended."""
        for updates in list(self._watches):
            updates.end()
        running = self._running.copy()

        def close() -> None:
            futures.wait(running)
            if isinstance(self._source, Melange):
                self._source.close()

        # A slow forge must not keep a cancelled task here, so the thread may finish alone.
        with suppress(TimeoutError):
            async with asyncio.timeout(_TO_END if running else None):
                await _run(close)

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        return await self._call(lambda _: self)

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    @property
    def identity(self) -> melange.protocol.Identity:
        """Who this construct is, and whom it knows."""
        return self._client.identity

    @property
    def transport(self) -> melange.transport.Transport:
        """The forge. Its own calls block, so make them with `asyncio.to_thread`."""
        return self._client.transport

    @property
    def state_folder(self) -> Path:
        """Where this user's journal and other lasting state are kept."""
        return self._client.state_folder

    @property
    def warnings(self) -> list[str]:
        """What has gone wrong so far without stopping anything."""
        return self._client.warnings

    plugins = _awaited(Melange.plugins)
    context = _awaited(Melange.context)
    settings = _awaited(Melange.settings)
    agree_to_project = _awaited(Melange.agree_to_project)

    # Reading

    inbox = _awaited(Melange.inbox)
    snooze = _awaited(Melange.snooze)
    unsnooze = _awaited(Melange.unsnooze)
    threads = _awaited(Melange.threads)
    everything = _awaited(Melange.everything)
    show = _awaited(Melange.show)
    thread = _awaited(Melange.thread)
    find = _awaited(Melange.find)
    stored_detail = _awaited(Melange.stored_detail)
    brief = _awaited(Melange.brief)
    blockers = _awaited(Melange.blockers)
    search = _awaited(Melange.search)
    similar = _awaited(Melange.similar)
    likely_duplicates = _awaited(Melange.likely_duplicates)
    overview = _awaited(Melange.overview)
    report = _awaited(Melange.report)
    notes = _awaited(Melange.notes)

    async def export(self) -> AsyncGenerator[dict[str, Any], None]:
        """As `Melange.export`, for `async for`."""
        records = await self._call(Melange.export)
        while some := await self._call(lambda _: list(islice(records, _RECORDS_AT_ONCE))):
            for record in some:
                yield record

    # The focus

    focus = _awaited(Melange.focus)
    focused = _awaited(Melange.focused)
    unfocus = _awaited(Melange.unfocus)

    # Planning

    send = _awaited(Melange.send)
    act = _awaited(Melange.act)
    accept = _awaited(Melange.accept)
    assign = _awaited(Melange.assign)
    decline = _awaited(Melange.decline)
    duplicate = _awaited(Melange.duplicate)
    comment = _awaited(Melange.comment)
    resolve = _awaited(Melange.resolve)
    block = _awaited(Melange.block)
    unblock = _awaited(Melange.unblock)
    amend = _awaited(Melange.amend)
    withdraw = _awaited(Melange.withdraw)
    verify = _awaited(Melange.verify)
    reopen = _awaited(Melange.reopen)
    undo = _awaited(Melange.undo)
    revise = _awaited(Melange.revise)
    compose = _awaited(Melange.compose)
    reconcile = _awaited(Melange.reconcile)

    # Applying

    async def apply(
        self,
        plan: melange.Plan | Literal[0],
        *,
        approve: Callable[
            [melange.Plan], Awaitable[melange.Approval | bool] | melange.Approval | bool
        ],
        progress: melange.OnProgress | None = None,
    ) -> melange.Receipt:
        """As `Melange.apply`.

        Once cancelled it starts no further write, and waits up to five seconds for the one under
        way. `resume`, or the same plan applied again, writes what is left, exactly once.
        """
        apply = _calling(Melange.apply, plan, approve=cast(Any, approve), progress=progress)
        return await self._call(apply, _TO_LET_GO)

    resume = _awaited(Melange.resume, _TO_LET_GO)
    would_apply = _awaited(Melange.would_apply)
    propose = _awaited(Melange.propose)
    export_proposal = _awaited(Melange.export_proposal)
    import_proposal = _awaited(Melange.import_proposal)
    ping = _awaited(Melange.ping)
    remind = _awaited(Melange.remind)
    undelivered = _awaited(Melange.undelivered)
    deliver = _awaited(Melange.deliver)
    reject = _awaited(Melange.reject)
    pending = _awaited(Melange.pending)
    unfinished = _awaited(Melange.unfinished)
    log = _awaited(Melange.log)
    entry = _awaited(Melange.entry)
    receipt = _awaited(Melange.receipt)

    # Following

    wait = _awaited(Melange.wait)
    wait_for_plan = _awaited(Melange.wait_for_plan)
    watch = _iterated(Melange.watch)
    poll = _iterated(Melange.poll)
    ingest = _awaited(Melange.ingest)
    handle_event = _awaited(Melange.handle_event, _TO_LET_GO)

    # Drafting

    async def draft(
        self,
        job: melange.drafting.Job,
        *,
        drafter: str | None = None,
        consent: Callable[[str], Awaitable[bool] | bool] | None = None,
        progress: Callable[[str], object] | None = None,
    ) -> melange.drafting.Drafted:
        """As `Melange.draft`."""
        ask = cast(Any, consent)
        draft = _calling(Melange.draft, job, drafter=drafter, consent=ask, progress=progress)
        return await self._call(draft)

    # Setting up

    set_up = staticmethod(_awaited_function(Melange.set_up))
    doctor = staticmethod(_awaited_function(Melange.doctor))
    knows = _awaited(Melange.knows)
    constructs = _awaited(Melange.constructs)
    newcomers = _awaited(Melange.newcomers)
    create_labels = _awaited(Melange.create_labels)
    setup_files = _awaited(Melange.setup_files)
    missing_rights = _awaited(Melange.missing_rights)

    @property
    def _client(self) -> Melange:
        with self._opening:
            if not isinstance(self._source, Melange):
                self._source = self._source()
            return self._source

    async def _call(self, work: Callable[[Melange], _R], patience: float = 0) -> _R:
        return await _run(lambda: work(self._client), patience, self._running)


class _Updates(AsyncGenerator[_R, None]):
    """A watcher's updates.

    A native async generator is closed only some time after its loop is left, and until then the
    watcher's name would be taken. This one frees it as soon as it is dropped.
    """

    def __init__(
        self, updates: Generator[_R, None, None], running: set[futures.Future[Any]]
    ) -> None:
        self._updates = updates
        self._running = running
        self._ended: futures.Future[None] = futures.Future()

    async def asend(self, value: None, /) -> _R:
        try:
            step = partial(_next, self._updates)
            update = await _run(step, _TO_LET_GO, self._running, self._ended)
        except asyncio.CancelledError:
            # An update may have come just too late. Asking for another would count it as taken.
            self.end()
            raise
        if update is None:
            raise StopAsyncIteration
        return update

    async def athrow(self, error: Any, value: Any = None, traceback: Any = None, /) -> Any:
        self.end()
        raise error

    def end(self) -> None:
        _stop(self._ended)
        # If its thread is still busy, `_next` ends it.
        with suppress(ValueError):
            self._updates.close()

    __del__ = end


def _next(updates: Generator[_R, None, None]) -> _R | None:
    update = None
    with suppress(cancelling.Cancelled):
        update = next(updates, None)
    if cancelling.requested():
        updates.close()
    return update
