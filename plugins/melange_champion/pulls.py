"""The queues of open pull requests: approved ones, and parked ones."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

import yaml
from attrs import evolve

from melange.files import read_file
from melange.protocol import has_label, likeness
from melange.steps import CreateIssue, Merge, PostComment, RemoveLabels, Step
from melange.transport import Pull, PullDetail, Review

from . import merging
from .context import PassContext, of_triagers
from .follow_on import follow_on
from .settings import Settings
from .text import quoted, said, says_something, without_bullet
from .verdicts import Item, comment_for, hash_of, ruled, unjudged, writing

#: The `likeness` from which an objection has come up again.
_SAME_OBJECTION = 0.65


def merges(context: PassContext) -> Iterator[Item | None]:
    policy = _policy(context)
    for pull in context.open_pulls:
        labelled = has_label(pull.labels, policy.approval_label)
        maybe_approved = context.only or labelled or pull.has_approval is not False
        if maybe_approved and not _is_parked(context, pull):
            yield context.judging(pull, "merges", _judge_merge, pull, policy)


def parked_pulls(context: PassContext) -> Iterator[Item | None]:
    for pull in context.open_pulls:
        if _is_parked(context, pull):
            yield context.judging(pull, "parked", _judge_parked, pull)


def _judge_merge(context: PassContext, listed: Pull, policy: Settings) -> Item | None:
    if not (context.pulls and (detail := _still_queued(context, listed))):
        return None
    pull, label = detail.pull, policy.approval_label
    if not (context.only or merging.approvals(detail, label) or has_label(pull.labels, label)):
        return None
    files = context.pulls.changed_files(detail)
    labellers = (e.author for e in detail.labellings if has_label([e.label], label))
    roles = context.roles(context.repo, (*labellers, *(review.author for review in detail.reviews)))
    item = merging.decide(detail, files, roles, policy)
    if item.verdict != "merge" or not files:
        return item
    added = "\n".join(f"{f.path}:{n}: {line}" for f in files for n, line in f.added_lines)
    item = context.second_opinion(item, {"body": pull.body, "added lines": added})
    if item.verdict != "merge":
        return item
    steps: list[Step] = [Merge(pull.ref, pull.head, policy.merge_method)]
    # In the merge's own change, it is created only once the merge is in, and so only once.
    if body := follow_on(detail, files, roles, policy.follow_on_notes):
        steps.append(CreateIssue(context.repo, f"Follow-on from PR #{pull.ref.number}", body, ()))
    comment = comment_for(item) + ("\n\nFollow-on:" if body else "")
    steps.append(PostComment(pull.ref, comment, cites_new_issue=bool(body)))
    return writing(item, *steps)


def _judge_parked(context: PassContext, pull: Pull) -> Item | None:
    """Only progress earns one more round of review."""
    if not (detail := _still_queued(context, pull)):
        return None
    roles = context.roles(context.repo, (review.author for review in detail.reviews))
    rounds, earlier = _rounds(of_triagers(detail.reviews, roles)), context.marks(detail.issue)
    item = unjudged(detail, "parked", hash_of("parked", *map("\n".join, rounds)))
    if any(mark.hash == item.hash for mark in earlier):
        return ruled(item, "park", "no review has come since its last verdict")
    if any(mark.verdict == "rework" for mark in earlier):
        return ruled(item, "escalate", "it has had its one more round, and is parked again")
    if len(rounds) < 2 or not all(rounds):
        return ruled(item, "park", "its reviews say too little to show progress")
    before = [objection for each in rounds[:-1] for objection in each]
    again = [
        f"this came up again: {quoted(objection)}"
        for objection in rounds[-1]
        if any(likeness(objection, old) >= _SAME_OBJECTION for old in before)
    ]
    if again:
        return ruled(item, "escalate", *again[:5])
    reason = f"round {len(rounds)} repeats none of the earlier objections"
    unpark = RemoveLabels(pull.ref, (context.settings.parked_label,))
    return ruled(item, "rework", reason, first=[unpark])


def _rounds(reviews: Iterable[Review]) -> list[list[str]]:
    """The objections of each round, which is one commit that was sent back."""
    rounds: dict[str, list[str]] = {}
    for review in reviews:
        if review.state == "changes_requested":
            lines = [line for line in said(review.body) if not line.startswith("#")]
            points = map(without_bullet, (*lines, *review.notes))
            rounds.setdefault(review.commit, []).extend(filter(says_something, points))
    return list(rounds.values())


def _is_parked(context: PassContext, pull: Pull) -> bool:
    return has_label(pull.labels, context.settings.parked_label)


def _still_queued(context: PassContext, listed: Pull) -> PullDetail | None:
    if not (detail := context.detail(listed)) or detail.pull.state != "open":
        return None
    return detail if _is_parked(context, detail.pull) == _is_parked(context, listed) else None


def _policy(context: PassContext) -> Settings:
    """The settings, with the project's registry protected too."""
    protected, file = context.settings.protected_paths, context.plugin.project / ".loa.config.yaml"
    # A project that is given in code has no file.
    project = yaml.load(read_file(file), yaml.BaseLoader) if file.exists() else {}
    if registry := (project.get("melange") or {}).get("registry"):
        protected += (PurePosixPath(registry).name,)
    return evolve(context.settings, protected_paths=protected)
