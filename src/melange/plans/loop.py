"""The one loop that writes: read, check, journal, send, read back.

Each step takes effect once, whatever happens to its reply or to this process.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import groupby

from .. import clock
from ..errors import NotSignedIn, RateLimited, Refused, Unavailable
from ..notifications.dispatcher import Dispatch
from ..protocol import Draft, Issue, Ref, ThreadDetail
from ..protocol.issue import same_login
from ..protocol.labels import MELANGE, has_label
from ..protocol.ties import passed_on
from ..steps import CreateIssue, CreateLabel, Merge, PostComment, Step, creates_content
from ..store.mirror import Mirror, View
from ..transport import Limits, Transport, Written
from .announce import events_of
from .journal import Journal
from .keys import earlier_sends
from .markers import Search
from .pace import Pace
from .preconditions import check, confirm, dropped_labels
from .receipt import OnProgress, Progress, result_of
from .task import StepRecord, Task, next_request
from .validation import described, obstacle

# Threads are re-read, written and read back this many at a time. That keeps each check recent
# and few threads half written, and two dozen fill requests of twelve steps exactly.
_WAVE = 24
_MOST_FAILURES_IN_A_ROW = 3

#: A task, one of its steps by number, and how that ended.
_End = tuple[Task, int, Written]


class Loop:
    """One attempt at an approved plan. Progress counts `tasks`, which are all of that plan's."""

    def __init__(
        self,
        tasks: Sequence[Task],
        transport: Transport,
        limits: Limits,
        mirror: Mirror,
        journal: Journal,
        dispatch: Dispatch,
        progress: OnProgress | None,
    ) -> None:
        self._tasks = tasks
        self._transport = transport
        self._limits = limits
        self._mirror = mirror
        self._journal = journal
        self._dispatch = dispatch
        self._progress = progress
        account = f"{tasks[0].plan.forge} {tasks[0].plan.login}"
        self._pace = Pace(journal.database, account, limits, self.report)
        self._size = limits.steps_per_write
        self._throttles = self._failures = 0
        #: Each thread as it was last read.
        self.threads: dict[Ref, ThreadDetail] = {}

    def write(self, tasks: Sequence[Task], plans_tasks: Sequence[Task]) -> None:
        """Run some of one plan's tasks until each has a verdict or is stuck."""
        for wave in _waves([task for task in tasks if task.running]):
            view = self._read(wave)
            self._leave_what_was_sent_meanwhile(wave)
            self._leave_what_was_written_elsewhere(wave, view)
            for task in wave:
                if task.running and task.left:
                    on_thread = [each for each in plans_tasks if each.change.ref == task.change.ref]
                    check(task, on_thread, view, self._transport)
                    task.claims = self._dispatch.claims(_parties(task, view))
            try:
                self._prepare(wave, view)
                while request := next_request(wave, self._size):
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
            self._progress(
                Progress(sum(task.done for task in self._tasks), len(self._tasks), waiting)
            )

    # Reading

    def _read(self, tasks: Sequence[Task]) -> View:
        """Read their threads, and find out what became of each post whose reply was lost.

        Any other step can simply be sent again: twice has the same effect as once.
        """
        view = self._look(tasks)
        if not (lost := [(task, n) for task in tasks if task.running for n in task.lost_posts]):
            return view
        sent_at = max(task.records[number].sent_at for task, number in lost)
        in_flight = self._limits.seconds_in_flight - max(0, (clock.now() - sent_at).total_seconds())
        if (lost := self._not_found(lost, view)) and in_flight > 0:
            self._pace.wait(in_flight)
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
        search, seen = Search(self._transport, self._mirror, since), view.snapshot

        def find(task: Task, number: int) -> Written | None:
            step, marked = task.steps[number], task.marked_as(number)
            if not isinstance(step, PostComment):
                issue = self._pace.read(lambda: search.issue(task.plan, marked, step.repo))
                return Written("done", issue=issue) if issue else None
            if why := seen.why_unread(step.issue):
                task.stuck = f"the comment may or may not be there, as {why}"
            issue = seen.issues.get(step.issue) or seen.pulls.get(step.issue)
            found = search.comment(task.plan, marked, issue, view.threads.get(step.issue))
            return Written("done") if found else None

        ends = [(task, number, find(task, number)) for task, number in lost]
        self._record((task, number, written) for task, number, written in ends if written)
        return [(task, number) for task, number, written in ends if task.running and not written]

    def _leave_what_was_sent_meanwhile(self, tasks: Sequence[Task]) -> None:
        keyed: dict[object, list[tuple[Task, Draft]]] = {}
        for task in tasks:
            if (draft := task.change.draft) and draft.key and task.running and not task.created:
                together = draft.key if draft.announced else task
                keyed.setdefault(together, []).append((task, draft))
        for alike in keyed.values():
            drafts = [draft for _, draft in alike]
            found = self._pace.read(partial(earlier_sends, drafts, self._mirror, again=True))
            for task, draft in alike:
                if (earlier := found.get(draft.to)) and earlier.verdict:
                    task.verdict, task.inherited = earlier.verdict, earlier.thread.ref

    def _leave_what_was_written_elsewhere(self, tasks: Sequence[Task], view: View) -> None:
        """A file may have been approved on another machine since this plan was made from it."""
        if not (exported_at := tasks[0].plan.exported_at):
            return
        search = Search(self._transport, self._mirror, exported_at)
        for task in (task for task in tasks if task.running and not task.begun):
            thread = view.threads.get(task.change.ref) if task.change.ref else None
            found = self._pace.read(partial(search.elsewhere, task, thread))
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
        try:
            results = self._results(list(request))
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
        delays = [(each.retry_after, each.reason) for each in results if each.state == "throttled"]
        self._throttles = self._throttles + 1 if delays else 0
        if delays:
            self._pace.throttled(*max(delays), self._throttles)

    def _results(self, steps: Sequence[Step]) -> Sequence[Written]:
        try:
            results = self._transport.write(steps)
        except RateLimited as error:
            delay = (error.until - clock.now()).total_seconds()
            return [Written("throttled", error.message, retry_after=delay)] * len(steps)
        except Unavailable as error:
            self._failures += 1
            if self._failures > _MOST_FAILURES_IN_A_ROW:
                # The forge is down, and going on would only leave more threads in doubt.
                raise
            # A forge cuts off a request that takes too long, and that looks like an outage.
            self._size = max(1, len(steps) // 2)
            return [Written("unknown", error.message)] * len(steps)
        self._failures, self._size = 0, min(self._size + 1, self._limits.steps_per_write)
        return results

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
                confirm(task, self.threads.get(task.change.ref) if task.change.ref else None)

    def _restore_labels(self, tasks: Sequence[Task]) -> bool:
        """Add the labels that the forge dropped from new issues, and say whether it had."""
        if not (stripped := [task for task in tasks if dropped_labels(task)]):
            return False
        snapshot = self._look(stripped).snapshot
        for step in filter(None, map(dropped_labels, stripped)):
            if not obstacle([step], snapshot):
                self._pace.take_turn(0)
                self._results([step])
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
        self._journal.settle(tasks, list(self._dispatch.letters(events, plan.id)))


def _parties(task: Task, view: View) -> set[str | None]:
    """Whom its events may be meant for."""
    change = task.change
    named = {task.plan.construct, *(asked.to for asked in (change.draft, change.move) if asked)}
    if thread := view.threads.get(change.ref) if change.ref else None:
        return {*named, thread.sender, thread.to, *(each.sender for each in thread.followers)}
    return named


def _waves(tasks: Sequence[Task]) -> Iterator[Sequence[Task]]:
    """A merge cannot be undone, so each is checked by itself, just before it is written."""
    for merges, group in groupby(tasks, lambda task: Merge in map(type, task.change.steps)):
        alike, size = list(group), 1 if merges else _WAVE
        yield from (alike[start : start + size] for start in range(0, len(alike), size))
