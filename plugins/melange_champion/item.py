"""One judged issue or pull request, and what its verdict writes."""

from __future__ import annotations

from datetime import datetime
from typing import Any, Literal

from attrs import evolve, frozen

from melange import Change, Ref
from melange.protocol import Issue
from melange.steps import AddLabels, PostComment, Step
from melange.transport import Pull, PullDetail, sighting

from .verdicts import OPERATOR_HOLD, Decision, Mark, Verdict

Queue = Literal["merges", "inbox", "epics", "parked", "rollouts"]

_HEADLINES = {
    "merge": "merged",
    "promote": "promoted",
    "revise": "please revise",
    "block": "waiting",
    "escalate": "left to the operator",
    "rework": "one more round",
    "confirm": "rollout confirmed",
}
_ADVICE = {
    "revise": "Edit the issue, or answer here, in prose or after `Evidence:`, `Request:` or "
    "`Impact:`.",
    "block": "It is judged again once that has closed.",
    "escalate": f"The Champion leaves it alone until a person removes `{OPERATOR_HOLD}`.",
}
_HOW_TO_REVISE_AN_EPIC = "Edit the issue, or answer here, as in `Phase 2 is done when ...`."


@frozen(kw_only=True)
class Item:
    """An issue or pull request, as judged. Its title and reasons may quote untrusted text."""

    #: Its repository and number.
    ref: Ref
    #: Its title.
    title: str
    #: The queue that it was judged in.
    queue: Queue
    #: What was decided.
    verdict: Verdict
    #: Why.
    reasons: tuple[str, ...]
    #: When it was opened.
    opened_at: datetime
    #: Goes into its comment, so that the same text or head is not judged twice.
    hash: str
    #: Nothing is written to it unless it is still as it was seen.
    as_seen: str
    #: What it writes. None for a verdict that leaves the item alone.
    change: Change | None = None
    #: Whether it is a pull request with merge conflicts.
    conflicts: bool = False
    #: Whether it is a pull request that is unfinished, objected to, or changed since its approval.
    being_reworked: bool = False

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        return {
            "id": str(self.ref),
            "verdict": self.verdict,
            "reasons": list(self.reasons),
            "title": self.title,
            "queue": self.queue,
        }


def judged(seen: Issue | PullDetail, queue: Queue, decided: Decision, hash: str) -> Item:
    issue = seen if isinstance(seen, Issue) else seen.issue
    return Item(
        ref=issue.ref,
        title=issue.title,
        queue=queue,
        verdict=decided.verdict,
        reasons=decided.reasons,
        opened_at=issue.created_at,
        hash=hash,
        as_seen=sighting(seen),
    )


def unjudged(listed: Issue | Pull, queue: Queue, reason: str) -> Item:
    return Item(
        ref=listed.ref,
        title=listed.title,
        queue=queue,
        verdict="hold",
        reasons=(reason,),
        opened_at=listed.created_at,
        hash="",
        as_seen="",
    )


def held(item: Item, reason: str) -> Item:
    return evolve(item, verdict="hold", reasons=(reason,), change=None)


def escalated(item: Item, reason: str) -> Item:
    return commented(evolve(item, verdict="escalate", reasons=(reason,)))


def commented(item: Item, *first: Step) -> Item:
    """The item, set to write these steps and then its comment."""
    return writing(item, *first, PostComment(item.ref, comment_for(item)))


def writing(item: Item, *steps: Step, base: Change | None = None) -> Item:
    """`base` is the client's own plan for a thread, whose checks the steps keep."""
    if item.verdict == "escalate":
        steps = (AddLabels(item.ref, (OPERATOR_HOLD,)), *steps)
    base = base or Change(ref=item.ref, title=item.title)
    return evolve(item, change=evolve(base, steps=steps, as_seen=item.as_seen))


def comment_for(item: Item) -> str:
    revises_epic = (item.queue, item.verdict) == ("epics", "revise")
    parts = (
        f"**Champion: {_HEADLINES[item.verdict]}.**",
        "\n".join(f"- {reason}" for reason in item.reasons),
        _HOW_TO_REVISE_AN_EPIC if revises_epic else _ADVICE.get(item.verdict),
        str(Mark(item.verdict, item.hash)),
    )
    return "\n\n".join(filter(None, parts))
