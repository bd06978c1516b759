"""The inbox, proposals and epics."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attrs import evolve

from melange import Ref
from melange.protocol import TEXT_FIELDS
from melange.steps import AddLabels, CreateLabel
from melange.transport import Role

from ..item import Item, Queue, comment_for, commented, escalated, held, judged, writing
from ..rules import triage
from ..rules.completeness import missing_parts
from ..rules.phases import missing_phases
from ..rules.text import quoted
from ..verdicts import Mark, carries
from .evaluation import Evaluation
from .opinion import second_opinion
from .subjects import Subject, afresh, labelled, threads

_MERITS = {
    "inbox": "the problem, the evidence, the request and the reason for its impact are all there",
    "epics": "its phases are in order, and each says when it is done",
}


def inbox(evaluation: Evaluation) -> Iterator[Item]:
    epic = evaluation.settings.epic_label
    proposals = labelled(evaluation, evaluation.settings.proposal_label)
    subjects = [*threads(evaluation), *(s for s in proposals if not carries(s.issue.labels, epic))]
    return _judge_all(evaluation, "inbox", subjects)


def epics(evaluation: Evaluation) -> Iterator[Item]:
    return _judge_all(evaluation, "epics", labelled(evaluation, evaluation.settings.epic_label))


def _judge_all(evaluation: Evaluation, queue: Queue, listed: Sequence[Subject]) -> Iterator[Item]:
    due = afresh(evaluation, [subject for subject in listed if _is_due(evaluation, subject)])
    for subject in sorted(due, key=lambda subject: subject.urgency):
        if _is_due(evaluation, subject) and (item := _judge(evaluation, queue, subject)):
            yield item


def _is_due(evaluation: Evaluation, subject: Subject) -> bool:
    issue = subject.issue
    promoted = not subject.thread and carries(issue.labels, evaluation.settings.ready_label)
    if promoted or not evaluation.wants(issue.ref, issue.labels):
        return False
    return triage.is_due(subject.hash, evaluation.marks(issue))


def _judge(evaluation: Evaluation, queue: Queue, subject: Subject) -> Item | None:
    issue, texts = subject.issue, [subject.issue.body, *subject.replies()]
    marks, threshold = evaluation.marks(issue), evaluation.settings.duplicate_similarity
    case = triage.Case(
        hash=subject.hash,
        earlier=marks,
        suspicion=_suspicion(evaluation, subject),
        duplicate_of=triage.likely_original(subject.title, subject.older, threshold),
        dependencies=_states(evaluation, triage.dependencies(issue.ref, texts)),
        missing=_missing(queue, subject, marks),
        merit=_MERITS[queue] + (", counting the sender's replies" if subject.replies() else ""),
    )
    if not (decided := triage.decide(case, evaluation.settings.max_revisions)):
        return None
    item = evolve(judged(issue, queue, decided, case.hash), title=subject.title)
    if login := evaluation.unverified(issue, case.hash):
        return held(item, f"{login} may have judged it already, but their rights cannot be read")
    whole = {"text": "\n\n".join(texts)}
    if item.verdict == "promote" and (doubt := second_opinion(evaluation, item, whole)):
        item = escalated(item, doubt.reason) if doubt.given else held(item, doubt.reason)
    return item if item.verdict == "hold" else _with_steps(evaluation, item, subject)


def _missing(queue: Queue, subject: Subject, marks: Sequence[Mark]) -> list[str]:
    thread, replies = subject.thread, subject.replies()
    if queue == "epics":
        return missing_phases(subject.issue.body, replies)
    asked = next((mark for mark in reversed(marks) if mark.verdict == "revise"), None)
    before = subject.replies(until=asked)
    fields = {name: getattr(thread, name) for name in TEXT_FIELDS} if thread else {}
    body = thread.extra if thread else subject.issue.body
    return missing_parts(fields, body, before, replies[len(before) :])


def _suspicion(evaluation: Evaluation, subject: Subject) -> str | None:
    author, thread = subject.issue.author, subject.thread
    if thread:
        outside = thread.outside
    else:
        roles = {} if author.member else evaluation.roles(evaluation.repo, [author])
        outside = not author.member and roles.get(author.login.lower(), Role.NONE) < Role.TRIAGE
    if outside:
        return f"its author, {author.login}, is outside the organisation"
    if thread and not thread.sender:
        return f"it claims to be from {quoted(thread.from_name)}, but is in another repository"
    return None


def _states(evaluation: Evaluation, refs: Sequence[Ref]) -> dict[Ref, triage.State]:
    if not refs:
        return {}
    seen = evaluation.client.transport.look(issues=refs)
    found = {**seen.issues, **seen.pulls}
    return {
        ref: "unreadable" if ref not in found else "closed" if found[ref].closed_at else "open"
        for ref in refs
    }


def _with_steps(evaluation: Evaluation, item: Item, subject: Subject) -> Item:
    promoted = item.verdict == "promote"
    if not subject.thread:
        ready = AddLabels(item.ref, (evaluation.settings.ready_label,))
        return commented(item, ready) if promoted else commented(item)
    # Through the client's own verbs, so that the lifecycle holds and the sender is told.
    verb = evaluation.client.accept if promoted else evaluation.client.comment
    (change,) = verb(subject.thread, comment_for(item)).changes
    if change.verdict:
        return held(item, change.verdict.reason)
    # The labels that are missing are worked out again for the plan as a whole.
    steps = (step for step in change.steps if not isinstance(step, CreateLabel))
    return writing(item, *steps, base=change)
