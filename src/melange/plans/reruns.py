"""Recognises a command that is run again, so that it finishes what was begun."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve

from ..protocol import Move
from ..steps import CreateLabel, Step, creates_content
from ..store import records
from .job import Job
from .plan import Change, Plan, Verdict


def request_of(change: Change) -> str:
    steps = () if change.draft or change.move else change.steps
    own = [step for step in steps if not isinstance(step, CreateLabel)] or steps
    asked = (change.draft, change.move, [records.to_data(step, Step) for step in own])
    return records.fingerprint(str(change.ref).lower(), change.as_seen, *asked)


def whole_request_of(plan: Plan) -> str:
    asked = sorted(map(request_of, plan.changes))
    return records.fingerprint(plan.forge, plan.construct, plan.login, asked)


def repeats(plan: Plan, earlier: Plan, verdicts: Mapping[int, Verdict]) -> dict[int, int]:
    """Each change that `plan` must leave to an unfinished plan: its place in one, and the other."""
    theirs = {
        request_of(change): place
        for place, change in enumerate(earlier.changes)
        if change.steps and (place not in verdicts or _leaves_no_sign(change))
    }
    ours = {place: request_of(change) for place, change in enumerate(plan.changes) if change.steps}
    return {place: theirs[request] for place, request in ours.items() if request in theirs}


def _leaves_no_sign(change: Change) -> bool:
    """Planning sees whether a label is there, but not whether a text has been posted."""
    return all(map(creates_content, change.steps))


def with_half_written(
    plan: Plan, move: Move, unfinished: Iterable[Sequence[Job]], *, listed: bool
) -> Plan:
    """A thread with its new label looks finished, both to planning and to a listing.

    So one that `plan` names gets the steps that were begun. Where its threads were `listed`,
    and are what is left of an interrupted plan's, those that have left the listing join them.
    """
    changes = {change.ref: change for change in plan.changes}
    named = set(changes)
    for every in unfinished:
        jobs = {job.change.ref: job for job in every if job.change.move == move}
        run_again = listed and (not named or not named.isdisjoint(jobs))
        for ref, job in jobs.items():
            looks_finished = not changes[ref].steps if ref in changes else run_again
            if looks_finished and job.running and job.begun:
                changes[ref] = job.change
    return evolve(plan, changes=tuple(changes.values()))
