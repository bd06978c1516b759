"""Reads that go on while their caller does something else."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from ..cancelling import in_thread

_AT_ONCE = 4

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def side_by_side(read: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Begin to read the items, four at a time. The iterator waits for each result in turn.

    One failure stops the rest. Unlike an executor's, its threads never hold up the program's exit.
    """
    waiting = deque((item, Future[_Result]()) for item in items)
    futures = [future for _, future in waiting]

    def work() -> None:
        with suppress(IndexError):
            while True:
                item, future = waiting.popleft()
                try:
                    future.set_result(read(item))
                except BaseException as error:  # noqa: BLE001
                    waiting.clear()
                    future.set_exception(error)

    def results() -> Iterator[_Result]:
        try:
            yield from (future.result() for future in futures)
        finally:
            waiting.clear()

    for _ in futures[:_AT_ONCE]:
        in_thread(work, None)
    return results()
