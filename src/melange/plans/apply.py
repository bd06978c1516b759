"""The one way in which a plan reaches the forge, for the CLI, scripts and plugins alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress

from attrs import evolve, frozen

from .. import clock
from ..ci import is_ci_job
from ..config.settings import Config
from ..errors import MelangeError, NotApproved, RateLimited, Refused
from ..notifications.calls import PATIENCE
from ..notifications.dispatcher import Dispatch, Dispatcher, undelivered
from ..protocol import Ref, ThreadDetail
from ..store import records
from ..store.mirror import Mirror
from ..transport import Transport
from .approval import AFTER_READING, Approver, Review, check_unchanged, obtain, showing
from .change import Verdict
from .journal import Journal
from .loop import Loop
from .pace import limits_of
from .plan import Plan
from .receipt import Entry, OnProgress, Receipt, result_of
from .reruns import inherit, said_before
from .task import Task, tasks_of


@frozen
class Applier:
    _config: Config
    _transport: Transport
    _mirror: Mirror
    _journal: Journal
    _dispatcher: Dispatcher
    _review: Review

    def propose(self, plan: Plan, by: str) -> Entry:
        self._check_home(plan)
        if not plan.steps and not self._journal.earlier(plan):
            hint = "The plan's preview says why."
            raise Refused("There is nothing to write.", hint, code="nothing_to_write")
        return self._journal.propose(self._review.passed(plan), by)

    def would_apply(self, plan: Plan) -> Plan:
        plan, earlier = self._to_run(plan)
        shown = showing(plan, self._threads_of(plan, earlier))
        return shown if earlier and earlier.state == "applied" else self._review.of(shown)

    def _to_run(self, plan: Plan) -> tuple[Plan, Entry | None]:
        """The plan that applying this one goes on with, and its entry if it has one."""
        self._check_home(plan)
        earlier = self._journal.earlier(plan)
        # A file's plan keeps its id when threads are left out of it.
        if not earlier or (earlier.state == "pending" and earlier.plan.id in plan.replaces):
            return plan, earlier
        replaces = dict.fromkeys((*earlier.plan.replaces, *plan.replaces))
        return evolve(earlier.plan, replaces=tuple(replaces)), earlier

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
        shown = self._review.passed(showing(plan, threads))
        approval = obtain(approve, plan, shown)
        # The approver may have taken hours.
        plan = self._review.passed(plan)
        if approval.digest == shown.digest and approval.how in AFTER_READING:
            plan = showing(shown, threads, read=True)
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

    def _apply(self, asked: Plan, approve: Approver, progress: OnProgress | None) -> Receipt:
        plan, earlier = self._to_run(asked)
        if not earlier and not plan.steps:
            # With nothing to write, it needs no approval and leaves no entry.
            return self._receipt(plan, tasks_of(plan, {}, {}))
        if not earlier or earlier.state != "applied":
            plan = self._approved(plan, earlier, approve)
        receipt = self._finish(plan.id, progress, self._config.core.plugin_timeout)
        if plan.id == asked.id:
            return receipt
        # In an earlier plan's receipt, no old post may pass for a new one.
        results = list(receipt.results)
        for task in self._journal.tasks(self._journal.entry(plan.id)):
            if refusal := said_before(results[task.index], task, clock.now()):
                results[task.index] = evolve(results[task.index], **refusal._asdict(), created=None)
        return evolve(receipt, results=tuple(results))

    def _finish(self, plan_id: str, progress: OnProgress | None, patience: float) -> Receipt:
        with Dispatch(self._dispatcher, last_chance=is_ci_job(self._config.environ)) as dispatch:
            with self._journal.alone(plan_id) as entries:
                receipt = self._write(entries, progress, dispatch)
            if receipt.state == "pending" and (error := receipt.error):
                later = f"Send it later with `melange approve {receipt.plan.id}`."
                error.hint = f"{error.hint}\nNothing was written. {later}".strip()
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
            # So that nothing looks newly written.
            for task in own:
                if task.verdict and task.verdict.outcome == "applied":
                    task.verdict = Verdict("unchanged", f"plan {plan.id} has written it already")
            return self._receipt(plan, own)
        if state != "partial":
            hint = f"Run `melange approve {plan.id}`." if state == "pending" else ""
            raise NotApproved(f"Plan {plan.id} is {state}.", hint, code="not_approved")
        unfinished = [entry for entry in entries if entry.state == "partial"]
        for entry in unfinished:
            check_unchanged(entry.plan, entry.approval)

        limits = limits_of(self._config, self._transport)
        loop = Loop(own, self._transport, limits, self._mirror, self._journal, dispatch, progress)
        loop.report()
        error = None
        wanted = {each for task in own if task.running for each in task.with_repeats()}
        for entry in unfinished:
            self._inherit(tasks[entry.plan.id], entries, entry, loop.threads)
            share = [] if error else [task for task in tasks[entry.plan.id] if task in wanted]
            # Two plans that rest on the same sighting must not both find it unchanged.
            judged = any(task.change.as_seen for task in share)
            try:
                with self._journal.database.locks.held("judged") if judged else nullcontext():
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
                    self._journal.set_state(tasks[0].plan, "applied")
            self._journal.set_state(receipt.plan, receipt.state)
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

    def drop_if_pending(self, plan: Plan) -> None:
        if any(entry.plan.id == plan.id for entry in self._journal.entries("pending")):
            self._journal.reject(plan.id)

    def _check_home(self, plan: Plan) -> None:
        here = (self._config.identity.name, self._transport.forge)
        if (plan.construct, plan.forge) != here:
            raise Refused(
                f"Plan {plan.id} is for {plan.construct} on {plan.forge}, "
                f"but this is {' on '.join(here)}.",
                code="wrong_forge",
            )


def get_ready() -> None:
    """Load what the journal uses only once there is something to write."""
    import filelock  # noqa: F401

    records.prepare(Plan)
