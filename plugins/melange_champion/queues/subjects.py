"""Threads and labelled issues, read alike."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from melange import NotFound, Ref, ThreadDetail
from melange.protocol import Issue, has_label, words_of

from ..verdicts import hash_of, mark_in
from .context import PassContext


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
            talk = [
                (r.words, r.side == "sender" and not r.bookkeeping)
                for r in self.thread.conversation
            ]
        else:
            talk = [
                (words_of(c), c.author.login == self.issue.author.login)
                for c in self.issue.comments
            ]
        # One login may speak for both sides, verdicts included.
        return [text for text, from_sender in talk if text and from_sender and not mark_in(text)]


def threads(context: PassContext) -> Iterator[Subject]:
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


def labelled(context: PassContext, label: str) -> list[Subject]:
    """The open issues with this label in the construct's own repository."""
    forge = context.client.transport
    if not label:
        return []
    # A thread is the inbox's business, whatever else it is labelled.
    issues = [
        i for i in forge.open_issues(context.repo, label) if not has_label(i.labels, "melange")
    ]
    issues.sort(key=lambda issue: issue.ref.number)
    return [
        Subject(issue, {i.ref: i.title for i in issues[:place] if i.author.member})
        for place, issue in enumerate(issues)
    ]


def afresh(context: PassContext, subject: Subject, present: Issue | None) -> Subject | None:
    """As the forge has it at `present`. None if it has left its queue."""
    if not subject.thread or present == subject.issue:
        return subject
    with suppress(NotFound):
        thread = context.client.thread(subject.issue.ref)
        if thread.received and thread.status == "open" and thread.issue:
            return subject._replace(issue=thread.issue, thread=thread)
    return None
