"""Is it written already? An issue or a comment is, if its marker is on the forge.

That settles a lost reply, and a file that was approved on another machine.
"""

from __future__ import annotations

from datetime import datetime, timedelta

from .. import clock
from ..protocol import Comment, Issue, ThreadDetail
from ..protocol.issue import same_login
from ..protocol.labels import MELANGE, has_label
from ..protocol.marker import bears_step
from ..steps import CreateIssue
from ..store.mirror import Mirror
from ..transport import Transport
from .change import Verdict
from .plan import Plan
from .task import Task, shared_number

# The time may come from a proposer or a proxy whose clock is wrong, even by a time zone.
_CLOCK_SLACK = timedelta(days=1)


class Search:
    """One look for some tasks' posts, which were written after `since` if at all.

    Anyone can copy a marker, so it counts only from the login that applies the plan. A file may
    be approved by any insider.
    """

    def __init__(self, transport: Transport, mirror: Mirror, since: datetime) -> None:
        self._transport = transport
        self._mirror = mirror
        self._since = since - _CLOCK_SLACK
        self._newest: dict[str, list[Issue]] = {}

    def issue(self, plan: Plan, number: int, repo: str) -> Issue | None:
        if repo not in self._newest:
            found = self._transport.newest(repo, self._since)
            self._newest[repo] = sorted(found, key=lambda issue: issue.ref.number)
        marked = (each for each in self._newest[repo] if bears_step(each.body, plan.id, number))
        return next((each for each in marked if self._believes(each, plan, None)), None)

    def comment(
        self, plan: Plan, number: int, issue: Issue | None, thread: ThreadDetail | None
    ) -> Comment | None:
        comments = issue.comments if issue else ()
        marked = (each for each in comments if bears_step(each.body, plan.id, number))
        return next((each for each in marked if self._believes(each, plan, thread)), None)

    def elsewhere(self, task: Task, thread: ThreadDetail | None) -> Verdict | Issue | None:
        """For a file's change: that all of it was written, or the issue with which it was begun."""
        plan, place = task.plan, task.index
        posted = shared_number(place, new_issue=False)
        if thread and (comment := self.comment(plan, posted, thread.issue, thread)):
            return Verdict("unchanged", f"{comment.author.login} has written it already")
        for step in (step for step in task.change.steps if isinstance(step, CreateIssue)):
            issue = self.issue(plan, shared_number(place, new_issue=True), step.repo)
            # One that the forge stripped of its labels has not been delivered.
            if issue and task.change.draft and has_label(issue.labels, MELANGE):
                self._mirror.keep([issue], clock.now())
                return Verdict(
                    "unchanged", f"{issue.author.login} has sent it already: {issue.url}"
                )
            return issue
        return None

    def _believes(self, post: Issue | Comment, plan: Plan, thread: ThreadDetail | None) -> bool:
        author = post.author
        if (own := same_login(author.login, plan.login)) or not plan.exported_at:
            return own
        if isinstance(post, Issue) and has_label(post.labels, MELANGE):
            return not self._mirror.keep([post], clock.now())[post.ref].outside
        replies = thread.conversation if thread else ()
        return author.member or any(each.side and each.author == author.login for each in replies)
