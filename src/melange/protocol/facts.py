"""What a thread's history adds up to, beside its status: its times, ties, owner and deadline."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date, tzinfo
from typing import Any

from .identity import Identity
from .labels import ACTIVE
from .places import ref_now
from .refs import Ref
from .responses import end_of_day
from .thread import Happening
from .wording import FOLLOW_UP


def facts_of(history: Sequence[Happening], identity: Identity, zone: tzinfo) -> dict[str, Any]:
    """As fields of a `Thread`. `zone` is its receiver's."""
    days = [each.terms["deadline"] for each in history if "deadline" in each.terms]
    deadline = date.fromisoformat(days[-1]) if days else None
    follow_up = _follow_up(history)
    return _times_and_ties(history, identity) | {
        "owner": _owner(history),
        "deadline": deadline,
        "deadline_at": deadline and end_of_day(deadline, zone),
        "follow_up": follow_up and str(ref_now(identity, follow_up)),
    }


def _times_and_ties(history: Iterable[Happening], identity: Identity) -> dict[str, Any]:
    accepted_at = resolved_at = blocked_at = carried_block_at = tracked_in = duplicate_of = None
    status: str | None = None
    for each in history:
        # Only the receiver ties a thread to another issue.
        named = each.reply.tied_to if each.reply and each.side == "receiver" else None
        tie = str(ref_now(identity, named)) if named else None
        if "blocked" in each.effect:
            # Closing a duplicate lifts its block only on the forge.
            carried_block_at = blocked_at or carried_block_at if tie else None
            blocked_at = blocked_at or each.at if each.effect["blocked"] else None
        if "status" not in each.effect:
            continue
        was, status = status, each.effect["status"]
        duplicate_of = tie if status == "declined" else None
        resolved_at = None if status in ACTIVE else each.at
        if status == "open":
            accepted_at = tracked_in = None
        elif status == "accepted":
            accepted_at, tracked_in = accepted_at if was == status else each.at, tie or tracked_in
    return {
        "accepted_at": accepted_at,
        "resolved_at": resolved_at,
        "blocked_at": blocked_at,
        "tracked_in": tracked_in,
        "duplicate_of": duplicate_of,
        "carried_block_at": carried_block_at if duplicate_of else None,
    }


def _owner(history: Iterable[Happening]) -> str | None:
    assigned = accepter = None
    for each in history:
        if "to" in each.effect:
            assigned = accepter = None
        if each.effect.get("status") == "open":
            accepter = None
        elif each.kind == "accepted" and each.side == "receiver":
            accepter = accepter or each.actor
        assigned = each.terms.get("owner", assigned)
    return assigned or accepter or None


def _follow_up(history: Sequence[Happening]) -> Ref | None:
    *_, last = (each for each in history if "status" in each.effect)
    if last.effect["status"] != "reopened" or last.side != "sender" or not last.reply:
        return None
    return Ref.parse("".join(last.reply.words.removeprefix(FOLLOW_UP).split()[:1]))
