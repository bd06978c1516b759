"""What became of a plan: its receipt, its entry in the journal, and its events."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple

from attrs import evolve, frozen

from ..errors import MelangeError
from ..notifications.calls import Notification
from ..protocol import Event, Identity, Ref, ThreadDetail, history_of
from ..protocol.history import event_of, latest
from ..protocol.lifecycle import EVENT_OF_ACTION
from ..protocol.thread import Side, timestamp
from .approval import Approval
from .change import Change, Outcome, Verdict, moves
from .plan import Plan
from .states import PlanState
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


@frozen(kw_only=True)
class Entry:
    """A stored plan: who proposed it, who approved it and how, and where it stands."""

    #: The plan, as it was stored.
    plan: Plan
    #: Where it stands.
    state: PlanState
    #: The name that its proposer gave, which nothing checks.
    proposed_by: str
    #: When it was stored.
    proposed_at: datetime
    #: How it was approved. None until it is.
    approval: Approval | None = None
    #: In whose name it was approved.
    approved_by: str | None = None
    #: When it was approved.
    approved_at: datetime | None = None
    #: The outcome of each finished change, by its place in the plan.
    verdicts: Mapping[int, Verdict]
    #: Why it was rejected, if whoever did so said, or which plan was approved in its place.
    reason: str = ""

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        return {
            **self.plan.to_json(),
            "state": self.state,
            "proposed_by": self.proposed_by,
            "proposed_at": timestamp(self.proposed_at),
            "approved_by": self.approved_by,
            "approved_how": self.approval and self.approval.how,
            "approved_at": timestamp(self.approved_at),
            "reason": self.reason,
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


def events_of(result: Result, plan: Plan, identity: Identity) -> Iterator[Event]:
    """The entries that one change of a plan added to its threads' histories."""
    change, thread = result.change, result.thread
    # Tracking what was accepted earlier changes no status, so only its words are news.
    only_tracks = change.move and change.move.tracks and not moves(change)
    if change.move and thread and (change.move.text or change.move.deadline or not only_tracks):
        readdressed = change.assumes and change.leaves and change.assumes.to != change.leaves.to
        kind = "readdressed" if readdressed else EVENT_OF_ACTION[change.move.action]
        undos = (e for e in history_of(thread) if e.undoes and e.plan == plan.id)
        written = next(undos, None) or latest(thread, "commented" if only_tracks else kind, plan.id)
        if not written.reply:
            # Its comment cannot be read back yet.
            side: Side = "sender" if thread.sent else "receiver" if thread.received else "other"
            written = evolve(written, actor=plan.login, side=side, text=change.move.text)
        yield event_of(written, thread, identity)
    if result.created:
        yield event_of(latest(result.created, "sent"), result.created, identity)
