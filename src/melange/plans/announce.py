"""What a plan did, as events."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import evolve

from ..protocol import Event, Identity
from ..protocol.history import event_of, history_of, latest
from ..protocol.lifecycle import EVENT_OF_ACTION
from ..protocol.thread import Side
from .change import moves
from .plan import Plan
from .receipt import Result


def events_of(result: Result, plan: Plan, identity: Identity) -> Iterator[Event]:
    """The entries that one change of a plan added to its threads' histories."""
    change, thread = result.change, result.thread
    # Tracking what was accepted earlier changes no status, so only its words are news.
    only_tracks = change.move and change.move.tracks and not moves(change)
    if change.move and thread and (change.move.text or change.move.deadline or not only_tracks):
        readdressed = change.assumes and change.leaves and change.assumes.to != change.leaves.to
        kind = "readdressed" if readdressed else EVENT_OF_ACTION[change.move.action]
        undos = (e for e in history_of(thread) if e.undoes and e.plan == plan.id)
        written = next(undos, None) or latest(thread, "commented" if only_tracks else kind, plan.id)
        if not written.reply:
            # Its comment cannot be read back yet.
            side: Side = "sender" if thread.sent else "receiver" if thread.received else "other"
            written = evolve(written, actor=plan.login, side=side, text=change.move.text)
        yield event_of(written, thread, identity)
    if result.created:
        yield event_of(latest(result.created, "sent"), result.created, identity)
