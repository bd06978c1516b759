"""A thread's history as others name it and hear it. The writer, workflows and watchers share it."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from datetime import datetime
from itertools import takewhile
from typing import Self

from attrs import asdict, evolve, frozen

from .detail import Happening, ThreadDetail
from .events import Event, recipient
from .identity import Identity
from .labels import IMPACTS, Impact, Status
from .marker import RECORD
from .thread import EventKind
from .wording import is_only_an_opening

_AMENDABLE = ("impact", "owner", "deadline")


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

    def hearing(self, at: datetime) -> Self:
        return evolve(self, heard_at=at, heard=self.heard + 1 if at == self.heard_at else 1)


def history_of(thread: ThreadDetail) -> list[Happening]:
    """Everything that has happened to a thread, oldest first. The first entry is `sent`.

    Every comment has an entry. One that no action wrote is `commented`, whatever its words.
    """
    if not thread.happenings:
        return []
    sent, *later = thread.happenings
    position, undone_at = Position(**sent.effect), sent.at
    history = [evolve(sent, id=event_id(thread, "sent", sent.at, position))]
    repeats: Counter[object] = Counter()
    # `watch --json` has promised the ids of comments, so this recipe is fixed.
    for each in later:
        at = each.at
        detail: Position | int | None = None
        if reply := each.reply:
            stated = {k: v for k, v in each.effect.items() if k != "blocked" or not v}
            stated = dict(each.effect) if each.kind == "blocked" else stated
            position = evolve(position, **stated).hearing(reply.created_at)
            if not _was_done_by_hand(each, thread):
                at, detail = reply.created_at, position
        if each.kind == "reopened" and not detail:
            at = undone_at
        elif reply and "status" in each.effect:
            undone_at = at
        if not detail:
            detail = repeats[each.kind, at] or None
            repeats[each.kind, at] += 1
        history.append(evolve(each, id=event_id(thread, each.kind, at, detail)))
    return history


def _was_done_by_hand(happening: Happening, thread: ThreadDetail) -> bool:
    """A workflow records a closing or a reopening later. A watcher may have told it by then."""
    if not (happening.reply and happening.effect and is_recorded(happening) and thread.issue):
        return False
    return happening.kind == "reopened" or any(
        each.kind == "closed" and happening.at <= each.created_at <= happening.reply.created_at
        for each in thread.issue.activities
    )


def latest(thread: ThreadDetail, kind: EventKind, plan: str | None = None) -> Happening:
    """The newest entry of a kind, for whoever has just written it, or the one that `plan` wrote.

    A read can lag behind a write. The entry is then made up, with an id of its own.
    """
    entries = [each for each in history_of(thread) if each.kind == kind]
    if plan:
        by_hand = [each for each in entries if not each.reply and each.effect]
        entries = [each for each in entries if each.plan == plan] or by_hand
    if entries:
        return entries[-1]
    at = thread.updated_at
    return Happening(id=event_id(thread, kind, at, plan), at=at, kind=kind)


def event_of(happening: Happening, thread: ThreadDetail, identity: Identity) -> Event:
    """An entry as notifiers hear it."""
    kind, side = happening.kind, happening.side
    # A sender who ends its own thread is no news to itself, but is to the receiver.
    told_as = "withdrawn" if is_senders_own(happening) else kind
    changes = (*happening.effect.items(), *happening.terms.items())
    return Event(
        id=happening.id,
        at=happening.at,
        kind=kind,
        thread=thread,
        actor=happening.actor,
        text=happening.text,
        unlabelled=bool(happening.plan and happening.reply and happening.reply.unlabelled),
        recipient=recipient(told_as, thread, side, identity) if side else None,
        changes={k: str(v) for k, v in changes if k in _AMENDABLE and v},
        raised=_raises_impact(happening, thread),
        claims=happening.claims,
    )


def _raises_impact(happening: Happening, thread: ThreadDetail) -> bool:
    if not (impact := happening.effect.get("impact")):
        return False
    itself = happening.at, happening.effect
    earlier = takewhile(lambda each: (each.at, each.effect) != itself, thread.happenings)
    before = [each.effect["impact"] for each in earlier if "impact" in each.effect]
    return bool(before) and IMPACTS.index(impact) < IMPACTS.index(before[-1] or "nice-to-have")


def is_news(happening: Happening) -> bool:
    """Whether it is more than a bot's remark, a hidden comment or a client's bookkeeping."""
    reply = happening.reply
    if not reply or happening.kind != "commented" or not reply.bookkeeping:
        return True
    # A person may type just what an action would have opened with.
    return not reply.plan and is_only_an_opening(reply.words)


def is_senders_own(happening: Happening) -> bool:
    """Whether the sender resolves its own thread. Its construct also records others' fixes."""
    return (happening.kind, happening.side) == ("resolved", "sender") and not happening.by_merge


def is_recorded(happening: Happening) -> bool:
    """Whether a workflow wrote its comment, and so has announced it."""
    return bool(happening.reply and happening.reply.action == RECORD)


def event_id(thread: ThreadDetail, kind: EventKind, at: datetime, detail: object = None) -> str:
    parts = (thread.id.lower(), kind, at, detail)
    return hashlib.sha256("\n".join(map(_as_json, parts)).encode()).hexdigest()[:16]


def _plain(value: datetime | Position) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return asdict(value, filter=lambda field, value: value != field.default)


_as_json = json.JSONEncoder(default=_plain, separators=(",", ":"), sort_keys=True).encode
