"""An Actions event or a webhook, cut down to what Melange needs. All else is read afresh."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import ConfigError, InvalidInput
from ..files import parse_json, read_file
from ..protocol import Ref
from ..protocol.refs import NAME, NUMBER
from ..store.summaries import read_time

#: The events that are about no one thing. So is a push, which does not say what was merged.
SWEEPS = ("schedule", "workflow_dispatch", "push")
# In bytes. GitHub delivers no larger payload.
_LARGEST_EVENT = 25_000_000
# What a run may have something to do about.
_ISSUE_ACTIONS = {
    "issues": ("opened", "labeled", "closed", "reopened", "assigned"),
    "issue_comment": ("created",),
}


class Trigger(NamedTuple):
    """Something that happened to an issue, or a merge."""

    #: The forge's word for it, such as `opened` or `created`; or else `merged`.
    action: str
    ref: Ref
    actor: str
    #: The label that was added.
    label: str = ""
    #: The comment that was added, and its time.
    comment: str = ""
    at: datetime | None = None


def from_environment(environ: Mapping[str, str]) -> tuple[str, Any]:
    name, path = environ.get("GITHUB_EVENT_NAME"), environ.get("GITHUB_EVENT_PATH")
    if not (name and path):
        raise ConfigError(
            "GITHUB_EVENT_NAME and GITHUB_EVENT_PATH must both be set.",
            "`melange event` is for workflows. Elsewhere, add --poll, or run `melange reconcile`.",
        )
    try:
        return name, parse_json(read_file(Path(path), _LARGEST_EVENT, pipe=True))
    except (OSError, ValueError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        raise InvalidInput(f"Cannot read the event in {path}: {why}.") from error


def is_daily(payload: Any) -> bool:
    """Whether it comes from a `cron` line that fires once a day."""
    return isinstance(payload, Mapping) and bool(
        re.match(r"\d+ \d+ ", f"{payload.get('schedule')}")
    )


def read_trigger(name: str, payload: Any) -> Trigger | None:
    """None for an event that calls for nothing."""
    with _reading(name):
        if name in ("pull_request", "pull_request_target") and payload["action"] == "closed":
            # Its number is given twice, and a payload that was made by hand may keep either.
            pull = {**payload, **payload["pull_request"]}
            if pull["merged"]:
                return Trigger("merged", _ref(payload, pull), _login(payload.get("sender")))
        if (ref := issue_of(name, payload)) and payload["action"] in _ISSUE_ACTIONS[name]:
            action = payload["action"]
            comment = payload["comment"] if action == "created" else {"body": ""}
            return Trigger(
                action,
                ref,
                _login(comment.get("user") or payload.get("sender")),
                payload["label"]["name"].lower() if action == "labeled" else "",
                str(comment["body"] or ""),
                read_time(comment.get("created_at")),
            )
    return None


def issue_of(name: str, payload: Any) -> Ref | None:
    """The issue that a webhook of GitHub or Gitea is about, whatever happened to it."""
    with _reading(name):
        is_issue = name in _ISSUE_ACTIONS and not payload["issue"].get("pull_request")
        return _ref(payload, payload["issue"]) if is_issue else None


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InvalidInput(f"The payload is not that of `{name}`: {problem}.") from error


def _ref(payload: Any, item: Any) -> Ref:
    repo, number = payload["repository"]["full_name"], item["number"]
    if not re.fullmatch(f"{NAME}/{NAME}#{NUMBER}", f"{repo}#{number}"):
        raise ValueError(f"{repo}#{number} names no issue")
    return Ref(repo, int(number))


def _login(user: Any) -> str:
    return str(user["login"]) if user else ""
