"""A thread as JSON: the keys of the cache, which `--json` prints too."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any, get_args

from ..protocol import IMPACTS, INTENTS, TEXT_FIELDS, Ref, Thread, ThreadDetail
from ..protocol.labels import ACTIVE, STATUSES
from ..protocol.refs import NAME
from ..protocol.thread import Side

_SIDES = get_args(Side)


def timestamp(time: datetime | None) -> str | None:
    return f"{time.astimezone(UTC).isoformat()[:19]}Z" if time else None


def read_time(text: str | None) -> datetime | None:
    if not text:
        return None
    time = datetime.fromisoformat(text)
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def summary_json(thread: Thread) -> dict[str, Any]:
    return {
        "id": thread.id,
        "repo": thread.repo,
        "number": thread.number,
        "title": thread.title,
        "from": thread.from_,
        "to": thread.to,
        "impact": thread.impact,
        "intent": thread.intent,
        "status": thread.status,
        "created_at": timestamp(thread.created_at),
        "updated_at": timestamp(thread.updated_at),
        "accepted_at": timestamp(thread.accepted_at),
        "resolved_at": timestamp(thread.resolved_at),
        "resolution_pr": thread.resolution_pr,
        "blocked": thread.blocked,
        "blocked_at": timestamp(thread.blocked_at),
        "first_response_at": timestamp(thread.first_response_at),
        "due_at": timestamp(thread.due_at),
        "direction": thread.direction,
        "comments": thread.comments,
        "url": thread.url,
        "warnings": list(thread.warnings),
        "sender": thread.sender,
        "outside": thread.outside,
        "deliverable": thread.deliverable,
        "last_reply_by": thread.last_reply_by,
        "promised": thread.promised,
        "text_hash": thread.text_hash,
    }


def thread_json(thread: Thread) -> dict[str, Any]:
    """A thread as plain data, with its text and conversation if it has them."""
    data = summary_json(thread)
    data |= {"category": thread.category, "reply_waiting": thread.reply_waiting}
    data["overdue"] = thread.overdue
    if isinstance(thread, ThreadDetail):
        data |= {name: getattr(thread, name) for name in (*TEXT_FIELDS, "extra")}
        data["answered"] = thread.answered
        data["conversation"] = [
            {
                "author": reply.author,
                "side": reply.side,
                "body": reply.text,
                "created_at": timestamp(reply.created_at),
                "bookkeeping": reply.bookkeeping,
                "hidden": reply.hidden,
            }
            for reply in thread.conversation
        ]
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
        comments=int(data.get("comments") or 0),
        last_reply_by=data["last_reply_by"] if data.get("last_reply_by") in _SIDES else None,
        promised=bool(data.get("promised")),
        outside=bool(data.get("outside")),
        deliverable=bool(data.get("deliverable", True)),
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
