"""Merged pull requests whose rollout check is due."""

from __future__ import annotations

import shlex
import subprocess
from collections.abc import Iterator
from itertools import islice

from melange.transport import Pull

from ..item import Item, commented, judged
from ..rules import rollout
from ..rules.order import urgency
from ..rules.rollout import Observation
from ..settings import RolloutCheck
from ..verdicts import hash_of, is_held
from .evaluation import Evaluation


def rollouts(evaluation: Evaluation) -> Iterator[Item]:
    if not (evaluation.pulls and evaluation.settings.checks):
        return
    merged = evaluation.pulls.merged_pulls(evaluation.repo, evaluation.now - rollout.GIVEN_UP_AFTER)
    due = sorted((pull for pull in merged if _is_due(evaluation, pull)), key=urgency)
    seen = evaluation.client.transport.look(issues=[pull.ref for pull in due]).pulls if due else {}
    unchecked = (
        pull
        for pull in due
        if pull.ref in seen and all(m.hash != _hash(pull) for m in evaluation.marks(seen[pull.ref]))
    )
    for pull in islice(unchecked, rollout.MOST_IN_A_PASS):
        detail = evaluation.pulls.pull_detail(pull.ref)
        if detail and not is_held(detail.issue.labels):
            name = rollout.named_check(pull.body) or ""
            check = evaluation.settings.checks.get(name)
            decided = rollout.decide(
                name, check.expect if check else "", _observe(evaluation, check)
            )
            yield commented(judged(detail, "rollouts", decided, _hash(pull)))


def _is_due(evaluation: Evaluation, pull: Pull) -> bool:
    ripe = pull.merged_at is not None and evaluation.now - pull.merged_at >= rollout.DUE_AFTER
    return ripe and evaluation.wants(pull.ref, pull.labels) and bool(rollout.named_check(pull.body))


def _hash(pull: Pull) -> str:
    # Not of its text, which its author can edit for ever: a merge gets one check.
    return hash_of("rollout", pull.head)


def _observe(evaluation: Evaluation, check: RolloutCheck | None) -> Observation:
    """A failure never names the command or shows its errors: they go into a comment."""
    if not check:
        return Observation(failure="the operator's settings define no such check")
    try:
        ran = subprocess.run(
            shlex.split(check.run),
            # Not the project, whose files any merged pull request may have supplied.
            cwd=evaluation.context.state_folder,
            env=evaluation.context.environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=check.timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Observation(failure=f"it took over {check.timeout:g} s")
    except OSError as error:
        return Observation(failure=error.strerror or "it did not start")
    if ran.returncode:
        return Observation(failure=f"it exited with {ran.returncode}")
    return Observation(ran.stdout.decode("utf-8-sig", errors="replace").strip())
