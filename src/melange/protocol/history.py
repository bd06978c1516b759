"""What has happened to a thread, in order. The writer, workflows and watchers all select from it.

An action adds a label and then comments, so comments give the order. Whatever the labels say
beyond that was done by hand, on the forge itself.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from attrs import asdict, evolve, field, frozen

from .body import name_in, read_body
from .events import EVENT_OF_ACTION, Event, EventKind, recipient
from .identity import Identity
from .labels import ACTIVE, BLOCKED, IMPACTS, MELANGE, Impact, Status, choice, family_of
from .marker import RECORD, split_marker
from .thread import Reply, Side, ThreadDetail
from .wording import (
    FOLLOW_UP,
    RECORDED,
    amendments,
    is_only_an_opening,
    opening,
    split_command,
    split_opening,
)

#: However slow the forge, one action's writes are taken to lie within this time.
ONE_ACTION = timedelta(minutes=5)
#: The kinds of event that are named for the status that they lead to.
STATUS_EVENTS: tuple[Status, ...] = ("accepted", "declined", "resolved", "withdrawn", "verified")

_FIRST_SECONDS = timedelta(seconds=10)
_ENDING: tuple[EventKind, ...] = ("accepted", "reopened", "blocked")
# For each kind of event, the earlier kinds whose label it takes away.
_UNDOES: dict[str, tuple[EventKind, ...]] = {
    "accepted": ("reopened",),
    "declined": _ENDING,
    "resolved": _ENDING,
    "withdrawn": _ENDING,
    "verified": ("resolved",),
    "reopened": ("declined", "resolved", "withdrawn"),
    "unblocked": ("blocked",),
    "readdressed": ("readdressed", "accepted"),
    "amended": ("amended",),
}


@frozen(kw_only=True)
class Happening:
    """One entry in a thread's history. Its text is untrusted."""

    #: The same for every reader, and every time that the thread is read.
    id: str
    #: When it happened, by the forge's clock.
    at: datetime
    #: What happened.
    kind: EventKind
    #: The login that did it. It is empty for a change by hand, since labels do not say.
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


@frozen(kw_only=True)
class Position:
    """A point in a history. Watchers store it and ids are made from it, so its fields are fixed."""

    status: Status
    to: str | None
    impact: Impact | None
    blocked: bool
    #: The time of the newest comment so far, and how many there are of that very time.
    #: A plain count would not do, since a comment can be deleted.
    heard_at: datetime | None = None
    heard: int = 0

    @classmethod
    def end_of(cls, thread: ThreadDetail) -> Position:
        end = cls(status=thread.status, to=thread.to, impact=thread.impact, blocked=thread.blocked)
        for reply in thread.conversation:
            end = end._hearing(reply.created_at)
        return end

    def after(self, happening: Happening) -> Position:
        moved = evolve(self, **happening.effect) if happening.effect else self
        return moved._hearing(happening.reply.created_at) if happening.reply else moved

    def is_changed_by(self, happening: Happening) -> bool:
        return evolve(self, **happening.effect) != self

    def _hearing(self, at: datetime) -> Position:
        return evolve(self, heard_at=at, heard=self.heard + 1 if at == self.heard_at else 1)


def history_of(thread: ThreadDetail) -> list[Happening]:
    """Everything that has happened to a thread, oldest first. The first entry is `sent`.

    Every comment has an entry. One that no action wrote is `commented`, whatever its words.
    """
    # Only the forge's own record tells this: catching up adds times to it.
    keeps_history = not label_times(thread).keys() <= {each.lower() for each in labels_of(thread)}
    if thread.caught_up:
        thread = evolve(thread, issue=thread.caught_up)
    history = _written(thread, list(_comments(thread, keeps_history))[::-1])
    for label in _labels_by_hand(thread, history):
        _insert(history, label)
    position = Position(**history[0].effect)
    for happening in history:
        position = position.after(happening)
    for change in differences(position, thread, history):
        _insert(history, change, after=_last_to_set(change.effect, history))
    return history


def differences(
    position: Position, thread: ThreadDetail, history: Sequence[Happening] = ()
) -> Iterator[Happening]:
    """The changes by hand that lead from a position to the thread as it is."""
    times = label_times(thread)
    while step := _next_difference(position, thread):
        kind, effect = step
        at = times.get(label_of(kind, effect))
        if kind in ("resolved", "declined") and thread.issue:
            at = min(filter(None, (at, thread.issue.closed_at)), default=None)
        undone = history[_last_to_set(effect, history)].at if history else position.heard_at
        if history and undone and (not at or at < undone):
            # The forge does not say when, so it is named after what it undid, which stays put.
            yield evolve(_by_hand(thread, kind, undone, effect), at=max(undone, thread.updated_at))
        else:
            known = at and kind != "reopened"
            yield _by_hand(thread, kind, at if at and known else thread.updated_at, effect)
        position = evolve(position, **effect)


def latest(thread: ThreadDetail, kind: EventKind, plan: str | None = None) -> Happening:
    """The newest entry of a kind, for whoever has just written it, or the one that `plan` wrote.

    A read can lag behind a write. The entry is then made up, with an id of its own.
    """
    entries = [each for each in history_of(thread) if each.kind == kind]
    if plan:
        by_hand = [each for each in entries if not each.reply and each.effect]
        entries = [each for each in entries if each.plan == plan] or by_hand
    at = thread.updated_at
    return entries[-1] if entries else Happening(id=_id(thread, kind, at, plan), at=at, kind=kind)


def event_of(happening: Happening, thread: ThreadDetail, identity: Identity) -> Event:
    """An entry as notifiers hear it."""
    kind, side = happening.kind, happening.side
    # An asker who closes their question is no news to themselves, but is to whoever answered.
    told_as = "withdrawn" if is_askers_own(happening, thread) else kind
    return Event(
        id=happening.id,
        at=happening.at,
        kind=kind,
        thread=thread,
        actor=happening.actor,
        text=happening.text,
        unlabelled=bool(happening.plan and happening.reply and happening.reply.unlabelled),
        recipient=recipient(told_as, thread, side, identity) if side else None,
    )


def is_news(happening: Happening) -> bool:
    """Whether it is more than a bot's remark, a hidden comment or a client's bookkeeping."""
    reply = happening.reply
    if not reply or happening.kind != "commented" or not reply.bookkeeping:
        return True
    # A person may type just what an action would have opened with.
    return not reply.plan and is_only_an_opening(reply.words)


def is_askers_own(happening: Happening, thread: ThreadDetail) -> bool:
    """Whether an asker resolves their own question. Its construct also records others' fixes."""
    reply = happening.reply
    return (
        (happening.kind, happening.side, thread.intent) == ("resolved", "sender", "ask")
        and bool(reply and reply.words.startswith(opening("resolved")))
        and not is_recorded(happening)
    )


def is_recorded(happening: Happening) -> bool:
    """Whether a workflow wrote its comment, and so has announced it."""
    return bool(happening.reply and happening.reply.action == RECORD)


def label_of(kind: EventKind, effect: Mapping[str, Any]) -> str:
    """The label that comes with an event; empty if none does."""
    if kind == "blocked":
        return BLOCKED
    family = next((name for name in ("to", "impact", "status") if name in effect), None)
    return f"{family}:{effect[family]}" if family and kind != "sent" else ""


def labels_of(thread: ThreadDetail) -> tuple[str, ...]:
    return thread.issue.labels if thread.issue else ()


def label_times(thread: ThreadDetail) -> Mapping[str, datetime]:
    """When each label was last added, as far as the forge says."""
    return thread.issue.labelled_at if thread.issue else {}


def came_with_it(label: str, thread: ThreadDetail) -> bool:
    """Whether a label was added in the first seconds of the thread, as part of sending it."""
    times, created = label_times(thread), thread.created_at
    return times.get(label, created) - times.get(MELANGE, created) <= _FIRST_SECONDS


def was_labelled_later(thread: ThreadDetail) -> bool:
    """Whether it was an ordinary issue for a while, before its `melange` label came."""
    return label_times(thread).get(MELANGE, thread.created_at) - thread.created_at > _FIRST_SECONDS


def _id(thread: ThreadDetail, kind: EventKind, at: datetime, detail: object = None) -> str:
    """`watch --json` has promised these ids, so the recipe is fixed."""
    parts = (thread.id.lower(), kind, at, detail)
    return hashlib.sha256("\n".join(map(_as_json, parts)).encode()).hexdigest()[:16]


def _plain(value: datetime | Position) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return asdict(value, filter=lambda field, value: value != field.default)


_as_json = json.JSONEncoder(default=_plain, separators=(",", ":"), sort_keys=True).encode


# What was written


def _written(thread: ThreadDetail, comments: Sequence[Happening]) -> list[Happening]:
    """The sending, and each comment."""
    history = [_sending(thread, [comment.kind for comment in comments])]
    position = Position(**history[0].effect)
    for comment in comments:
        position = position.after(comment)
        at, kind = comment.at, comment.kind
        happening = evolve(comment, id=_id(thread, kind, at, position))
        if comment.effect and is_recorded(comment):
            happening = _as_before_its_record(happening, thread, history)
        history.append(happening)
    return history


def _sending(thread: ThreadDetail, later: Sequence[EventKind]) -> Happening:
    author, text = (thread.issue.author.login, thread.issue.body) if thread.issue else ("", "")
    body, marker = read_body(text), split_marker(text)[1]
    to, impact = thread.to, thread.impact
    # Labels beat the body, but only the body remembers what they replaced.
    if marker or "readdressed" in later or not came_with_it(f"to:{to}", thread):
        to = name_in(body["to"]) or None
    if marker or "amended" in later or not came_with_it(f"impact:{impact}", thread):
        impact = choice(body["impact"], IMPACTS)
    flags = [kind for kind in later if kind in ("blocked", "unblocked")]
    labelled = thread.blocked or (BLOCKED in label_times(thread) and not thread.outside)
    blocked = flags[0] == "unblocked" if flags else labelled and came_with_it(BLOCKED, thread)
    blocked = blocked or bool(marker and marker.action == "block" and not thread.outside)
    start = Position(status="open", to=to, impact=impact, blocked=blocked)
    return Happening(
        id=_id(thread, "sent", thread.created_at, start),
        at=thread.created_at,
        kind="sent",
        actor=author,
        side="sender",
        text=thread.experience,
        effect={"status": "open", "to": to, "impact": impact, "blocked": blocked},
        plan=marker.plan if marker else None,
    )


def _comments(thread: ThreadDetail, keeps_history: bool) -> Iterator[Happening]:
    """Each comment, newest first and with no id yet, as the action that the labels bear out.

    A comment that names its action needs only that the label was there. Any other must lie
    beside the label, and be the only one to claim it.
    """
    times = label_times(thread)
    present = {label.lower() for label in labels_of(thread)}
    claims = [_claim(reply) for reply in thread.conversation]
    taken = {label_of(c.kind, c.effect) for c in claims if _is_named(c) and _is_beside(c, times)}
    undone = set(_UNDOES.get(thread.status, ()))
    for claim in reversed(claims):
        label = label_of(claim.kind, claim.effect)
        known = label in times or label in present
        # A later action took the label away, so the forge has forgotten it, or its time.
        replaced = claim.plan and claim.kind in undone and (known or not keeps_history)
        if claim.reply and (claim.reply.unlabelled or claim.reply.objection):
            confirmed: object = claim.reply.unlabelled
        elif claim.kind == "unblocked":
            lifted = claim.plan and BLOCKED in times
            confirmed = _is_named(claim) or (lifted and (BLOCKED in taken or not thread.blocked))
        elif _is_named(claim):
            confirmed = known or replaced
        else:
            beside = known and label not in taken and _is_beside(claim, times)
            confirmed = beside or (replaced and not (label in times and times[label] <= claim.at))
        if confirmed and claim.effect:
            taken.add(label)
            undone = undone - {claim.kind} | set(_UNDOES.get(claim.kind, ()))
            yield claim
        elif reply := claim.reply:
            yield evolve(claim, kind="commented", text=reply.words or reply.text, effect={})


def _claim(reply: Reply) -> Happening:
    """A comment as what it says that it is."""
    typed = reply.unlabelled and not reply.plan
    action, words = split_command(reply.words) if typed else split_opening(reply.words)
    if not (action and reply.side and reply.action in (None, RECORD, action)):
        action = "comment"
    kind, effect = effect_of(action, reply.words)
    return Happening(
        id="",
        at=reply.created_at,
        kind=kind,
        actor=reply.author,
        side=reply.side,
        text=words.removesuffix(RECORDED).rstrip() if reply.action == RECORD else words,
        effect=effect,
        reply=reply,
        plan=reply.plan,
    )


def effect_of(action: str, comment: str) -> tuple[EventKind, dict[str, Any]]:
    """The kind of event that an action with this comment is, and what it sets."""
    kind = EVENT_OF_ACTION[action]
    effect: dict[str, Any] = {}
    if kind in ("blocked", "unblocked"):
        effect = {"blocked": kind == "blocked"}
    elif kind == "reopened":
        effect = _to_status("reopened" if comment.startswith(FOLLOW_UP) else "open")
    elif kind in STATUS_EVENTS:
        effect = _to_status(kind)
    elif kind == "amended":
        new = amendments(comment)
        if impact := choice(new.get("impact"), IMPACTS):
            effect = {"impact": impact}
        if "to" in new:
            kind, effect = "readdressed", {**effect, "to": new["to"], "status": "open"}
    return kind, effect


def _is_named(claim: Happening) -> bool:
    return bool(claim.reply and claim.reply.action)


def _is_beside(claim: Happening, times: Mapping[str, datetime]) -> bool:
    added = times.get(label_of(claim.kind, claim.effect), claim.at)
    return abs(claim.at - added) <= ONE_ACTION


def _as_before_its_record(
    record: Happening, thread: ThreadDetail, earlier: Sequence[Happening]
) -> Happening:
    """A workflow records a closing or a reopening later. A watcher may have told it by then."""
    undone = earlier[_last_to_set(record.effect, earlier)].at
    closed_at = thread.issue.closed_at if thread.issue else None
    if record.kind == "reopened":
        return evolve(record, id=_id(thread, record.kind, undone))
    if closed_at and undone <= closed_at <= record.at:
        return evolve(record, id=_id(thread, record.kind, closed_at), at=closed_at)
    return record


# What was done by hand


def _labels_by_hand(thread: ThreadDetail, written: Sequence[Happening]) -> list[Happening]:
    """Each label that the forge remembers adding, and that no comment accounts for."""
    times = label_times(thread)
    changes: list[tuple[EventKind, dict[str, Any]]] = [
        (status, _to_status(status)) for status in STATUS_EVENTS if status != "open"
    ]
    if not thread.outside and not came_with_it(BLOCKED, thread):
        changes.insert(0, ("blocked", {"blocked": True}))
    if len(family_of(times, "to")) > 1 and not came_with_it(f"to:{thread.to}", thread):
        changes.insert(0, ("readdressed", {"to": thread.to}))
    told = {label_of(happening.kind, happening.effect): happening.at for happening in written}
    told |= {label_of(h.kind, h.effect): h.reply.created_at for h in written if h.reply}
    closed_at = thread.issue.closed_at if thread.issue else None
    found = []
    for kind, effect in changes:
        label = label_of(kind, effect)
        if (at := times.get(label)) and not (label in told and told[label] >= at - ONE_ACTION):
            closed_first = closed_at if kind == thread.status != "verified" else None
            found.append(_by_hand(thread, kind, min(at, closed_first or at), effect))
    return found


def _next_difference(
    position: Position, thread: ThreadDetail
) -> tuple[EventKind, dict[str, Any]] | None:
    if position.to != thread.to:
        is_open_again = thread.status == "open" and position.status == "accepted"
        return "readdressed", {"to": thread.to} | (_to_status("open") if is_open_again else {})
    if position.impact != thread.impact:
        return "amended", {"impact": thread.impact}
    if position.status != thread.status:
        return "reopened" if thread.status == "open" else thread.status, _to_status(thread.status)
    if position.blocked != thread.blocked:
        return "blocked" if thread.blocked else "unblocked", {"blocked": thread.blocked}
    return None


def _by_hand(
    thread: ThreadDetail, kind: EventKind, at: datetime, effect: Mapping[str, Any]
) -> Happening:
    return Happening(id=_id(thread, kind, at), at=at, kind=kind, effect=effect)


def _insert(history: list[Happening], new: Happening, after: int = 0) -> None:
    """Forges count in seconds. Within one, it comes before only what undoes it."""
    later = (
        place
        for place, each in enumerate(history[after + 1 :], after + 1)
        if each.at > new.at or (each.at == new.at and new.kind in _UNDOES.get(each.kind, ()))
    )
    history.insert(next(later, len(history)), new)


def _last_to_set(effect: Mapping[str, Any], history: Sequence[Happening]) -> int:
    return max(place for place, each in enumerate(history) if each.effect.keys() & effect.keys())


def _to_status(status: str) -> dict[str, Any]:
    return {"status": status} if status in ACTIVE else {"status": status, "blocked": False}
