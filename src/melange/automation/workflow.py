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
from .repairs import is_unrecorded
from .responses import Reaction, Responder, is_lost, label_speaks, lacks_label
from .triggers import OnSchedule, from_environment, read_trigger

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
    _responder: Responder
    _planner: Planner
    _applier: Applier
    _dispatcher: Dispatcher
    _remind: Remind
    _missing_labels: Callable[[], list[Change]]

    def handle(self, name: str | None, payload: Mapping[str, Any] | None) -> Handled:
        event = from_environment(self._config.environ) if name is None else (name, payload)
        if (trigger := read_trigger(*event)) is None:
            return Handled()
        if not isinstance(trigger, OnSchedule) and not self._is_ours(repo := trigger.ref.repo):
            return Handled(notes=(f"{repo} is outside {self._mirror.identity.org}",))
        reactions = self._responder.to(trigger, patient=self._dispatcher.has_channels)
        # A hub's teams may not create the labels of a name that is new on its roster.
        repo, hub = self._mirror.identity.repo.lower(), (self._mirror.identity.hub or "").lower()
        written = self._written(reactions, labels=isinstance(trigger, OnSchedule) and repo == hub)
        handled = self._announced(reactions, written)
        if isinstance(trigger, OnSchedule) and trigger.daily:
            reminders = self._remind(self._responder.is_here)
            return evolve(handled, notifications=(*handled.notifications, *reminders))
        return handled

    def repair(self, threads: Sequence[ThreadDetail], *, sweep: bool, labels: bool) -> Handled:
        """Write what the schedule would for these threads, and announce none of it."""
        reactions = list(self._responder.overdue_records(threads, sweep=sweep))
        return self._written(reactions, labels=labels)

    def _written(self, reactions: Sequence[Reaction], *, labels: bool) -> Handled:
        changes = [r.change for r in reactions if r.change and r.change.steps]
        try:
            if not (changes := changes + (self._missing_labels() if labels else [])):
                return Handled()
            receipt = self._write(changes, [each.thread.comments for each in reactions])
        except MelangeError as error:
            error.hint = "Run the workflow again. The poller tries again by itself."
            return Handled(error=error)
        return _outcome(receipt, self._mirror.identity)

    def _announced(self, reactions: Sequence[Reaction], written: Handled) -> Handled:
        results = {each.ref: each for each in written.receipt.results} if written.receipt else {}
        events, identity = [], self._mirror.identity
        for reaction in reactions:
            result = results.get(reaction.thread.ref)
            thread = result.thread if result and result.thread else reaction.thread
            for said, origin in _to_announce(reaction, thread, result, written.error):
                event = event_of(said, thread, identity)
                events.append(evolve(event, origin=origin, in_workflow=True))
        told = self._dispatcher.from_workflow(events)
        if copies := [e for end in events for e in passed_on(end, self._mirror.details, identity)]:
            told += self._dispatcher.from_workflow(copies)
        waiting = (f"{r.thread.ref.short}: {r.obstacle}" for r in reactions if r.obstacle)
        notes = (*waiting, *written.notes)
        return evolve(written, events=(*events, *copies), notifications=tuple(told), notes=notes)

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


def _outcome(receipt: Receipt, identity: Identity) -> Handled:
    left = [result for result in receipt.results if _is_left_to_others(result, identity)]
    notes = tuple(f"Left {result.ref} to others: {result.reason}" for result in left)
    own = tuple(result for result in receipt.results if result not in left)
    if own and receipt.state == "pending":
        why = "; ".join(f"{each.ref or each.change.title}: {each.reason}" for each in own)
        hint = "Give the workflow `issues: write`, or the poller's login the write role."
        return Handled(notes=notes, error=Refused(f"Cannot record {why}.", hint))
    return Handled(notes=notes, receipt=evolve(receipt, results=own) if own else None)


def _is_left_to_others(result: Result, identity: Identity) -> bool:
    """Whether another run was quicker, or only another repository's token can write it."""
    elsewhere = result.ref is not None and identity.construct_in(result.ref.repo) != identity.name
    return result.outcome == "skipped" or (result.outcome == "refused" and elsewhere)


def _is_settled(result: Result) -> bool:
    """Whether it is written, or so nearly that no later run would come back to announce it."""
    if result.outcome == "unknown" and (thread := result.thread) and thread.issue:
        return thread.issue.closed_at is not None and not is_unrecorded(thread)
    return result.outcome == "applied"


def _to_announce(
    reaction: Reaction, thread: ThreadDetail, result: Result | None, error: MelangeError | None
) -> Iterator[tuple[Happening, Literal["own", "observed"]]]:
    """`thread` is as this run leaves it."""
    leaves = result.change.leaves if result and _is_settled(result) else None
    if leaves and reaction.caused_by is not None:
        written = latest(thread, "reopened" if leaves.status == "open" else leaves.status)
        yield evolve(written, actor=reaction.caused_by), "own"
    elif news := reaction.news:
        # Labels that this run failed to write are left to the schedule, and their news with them.
        failed = result.outcome != "applied" if result else isinstance(error, Unavailable)
        later = (failed and lacks_label(news, thread)) or label_speaks(news, thread)
        if reaction.by_label or not later:
            yield news, "observed"
    for each in reaction.missed:
        if is_lost(each, thread) and not (lacks_label(each, thread) or label_speaks(each, thread)):
            yield each, "observed"
