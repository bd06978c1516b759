"""A thread in full: its text, its conversation and its history."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from attrs import Factory, field, frozen

from .body import TEXT_FIELDS
from .issue import Issue
from .refs import Ref
from .resolution import Link
from .thread import EventKind, Side, Thread, timestamp


@frozen(kw_only=True)
class Reply:
    """A comment in a thread."""

    #: The login that wrote it.
    author: str
    #: Whom it speaks for. None for an outsider, whose words are no answer.
    side: Side | None
    #: Its text, without the marker.
    text: str
    #: When it was posted.
    created_at: datetime
    #: Whether it only keeps the record, as a bare accept does, and so is no reply.
    bookkeeping: bool = False
    #: Whether a maintainer hid it. It then has no text, and counts for nothing.
    hidden: bool = False
    #: The writer's own words: all of `text`, but for an e-mail's earlier mail and signature.
    words: str = field(default=Factory(lambda reply: reply.text, takes_self=True), repr=False)
    #: The id of the plan that wrote it, if Melange did.
    plan: str | None = field(default=None, eq=False, repr=False)
    #: The action that its marker names, or the typed command that counted.
    action: str | None = field(default=None, eq=False, repr=False)
    #: Whether it is an action by itself, which its labels follow later.
    unlabelled: bool = field(default=False, repr=False)
    #: For one that asks for an action in vain, `did not count: WHY` or `is unconfirmed: WHY`.
    objection: str = field(default="", repr=False)
    #: The tracking issue or the original that its action names.
    tied_to: Ref | None = field(default=None, repr=False)
    #: The construct that its author spoke for then, if any.
    construct: str | None = field(default=None, repr=False)
    #: The construct that its marker names, which anyone can claim.
    signed_as: str | None = field(default=None, eq=False, repr=False)
    #: That construct's own name for it, by which it is posted only once.
    key: str | None = field(default=None, repr=False)


def is_answer(reply: Reply) -> bool:
    """Whether it passes the turn: someone who belongs here said something of their own."""
    return bool(reply.side and not reply.bookkeeping and (reply.words or not reply.text))


@frozen(kw_only=True)
class Happening:
    """One entry in a thread's history. Its text is untrusted."""

    #: The same for every reader, and every time that the thread is read.
    id: str = ""
    #: When it happened, by the forge's clock.
    at: datetime
    #: What happened.
    kind: EventKind
    #: The login that did it. It is empty only where the forge does not say.
    actor: str = ""
    #: None for an outsider.
    side: Side | None = "other"
    #: The person's own words, without an action's opening.
    text: str = ""
    #: What it sets, of the thread's `status`, `to`, `impact` and `blocked`.
    effect: Mapping[str, Any] = field(factory=dict, hash=False)
    #: The comment that tells of it, if one does.
    reply: Reply | None = None
    #: The id of the plan that wrote it, if Melange did.
    plan: str | None = None
    #: Whether a merge, or the end of its tracked work, resolved the thread.
    by_merge: bool = False
    #: The construct that its actor spoke for then, if any.
    construct: str | None = None
    #: What it sets, of the thread's `owner` and `deadline`. An empty owner is none.
    terms: Mapping[str, str] = field(factory=dict, hash=False)
    #: The destinations that its writer has posted it to, as its marker names them.
    claims: tuple[str, ...] = field(default=(), repr=False)
    #: For an undo, the id of the plan that it puts back, or the time of labels with no comment.
    undoes: str | None = None


@frozen(kw_only=True)
class ThreadDetail(Thread):
    """A thread with its text and conversation, all of it untrusted."""

    #: What the sender is experiencing.
    experience: str = ""
    #: What shows it, such as a log.
    evidence: str = ""
    #: What would help.
    request: str = ""
    #: Why the sender chose this impact.
    reasoning: str = ""
    #: Text of the body that belongs to no field.
    extra: str = ""
    #: Every comment, oldest first.
    conversation: tuple[Reply, ...] = ()
    #: The pull requests that its comments name as fixes.
    links: tuple[Link, ...] = ()
    #: The issue that it was read from: None where only its summary is known.
    issue: Issue | None = field(default=None, repr=False)
    #: That issue once its labels say what comments alone have done. None if they say so already.
    caught_up: Issue | None = field(default=None, repr=False)
    #: What has happened to it, without the ids that `history_of` adds.
    happenings: tuple[Happening, ...] = field(default=(), repr=False)

    @property
    def answered(self) -> bool:
        """Whether the reply that waits follows something that the viewer wrote."""
        asked = self.sent or any(
            reply.side == "receiver" and not reply.bookkeeping for reply in self.conversation
        )
        return self.reply_waiting and asked and self.last_reply_by is not None and not self.promised

    def to_json(self) -> dict[str, Any]:
        """As a summary does, with its text and conversation too."""
        return {
            **super().to_json(),
            **{name: getattr(self, name) for name in (*TEXT_FIELDS, "extra")},
            "answered": self.answered,
            "conversation": [
                {
                    "author": reply.author,
                    "side": reply.side,
                    "construct": reply.construct,
                    "body": reply.text,
                    "created_at": timestamp(reply.created_at),
                    "bookkeeping": reply.bookkeeping,
                    "hidden": reply.hidden,
                    "objection": reply.objection or None,
                }
                for reply in self.conversation
            ],
        }
