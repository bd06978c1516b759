"""Calling a notifier: the one loop that tries again, and what an answer means."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from .. import clock
from ..hooks import Delivery, Retry
from ..plugins import Answer

#: Seconds for which `resume` and `remind` wait for a service that asks for time.
PATIENCE = 65
# How often in a row a service is called that keeps asking for time.
_MOST_TRIES = 20
_LONGEST_REST = 3600

Called = Answer[Delivery | Retry]


class Notification(NamedTuple):
    """A notifier's `Delivery`, as a receipt reports it."""

    #: The notifier's name.
    plugin: str
    #: The id of the thread that it was about.
    thread: str
    #: `failed` is certainly not delivered, and `unknown` may have been.
    state: Literal["sent", "skipped", "failed", "unknown"]
    #: The notifier's own words.
    message: str


class Patience:
    """How long a command waits for services that ask for time."""

    def __init__(self, seconds: float) -> None:
        self._deadline = clock.now().timestamp() + seconds

    def waits_until(self, due_at: float) -> bool:
        """Sleep until then, unless that is too late."""
        if (delay := due_at - clock.now().timestamp()) > 0:
            if due_at > self._deadline:
                return False
            clock.sleep(delay)
        return True

    def call(
        self,
        notifier: Callable[[], Called],
        pauses: Iterable[float] = (),
        postpone: Callable[[float, str], None] | None = None,
    ) -> Called:
        """Call again for as long as the service asks for no more time than there is.

        `pauses` serve where it names no time. `postpone` hears until when it rests, and why.
        """
        pauses = iter(pauses)
        for _ in range(_MOST_TRIES):
            if not (retry := retry_in(answer := notifier())):
                break
            rest = min(retry.after, _LONGEST_REST) if retry.after > 0 else next(pauses, 0)
            due_at = clock.now().timestamp() + rest
            if postpone:
                postpone(due_at, retry.message)
            if not (rest and self.waits_until(due_at)):
                break
        return answer


def retry_in(answer: Called) -> Retry | None:
    only = answer.items[0] if len(answer.items) == 1 else None
    return only if isinstance(only, Retry) else None


def deliveries(answer: Called) -> list[Delivery]:
    if answer.problem:
        return [Delivery("unknown" if answer.hung else "failed", answer.complaint)]
    return [Delivery("failed", i.message) if isinstance(i, Retry) else i for i in answer.items]
