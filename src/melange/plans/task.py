"""One change on its way to the forge, and which steps of many travel together."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import takewhile
from typing import Literal, NamedTuple

from attrs import define, evolve, field

from ..protocol import Issue, Ref
from ..protocol.labels import BLOCKED, MELANGE, has_label
from ..protocol.marker import RECORD, Marker
from ..protocol.wording import RECORDED, split_tie
from ..steps import CreateIssue, CreateLabel, PostComment, Step
from ..transport import Written
from .change import Change, Verdict
from .plan import Plan

StepState = Literal["done", "refused", "throttled", "unknown"]
_MOST_LOST_REPLIES = 2


class StepRecord(NamedTuple):
    state: StepState
    sent_at: datetime
    #: A moment before it was first sent, by the forge's clock.
    forge_time: datetime
    created: Ref | None = None


@define(eq=False)
class Task:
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
    #: The same change in plans that were unfinished when this one was approved. It is theirs.
    repeats: list[Task] = field(factory=list)
    #: The issue that one of those created for it.
    inherited: Ref | None = None
    #: The destinations that this run will post its event to.
    claims: tuple[str, ...] = ()

    @property
    def running(self) -> bool:
        return self.verdict is None and self.stuck is None

    @property
    def left(self) -> dict[int, Step]:
        done = {n for n, record in self.records.items() if record.state == "done"}
        return {n: step for n, step in self.steps.items() if n not in done}

    @property
    def done(self) -> bool:
        """Whether there is nothing more to write for it."""
        return not (self.running and self.left) or any(e.landed and e.done for e in self.repeats)

    @property
    def lost_posts(self) -> list[int]:
        posts = (n for n, step in self.steps.items() if isinstance(step, CreateIssue | PostComment))
        return list(filter(self.in_doubt, posts))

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
        return {
            ref
            for ref in (self.change.ref, self.change.done_in, self.created, original, *named)
            if ref
        }

    @property
    def created(self) -> Ref | None:
        return next((record.created for record in self.records.values() if record.created), None)

    def with_repeats(self) -> list[Task]:
        """A command that was run again finishes an earlier plan's work, under that plan's id."""
        found = [self]
        for each in found:
            found += [earlier for earlier in each.repeats if earlier not in found]
        return found

    def in_doubt(self, number: int) -> bool:
        """Whether this step was sent, and may or may not have taken effect."""
        return number in self.records and self.records[number].state == "unknown"

    def take_note(self, written: Written) -> None:
        if written.state == "refused" and self.begun:
            self.stuck = f"half written: the forge refused the next step: {written.reason}"
        elif written.state == "refused":
            self.verdict = Verdict("refused", written.reason)
        elif written.state == "unknown":
            self.lost_replies += 1
            if self.lost_replies > _MOST_LOST_REPLIES * len(self.steps):
                self.stuck = f"the forge does not answer: {written.reason}"

    def marked_as(self, number: int) -> int:
        """The number that a post's marker has."""
        new_issue = isinstance(self.steps[number], CreateIssue)
        return shared_number(self.index, new_issue=new_issue) if self.plan.exported_at else number

    def _marked(self, number: int, text: str) -> str:
        step, move, plan = self.steps[number], self.change.move, self.plan
        ties = bool(move and (move.tracks or move.of))
        marker = Marker(plan.id, self.marked_as(number), plan.construct, self._action(step), ties)
        if isinstance(step, PostComment) and move:
            tie = split_tie(text)[1] if ties else None
            marker = evolve(marker, tie=tie, owner=move.owner, key=move.key)
            marker = evolve(marker, deadline=move.deadline, undoes=move.undoes)
        elif isinstance(step, CreateIssue) and (draft := self.change.draft):
            marker = evolve(marker, key=draft.key, deadline=draft.deadline)
        announced = has_label(step.labels, MELANGE) if isinstance(step, CreateIssue) else move
        return evolve(marker, claims=self.claims if announced else ()).append_to(text)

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
                yield number, evolve(step, body=self._marked(number, step.body + cited))
            else:
                yield number, step


def shared_number(place: int, *, new_issue: bool) -> int:
    """A post's number wherever a file is approved, though labels and rights add other steps."""
    return 2 * place + (not new_issue)


def tasks_of(
    plan: Plan, records: Mapping[int, StepRecord], verdicts: Mapping[int, Verdict]
) -> list[Task]:
    tasks, first = [], 0
    for index, change in enumerate(plan.changes):
        steps = dict(enumerate(change.steps, first))
        own = {n: records[n] for n in steps if n in records}
        planned = change.verdict or (None if steps else Verdict("unchanged"))
        tasks.append(Task(plan, index, change, steps, own, verdicts.get(index, planned)))
        first += len(steps)
    return tasks


def next_request(tasks: Sequence[Task], size: int) -> dict[Step, list[tuple[Task, int]]]:
    """The steps of the next write, each with the tasks that wait for it.

    A forge carries on after a failed mutation, so no step travels with one that it depends on.
    The longest chains go first, which keeps every request full.
    """
    foremost: dict[object, Task] = {}
    for task in tasks:
        if task.running and task.left:
            foremost.setdefault(task.change.ref or task, task)
    request: dict[Step, list[tuple[Task, int]]] = {}
    # With one step to a request there is nothing to fill, so each thread is finished in turn.
    for task in sorted(foremost.values(), key=lambda task: -len(task.left) if size > 1 else 0):
        for number, step in task.ready():
            if step in request or len(request) < size:
                request.setdefault(step, []).append((task, number))
    return request
