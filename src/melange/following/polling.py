"""The workflows' whole job, for repositories that have none.

It goes by the timeline, so it misses nothing while it is off.
"""

from __future__ import annotations

from collections.abc import Collection, Generator
from datetime import datetime, timedelta

from attrs import Factory, define, evolve

from .. import clock
from ..automation.workflow import Handled, Remind, Workflow
from ..errors import Refused
from ..notifications.calls import Notification
from ..notifications.dispatcher import Dispatch, Dispatcher
from ..protocol import HUMAN, Event, Thread, runs_melange_event
from ..protocol.ties import passed_on
from ..store.mirror import Mirror
from ..transport import Transport
from .watching import Watcher

WORKFLOW = ".github/workflows/melange-notify.yml"
# Merges and tracked work change no thread, so they are looked for only this often.
_SWEEP_EVERY = timedelta(minutes=5)
_WORKING_HOURS, _WORKING_DAYS = range(9, 18), 5


@define
class Poller:
    _transport: Transport
    _mirror: Mirror
    _watcher: Watcher
    _workflow: Workflow
    _dispatcher: Dispatcher
    _remind: Remind
    _swept_at: datetime | None = None
    #: Whether each repository has the workflow. It is asked anew in every round.
    _has_workflow: dict[str, bool] = Factory(dict)

    def rounds(self, interval: float | None) -> Generator[Handled, None, None]:
        hint = "One copy serves the whole organisation."
        busy = Refused("The poller is already running.", hint, code="busy")
        return self._watcher.run(lambda: [self._round()], interval, busy)

    def _round(self) -> Handled:
        now = clock.now()
        sweep = not clock.is_recent(self._swept_at, _SWEEP_EVERY)
        self._has_workflow.clear()
        events, notes = self._announce()
        threads, hub = self._mirror.unsettled(), (self._mirror.identity.hub or "").lower()
        # A command in vain on a finished thread leaves it settled, and is owed an answer too.
        doubted = {e.thread.ref for e in events if any(r.objection for r in e.thread.conversation)}
        threads += self._mirror.details(doubted - {each.ref for each in threads}).values()
        ours = self._without_workflow({hub, *(thread.repo.lower() for thread in threads)} - {""})
        repaired = self._workflow.repair(
            [t for t in threads if t.repo.lower() in ours],
            sweep=sweep,
            labels=sweep and hub in ours,
        )
        if repaired.receipt:
            more_events, more_notes = self._announce()
            events, notes = events + more_events, notes + more_notes
        if sweep:
            reminders = self._remind(lambda t: t.repo.lower() in ours and self._is_at_work(t))
            notes += [note for note in reminders if note.state != "skipped"]
            self._swept_at = now
        return evolve(repaired, events=tuple(events), notifications=tuple(notes))

    def _announce(self) -> tuple[list[Event], list[Notification]]:
        """Each is in the outbox before the watcher moves past it, and is queued only once."""
        mirror = self._mirror
        events: list[Event] = []
        with Dispatch(self._dispatcher) as dispatch:
            for update in self._watcher.look(whole_actions=True):
                repo = update.event.thread.repo.lower()
                if not _is_outsiders_remark(update.event) and self._without_workflow({repo}):
                    own = evolve(update.event, in_workflow=True)
                    for event in (own, *passed_on(own, mirror.details, mirror.identity)):
                        dispatch.queue([event], f"poll {event.id}")
                        events.append(event)
            return events, dispatch.deliver(patience=0)

    def _without_workflow(self, repos: Collection[str]) -> set[str]:
        known = self._has_workflow
        asked = [repo for repo in repos if repo not in known]
        texts = self._transport.files([(repo, WORKFLOW) for repo in asked]) if asked else {}
        for repo in asked:
            known[repo] = runs_melange_event(texts.get((repo, WORKFLOW), ""))
        return {repo for repo in repos if not known[repo]}

    def _is_at_work(self, thread: Thread) -> bool:
        owing = thread.sender if thread.to == HUMAN else thread.to
        there = clock.now().astimezone(self._mirror.identity.construct(owing or "").zone)
        return there.weekday() < _WORKING_DAYS and there.hour in _WORKING_HOURS


def _is_outsiders_remark(event: Event) -> bool:
    outside = [(r.author, r.created_at) for r in event.thread.conversation if not r.side]
    return event.kind == "commented" and (event.actor, event.at) in outside
