"""A judged item, what its verdict writes, and the hidden line that remembers it."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, NamedTuple

from attrs import evolve, frozen

from melange import Change, Ref
from melange.protocol import Issue
from melange.steps import AddLabels, PostComment, Step
from melange.transport import Pull, PullDetail, sighting

Queue = Literal["merges", "inbox", "epics", "parked", "rollouts"]
Verdict = Literal[
    "merge", "hold", "promote", "revise", "block", "escalate", "rework", "park", "confirm"
]

OPERATOR_HOLD = "hold:operator"
_HOLDS = {OPERATOR_HOLD, "hold:frozen"}
# Alone on its line, so that one which is quoted, by a person or by the Champion, is only text.
_MARK = re.compile(r"^<!-- champion:v1 verdict=([a-z]+) hash=([0-9a-f]{16}) -->\r?$", re.MULTILINE)
_HEADLINES = {
    "merge": "merged",
    "promote": "promoted",
    "revise": "please revise",
    "block": "waiting",
    "escalate": "left to the operator",
    "rework": "one more round",
    "confirm": "rollout confirmed",
}
#: The verdicts that write something.
GRANTABLE = tuple(_HEADLINES)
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


class Mark(NamedTuple):
    """A verdict that was given, and the hash of what it was given on."""

    verdict: str
    hash: str

    def __str__(self) -> str:
        return f"<!-- champion:v1 verdict={self.verdict} hash={self.hash} -->"


def unjudged(seen: Issue | Pull | PullDetail, queue: Queue, hash: str = "") -> Item:
    """An item that is on hold until it is `ruled` on."""
    listed = seen.issue if isinstance(seen, PullDetail) else seen
    return Item(
        ref=listed.ref,
        title=listed.title,
        queue=queue,
        verdict="hold",
        reasons=(),
        opened_at=listed.created_at,
        hash=hash,
        as_seen="" if isinstance(seen, Pull) else sighting(seen),
    )


def ruled(item: Item, verdict: Verdict, *reasons: str, first: Iterable[Step] = ()) -> Item:
    """The item with this verdict, set to write these steps and then its comment, if it has one."""
    item = evolve(item, verdict=verdict, reasons=reasons, change=None)
    if verdict not in _HEADLINES:
        return item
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


def mark_in(comment: str) -> Mark | None:
    match = _MARK.search(comment)
    return Mark(match[1], match[2]) if match else None


def hash_of(*texts: str) -> str:
    plain = [text.replace("\r\n", "\n").strip() for text in texts]
    return hashlib.sha256(json.dumps(plain).encode()).hexdigest()[:16]


def is_held(labels: Iterable[str]) -> bool:
    return any(label.lower() in _HOLDS for label in labels)
