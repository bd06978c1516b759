"""How a call that `AsyncMelange` runs in a thread learns that it was cancelled.

Python cannot stop a thread, so the call stops itself: in a pause, or before a write. Outside
such a call nothing here has any effect, and Ctrl-C does the same job.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

_Result = TypeVar("_Result")


class Cancelled(BaseException):
    """Like `KeyboardInterrupt`, it passes through every handler of errors."""


#: Gets `Cancelled` as its exception when the current call is cancelled.
signal: ContextVar[Future[None] | None] = ContextVar("signal", default=None)


def requested() -> bool:
    cancelled = signal.get()
    return cancelled is not None and cancelled.done()


def checkpoint() -> None:
    """Stop here if the call was cancelled."""
    if requested():
        raise Cancelled


def in_thread(work: Callable[[], _Result], cancelled: Future[None] | None) -> Future[_Result]:
    """Start work in a thread that neither queues behind others nor keeps the program alive."""
    from concurrent.futures import Future

    future: Future[_Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        signal.set(cancelled)
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], name="melange", daemon=True).start()
    return future


def result_of(future: Future[_Result]) -> _Result:
    """Wait for a result, unless the call is cancelled first."""
    from concurrent.futures import FIRST_COMPLETED, wait

    if cancelled := signal.get():
        either: list[Future[Any]] = [future, cancelled]
        wait(either, return_when=FIRST_COMPLETED)
        checkpoint()
    return future.result()


def abandonable(read: Callable[[], _Result]) -> _Result:
    """Read, but if the call is cancelled meanwhile, go at once and leave the read to end alone."""
    checkpoint()
    cancelled = signal.get()
    return result_of(in_thread(read, cancelled)) if cancelled else read()


class TookTooLong(Exception):
    """Unlike a `TimeoutError`, it cannot have come from the work itself."""


def within(
    seconds: float, work: Callable[[], _Result], cancelled: Future[None] | None = None
) -> _Result:
    """Do work in a thread. If it takes longer, it is left behind, and told so by `cancelled`."""
    results: list[_Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        signal.set(cancelled)
        try:
            results.append(work())
        except BaseException as error:  # noqa: BLE001
            errors.append(error)

    worker = threading.Thread(target=run, daemon=True)
    worker.start()
    worker.join(seconds)
    if errors:
        raise errors[0]
    if not results:
        if cancelled:
            cancelled.set_exception(Cancelled())
        raise TookTooLong(f"gave no answer in {seconds:g} s")
    return results[0]
