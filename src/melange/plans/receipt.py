"""What became of a plan."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from attrs import frozen

from ..errors import MelangeError
from ..notifications.calls import Notification
from ..protocol import Ref, ThreadDetail
from .change import Change, Outcome, Verdict
from .plan import Plan
from .task import Task


class Progress(NamedTuple):
    """How many of a plan's threads are finished."""

    #: The threads that are finished.
    done: int
    #: The threads in the plan.
    total: int
    #: Seconds for which Melange is about to wait for the forge, if it is.
    waiting: float = 0


#: A function that `apply` tells how far it has come.
OnProgress = Callable[[Progress], object]


@frozen(kw_only=True)
class Result:
    """What came of one change in a plan."""

    #: What was to be written.
    change: Change
    #: How it ended.
    outcome: Outcome
    #: Why it was not applied, if it was not.
    reason: str = ""
    #: The issue that was acted on, or else created.
    ref: Ref | None = None
    #: The thread as it was read back, if it could be.
    thread: ThreadDetail | None = None
    #: The thread that a send or a follow-up created.
    created: ThreadDetail | None = None

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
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
    """What came of applying a plan."""

    #: The plan that ran, which may be an earlier, unfinished one for the same request.
    plan: Plan
    #: `partial` has steps left; `pending` was refused whole, and can be approved again.
    state: Literal["applied", "partial", "pending"]
    #: One for each of the plan's changes.
    results: tuple[Result, ...]
    #: What the notifiers made of its events.
    notifications: tuple[Notification, ...] = ()
    #: What stopped it, where something stopped all of it.
    error: MelangeError | None = None

    @property
    def ok(self) -> bool:
        """Whether every thread is as the plan meant it to be."""
        return all(result.outcome in ("applied", "unchanged") for result in self.results)

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        return {
            "plan": {**self.plan.to_json(), "state": self.state},
            "threads": [result.to_json() for result in self.results],
            "notifications": [notification._asdict() for notification in self.notifications],
        }


def result_of(task: Task, threads: Mapping[Ref, ThreadDetail]) -> Result:
    created = task.created or task.inherited
    ref = task.change.ref or created
    outcome, reason = task.verdict or Verdict("unknown", task.stuck or _unfinished(task))
    return Result(
        change=task.change,
        outcome=outcome,
        reason=reason,
        ref=ref,
        thread=threads.get(ref) if ref else None,
        created=threads.get(created) if created else None,
    )


def _unfinished(task: Task) -> str:
    if not task.begun:
        return "not sent yet"
    left = ", ".join(step.kind.replace("_", " ") for step in task.left.values())
    return f"begun; still to do or confirm: {left}" if left else "written, but not read back yet"
