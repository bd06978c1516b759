"""Whether a thread is as a plan assumed it before a write, and as it meant it after."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import evolve

import melange

from ..protocol import Identity, Issue, Ref, Standstill, Thread, ThreadDetail, transition
from ..protocol.labels import ACTIVE, MELANGE, STATUSES, family_of, has_label
from ..protocol.marker import bears_step
from ..protocol.ties import tracking_tie
from ..steps import AddLabels, CreateIssue, Merge, PostComment, RemoveLabels
from ..store.mirror import View
from ..transport import Snapshot, Transport
from .approval import unseen
from .change import Change, State, Verdict, is_blocked, moves
from .plan import Plan
from .receivers import past
from .rights import TO_PUBLISH, exposure_by, obstacle
from .task import Task


def check(
    task: Task, on_thread: Sequence[Task], view: View, transport: Transport, identity: Identity
) -> None:
    """Stop a task that must not go on. `on_thread` holds all the plan's tasks on its thread."""
    change, ref = task.change, task.change.ref
    if ref and change.assumes:
        _check_thread(task, ref, on_thread, view)
    judged = ref and change.as_seen and task.running and not _under_way(task, view.snapshot)
    if ref and judged and _sighting(ref, view.snapshot, transport) != change.as_seen:
        task.verdict = Verdict("skipped", "it has changed since it was judged")
    guarded = task.running and not (change.publish or task.created)
    if guarded and (reason := exposure_by(change, view.snapshot)):
        task.verdict = Verdict("refused", f"{reason} now. Plan it again: {TO_PUBLISH}")
    if task.running and (reason := obstacle(list(task.left.values()), view.snapshot)):
        if task.begun:
            task.stuck = f"half written: {reason}"
        else:
            task.verdict = Verdict("refused", reason)
    # A plan may wait for longer than its deadline.
    asked = task.running and not task.begun and (change.draft or change.move)
    if asked and (reason := past(asked.deadline, (change.leaves or asked).to, identity)):
        task.verdict = Verdict("refused", f"{reason}. Plan it again with a later one")


def _check_thread(task: Task, ref: Ref, on_thread: Sequence[Task], view: View) -> None:
    change = task.change
    if not (thread := view.threads.get(ref)):
        verdict = absence(ref, view.snapshot)
        if task.begun and view.snapshot.why_unread(ref):
            task.stuck = f"half written: {verdict.reason}"
        else:
            task.verdict = verdict
    elif repeat := None if task.begun else _repeat(change, thread, task.plan.login):
        task.verdict = repeat
    elif reason := _interference(task, on_thread, thread):
        task.verdict = Verdict("skipped", f"written in part; {reason}" if task.landed else reason)
    elif not task.begun and (
        reason := _tie_overtaken(change, thread, view) or _passed_over(change, thread, task.plan)
    ):
        task.verdict = Verdict("skipped", reason)


def confirm(task: Task, thread: ThreadDetail | None) -> None:
    """Give a written task its verdict, from what was read back: a forge can say yes and do less."""
    own = next((r for r in thread.conversation if r.plan == task.plan.id), None) if thread else None
    if task.created and not task.new_issue:
        task.verdict = Verdict(
            "skipped", f"{task.created} was created, but has been moved or deleted"
        )
    elif task.new_issue and (lost := dropped_labels(task)):
        task.stuck = (
            f"undelivered: {task.new_issue.url} was created without its labels. "
            f"Someone with the write role must add {', '.join(lost.labels)}"
        )
    elif thread and _lost_to_another(task, thread) and _lags(task, thread):
        task.stuck = "written, but the forge does not show it yet"
    elif own and own.objection and task.change.action != "comment":
        task.verdict = Verdict("skipped", f"its comment was posted, but {own.objection}")
    elif thread and (instead := _lost_to_another(task, thread)):
        task.verdict = Verdict("skipped", f"written, but another change won: {instead}")
    else:
        alone = own and own.unlabelled
        task.verdict = Verdict("applied", "by a comment alone; labels follow" if alone else "")


def _repeat(change: Change, thread: ThreadDetail, login: str) -> Verdict | None:
    """Another machine may have posted its key meanwhile."""
    result = transition(thread, change.move, login) if change.move and change.move.key else None
    return Verdict(result.outcome, result.reason) if isinstance(result, Standstill) else None


def _interference(task: Task, on_thread: Sequence[Task], thread: ThreadDetail) -> str | None:
    """What others did to the thread. The plan's own effects on it are no reason to stop."""
    begun = [other for other in on_thread if other.begun]
    # At most one of a plan's changes moves a thread.
    own = next((other for other in begun if moves(other.change)), task if task.begun else None)
    # A first step whose reply was lost looks just like someone else's making the same move.
    if own and (own.landed or not finished_by_others(own.change, thread)):
        return overtaken(own.change, thread)
    return departure(task.change.assumes, thread) if task.change.assumes else None


def _tie_overtaken(change: Change, thread: ThreadDetail, view: View) -> str | None:
    """Why it must not open a tracking issue, or follow its original, after all."""
    if change.done_in and tracking_tie(view.snapshot.issues.get(change.done_in)) != "ended":
        return f"its tracking issue, {change.done_in}, is no longer done"
    if change.move and change.move.track and thread.tracked_in and thread.tie != "unreadable":
        return f"it was tracked in {thread.tracked_in} meanwhile"
    if not (change.move and change.move.of):
        return None
    original = view.threads.get(change.move.of)
    if not original or not original.received:
        return f"its original, {change.move.of}, has gone, or was addressed elsewhere"
    return None if original.active else f"its original became {original.status} meanwhile"


def _passed_over(change: Change, thread: ThreadDetail, plan: Plan) -> str | None:
    """Ending a thread would put a new reply in no inbox. An outsider cannot hold it up."""
    ends = change.leaves and moves(change) and change.leaves.status not in ACTIVE
    who = dict.fromkeys(reply.author for reply in unseen(change, thread, plan) if reply.side)
    if not (ends and who):
        return None
    return f"{', '.join(who)} replied meanwhile. Read it with `melange show {thread.id}`"


def _under_way(task: Task, snapshot: Snapshot) -> bool:
    """As `begun`, but a merge whose reply was lost did not happen if its pull request is open."""
    step = next(iter(task.left.values()), None)
    pull = snapshot.pulls.get(step.pull) if isinstance(step, Merge) else None
    return task.landed if pull and not pull.closed_at else task.begun


def _sighting(ref: Ref, snapshot: Snapshot, transport: Transport) -> str | None:
    if ref in snapshot.pulls and (forge := transport.pull_requests):
        return melange.transport.sighting(detail) if (detail := forge.pull_detail(ref)) else None
    return melange.transport.sighting(snapshot.issues[ref]) if ref in snapshot.issues else None


def dropped_labels(task: Task) -> AddLabels | None:
    """The step that would give a task's new issue the labels that it was to be created with."""
    issue = task.new_issue
    # Its status and addressee may have moved on since, if it did arrive.
    if not issue or (has_label(issue.labels, MELANGE) and issue.comments):
        return None
    wanted = [name for s in task.change.steps if isinstance(s, CreateIssue) for name in s.labels]
    dropped = tuple(name for name in wanted if not has_label(issue.labels, name))
    return AddLabels(issue.ref, dropped) if dropped else None


def _lags(task: Task, thread: ThreadDetail) -> bool:
    """Whether the thread reads as it did before the task, without even its comment."""
    comments = thread.issue.comments if thread.issue else ()
    posted = [task.marked_as(n) for n, step in task.steps.items() if isinstance(step, PostComment)]
    shown = any(bears_step(each.body, task.plan.id, n) for n in posted for each in comments)
    before = task.change.assumes
    return bool(posted and before and not shown and not departure(before, thread))


def _lost_to_another(task: Task, thread: ThreadDetail) -> str | None:
    """How the thread reads instead, if something that the task changed does not show."""
    if not (meant := task.change.leaves):
        return None
    standing = meant if moves(task.change) else thread
    changed = evolve(meant, status=standing.status, to=standing.to, text_hash=None, lacks=None)
    return departure(changed, thread)


def absence(ref: Ref, snapshot: Snapshot) -> Verdict:
    """Why a look found no thread at this reference."""
    if (issue := snapshot.issues.get(ref)) and has_label(issue.labels, MELANGE):
        where = f"{issue.ref.repo} is outside the organisation"
        return Verdict("refused", f"{where}, where only a named construct's threads to us count")
    if issue:
        return Verdict("refused", "it has no `melange` label, so it is not a thread")
    if why := snapshot.why_unread(ref):
        return Verdict("refused", why)
    return Verdict("skipped", "not found: it was moved or deleted, or never existed")


def departure(assumed: State, thread: Thread) -> str | None:
    """How someone else has changed the thread, if they have."""
    if thread.status != assumed.status:
        return f"it became {thread.status} meanwhile"
    if thread.to != assumed.to:
        return f"it was addressed to {thread.to} meanwhile"
    if assumed.impact not in (None, thread.impact or ""):
        return f"its impact became {thread.impact or 'unknown'} meanwhile"
    if assumed.blocked not in (None, is_blocked(thread)):
        return f"it was {'unblocked' if assumed.blocked else 'blocked'} meanwhile"
    if assumed.owner not in (None, thread.owner or ""):
        return f"it went to {thread.owner or 'nobody'} meanwhile"
    if assumed.deadline not in (None, str(thread.deadline or "")):
        return f"its deadline became {thread.deadline} meanwhile"
    if assumed.text_hash and thread.text_hash != assumed.text_hash:
        return "its text was edited meanwhile"
    issue = thread.issue if isinstance(thread, ThreadDetail) else None
    if assumed.lacks and issue and has_label(issue.labels, assumed.lacks):
        return f"it was labelled {assumed.lacks} meanwhile"
    return None


def overtaken(change: Change, thread: ThreadDetail) -> str | None:
    """As `departure`, for a change that is half written and whose own effects show.

    An edit no longer stops it: half a transition is worse than a late answer.
    """
    if not (change.assumes and change.leaves and thread.issue):
        return None
    if thread.to not in (change.assumes.to, change.leaves.to):
        return f"it was addressed to {thread.to} meanwhile"
    impacts = (change.assumes.impact, change.leaves.impact)
    if change.leaves.impact and (thread.impact or "") not in impacts:
        return f"its impact became {thread.impact or 'unknown'} meanwhile"
    own = {change.assumes.status, change.leaves.status}
    closed_on_it = own <= set(ACTIVE) and not thread.active
    if closed_on_it or thread.status in _status_labels(thread.issue) - own - _removed(change):
        return f"it became {thread.status} meanwhile"
    return None


def finished_by_others(change: Change, thread: ThreadDetail) -> bool:
    """Whether the status that this change has not removed yet has gone all the same."""
    old = _removed(change) & set(STATUSES)
    return bool(old and thread.issue and not old & _status_labels(thread.issue))


def _status_labels(issue: Issue) -> set[str]:
    return set(family_of(issue.labels, "status").values()) & set(STATUSES)


def _removed(change: Change) -> set[str]:
    labels = [name for s in change.steps if isinstance(s, RemoveLabels) for name in s.labels]
    return set(family_of(labels, "status").values())
