"""A plan: the exact steps of a write, as immutable data."""

from __future__ import annotations

import os
from collections import Counter
from datetime import datetime
from typing import Any, Literal, NamedTuple

from attrs import evolve, field, frozen

from ..errors import InvalidInput
from ..protocol import Draft, Move, Ref, Reply, Status, Thread, ThreadDetail
from ..steps import CreateLabel, Step
from ..store import records

#: How a change ended. `applied` was written and read back, and `unchanged` was already so.
#: `skipped` was changed, moved or deleted by someone else since it was read. `refused` broke a rule
#: or lacked a right. `unknown` is unfinished, and `resume` settles it.
Outcome = Literal["applied", "unchanged", "skipped", "refused", "unknown"]


class Verdict(NamedTuple):
    """How one change of a plan ended, or why it has nothing to write."""

    #: How it ended.
    outcome: Outcome
    #: Why, in words for the user.
    reason: str = ""


@frozen
class State:
    """What a plan assumes of a thread, or leaves it as."""

    #: The thread's status.
    status: Status
    #: Its receiver.
    to: str | None
    #: A hash of its title and body.
    text_hash: str | None = None
    #: A label that it does not have yet, where its status alone would not show a change.
    lacks: str | None = None
    #: Its impact, where the plan changes that. Empty if it has none.
    impact: str | None = None
    #: Whether its sender is blocked, where the plan changes that.
    blocked: bool | None = None
    #: A hash of each reply that was known. None where a new one does not matter.
    replies: tuple[str, ...] | None = None

    @classmethod
    def of(cls, thread: Thread, move: Move | None = None) -> State:
        """The state that a thread is in, with whatever else the move changes or answers."""
        state = cls(thread.status, thread.to, thread.text_hash)
        if move and move.impact:
            state = evolve(state, impact=thread.impact or "")
        if move and move.action in ("block", "unblock"):
            state = evolve(state, blocked=is_blocked(thread))
        if move and isinstance(thread, ThreadDetail) and thread.issue:
            state = evolve(state, replies=tuple(map(mark_of, thread.conversation)))
        return state


def is_blocked(thread: Thread) -> bool:
    """A duplicate's block lasts, though closing it took the label off."""
    return thread.blocked or thread.carried_block_at is not None


def mark_of(reply: Reply) -> str:
    return records.fingerprint(reply.created_at.timestamp(), reply.text)[:8]


@frozen(kw_only=True)
class Change:
    """What a plan does to one thread. Its steps run in order, and stop at a failure."""

    #: The issue that it acts on; None where it only creates things.
    ref: Ref | None = None
    #: Names it in the preview and the receipt.
    title: str = ""
    #: What is written.
    steps: tuple[Step, ...] = ()
    #: The new thread that was asked for, in a send.
    draft: Draft | None = None
    #: The action that was asked for. A plugin's own steps have neither this nor a `draft`.
    move: Move | None = None
    #: It is skipped if the thread is no longer like this.
    assumes: State | None = None
    #: How the thread should read afterwards.
    leaves: State | None = None
    #: The `sighting` of `ref` that a plugin's change rests on: it is skipped if that differs.
    as_seen: str | None = None
    #: Why it has no steps, where it has none.
    verdict: Verdict | None = None
    #: What the preview points out.
    warnings: tuple[str, ...] = ()
    #: The repositories whose text it copies. It is refused if more people could then read that.
    sources: tuple[str, ...] = ()
    #: Whether that text may go there all the same.
    publish: bool = False

    @property
    def action(self) -> str:
        """The action's name, or `send`, or `write` for a plugin's own steps."""
        return self.move.action if self.move else "send" if self.draft else "write"

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        known = {"id": self.ref and str(self.ref), "title": self.title, "action": self.action}
        return known | (self.verdict._asdict() if self.verdict else {})


def moves(change: Change) -> bool:
    """Whether it gives a thread another status or addressee."""
    return "status or addressee" in changed_by(change)


def changed_by(change: Change) -> set[str]:
    """What it changes about its thread, in words for the user."""
    before, after = change.assumes, change.leaves
    if not (before and after):
        return set()
    differs = {
        "status or addressee": (before.status, before.to) != (after.status, after.to),
        "impact": before.impact != after.impact,
        "block": before.blocked != after.blocked,
    }
    return {name for name in differs if differs[name]}


def _new_id() -> str:
    return os.urandom(6).hex()


@frozen(kw_only=True)
class Plan:
    """The exact steps of a write, as immutable data.

    Making one writes nothing. Add plans with `+` or `sum` to approve them as one.
    """

    #: The forge that it was made for. It can be applied to no other.
    forge: str
    #: The construct that writes.
    construct: str
    #: The account that writes. No other can apply it.
    login: str
    #: What it does, thread by thread.
    changes: tuple[Change, ...]
    #: Its name in the journal, and in the markers of what it posts.
    id: str = field(factory=_new_id)
    #: Who made it, as the file claims, for a proposal that travels in one.
    exported_by: str | None = None
    #: When they did, as the file claims.
    exported_at: datetime | None = None

    @property
    def steps(self) -> tuple[Step, ...]:
        """Every step, in order; a label that several threads need is created once."""
        every = [step for change in self.changes for step in change.steps]
        labels = dict.fromkeys(step for step in every if isinstance(step, CreateLabel))
        return (*labels, *(step for step in every if not isinstance(step, CreateLabel)))

    @property
    def digest(self) -> str:
        """What an approval is bound to: it changes if anything but the id does."""
        origin = (self.exported_by, self.exported_at) if self.exported_at else ()
        return records.fingerprint(self.forge, self.construct, self.login, *self.changes, *origin)

    def preview(self) -> str:
        """All that it would write and whom that would notify, safe to print."""
        from .preview import preview

        return preview(self)

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        return {
            "id": self.id,
            "digest": self.digest,
            "forge": self.forge,
            "construct": self.construct,
            "login": self.login,
            "steps": [records.to_data(step, Step) for step in self.steps],
            "preview": self.preview(),
        }

    def __add__(self, other: Plan) -> Plan:
        if not isinstance(other, Plan):
            return NotImplemented
        if (self.forge, self.construct, self.login) != (other.forge, other.construct, other.login):
            raise InvalidInput("Plans for different forges, constructs or logins do not add up.")
        if self.exported_at or other.exported_at:
            raise InvalidInput("A proposal from a file is approved by itself.")
        changes = dict.fromkeys((*self.changes, *other.changes))
        changed = Counter((c.ref, name) for c in changes if c.ref for name in changed_by(c))
        for (ref, name), times in changed.items():
            if times > 1:
                hint = "Apply one, then plan the other."
                raise InvalidInput(f"Both plans change the {name} of {ref}.", hint)
        return evolve(self, changes=tuple(changes), id=_new_id())

    def __radd__(self, other: int) -> Plan:
        return self if other == 0 else NotImplemented
