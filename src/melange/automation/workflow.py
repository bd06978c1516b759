"""Handles one Actions event: writes first, then announces."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

from attrs import evolve, frozen

from ..config.settings import Config
from ..errors import MelangeError, NotFound, Refused, Unavailable
from ..notifications.calls import Notification
from ..notifications.dispatcher import Dispatcher
from ..plans.apply import Applier
from ..plans.approval import Approval
from ..plans.change import Change
from ..plans.planner import Planner
from ..plans.receipt import Receipt, Result
from ..protocol import Event, Happening, Identity, Thread, ThreadDetail
from ..protocol.history import event_of, latest
from ..protocol.places import reads_all_of
from ..protocol.ties import passed_on
from ..store import records
from ..store.mirror import Mirror
from .reconcile import Reconciler
from .repairs import is_unrecorded
from .responses import Reaction, is_lost, label_speaks, lacks_label, overdue_records, reactions_to
from .triggers import SWEEPS, from_environment, is_daily, read_trigger

#: Reminds of those overdue threads that a test keeps.
Remind = Callable[[Callable[[Thread], bool]], list[Notification]]


@frozen(kw_only=True)
class Handled:
    """What `melange event` did. With no receipt and no events, there was nothing to do."""

    #: What was written, if anything.
    receipt: Receipt | None = None
    #: What the notifiers were told.
    events: tuple[Event, ...] = ()
    #: What the notifiers made of `events`.
    notifications: tuple[Notification, ...] = ()
    #: Why a thread or a repository was left as it is.
    notes: tuple[str, ...] = ()
    #: What stopped every write, where the events were announced all the same.
    error: MelangeError | None = None

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        return {
            **(self.receipt.to_json() if self.receipt else {"plan": None, "threads": []}),
            "events": [{"kind": event.kind, "thread": event.thread.id} for event in self.events],
            "notifications": [notification._asdict() for notification in self.notifications],
            "notes": list(self.notes),
        }


@frozen
class Workflow:
    """Writes, with no approval, only what follows from what people did on the forge."""

    _config: Config
    _mirror: Mirror
    _reconciler: Reconciler
    _planner: Planner
    _applier: Applier
    _dispatcher: Dispatcher
    _remind: Remind
    _missing_labels: Callable[[], list[Change]]

    def handle(self, name: str | None, payload: Mapping[str, Any] | None) -> Handled:
        if name is None:
            name, payload = from_environment(self._config.environ)
        if name in SWEEPS:
            return self._sweep(daily=name == "schedule" and is_daily(payload))
        if not (trigger := read_trigger(name, payload)):
            return Handled()
        if not self._is_ours(repo := trigger.ref.repo):
            return Handled(notes=(f"{repo} is outside {self._mirror.identity.org}",))
        patient = self._dispatcher.has_channels
        return self._run(reactions_to(trigger, self._mirror, self._reconciler, patient=patient))

    def repair(self, threads: Sequence[ThreadDetail], *, sweep: bool, labels: bool) -> Handled:
        """Write what the schedule would for these threads, and announce none of it."""
        reactions = overdue_records(threads, self._mirror.identity, self._reconciler, sweep=sweep)
        return self._written(reactions, labels=labels)

    def _sweep(self, *, daily: bool) -> Handled:
        # Every other repository runs its own schedule, maybe right now.
        threads = [each for each in self._reconciler.listed() if self._is_here(each.repo)]
        # A hub's teams may not create the labels of a name that is new on its roster.
        identity = self._mirror.identity
        in_hub = identity.repo.lower() == (identity.hub or "").lower()
        reactions = overdue_records(threads, identity, self._reconciler, sweep=True)
        handled = self._run(reactions, labels=in_hub)
        reminders = self._remind(lambda thread: self._is_here(thread.repo)) if daily else ()
        return evolve(handled, notifications=(*handled.notifications, *reminders))

    def _run(self, reactions: Sequence[Reaction], *, labels: bool = False) -> Handled:
        # Labels are left to a run that may still come, unless this one has news of its own.
        due = [r for r in reactions if r.news or all(is_lost(e, r.thread) for e in r.missed)]
        written, identity = self._written(due, labels=labels), self._mirror.identity
        events = [event for each in due for event in _to_announce(each, written, identity)]
        told = self._dispatcher.from_workflow(events)
        if copies := [e for end in events for e in passed_on(end, self._mirror.details, identity)]:
            told += self._dispatcher.from_workflow(copies)
        waiting = (f"{each.thread.ref.short}: {each.obstacle}" for each in due if each.obstacle)
        notes = (*waiting, *written.notes)
        return evolve(written, events=(*events, *copies), notifications=tuple(told), notes=notes)

    def _written(self, reactions: Sequence[Reaction], *, labels: bool) -> Handled:
        changes = [r.change for r in reactions if r.change and r.change.steps]
        try:
            if not (changes := changes + (self._missing_labels() if labels else [])):
                return Handled()
            receipt = self._write(changes, [each.thread.comments for each in reactions])
        except MelangeError as error:
            error.hint = "Run the workflow again. The poller tries again by itself."
            return Handled(error=error)
        left = [result for result in receipt.results if self._is_left_to_others(result)]
        notes = tuple(f"Left {result.ref} to others: {result.reason}" for result in left)
        own = tuple(result for result in receipt.results if result not in left)
        if own and receipt.state == "pending":
            why = "; ".join(f"{each.ref or each.change.title}: {each.reason}" for each in own)
            hint = "Give the workflow `issues: write`, or the poller's login the write role."
            return Handled(notes=notes, error=Refused(f"Cannot record {why}.", hint))
        return Handled(notes=notes, receipt=evolve(receipt, results=own) if own else None)

    def _is_left_to_others(self, result: Result) -> bool:
        """Whether another run was quicker, or only another repository's token can write it."""
        elsewhere = result.ref is not None and not self._is_here(result.ref.repo)
        return result.outcome == "skipped" or (result.outcome == "refused" and elsewhere)

    def _is_here(self, repo: str) -> bool:
        return self._mirror.identity.construct_in(repo) == self._mirror.identity.name

    def _is_ours(self, repo: str) -> bool:
        if not reads_all_of(self._mirror.identity, repo):
            # The configuration may know it by an old name.
            self._mirror.look(repos=[self._mirror.identity.threads_repo])
        return reads_all_of(self._mirror.identity, repo)

    def _write(self, changes: Sequence[Change], seen: Sequence[int]) -> Receipt:
        plan, applier = self._planner.compose(changes), self._applier
        # Two runs that saw the same write the same markers, so readers know a copy for one.
        shared_id = records.fingerprint(plan.digest, seen)[: len(plan.id)]
        try:
            applier.receipt(shared_id)
        except NotFound:
            plan = evolve(plan, id=shared_id)
        try:
            receipt = applier.apply(plan, lambda shown: Approval(shown.digest, "event"), None)
            # A runner's journal ends with the run, so this is the only chance to resume.
            return applier.resume(receipt.plan.id, None) if receipt.state == "partial" else receipt
        finally:
            # The next run plans anew, so no plan that failed is left for a person to approve.
            applier.drop_if_pending(plan)


def _is_settled(result: Result) -> bool:
    """Whether it is written, or so nearly that no later run would come back to announce it."""
    if result.outcome == "unknown" and (thread := result.thread) and thread.issue:
        return thread.issue.closed_at is not None and not is_unrecorded(thread)
    return result.outcome == "applied"


def _to_announce(reaction: Reaction, written: Handled, identity: Identity) -> Iterator[Event]:
    results = written.receipt.results if written.receipt else ()
    result = next((each for each in results if each.ref == reaction.thread.ref), None)
    thread = result.thread if result and result.thread else reaction.thread

    def told(said: Happening, origin: Literal["own", "observed"] = "observed") -> Event:
        return evolve(event_of(said, thread, identity), origin=origin, in_workflow=True)

    leaves = result.change.leaves if result and _is_settled(result) else None
    if leaves and reaction.caused_by is not None:
        status = latest(thread, "reopened" if leaves.status == "open" else leaves.status)
        yield told(evolve(status, actor=reaction.caused_by), "own")
    elif news := reaction.news:
        # Labels that this run failed to write are left to the schedule, and their news with them.
        failed = result.outcome != "applied" if result else isinstance(written.error, Unavailable)
        later = (failed and lacks_label(news, thread)) or label_speaks(news, thread)
        if not (reaction.change and later):
            yield told(news)
    for each in reaction.missed:
        if is_lost(each, thread) and not (lacks_label(each, thread) or label_speaks(each, thread)):
            yield told(each)
