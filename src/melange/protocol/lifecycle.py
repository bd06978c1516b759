"""Who may do what to a thread, and what each action writes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, Literal

from attrs import evolve, field, frozen

from .detail import ThreadDetail, is_answer
from .draft import Draft
from .issue import CloseReason
from .labels import (
    ACTIVE,
    BLOCKED,
    STATUSES,
    Impact,
    Status,
    family_of,
    has_label,
    resolution_label,
)
from .markdown import normalise
from .refs import Ref, same_login
from .thread import EventKind
from .undoing import undoing
from .wording import (
    DUPLICATE_OF,
    FOLLOW_UP,
    RESOLVED_VIA,
    TRACKED_IN,
    amended,
    assigned,
    opening,
    undone,
    with_deadline,
    with_words,
)

#: What can be done to a thread once it is sent.
Action = Literal[
    "accept",
    "decline",
    "comment",
    "resolve",
    "block",
    "unblock",
    "amend",
    "withdraw",
    "verify",
    "reopen",
    "assign",
    "undo",
]
_Who = Literal["sender", "receiver", "either", "anyone", "doer"]

# For each action: who may take it, from which statuses, and the status that it leads to.
TABLE: dict[Action, tuple[_Who, tuple[Status, ...], Status | None]] = {
    "accept": ("receiver", ("open",), "accepted"),
    "decline": ("receiver", ACTIVE, "declined"),
    "comment": ("anyone", STATUSES, None),
    "resolve": ("receiver", ACTIVE, "resolved"),
    "block": ("sender", ACTIVE, None),
    "unblock": ("sender", ACTIVE, None),
    "amend": ("either", ACTIVE, None),
    "withdraw": ("sender", ACTIVE, "withdrawn"),
    "verify": ("sender", ("resolved",), "verified"),
    "reopen": ("either", ("declined", "withdrawn"), "open"),
    "assign": ("receiver", ACTIVE, None),
    "undo": ("doer", STATUSES, None),
}
EVENT_OF_ACTION: dict[str, EventKind] = {
    "accept": "accepted",
    "decline": "declined",
    "comment": "commented",
    "resolve": "resolved",
    "block": "blocked",
    "unblock": "unblocked",
    "amend": "amended",
    "withdraw": "withdrawn",
    "verify": "verified",
    "reopen": "reopened",
    "assign": "amended",
    "undo": "amended",
}
#: Someone who may not label takes these by their comment. The others need a label.
BY_COMMENT_ALONE = ("accept", "decline", "resolve", "withdraw", "verify", "reopen", "amend", "undo")
_FOLLOW_UP: tuple[_Who, tuple[Status, ...], Status] = ("sender", ("resolved",), "reopened")
CLOSES: dict[Status, CloseReason] = {
    "resolved": "completed",
    "declined": "not_planned",
    "withdrawn": "not_planned",
}


@frozen
class Move:
    """An action on a thread, with what the person said."""

    #: What is done.
    action: Action
    #: The message that goes with it.
    text: str = field(default="", converter=normalise)
    #: The new receiver, for `amend`.
    to: str | None = None
    #: The new impact, for `amend`.
    impact: Impact | None = None
    #: The fix, for `resolve`.
    pull: Ref | None = None
    #: For `accept`: open a tracking issue.
    track: bool = False
    #: For `accept`: the tracking issue, where it exists already.
    tracked_in: Ref | None = None
    #: For `decline`: the thread of which it is a duplicate.
    of: Ref | None = None
    #: For `assign`: the receiver's person for it.
    owner: str | None = None
    #: For `accept` and `amend`: the day by which it should be resolved.
    deadline: date | None = None
    #: For `comment`: a name by which it is posted only once.
    key: str | None = None
    #: For `undo`: the id of the plan to put back, or the time of labels with no comment.
    undoes: str | None = None

    @property
    def tracks(self) -> bool:
        """Whether it opens or names a tracking issue."""
        return self.track or self.tracked_in is not None


@frozen(kw_only=True)
class Transition:
    """What a move writes, and the status and addressee that it leaves."""

    #: The status afterwards.
    status: Status
    #: The receiver afterwards.
    to: str | None
    #: The comment to post.
    comment: str
    #: The labels to add.
    add: tuple[str, ...] = ()
    #: The labels to remove.
    remove: tuple[str, ...] = ()
    #: Why the issue is closed, if it is.
    close: CloseReason | None = None
    #: Whether the issue is reopened.
    reopen: bool = False
    #: A new thread to send.
    follow_up: Draft | None = None
    #: Whether a tracking issue is opened first, which the comment then names.
    track: bool = False
    #: For an undo, the fields that go back, with their values.
    back: Mapping[str, Any] = field(factory=dict, hash=False)
    #: For an undo, what it cannot put back.
    stays: tuple[str, ...] = ()


@frozen
class Standstill:
    """Why a move writes nothing."""

    #: `unchanged` if its result already holds, and `refused` if a rule forbids it.
    outcome: Literal["unchanged", "refused"]
    #: Why, in words for the user.
    reason: str


def transition(thread: ThreadDetail, move: Move, login: str = "") -> Transition | Standstill:
    """What the thread's viewer writes to make this move, as `login`, or why it writes nothing."""
    who, sources, target = _row(thread, move.action)
    if who == "doer":
        return _undo(thread, move.undoes or "", login)
    if refusal := not_entitled(thread, move.action):
        return Standstill("refused", refusal)
    if tied := _tied(thread, move):
        return tied
    if thread.status == target:
        whose = f", and {thread.owner} has it" if target == "accepted" and thread.owner else ""
        return Standstill("unchanged", f"already {target}{whose}")
    if thread.status not in sources:
        allowed = " or ".join(sources)
        state = f"a duplicate of {thread.original.short}" if thread.original else thread.status
        can_reopen = thread.status in TABLE["reopen"][1] and "open" in sources
        cure = ", so `melange reopen` it first" if can_reopen else ""
        return Standstill("refused", f"it is {state}; {move.action} needs it {allowed}{cure}")
    if target:
        return _to_status(thread, move, target)
    if move.action == "amend":
        return _amend(thread, move)
    return _remark(thread, move, login)


def _row(thread: ThreadDetail, action: Action) -> tuple[_Who, tuple[Status, ...], Status | None]:
    is_follow_up = action == "reopen" and thread.status in ("resolved", "reopened")
    return _FOLLOW_UP if is_follow_up else TABLE[action]


def _remark(thread: ThreadDetail, move: Move, login: str) -> Transition | Standstill:
    """An action that leaves the status and the addressee as they are."""
    said = Transition(status=thread.status, to=thread.to, comment=move.text)
    if move.action == "comment":
        repeats = any(
            reply.construct == thread.viewer or same_login(reply.author, login)
            for reply in thread.conversation
            if move.key and (reply.key, reply.signed_as) == (move.key, thread.viewer)
        )
        return Standstill("unchanged", "it has a comment with that key") if repeats else said
    if move.owner and same_login(move.owner, thread.owner or ""):
        return Standstill("unchanged", f"{thread.owner} has it already")
    if move.owner:
        return evolve(said, comment=with_words(assigned(move.owner), move.text))
    if thread.blocked == (move.action == "block"):
        return Standstill("unchanged", "already blocked" if thread.blocked else "not blocked")
    if move.action == "block":
        return evolve(said, add=(BLOCKED,), comment=with_words(opening("blocked"), move.text))
    flags = tuple(name for name, value in _family(thread, "status").items() if value == "blocked")
    return evolve(said, remove=flags, comment=with_words(opening("unblocked"), move.text))


def catching_up(thread: ThreadDetail) -> Transition | None:
    """What makes its labels say what its comments alone have done, if they do not yet."""
    issue, wanted = thread.issue, thread.caught_up
    if not (issue and wanted):
        return None
    add = [label for label in wanted.labels if label not in issue.labels]
    remove = tuple(label for label in issue.labels if label not in wanted.labels)
    if not (add or remove or bool(wanted.closed_at) != bool(issue.closed_at)):
        return None
    fixes = thread.links if thread.status == "resolved" else ()
    add += dict.fromkeys(resolution_label(link.pull.number) for link in fixes)
    closes = wanted.closed_at and not issue.closed_at
    return Transition(
        status=thread.status,
        to=thread.to,
        comment="",
        add=tuple(label for label in add if not has_label(issue.labels, label)),
        remove=remove,
        close=CLOSES.get(thread.status, "completed") if closes else None,
        reopen=bool(issue.closed_at and not wanted.closed_at),
    )


def not_entitled(thread: ThreadDetail, action: Action) -> str | None:
    if action == "resolve" and thread.intent == "ask" and thread.sent and not thread.received:
        answered = any(is_answer(reply) and reply.side != "sender" for reply in thread.conversation)
        return None if answered else "nobody has answered it yet; withdraw takes it back"
    sender, receiver = f"its sender ({thread.from_name})", f"its receiver ({thread.to or 'nobody'})"
    entitled, names = {
        "sender": (thread.sent, sender),
        "receiver": (thread.received, receiver),
        "either": (thread.sent or thread.received, f"{sender} or {receiver}"),
    }.get(_row(thread, action)[0], (True, ""))
    return None if entitled else f"only {names} can {action} it"


def _tied(thread: ThreadDetail, move: Move) -> Transition | Standstill | None:
    """What a tracking issue or an original makes of a move. None where the table decides."""
    said = Transition(status=thread.status, to=thread.to, comment=_words(move), track=move.track)
    if move.of == thread.ref:
        copies = " and ".join(each.id for each in thread.followers)
        why = f", as the original of {copies}. To swap them, first `melange reopen` the duplicate"
        return Standstill("refused", f"it would be a duplicate of itself{why if copies else ''}")
    if move.action == "accept" and thread.status == "accepted":
        gone = move.track and thread.tie == "unreadable"
        tracked = thread.tracking and move.tracked_in in (None, thread.tracking) and not gone
        if (move.tracks and not tracked) or move.deadline not in (None, thread.deadline):
            again = evolve(move, track=False, tracked_in=None) if tracked else move
            return evolve(said, comment=_words(again), track=again.track)
        if move.tracks:
            return Standstill("unchanged", f"already tracked in {thread.tracked_in}")
    if not thread.duplicate_of:
        return (
            Standstill("refused", "it is declined")
            if move.of and thread.status == "declined"
            else None
        )
    return _on_duplicate(thread, move, said)


def _on_duplicate(
    thread: ThreadDetail, move: Move, said: Transition
) -> Transition | Standstill | None:
    if move.action == "unblock" and thread.carried_block_at:
        return evolve(said, comment=with_words(opening("unblocked"), move.text))
    if thread.returned and move.action == "accept":
        return _to_status(thread, move, "accepted")
    if move.action == "withdraw" and thread.tie != "ended":
        return _to_status(thread, move, "withdrawn")
    if move.action == "verify" and thread.progress == "resolved":
        return _to_status(thread, move, "verified")
    if move.action != "decline":
        return None
    if thread.returned or move.of not in (None, thread.original):
        return evolve(said, comment=with_words(opening("declined"), said.comment))
    return Standstill("unchanged", f"already a duplicate of {thread.duplicate_of}")


def _words(move: Move) -> str:
    """The person's words, and then a line for a tracking issue or an original."""
    tie = f"{TRACKED_IN} {move.tracked_in or ''}" if move.tracks else ""
    text = with_deadline(move.text, move.deadline)
    return f"{text}\n\n{f'{DUPLICATE_OF} {move.of}' if move.of else tie}".strip("\n").rstrip()


def _to_status(thread: ThreadDetail, move: Move, status: Status) -> Transition:
    step = Transition(
        status=status,
        to=thread.to,
        add=(f"status:{status}",),
        # The flag goes even if it is not there yet: it may be added while the plan waits.
        remove=_other_statuses(thread, status) + (() if status == "accepted" else (BLOCKED,)),
        comment=with_words(opening("reopened" if status == "open" else status), _words(move)),
        close=CLOSES.get(status),
        reopen=status in ACTIVE and not thread.active,
        track=move.track,
    )
    if thread.carried_block_at and status in ACTIVE and thread.tie != "ended":
        return evolve(step, add=(*step.add, BLOCKED), remove=_other_statuses(thread, status))
    if move.pull:
        return evolve(
            step,
            add=(*step.add, resolution_label(move.pull.number)),
            comment=f"{RESOLVED_VIA}{move.pull}\n\n{move.text}".rstrip(),
        )
    if status == "reopened":
        return evolve(step, comment=FOLLOW_UP, follow_up=_follow_up(thread, move))
    return step


def _amend(thread: ThreadDetail, move: Move) -> Transition | Standstill:
    asked = {"to": (move.to, thread.to), "impact": (move.impact, thread.impact)}
    changed = {family: new for family, (new, old) in asked.items() if new and new != old}
    terms = {"deadline": str(move.deadline)} if move.deadline not in (None, thread.deadline) else {}
    if not (changed or terms):
        return Standstill("unchanged", "already so")
    add = [f"{family}:{value}" for family, value in changed.items()]
    remove = [
        name
        for family, wanted in changed.items()
        for name, value in _family(thread, family).items()
        if value != wanted
    ]
    if "to" in changed:
        add.append("status:open")
        remove += _other_statuses(thread, "open")
        if thread.sender and not _family(thread, "from"):
            # Without `from:`, a body that says `ledger-api` would beat a new `to:ledger`.
            add.append(f"from:{thread.sender}")
    return Transition(
        status="open" if "to" in changed else thread.status,
        to=changed.get("to", thread.to),
        add=tuple(add),
        remove=tuple(remove),
        comment=with_words(amended(changed | terms), move.text),
    )


def _undo(thread: ThreadDetail, plan: str, login: str) -> Transition | Standstill:
    if not (found := undoing(thread.happenings, plan, thread.viewer, login)):
        return Standstill("refused", "its history shows no change that you made with that plan")
    if found.is_done:
        return Standstill("unchanged", "already undone")
    if not (back := found.back):
        return Standstill("refused", "; ".join(found.stays))
    status = back.get("status", thread.status)
    add: list[str] = []
    remove: list[str] = []
    for family in ("to", "impact"):
        if family in back:
            add += [f"{family}:{back[family]}"]
            remove += (n for n, value in _family(thread, family).items() if value != back[family])
    if status != thread.status:
        add += [f"status:{status}"]
        remove += _other_statuses(thread, status)
        remove += _family(thread, "resolution") if status in ACTIVE else ()
    if (blocked := back.get("blocked", thread.blocked) and status in ACTIVE) != thread.blocked:
        (add if blocked else remove).append(BLOCKED)
    return Transition(
        status=status,
        to=back.get("to", thread.to),
        comment=undone(back),
        add=tuple(add),
        remove=tuple(remove),
        close=CLOSES.get(status) if thread.active else None,
        reopen=status in ACTIVE and not thread.active,
        back=back,
        stays=(*found.stays, *_opened_by(thread, plan)),
    )


def _opened_by(thread: ThreadDetail, plan: str) -> Iterator[str]:
    for reply in (each for each in thread.conversation if each.plan == plan):
        if reply.action == "accept" and reply.tied_to:
            yield f"its tracking issue, {reply.tied_to}, stays as it is"
        if reply.action == "reopen" and thread.follow_up:
            yield f"its follow-up, {thread.follow_up}, stays, and `melange withdraw` takes it back"


def _follow_up(thread: ThreadDetail, move: Move) -> Draft:
    earlier_fix = f" Its fix was {thread.resolution_pr}." if thread.resolution_pr else ""
    # The earlier text is linked, not copied: `gh` rewrites control characters in what it reads.
    return Draft(
        to=thread.to or "",
        title=thread.title.removeprefix("Follow-up: "),
        impact=thread.impact,
        intent=thread.intent,
        experience=move.text,
        evidence=f"Follow-up to {thread.ref}.{earlier_fix}",
        follow_up=True,
    )


def _family(thread: ThreadDetail, family: str) -> dict[str, str]:
    """As it is once its labels have caught up, which a plan sees to first."""
    issue = thread.caught_up or thread.issue
    return family_of(issue.labels if issue else (), family)


def _other_statuses(thread: ThreadDetail, status: Status) -> tuple[str, ...]:
    labels = _family(thread, "status").items()
    return tuple(name for name, value in labels if value in STATUSES and value != status)
