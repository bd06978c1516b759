"""Keeps Champions apart: by locks on one machine, and by labels among several."""

from __future__ import annotations

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from filelock import BaseFileLock, FileLock, Timeout

from melange import Approval, Change, Melange, MelangeError, PluginContext, Ref, Refused, Result
from melange.files import read_file, write_file
from melange.steps import AddLabels, RemoveLabels, Step

from .context import PassContext
from .verdicts import hash_of

_PREFIX = "claim:champion-"
_STALE_AFTER = timedelta(minutes=45)
_PAUSES = (0, 1, 2, 4, 8)


class Activity:
    """What a construct's Champion is doing. Locks say whether it lives: a killed one frees them."""

    def __init__(self, client: Melange) -> None:
        folder = client.context("champion").state_folder
        name = f"{client.identity.org}.{client.identity.name}".lower()
        self._pass = folder / f"{name}.pass.lock"
        self._watch = folder / f"{name}.watch.lock"
        self._doing = folder / f"{name}.doing-v1"

    @contextmanager
    def passing(self) -> Iterator[None]:
        """One pass at a time on this machine: a second waits its turn."""
        with FileLock(self._pass):
            self.now("reading the queues")
            yield

    @contextmanager
    def watching(self) -> Iterator[None]:
        try:
            lock = FileLock(self._watch).acquire(timeout=0.5)
        except Timeout:
            hint = "`melange champion probe` says what it is doing."
            raise Refused("This construct's Champion is already running.", hint) from None
        with lock:
            yield

    def now(self, doing: str) -> None:
        write_file(self._doing, doing.encode())

    def probe(self) -> str:
        if _is_taken(FileLock(self._pass)):
            with suppress(FileNotFoundError):
                return read_file(self._doing).decode()
        return "waiting for the next pass" if _is_taken(FileLock(self._watch)) else "idle"


def _is_taken(lock: BaseFileLock) -> bool:
    with suppress(Timeout), lock.acquire(timeout=0):
        return False
    return True


class CannotClaim(Exception):
    """The forge does not let this login add the label."""


def own_label(plugin: PluginContext) -> str:
    """The label by which this construct's Champion, on this machine, claims an item."""
    home = (socket.gethostname(), str(plugin.state_folder), plugin.identity.name)
    return _PREFIX + hash_of(*home)[:8]


class Claim:
    """Each Champion adds a label of its own to an item, and goes on once it has seen that alone.

    Where two meet, the one whose label sorts later steps back, and the other waits for that.
    """

    def __init__(self, context: PassContext, ref: Ref, approved_how: str) -> None:
        self._context = context
        self._client = context.client
        self._ref = ref
        self._approved_how = approved_how
        self._label = own_label(context.plugin)
        self._maybe_added = False
        #: How many times in a row this Champion has found a dead claim on the item.
        self.dead_before = 0

    def take(self, as_seen: str) -> bool:
        """Whether the item is this Champion's alone, and still as it was seen."""
        found = self._read()
        if self._rivals(found):
            return False
        # One pass runs here at a time, so a claim of its own is as dead as a stale one.
        clearing: list[Step] = [RemoveLabels(self._ref, tuple(found))] if found else []
        self._maybe_added = True
        steps = (*clearing, AddLabels(self._ref, (self._label,)))
        result = self._write("Take the claim", steps, as_seen)
        self._maybe_added = result.outcome in ("applied", "unknown")
        if result.outcome == "refused":
            raise CannotClaim(result.reason)
        if not (self._maybe_added and self._wins()):
            return False
        self.dead_before = self._count(found_dead=bool(found))
        return True

    def close(self) -> None:
        if self._maybe_added:
            self.release()

    def release(self) -> None:
        try:
            self._write("Release the claim", (RemoveLabels(self._ref, (self._label,)),))
        except MelangeError as error:
            note = f"{self._ref.short} still has {self._label}: {error.message}"
            self._context.notes.append(note)

    def _wins(self) -> bool:
        for pause in _PAUSES:
            time.sleep(pause)
            found = self._read()
            rivals = self._rivals(found)
            if self._label not in found or any(rival < self._label for rival in rivals):
                return False
            if not rivals:
                return True
        return False

    def _read(self) -> dict[str, bool]:
        """Each claim on the item, and whether it is still live."""
        seen = self._client.transport.look(issues=[self._ref])
        if not (issue := seen.issues.get(self._ref) or seen.pulls.get(self._ref)):
            return {}
        return {
            label: seen.at - issue.labelled_at.get(label, issue.updated_at) < _STALE_AFTER
            for label in issue.labels
            if label.startswith(_PREFIX)
        }

    def _rivals(self, claims: dict[str, bool]) -> list[str]:
        return [label for label, live in claims.items() if live and label != self._label]

    def _count(self, *, found_dead: bool) -> int:
        name = hash_of(self._client.transport.forge, str(self._ref).lower())
        tally = self._context.plugin.state_folder / f"stale-v1-{name}"
        if not found_dead:
            tally.unlink(missing_ok=True)
            return 0
        with tally.open("ab") as file:
            file.write(b".")
        return tally.stat().st_size

    def _write(self, title: str, steps: tuple[Step, ...], as_seen: str | None = None) -> Result:
        change = Change(ref=self._ref, title=title, steps=steps, as_seen=as_seen)
        plan = self._client.compose([change])
        try:
            receipt = self._client.apply(
                plan, approve=lambda plan: Approval(plan.digest, self._approved_how)
            )
        finally:
            # A claim is never left waiting in the journal.
            with suppress(MelangeError):
                self._client.reject(plan.id)
        return receipt.results[0]
