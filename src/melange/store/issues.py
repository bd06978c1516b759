"""An issue as JSON. It is spelt out, so that reading an inbox does not wait for cattrs."""

from __future__ import annotations

import json
from datetime import datetime
from typing import Any

from attrs import asdict, astuple

from ..protocol import Activity, Author, Comment, Issue, Ref

_time = datetime.fromisoformat


def dump_issue(issue: Issue) -> str:
    return json.dumps(asdict(issue, recurse=False), default=_plain, separators=(",", ":"))


def load_issue(text: str | bytes) -> Issue:
    data = json.loads(text)
    if "timeline" not in data:
        data = _with_timeline(data)
    data.update(
        ref=Ref(*data["ref"]),
        author=Author(*data["author"]),
        labels=tuple(data["labels"]),
        created_at=_time(data["created_at"]),
        updated_at=_time(data["updated_at"]),
        closed_at=data["closed_at"] and _time(data["closed_at"]),
        timeline=tuple(_entry(*each) for each in data["timeline"]),
        mentioned_by=tuple(Ref(*each) for each in data["mentioned_by"]),
    )
    return Issue(**data)


def _with_timeline(old: dict[str, Any]) -> dict[str, Any]:
    """An issue as it was stored before it had a timeline, with what was known of that."""
    entries = [["labelled", None, at, label] for label, at in old.pop("labelled_at").items()]
    if at := old.pop("reopened_at", None):
        entries.append(["reopened", None, at])
    for comment in old.pop("comments"):
        author, *rest = comment.values()
        entries.append([[*author.values()], *rest])
    named = {key: old[key].values() for key in ("ref", "author")}
    return old | named | {"timeline": entries, "mentioned_by": ()}


def _entry(first: Any, second: Any, at: str, *rest: Any) -> Comment | Activity:
    if isinstance(first, list):
        return Comment(Author(*first), second, _time(at), *rest)
    return Activity(first, second and Author(*second), _time(at), *rest)


def _plain(value: Any) -> object:
    return value.isoformat() if isinstance(value, datetime) else astuple(value, recurse=False)
