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

    #: Its repository and number.
    ref: Ref
    #: Its page on the forge.
    url: str
    #: Its title.
    title: str
    #: Its description.
    body: str
    #: Who opened it.
    author: Author
    #: The names of its labels.
    labels: tuple[str, ...]
    #: When it was opened.
    created_at: datetime
    #: `closed` is closed without being merged.
    state: Literal["open", "closed", "merged"]
    #: The id of its newest commit.
    head: str
    #: Whether it targets the default branch.
    into_default: bool
    #: Whether it is marked as a draft.
    draft: bool = False
    #: When it was merged, if it was.
    merged_at: datetime | None = None
    #: The issues that the forge says it closes. None in a listing, or if it keeps no such list.
    closes: tuple[Ref, ...] | None = None
    #: Whether anyone has approved any of its commits. None where a listing does not say.
    has_approval: bool | None = None


@frozen(kw_only=True)
class Review:
    """A submitted review."""

    #: The reviewer.
    author: Author
    #: Their verdict.
    state: ReviewState
    #: The id of the commit that they reviewed.
    commit: str
    #: When it was submitted.
    at: datetime
    #: Its text.
    body: str = ""
    #: Its comments on single lines.
    notes: tuple[str, ...] = ()


@frozen
class Check:
    """The latest result of one check, or commit status, of the head."""

    #: What the forge calls it.
    name: str
    #: How it ended, or that it has not.
    state: CheckState


@frozen
class Labelling:
    """Who last added a label."""

    #: The label's name.
    label: str
    #: Who added it.
    author: Author
    #: True only if the head commit was surely there by then.
    after_head: bool


@frozen(kw_only=True)
class PullDetail:
    """All that bears on merging, with every review and every check."""

    #: What a listing says of it.
    pull: Pull
    #: The pull request as an issue, with every comment.
    issue: Issue
    #: The commit of the target branch that the forge compares it with.
    base: str
    #: None while the forge is still working that out.
    conflicts: bool | None
    #: Oldest first.
    reviews: tuple[Review, ...] = ()
    #: The checks of its head.
    checks: tuple[Check, ...] = ()
    #: Who added each of its labels.
    labellings: tuple[Labelling, ...] = ()
    #: Why the checks could not be read, and the cure. `checks` is empty then.
    checks_problem: str | None = None
    #: When it was last pointed at another branch, if ever.
    retargeted_at: datetime | None = None


@frozen(kw_only=True)
class ChangedFile:
    """One file of a pull request's diff."""

    #: Where it is in the repository.
    path: str
    #: Where it was before, if it was renamed.
    old_path: str | None = None
    #: How many lines were added.
    additions: int = 0
    #: How many lines were removed.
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
        facts += [item.retargeted_at.isoformat()] if item.retargeted_at else []
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]
