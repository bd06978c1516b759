"""What notifiers hear."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from attrs import evolve, field, frozen

from .detail import ThreadDetail
from .identity import Construct, Identity
from .labels import HUMAN
from .thread import EventKind, Side, Thread

_CHANGED = {"impact": "Now {}", "owner": "Assigned to {}", "deadline": "Due by {}"}


@frozen(kw_only=True)
class Event:
    """Something that happened to a thread. `text` and the thread's text are untrusted."""

    #: What happened.
    kind: EventKind
    #: The thread afterwards.
    thread: ThreadDetail
    #: The login that did it.
    actor: str = ""
    #: What they said with it.
    text: str = ""
    #: Whom to tell, if anyone. That is the sender for an accept, a decline or a resolution, the
    #: other side for a comment, an amendment or a reopening, and else the receiver.
    recipient: Construct | None = None
    #: `own` for this client's writes, `observed` for other people's.
    origin: Literal["own", "observed"] = "own"
    #: Whether `melange event` tells it. A shared channel hears it there, whatever its origin.
    in_workflow: bool = False
    #: Names what happened. It is the same from the writer, a workflow and a watcher.
    id: str = ""
    #: When it happened, by the forge's clock.
    at: datetime | None = None
    #: Whether Melange wrote it as a comment alone, for want of the right to label.
    unlabelled: bool = False
    #: Whether it tells a duplicate's sender how the original ended. `thread` is the duplicate.
    passed_on: bool = False
    #: Whether not everyone can read its repository. A channel then gets none of its words.
    private: bool = False
    #: The `impact`, `owner` and `deadline` that it sets, if any.
    changes: Mapping[str, str] = field(factory=dict, hash=False)
    #: Whether it raises the thread's impact.
    raised: bool = False
    #: The destinations that its writer posts it to, as its marker names them.
    claims: tuple[str, ...] = field(default=(), repr=False)

    @property
    def summary(self) -> str:
        """What happened, in a few words, such as `Duplicate` or `Assigned to kim`."""
        if self.kind == "amended" and self.changes:
            return ", ".join(_CHANGED[name].format(value) for name, value in self.changes.items())
        if self.kind == "sent":
            return "A question for a human" if self.thread.to == HUMAN else "New thread"
        if self.kind == "declined" and self.thread.duplicate_of and not self.passed_on:
            return "Duplicate"
        return "Reply" if self.kind == "commented" else self.kind.capitalize()


def runs_melange_event(workflow: str) -> bool:
    """Whether a workflow's text runs `melange event`, and so announces every event itself."""
    return re.search(r"^[^#\n]*\bmelange[\"']?[ \t]+event\b", workflow, re.MULTILINE) is not None


def in_person(name: str, thread: Thread, identity: Identity) -> Construct:
    """The construct, with the id of the thread's owner if it is the receiver and that is known."""
    team = identity.construct(name)
    own = team.discord_ids.get((thread.owner or "").lower()) if name == thread.to else None
    return evolve(team, discord_id=own) if own else team


def recipient(
    kind: EventKind, thread: ThreadDetail, by: Side, identity: Identity
) -> Construct | None:
    """Whom to tell of something that one side did. An outsider's thread pings nobody."""
    if thread.outside:
        return None
    for_sender = kind in ("accepted", "declined", "resolved") or (
        by != "sender" and kind in ("commented", "amended", "reopened")
    )
    name = thread.sender if for_sender else thread.to
    if name != HUMAN:
        return in_person(name, thread, identity) if name else None
    if thread.sender is None:
        return None
    operator = evolve(identity.construct(thread.sender), name=HUMAN)
    return evolve(operator, discord_id=identity.human_discord_id) if thread.sent else operator
