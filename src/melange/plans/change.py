"""What a plan does to one thread, and what it assumes of it."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any, Literal, NamedTuple

from attrs import evolve, frozen

from ..protocol import Draft, Move, Ref, Reply, Status, Thread, ThreadDetail, Transition
from ..steps import AddLabels, Close, PostComment, RemoveLabels, Reopen, Step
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


LEFT_OUT = Verdict("unchanged", "its approver left it out")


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
    #: Its owner, where the plan changes that. Empty if it has none.
    owner: str | None = None
    #: Its deadline, likewise.
    deadline: str | None = None

    @classmethod
    def of(cls, thread: Thread, move: Move | None = None) -> State:
        """The state that a thread is in, with whatever else the move changes or answers."""
        state = cls(thread.status, thread.to, thread.text_hash)
        state = evolve(state, **values_of(thread, set_by(move) if move else ()))
        if move and isinstance(thread, ThreadDetail) and thread.issue:
            state = evolve(state, replies=tuple(map(mark_of, thread.conversation)))
        return state


def set_by(move: Move) -> dict[str, Any]:
    """The fields of a `State` that it sets, beside the status and the addressee."""
    values = {
        "impact": move.impact,
        "blocked": {"block": True, "unblock": False}.get(move.action),
        "owner": move.owner,
        "deadline": move.deadline and str(move.deadline),
    }
    return {name: value for name, value in values.items() if value not in (None, "")}


def values_of(thread: Thread, names: Container[str]) -> dict[str, Any]:
    """Some of those fields, as a thread has them."""
    values = {
        "impact": thread.impact or "",
        "blocked": is_blocked(thread),
        "owner": thread.owner or "",
        "deadline": str(thread.deadline or ""),
    }
    return {name: value for name, value in values.items() if name in names}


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
    #: A tracking issue that is done. It is skipped if that is no longer so.
    done_in: Ref | None = None

    @property
    def action(self) -> str:
        """The action's name, or `send`, or `write` for a plugin's own steps."""
        return self.move.action if self.move else "send" if self.draft else "write"

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        known = {"id": self.ref and str(self.ref), "title": self.title, "action": self.action}
        return known | (self.verdict._asdict() if self.verdict else {})


def under_present_names(change: Change, successor: Callable[[str], str]) -> Change:
    """A construct may be renamed while a plan waits, which is no change to its threads."""
    assumes, leaves = renamed(change.assumes, successor), renamed(change.leaves, successor)
    draft = change.draft and evolve(change.draft, to=successor(change.draft.to))
    return evolve(change, assumes=assumes, leaves=leaves, draft=draft)


def renamed(state: State | None, successor: Callable[[str], str]) -> State | None:
    return evolve(state, to=successor(state.to)) if state and state.to else state


def thread_of(change: Change, threads: Mapping[Ref, ThreadDetail]) -> ThreadDetail | None:
    return threads.get(change.ref) if change.ref else None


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
        "owner": before.owner != after.owner,
        "deadline": before.deadline != after.deadline,
        "block": before.blocked != after.blocked,
    }
    return {name for name in differs if differs[name]}


def steps_on(ref: Ref, result: Transition) -> Iterable[Step]:
    """What a transition writes to its own thread."""
    # Adding comes before removing, so a thread is never left without a status.
    if result.add:
        yield AddLabels(ref, result.add)
    if result.remove:
        yield RemoveLabels(ref, result.remove)
    if result.comment:
        yield PostComment(
            ref, result.comment, cites_new_issue=result.track or bool(result.follow_up)
        )
    if result.close:
        yield Close(ref, result.close)
    if result.reopen:
        yield Reopen(ref)


def doubted(change: Change, doubt: Verdict | str | None) -> Change:
    """The change without its steps after a verdict, or with a warning."""
    if isinstance(doubt, Verdict):
        return evolve(change, steps=(), leaves=change.assumes, verdict=doubt)
    return evolve(change, warnings=(*change.warnings, doubt)) if doubt else change
