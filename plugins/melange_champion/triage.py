"""The queues of threads, proposals and epics."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from attrs import evolve

from melange import NotFound, Ref, ThreadDetail
from melange.protocol import TEXT_FIELDS, Issue, has_label, likeness, prose, words_of
from melange.steps import AddLabels, CreateLabel
from melange.transport import Pull

from .completeness import missing_parts
from .context import PassContext, triages, urgency
from .phases import missing_phases
from .text import quoted, said
from .verdicts import Item, Mark, Queue, comment_for, hash_of, mark_in, ruled, unjudged, writing

_TARGET = r"(?:(?:[\w.-]{1,100}/)?[\w.-]{1,100})?#\d{1,9}|https?://\S{1,300}?/\d{1,9}\b"
_NEXT_BULLET = r" ?\n{1,2} {0,3}[-*+] (?:\[.\] )?"
_DEPENDS = re.compile(
    r"(?P<denial>(?:\bnot|n['\u2019]t|\bno longer) )?"
    r"\b(?:depends? (?:up)?on|blocked (?:by|on)|waiting (?:on|for)|requires)[*_:]{0,3}"
    rf"(?P<list>(?:(?:,? and |,? |{_NEXT_BULLET})(?:PR |issue )?(?:{_TARGET})){{1,20}})",
    re.IGNORECASE,
)
_STILL_OPEN = "is still open"
_MERITS = {
    "inbox": "it is specific, and says all that its kind of message needs to",
    "epics": "its phases are in order, and each says when it is done",
}


class Subject(NamedTuple):
    """A thread, or else a plain issue."""

    issue: Issue
    #: The titles of the older ones in its queue.
    older: Mapping[Ref, str]
    thread: ThreadDetail | None = None

    @property
    def title(self) -> str:
        return (self.thread or self.issue).title

    @property
    def hash(self) -> str:
        return hash_of(self.issue.title, self.issue.body, *self.replies)

    @property
    def replies(self) -> list[str]:
        """The sender's own words."""
        if self.thread:
            replies = (reply for reply in self.thread.conversation if not reply.bookkeeping)
            texts = [reply.words for reply in replies if reply.side == "sender"]
        else:
            sender = self.issue.author.login
            texts = [words_of(each) for each in self.issue.comments if each.author.login == sender]
        # One login may speak for both sides, verdicts included.
        return [text for text in texts if text and not mark_in(text)]


def inbox(context: PassContext) -> Iterator[Item | None]:
    epic = context.settings.epic_label
    proposals = _labelled(context, context.settings.proposal_label)
    plain = [each for each in proposals if not has_label(each.issue.labels, epic)]
    return _judge_all(context, "inbox", [*_threads(context), *plain])


def epics(context: PassContext) -> Iterator[Item | None]:
    return _judge_all(context, "epics", _labelled(context, context.settings.epic_label))


def dependencies(own: Ref, texts: Iterable[str]) -> list[Ref]:
    """What the texts say that it waits for. A later denial takes one back."""
    found: dict[Ref, bool] = {}
    for text in texts:
        # An indented line counts, since it may go on with a list's item.
        for match in _DEPENDS.finditer(prose("\n".join(said(text)), quotes=True)):
            for written in re.findall(_TARGET, match["list"]):
                full = f"{own.repo}{written}" if written.startswith("#") else written
                if ref := Ref.parse(full, own.owner):
                    found[ref] = not match["denial"]
    return [ref for ref, stands in found.items() if stands and ref != own]


def _threads(context: PassContext) -> Iterator[Subject]:
    listing = context.client.inbox(all=True)
    if listing.failure:
        raise listing.failure
    context.notes += listing.warnings
    # An impostor's thread is no original: it could get the real one sent away as a duplicate.
    known = context.client.everything(finished_within=timedelta(0))
    active = [t for t in known if t.received and t.active and t.sender]
    active.sort(key=lambda thread: (thread.created_at, thread.number))
    for thread in listing:
        if thread.issue:
            place = (thread.created_at, thread.number)
            older = {t.ref: t.title for t in active if (t.created_at, t.number) < place}
            yield Subject(thread.issue, older, thread)


def _labelled(context: PassContext, label: str) -> list[Subject]:
    """The open issues with this label in the construct's own repository."""
    found = context.client.transport.open_issues(context.repo, label) if label else ()
    # A thread is the inbox's business, whatever else it is labelled.
    issues = sorted((i for i in found if not has_label(i.labels, "melange")), key=lambda i: i.ref)
    return [
        Subject(issue, {i.ref: i.title for i in issues[:place] if i.author.member})
        for place, issue in enumerate(issues)
    ]


def _judge_all(context: PassContext, queue: Queue, listed: list[Subject]) -> Iterator[Item | None]:
    due = [each for each in listed if _is_due(context, each)]
    due.sort(key=lambda each: urgency(each.issue, each.thread.impact if each.thread else None))
    # Threads are listed from the store, which may lag.
    refs = [subject.issue.ref for subject in due if subject.thread]
    present = context.client.transport.look(issues=refs).issues if refs else {}
    for each in due:
        yield context.judging(each.issue, queue, _judge, queue, each, present.get(each.issue.ref))


def _is_due(context: PassContext, subject: Subject) -> bool:
    issue = subject.issue
    promoted = not subject.thread and has_label(issue.labels, context.settings.ready_label)
    if promoted or not context.wants(issue.ref, issue.labels):
        return False
    # Unchanged text is not judged again, unless it was only waiting for something else.
    marks = context.marks(issue)
    return not marks or marks[-1].hash != subject.hash or marks[-1].verdict == "block"


def _afresh(context: PassContext, subject: Subject, present: Issue | None) -> Subject | None:
    """As the forge has it at `present`. None if it has left its queue."""
    if not subject.thread or present == subject.issue:
        return subject
    with suppress(NotFound):
        thread = context.client.thread(subject.issue.ref)
        if thread.received and thread.status == "open" and thread.issue:
            return subject._replace(issue=thread.issue, thread=thread)
    return None


def _judge(
    context: PassContext, queue: Queue, listed: Subject, present: Issue | None
) -> Item | None:
    if not ((subject := _afresh(context, listed, present)) and _is_due(context, subject)):
        return None
    issue, texts = subject.issue, [subject.issue.body, *subject.replies]
    item = evolve(unjudged(issue, queue, subject.hash), title=subject.title)
    marks, doubts = context.marks(issue), list(_doubts(context, subject))
    unmet = _unmet(context, dependencies(issue.ref, texts))
    waits = [f"it depends on {ref}, which {state}" for ref, state in unmet.items()]
    only_waits = set(unmet.values()) == {_STILL_OPEN}
    if only_waits and Mark("block", item.hash) in marks[-1:]:
        return None
    if login := context.unverified(issue, item.hash):
        reason = f"{login} may have judged it already, but their rights cannot be read"
        return ruled(item, "hold", reason)
    if doubts or (waits and not only_waits):
        item = ruled(item, "escalate", *doubts, *waits)
    elif waits:
        item = ruled(item, "block", *waits)
    elif not (missing := _missing(queue, subject)):
        merit = _MERITS[queue] + (", counting the sender's replies" if subject.replies else "")
        ready = AddLabels(item.ref, (context.settings.ready_label,))
        item = ruled(item, "promote", merit, first=[ready])
        item = context.second_opinion(item, {"text": "\n\n".join(texts)})
    elif (done := sum(mark.verdict == "revise" for mark in marks)) < context.settings.max_revisions:
        item = ruled(item, "revise", *missing)
    else:
        item = ruled(item, "escalate", f"it would need revision {done + 1}", *missing)
    return _on_thread(context, item, subject.thread) if subject.thread and item.change else item


def _missing(queue: Queue, subject: Subject) -> list[str]:
    thread, body, replies = subject.thread, subject.issue.body, subject.replies
    if queue == "epics":
        return missing_phases(body, replies)
    if not thread:
        return missing_parts(subject.title, [body], replies)
    fields = [f"# {name}\n{getattr(thread, name)}" for name in TEXT_FIELDS]
    texts = [*fields, thread.extra]
    return missing_parts(thread.title, texts, replies, thread.intent, thread.impact)


def _doubts(context: PassContext, subject: Subject) -> Iterator[str]:
    """Why it is not to be taken at its word."""
    author, thread = subject.issue.author, subject.thread
    if thread:
        outside = thread.outside
    else:
        outside = not (author.member or triages(author, context.roles(context.repo, [author])))
    if outside:
        yield f"its author, {author.login}, is outside the organisation"
    elif thread and not thread.sender:
        yield f"it claims to be from {quoted(thread.from_name)}, but is in another repository"
    for ref, title in subject.older.items():
        if likeness(subject.title, title) >= context.settings.duplicate_similarity:
            yield f"it is a likely duplicate of {ref}"
            break


def _unmet(context: PassContext, refs: Sequence[Ref]) -> dict[Ref, str]:
    """Those that are not done, each with how it stands."""
    if not refs:
        return {}
    seen = context.client.transport.look(issues=refs)
    pulls = context.pulls.pulls(seen.pulls) if context.pulls and seen.pulls else {}
    return {r: state for r in refs if (state := _state(pulls.get(r) or seen.issues.get(r)))}


def _state(needed: Issue | Pull | None) -> str | None:
    if not needed:
        return "cannot be read"
    if isinstance(needed, Pull):
        ended, done = needed.state != "open", needed.state == "merged"
    else:
        # Gitea keeps no reason for closing, so a thread's label has to tell.
        refused = any(has_label(needed.labels, f"status:{s}") for s in ("declined", "withdrawn"))
        ended = bool(needed.closed_at)
        done = not refused and needed.state_reason in (None, "completed")
    return _STILL_OPEN if not ended else None if done else "was closed unfinished"


def _on_thread(context: PassContext, item: Item, thread: ThreadDetail) -> Item:
    """Through the client's own verbs, so that the lifecycle holds and the sender is told."""
    verb = context.client.accept if item.verdict == "promote" else context.client.comment
    (change,) = verb(thread, comment_for(item)).changes
    if change.verdict:
        return ruled(item, "hold", change.verdict.reason)
    # The labels that are missing are worked out again for the plan as a whole.
    steps = (step for step in change.steps if not isinstance(step, CreateLabel))
    return writing(item, *steps, base=change)
