"""Finds what an approval of the same file has written, on any machine and under any login."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from .. import clock
from ..protocol import Issue, Ref, ThreadDetail
from ..protocol.issue import same_login
from ..protocol.labels import MELANGE, has_label
from ..protocol.marker import bears_step
from ..steps import CreateIssue
from ..store.mirror import Mirror
from ..transport import Transport
from .job import Job
from .plan import Verdict

# The proposer's clock may be ahead of the forge's.
_CLOCK_SLACK = timedelta(days=1)


class Landed(NamedTuple):
    #: None if the job's new issue is there, but the rest of it is still to write.
    verdict: Verdict | None
    issue: Issue | None = None


def find_landed(
    jobs: Sequence[Job], threads: Mapping[Ref, ThreadDetail], transport: Transport, mirror: Mirror
) -> dict[Job, Landed]:
    """The jobs whose markers are on the forge. An outsider's copy of one counts for nothing."""
    if not (jobs and (exported_at := jobs[0].plan.exported_at)):
        return {}
    repos = {s.repo for job in jobs for s in job.change.steps if isinstance(s, CreateIssue)}
    new = [issue for repo in repos for issue in transport.newest(repo, exported_at - _CLOCK_SLACK)]
    new.sort(key=lambda issue: issue.ref.number)
    landed = {}
    for job in jobs:
        thread = threads.get(job.change.ref) if job.change.ref else None
        if thread and (author := next(_commenters(job, thread), None)):
            landed[job] = Landed(Verdict("unchanged", f"{author} has written it already"))
        elif issue := next(_issues(job, new, mirror), None):
            sent = Verdict("unchanged", f"{issue.author.login} has sent it already: {issue.url}")
            # One that the forge stripped of its labels has not been delivered.
            whole = job.change.draft and has_label(issue.labels, MELANGE)
            landed[job] = Landed(sent if whole else None, issue)
    return landed


def _commenters(job: Job, thread: ThreadDetail) -> Iterator[str]:
    insiders = {reply.author for reply in thread.conversation if reply.side}
    for comment in thread.issue.comments if thread.issue else ():
        login = comment.author.login
        believed = comment.author.member or login in insiders or same_login(login, job.plan.login)
        if believed and _bears(comment.body, job, new_issue=False):
            yield login


def _issues(job: Job, new: Sequence[Issue], mirror: Mirror) -> Iterator[Issue]:
    for issue in new:
        if not _bears(issue.body, job, new_issue=True):
            continue
        believed = issue.author.member or same_login(issue.author.login, job.plan.login)
        if has_label(issue.labels, MELANGE):
            believed |= not mirror.keep([issue], clock.now())[issue.ref].outside
        if believed:
            yield issue


def _bears(text: str, job: Job, *, new_issue: bool) -> bool:
    return bears_step(text, job.plan.id, job.travelling_step(new_issue=new_issue))
