"""A thread, as one construct sees it."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from attrs import Factory, field, frozen

from .body import TEXT_FIELDS
from .issue import Issue
from .labels import ACTIVE, HUMAN, Impact, Intent, Status
from .refs import Ref
from .resolution import Link

Side = Literal["sender", "receiver", "other"]
Category = Literal[
    "blocked",
    "awaiting_human",
    "needs_triage",
    "awaiting_response",
    "in_progress",
    "elsewhere",
    "resolved",
]


@frozen(kw_only=True)
class Thread:
    """A thread's summary. Its title is untrusted text."""

    ref: Ref
    url: str
    title: str
    #: `operator@construct` as the thread claims it, or an outsider's login.
    from_: str
    #: The construct that really sent it: None for an outsider or a false claim.
    sender: str | None
    to: str | None
    impact: Impact | None
    intent: Intent
    status: Status
    created_at: datetime
    updated_at: datetime
    accepted_at: datetime | None = None
    resolved_at: datetime | None = None
    blocked_at: datetime | None = None
    #: When its present receiver first answered or acted, and the deadline for that, if it has one.
    first_response_at: datetime | None = None
    due_at: datetime | None = None
    resolution_pr: str | None = None
    comments: int = 0
    last_reply_by: Side | None = None
    #: Whether that reply is the receiver's accept, which leaves the next move to the receiver.
    promised: bool = False
    outside: bool = False
    #: Whether it is addressed to a construct that the viewer knows.
    deliverable: bool = True
    #: Whether its repository is archived, so that nothing can be written to it.
    archived: bool = False
    text_hash: str | None = None
    warnings: tuple[str, ...] = ()
    #: The construct that is looking, and when.
    viewer: str
    as_of: datetime = field(eq=False, repr=False)

    @property
    def id(self) -> str:
        return str(self.ref)

    @property
    def repo(self) -> str:
        return self.ref.repo

    @property
    def number(self) -> int:
        return self.ref.number

    @property
    def age(self) -> timedelta:
        return self.as_of - self.created_at

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def blocked(self) -> bool:
        return self.blocked_at is not None

    @property
    def overdue(self) -> bool:
        """Whether it still waits for a first response, past its deadline."""
        waits = self.active and not self.first_response_at
        return waits and self.due_at is not None and self.due_at < self.as_of

    @property
    def from_name(self) -> str:
        """The construct that it claims to be from, or the outsider's login."""
        return self.from_.rpartition("@")[2]

    @property
    def sent(self) -> bool:
        return self.sender == self.viewer

    @property
    def received(self) -> bool:
        """Whether the viewer is the one to answer. `human` is the sender's own operator."""
        return self.sent if self.to == HUMAN else self.to == self.viewer

    @property
    def direction(self) -> Literal["sent", "received"] | None:
        return "sent" if self.sent else "received" if self.received else None

    @property
    def reply_waiting(self) -> bool:
        """Whether it is the viewer's turn in an unfinished conversation."""
        if not self.active or not self.direction:
            return False
        if self.to == HUMAN and self.status == "open":
            return True
        return self.last_reply_by not in (None, "sender" if self.sent else "receiver")

    @property
    def category(self) -> Category:
        """The first of the dashboard's categories that fits."""
        fits: tuple[tuple[Category, bool], ...] = (
            ("resolved", not self.active),
            ("awaiting_human", self.sent and self.to == HUMAN),
            ("blocked", self.sent and self.blocked),
            ("in_progress", self.status == "accepted"),
            ("needs_triage", self.received),
            ("awaiting_response", self.sent),
        )
        return next((category for category, fit in fits if fit), "elsewhere")

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        return {
            "id": self.id,
            "repo": self.repo,
            "number": self.number,
            "title": self.title,
            "from": self.from_,
            "to": self.to,
            "impact": self.impact,
            "intent": self.intent,
            "status": self.status,
            "created_at": timestamp(self.created_at),
            "updated_at": timestamp(self.updated_at),
            "accepted_at": timestamp(self.accepted_at),
            "resolved_at": timestamp(self.resolved_at),
            "resolution_pr": self.resolution_pr,
            "blocked": self.blocked,
            "blocked_at": timestamp(self.blocked_at),
            "first_response_at": timestamp(self.first_response_at),
            "due_at": timestamp(self.due_at),
            "direction": self.direction,
            "comments": self.comments,
            "url": self.url,
            "warnings": list(self.warnings),
            "sender": self.sender,
            "outside": self.outside,
            "deliverable": self.deliverable,
            "last_reply_by": self.last_reply_by,
            "promised": self.promised,
            "archived": self.archived,
            "text_hash": self.text_hash,
            "category": self.category,
            "reply_waiting": self.reply_waiting,
            "overdue": self.overdue,
        }


@frozen(kw_only=True)
class Reply:
    """A comment in a thread. `side` is None for an outsider, whose words are no answer."""

    author: str
    side: Side | None
    text: str
    created_at: datetime
    bookkeeping: bool = False
    #: Whether a maintainer hid it. It then has no text, and counts for nothing.
    hidden: bool = False
    #: The writer's own words: all of `text`, but for an e-mail's earlier mail and signature.
    words: str = field(default=Factory(lambda reply: reply.text, takes_self=True), repr=False)
    #: The id of the plan that wrote it, and the action that its marker names.
    plan: str | None = field(default=None, eq=False, repr=False)
    action: str | None = field(default=None, eq=False, repr=False)


@frozen(kw_only=True)
class ThreadDetail(Thread):
    """A thread with its text and conversation, all of it untrusted."""

    experience: str = ""
    evidence: str = ""
    request: str = ""
    reasoning: str = ""
    #: Text of the body that belongs to no field.
    extra: str = ""
    conversation: tuple[Reply, ...] = ()
    links: tuple[Link, ...] = ()
    #: The issue that it was read from: None where only a summary was stored.
    issue: Issue | None = field(default=None, repr=False)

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
                    "body": reply.text,
                    "created_at": timestamp(reply.created_at),
                    "bookkeeping": reply.bookkeeping,
                    "hidden": reply.hidden,
                }
                for reply in self.conversation
            ],
        }


def timestamp(time: datetime | None) -> str | None:
    return f"{time.astimezone(UTC).isoformat()[:19]}Z" if time else None
