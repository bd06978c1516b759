"""Writing under standing approvals: one item at a time, each claimed and then checked again."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from melange import Approval, MelangeError, Receipt

from .activity import Activity
from .claims import CannotClaim, Claim
from .item import Item, escalated
from .queues.context import PassContext
from .report import Deed, deeds_in
from .settings import StandingApproval
from .standing import Standing, covers

#: How the journal tells the Champion's verdicts from other plans, its own claims included.
PROPOSER = "champion"
_MOST_DEAD_CLAIMS = 3


class Unattended:
    """One pass's writes. `deeds` gathers what became of them."""

    def __init__(self, context: PassContext, activity: Activity) -> None:
        self._context = context
        self._client = context.client
        self._activity = activity
        self._started = time.monotonic()
        self._used = Counter[str]()
        self.deeds: list[Deed] = []

    def finish_earlier(self) -> None:
        """Finish what an approval that is still in force has begun."""
        names = [approval.name for approval in self._in_force()]
        for entry in self._client.unfinished():
            if not entry.approval or (how := entry.approval.how) not in names:
                continue
            if entry.proposed_by == PROPOSER:
                self.deeds += deeds_in(self._client.resume(entry.plan.id), how)
                for ref in filter(None, (change.ref for change in entry.plan.changes)):
                    Claim(self._context, ref, how).release()
            else:
                # It only takes or gives up a claim, which this pass does afresh.
                self._client.reject(entry.plan.id)

    def apply(self, items: Sequence[Item]) -> list[Item]:
        """Apply what is covered, in the order of work, and give back what is left for a person."""
        left, busy = [], []
        for item in items:
            try:
                if not (approval := self._approval_for(item)):
                    left.append(item)
                elif not self._attempt(item, approval):
                    busy.append(item.ref.short)
            except CannotClaim as error:
                self._context.notes.append(f"{item.ref.short} cannot be claimed: {error}")
                left.append(item)
            except MelangeError as error:
                why = self._context.contain(error)
                self._context.notes.append(f"{item.ref.short} is left to the next pass: {why}")
        if busy:
            why = "claimed by another Champion, or changed meanwhile"
            self._context.notes.append(f"Left to the next pass ({why}): {', '.join(busy)}")
        return left

    def _in_force(self) -> list[StandingApproval]:
        # By the forge's clock. An approval may run out during a long pass.
        now = self._context.now + timedelta(seconds=time.monotonic() - self._started)
        standing, settings = Standing(self._client), self._context.settings
        return [each for each in standing.in_force(now) if not standing.outgrown(each, settings)]

    def _approval_for(self, item: Item) -> StandingApproval | None:
        unspent = (each for each in self._in_force() if self._used[each.id] < each.limit)
        return next((each for each in unspent if covers(each, item)), None)

    def _attempt(self, item: Item, approval: StandingApproval) -> bool:
        """Whether it was this Champion's to write."""
        self._activity.now(f"applying {item.verdict} to {item.ref}")
        with Claim(self._context, item.ref, approval.name) as claim:
            if not claim.take(item.as_seen):
                return False
            if claim.dead_before >= _MOST_DEAD_CLAIMS:
                reason = f"a Champion has stopped halfway through it {claim.dead_before} times"
                item = escalated(item, reason)
            receipt = self._write(item, approval)
        self.deeds += deeds_in(receipt, approval.name)
        # A merge that the forge refuses at every pass must not use up the limit for good.
        self._used[approval.id] += receipt.results[0].outcome in ("applied", "unknown")
        if receipt.error:
            raise receipt.error
        return True

    def _write(self, item: Item, approval: StandingApproval) -> Receipt:
        plan = self._client.compose([item.change] if item.change else [])
        if plan.steps:
            plan = self._client.propose(plan, by=PROPOSER).plan
        return self._client.apply(plan, approve=lambda plan: Approval(plan.digest, approval.name))
