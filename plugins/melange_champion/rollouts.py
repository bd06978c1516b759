"""The queue of merged pull requests that name a check of their rollout."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from tempfile import TemporaryFile

from melange.files import find_program
from melange.transport import Pull

from .context import PassContext, urgency
from .settings import RolloutCheck
from .text import quoted, said
from .verdicts import Item, hash_of, ruled, unjudged

_DUE_AFTER, _GIVEN_UP_AFTER = timedelta(hours=24), timedelta(days=30)
_MOST_IN_A_PASS = 3
_MOST_OUTPUT = 1_000_000
_NAMING = re.compile(r"[-*_\s]{0,9}rollout[- ]check[*_]{0,2}:(.*)", re.IGNORECASE)


class _CannotRun(Exception):
    """It never names the command or shows its errors, since it goes into a comment."""


def rollouts(context: PassContext) -> Iterator[Item | None]:
    if not (context.pulls and context.settings.checks):
        return
    merged = context.pulls.merged_pulls(context.repo, context.now - _GIVEN_UP_AFTER)
    due = sorted((pull for pull in merged if _is_due(context, pull)), key=urgency)
    seen = context.client.transport.look(issues=[pull.ref for pull in due]).pulls if due else {}
    unchecked = (
        pull
        for pull in due
        if pull.ref in seen and all(m.hash != _hash(pull) for m in context.marks(seen[pull.ref]))
    )
    for pull in islice(unchecked, _MOST_IN_A_PASS):
        yield context.judging(pull, "rollouts", _judge, pull)


def named_check(body: str) -> str | None:
    """The name after `Rollout-Check:`. It is only ever looked up in the user's settings."""
    names = (match[1].strip("*_` \t") for line in said(body) if (match := _NAMING.match(line)))
    return next((name for name in names if name.lower() not in ("", "none", "n/a")), None)


def _is_due(context: PassContext, pull: Pull) -> bool:
    ripe = pull.merged_at is not None and context.now - pull.merged_at >= _DUE_AFTER
    return ripe and context.wants(pull.ref, pull.labels) and bool(named_check(pull.body))


def _hash(pull: Pull) -> str:
    # Not of its text, which its author can edit for ever: a merge gets one check.
    return hash_of("rollout", pull.head)


def _judge(context: PassContext, pull: Pull) -> Item | None:
    if not (detail := context.detail(pull)):
        return None
    item, name = unjudged(detail, "rollouts", _hash(pull)), named_check(pull.body) or ""
    its_check = f"the rollout check {quoted(name)}"
    try:
        if not (check := context.settings.checks.get(name)):
            raise _CannotRun("the operator's settings define no such check")
        printed = _run(context, check)
    except _CannotRun as why:
        return ruled(item, "escalate", f"{its_check} could not run: {why}")
    if printed == check.expect.strip():
        return ruled(item, "confirm", f"{its_check} gave the expected output")
    # The output comes from the operator's own systems, so only a private repository sees it.
    repo = context.client.transport.look([context.repo]).repos.get(context.repo.lower())
    private = repo and repo.visibility == "private"
    shown = f"{quoted(printed)}, not {quoted(check.expect)}" if private else "unexpected output"
    return ruled(item, "escalate", f"{its_check} gave {shown}")


def _run(context: PassContext, check: RolloutCheck) -> str:
    command, *arguments = check.words
    # Not the project, whose files any merged pull request may have supplied.
    folder = context.plugin.state_folder
    if not (program := find_program(command, context.plugin.environ, folder)):
        raise _CannotRun("its program was not found")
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
        raise _CannotRun(f"it took over {check.timeout:g} s") from None
    except OSError as error:
        raise _CannotRun(error.strerror or "it did not start") from None
    if ran.returncode:
        raise _CannotRun(f"it exited with {ran.returncode}")
    if len(printed) > _MOST_OUTPUT:
        raise _CannotRun(f"it printed more than {_MOST_OUTPUT:,} bytes")
    return printed.decode("utf-8-sig", errors="replace").strip()
