"""A plan in words, for the person who approves it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import assert_never

from attrs import evolve

from ..protocol import TEXT_FIELDS, hides_text
from ..protocol.body import HEADINGS, read_body, write_body
from ..protocol.text import harmless, harmless_line, mentions
from ..protocol.wording import without_preamble
from ..steps import (
    AddLabels,
    Close,
    CreateIssue,
    CreateLabel,
    Merge,
    PostComment,
    RemoveLabels,
    Reopen,
    Step,
)
from ..store import records
from .change import Change

# As the Champion's. It is too short to carry a message.
_PLUGINS_MARKER = re.compile(r"<!-- [a-z]{1,16}:v\d( [a-z]{1,8}=[a-z0-9]{1,16}){1,2} -->\Z")


def preview(
    heading: Sequence[str], every: Sequence[Change], steps: Sequence[Step], *, in_a_file: bool
) -> str:
    repos = ", ".join(dict.fromkeys(step.repo for step in steps))
    lines = [*heading, f"Writes to {repos}" if steps else "Writes nothing"]

    labels: dict[str, list[str]] = {}
    for step in steps:
        if isinstance(step, CreateLabel):
            labels.setdefault(step.repo, []).append(step.name)
    lines += [f"Creates labels in {repo}: {', '.join(names)}" for repo, names in labels.items()]

    # Threads that get the same are listed together, so that a long plan can still be read.
    for details, alike in groupby(every, key=lambda c: list(_details(_for_anyone(c), in_a_file))):
        changes = list(alike)
        headings = [line for change in changes for line in _heading(change)]
        if not details and headings:
            lines += ["", *headings]
        elif len(changes) > 1 and all(change.ref or _announces(change) for change in changes):
            lines += ["", *headings, f"  each of these {len(changes)}:", *details]
        else:
            blocks = ([*_heading(change), *details] for change in changes)
            lines += [line for block in blocks if block for line in ("", *block)]

    texts = [step.body for step in steps if isinstance(step, CreateIssue | PostComment)]
    texts += [step.title for step in steps if isinstance(step, CreateIssue)]
    if people := dict.fromkeys(name for text in texts for name in mentions(text)):
        lines += ["", f"⚠ The forge will notify {', '.join(people)}"]
    return harmless("\n".join(lines))


def _heading(change: Change) -> Iterator[str]:
    if change.ref and change.draft and change.verdict:
        yield f"Leave {change.ref}: {harmless_line(change.verdict.reason)}"
    elif change.ref:
        title = f': "{harmless_line(change.title)}"' if change.title else ""
        verb = "Update" if change.action == "write" else change.action.capitalize()
        if change.move and change.move.of:
            verb = "Close the duplicate"
        yield f"{verb} {change.ref}{title}"
    elif change.draft:
        yield f"Send to {change.draft.to}"
        if _announces(change):
            yield from (f"  ⚠ {harmless_line(warning)}" for warning in change.warnings)


def _announces(change: Change) -> bool:
    return bool(change.draft and change.draft.announced and change.steps)


def _for_anyone(change: Change) -> Change:
    """An announcement's send, without what differs from one receiver to the next."""
    if not (change.draft and _announces(change)):
        return change
    to, heading = change.draft.to, f"### {HEADINGS['to']}\n\n"
    steps = [
        evolve(
            step,
            body=step.body.replace(f"{heading}{to}\n", f"{heading}RECEIVER\n", 1),
            labels=tuple("to:RECEIVER" if each == f"to:{to}" else each for each in step.labels),
        )
        for step in change.steps
        if isinstance(step, CreateIssue)
    ]
    return evolve(change, steps=tuple(steps), warnings=())


def _details(change: Change, in_a_file: bool) -> Iterator[str]:
    if change.verdict and not (change.ref and change.draft):
        yield f"  {change.verdict.outcome}: {harmless_line(change.verdict.reason)}"
    if in_a_file and change.move and not change.steps:
        # Whoever reads this may be approving for another login, which can write it.
        asked = records.to_data(change.move)
        text = asked.pop("text", "")
        yield f"  asked for: {harmless_line(', '.join(f'{k} {v}' for k, v in asked.items()))}"
        yield from (f"  {line}" for line in _quoted(text) if text)
    for warning in change.warnings:
        yield f"  ⚠ {harmless_line(warning)}"
    if change.steps and (asked := change.draft or change.move):
        yield from [f"  key: {harmless_line(asked.key)}"] if asked.key else []
        yield from [f"  deadline: {asked.deadline}"] if asked.deadline else []
    if any(map(hides_text, _words(change))):
        yield "  ⚠ Part of this text will not show on the forge's page, but agents will read it."
    for step in change.steps:
        if (issue := getattr(step, "issue", change.ref)) != change.ref:
            yield f"  on {issue}:"
        yield from (f"  {line}".rstrip(" ") for line in _step(step))


def _words(change: Change) -> list[str]:
    """What the plan's author wrote, without the markers that Melange and plugins add."""
    if change.draft:
        return [getattr(change.draft, name) for name in TEXT_FIELDS]
    return [_PLUGINS_MARKER.sub("", change.move.text)] if change.move else []


def _step(step: Step) -> list[str]:
    match step:
        case CreateLabel():
            return []
        case CreateIssue():
            return [
                f"new issue in {step.repo}: {harmless_line(step.title)}",
                *([f"labels: {', '.join(step.labels)}"] if step.labels else []),
                *_body(step.body),
            ]
        case AddLabels():
            return [f"add {', '.join(step.labels)}"]
        case RemoveLabels():
            return [f"remove {', '.join(step.labels)}"]
        case PostComment():
            cited = " (the new issue)" if step.cites_new_issue else ""
            return ["comment:", *_quoted(step.body + cited)]
        case Close():
            return [f"close as {step.reason.replace('_', ' ')}"]
        case Reopen():
            return ["reopen"]
        case Merge():
            return [f"merge {step.pull} at {step.head} ({step.method})"]
    assert_never(step)


def _body(text: str) -> list[str]:
    """A thread's body without its blank form, where the fields give back every character."""
    body = read_body(text)
    if write_body(body.fields) != without_preamble(text):
        return _quoted(text)
    routing = (
        f"{name}: {body[name]}" for name in HEADINGS if name not in TEXT_FIELDS and body[name]
    )
    filled = (name for name in TEXT_FIELDS if body[name])
    return [
        harmless_line(", ".join(routing)),
        *(line for name in filled for line in (HEADINGS[name], *_quoted(body[name]))),
    ]


def _quoted(text: str) -> list[str]:
    """Behind a bar, no line of a text can pose as a line of the preview."""
    return [f"│ {line}" for line in text.split("\n")]
