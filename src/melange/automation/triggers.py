"""An Actions event, cut down to what Melange needs. All else is read afresh from the forge."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..errors import ConfigError, InvalidInput
from ..files import parse_json, read_file
from ..protocol import Ref
from ..protocol.refs import NAME, NUMBER
from ..store.summaries import read_time

# In bytes. GitHub delivers no larger payload.
_LARGEST_EVENT = 25_000_000
_ISSUE_ACTIONS = {
    "issues": ("opened", "labeled", "closed", "reopened", "assigned"),
    "issue_comment": ("created",),
}


class OnIssue(NamedTuple):
    action: Literal["opened", "labeled", "closed", "reopened", "assigned", "created"]
    ref: Ref
    actor: str
    #: The comment's time, or else the issue's update time.
    at: datetime | None
    #: The label or the comment that was added.
    label: str = ""
    comment: str = ""


class OnMerge(NamedTuple):
    ref: Ref
    actor: str


class OnSchedule(NamedTuple):
    """A run that is about no one thing. So is a push, which does not say what was merged."""

    #: Whether it comes from a `cron` line that fires once a day, and so sends the reminders.
    daily: bool = False


Trigger = OnIssue | OnMerge | OnSchedule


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


def read_trigger(name: str, payload: Any) -> Trigger | None:
    """None for an event that cannot concern a thread."""
    if name in ("schedule", "workflow_dispatch", "push"):
        cron = payload.get("schedule") if isinstance(payload, Mapping) else None
        return OnSchedule(name == "schedule" and bool(re.match(r"\d+ \d+ ", str(cron))))
    with _reading(name):
        if name in ("pull_request", "pull_request_target"):
            return _on_merge(payload)
        return _on_issue(name, payload) if name in _ISSUE_ACTIONS else None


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


def _on_merge(payload: Any) -> OnMerge | None:
    pull = payload["pull_request"]
    if payload["action"] != "closed" or not pull["merged"]:
        return None
    # Its number is given twice, and a payload that was made by hand may keep either.
    return OnMerge(
        _ref(payload, pull if "number" in pull else payload), _login(payload.get("sender"))
    )


def _on_issue(name: str, payload: Any) -> OnIssue | None:
    action, issue = payload["action"], payload["issue"]
    if action not in _ISSUE_ACTIONS[name] or issue.get("pull_request"):
        return None
    ref, actor = _ref(payload, issue), _login(payload.get("sender"))
    if action == "created":
        comment = payload["comment"]
        at, author = read_time(comment.get("created_at")), _login(comment.get("user")) or actor
        return OnIssue(action, ref, author, at, comment=str(comment["body"] or ""))
    label = payload["label"]["name"].lower() if action == "labeled" else ""
    return OnIssue(action, ref, actor, read_time(issue.get("updated_at")), label)


def _ref(payload: Any, item: Any) -> Ref:
    repo, number = payload["repository"]["full_name"], item["number"]
    if not re.fullmatch(f"{NAME}/{NAME}#{NUMBER}", f"{repo}#{number}"):
        raise ValueError(f"{repo}#{number} names no issue")
    return Ref(repo, int(number))


def _login(user: Any) -> str:
    return str(user["login"]) if user else ""
