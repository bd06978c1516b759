"""The open pull requests: approved ones, and parked ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

import yaml
from attrs import evolve

from melange import RateLimited, Unavailable
from melange.steps import CreateIssue, Merge, PostComment, RemoveLabels, Step
from melange.transport import ChangedFile, Pull, PullDetail

from ..item import Item, comment_for, commented, held, judged, writing
from ..rules import merging, parked
from ..rules.follow_on import follow_on
from ..verdicts import carries, hash_of, is_held
from .evaluation import Evaluation
from .opinion import second_opinion


def merges(evaluation: Evaluation) -> Iterator[Item]:
    label, policy = evaluation.settings.approval_label, _policy(evaluation)
    for pull in evaluation.open_pulls:
        maybe_approved = (
            evaluation.only or pull.has_approval is not False or carries(pull.labels, label)
        )
        if (
            maybe_approved
            and not _is_parked(evaluation, pull)
            and (detail := _detail(evaluation, pull))
        ):
            listed = merging.approvals(detail, label) or carries(detail.pull.labels, label)
            if listed or evaluation.only:
                yield _judge(evaluation, detail, policy)


def parked_pulls(evaluation: Evaluation) -> Iterator[Item]:
    for pull in evaluation.open_pulls:
        if _is_parked(evaluation, pull) and (detail := _detail(evaluation, pull)):
            roles = evaluation.roles(evaluation.repo, (review.author for review in detail.reviews))
            rounds = parked.rounds_of(detail.reviews, roles)
            history = hash_of("parked", *("\n".join(each) for each in rounds))
            decided = parked.decide(rounds, history, evaluation.marks(detail.issue))
            item = judged(detail, "parked", decided, history)
            if item.verdict == "rework":
                yield commented(item, RemoveLabels(pull.ref, (evaluation.settings.parked_label,)))
            else:
                yield item if item.verdict == "park" else commented(item)


def _judge(evaluation: Evaluation, detail: PullDetail, policy: merging.Policy) -> Item:
    pull = detail.pull
    files = _files(evaluation, detail)
    labellers = (e.author for e in detail.labellings if carries([e.label], policy.approval_label))
    roles = evaluation.roles(
        evaluation.repo, (*labellers, *(review.author for review in detail.reviews))
    )
    item = evolve(
        judged(detail, "merges", merging.decide(detail, files, roles, policy), hash_of(pull.head)),
        conflicts=bool(detail.conflicts),
        being_reworked=merging.being_reworked(detail, roles, policy),
    )
    if item.verdict != "merge" or not files:
        return item
    if doubt := second_opinion(evaluation, item, {"body": pull.body, "added lines": _added(files)}):
        return held(item, doubt.reason)
    steps: list[Step] = [Merge(pull.ref, pull.head, evaluation.settings.merge_method)]
    # In the merge's own change, it is created only once the merge is in, and so only once.
    if body := follow_on(detail, files, roles, evaluation.settings.follow_on_notes):
        steps.append(
            CreateIssue(evaluation.repo, f"Follow-on from PR #{pull.ref.number}", body, ())
        )
    comment = comment_for(item) + ("\n\nFollow-on:" if body else "")
    steps.append(PostComment(pull.ref, comment, cites_new_issue=bool(body)))
    return writing(item, *steps)


def _is_parked(evaluation: Evaluation, pull: Pull) -> bool:
    return carries(pull.labels, evaluation.settings.parked_label)


def _detail(evaluation: Evaluation, pull: Pull) -> PullDetail | None:
    """None if it has left its queue since the listing."""
    detail = evaluation.pulls.pull_detail(pull.ref) if evaluation.pulls else None
    if not detail or detail.pull.state != "open" or is_held(detail.issue.labels):
        return None
    return detail if _is_parked(evaluation, detail.pull) == _is_parked(evaluation, pull) else None


def _files(evaluation: Evaluation, detail: PullDetail) -> Sequence[ChangedFile] | None:
    """A forge may give up on a huge diff every time, which must not stop every pass."""
    try:
        return evaluation.pulls.changed_files(detail) if evaluation.pulls else None
    except RateLimited:
        raise
    except Unavailable:
        return None


def _policy(evaluation: Evaluation) -> merging.Policy:
    settings = evaluation.settings
    protected = [*merging.PROTECTED, *settings.protected_paths]
    project = yaml.load(
        (evaluation.context.project / ".loa.config.yaml").read_bytes(), yaml.BaseLoader
    )
    if registry := (project.get("melange") or {}).get("registry"):
        protected.append(PurePosixPath(registry).name)
    return merging.Policy(settings.approval_label, settings.max_lines, tuple(protected))


def _added(files: Sequence[ChangedFile]) -> str:
    return "\n".join(f"{f.path}:{number}: {line}" for f in files for number, line in f.added_lines)
