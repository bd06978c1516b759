"""Merged pull requests whose rollout check is due."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from functools import partial
from itertools import islice
from tempfile import TemporaryFile

from melange.files import find_program
from melange.transport import Pull

from ..item import Item, commented, judged
from ..rules import rollout
from ..rules.order import urgency
from ..verdicts import Decision, hash_of, is_held
from .context import PassContext

_MOST_OUTPUT = 1_000_000


def rollouts(context: PassContext) -> Iterator[Item]:
    if not (context.pulls and context.settings.checks):
        return
    merged = context.pulls.merged_pulls(context.repo, context.now - rollout.GIVEN_UP_AFTER)
    due = sorted((pull for pull in merged if _is_due(context, pull)), key=urgency)
    seen = context.client.transport.look(issues=[pull.ref for pull in due]).pulls if due else {}
    unchecked = (
        pull
        for pull in due
        if pull.ref in seen and all(m.hash != _hash(pull) for m in context.marks(seen[pull.ref]))
    )
    for pull in islice(unchecked, rollout.MOST_IN_A_PASS):
        yield from context.judging(pull, "rollouts", partial(_judge, context, pull))


def _judge(context: PassContext, pull: Pull) -> Item | None:
    detail = context.pulls.pull_detail(pull.ref) if context.pulls else None
    if not detail or is_held(detail.issue.labels):
        return None
    decided = _check(context, rollout.named_check(pull.body) or "")
    return commented(judged(detail, "rollouts", decided, _hash(pull)))


def _is_due(context: PassContext, pull: Pull) -> bool:
    ripe = pull.merged_at is not None and context.now - pull.merged_at >= rollout.DUE_AFTER
    return ripe and context.wants(pull.ref, pull.labels) and bool(rollout.named_check(pull.body))


def _hash(pull: Pull) -> str:
    # Not of its text, which its author can edit for ever: a merge gets one check.
    return hash_of("rollout", pull.head)


def _check(context: PassContext, name: str) -> Decision:
    """A failure never names the command or shows its errors: they go into a comment."""
    if not (check := context.settings.checks.get(name)):
        return rollout.failed(name, "the operator's settings define no such check")
    command, *arguments = check.words
    # Not the project, whose files any merged pull request may have supplied.
    folder = context.plugin.state_folder
    if not (program := find_program(command, context.plugin.environ, folder)):
        return rollout.failed(name, "its program was not found")
    try:
        # Into a file, so that a check which prints without end cannot use up the memory.
        with TemporaryFile() as output:
            ran = subprocess.run(
                [program, *arguments],
                cwd=folder,
                env=context.plugin.environ,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=check.timeout,
                check=False,
            )
            output.seek(0)
            printed = output.read(_MOST_OUTPUT + 1)
    except subprocess.TimeoutExpired:
        return rollout.failed(name, f"it took over {check.timeout:g} s")
    except OSError as error:
        return rollout.failed(name, error.strerror or "it did not start")
    if ran.returncode:
        return rollout.failed(name, f"it exited with {ran.returncode}")
    if len(printed) > _MOST_OUTPUT:
        return rollout.failed(name, f"it printed more than {_MOST_OUTPUT:,} bytes")
    repo = context.client.transport.look([context.repo]).repos.get(context.repo.lower())
    text = printed.decode("utf-8-sig", errors="replace").strip()
    private = repo is not None and repo.visibility == "private"
    return rollout.decide(name, check.expect, text, private=private)
