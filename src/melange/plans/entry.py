"""A plan as the journal holds it."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from attrs import frozen

from ..protocol.thread import timestamp
from .approval import Approval
from .change import Verdict
from .plan import Plan
from .states import PlanState


@frozen(kw_only=True)
class Entry:
    """A stored plan: who proposed it, who approved it and how, and where it stands."""

    #: The plan, as it was stored.
    plan: Plan
    #: Where it stands.
    state: PlanState
    #: The name that its proposer gave, which nothing checks.
    proposed_by: str
    #: When it was stored.
    proposed_at: datetime
    #: How it was approved. None until it is.
    approval: Approval | None = None
    #: In whose name it was approved.
    approved_by: str | None = None
    #: When it was approved.
    approved_at: datetime | None = None
    #: The outcome of each finished change, by its place in the plan.
    verdicts: Mapping[int, Verdict]
    #: Why it was rejected, if whoever did so said, or which plan was approved in its place.
    reason: str = ""

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        return {
            **self.plan.to_json(),
            "state": self.state,
            "proposed_by": self.proposed_by,
            "proposed_at": timestamp(self.proposed_at),
            "approved_by": self.approved_by,
            "approved_how": self.approval and self.approval.how,
            "approved_at": timestamp(self.approved_at),
            "reason": self.reason,
        }
