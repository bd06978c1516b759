"""What a thread's history adds up to, beside its status: its times, ties, owner and deadlines."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

from .detail import Happening, is_answer
from .identity import Identity
from .labels import ACTIVE
from .places import ref_now
from .refs import Ref
from .wording import FOLLOW_UP

#: The kinds of event by which a receiver answers.
ANSWERS = ("accepted", "declined", "resolved")
_WEEK = 5


def facts_of(
    history: Sequence[Happening], identity: Identity, zone_at: Callable[[datetime], tzinfo]
) -> dict[str, Any]:
    """As fields of a `Thread`. `zone_at` gives its receiver's time zone at a time."""
    deadline = deadline_at = None
    if dated := last_dating(history):
        deadline = date.fromisoformat(dated.terms["deadline"])
        deadline_at = end_of_day(deadline, zone_at(max(dated.at, history[last_asking(history)].at)))
    follow_up = _follow_up(history)
    return _times_and_ties(history, identity) | {
        "owner": _owner(history),
        "deadline": deadline,
        "deadline_at": deadline_at,
        "follow_up": follow_up and str(ref_now(identity, follow_up)),
    }


def last_dating(history: Sequence[Happening]) -> Happening | None:
    """The entry that set its deadline."""
    return next((each for each in reversed(history) if "deadline" in each.terms), None)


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


def assigned_in(history: Iterable[Happening]) -> str:
    """Whom its present receiver has named. Empty for nobody."""
    assigned = ""
    for each in history:
        assigned = each.terms.get("owner", "" if "to" in each.effect else assigned)
    return assigned


def _owner(history: Sequence[Happening]) -> str | None:
    accepts = (each for each in history[last_asking(history) :] if each.kind == "accepted")
    accepters = (each.actor for each in accepts if each.side == "receiver" and each.actor)
    return assigned_in(history) or next(accepters, None)


def _follow_up(history: Sequence[Happening]) -> Ref | None:
    *_, last = (each for each in history if "status" in each.effect)
    by_sender = last.construct and last.construct == history[0].construct
    if last.effect["status"] != "reopened" or not (by_sender and last.reply):
        return None
    return Ref.parse("".join(last.reply.words.partition(FOLLOW_UP)[2].split()[:1]))


class FirstResponse(NamedTuple):
    #: When the thread last came into its receiver's inbox: it was sent, readdressed or reopened.
    asked_at: datetime
    first_response_at: datetime | None
    due_at: datetime | None


def response_to(
    history: Sequence[Happening], sent_at: datetime, within: Mapping[str, float], zone: tzinfo = UTC
) -> FirstResponse:
    """`within` holds the working days for each impact that has a deadline, and for `blocked`."""
    start = last_asking(history)
    asked_at = max(history[start].at, sent_at)
    responses = (n for n in range(start + 1, len(history)) if _is_response(history[n]))
    first = next(responses, None)
    due_at = min(_deadlines(history[:first], asked_at, within, zone), default=None)
    return FirstResponse(asked_at, max(history[first].at, asked_at) if first else None, due_at)


def last_asking(history: Sequence[Happening]) -> int:
    """The place at which the thread last came into its receiver's inbox."""
    return max(place for place, each in enumerate(history) if _asks(each))


def after_working_days(start: datetime, days: float, zone: tzinfo = UTC) -> datetime:
    """The clock stands still on Saturday and Sunday."""
    start = start.astimezone(zone)
    monday = start.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(start.weekday())
    worked = min(start - monday, timedelta(_WEEK)) + timedelta(days)
    weeks, rest = divmod(worked, timedelta(_WEEK))
    return (monday + timedelta(weeks=weeks) + rest).astimezone(UTC)


def end_of_day(day: date, zone: tzinfo) -> datetime | None:
    with suppress(OverflowError):
        return datetime.combine(day + timedelta(days=1), time(), zone).astimezone(UTC)
    return None


def _asks(happening: Happening) -> bool:
    return "to" in happening.effect or happening.effect.get("status") == "open"


def _is_response(happening: Happening) -> bool:
    """Only the receiver's own deed is its answer. A merged fix is its deed, whoever merged it."""
    if happening.kind in ANSWERS or happening.terms:
        return happening.side == "receiver" or happening.by_merge
    reply = happening.reply
    return bool(reply and happening.side == "receiver" and is_answer(reply))


def _deadlines(
    unanswered: Sequence[Happening], asked_at: datetime, within: Mapping[str, float], zone: tzinfo
) -> Iterator[datetime]:
    """By its impact and its block as they were when the response came, or as they are."""
    impact = blocked_at = None
    for each in unanswered:
        impact = each.effect.get("impact", impact)
        if "blocked" in each.effect:
            blocked_at = max(each.at, asked_at) if each.effect["blocked"] else None
    for name, since in {impact: asked_at, "blocked": blocked_at}.items():
        if name and since and name in within:
            with suppress(OverflowError):
                yield after_working_days(since, within[name], zone)
