"""The one way in which a plan reaches the forge, for the CLI, scripts and plugins alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial

from attrs import evolve

from .. import clock
from ..config.settings import Config
from ..errors import InvalidInput, MelangeError, NotApproved, RateLimited, Refused
from ..notifications.calls import PATIENCE
from ..notifications.dispatcher import Dispatch, Dispatcher, undelivered
from ..protocol import Ref, ThreadDetail
from ..protocol.ties import passed_on
from ..store.mirror import Mirror
from ..transport import Repository, Transport
from .announce import events_of
from .approval import Approver, obtain
from .job import Job
from .journal import Also, Entry, Journal
from .plan import Change, Plan, Verdict
from .receipt import OnProgress, Receipt, Result
from .replies import AFTER_READING, having_seen, showing
from .reruns import said_before
from .run import Run
from .states import PlanState

_LONGEST_REASON = 10_000


class Applier:
    def __init__(
        self,
        config: Config,
        transport: Transport,
        mirror: Mirror,
        journal: Journal,
        dispatcher: Dispatcher,
    ) -> None:
        self._config = config
        self._transport = transport
        self._mirror = mirror
        self._journal = journal
        self._dispatcher = dispatcher
        self._locks = journal.locks

    def propose(self, plan: Plan, by: str) -> Entry:
        self._check_home(plan)
        if not plan.steps and not self._journal.earlier(plan):
            hint = "The plan's preview says why."
            raise Refused("There is nothing to write.", hint, code="nothing_to_write")
        return self._journal.propose(plan, by)

    def would_apply(self, plan: Plan) -> Plan:
        self._check_home(plan)
        earlier = self._journal.earlier(plan)
        plan = earlier.plan if earlier else plan
        return _each(showing, plan, self._threads_of(plan, earlier))

    def _threads_of(self, plan: Plan, stored: Entry | None) -> Mapping[Ref, ThreadDetail]:
        """Read afresh for a plan that has waited. Whatever this misses, writing checks."""
        if stored and stored.state != "pending":
            return {}
        refs = [c.ref for c in plan.changes if c.ref and c.steps and c.move]
        if stored and refs:
            with suppress(MelangeError):
                return self._mirror.look(refs, {ref.repo for ref in refs}).threads
        return self._mirror.details(refs) if refs else {}

    def _approved(self, plan: Plan, stored: Entry | None, approve: Approver) -> Plan:
        threads = self._threads_of(plan, stored)
        shown = _each(showing, plan, threads)
        approval = obtain(approve, plan, shown)
        if approval.digest == shown.digest and approval.how in AFTER_READING:
            plan = _each(having_seen, shown, threads)
        operator = self._config.signature(plan.login)
        return self._journal.start(plan, approval._replace(digest=plan.digest), operator).plan

    def apply(self, plan: Plan, approve: Approver, progress: OnProgress | None) -> Receipt:
        return self._measured(lambda: self._apply(plan, approve, progress))

    def resume(self, plan_id: str, progress: OnProgress | None) -> Receipt:
        return self._measured(lambda: self._finish(plan_id, progress, PATIENCE))

    def _measured(self, apply: Callable[[], Receipt]) -> Receipt:
        with self._config.meter.measure("plan") as facts:
            receipt = apply()
            facts.update(Counter(str(result.outcome) for result in receipt.results))
            return receipt

    def _apply(self, plan: Plan, approve: Approver, progress: OnProgress | None) -> Receipt:
        self._check_home(plan)
        earlier, asked = self._journal.earlier(plan), plan
        plan = earlier.plan if earlier else plan
        if not earlier and not plan.steps:
            return self._idle(plan)
        if not earlier or earlier.state != "applied":
            plan = self._approved(plan, earlier, approve)
        receipt = self._finish(plan.id, progress, self._config.core.plugin_timeout)
        if plan.id == asked.id:
            return receipt
        return _for_a_later_command(receipt, self._journal.jobs(plan))

    def _finish(self, plan_id: str, progress: OnProgress | None, patience: float) -> Receipt:
        with Dispatch(self._dispatcher) as dispatch:
            receipt = self._write(plan_id, progress, dispatch)
            return evolve(receipt, notifications=tuple(dispatch.deliver(patience)))

    def _write(self, plan_id: str, progress: OnProgress | None, dispatch: Dispatch) -> Receipt:
        with self._alone(plan_id) as entry:
            plan = entry.plan
            self._check_home(plan)
            if entry.state == "applied":
                return _as_before(self._run(entry).receipt())
            if entry.state != "partial":
                hint = f"Run `melange approve {plan.id}`." if entry.state == "pending" else ""
                raise NotApproved(f"Plan {plan.id} is {entry.state}.", hint, code="not_approved")
            run = self._run(entry, progress)
            self._go(entry, run, range(len(plan.changes)), dispatch)
            receipt = run.receipt()
            refused = any(r.outcome == "refused" and r.change.steps for r in receipt.results)
            failed = refused or (receipt.error and not isinstance(receipt.error, RateLimited))
            if failed and not run.wrote and not self._journal.repeats(plan):
                # No thread was touched, so the plan waits again, with all that was typed.
                receipt = evolve(receipt, state="pending")
            try:
                self._set_state(plan, receipt.state)
            except MelangeError as unrecorded:
                if not run.wrote:
                    raise
                return evolve(receipt, state="partial", error=unrecorded)
        if receipt.state == "pending" and (error := receipt.error):
            kept = f"Nothing was written. Send it later with `melange approve {plan.id}`."
            error.hint = f"{error.hint}\n{kept}".strip()
            raise error
        return receipt

    def receipt(self, plan_id: str) -> Receipt:
        entry = self._journal.entry(plan_id)
        owed = tuple(undelivered(self._journal.outbox, entry.plan.id))
        receipt = evolve(self._run(entry).receipt(), notifications=owed)
        return evolve(receipt, state="pending") if entry.state == "pending" else receipt

    def reject(self, plan_id: str, reason: str = "") -> Entry:
        if len(reason) > _LONGEST_REASON:
            message = f"The reason is past the limit of {_LONGEST_REASON:,} characters."
            raise InvalidInput(message, "Shorten it.", code="too_long")
        with self._alone(plan_id) as entry:
            if entry.state == "applied":
                raise Refused(f"Plan {entry.plan.id} is already applied.")
            reason = reason.strip() or entry.reason
            self._journal.reject(entry.plan, reason)
            self._drop_lock_if_over(entry.plan.id, "rejected")
            return evolve(entry, state="rejected", reason=reason)

    def drop_if_pending(self, plan: Plan) -> None:
        if any(entry.plan.id == plan.id for entry in self._journal.entries("pending")):
            self.reject(plan.id)

    def _set_state(self, plan: Plan, state: PlanState) -> None:
        self._journal.set_state(plan, state)
        self._drop_lock_if_over(plan.id, state)

    def _drop_lock_if_over(self, plan_id: str, state: PlanState) -> None:
        # Nothing more is written for such a plan, so it does not matter who holds which file.
        if state not in ("pending", "partial"):
            self._locks.drop(plan_id)

    @contextmanager
    def _alone(self, plan_id: str) -> Iterator[Entry]:
        """The plan as it stands once no other process is working on it."""
        plan_id = self._journal.entry(plan_id).plan.id
        with self._locks.held(plan_id):
            entry = self._journal.entry(plan_id)
            self._drop_lock_if_over(plan_id, entry.state)
            yield entry

    def _go(self, entry: Entry, run: Run, places: Collection[int], dispatch: Dispatch) -> None:
        plan = entry.plan
        if not entry.approval or entry.approval.digest != plan.digest:
            message = f"Plan {plan.id} has changed since it was approved."
            raise NotApproved(message, "Reject it and make it again.", code="approval_void")
        for earlier_id, shared in self._journal.repeats(plan).items():
            self._share(earlier_id, shared, run, places, dispatch)
        # Two plans that rest on the same sighting must not both find it unchanged.
        judged = any(change.as_seen for change in plan.changes)
        with self._locks.held("judged") if judged else nullcontext():
            run.go(places, partial(self._announce, plan, dispatch))

    def _share(
        self,
        earlier_id: str,
        shared: Mapping[int, int],
        run: Run,
        places: Collection[int],
        dispatch: Dispatch,
    ) -> None:
        """Have an earlier plan finish the changes that this one repeats, so none is doubled.

        A bulk command that is run again lists other threads than it did, so it is a new plan.
        """
        with self._alone(earlier_id) as earlier:
            if earlier.state == "pending":
                return
            other = self._run(earlier, lambda now: run.report(now.waiting, now.done - before))
            before: int = other.done
            if earlier.state == "partial":
                self._go(
                    earlier, other, {shared[place] for place in places if place in shared}, dispatch
                )
            receipt = other.receipt()
            run.inherit(earlier, receipt, shared)
            if earlier.state == "partial":
                self._set_state(earlier.plan, receipt.state)

    def _check_home(self, plan: Plan) -> None:
        here = (self._config.identity.name, self._transport.forge)
        if (plan.construct, plan.forge) != here:
            raise Refused(
                f"Plan {plan.id} is for {plan.construct} on {plan.forge}, "
                f"but this is {' on '.join(here)}.",
                code="wrong_forge",
            )

    def _run(self, entry: Entry, progress: OnProgress | None = None) -> Run:
        limits = self._transport.limits
        if not self._config.core.pace:
            limits = limits._replace(
                seconds_between_writes=0, creation_budgets=(), seconds_in_flight=0
            )
        return Run(entry, self._transport, limits, self._mirror, self._journal, progress)

    def _idle(self, plan: Plan) -> Receipt:
        """A plan with no steps needs no approval, and leaves no entry."""
        threads = self._mirror.details(change.ref for change in plan.changes if change.ref)
        results = [
            Result(
                change=change,
                **(change.verdict or Verdict("unchanged"))._asdict(),
                ref=change.ref,
                thread=threads.get(change.ref) if change.ref else None,
            )
            for change in plan.changes
        ]
        return Receipt(plan=plan, state="applied", results=tuple(results))

    def _announce(
        self,
        plan: Plan,
        dispatch: Dispatch,
        results: Sequence[Result],
        repos: Mapping[str, Repository],
    ) -> Also:
        dispatch.privacy.learn(repos)
        identity = self._config.identity
        events = [event for result in results for event in events_of(result, plan, identity)]
        events += [e for end in events for e in passed_on(end, self._mirror.details, identity)]
        return partial(dispatch.queue_in, letters=dispatch.address(events, plan.id))


def _each(
    rule: Callable[[Change, ThreadDetail | None, Plan], Change],
    plan: Plan,
    threads: Mapping[Ref, ThreadDetail],
) -> Plan:
    changes = (rule(c, threads.get(c.ref) if c.ref else None, plan) for c in plan.changes)
    return evolve(plan, changes=tuple(changes))


def _for_a_later_command(receipt: Receipt, jobs: Sequence[Job]) -> Receipt:
    """An earlier plan's receipt, in which no old post passes for a new one."""
    refusals = map(partial(said_before, asked_at=clock.now()), receipt.results, jobs)
    results = [
        evolve(result, **refusal._asdict(), created=None) if refusal else result
        for result, refusal in zip(receipt.results, refusals, strict=True)
    ]
    return evolve(receipt, results=tuple(results))


def _as_before(receipt: Receipt) -> Receipt:
    """The receipt of a plan that was finished already, so that nothing looks newly written."""
    reason = f"plan {receipt.plan.id} has written it already"
    results = [
        evolve(result, outcome="unchanged", reason=reason)
        if result.outcome == "applied"
        else result
        for result in receipt.results
    ]
    return evolve(receipt, results=tuple(results))
