"""Asking the forge again and again, gently."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from .. import clock
from ..errors import RateLimited, Unavailable

#: Hears, in one line, of what goes wrong without ending a wait or a watch.
OnTrouble = Callable[[str], object]


_Item = TypeVar("_Item")


class Outages:
    """Tells of an outage once, and knows how long the forge wants to be left alone."""

    def __init__(self, trouble: OnTrouble | None) -> None:
        self._trouble = trouble
        self.failure: Unavailable | None = None

    def note(self, failure: Unavailable | None) -> None:
        if failure and not self.failure and self._trouble:
            self._trouble(f"{failure.message} Still trying.")
        self.failure = failure

    def pause(self, usual: float) -> float:
        if isinstance(self.failure, RateLimited):
            return max(usual, (self.failure.until - clock.now()).total_seconds())
        return usual


def again_and_again(
    look: Callable[[], Iterable[_Item]], interval: float | None, trouble: OnTrouble | None
) -> Iterator[_Item]:
    """What each look gives, for ever. With no interval there is one, and an outage raises."""
    if interval is None:
        yield from look()
        return
    outages = Outages(trouble)
    while True:
        try:
            yield from look()
            outages.note(None)
        except Unavailable as failure:
            outages.note(failure)
        clock.sleep(outages.pause(interval))
