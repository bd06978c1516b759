"""A pass: judge the queues, apply what a standing approval covers, and leave the rest pending."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import timedelta

from melange import Entry, InvalidInput, Melange, Plan, Ref, Refused, Unavailable

from .activity import Activity
from .item import Item, escalated, held
from .queues.context import PassContext
from .queues.issues import epics, inbox
from .queues.pulls import merges, parked_pulls
from .queues.rollouts import rollouts
from .report import Deed, Report, deeds_in
from .rules.order import taking_turns
from .standing import Standing
from .unattended import PROPOSER, Unattended

_LATER_QUEUES = {
    "inbox": inbox,
    "epics": epics,
    "parked pull requests": parked_pulls,
    "rollouts": rollouts,
}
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
            context = PassContext(self._client, only)
            items = self._judge(context)
            return self._report(context, items, [], self._leave_pending(context, items))

    def run(self) -> Report:
        """As `plan`, but what a standing approval covers is applied."""
        with self._activity.passing():
            context = PassContext(self._client)
            unattended = Unattended(context, self._activity)
            unattended.finish_earlier()
            items = self._judge(context)
            try:
                pending = self._leave_pending(context, unattended.apply(items))
            except Unavailable as error:
                if not unattended.deeds:
                    raise
                # What has been done must still be reported.
                context.notes.append(f"The pass stopped early: {error.message}")
                pending = []
            return self._report(context, items, unattended.deeds, pending)

    def report(self) -> Report:
        """The last day's work, and the merges that are held now. It stores no plan."""
        context = PassContext(self._client)
        deeds = [
            deed
            for entry in reversed(_own(self._client.log(_LOG_READ)))
            if entry.approval
            and entry.approved_at
            and context.now - entry.approved_at < _REPORTED_FOR
            for deed in deeds_in(self._client.receipt(entry.plan.id), entry.approval.how)
        ]
        pending = [entry.plan for entry in _own(self._client.pending())]
        return self._report(context, self._vetted(list(merges(context))), deeds, pending)

    def probe(self) -> str:
        """What it is doing, in any process on this machine."""
        return self._activity.probe()

    def _judge(self, context: PassContext) -> list[Item]:
        self._activity.now("judging pull requests")
        first, others = list(merges(context)), list[Item]()
        for name, queue in _LATER_QUEUES.items():
            self._activity.now(f"judging {name}")
            others += queue(context)
        return self._vetted(list(taking_turns(first, others)))

    def _vetted(self, items: Sequence[Item]) -> list[Item]:
        """Whatever a policy refuses, or the forge would from this login, is held."""
        changes = [item.change for item in items if item.change]
        try:
            plan = self._client.compose(changes) if changes else None
            if plan and (refusal := " ".join(str(o) for o in plan.objections if o.blocks)):
                raise Refused(refusal, code="objection")
        except (Refused, InvalidInput) as error:
            # One text that cannot be posted, such as a credential in a TODO, stops only its item.
            if len(items) > 1:
                return [each for item in items for each in self._vetted([item])]
            reason = f"what the Champion would write cannot be posted. {error.message}"
            return [(escalated if items[0].queue == "rollouts" else held)(items[0], reason)]
        planned = plan.changes if plan else ()
        refusals = {change.ref: change.verdict.reason for change in planned if change.verdict}
        return [held(item, refusals[item.ref]) if item.ref in refusals else item for item in items]

    def _leave_pending(self, context: PassContext, items: Iterable[Item]) -> list[Plan]:
        """A whole pass takes the place of whatever earlier ones left waiting."""
        changes = [item.change for item in items if item.change]
        plan = self._client.compose(changes) if changes else None
        kept = [self._client.propose(plan, by=PROPOSER).plan] if plan and plan.steps else []
        for entry in () if context.only else _own(self._client.pending()):
            if entry.plan not in kept:
                # The operator may be approving it at this very moment.
                with suppress(Refused):
                    self._client.reject(entry.plan.id)
        return kept

    def _report(
        self,
        context: PassContext,
        items: Sequence[Item],
        deeds: Sequence[Deed],
        pending: Sequence[Plan],
    ) -> Report:
        standing = Standing(self._client)
        approvals = standing.in_force(context.now)
        paused = [
            f"The {each.name} is paused: it was not granted with this {', '.join(names)}. "
            "Check `melange config`, then grant it again"
            for each in approvals
            if (names := standing.outgrown(each, context.settings))
        ]
        return Report(
            at=context.now,
            items=items,
            deeds=deeds,
            pending=pending,
            unfinished=[entry.plan for entry in _own(self._client.unfinished())],
            standing=approvals,
            notes=[*context.notes, *paused],
        )


def _own(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.proposed_by == PROPOSER]
