"""An issue as JSON. It is spelt out, so that reading an inbox does not wait for cattrs."""

from __future__ import annotations

import json
from datetime import datetime
from operator import attrgetter
from typing import Any

from attrs import asdict, fields_dict

from ..protocol import Activity, Author, Comment, Issue, Ref

_time = datetime.fromisoformat
_FIELDS = {cls: attrgetter(*fields_dict(cls)) for cls in (Activity, Author, Comment, Ref)}


def dump_issue(issue: Issue) -> str:
    return json.dumps(asdict(issue, recurse=False), default=_plain, separators=(",", ":"))


def load_issue(text: str | bytes) -> Issue:
    data = json.loads(text)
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


def _entry(first: Any, second: Any, at: str, *rest: Any) -> Comment | Activity:
    if isinstance(first, list):
        return Comment(Author(*first), second, _time(at), *rest)
    return Activity(first, second and Author(*second), _time(at), *rest)


def _plain(value: Any) -> object:
    return value.isoformat() if isinstance(value, datetime) else _FIELDS[type(value)](value)
