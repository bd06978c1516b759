"""A thread's summary, as the store and `threads.json` keep it."""

from __future__ import annotations

from datetime import UTC, date, datetime
from operator import itemgetter
from typing import Any

from attrs import fields_dict

from ..protocol import Follower, Ref, Thread
from ..state.database import Damaged

_NAMES = [name for name in fields_dict(Thread) if name not in ("ref", "from_", "viewer", "as_of")]
_TIMES = [name for name in _NAMES if name.endswith("_at")]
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
    try:
        # A call matches the class's own names by identity, and JSON's keys only letter by letter.
        fields = dict(zip(_NAMES, _values(data), strict=True))
    except KeyError:
        # Folding it anew would not do, since a fold reads its relatives' rows.
        raise Damaged("A stored thread is from another version of Melange.") from None
    for name in _TIMES:
        if text := fields[name]:
            fields[name] = datetime.fromisoformat(text)
    fields["deadline"] = fields["deadline"] and date.fromisoformat(fields["deadline"])
    fields["warnings"] = tuple(fields["warnings"])
    fields["followers"] = tuple(map(_follower, fields["followers"]))
    fields["ref"], fields["from_"] = Ref(data["repo"], data["number"]), data["from"]
    fields["viewer"], fields["as_of"] = viewer, now
    return Thread(**fields)


def _follower(data: dict[str, Any]) -> Follower:
    return Follower(data["id"], data["sender"], read_time(data["blocked_at"]), data["impact"])
