"""What became of a plan."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from attrs import frozen

from ..errors import MelangeError
from ..notifications.calls import Notification
from ..protocol import Ref, ThreadDetail
from .plan import Change, Outcome, Plan


class Progress(NamedTuple):
    """How many of a plan's threads are finished."""

    done: int
    total: int
    #: Seconds for which Melange is about to wait for the forge, if it is.
    waiting: float = 0


OnProgress = Callable[[Progress], object]


@frozen(kw_only=True)
class Result:
    """One thread's outcome. `unknown` means unfinished: `resume` settles it."""

    change: Change
    outcome: Outcome
    reason: str = ""
    #: The issue that was acted on, or else created.
    ref: Ref | None = None
    thread: ThreadDetail | None = None
    #: The thread that a send or a follow-up created.
    created: ThreadDetail | None = None

    def to_json(self) -> dict[str, Any]:
        known = {"id": self.ref and str(self.ref), "title": self.change.title}
        return {
            **(self.thread.to_json() if self.thread else known),
            "created": self.created and self.created.id,
            "action": self.change.action,
            "outcome": self.outcome,
            "reason": self.reason,
        }


@frozen(kw_only=True)
class Receipt:
    """`partial` has steps left; `pending` was refused whole, and can be approved again."""

    plan: Plan
    state: Literal["applied", "partial", "pending"]
    results: tuple[Result, ...]
    notifications: tuple[Notification, ...] = ()
    #: What stopped it, where something stopped all of it.
    error: MelangeError | None = None

    @property
    def ok(self) -> bool:
        """Whether every thread is as the plan meant it to be."""
        return all(result.outcome in ("applied", "unchanged") for result in self.results)

    def to_json(self) -> dict[str, Any]:
        return {
            "plan": {**self.plan.to_json(), "state": self.state},
            "threads": [result.to_json() for result in self.results],
            "notifications": [notification._asdict() for notification in self.notifications],
        }
