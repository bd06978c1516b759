"""The inbox, proposals and epics."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from attrs import evolve

from melange import Ref
from melange.protocol import TEXT_FIELDS, Issue, has_label
from melange.steps import AddLabels, CreateLabel
from melange.transport import Pull, Role

from ..item import Item, Queue, comment_for, commented, escalated, held, judged, writing
from ..rules import triage
from ..rules.completeness import missing_parts
from ..rules.markdown import quoted
from ..rules.order import urgency
from ..rules.phases import missing_phases
from .context import PassContext
from .second_opinion import second_opinion
from .subjects import Subject, afresh, labelled, threads

_MERITS = {
    "inbox": "it is specific, and says all that its kind of message needs to",
    "epics": "its phases are in order, and each says when it is done",
}


def inbox(context: PassContext) -> Iterator[Item]:
    epic = context.settings.epic_label
    proposals = labelled(context, context.settings.proposal_label)
    subjects = [*threads(context), *(s for s in proposals if not has_label(s.issue.labels, epic))]
    return _judge_all(context, "inbox", subjects)


def epics(context: PassContext) -> Iterator[Item]:
    return _judge_all(context, "epics", labelled(context, context.settings.epic_label))


def _judge_all(context: PassContext, queue: Queue, listed: Sequence[Subject]) -> Iterator[Item]:
    due = [each for each in listed if _is_due(context, each)]
    due.sort(key=lambda each: urgency(each.issue, each.thread.impact if each.thread else None))
    # Threads are listed from the store, which may lag.
    refs = [subject.issue.ref for subject in due if subject.thread]
    present = context.client.transport.look(issues=refs).issues if refs else {}

    def judge(subject: Subject) -> Item | None:
        fresh = afresh(context, subject, present.get(subject.issue.ref))
        return _judge(context, queue, fresh) if fresh and _is_due(context, fresh) else None

    for subject in due:
        yield from context.judging(subject.issue, queue, partial(judge, subject))


def _is_due(context: PassContext, subject: Subject) -> bool:
    issue = subject.issue
    promoted = not subject.thread and has_label(issue.labels, context.settings.ready_label)
    if promoted or not context.wants(issue.ref, issue.labels):
        return False
    return triage.is_due(subject.hash, context.marks(issue))


def _judge(context: PassContext, queue: Queue, subject: Subject) -> Item | None:
    issue, texts = subject.issue, [subject.issue.body, *subject.replies]
    marks, threshold = context.marks(issue), context.settings.duplicate_similarity
    case = triage.Case(
        hash=subject.hash,
        earlier=marks,
        suspicion=_suspicion(context, subject),
        duplicate_of=triage.likely_original(subject.title, subject.older, threshold),
        dependencies=_states(context, triage.dependencies(issue.ref, texts)),
        missing=_missing(queue, subject),
        merit=_MERITS[queue] + (", counting the sender's replies" if subject.replies else ""),
    )
    if not (decided := triage.decide(case, context.settings.max_revisions)):
        return None
    item = evolve(judged(issue, queue, decided, case.hash), title=subject.title)
    if login := context.unverified(issue, case.hash):
        return held(item, f"{login} may have judged it already, but their rights cannot be read")
    whole = {"text": "\n\n".join(texts)}
    if item.verdict == "promote" and (doubt := second_opinion(context, item, whole)):
        item = escalated(item, doubt.reason) if doubt.given else held(item, doubt.reason)
    return item if item.verdict == "hold" else _with_steps(context, item, subject)


def _missing(queue: Queue, subject: Subject) -> list[str]:
    thread, body, replies = subject.thread, subject.issue.body, subject.replies
    if queue == "epics":
        return missing_phases(body, replies)
    if not thread:
        return missing_parts(subject.title, [body], replies)
    fields = [f"# {name}\n{getattr(thread, name)}" for name in TEXT_FIELDS]
    texts = [*fields, thread.extra]
    return missing_parts(thread.title, texts, replies, thread.intent, thread.impact)


def _suspicion(context: PassContext, subject: Subject) -> str | None:
    author, thread = subject.issue.author, subject.thread
    if thread:
        outside = thread.outside
    else:
        roles = {} if author.member else context.roles(context.repo, [author])
        outside = not author.member and roles.get(author.login.lower(), Role.NONE) < Role.TRIAGE
    if outside:
        return f"its author, {author.login}, is outside the organisation"
    if thread and not thread.sender:
        return f"it claims to be from {quoted(thread.from_name)}, but is in another repository"
    return None


def _states(context: PassContext, refs: Sequence[Ref]) -> dict[Ref, triage.State]:
    if not refs:
        return {}
    seen = context.client.transport.look(issues=refs)
    pulls = context.pulls.pulls(seen.pulls) if context.pulls and seen.pulls else {}
    return {ref: _state(pulls.get(ref) or seen.issues.get(ref)) for ref in refs}


def _state(needed: Issue | Pull | None) -> triage.State:
    if not needed:
        return "cannot be read"
    if isinstance(needed, Pull):
        ended, done = needed.state != "open", needed.state == "merged"
    else:
        # Gitea keeps no reason for closing, so a thread's label has to tell.
        refused = any(has_label(needed.labels, f"status:{s}") for s in ("declined", "withdrawn"))
        ended = bool(needed.closed_at)
        done = not refused and needed.state_reason in (None, "completed")
    return "is still open" if not ended else "is done" if done else "was closed unfinished"


def _with_steps(context: PassContext, item: Item, subject: Subject) -> Item:
    promoted = item.verdict == "promote"
    if not subject.thread:
        ready = AddLabels(item.ref, (context.settings.ready_label,))
        return commented(item, ready) if promoted else commented(item)
    # Through the client's own verbs, so that the lifecycle holds and the sender is told.
    verb = context.client.accept if promoted else context.client.comment
    (change,) = verb(subject.thread, comment_for(item)).changes
    if change.verdict:
        return held(item, change.verdict.reason)
    # The labels that are missing are worked out again for the plan as a whole.
    steps = (step for step in change.steps if not isinstance(step, CreateLabel))
    return writing(item, *steps, base=change)
