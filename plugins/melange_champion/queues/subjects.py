"""Threads and labelled issues, read alike."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from melange import NotFound, Ref, ThreadDetail
from melange.protocol import Issue
from melange.transport import IssueQueues

from ..rules.order import urgency
from ..verdicts import Mark, carries, hash_of, mark_in
from .evaluation import Evaluation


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
    def urgency(self) -> tuple[int, datetime, int]:
        return urgency(self.issue, self.thread.impact if self.thread else None)

    @property
    def hash(self) -> str:
        return hash_of(self.issue.title, self.issue.body, *self.replies())

    def replies(self, until: Mark | None = None) -> list[str]:
        """The sender's own words: all of them, or those before a verdict."""
        if self.thread:
            talk = [
                (r.text, r.side == "sender" and not r.bookkeeping) for r in self.thread.conversation
            ]
        else:
            talk = [
                (c.body, c.author.login == self.issue.author.login) for c in self.issue.comments
            ]
        earlier = takewhile(lambda each: not until or mark_in(each[0]) != until, talk)
        # One login may speak for both sides, verdicts included.
        return [text for text, from_sender in earlier if from_sender and not mark_in(text)]


def threads(evaluation: Evaluation) -> Iterator[Subject]:
    listing = evaluation.client.inbox(all=True)
    if listing.failure:
        raise listing.failure
    evaluation.notes += listing.warnings
    # An impostor's thread is no original: it could get the real one sent away as a duplicate.
    active = [t for t in evaluation.client.everything() if t.received and t.active and t.sender]
    active.sort(key=lambda thread: (thread.created_at, thread.number))
    for thread in listing:
        if thread.issue:
            place = (thread.created_at, thread.number)
            older = {t.ref: t.title for t in active if (t.created_at, t.number) < place}
            yield Subject(thread.issue, older, thread)


def labelled(evaluation: Evaluation, label: str) -> list[Subject]:
    """The open issues with this label in the construct's own repository."""
    forge = evaluation.client.transport
    if not label:
        return []
    if not isinstance(forge, IssueQueues):
        evaluation.notes.append(f"This forge cannot list the issues with the label {label}")
        return []
    # A thread is the inbox's business, whatever else it is labelled.
    issues = [
        i for i in forge.open_issues(evaluation.repo, label) if not carries(i.labels, "melange")
    ]
    issues.sort(key=lambda issue: issue.ref.number)
    return [
        Subject(issue, {i.ref: i.title for i in issues[:place] if i.author.member})
        for place, issue in enumerate(issues)
    ]


def afresh(evaluation: Evaluation, subjects: Sequence[Subject]) -> Iterator[Subject]:
    """Those that are still in their queue. Threads are listed from the store, which may lag."""
    refs = [subject.issue.ref for subject in subjects if subject.thread]
    present = evaluation.client.transport.look(issues=refs).issues if refs else {}
    for subject in subjects:
        ref = subject.issue.ref
        if not subject.thread or present.get(ref) == subject.issue:
            yield subject
            continue
        with suppress(NotFound):
            thread = evaluation.client.thread(ref)
            if thread.received and thread.status == "open" and thread.issue:
                yield subject._replace(issue=thread.issue, thread=thread)
