"""The gate that every plan passes before anything is written."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..errors import NotApproved
from .plan import Plan


class Approval(NamedTuple):
    """A yes to exactly one plan."""

    #: The `digest` of the plan that was shown.
    digest: str
    #: How it was approved, for the log.
    how: str


#: Is shown the plan, and answers with an `Approval`, True or False.
Approver = Callable[[Plan], Approval | bool]


def approve_all(plan: Plan) -> Approval:
    """Approve whatever is asked, in the operator's name."""
    return Approval(plan.digest, "approve_all")


def obtain(approve: Approver, plan: Plan, shown: Plan) -> Approval:
    """`shown` is the plan with newer replies in its preview. A yes may be to either."""
    answer = approve(shown)
    # Only True is a yes: the "n" that `input()` returns would be truthy too.
    if answer is True:
        return Approval(plan.digest, "script")
    if not isinstance(answer, Approval):
        raise NotApproved("Cancelled. Nothing was written.")
    if answer.digest not in (plan.digest, shown.digest):
        raise NotApproved(
            "The approval is for another plan. Nothing was written.", code="approval_void"
        )
    return answer


def check_unchanged(plan: Plan, approval: Approval | None) -> None:
    if not approval or approval.digest != plan.digest:
        message = f"Plan {plan.id} has changed since it was approved."
        raise NotApproved(message, "Reject it and make it again.", code="approval_void")
