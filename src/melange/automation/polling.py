"""The workflows' whole job, for repositories that have none.

It goes by the timeline, so it misses nothing while it is off.
"""

from __future__ import annotations

from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from datetime import datetime, timedelta

from attrs import evolve

from .. import clock
from ..errors import Unavailable
from ..following.outages import OnTrouble, Outages
from ..following.watching import Watcher
from ..notifications.calls import Notification
from ..notifications.dispatcher import Dispatch, Dispatcher
from ..protocol import Event, Thread, runs_melange_event
from ..protocol.ties import passed_on
from ..store.mirror import Mirror
from ..transport import Transport
from .workflow import Handled, Remind, Workflow

WORKFLOW = ".github/workflows/melange-notify.yml"
# Merges and tracked work change no thread, so they are looked for only this often.
_SWEEP_EVERY = timedelta(minutes=5)
_WORKFLOWS_STAND = timedelta(hours=1)
_REMINDS_FROM, _WORKING_DAYS = 9, 5


class Poller:
    def __init__(
        self,
        transport: Transport,
        mirror: Mirror,
        watcher: Watcher,
        workflow: Workflow,
        dispatcher: Dispatcher,
        remind: Remind,
    ) -> None:
        self._transport = transport
        self._mirror = mirror
        self._watcher = watcher
        self._workflow = workflow
        self._dispatcher = dispatcher
        self._remind = remind
        self._swept_at: datetime | None = None
        #: Whether each repository has the workflow, and when that was asked.
        self._has_workflow: dict[str, tuple[bool, datetime]] = {}

    def rounds(
        self, interval: float | None, trouble: OnTrouble | None
    ) -> Generator[Handled, None, None]:
        """With no interval there is one, and an outage raises."""
        outages = Outages(trouble)
        while True:
            try:
                yield self._round()
                outages.note(None)
            except Unavailable as failure:
                if interval is None:
                    raise
                outages.note(failure)
            if interval is None:
                return
            clock.sleep(outages.pause(interval))

    def _round(self) -> Handled:
        now = clock.now()
        sweep = not self._swept_at or not timedelta(0) <= now - self._swept_at < _SWEEP_EVERY
        events, notes = self._announce()
        threads = self._mirror.unsettled()
        ours = self._without_workflow({thread.repo.lower() for thread in threads})
        repaired = self._workflow.repair(
            [t for t in threads if t.repo.lower() in ours], sweep=sweep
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
        events: list[Event] = []
        updates = self._watcher.follow(None, from_now=False)
        with Dispatch(self._dispatcher) as dispatch, closing(updates):
            for update in updates:
                if self._without_workflow({update.event.thread.repo.lower()}):
                    for event in self._with_copies(evolve(update.event, in_workflow=True)):
                        dispatch.queue(dispatch.address([event], seen_as=f"poll {event.id}"))
                        events.append(event)
            return events, dispatch.deliver(patience=0)

    def _with_copies(self, event: Event) -> Iterator[Event]:
        yield event
        yield from passed_on(event, self._mirror.details, self._mirror.identity)

    def _without_workflow(self, repos: Collection[str]) -> set[str]:
        now, known = clock.now(), self._has_workflow
        asked = [r for r in repos if r not in known or now - known[r][1] > _WORKFLOWS_STAND]
        texts = self._transport.files([(repo, WORKFLOW) for repo in asked]) if asked else {}
        for repo in asked:
            known[repo] = runs_melange_event(texts.get((repo, WORKFLOW), "")), now
        return {repo for repo in repos if not known[repo][0]}

    def _is_at_work(self, thread: Thread) -> bool:
        there = clock.now().astimezone(self._mirror.identity.construct(thread.to or "").zone)
        return there.weekday() < _WORKING_DAYS and there.hour >= _REMINDS_FROM
