"""An issue as JSON. It is spelt out, so that reading an inbox does not wait for cattrs."""

from __future__ import annotations

import json
from datetime import datetime
from typing import Any

from attrs import asdict

from ..protocol import Author, Comment, Issue, Ref

_time = datetime.fromisoformat


def dump_issue(issue: Issue) -> str:
    return json.dumps(issue, default=_plain, separators=(",", ":"))


def load_issue(text: str) -> Issue:
    data = json.loads(text)
    data.update(
        ref=Ref(**data["ref"]),
        author=Author(**data["author"]),
        labels=tuple(data["labels"]),
        created_at=_time(data["created_at"]),
        updated_at=_time(data["updated_at"]),
        closed_at=data["closed_at"] and _time(data["closed_at"]),
        reopened_at=data.get("reopened_at") and _time(data["reopened_at"]),
        comments=tuple(
            Comment(**c | {"author": Author(**c["author"]), "created_at": _time(c["created_at"])})
            for c in data["comments"]
        ),
        labelled_at={name: _time(at) for name, at in data["labelled_at"].items()},
    )
    return Issue(**data)


def _plain(value: Any) -> object:
    return value.isoformat() if isinstance(value, datetime) else asdict(value, recurse=False)
