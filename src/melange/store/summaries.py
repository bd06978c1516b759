"""A thread's summary, as the store and `threads.json` keep it."""

from __future__ import annotations

from datetime import UTC, date, datetime
from operator import itemgetter
from typing import Any

from attrs import fields_dict

from ..protocol import Follower, Ref, Thread
from ..state.database import Damaged

_TIMES = (
    "created_at",
    "updated_at",
    "accepted_at",
    "resolved_at",
    "blocked_at",
    "first_response_at",
    "due_at",
    "carried_block_at",
    "deadline_at",
    "heard_at",
)
_NAMES = [name for name in fields_dict(Thread) if name not in ("ref", "from_", "viewer", "as_of")]
_KEYS = frozenset(_NAMES)
_values = itemgetter(*_NAMES)


def read_time(text: str | None) -> datetime | None:
    if not text:
        return None
    time = datetime.fromisoformat(text)
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def summary_json(thread: Thread) -> dict[str, Any]:
    """Without its text, and without what is worked out from the rest when it is read."""
    data = Thread.to_json(thread)
    del data["category"], data["reply_waiting"], data["overdue"], data["turn"]
    return data


def read_summary(data: dict[str, Any], viewer: str, now: datetime) -> Thread:
    if not data.keys() >= _KEYS:
        # Folding it anew would not do, since a fold reads its relatives' rows.
        raise Damaged("A stored thread is from another version of Melange.")
    for name in _TIMES:
        data[name] = data[name] and datetime.fromisoformat(data[name])
    data["deadline"] = data["deadline"] and date.fromisoformat(data["deadline"])
    data["warnings"] = tuple(data["warnings"])
    data["followers"] = tuple(
        Follower(each["id"], each["sender"], read_time(each["blocked_at"]), each["impact"])
        for each in data["followers"]
    )
    # A call matches the class's own names by identity, and JSON's keys only letter by letter.
    fields = dict(zip(_NAMES, _values(data), strict=True))
    ref = Ref(data["repo"], data["number"])
    return Thread(ref=ref, from_=data["from"], viewer=viewer, as_of=now, **fields)
