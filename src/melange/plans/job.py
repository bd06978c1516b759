"""One change on its way to the forge, and which steps of many travel together."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import takewhile
from typing import Literal, NamedTuple

from attrs import define, evolve

from ..protocol import Issue, Ref
from ..protocol.labels import BLOCKED
from ..protocol.marker import RECORD, Marker
from ..protocol.wording import RECORDED
from ..steps import CreateIssue, CreateLabel, PostComment, Step
from .plan import Change, Plan, Verdict

StepState = Literal["done", "refused", "throttled", "unknown"]


class StepRecord(NamedTuple):
    state: StepState
    sent_at: datetime
    #: A moment before it was first sent, by the forge's clock.
    forge_time: datetime
    created: Ref | None = None


@define(eq=False)
class Job:
    plan: Plan
    #: The change's place in the plan.
    index: int
    change: Change
    #: Its steps, by their place in the plan.
    steps: Mapping[int, Step]
    records: dict[int, StepRecord]
    verdict: Verdict | None = None
    #: Why this run leaves it unfinished, once it does.
    stuck: str | None = None
    #: The issue that it created, as the forge last showed it.
    new_issue: Issue | None = None
    lost_replies: int = 0

    @property
    def running(self) -> bool:
        return self.verdict is None and self.stuck is None

    @property
    def left(self) -> dict[int, Step]:
        done = {n for n, record in self.records.items() if record.state == "done"}
        return {n: step for n, step in self.steps.items() if n not in done}

    @property
    def begun(self) -> bool:
        """Whether it may have changed a thread. A new label changes none."""
        return any(
            record.state in ("done", "unknown") and not isinstance(self.steps[n], CreateLabel)
            for n, record in self.records.items()
        )

    @property
    def landed(self) -> bool:
        """Whether it is known to have changed a thread."""
        left = self.left
        return any(n not in left and not isinstance(s, CreateLabel) for n, s in self.steps.items())

    @property
    def refs(self) -> set[Ref]:
        """Every issue or pull request that it acts on, or has created."""
        named = (getattr(s, "issue", getattr(s, "pull", None)) for s in self.steps.values())
        original = self.change.move and self.change.move.of
        return {ref for ref in (self.change.ref, self.created, original, *named) if ref}

    @property
    def created(self) -> Ref | None:
        return next((record.created for record in self.records.values() if record.created), None)

    def in_doubt(self, number: int) -> bool:
        """Whether this step was sent, and may or may not have taken effect."""
        return number in self.records and self.records[number].state == "unknown"

    def marker(self, number: int) -> Marker:
        step = self.steps[number]
        if self.plan.exported_at:
            number = self.travelling_step(new_issue=isinstance(step, CreateIssue))
        move = self.change.move
        ties = bool(move and (move.tracks or move.of))
        return Marker(self.plan.id, number, self.plan.construct, self._action(step), ties)

    def travelling_step(self, *, new_issue: bool) -> int:
        """A post's number wherever a file is approved, though labels and rights add other steps."""
        return 2 * self.index + (not new_issue)

    def _action(self, step: Step) -> str | None:
        """What a post says that it is, so that no reader has to guess from its words."""
        move = self.change.move
        if isinstance(step, CreateIssue) and not (move and move.track):
            return "block" if BLOCKED in step.labels else None
        if move:
            return move.action
        return RECORD if isinstance(step, PostComment) and step.body.endswith(RECORDED) else None

    def ready(self) -> Iterator[tuple[int, Step]]:
        """The steps that depend on nothing unfinished, as they go to the forge."""
        left = list(self.left.items())
        labels = list(takewhile(lambda item: isinstance(item[1], CreateLabel), left))
        for number, step in labels or left[:1]:
            if isinstance(step, CreateIssue | PostComment):
                cited = f" {self.created}" if getattr(step, "cites_new_issue", False) else ""
                yield number, evolve(step, body=self.marker(number).append_to(step.body + cited))
            else:
                yield number, step


def jobs_of(
    plan: Plan, records: Mapping[int, StepRecord], verdicts: Mapping[int, Verdict]
) -> list[Job]:
    jobs, first = [], 0
    for index, change in enumerate(plan.changes):
        steps = dict(enumerate(change.steps, first))
        own = {n: records[n] for n in steps if n in records}
        jobs.append(Job(plan, index, change, steps, own, verdicts.get(index, change.verdict)))
        first += len(steps)
    return jobs


def next_request(jobs: Sequence[Job], size: int) -> dict[Step, list[tuple[Job, int]]]:
    """The steps of the next write, each with the jobs that wait for it.

    A forge carries on after a failed mutation, so no step travels with one that it depends on.
    The longest chains go first, which keeps every request full.
    """
    foremost: dict[object, Job] = {}
    for job in jobs:
        if job.running and job.left:
            foremost.setdefault(job.change.ref or job, job)
    request: dict[Step, list[tuple[Job, int]]] = {}
    # With one step to a request there is nothing to fill, so each thread is finished in turn.
    for job in sorted(foremost.values(), key=lambda job: -len(job.left) if size > 1 else 0):
        for number, step in job.ready():
            if step in request or len(request) < size:
                request.setdefault(step, []).append((job, number))
    return request
