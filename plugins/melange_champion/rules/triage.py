"""The verdict on a thread, a proposal or an epic."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from attrs import frozen

from melange import Ref
from melange.protocol import likeness

from ..verdicts import Decision, Mark, decision
from .markdown import said

State = Literal["is still open", "is done", "was closed unfinished", "cannot be read"]

_TARGET = r"(?:(?:[\w.-]{1,100}/)?[\w.-]{1,100})?#\d{1,9}|https?://\S{1,300}?/\d{1,9}\b"
_NEXT_BULLET = r" ?\n{1,2} {0,3}[-*+] (?:\[.\] )?"
_DEPENDS = re.compile(
    r"(?P<denial>(?:\bnot|n['\u2019]t|\bno longer) )?"
    r"\b(?:depends? (?:up)?on|blocked (?:by|on)|waiting (?:on|for)|requires)[*_:]{0,3}"
    rf"(?P<list>(?:(?:,? and |,? |{_NEXT_BULLET})(?:PR |issue )?(?:{_TARGET})){{1,20}})",
    re.IGNORECASE,
)


@frozen(kw_only=True)
class Case:
    """All that the verdict rests on."""

    hash: str
    #: The verdicts that it has had, oldest first.
    earlier: Sequence[Mark] = ()
    #: Why its sender is not to be taken at their word, if they are not.
    suspicion: str | None = None
    duplicate_of: Ref | None = None
    dependencies: Mapping[Ref, State]
    missing: Sequence[str] = ()
    #: What a promotion says of it.
    merit: str


def decide(case: Case, max_revisions: int) -> Decision | None:
    """None if its last verdict still stands."""
    unmet = {ref: state for ref, state in case.dependencies.items() if state != "is done"}
    waits = [f"it depends on {ref}, which {state}" for ref, state in unmet.items()]
    only_waits = set(unmet.values()) == {"is still open"}
    still_blocked = only_waits and Mark("block", case.hash) in case.earlier[-1:]
    if still_blocked or not is_due(case.hash, case.earlier):
        return None
    doubts = [case.suspicion] if case.suspicion else []
    if case.duplicate_of:
        doubts.append(f"it is a likely duplicate of {case.duplicate_of}")
    if doubts or (waits and not only_waits):
        return decision("escalate", *doubts, *waits)
    if waits:
        return decision("block", *waits)
    if not case.missing:
        return decision("promote", case.merit)
    revisions = sum(mark.verdict == "revise" for mark in case.earlier)
    if revisions >= max_revisions:
        return decision("escalate", f"it would need revision {revisions + 1}", *case.missing)
    return decision("revise", *case.missing)


def is_due(hash: str, earlier: Sequence[Mark]) -> bool:
    """Unchanged text is not judged again, unless it was only waiting for something else."""
    return not earlier or earlier[-1].hash != hash or earlier[-1].verdict == "block"


def dependencies(own: Ref, texts: Iterable[str]) -> list[Ref]:
    """What the texts say that it waits for. A later denial takes one back."""
    found: dict[Ref, bool] = {}
    for text in texts:
        spoken = re.sub(r"`[^`\n]*`", "…", "\n".join(said(text)))
        for match in _DEPENDS.finditer(spoken):
            for written in re.findall(_TARGET, match["list"]):
                full = f"{own.repo}{written}" if written.startswith("#") else written
                if ref := Ref.parse(full, own.owner):
                    found[ref] = not match["denial"]
    return [ref for ref, stands in found.items() if stands and ref != own]


def likely_original(title: str, older: Mapping[Ref, str], threshold: float) -> Ref | None:
    return next((ref for ref, each in older.items() if likeness(title, each) >= threshold), None)
