"""What every transport needs to read a forge on a bad day."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import wraps
from typing import Any, TypeVar, cast

from ..errors import Unavailable

_PAUSES = (0, 0, 0.05, 0.1, 0.2)
_SECONDS_IN_ALL = 15
_EARLIEST, _LATEST = datetime(1970, 1, 2, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)

_Method = TypeVar("_Method", bound=Callable[..., Any])


def attempts() -> Iterator[int]:
    """Count the tries that one read gets: six in quick succession, none begun after 15 seconds.

    Never use it for a write, which may have taken effect although its reply was lost.
    """
    deadline = time.monotonic() + _SECONDS_IN_ALL
    yield 0
    for number, pause in enumerate(_PAUSES, 1):
        if time.monotonic() > deadline:
            return
        time.sleep(pause)
        yield number


def read_time(text: str) -> datetime:
    """An ISO 8601 time in UTC, held between 1970 and 2200 so that sums with it cannot overflow."""
    found = datetime.fromisoformat(text)
    found = found if found.tzinfo else found.replace(tzinfo=UTC)
    return min(max(found, _EARLIEST), _LATEST).astimezone(UTC)


def parses_replies(method: _Method) -> _Method:
    """Make a transport's method raise `Unavailable` when a reply has an unexpected shape.

    This holds for an iterator that it returns too. The original error is kept as the cause.
    """

    @wraps(method)
    def guarded(transport: Any, *arguments: Any, **options: Any) -> Any:
        with _any_shape(transport.forge):
            result = method(transport, *arguments, **options)
        return _each(transport.forge, result) if isinstance(result, Iterator) else result

    return cast("_Method", guarded)


def _each(forge: str, items: Iterator[object]) -> Iterator[object]:
    with _any_shape(forge):
        yield from items


@contextmanager
def _any_shape(forge: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise Unavailable(
            f"{forge} answered in a form that Melange cannot read ({type(error).__name__}).",
            "A proxy or a gateway may have answered in its place.",
        ) from error
