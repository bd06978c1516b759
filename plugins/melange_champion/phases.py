"""Whether an epic has ordered phases that each say when they are done."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .text import said, says_something, sections, sentences

_PHASE = re.compile(
    r"[\s#*_+-]{0,12}(?:\d{1,3}[.)] [*_]{0,2})?(?:\[.\] [*_]{0,2})?"
    r"(?:phase|stage|milestone) (\d{1,3})\b",
    re.IGNORECASE,
)
_LIST_HEADING = re.compile(r"phases|stages|milestones", re.IGNORECASE)
_NUMBERED = re.compile(r"^\d{1,3}[.)] ", re.MULTILINE)
_DONE = re.compile(
    r"(?:done|completed?|finished) (?:when|once)|(?:exit|acceptance) criteri(?:a|on)"
    r"|definition of done|\bdone[*_]{0,2}:",
    re.IGNORECASE,
)


def missing_phases(body: str, replies: Sequence[str] = ()) -> list[str]:
    """A reply adds to the phases that it names. One that names them all may also reorder them."""
    phases = _named(said(body)) or _listed(body)
    for reply in replies:
        told = _listed(reply) or _named(sentences(reply))
        order = told if told.keys() >= phases.keys() else phases | told
        phases = {n: f"{phases.get(n, '')}\n{told.get(n, '')}" for n in order}
    numbers = list(phases)
    if len(numbers) < 2:
        return ["it lists no phases: it needs at least `Phase 1` and `Phase 2`"]
    ordered = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    missing = [] if ordered else [f"its phases are out of order: {', '.join(map(str, numbers))}"]
    for number, text in phases.items():
        if not any(map(says_something, _DONE.split(text)[1:])):
            missing.append(f"phase {number} does not say when it is done")
    return missing


def _named(lines: Iterable[str]) -> dict[int, str]:
    """The text of each phase that is introduced as `Phase N`."""
    phases: dict[int, list[str]] = {}
    current: list[str] = []
    depth = 0
    for line in lines:
        level = len(line) - len(line.lstrip("#"))
        if match := _PHASE.match(line):
            current, depth = phases.setdefault(int(match[1]), []), level
        elif level and (not depth or level <= depth):
            # What follows the phases is no part of the last one.
            current = []
        current.append(line)
    return {number: "\n".join(each) for number, each in phases.items()}


def _listed(text: str) -> dict[int, str]:
    """The entries of a numbered list under a heading such as `Phases`."""
    listing = next(sections(text, _LIST_HEADING), "")
    return dict(enumerate(_NUMBERED.split(listing)[1:], start=1))
