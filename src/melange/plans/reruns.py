"""Recognises a command that is run again, so that it finishes what was begun."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

from attrs import evolve

from ..protocol import Identity, Move, Ref
from ..protocol.places import ref_now
from ..protocol.thread import WINDOW
from ..steps import CreateLabel, Step, creates_content
from ..store import records
from .change import Change, Verdict
from .plan import Plan
from .receipt import Entry, Result
from .task import Task

_SAME_MESSAGE_FOR = timedelta(days=1)


def request_of(change: Change) -> str:
    steps = () if change.draft or change.move else change.steps
    own = [step for step in steps if not isinstance(step, CreateLabel)] or steps
    asked = (change.draft, change.move, [records.to_data(step, Step) for step in own])
    return records.fingerprint(str(change.ref).lower(), change.as_seen, *asked)


def whole_request_of(plan: Plan) -> str:
    asked = sorted(map(request_of, plan.changes))
    return records.fingerprint(plan.forge, plan.construct, plan.login, asked)


def asks_the_same(plan: Plan, stored: Plan) -> bool:
    """For two plans with one id. A file's is planned anew at each reading, so its steps vary."""

    def asked(each: Plan) -> list[object]:
        if stored.exported_at:
            return [
                (c.draft or (c.ref and c.ref.number), c.action, c.move and c.move.text)
                for c in each.changes
            ]
        return [(change.ref, change.steps) for change in each.changes]

    return asked(plan) == asked(stored)


def repeats(plan: Plan, earlier: Entry) -> dict[int, int]:
    """Each change that `plan` must leave to an unfinished plan: its place in one, and the other."""
    theirs = {
        request_of(change): place
        for place, change in enumerate(earlier.plan.changes)
        if change.steps and (place not in earlier.verdicts or _only_posts(change))
    }
    ours = {place: request_of(change) for place, change in enumerate(plan.changes) if change.steps}
    return {place: theirs[request] for place, request in ours.items() if request in theirs}


def continues(plan: Plan, earlier: Entry) -> bool:
    """Whether finishing the earlier plan writes all that this one would."""
    if earlier.state == "pending":
        return plan.digest == earlier.plan.digest
    return len(repeats(plan, earlier)) == sum(bool(change.steps) for change in plan.changes)


def said_before(result: Result, task: Task, asked_at: datetime) -> Verdict | None:
    """A refusal, if the earlier plan's post is too old to be what is asked for now.

    The same words are a new message once a day has passed or the conversation has moved on.
    """
    if result.outcome != "applied" or not _only_posts(result.change):
        return None
    earlier, issue = task.plan, result.thread and result.thread.issue
    if result.created:
        posted_at, moved_on = result.created.created_at, not result.created.active
    elif issue and (own := [c for c in issue.comments if f" plan={earlier.id}" in c.body]):
        posted_at, moved_on = own[0].created_at, issue.comments[-1] != own[-1]
    elif issue and task.landed:
        # It has been deleted, unless it is so new that the forge does not show it yet.
        posted_at = max(record.sent_at for record in task.records.values())
        moved_on = asked_at - posted_at > WINDOW
    else:
        return None
    if not moved_on and asked_at - posted_at < _SAME_MESSAGE_FOR:
        return None
    return Verdict(
        "refused",
        f"the interrupted plan {earlier.id} posted the same words on {posted_at:%Y-%m-%d}. "
        "To post them again, repeat this once that plan is finished or rejected",
    )


def inherit(task: Task, earlier: Task, result: Result, was: Entry, asked_at: datetime) -> None:
    """Leave to an earlier plan what it has written, or is still writing. `was` is its entry."""
    name = f"plan {earlier.plan.id}"
    if task.begun or not task.running:
        return
    if refusal := said_before(result, earlier, asked_at):
        task.verdict = refusal
        return
    if result.outcome == "applied" and earlier.index in was.verdicts:
        task.verdict = Verdict("unchanged", f"{name} has written it already")
    elif result.outcome == "applied":
        task.verdict = Verdict("applied", f"finished {name}'s work on it")
    elif result.outcome == "unknown" and was.state == "partial":
        task.stuck = f"in {name}: {result.reason}"
    else:
        return
    task.inherited = result.created.ref if result.created else None


def _only_posts(change: Change) -> bool:
    """Planning sees whether a label is there, but not whether a text has been posted."""
    return all(map(creates_content, change.steps))


def with_half_written(
    plan: Plan,
    move: Move,
    unfinished: Iterable[Sequence[Task]],
    identity: Identity,
    *,
    listed: bool,
) -> Plan:
    """A thread with its new label looks finished, both to planning and to a listing.

    So one that `plan` names gets the steps that were begun. Where its threads were `listed`,
    and are what is left of an interrupted plan's, those that have left the listing join them.
    """

    def as_named_now(each: Move | None) -> object:
        refs = named_by(each) if each else {}
        now: dict[str, Any] = {name: ref_now(identity, ref) for name, ref in refs.items()}
        return each and evolve(each, **now)

    changes, wanted = {change.ref: change for change in plan.changes}, as_named_now(move)
    named = set(changes)
    for every in unfinished:
        tasks = {
            task.change.ref: task for task in every if as_named_now(task.change.move) == wanted
        }
        run_again = listed and (not named or not named.isdisjoint(tasks))
        for ref, task in tasks.items():
            looks_finished = not changes[ref].steps if ref in changes else run_again
            renamed = ref in changes and task.change.move != move
            if (looks_finished or renamed) and task.running and task.begun:
                changes[ref] = task.change
    return evolve(plan, changes=tuple(changes.values()))


def named_by(move: Move) -> dict[str, Ref]:
    """The original, the tracking issue and the fix that it names, by their fields."""
    refs = {"of": move.of, "tracked_in": move.tracked_in, "pull": move.pull}
    return {name: ref for name, ref in refs.items() if ref}


def with_half_repaired(plan: Plan, unfinished: Iterable[Sequence[Task]]) -> Plan:
    """`reconcile`'s plan, with each change that an interrupted one began in place of its own."""
    changes = {change.ref: change for change in plan.changes}
    for task in (task for tasks in unfinished for task in tasks if task.running and task.begun):
        # Only a repair holds whatever the thread's text has become.
        if task.change.assumes and not task.change.assumes.text_hash:
            changes[task.change.ref] = task.change
    return evolve(plan, changes=tuple(changes.values()))
