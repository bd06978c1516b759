"""A thread's summary, as the store and `threads.json` keep it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any, get_args

from ..protocol import IMPACTS, INTENTS, Follower, Ref, Thread, Tie
from ..protocol.labels import ACTIVE, STATUSES
from ..protocol.refs import NAME
from ..protocol.thread import Side

_SIDES, _TIES = get_args(Side), get_args(Tie)


def read_time(text: str | None) -> datetime | None:
    if not text:
        return None
    time = datetime.fromisoformat(text)
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def summary_json(thread: Thread) -> dict[str, Any]:
    """Without its text, and without what is worked out from the rest when it is read."""
    data = Thread.to_json(thread)
    del data["category"], data["reply_waiting"], data["overdue"]
    return data


def read_summary(data: Mapping[str, Any], viewer: str, now: datetime) -> Thread:
    """Read an entry in any released shape. One that makes no sense raises."""
    ref = Ref(_repo(data["repo"]), int(data["number"]))
    status = "open" if data["status"] == "blocked" else data["status"]
    created_at = read_time(data["created_at"])
    if status not in STATUSES or created_at is None:
        raise ValueError(ref)
    blocked = status in ACTIVE and (data.get("blocked") or data["status"] == "blocked")
    pull, from_ = data.get("resolution_pr"), str(data.get("from") or "")
    # Older files name no sender, and may give only a login in `from`.
    claimed = viewer if data.get("direction") == "sent" else from_.rpartition("@")[2]
    sender = data.get("sender", claimed)
    return Thread(
        ref=ref,
        # Entries without an address come from tools that knew only GitHub.
        url=str(data.get("url") or f"https://github.com/{ref.repo}/issues/{ref.number}"),
        title=str(data["title"]),
        from_=from_,
        sender=sender.lower() if sender else None,
        to=str(data["to"]).lower() if data.get("to") else None,
        impact=data["impact"] if data.get("impact") in IMPACTS else None,
        intent=data["intent"] if data.get("intent") in INTENTS else "request",
        status=status,
        created_at=created_at,
        updated_at=read_time(data.get("updated_at")) or created_at,
        accepted_at=read_time(data.get("accepted_at")),
        resolved_at=read_time(data.get("resolved_at")),
        blocked_at=(read_time(data.get("blocked_at")) or created_at) if blocked else None,
        first_response_at=read_time(data.get("first_response_at")),
        due_at=read_time(data.get("due_at")),
        resolution_pr=f"{ref.repo}#{pull}" if isinstance(pull, int) else _text(pull),
        tracked_in=_text(data.get("tracked_in")),
        duplicate_of=_text(data.get("duplicate_of")),
        tie=data["tie"] if data.get("tie") in _TIES else None,
        carried_block_at=read_time(data.get("carried_block_at")),
        followers=tuple(
            Follower(str(each["id"]), _text(each["sender"]), read_time(each["blocked_at"]))
            for each in data.get("followers") or ()
        ),
        comments=int(data.get("comments") or 0),
        last_reply_by=data["last_reply_by"] if data.get("last_reply_by") in _SIDES else None,
        promised=bool(data.get("promised")),
        outside=bool(data.get("outside")),
        deliverable=bool(data.get("deliverable", True)),
        archived=bool(data.get("archived")),
        text_hash=_text(data.get("text_hash")),
        warnings=tuple(map(str, data.get("warnings") or ())),
        viewer=viewer,
        as_of=now,
    )


@cache
def _repo(name: str) -> str:
    if not re.fullmatch(f"{NAME}/{NAME}", name):
        raise ValueError(name)
    return name


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
