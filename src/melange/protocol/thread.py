"""A thread's summary, as one construct sees it."""

# Annotations are evaluated here, so that those of subclasses elsewhere can be resolved.
from datetime import UTC, date, datetime, timedelta
from typing import Any, Literal

from attrs import asdict, field, frozen

from .labels import ACTIVE, HUMAN, IMPACTS, Impact, Intent, Status
from .refs import Ref

#: Whom someone speaks for in a thread.
Side = Literal["sender", "receiver", "other"]
#: A section of the dashboard.
Category = Literal[
    "blocked",
    "awaiting_human",
    "needs_triage",
    "awaiting_response",
    "in_progress",
    "elsewhere",
    "resolved",
]
#: What can happen to a thread. The list is closed, so a plugin may switch on it.
EventKind = Literal[
    "sent",
    "accepted",
    "declined",
    "commented",
    "resolved",
    "blocked",
    "unblocked",
    "readdressed",
    "amended",
    "withdrawn",
    "verified",
    "reopened",
]
#: How a tracking issue or an original stands. `dropped` is not planned, withdrawn or archived.
Tie = Literal["open", "ended", "dropped", "unreadable"]
#: Why it is the viewer's turn: to triage it, to read a reply, or to learn how it ended.
Turn = Literal["triage", "reply", "outcome"]
#: How far its receiver has come with it.
Stage = Literal["silent", "answered", "accepted", "resolved", "declined", "withdrawn"]

#: For how long a deed on an ended thread is somebody's turn.
TURN_LASTS = timedelta(days=14)
#: One person's steps that follow each other this closely are a single action.
WINDOW = timedelta(minutes=2)


@frozen
class Follower:
    """A thread that was closed as a duplicate, and whose sender waits for the original."""

    #: The duplicate, as `owner/repo#N`.
    id: str
    #: The construct that sent it. None for an outsider.
    sender: str | None
    #: Since when that construct has been blocked, if it is.
    blocked_at: datetime | None = None
    #: How much it matters to that construct.
    impact: Impact | None = None


@frozen(kw_only=True)
class Thread:
    """A thread's summary. Its title is untrusted text."""

    #: The issue that holds it.
    ref: Ref
    #: Its page on the forge.
    url: str
    #: Without the `[Melange] Request:` that starts the issue's title.
    title: str
    #: `operator@construct` as the thread claims it, or an outsider's login.
    from_: str
    #: The construct that really sent it: None for an outsider or a false claim.
    sender: str | None
    #: The receiving construct, or `human` for the sender's own operator. None if it names nobody.
    to: str | None
    #: How much it matters to the sender. None if that is missing or unknown.
    impact: Impact | None
    #: Whether it wants a change, asks a question or reports something.
    intent: Intent
    #: Where it stands in the lifecycle.
    status: Status
    #: When it was sent. Like every time here, it has a time zone.
    created_at: datetime
    #: When the issue last changed, according to the forge.
    updated_at: datetime
    #: When it was accepted, if it was.
    accepted_at: datetime | None = None
    #: When it ended, in whatever way. None while it is active.
    resolved_at: datetime | None = None
    #: Since when the sender has been waiting on it. None if it is not blocked.
    blocked_at: datetime | None = None
    #: When its present receiver first answered or acted.
    first_response_at: datetime | None = None
    #: When a first response is due, if the setting `respond_within` gives it one.
    due_at: datetime | None = None
    #: The day by which it should be resolved, if one was set.
    deadline: date | None = None
    #: When that day ends for its receiver.
    deadline_at: datetime | None = None
    #: The login of the receiver's person for it: whoever was assigned, or else accepted it.
    owner: str | None = None
    #: The sender's own name for the matter. The threads of an announcement share one.
    key: str | None = None
    #: How far its receiver has come. A duplicate is as far as its original.
    progress: Stage = "silent"
    #: The last that others did since the viewer acted, if that calls for a look.
    heard: Literal["reply", "ending"] | None = None
    #: When they did.
    heard_at: datetime | None = None
    #: The thread that was opened because its fix did not work, as `owner/repo#N`.
    follow_up: str | None = None
    #: The pull request that was last named as its fix, as `owner/repo#N`.
    resolution_pr: str | None = None
    #: The issue in which its receiver tracks the work, as `owner/repo#N`.
    tracked_in: str | None = None
    #: The thread of which its receiver closed it as a copy. Its status is then `declined`.
    duplicate_of: str | None = None
    #: How that issue or original stands. Only the receiver reads a tracking issue.
    tie: Tie | None = None
    #: For a duplicate, since when its sender has been blocked on the original.
    carried_block_at: datetime | None = None
    #: For an original, its duplicates, and theirs.
    followers: tuple[Follower, ...] = ()
    #: How many comments it has.
    comments: int = 0
    #: The side that wrote last, leaving out bookkeeping. None if nobody has replied.
    last_reply_by: Side | None = None
    #: Whether that reply is the receiver's accept, which leaves the next move to the receiver.
    promised: bool = False
    #: Whether its author is an outsider, who has no standing in the repository.
    outside: bool = False
    #: Whether it is addressed to a construct that the viewer knows.
    deliverable: bool = True
    #: Whether the viewer sent it, and it waits for a name that nobody has, or has any more.
    stranded: bool = False
    #: Whether its repository is archived, so that nothing can be written to it.
    archived: bool = False
    #: A hash of its title and body, by which a plan notices an edit.
    text_hash: str | None = None
    #: What a reader should know, such as that its sender is false.
    warnings: tuple[str, ...] = ()
    #: The construct that is looking.
    viewer: str
    #: When it was looked at. `age` and `overdue` count up to this.
    as_of: datetime = field(eq=False, repr=False)

    @property
    def id(self) -> str:
        """Its reference as text, such as `acme/atlas#42`."""
        return str(self.ref)

    @property
    def repo(self) -> str:
        """The repository that it is filed in, as `owner/name`."""
        return self.ref.repo

    @property
    def number(self) -> int:
        """The issue's number."""
        return self.ref.number

    @property
    def age(self) -> timedelta:
        """The time since it was sent."""
        return self.as_of - self.created_at

    @property
    def active(self) -> bool:
        """Whether it is open or accepted."""
        return self.status in ACTIVE

    @property
    def blocked(self) -> bool:
        """Whether the sender is waiting on it."""
        return self.blocked_at is not None

    @property
    def tracking(self) -> Ref | None:
        """`tracked_in`, as a reference."""
        return Ref.parse(self.tracked_in) if self.tracked_in else None

    @property
    def original(self) -> Ref | None:
        """`duplicate_of`, as a reference."""
        return Ref.parse(self.duplicate_of) if self.duplicate_of else None

    @property
    def continues_in(self) -> Ref | None:
        """Where its matter is carried on: its original, or its follow-up."""
        return self.original or (Ref.parse(self.follow_up) if self.follow_up else None)

    @property
    def urgency(self) -> Impact | None:
        """Its impact, or that of a duplicate which matters more."""
        copies = (each.impact for each in self.followers if each.impact and self.active)
        own = IMPACTS.index(self.impact or "nice-to-have")
        highest = min(map(IMPACTS.index, copies), default=own)
        return IMPACTS[highest] if highest < own else self.impact

    @property
    def followed(self) -> bool:
        """Whether the viewer sent one of its duplicates."""
        return any(each.sender == self.viewer for each in self.followers)

    @property
    def blocks(self) -> dict[str | None, datetime]:
        """Since when each sender has been blocked on it: its own, and those of its duplicates."""
        blocks = {}
        if self.followers and self.active and not self.archived:
            blocks = {each.sender: each.blocked_at for each in self.followers if each.blocked_at}
        own = self.carried_block_at if self.tie == "dropped" else self.blocked_at
        return blocks | {self.sender: own} if own else blocks

    @property
    def returned(self) -> bool:
        """Whether its tracking issue or its original has left the next move to the viewer."""
        in_step = "open" if self.active else "ended"
        settled = (None, "open", "ended") if self.duplicate_of else (None, in_step)
        return self.tie not in settled and self.received

    @property
    def awaited(self) -> bool:
        """Whether it is active, or a duplicate whose original nobody pursues any more."""
        return self.active or bool(self.duplicate_of and self.tie == "dropped")

    @property
    def owed(self) -> bool:
        """Whether the viewer accepted it, and it is either tracked nowhere else or overdue."""
        return self.status == "accepted" and self.received and (self.overdue or not self.tracked_in)

    @property
    def turn(self) -> Turn | None:
        """Why it is the viewer's turn, if it is. Every view goes by this."""
        waits = self.status == "open" and self.received
        if (waits and self.to != HUMAN) or (self.returned and self.duplicate_of):
            return "triage"
        if waits or self.returned or self.stranded:
            return "reply"
        live = self.active or (self.duplicate_of and self.tie == "open")
        if not self.heard_at or not (live or self.as_of - self.heard_at <= TURN_LASTS):
            return None
        return "outcome" if self.heard == "ending" else "reply"

    @property
    def overdue(self) -> bool:
        """Whether it is `awaited`, and past its deadline or the time for a first response."""
        return self.overdue_since is not None

    @property
    def overdue_since(self) -> datetime | None:
        """The earlier of those two times, if it is overdue."""
        due = self.deadline_at
        if self.due_at and not self.first_response_at:
            due = min(self.due_at, due or self.due_at)
        return due if due and due < self.as_of and self.awaited else None

    @property
    def from_name(self) -> str:
        """The construct that it claims to be from, or the outsider's login."""
        return self.from_.rpartition("@")[2]

    @property
    def sent(self) -> bool:
        """Whether the viewer sent it."""
        return self.sender == self.viewer

    @property
    def received(self) -> bool:
        """Whether the viewer is the one to answer. `human` is the sender's own operator."""
        return self.sent if self.to == HUMAN else self.to == self.viewer

    @property
    def direction(self) -> Literal["sent", "received"] | None:
        """Whether the viewer sent or received it. None between other constructs."""
        return "sent" if self.sent else "received" if self.received else None

    @property
    def reply_waiting(self) -> bool:
        """Whether it is the viewer's turn because someone has written, or asks its human."""
        asks_human = self.to == HUMAN and self.status == "open"
        return bool(self.turn) and (self.heard == "reply" or asks_human)

    @property
    def category(self) -> Category:
        """The first of the dashboard's categories that fits."""
        if not self.awaited:
            return "needs_triage" if self.turn == "triage" else "resolved"
        if self.sent and self.to == HUMAN:
            return "awaiting_human"
        if self.viewer in self.blocks:
            return "blocked"
        if self.status == "accepted":
            return "in_progress"
        if self.received:
            return "needs_triage"
        return "awaiting_response" if self.sent or self.followed else "elsewhere"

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
            "tracked_in": self.tracked_in,
            "duplicate_of": self.duplicate_of,
            "tie": self.tie,
            "carried_block_at": timestamp(self.carried_block_at),
            "followers": [
                asdict(each) | {"blocked_at": timestamp(each.blocked_at)} for each in self.followers
            ],
            "blocked": self.blocked,
            "blocked_at": timestamp(self.blocked_at),
            "first_response_at": timestamp(self.first_response_at),
            "due_at": timestamp(self.due_at),
            "deadline": self.deadline and self.deadline.isoformat(),
            "deadline_at": timestamp(self.deadline_at),
            "owner": self.owner,
            "key": self.key,
            "progress": self.progress,
            "heard": self.heard,
            "heard_at": timestamp(self.heard_at),
            "follow_up": self.follow_up,
            "direction": self.direction,
            "comments": self.comments,
            "url": self.url,
            "warnings": list(self.warnings),
            "sender": self.sender,
            "outside": self.outside,
            "deliverable": self.deliverable,
            "stranded": self.stranded,
            "last_reply_by": self.last_reply_by,
            "promised": self.promised,
            "archived": self.archived,
            "text_hash": self.text_hash,
            "category": self.category,
            "reply_waiting": self.reply_waiting,
            "overdue": self.overdue,
            "turn": self.turn,
        }


def timestamp(time: datetime | None) -> str | None:
    return f"{time.astimezone(UTC).isoformat()[:19]}Z" if time else None
