"""From a plan that was written to the plan that puts it back."""

from __future__ import annotations

from functools import reduce
from operator import add

from ..errors import Refused
from ..protocol import Move, Ref
from .change import Change, Verdict
from .journal import Journal
from .plan import Plan
from .planner import Planner
from .task import Task


def undo(plan_id: str, journal: Journal, planner: Planner) -> Plan:
    written = _written_by(plan_id, journal)
    by_plan: dict[str, dict[Ref, None]] = {}
    for task in written:
        if task.change.ref and not _why_it_stays(task):
            by_plan.setdefault(task.plan.id, {})[task.change.ref] = None
    parts = [
        planner.move(refs, Move("undo", undoes=by), allow_unknown=True, listed=False, publish=False)
        for by, refs in by_plan.items()
    ]
    undone = {ref for refs in by_plan.values() for ref in refs}
    stays = [
        Change(ref=ref, title=task.change.title, move=Move("undo"), verdict=Verdict("refused", why))
        for task in written
        if (why := _why_it_stays(task)) and (ref := task.change.ref or task.created) not in undone
    ]
    return reduce(add, [*parts, planner.compose(stays)] if stays else parts)


def _written_by(plan_id: str, journal: Journal) -> list[Task]:
    *_, entry = lineage = journal.lineage(plan_id)
    name = entry.plan.id
    if entry.state == "partial":
        cure = f"Finish it first, with `melange resume {name}`, or reject it."
        raise Refused(f"Plan {name} is half written.", cure)
    tasks = journal.linked_tasks(lineage)[name]
    if not (written := [each for task in tasks for each in task.with_repeats() if each.landed]):
        hint = entry.reason if entry.state == "replaced" else ""
        raise Refused(f"Plan {name} has written nothing.", hint, code="nothing_to_write")
    return written


def _why_it_stays(task: Task) -> str | None:
    reasons = {
        "send": "a thread cannot be unsent, but `melange withdraw` takes it back",
        "comment": "a comment stays",
        "write": "only an action on a thread can be put back",
    }
    return reasons.get(task.change.action)
