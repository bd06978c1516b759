"""Whether a parked pull request has earned one more round of review."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from melange.protocol import likeness
from melange.transport import Review, Role

from ..verdicts import Decision, Mark, decision
from .markdown import quoted, said, says_something, without_bullet
from .merging import Roles

_SAME_OBJECTION = 0.65


def rounds_of(reviews: Iterable[Review], roles: Roles) -> list[list[str]]:
    """The objections of each round, which is one commit that was sent back."""
    rounds: dict[str, list[str]] = {}
    for review in reviews:
        counts = roles.get(review.author.login.lower(), Role.NONE) >= Role.TRIAGE
        if counts and review.state == "changes_requested":
            lines = [line for line in said(review.body) if not line.startswith("#")]
            points = map(without_bullet, (*lines, *review.notes))
            rounds.setdefault(review.commit, []).extend(filter(says_something, points))
    return list(rounds.values())


def decide(rounds: Sequence[Sequence[str]], hash: str, earlier: Sequence[Mark]) -> Decision:
    if any(mark.hash == hash for mark in earlier):
        return decision("park", "no review has come since its last verdict")
    if any(mark.verdict == "rework" for mark in earlier):
        return decision("escalate", "it has had its one more round, and is parked again")
    if len(rounds) < 2 or not all(rounds):
        return decision("park", "its reviews say too little to show progress")
    before = [objection for each in rounds[:-1] for objection in each]
    again = [
        objection
        for objection in rounds[-1]
        if any(likeness(objection, old) >= _SAME_OBJECTION for old in before)
    ]
    if again:
        return decision("escalate", *(f"this came up again: {quoted(each)}" for each in again[:5]))
    return decision("rework", f"round {len(rounds)} repeats none of the earlier objections")
