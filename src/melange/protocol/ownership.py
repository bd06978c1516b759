"""Who looks after a path, a package or a subject, by what the constructs say and have done."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from .identity import Construct, Identity
from .similarity import likeness, stems, telling_words
from .thread import Thread

_PATH = re.compile(r"@?[\w./+-]+")
# How a file of evidence is introduced.
_CAPTION = re.compile(r"^`([^`\n]+)`.*:$", re.MULTILINE)
_LONGEST_TEXT = 10_000
# Below this, two threads share little more than a common word.
_ALIKE = 0.2


class Candidate(NamedTuple):
    """A construct that a thread could be sent to."""

    #: What threads address it as.
    name: str
    #: What it does, in a line.
    description: str | None
    #: Its words, packages' names and patterns of paths.
    owns: tuple[str, ...]
    #: The logins that speak for it.
    operators: tuple[str, ...]
    #: Why it fits the text that was asked about. None if nothing says that it does.
    reason: str | None = None


def ranked(
    identity: Identity, text: str, similar: Iterable[tuple[Thread, float]]
) -> list[Candidate]:
    """The likeliest first, and otherwise by name. `similar` has the most alike first."""
    text = text[:_LONGEST_TEXT]
    fixes = [(t, score) for t, score in similar if t.status == "resolved" and score >= _ALIKE]
    fits = (
        _fit(each, text, [fix for fix in fixes if identity.successor(fix[0].to or "") == each.name])
        for each in identity.listed
    )
    return [candidate for _, candidate in sorted(fits, key=lambda fit: fit[0], reverse=True)]


def introductions(identity: Identity) -> list[str]:
    """A line for each other construct that says what it does."""
    return [
        f"  {each.name}: {each.description or ', '.join(each.owns)}"
        for each in identity.listed
        if (each.description or each.owns) and each.name != identity.name
    ]


def other_owners(identity: Identity, to: str, evidence: str) -> Iterable[str]:
    """A remark for each third construct whose pattern fits a quoted file best.

    There is none if the receiver owns any of the files: the others may be only context.
    """
    owned: dict[str, list[str]] = {}
    for path in dict.fromkeys(_CAPTION.findall(evidence)):
        fits = {each.name: _closeness(_patterns_for(each, [path])) for each in identity.listed}
        best = max(fits.values(), default=0)
        for name in (name for name, fit in fits.items() if fit == best > 0):
            owned.setdefault(name, []).append(path)
    if identity.successor(to) in owned:
        return ()
    return [
        f"{name} owns {', '.join(paths)}, so this may be for it and not for {to}"
        for name, paths in owned.items()
        if name != identity.name
    ]


def _fit(
    construct: Construct, text: str, fixes: Sequence[tuple[Thread, float]]
) -> tuple[tuple[int, int, float], Candidate]:
    patterns = _patterns_for(construct, _PATH.findall(text.replace("\\", "/")))
    said = set(stems(text))
    needs = {each: set(stems(each)) for each in construct.owns if not _is_pattern(each)}
    words = [each for each, needed in needs.items() if needed and needed <= said]
    about = f"{construct.name} {construct.description or ''}"
    shared = [word for word in telling_words(about) if said.intersection(stems(word))]
    reasons = (
        (patterns or words) and f"owns {', '.join((*patterns, *words))}",
        shared and f"described as: {', '.join(shared)}",
        fixes and f"resolved {', '.join(thread.ref.short for thread, _ in fixes[:3])}",
    )
    # Each further fix adds less, so that a busy team does not win by numbers.
    record = sum(score / place for place, (_, score) in enumerate(fixes, 1))
    rank = (
        _closeness(patterns),
        sum(len(needs[each]) for each in words),
        likeness(text, about) + record,
    )
    reason = "; ".join(each for each in reasons if each) or None
    facts = (construct.name, construct.description, construct.owns, construct.operators)
    return rank, Candidate(*facts, reason)


def _is_pattern(owned: str) -> bool:
    return any(mark in owned for mark in "/\\*")


def _patterns_for(construct: Construct, paths: Sequence[str]) -> list[str]:
    """A pattern fits whole names anywhere in a path, and all that lies below them."""
    wrapped = {f"/{path.lower().rstrip('.')}/" for path in paths}
    return [
        pattern
        for pattern in filter(_is_pattern, construct.owns)
        if (core := _core(pattern)) and any(fnmatchcase(path, f"*/{core}/*") for path in wrapped)
    ]


def _core(pattern: str) -> str:
    """Empty for a pattern that fits everything, and so tells nobody apart."""
    plain = pattern.lower().replace("\\", "/").removeprefix("./")
    return re.sub(r"^(\**/)+|(/\**)+$|^\*+$", "", plain).replace("**/", "*").replace("[", "[[]")


def _closeness(patterns: Iterable[str]) -> int:
    """The more that a pattern spells out, the more it says."""
    return max((len(_core(pattern).replace("*", "")) for pattern in patterns), default=0)
