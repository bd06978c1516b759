"""Sends steps so that each takes effect once, whatever happens to its reply."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta

from .. import clock
from ..errors import NotSignedIn, RateLimited, Unavailable
from ..protocol import Comment, Issue
from ..protocol.issue import same_login
from ..protocol.labels import has_label
from ..protocol.marker import Marker
from ..steps import CreateIssue, CreateLabel, PostComment, Step, creates_content
from ..transport import Limits, Snapshot, Transport, Written
from .job import Job, StepRecord, next_request
from .journal import Journal
from .pace import Pace
from .plan import Plan, Verdict

_MOST_LOST_REPLIES = 2
_MOST_FAILURES_IN_A_ROW = 3
# The forge's time may come from a proxy whose clock is wrong, even by a time zone.
_CLOCK_SLACK = timedelta(days=1)

_End = tuple[Job, int, Written]


class Writer:
    def __init__(
        self, plan: Plan, transport: Transport, limits: Limits, journal: Journal, pace: Pace
    ) -> None:
        self._plan = plan
        self._transport = transport
        self._limits = limits
        self._journal = journal
        self._pace = pace
        self._size = limits.steps_per_write
        self._throttles = 0
        self._failures: list[Unavailable] = []

    def write(self, jobs: Sequence[Job], snapshot: Snapshot, report: Callable[[], None]) -> None:
        """Run each job until it is written, refused or stuck."""
        self._skip_existing_labels(jobs, snapshot)
        steps = {step for job in jobs if job.running for step in job.left.values()}
        self._pace.expect(sum(map(creates_content, steps)))
        while request := next_request(jobs, self._size):
            self._pace.take_turn(sum(map(creates_content, request)))
            ends = self._send(request, snapshot.at)
            self._pace.turn_over()
            if len(self._failures) > _MOST_FAILURES_IN_A_ROW:
                # The forge is down, and going on would only leave more threads in doubt.
                raise self._failures[-1]
            for job, _, written in ends:
                _take_note(job, written)
            report()
            delays = [(w.retry_after, w.reason) for _, _, w in ends if w.state == "throttled"]
            self._throttles = self._throttles + 1 if delays else 0
            if delays:
                self._pace.throttled(*max(delays), self._throttles)
            self.recover(jobs)

    def write_once(self, steps: Sequence[Step]) -> None:
        """Send steps that are safe to repeat, and whose effect the caller reads back."""
        for step in steps:
            self._pace.take_turn(0)
            self._results([step])
            self._pace.turn_over()

    def recover(self, jobs: Sequence[Job]) -> None:
        """Find out whether each issue or comment whose reply was lost is on the forge.

        Any other step can be sent again: twice has the same effect as once.
        """
        lost = [
            (job, number)
            for job in jobs
            for number, step in job.left.items()
            if job.running and job.in_doubt(number) and isinstance(step, CreateIssue | PostComment)
        ]
        if not lost:
            return
        last_sent = max(job.records[number].sent_at for job, number in lost)
        since_then = max(0, (clock.now() - last_sent).total_seconds())
        lost = self._not_found(lost)
        if lost and since_then < self._limits.seconds_in_flight:
            # The forge may still be working on it.
            self._pace.wait(self._limits.seconds_in_flight - since_then)
            lost = self._not_found(lost)
        self._record((job, number, Written("refused")) for job, number in lost)

    def adopt(self, job: Job, issue: Issue) -> None:
        """Take an issue that is there already for the one that a job was to create."""
        creating = (n for n, step in job.left.items() if isinstance(step, CreateIssue))
        self._record(((job, n, Written("done", issue=issue)) for n in creating), issue.created_at)

    def _not_found(self, lost: list[tuple[Job, int]]) -> list[tuple[Job, int]]:
        answers = self._pace.read(lambda: _find_posts(self._transport, self._plan.login, lost))
        ends = [(job, number, answers[number]) for job, number in lost if number in answers]
        self._record(end for end in ends if end[2].state == "done")
        for job, _, written in ends:
            if written.state == "unknown":
                job.stuck = written.reason
        return [(job, number) for job, number in lost if number not in answers]

    def _send(self, request: dict[Step, list[tuple[Job, int]]], forge_time: datetime) -> list[_End]:
        waiting = [(job, number) for pairs in request.values() for job, number in pairs]
        # Refusing a step's second sending says nothing of its first, which stays in doubt.
        doubted = {number for job, number in waiting if job.in_doubt(number)}
        self._record(((job, n, Written("unknown")) for job, n in waiting), forge_time)
        try:
            results = self._results(list(request))
        except NotSignedIn:
            self._record((job, n, Written("refused")) for job, n in waiting if n not in doubted)
            raise
        ends = [
            (job, number, written)
            for pairs, written in zip(request.values(), results, strict=True)
            for job, number in pairs
        ]
        self._record((j, n, w) for j, n, w in ends if w.state == "done" or n not in doubted)
        return ends

    def _results(self, steps: Sequence[Step]) -> Sequence[Written]:
        try:
            results = self._transport.write(steps)
        except RateLimited as error:
            delay = (error.until - clock.now()).total_seconds()
            return [Written("throttled", error.message, retry_after=delay)] * len(steps)
        except Unavailable as error:
            self._failures.append(error)
            # A forge cuts off a request that takes too long, and that looks like an outage.
            self._size = max(1, self._size // 2)
            return [Written("unknown", error.message)] * len(steps)
        self._failures.clear()
        self._size = min(self._size + 1, self._limits.steps_per_write)
        return results

    def _skip_existing_labels(self, jobs: Sequence[Job], snapshot: Snapshot) -> None:
        existing = [
            (job, number, Written("done"))
            for job in jobs
            for number, step in job.left.items()
            if job.running
            and isinstance(step, CreateLabel)
            and has_label(snapshot.repos[step.repo.lower()].labels, step.name)
        ]
        self._record(existing, snapshot.at)

    def _record(self, ends: Iterable[_End], forge_time: datetime | None = None) -> None:
        """`forge_time` is needed, and counts, only the first time that a step is recorded."""
        records = {}
        for job, number, written in ends:
            first = forge_time if forge_time and number not in job.records else None
            job.new_issue = written.issue or job.new_issue
            job.records[number] = records[number] = StepRecord(
                written.state,
                clock.now(),
                first or job.records[number].forge_time,
                written.issue.ref if written.issue else None,
            )
        if records:
            self._journal.record(self._plan, records)


def _take_note(job: Job, written: Written) -> None:
    if written.state == "refused":
        if job.begun:
            job.stuck = f"half written: the forge refused the next step: {written.reason}"
        else:
            job.verdict = Verdict("refused", written.reason)
    elif written.state == "unknown":
        job.lost_replies += 1
        if job.lost_replies > _MOST_LOST_REPLIES * len(job.steps):
            job.stuck = f"the forge does not answer: {written.reason}"


def _find_posts(
    transport: Transport, login: str, lost: Sequence[tuple[Job, int]]
) -> dict[int, Written]:
    """By step: done where its marker is found, unknown where there is no telling.

    A step that is left out is not on the forge.
    """
    steps = [job.steps[number] for job, number in lost]
    since = min(job.records[number].forge_time for job, number in lost) - _CLOCK_SLACK
    repos = {step.repo for step in steps if isinstance(step, CreateIssue)}
    new = [issue for repo in repos for issue in transport.newest(repo, since)]
    refs = {step.issue for step in steps if isinstance(step, PostComment)}
    seen = transport.look({ref.repo for ref in refs}, refs) if refs else None

    answers = {}
    for (job, number), step in zip(lost, steps, strict=True):
        marker = job.marker(number)
        if isinstance(step, PostComment) and seen:
            issue = seen.issues.get(step.issue) or seen.pulls.get(step.issue)
            if why := seen.why_unread(step.issue):
                reason = f"the comment may or may not be there, as {why}"
                answers[number] = Written("unknown", reason)
            elif issue and any(_bears(comment, marker, login) for comment in issue.comments):
                answers[number] = Written("done")
        elif own := [issue for issue in new if _bears(issue, marker, login)]:
            answers[number] = Written("done", issue=min(own, key=lambda issue: issue.ref.number))
    return answers


def _bears(post: Issue | Comment, marker: Marker, login: str) -> bool:
    # Anyone can copy a marker, so it counts only from the login that applies the plan. It
    # counts anywhere in the text, since a person or a workflow may have added to that.
    return same_login(post.author.login, login) and marker.is_in(post.body)
