"""The one way in which a plan reaches the forge, for the CLI, scripts and plugins alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial

from attrs import evolve

from .. import clock
from ..config.settings import Config
from ..errors import InvalidInput, MelangeError, NotApproved, RateLimited, Refused
from ..notifications.calls import PATIENCE
from ..notifications.dispatcher import Dispatch, Dispatcher, undelivered
from ..protocol import Event, Ref, ThreadDetail
from ..store import records
from ..store.mirror import Mirror
from ..transport import Limits, Transport
from .approval import Approver, check_unchanged, obtain
from .change import Change
from .entry import Entry
from .journal import Journal
from .loop import Loop
from .plan import Plan
from .receipt import OnProgress, Receipt, result_of
from .replies import AFTER_READING, having_seen, showing
from .reruns import inherit, said_before
from .review import Review
from .states import PlanState
from .task import Task, tasks_of

_LONGEST_REASON = 10_000


class Applier:
    def __init__(
        self,
        config: Config,
        transport: Transport,
        mirror: Mirror,
        journal: Journal,
        dispatcher: Dispatcher,
        review: Review,
    ) -> None:
        self._review = review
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
        return self._journal.propose(self._review.passed(plan), by)

    def would_apply(self, plan: Plan) -> Plan:
        self._check_home(plan)
        earlier = self._journal.earlier(plan)
        plan = _to_run(plan, earlier)
        shown = _each(showing, plan, self._threads_of(plan, earlier))
        return shown if earlier and earlier.state == "applied" else self._review.of(shown)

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
        shown = self._review.passed(_each(showing, plan, threads))
        approval = obtain(approve, plan, shown)
        # The approver may have taken hours.
        plan = self._review.passed(plan)
        if approval.digest == shown.digest and approval.how in AFTER_READING:
            plan = _each(having_seen, shown, threads)
        operator = self._config.signature(plan.login)
        return self._journal.start(plan, approval._replace(digest=plan.digest), operator).plan

    def apply(self, plan: Plan, approve: Approver, progress: OnProgress | None) -> Receipt:
        return self._measured(lambda: self._apply(plan, approve, progress))

    def resume(self, plan_id: str, progress: OnProgress | None) -> Receipt:
        if (entry := self._journal.entry(plan_id)).state == "partial":
            self._review.passed(entry.plan)
        return self._measured(lambda: self._finish(plan_id, progress, PATIENCE))

    def _measured(self, apply: Callable[[], Receipt]) -> Receipt:
        with self._config.meter.measure("plan") as facts:
            receipt = apply()
            facts.update(Counter(str(result.outcome) for result in receipt.results))
            return receipt

    def _apply(self, plan: Plan, approve: Approver, progress: OnProgress | None) -> Receipt:
        self._check_home(plan)
        earlier, asked = self._journal.earlier(plan), plan
        plan = _to_run(plan, earlier)
        if not earlier and not plan.steps:
            # With nothing to write, it needs no approval and leaves no entry.
            return self._receipt(plan, tasks_of(plan, {}, {}))
        if not earlier or earlier.state != "applied":
            plan = self._approved(plan, earlier, approve)
        receipt = self._finish(plan.id, progress, self._config.core.plugin_timeout)
        if plan.id == asked.id:
            return receipt
        return _for_a_later_command(receipt, self._journal.tasks(self._journal.entry(plan.id)))

    def _finish(self, plan_id: str, progress: OnProgress | None, patience: float) -> Receipt:
        with Dispatch(self._dispatcher, last_chance=self._dispatcher.keeps_nothing) as dispatch:
            with self._alone(plan_id) as entries:
                receipt = self._write(entries, progress, dispatch)
            if receipt.state == "pending" and (error := receipt.error):
                kept = (
                    f"Nothing was written. Send it later with `melange approve {receipt.plan.id}`."
                )
                error.hint = f"{error.hint}\n{kept}".strip()
                raise error
            return evolve(receipt, notifications=tuple(dispatch.deliver(patience)))

    def _write(
        self, entries: Sequence[Entry], progress: OnProgress | None, dispatch: Dispatch
    ) -> Receipt:
        """Write the last of these plans. The others first finish whatever it repeats of them.

        A bulk command that is run again lists other threads than it did, so it is a new plan.
        """
        plan, state = entries[-1].plan, entries[-1].state
        self._check_home(plan)
        tasks = self._journal.linked_tasks(entries)
        own = tasks[plan.id]
        if state == "applied":
            return _as_before(self._receipt(plan, own))
        if state != "partial":
            hint = f"Run `melange approve {plan.id}`." if state == "pending" else ""
            raise NotApproved(f"Plan {plan.id} is {state}.", hint, code="not_approved")
        unfinished = [entry for entry in entries if entry.state == "partial"]
        for entry in unfinished:
            check_unchanged(entry.plan, entry.approval)

        limits = self._transport.limits if self._config.core.pace else _unpaced(self._transport)
        loop = Loop(own, self._transport, limits, self._mirror, self._journal, dispatch, progress)
        loop.report()
        error, wanted = None, _with_their_repeats(own)
        for entry in unfinished:
            self._inherit(tasks[entry.plan.id], entries, entry, loop.threads)
            share = [] if error else [task for task in tasks[entry.plan.id] if task in wanted]
            # Two plans that rest on the same sighting must not both find it unchanged.
            judged = any(task.change.as_seen for task in share)
            try:
                with self._locks.held("judged") if judged else nullcontext():
                    loop.write(share, tasks[entry.plan.id])
            except MelangeError as failure:
                error = failure
        loop.report()
        receipt = evolve(self._receipt(plan, own, loop.threads), error=error)
        return self._close(receipt, [tasks[entry.plan.id] for entry in unfinished])

    def _inherit(
        self,
        tasks: Sequence[Task],
        entries: Sequence[Entry],
        own: Entry,
        read: Mapping[Ref, ThreadDetail],
    ) -> None:
        if not (repeated := [(task, earlier) for task in tasks for earlier in task.repeats]):
            return
        threads = self._threads_behind([earlier for _, earlier in repeated], read)
        by_id = {entry.plan.id: entry for entry in entries}
        for task, earlier in repeated:
            was = by_id[earlier.plan.id]
            inherit(task, earlier, result_of(earlier, threads), was, own.proposed_at)
        self._journal.settle(tasks)

    def _close(self, receipt: Receipt, worked_on: Sequence[Sequence[Task]]) -> Receipt:
        """Record where each plan now stands."""
        *earlier, own = worked_on
        wrote = any(task.begun for task in own)
        refused = any(r.outcome == "refused" and r.change.steps for r in receipt.results)
        failed = refused or (receipt.error and not isinstance(receipt.error, RateLimited))
        if failed and not wrote and not any(task.repeats for task in own):
            # No thread was touched, so the plan waits again, with all that was typed.
            receipt = evolve(receipt, state="pending")
        try:
            for tasks in earlier:
                if all(task.verdict for task in tasks):
                    self._set_state(tasks[0].plan, "applied")
            self._set_state(receipt.plan, receipt.state)
        except MelangeError as unrecorded:
            if not wrote:
                raise
            return evolve(receipt, state="partial", error=unrecorded)
        return receipt

    def receipt(self, plan_id: str) -> Receipt:
        entry = self._journal.entry(plan_id)
        owed = tuple(undelivered(self._journal.outbox, entry.plan.id))
        receipt = evolve(self._receipt(entry.plan, self._journal.tasks(entry)), notifications=owed)
        return evolve(receipt, state="pending") if entry.state == "pending" else receipt

    def _receipt(
        self, plan: Plan, tasks: Sequence[Task], read: Mapping[Ref, ThreadDetail] | None = None
    ) -> Receipt:
        threads = self._threads_behind(tasks, read or {})
        return Receipt(
            plan=plan,
            state="applied" if all(task.verdict for task in tasks) else "partial",
            results=tuple(result_of(task, threads) for task in tasks),
        )

    def _threads_behind(
        self, tasks: Sequence[Task], read: Mapping[Ref, ThreadDetail]
    ) -> Mapping[Ref, ThreadDetail]:
        named = (ref for task in tasks for ref in (task.change.ref, task.created, task.inherited))
        # The outcomes must be told even when the disk is full.
        with suppress(MelangeError):
            return {**self._mirror.details([r for r in named if r and r not in read]), **read}
        return read

    def reject(self, plan_id: str, reason: str = "") -> Entry:
        if len(reason) > _LONGEST_REASON:
            message = f"The reason is past the limit of {_LONGEST_REASON:,} characters."
            raise InvalidInput(message, "Shorten it.", code="too_long")
        with self._alone(plan_id) as (*_, entry):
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
    def _alone(self, plan_id: str) -> Iterator[list[Entry]]:
        """The plan, after those that it repeats, once no other process is working on any."""
        ids = self._journal.lineage(self._journal.entry(plan_id).plan)
        with ExitStack() as locks:
            for each in sorted(ids):
                locks.enter_context(self._locks.held(each))
            entries = [self._journal.entry(each) for each in ids]
            for entry in entries:
                self._drop_lock_if_over(entry.plan.id, entry.state)
            yield entries

    def _check_home(self, plan: Plan) -> None:
        here = (self._config.identity.name, self._transport.forge)
        if (plan.construct, plan.forge) != here:
            raise Refused(
                f"Plan {plan.id} is for {plan.construct} on {plan.forge}, "
                f"but this is {' on '.join(here)}.",
                code="wrong_forge",
            )


def get_ready() -> None:
    """Load what the journal and the outbox use only once there is something to write."""
    import filelock  # noqa: F401

    records.prepare(Plan, Event)


def _to_run(plan: Plan, earlier: Entry | None) -> Plan:
    """A file's plan keeps its id when threads are left out of it."""
    trims = earlier and earlier.state == "pending" and earlier.plan.id in plan.replaces
    return earlier.plan if earlier and not trims else plan


def _unpaced(transport: Transport) -> Limits:
    limits = transport.limits
    return limits._replace(seconds_between_writes=0, creation_budgets=(), seconds_in_flight=0)


def _with_their_repeats(tasks: Iterable[Task]) -> set[Task]:
    running = [task for task in tasks if task.running]
    return {*running, *(each for task in running for each in _with_their_repeats(task.repeats))}


def _each(
    rule: Callable[[Change, ThreadDetail | None, Plan], Change],
    plan: Plan,
    threads: Mapping[Ref, ThreadDetail],
) -> Plan:
    changes = (rule(c, threads.get(c.ref) if c.ref else None, plan) for c in plan.changes)
    return evolve(plan, changes=tuple(changes))


def _for_a_later_command(receipt: Receipt, tasks: Sequence[Task]) -> Receipt:
    """An earlier plan's receipt, in which no old post passes for a new one."""
    refusals = map(partial(said_before, asked_at=clock.now()), receipt.results, tasks)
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
