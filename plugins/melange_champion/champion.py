"""A pass: judge the queues, apply what a standing approval covers, and leave the rest pending."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import timedelta

from melange import (
    Approval,
    Entry,
    InvalidInput,
    Melange,
    MelangeError,
    Plan,
    Ref,
    Refused,
    Unavailable,
)

from .claims import Activity, CannotClaim, Claim
from .context import PassContext
from .pulls import merges, parked_pulls
from .report import Deed, Report, deeds_in
from .rollouts import rollouts
from .settings import StandingApproval
from .standing import Standing, covers
from .triage import epics, inbox
from .verdicts import Item, ruled

#: How the journal tells the Champion's verdicts from other plans, its own claims included.
_PROPOSER = "champion"
_QUEUES = {
    "pull requests": merges,
    "inbox": inbox,
    "epics": epics,
    "parked pull requests": parked_pulls,
    "rollouts": rollouts,
}
_MERGES_IN_A_ROW, _OTHERS_BETWEEN = 10, 3
_MOST_DEAD_CLAIMS = 3
_REPORTED_FOR = timedelta(hours=24)
_LOG_READ = 3000


class Champion:
    """The Champion of the client's construct."""

    def __init__(self, client: Melange) -> None:
        self._client = client
        self._activity = Activity(client)

    def plan(self, only: Ref | None = None) -> Report:
        """Judge the queues, or one item of them, and store one pending plan. It writes nothing."""
        with self._activity.passing():
            work = _Pass(self._client, self._activity, only)
            items = work.judge()
            return work.report(items, work.leave_pending(items))

    def run(self) -> Report:
        """As `plan`, but what a standing approval covers is applied."""
        with self._activity.passing():
            work = _Pass(self._client, self._activity)
            work.finish_earlier()
            items, pending = work.judge(), []
            try:
                pending = work.leave_pending(work.apply(items))
            except Unavailable as error:
                if not work.deeds:
                    raise
                # What has been done must still be reported.
                work.notes.append(f"The pass stopped early: {error.message}")
            return work.report(items, pending)

    def report(self) -> Report:
        """The last day's work, and the merges that are held now. It stores no plan."""
        work = _Pass(self._client, self._activity)
        for entry in reversed(_own(self._client.log(_LOG_READ))):
            if entry.approval and (at := entry.approved_at) and work.now - at < _REPORTED_FOR:
                work.deeds += deeds_in(self._client.receipt(entry.plan.id), entry.approval.how)
        pending = [entry.plan for entry in _own(self._client.pending())]
        return work.report(work.vetted([item for item in merges(work) if item]), pending)

    def probe(self) -> str:
        """What it is doing, in any process on this machine."""
        return self._activity.probe()


class _Pass(PassContext):
    """It writes one item at a time, each claimed and then checked again."""

    def __init__(self, client: Melange, activity: Activity, only: Ref | None = None) -> None:
        super().__init__(client, only)
        self._activity = activity
        self._standing = Standing(client)
        self._started = time.monotonic()
        self._used = Counter[str]()
        self.deeds: list[Deed] = []

    def judge(self) -> list[Item]:
        queues = []
        for name, queue in _QUEUES.items():
            self._activity.now(f"judging {name}")
            queues.append([item for item in queue(self) if item])
        others = [item for items in queues[1:] for item in items]
        return self.vetted(list(taking_turns(queues[0], others)))

    def vetted(self, items: Sequence[Item]) -> list[Item]:
        """Whatever a policy refuses, or the forge would from this login, is held."""
        changes = [item.change for item in items if item.change]
        try:
            plan = self.client.compose(changes) if changes else None
            if plan and (refusal := " ".join(str(o) for o in plan.objections if o.blocks)):
                raise Refused(refusal, code="objection")
        except (Refused, InvalidInput) as error:
            # One text that cannot be posted, such as a credential in a TODO, stops only its item.
            if len(items) > 1:
                return [each for item in items for each in self.vetted([item])]
            reason = f"what the Champion would write cannot be posted. {error.message}"
            return [ruled(items[0], "escalate" if items[0].queue == "rollouts" else "hold", reason)]
        planned = plan.changes if plan else ()
        refusals = {change.ref: change.verdict.reason for change in planned if change.verdict}
        return [ruled(i, "hold", refusals[i.ref]) if i.ref in refusals else i for i in items]

    def leave_pending(self, items: Iterable[Item]) -> list[Plan]:
        """A whole pass takes the place of whatever earlier ones left waiting."""
        changes = [item.change for item in items if item.change]
        plan = self.client.compose(changes) if changes else None
        kept = [self.client.propose(plan, by=_PROPOSER).plan] if plan and plan.steps else []
        for entry in () if self.only else _own(self.client.pending()):
            if entry.plan not in kept:
                # The operator may be approving it at this very moment.
                with suppress(Refused):
                    self.client.reject(entry.plan.id)
        return kept

    def report(self, items: Sequence[Item], pending: Sequence[Plan]) -> Report:
        approvals = self._standing.in_force(self.now)
        paused = [
            f"The {each.name} is paused: it was not granted with this {', '.join(names)}. "
            "Check `melange config`, then grant it again"
            for each in approvals
            if (names := self._standing.outgrown(each, self.settings))
        ]
        return Report(
            at=self.now,
            items=items,
            deeds=self.deeds,
            pending=pending,
            unfinished=[entry.plan for entry in _own(self.client.unfinished())],
            standing=approvals,
            notes=[*self.notes, *paused],
        )

    def finish_earlier(self) -> None:
        """Finish what an approval that is still in force has begun."""
        names = [approval.name for approval in self._in_force()]
        for entry in self.client.unfinished():
            if not entry.approval or (how := entry.approval.how) not in names:
                continue
            if entry.proposed_by == _PROPOSER:
                self.deeds += deeds_in(self.client.resume(entry.plan.id), how)
                for ref in filter(None, (change.ref for change in entry.plan.changes)):
                    Claim(self, ref, how).release()
            else:
                # It only takes or gives up a claim, which this pass does afresh.
                self.client.reject(entry.plan.id)

    def apply(self, items: Sequence[Item]) -> list[Item]:
        """Apply what is covered, in the order of work, and give back what is left for a person."""
        left = []
        for item in items:
            later = f"{item.ref.short} is left to the next pass"
            try:
                if not (approval := self._approval_for(item)):
                    left.append(item)
                elif not self._attempt(item, approval):
                    self.notes.append(f"{later}: claimed by another Champion, or changed meanwhile")
            except CannotClaim as error:
                self.notes.append(f"{item.ref.short} cannot be claimed: {error}")
                left.append(item)
            except MelangeError as error:
                self.notes.append(f"{later}: {self.contain(error)}")
        return left

    def _in_force(self) -> list[StandingApproval]:
        # By the forge's clock. An approval may run out during a long pass.
        now = self.now + timedelta(seconds=time.monotonic() - self._started)
        given = self._standing.in_force(now)
        return [each for each in given if not self._standing.outgrown(each, self.settings)]

    def _approval_for(self, item: Item) -> StandingApproval | None:
        unspent = (each for each in self._in_force() if self._used[each.id] < each.limit)
        return next((each for each in unspent if covers(each, item)), None)

    def _attempt(self, item: Item, approval: StandingApproval) -> bool:
        """Whether it was this Champion's to write."""
        self._activity.now(f"applying {item.verdict} to {item.ref}")
        with closing(Claim(self, item.ref, approval.name)) as claim:
            if not claim.take(item.as_seen):
                return False
            if claim.dead_before >= _MOST_DEAD_CLAIMS:
                reason = f"a Champion has stopped halfway through it {claim.dead_before} times"
                item = ruled(item, "escalate", reason)
            plan = self.client.compose([item.change] if item.change else [])
            if plan.steps:
                plan = self.client.propose(plan, by=_PROPOSER).plan
            receipt = self.client.apply(plan, approve=lambda p: Approval(p.digest, approval.name))
        self.deeds += deeds_in(receipt, approval.name)
        # A merge that the forge refuses at every pass must not use up the limit for good.
        self._used[approval.id] += receipt.results[0].outcome in ("applied", "unknown")
        if receipt.error:
            raise receipt.error
        return True


def taking_turns(merges: Sequence[Item], others: Sequence[Item]) -> Iterator[Item]:
    """Merges first, but with a few other items after every ten, so that none starves."""
    while len(merges) > _MERGES_IN_A_ROW:
        yield from (*merges[:_MERGES_IN_A_ROW], *others[:_OTHERS_BETWEEN])
        merges, others = merges[_MERGES_IN_A_ROW:], others[_OTHERS_BETWEEN:]
    yield from (*merges, *others)


def _own(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.proposed_by == _PROPOSER]
