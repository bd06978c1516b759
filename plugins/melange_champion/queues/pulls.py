"""The open pull requests: approved ones, and parked ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath

import yaml
from attrs import evolve

from melange.files import read_file
from melange.protocol import has_label
from melange.steps import CreateIssue, Merge, PostComment, RemoveLabels, Step
from melange.transport import ChangedFile, Pull, PullDetail

from ..item import Item, comment_for, commented, held, judged, writing
from ..rules import merging, parked
from ..rules.follow_on import follow_on
from ..settings import Settings
from ..verdicts import hash_of, is_held
from .context import PassContext
from .second_opinion import second_opinion


def merges(context: PassContext) -> Iterator[Item]:
    policy = _policy(context)
    for pull in context.open_pulls:
        labelled = has_label(pull.labels, policy.approval_label)
        maybe_approved = context.only or labelled or pull.has_approval is not False
        if maybe_approved and not _is_parked(context, pull):
            yield from context.judging(pull, "merges", partial(_judge, context, pull, policy))


def parked_pulls(context: PassContext) -> Iterator[Item]:
    for pull in context.open_pulls:
        if _is_parked(context, pull):
            yield from context.judging(pull, "parked", partial(_judge_parked, context, pull))


def _judge_parked(context: PassContext, pull: Pull) -> Item | None:
    if not (detail := _detail(context, pull)):
        return None
    roles = context.roles(context.repo, (review.author for review in detail.reviews))
    rounds = parked.rounds_of(detail.reviews, roles)
    history = hash_of("parked", *("\n".join(each) for each in rounds))
    decided = parked.decide(rounds, history, context.marks(detail.issue))
    item = judged(detail, "parked", decided, history)
    if item.verdict == "rework":
        return commented(item, RemoveLabels(pull.ref, (context.settings.parked_label,)))
    return item if item.verdict == "park" else commented(item)


def _judge(context: PassContext, listed: Pull, policy: Settings) -> Item | None:
    if not (detail := _detail(context, listed)):
        return None
    pull, label = detail.pull, policy.approval_label
    if not (context.only or merging.approvals(detail, label) or has_label(pull.labels, label)):
        return None
    files = context.pulls.changed_files(detail) if context.pulls else None
    labellers = (e.author for e in detail.labellings if has_label([e.label], label))
    roles = context.roles(context.repo, (*labellers, *(review.author for review in detail.reviews)))
    item = evolve(
        judged(detail, "merges", merging.decide(detail, files, roles, policy), hash_of(pull.head)),
        conflicts=bool(detail.conflicts),
        being_reworked=merging.being_reworked(detail, roles, policy),
    )
    if item.verdict != "merge" or not files:
        return item
    if doubt := second_opinion(context, item, {"body": pull.body, "added lines": _added(files)}):
        return held(item, doubt.reason)
    steps: list[Step] = [Merge(pull.ref, pull.head, context.settings.merge_method)]
    # In the merge's own change, it is created only once the merge is in, and so only once.
    if body := follow_on(detail, files, roles, context.settings.follow_on_notes):
        steps.append(CreateIssue(context.repo, f"Follow-on from PR #{pull.ref.number}", body, ()))
    comment = comment_for(item) + ("\n\nFollow-on:" if body else "")
    steps.append(PostComment(pull.ref, comment, cites_new_issue=bool(body)))
    return writing(item, *steps)


def _is_parked(context: PassContext, pull: Pull) -> bool:
    return has_label(pull.labels, context.settings.parked_label)


def _detail(context: PassContext, pull: Pull) -> PullDetail | None:
    """None if it has left its queue since the listing."""
    detail = context.pulls.pull_detail(pull.ref) if context.pulls else None
    if not detail or detail.pull.state != "open" or is_held(detail.issue.labels):
        return None
    return detail if _is_parked(context, detail.pull) == _is_parked(context, pull) else None


def _policy(context: PassContext) -> Settings:
    """The settings, with the project's registry protected too."""
    protected = context.settings.protected_paths
    project = yaml.load(read_file(context.plugin.project / ".loa.config.yaml"), yaml.BaseLoader)
    if registry := (project.get("melange") or {}).get("registry"):
        protected += (PurePosixPath(registry).name,)
    return evolve(context.settings, protected_paths=protected)


def _added(files: Sequence[ChangedFile]) -> str:
    return "\n".join(f"{f.path}:{number}: {line}" for f in files for number, line in f.added_lines)
