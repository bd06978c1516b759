"""What was done, what is held, and what is left for the operator."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from attrs import frozen

from melange import Plan, Receipt, Ref
from melange.protocol import harmless_line, short_age
from melange.steps import PostComment

from .settings import StandingApproval
from .verdicts import OPERATOR_HOLD, Item, mark_in

_REJECTIONS = ("revise", "block", "escalate")


class Deed(NamedTuple):
    """A verdict that a plan gave, or set out to give."""

    #: The issue or pull request.
    ref: Ref
    #: Its title, which is untrusted.
    title: str
    #: What was decided.
    verdict: str
    #: Why.
    reasons: tuple[str, ...]
    #: How the write ended.
    outcome: str
    #: Why it was not applied, where it was not.
    problem: str
    #: How the plan was approved.
    approved_how: str

    def __str__(self) -> str:
        return f'{self.verdict} {self.ref.short} "{self.title}"'

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        facts = self._asdict()
        return {"id": str(facts.pop("ref")), **facts}


def deeds_in(receipt: Receipt, approved_how: str) -> Iterator[Deed]:
    """The journal is the Champion's only record: each verdict is read from its comment."""
    for each in receipt.results:
        for step in each.change.steps:
            if each.ref and isinstance(step, PostComment) and (mark := mark_in(step.body)):
                reasons = tuple(re.findall("^- (.*)", step.body, re.MULTILINE))
                given = each.ref, each.change.title, mark.verdict, reasons
                yield Deed(*given, each.outcome, each.reason, approved_how)


@frozen(kw_only=True)
class Report:
    """What a pass judged and did. `str` gives it as the command prints it, safe to print."""

    #: When it was made.
    at: datetime
    #: What was judged, in the order of work.
    items: Sequence[Item] = ()
    #: The verdicts that plans gave, or set out to give.
    deeds: Sequence[Deed] = ()
    #: The Champion's plans that wait for approval.
    pending: Sequence[Plan] = ()
    #: Those that were interrupted.
    unfinished: Sequence[Plan] = ()
    #: The standing approvals in force.
    standing: Sequence[StandingApproval] = ()
    #: Whatever else the operator should know.
    notes: Sequence[str] = ()

    @property
    def holds(self) -> list[Item]:
        """The merges that are on hold."""
        return [item for item in self.items if (item.queue, item.verdict) == ("merges", "hold")]

    @property
    def completed(self) -> list[Deed]:
        """The applied verdicts that moved an item on."""
        return [d for d in self.deeds if d.outcome == "applied" and d.verdict not in _REJECTIONS]

    @property
    def rejected(self) -> list[Deed]:
        """The applied verdicts that turned an item back."""
        return [d for d in self.deeds if d.outcome == "applied" and d.verdict in _REJECTIONS]

    def next_steps(self) -> Iterator[str]:
        """What waits for the operator, a line each."""
        for plan in self.pending:
            count = len(plan.changes)
            waiting = "1 verdict waits" if count == 1 else f"{count} verdicts wait"
            yield f"{waiting} for you: `melange approve {plan.id}`"
        for plan in self.unfinished:
            yield f"A plan is unfinished: `melange resume {plan.id}`"
        for deed in self.deeds:
            if deed.outcome != "applied":
                yield f"Not done: {deed}: {deed.problem}"
            elif deed.verdict == "escalate":
                yield f"Decide on {deed.ref.short}, then remove {OPERATOR_HOLD}"
        for item in self.items:
            if item.queue != "merges" and not item.change:
                yield f"Look at {item.ref.short} ({item.verdict}): {'; '.join(item.reasons)}"
        yield from self.notes

    def __str__(self) -> str:
        count, conflicts, reworked, oldest = self._hold_figures().values()
        age = short_age(timedelta(seconds=oldest)) if count else "none"
        figures = f"{conflicts} conflicting, {reworked} being reworked, oldest: {age}"
        sections = {
            "Work Completed": [f"{deed} ({deed.approved_how})" for deed in self.completed]
            or ["none"],
            f"Merge-risk holds: {count} ({figures})": [
                f'{item.ref.short} "{item.title}": {"; ".join(item.reasons)}' for item in self.holds
            ],
            "Rejected": [f"{d}: {'; '.join(d.reasons)}" for d in self.rejected] or ["none"],
            "Next Steps": list(self.next_steps()) or ["none"],
        }
        if self.standing:
            sections["Standing approvals"] = [f"{each.id}: {each.terms}" for each in self.standing]
        return "\n".join(
            "\n  ".join((heading, *map(harmless_line, lines)))
            for heading, lines in sections.items()
        )

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        return {
            "items": [item.to_json() for item in self.items],
            "plan": {**self.pending[-1].to_json(), "state": "pending"} if self.pending else None,
            "completed": [deed.to_json() for deed in self.completed],
            "holds": self._hold_figures(),
            "rejected": [deed.to_json() for deed in self.rejected],
            "next_steps": list(self.next_steps()),
            "standing": [each.id for each in self.standing],
        }

    def _hold_figures(self) -> dict[str, Any]:
        ages = (int((self.at - item.opened_at).total_seconds()) for item in self.holds)
        return {
            "count": len(self.holds),
            "conflicting": sum(item.conflicts for item in self.holds),
            "being_reworked": sum(item.being_reworked for item in self.holds),
            "oldest_seconds": max(ages, default=None),
        }
