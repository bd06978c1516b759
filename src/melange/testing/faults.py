"""Makes a forge fail, for every client in this process that uses it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from ..transport import Transport


@contextmanager
def failing(
    transport: Transport,
    error: BaseException,
    *,
    writes_only: bool,
    skip: int,
    times: int | None,
    applied: bool,
) -> Iterator[None]:
    """Patches the transport's class, since the code under test may open a client of its own."""
    calls = 0

    def spoilt(method: Callable[..., object]) -> Callable[..., object]:
        def call(self: Transport, *arguments: Any, **options: Any) -> object:
            nonlocal calls
            if self.forge == transport.forge:
                calls += 1
                if calls > skip and (times is None or calls <= skip + times):
                    if applied:
                        method(self, *arguments, **options)
                    raise error
            return method(self, *arguments, **options)

        return call

    with ExitStack() as patches:
        for name, method in inspect.getmembers(type(transport), inspect.isfunction):
            # A default never reaches the forge by itself.
            own = method is not getattr(Transport, name, None) and not name.startswith("_")
            if name == "write" or (own and not writes_only and name != "close"):
                patches.enter_context(patch.object(type(transport), name, spoilt(method)))
        yield
    if calls <= skip:
        raise AssertionError(f"No call to the forge met {error!r}: there were {calls} to spoil.")
