"""One attempt at an approved plan: check, write, read back, and queue the news."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby

from .. import clock
from ..errors import MelangeError, Refused
from ..protocol import Ref, ThreadDetail
from ..protocol.issue import same_login
from ..protocol.labels import MELANGE, has_label
from ..steps import Merge
from ..store.mirror import Mirror, View
from ..transport import Limits, Repository, Transport
from .job import Job, jobs_of
from .journal import Also, Entry, Journal
from .landed import find_landed
from .pace import Pace
from .plan import Verdict
from .preconditions import check, confirm, dropped_labels
from .receipt import Progress, Receipt, Result
from .reruns import said_before
from .validation import described, obstacle
from .writer import Writer

# Threads are re-read, written and read back this many at a time. That keeps each check recent
# and few threads half written, and two dozen fill requests of twelve steps exactly.
_WAVE = 24

#: Works out the news of these results, and gives what stores it with their verdicts.
Announce = Callable[[Sequence[Result], Mapping[str, Repository]], Also]


class Run:
    def __init__(
        self,
        entry: Entry,
        transport: Transport,
        limits: Limits,
        mirror: Mirror,
        journal: Journal,
        progress: Callable[[Progress], object] | None = None,
    ) -> None:
        self._plan = plan = entry.plan
        self._asked_at = entry.proposed_at
        self._transport = transport
        self._mirror = mirror
        self._journal = journal
        self._progress = progress
        self._jobs = jobs_of(plan, journal.steps(plan), entry.verdicts)
        self._threads: dict[Ref, ThreadDetail] = {}
        self._repos: dict[str, Repository] = {}
        self._error: MelangeError | None = None
        #: The issues that another plan created for this one's jobs.
        self._inherited: dict[Job, Ref] = {}
        self._pace = Pace(journal.database, f"{plan.forge} {plan.login}", limits, self.report)
        self._writer = Writer(plan, transport, limits, journal, self._pace)

    def go(self, places: Collection[int], announce: Announce) -> None:
        """Run what is left of the changes at these places in the plan."""
        todo = [job for job in self._jobs if job.running and job.index in places]
        self.report()
        try:
            for wave in () if self._error else _waves(todo):
                self._wave(wave, announce)
        except MelangeError as error:
            self._error = error

    def inherit(self, earlier: Entry, receipt: Receipt, shared: Mapping[int, int]) -> None:
        """Leave to an earlier plan whatever it has written, or is still writing."""
        earlier_jobs = self._journal.jobs(earlier.plan)
        for ours, theirs in shared.items():
            job, result = self._jobs[ours], receipt.results[theirs]
            if job.begun or not job.running:
                continue
            if refusal := said_before(result, earlier_jobs[theirs], self._asked_at):
                job.verdict = refusal
                continue
            if result.outcome == "applied" and theirs not in earlier.verdicts:
                job.verdict = Verdict("applied", f"finished plan {earlier.plan.id}'s work on it")
            elif result.outcome == "applied":
                job.verdict = Verdict("unchanged", f"plan {earlier.plan.id} has written it already")
            elif result.outcome == "unknown" and earlier.state == "partial":
                job.stuck = f"in plan {earlier.plan.id}: {result.reason}"
            else:
                continue
            if result.created:
                self._inherited[job] = result.created.ref
        self._error = self._error or receipt.error
        self._settle(self._jobs)

    def receipt(self) -> Receipt:
        refs = [ref for job in self._jobs for ref in (job.change.ref, job.created) if ref]
        refs += self._inherited.values()
        # The outcomes must be told even when the disk is full.
        with suppress(MelangeError):
            self._threads |= self._mirror.details(ref for ref in refs if ref not in self._threads)
        finished = all(job.verdict for job in self._jobs)
        return Receipt(
            plan=self._plan,
            state="applied" if finished else "partial",
            results=tuple(map(self._result, self._jobs)),
            error=self._error,
        )

    @property
    def wrote(self) -> bool:
        """Whether the plan may have changed any thread, in this run or an earlier one."""
        return any(job.begun for job in self._jobs)

    @property
    def done(self) -> int:
        """How many changes have nothing more to write."""
        return sum(not (job.running and job.left) for job in self._jobs)

    def report(self, waiting: float = 0, done_elsewhere: int = 0) -> None:
        if self._progress:
            total = len(self._jobs)
            self._progress(Progress(min(self.done + done_elsewhere, total), total, waiting))

    def _wave(self, jobs: Sequence[Job], announce: Announce) -> None:
        self._writer.recover(jobs)
        view = self._look(jobs)
        if not same_login(view.snapshot.login, self._plan.login):
            raise Refused(
                f"The plan is for {self._plan.login}, but {view.snapshot.login} is signed in.",
                "Sign in as they did, or reject the plan and make it again.",
                code="wrong_login",
            )
        self._leave_what_landed(jobs, view)
        for job in jobs:
            if job.running and job.left:
                on_thread = [j for j in self._jobs if j.change.ref == job.change.ref]
                check(job, on_thread, view, self._transport)
        try:
            self._writer.write(jobs, view.snapshot, self.report)
        finally:
            self._settle(jobs)
        self._confirm([job for job in jobs if job.running], announce)

    def _leave_what_landed(self, jobs: Sequence[Job], view: View) -> None:
        """A file may have been approved elsewhere since this plan was made from it."""
        if not self._plan.exported_at:
            return
        fresh = [job for job in jobs if job.running and not job.begun]
        find = partial(find_landed, fresh, view.threads, self._transport, self._mirror)
        for job, (verdict, issue) in self._pace.read(find).items():
            job.verdict = verdict
            if issue:
                self._writer.adopt(job, issue)

    def _look(self, jobs: Sequence[Job]) -> View:
        refs = {ref for job in jobs for ref in job.refs}
        repos = {step.repo for job in jobs for step in job.change.steps}
        repos |= {job.change.move.of.repo for job in jobs if job.change.move and job.change.move.of}
        repos |= described(source for job in jobs for source in job.change.sources)
        view = self._pace.read(lambda: self._mirror.look_again(refs, repos))
        self._threads |= view.threads
        self._repos |= {repo.name.lower(): repo for repo in view.snapshot.repos.values()}
        for job in jobs:
            if job.running and (created := job.created):
                # Reads can lag behind the reply that showed it a moment ago.
                job.new_issue = view.snapshot.issues.get(created, job.new_issue)
                if not job.new_issue and created.repo.lower() not in view.snapshot.repos:
                    job.stuck = f"{created} was created, but cannot be read back"
        return view

    def _confirm(self, jobs: Sequence[Job], announce: Announce) -> None:
        # A new issue comes back in the reply that creates it, which saves a request.
        new = [job.new_issue for job in jobs if job.new_issue]
        if self._restore_labels(jobs) or any(job.change.assumes for job in jobs):
            self._look(jobs)
        elif threads := [issue for issue in new if has_label(issue.labels, MELANGE)]:
            self._threads |= self._pace.read(lambda: self._mirror.keep(threads, clock.now()))
        for job in jobs:
            if job.running:
                confirm(job, self._threads.get(job.change.ref) if job.change.ref else None)
        applied = [result for result in map(self._result, jobs) if result.outcome == "applied"]
        self._settle(jobs, announce(applied, self._repos))
        self.report()

    def _restore_labels(self, jobs: Sequence[Job]) -> bool:
        """Add the labels that the forge dropped from new issues, and say whether any were sent."""
        if not (stripped := [job for job in jobs if dropped_labels(job)]):
            return False
        snapshot = self._look(stripped).snapshot
        steps = [step for job in stripped if (step := dropped_labels(job))]
        self._writer.write_once([step for step in steps if not obstacle([step], snapshot)])
        return True

    def _settle(self, jobs: Sequence[Job], also: Also = lambda db: None) -> None:
        self._journal.settle(self._plan, ((j.index, j.verdict) for j in jobs if j.verdict), also)

    def _result(self, job: Job) -> Result:
        created = job.created or self._inherited.get(job)
        ref = job.change.ref or created
        outcome, reason = job.verdict or Verdict("unknown", job.stuck or _unfinished(job))
        return Result(
            change=job.change,
            outcome=outcome,
            reason=reason,
            ref=ref,
            thread=self._threads.get(ref) if ref else None,
            created=self._threads.get(created) if created else None,
        )


def _waves(jobs: Sequence[Job]) -> Iterator[Sequence[Job]]:
    """A merge cannot be undone, so each is checked by itself, just before it is written."""
    for merges, group in groupby(jobs, lambda job: Merge in map(type, job.change.steps)):
        alike, size = list(group), 1 if merges else _WAVE
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


def _unfinished(job: Job) -> str:
    if not job.begun:
        return "not sent yet"
    left = ", ".join(step.kind.replace("_", " ") for step in job.left.values())
    return f"begun; still to do or confirm: {left}" if left else "written, but not read back yet"
