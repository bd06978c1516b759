"""A reply of an unexpected shape is an outage, and no crash."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from types import FunctionType
from typing import Any, TypeVar, cast

from ..errors import Unavailable

_Part = TypeVar("_Part", bound=Callable[..., Any])


def parses_replies(part: _Part) -> _Part:
    """Make a transport's method raise `Unavailable` when a reply has an unexpected shape.

    This holds for an iterator that it returns too. The original error is kept as the cause.
    On a class, it does so for each public method.
    """
    if isinstance(part, type):
        for name, member in list(vars(part).items()):
            if isinstance(member, FunctionType) and not name.startswith("_"):
                setattr(part, name, parses_replies(member))
        return cast("_Part", part)

    @wraps(part)
    def guarded(transport: Any, *arguments: Any, **options: Any) -> Any:
        with _any_shape(transport.forge):
            result = part(transport, *arguments, **options)
        return _each(transport.forge, result) if isinstance(result, Iterator) else result

    return cast("_Part", guarded)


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
