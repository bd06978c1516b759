"""Pull requests as a forge holds them, before any rule is applied."""

from __future__ import annotations

import hashlib
import json
from datetime import datetime
from typing import Literal

from attrs import frozen

from .issue import Author, Issue
from .refs import Ref

ReviewState = Literal["approved", "changes_requested", "commented", "dismissed"]
CheckState = Literal["passed", "failed", "pending", "skipped"]


@frozen(kw_only=True)
class Pull:
    """What is cheap to learn of a pull request."""

    ref: Ref
    url: str
    title: str
    body: str
    author: Author
    labels: tuple[str, ...]
    created_at: datetime
    #: `closed` is closed without being merged.
    state: Literal["open", "closed", "merged"]
    #: The id of its newest commit.
    head: str
    into_default: bool
    draft: bool = False
    merged_at: datetime | None = None
    #: The issues that the forge says it closes. None in a listing, or if it keeps no such list.
    closes: tuple[Ref, ...] | None = None
    #: Whether anyone has approved any of its commits. None where a listing does not say.
    has_approval: bool | None = None


@frozen(kw_only=True)
class Review:
    """A submitted review. `notes` are its comments on single lines."""

    author: Author
    state: ReviewState
    commit: str
    at: datetime
    body: str = ""
    notes: tuple[str, ...] = ()


@frozen
class Check:
    """The latest result of one check, or commit status, of the head."""

    name: str
    state: CheckState


@frozen
class Labelling:
    """Who last added a label. `after_head` is true only if the head was surely there by then."""

    label: str
    author: Author
    after_head: bool


@frozen(kw_only=True)
class PullDetail:
    """All that bears on merging, with every review and every check."""

    pull: Pull
    #: The pull request as an issue, with every comment.
    issue: Issue
    #: The commit of the target branch that the forge compares it with.
    base: str
    #: None while the forge is still working that out.
    conflicts: bool | None
    #: Oldest first.
    reviews: tuple[Review, ...] = ()
    checks: tuple[Check, ...] = ()
    labellings: tuple[Labelling, ...] = ()
    #: Why the checks could not be read, and the cure. `checks` is empty then.
    checks_problem: str | None = None


@frozen(kw_only=True)
class ChangedFile:
    path: str
    #: Where it was before, if it was renamed.
    old_path: str | None = None
    additions: int = 0
    deletions: int = 0
    #: Each new line's number and text, as far as the forge shows them.
    added_lines: tuple[tuple[int, str], ...] = ()


def added_lines(patch: str) -> tuple[tuple[int, str], ...]:
    """The new lines, with their numbers, in one file's unified diff."""
    added, number = [], None
    for line in patch.split("\n"):
        if line.startswith("@@ "):
            number = int(line.split(" ")[2].partition(",")[0])
        elif number is not None and line.startswith(("+", " ")):
            if line.startswith("+"):
                added.append((number, line[1:].removesuffix("\r")))
            number += 1
    return tuple(added)


def sighting(item: Issue | PullDetail) -> str:
    """A hash for `Change.as_seen`. It changes with whatever a judgement could rest on.

    Labels that start with `claim:` only say who is at work on the item, and do not count.
    """
    issue = item if isinstance(item, Issue) else item.issue
    facts: list[object] = [issue.title, issue.body, issue.closed_at is None, len(issue.comments)]
    facts.append(sorted(name.lower() for name in issue.labels if not name.startswith("claim:")))
    if isinstance(item, PullDetail):
        facts += [item.pull.head, item.pull.draft, item.pull.into_default]
        facts.append([(review.author.login, review.state) for review in item.reviews])
        facts.append(sorted(c.name for c in item.checks if c.state in ("failed", "pending")))
        labellings = (each for each in item.labellings if not each.label.startswith("claim:"))
        facts.append(sorted((each.label, each.author.login) for each in labellings))
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]
