"""The one loop that writes: read, check, journal, send, read back.

Each step takes effect once, whatever happens to its reply or to this process.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property, partial
from itertools import groupby

from attrs import Factory, define

from .. import clock
from ..errors import NotSignedIn, Refused
from ..notifications.dispatcher import Dispatch
from ..protocol import Issue, Ref, ThreadDetail
from ..protocol.labels import MELANGE, has_label
from ..protocol.refs import same_login
from ..protocol.ties import ENDINGS, passed_on
from ..steps import CreateIssue, CreateLabel, Merge, Step, creates_content
from ..store.mirror import Mirror, View
from ..transport import Limits, Transport, Written
from .change import thread_of, under_present_names
from .journal import Journal
from .pace import Pace
from .preconditions import check, confirm, dropped_labels
from .receipt import OnProgress, Progress, events_of, result_of
from .rights import described, obstacle
from .task import StepRecord, Task, next_request
from .written import Search, leave_what_was_sent

# Threads are re-read, written and read back this many at a time. That keeps each check recent
# and few threads half written, and two dozen fill requests of twelve steps exactly.
_WAVE = 24

#: A task, one of its steps by number, and how that ended.
_End = tuple[Task, int, Written]


@define(slots=False)
class Loop:
    """One attempt at an approved plan. Progress counts `tasks`, which are all of that plan's."""

    _tasks: Sequence[Task]
    _transport: Transport
    _limits: Limits
    _mirror: Mirror
    _journal: Journal
    _dispatch: Dispatch
    _progress: OnProgress | None
    #: Each thread as it was last read.
    threads: dict[Ref, ThreadDetail] = Factory(dict)

    @cached_property
    def _pace(self) -> Pace:
        plan = self._tasks[0].plan
        return Pace(self._journal.database, f"{plan.forge} {plan.login}", self._limits, self.report)

    def write(self, tasks: Sequence[Task], plans_tasks: Sequence[Task]) -> None:
        """Run some of one plan's tasks until each has a verdict or is stuck."""
        for wave in _waves([task for task in tasks if task.running]):
            view = self._read(wave)
            for task in wave:
                task.change = under_present_names(task.change, self._mirror.identity.successor)
            self._leave_what_others_wrote(wave, view)
            for task in wave:
                if task.running and task.left:
                    on_thread = [each for each in plans_tasks if each.change.ref == task.change.ref]
                    check(task, on_thread, view, self._transport, self._mirror.identity)
                    task.claims = self._dispatch.claims(_parties(task, view), _copies(task, view))
            try:
                self._prepare(wave, view)
                while request := next_request(wave, self._pace.size):
                    self._send(request, view.snapshot.at)
                    if in_doubt := [task for task in wave if task.running and task.lost_posts]:
                        self._read(in_doubt)
            finally:
                self._journal.settle(wave)
            written = [task for task in wave if task.running]
            self._read_back(written)
            self._announce(written)
            self.report()

    def report(self, waiting: float = 0) -> None:
        if self._progress:
            done = sum(task.done for task in self._tasks)
            self._progress(Progress(done, len(self._tasks), waiting))

    # Reading

    def _read(self, tasks: Sequence[Task]) -> View:
        """Read their threads, and find out what became of each post whose reply was lost.

        Any other step can simply be sent again: twice has the same effect as once.
        """
        view = self._look(tasks)
        if not (lost := [(task, n) for task in tasks if task.running for n in task.lost_posts]):
            return view
        age = clock.now() - max(task.records[number].sent_at for task, number in lost)
        if (lost := self._not_found(lost, view)) and self._pace.let_land(age):
            view = self._look(tasks)
            lost = self._not_found(lost, view)
        self._record((task, number, Written("refused")) for task, number in lost)
        return view

    def _look(self, tasks: Sequence[Task]) -> View:
        refs = {ref for task in tasks for ref in task.refs}
        repos = {ref.repo for ref in refs} | {s.repo for task in tasks for s in task.change.steps}
        repos |= described(source for task in tasks for source in task.change.sources)
        view = self._pace.read(lambda: self._mirror.look_again(refs, repos))
        snapshot, login = view.snapshot, tasks[0].plan.login
        if not same_login(snapshot.login, login):
            raise Refused(
                f"The plan is for {login}, but {snapshot.login} is signed in.",
                "Sign in as they did, or reject the plan and make it again.",
                code="wrong_login",
            )
        self.threads |= view.threads
        self._dispatch.privacy.learn({repo.name.lower(): repo for repo in snapshot.repos.values()})
        for task in tasks:
            if task.running and (created := task.created):
                # Reads can lag behind the reply that showed it a moment ago.
                task.new_issue = snapshot.issues.get(created, task.new_issue)
                if not task.new_issue and created.repo.lower() not in snapshot.repos:
                    task.stuck = f"{created} was created, but cannot be read back"
        return view

    def _not_found(self, lost: Sequence[tuple[Task, int]], view: View) -> list[tuple[Task, int]]:
        since = min(task.records[number].forge_time for task, number in lost)
        find = Search(self._transport, self._mirror, since).lost_post
        ends = [(task, n, self._pace.read(partial(find, task, n, view))) for task, n in lost]
        self._record((task, number, written) for task, number, written in ends if written)
        return [(task, number) for task, number, written in ends if task.running and not written]

    def _leave_what_others_wrote(self, tasks: Sequence[Task], view: View) -> None:
        """Another machine may have used a key, or approved the same file, since the plan."""
        self._pace.read(lambda: leave_what_was_sent(tasks, self._mirror))
        if not (exported_at := tasks[0].plan.exported_at):
            return
        find = Search(self._transport, self._mirror, exported_at).elsewhere
        for task in (task for task in tasks if task.running and not task.begun):
            found = self._pace.read(partial(find, task.plan, task.index, view.threads))
            if isinstance(found, Issue):
                creating = (n for n, step in task.left.items() if isinstance(step, CreateIssue))
                ends = [(task, number, Written("done", issue=found)) for number in creating]
                self._record(ends, found.created_at)
            else:
                task.verdict = found

    # Sending

    def _prepare(self, tasks: Sequence[Task], view: View) -> None:
        """Skip the labels that exist by now, and stop here if the rest will not fit the budget."""
        existing = [
            (task, number, Written("done"))
            for task in tasks
            for number, step in task.left.items()
            if task.running and isinstance(step, CreateLabel)
            if has_label(view.snapshot.repos[step.repo.lower()].labels, step.name)
        ]
        self._record(existing, view.snapshot.at)
        steps = {step for task in tasks if task.running for step in task.left.values()}
        self._pace.expect(sum(map(creates_content, steps)))

    def _send(self, request: dict[Step, list[tuple[Task, int]]], forge_time: datetime) -> None:
        self._pace.take_turn(sum(map(creates_content, request)))
        waiting = [(task, number) for pairs in request.values() for task, number in pairs]
        # Refusing a step's second sending says nothing of its first, which stays in doubt.
        doubted = {number for task, number in waiting if task.in_doubt(number)}
        self._record(((task, n, Written("unknown")) for task, n in waiting), forge_time)
        self._dispatch.get_ready()
        try:
            results = self._pace.write(self._transport, list(request))
        except NotSignedIn:
            self._record((task, n, Written("refused")) for task, n in waiting if n not in doubted)
            raise
        ends = [
            (task, number, written)
            for pairs, written in zip(request.values(), results, strict=True)
            for task, number in pairs
        ]
        self._record((j, n, w) for j, n, w in ends if w.state == "done" or n not in doubted)
        self._pace.turn_over()
        for task, _, written in ends:
            task.take_note(written)
        self.report()
        self._pace.heed(results)

    def _record(self, ends: Iterable[_End], forge_time: datetime | None = None) -> None:
        """`forge_time` is needed, and counts, only the first time that a step is recorded."""
        plan, records = None, {}
        for task, number, written in ends:
            first = forge_time if forge_time and number not in task.records else None
            plan, task.new_issue = task.plan, written.issue or task.new_issue
            task.records[number] = records[number] = StepRecord(
                written.state,
                clock.now(),
                first or task.records[number].forge_time,
                written.issue.ref if written.issue else None,
            )
        if plan:
            self._journal.record(plan, records)

    # Afterwards

    def _read_back(self, tasks: Sequence[Task]) -> None:
        # A new issue comes back in the reply that creates it, which saves a request.
        new = [task.new_issue for task in tasks if task.new_issue]
        if self._restore_labels(tasks) or any(task.change.assumes for task in tasks):
            self._look(tasks)
        elif threads := [issue for issue in new if has_label(issue.labels, MELANGE)]:
            self.threads |= self._pace.read(
                lambda: self._mirror.keep(threads, clock.now(), asking=False)
            )
        for task in tasks:
            if task.running:
                confirm(task, thread_of(task.change, self.threads))

    def _restore_labels(self, tasks: Sequence[Task]) -> bool:
        """Add the labels that the forge dropped from new issues, and say whether it had."""
        if not (stripped := [task for task in tasks if dropped_labels(task)]):
            return False
        snapshot = self._look(stripped).snapshot
        for step in filter(None, map(dropped_labels, stripped)):
            if not obstacle([step], snapshot):
                self._pace.take_turn(0)
                self._pace.write(self._transport, [step])
                self._pace.turn_over()
        return True

    def _announce(self, tasks: Sequence[Task]) -> None:
        if not tasks:
            return
        plan, identity = tasks[0].plan, self._mirror.identity
        results = (result_of(task, self.threads) for task in tasks)
        applied = (result for result in results if result.outcome == "applied")
        events = [event for result in applied for event in events_of(result, plan, identity)]
        events += [e for end in events for e in passed_on(end, self._mirror.details, identity)]
        self._journal.settle(tasks, list(self._dispatch.rows(events, plan.id)))


def _parties(task: Task, view: View) -> set[str | None]:
    """Whom its events may be meant for."""
    change = task.change
    named = {task.plan.construct, *(asked.to for asked in (change.draft, change.move) if asked)}
    if thread := thread_of(change, view.threads):
        return {*named, thread.sender, thread.to, *(each.sender for each in thread.followers)}
    return named


def _copies(task: Task, view: View) -> list[str | None]:
    """The senders of the duplicates that this machine can see, if it ends their original."""
    thread, leaves = thread_of(task.change, view.threads), task.change.leaves
    ends = leaves and leaves.status in ENDINGS
    return [each.sender for each in thread.followers] if thread and ends else []


def _waves(tasks: Sequence[Task]) -> Iterator[Sequence[Task]]:
    """A merge cannot be undone, so each is checked by itself, just before it is written."""
    for merges, group in groupby(tasks, lambda task: Merge in map(type, task.change.steps)):
        alike, size = list(group), 1 if merges else _WAVE
        yield from (alike[start : start + size] for start in range(0, len(alike), size))
