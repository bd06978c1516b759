"""Is it written already? It is if its marker or its key is on the forge.

That settles a lost reply, a file that was approved on another machine, and a repeated send.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from typing import NamedTuple, TypeVar

from .. import clock
from ..protocol import Comment, Draft, Issue, Ref, ThreadDetail
from ..protocol.labels import MELANGE, has_label
from ..protocol.marker import bears_step
from ..protocol.refs import same_login
from ..protocol.undoing import name_of
from ..steps import CreateIssue, PostComment
from ..store.mirror import Mirror, View
from ..transport import Transport, Written
from .change import Verdict, thread_of
from .plan import Plan
from .task import Task, shared_number

# The time may come from a proposer or a proxy whose clock is wrong, even by a time zone.
_CLOCK_SLACK = timedelta(days=1)
_STANDING = ("status:open", "status:accepted", "status:declined")
_ENDED = ("status:resolved", "status:verified", "status:withdrawn", "status:reopened")

_Post = TypeVar("_Post", Issue, Comment)


class Search:
    """One look for some tasks' posts, which were written after `since` if at all.

    Anyone can copy a marker, so it counts only from the login that applies the plan. A file may
    be approved by any insider.
    """

    def __init__(self, transport: Transport, mirror: Mirror, since: datetime) -> None:
        self._mirror = mirror
        self._newest = cache(
            lambda repo: sorted(
                transport.newest(repo, since - _CLOCK_SLACK), key=lambda issue: issue.ref.number
            )
        )

    def lost_post(self, task: Task, number: int, view: View) -> Written | None:
        """The step's end, if it took effect though its reply was lost."""
        step, marked, seen = task.steps[number], task.marked_as(number), view.snapshot
        if not isinstance(step, PostComment):
            issue = self._find(self._newest(step.repo), task.plan, marked, None)
            return Written("done", issue=issue) if issue else None
        if why := seen.why_unread(step.issue):
            task.stuck = f"the comment may or may not be there, as {why}"
        issue = seen.issues.get(step.issue) or seen.pulls.get(step.issue)
        comments, thread = issue.comments if issue else (), view.threads.get(step.issue)
        return Written("done") if self._find(comments, task.plan, marked, thread) else None

    def elsewhere(
        self, plan: Plan, place: int, threads: Mapping[Ref, ThreadDetail]
    ) -> Verdict | Issue | None:
        """For a file's change: that all of it was written, or the issue with which it was begun."""
        thread = thread_of(change := plan.changes[place], threads)
        comments = thread.issue.comments if thread and thread.issue else ()
        if comment := self._find(comments, plan, shared_number(place, new_issue=False), thread):
            return Verdict("unchanged", f"{comment.author.login} has written it already")
        if not (step := next((s for s in change.steps if isinstance(s, CreateIssue)), None)):
            return None
        number = shared_number(place, new_issue=True)
        issue = self._find(self._newest(step.repo), plan, number, None)
        # One that the forge stripped of its labels has not been delivered.
        if issue and change.draft and has_label(issue.labels, MELANGE):
            self._mirror.keep([issue], clock.now())
            return Verdict("unchanged", f"{issue.author.login} has sent it already: {issue.url}")
        return issue

    def _find(
        self, posts: Iterable[_Post], plan: Plan, number: int, thread: ThreadDetail | None
    ) -> _Post | None:
        marked = (each for each in posts if bears_step(each.body, plan.id, number))
        return next((each for each in marked if self._believes(each, plan, thread)), None)

    def _believes(self, post: Issue | Comment, plan: Plan, thread: ThreadDetail | None) -> bool:
        author = post.author
        if (own := same_login(author.login, plan.login)) or not plan.exported_at:
            return own
        if isinstance(post, Issue) and has_label(post.labels, MELANGE):
            return not self._mirror.keep([post], clock.now())[post.ref].outside
        replies = thread.conversation if thread else ()
        return author.member or any(each.side and each.author == author.login for each in replies)


def written_as(task: Task, thread: ThreadDetail | None) -> list[str]:
    """What an undo calls a task's changes, of which the labels alone may stand."""
    before, after = task.change.assumes, task.change.leaves
    since = min(record.forge_time for record in task.records.values()).replace(microsecond=0)
    later = [each for each in (thread.happenings[1:] if thread else ()) if each.at >= since]
    names = []
    for name in ("status", "to", "impact", "blocked") if before and after else ():
        if (value := getattr(after, name)) != getattr(before, name):
            first = next((each for each in later if each.effect.get(name) == value), None)
            if first and not first.plan and same_login(first.actor, task.plan.login):
                names.append(name_of(first))
    has_comment = any(each.plan == task.plan.id for each in later)
    return [*names, task.plan.id] if has_comment or not names else names


class Earlier(NamedTuple):
    thread: ThreadDetail
    #: Why another is needless. None if this one has ended, so that a new one links it.
    verdict: Verdict | None


def earlier_sends(
    drafts: Sequence[Draft], mirror: Mirror, *, again: bool = False
) -> dict[str, Earlier]:
    """By addressee, for drafts with one key. A thread counts for whom it was first sent to."""
    if not (key := drafts[0].key):
        return {}
    sent = partial(mirror.sent_under, key, again=again)
    if announced := drafts[0].announced:
        own = mirror.identity.construct(mirror.identity.name)
        threads = sent(tuple(f"from:{n}" for n in (own.name, *own.formerly)))
    else:
        threads = [t for t in sent(_STANDING, _ENDED) if _first_to(t) == drafts[0].to]
    # For each, the newest that stands, or else the newest.
    found = {_first_to(t): Earlier(t, _verdict(t) if announced else None) for t in threads}
    if not announced and (last := next((t for t in threads[::-1] if _stands(t, mirror)), None)):
        found[drafts[0].to] = Earlier(last, _verdict(last))
    return found


def leave_what_was_sent(tasks: Iterable[Task], mirror: Mirror) -> None:
    """End each send whose key has been used since it was planned."""
    keyed: dict[object, list[tuple[Task, Draft]]] = {}
    for task in tasks:
        if (draft := task.change.draft) and draft.key and task.running and not task.created:
            keyed.setdefault(draft.key if draft.announced else task, []).append((task, draft))
    for alike in keyed.values():
        found = earlier_sends([draft for _, draft in alike], mirror, again=True)
        for task, draft in alike:
            if (earlier := found.get(draft.to)) and earlier.verdict:
                task.verdict, task.inherited = earlier.verdict, earlier.thread.ref


def _first_to(thread: ThreadDetail) -> str:
    return str(thread.happenings[0].effect["to"])


def _verdict(earlier: ThreadDetail) -> Verdict:
    state = f"a duplicate of {earlier.duplicate_of}" if earlier.duplicate_of else earlier.status
    first = _first_to(earlier)
    state += f", now with {earlier.to}" if earlier.to != first else ""
    return Verdict("unchanged", f"already sent to {first} under that key, and {state}")


def _stands(thread: ThreadDetail, mirror: Mirror) -> bool:
    """Whether it is active or declined, or the thread that carries it on is."""
    if thread.continues_in:
        thread = mirror.look([thread.ref]).threads.get(thread.ref, thread)
        end = mirror.original_of(thread)
        thread = end if end and end.status != "withdrawn" else thread
    return thread.active or thread.status == "declined"
