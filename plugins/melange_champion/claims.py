"""Keeps two unattended Champions from writing to one item.

Each adds a label of its own, and goes on only once it has seen that label alone there. Where two
meet, the one whose label sorts later steps back, and the other waits for that.
"""

from __future__ import annotations

import socket
import time
from contextlib import suppress
from datetime import timedelta
from typing import Self

from melange import Approval, Change, MelangeError, PluginContext, Ref, Result
from melange.steps import AddLabels, RemoveLabels, Step

from .queues.context import PassContext
from .verdicts import hash_of

_PREFIX = "claim:champion-"
_STALE_AFTER = timedelta(minutes=45)
_PAUSES = (0, 1, 2, 4, 8)


class CannotClaim(Exception):
    """The forge does not let this login add the label."""


def own_label(plugin: PluginContext) -> str:
    """The label by which this construct's Champion, on this machine, claims an item."""
    home = (socket.gethostname(), str(plugin.state_folder), plugin.identity.name)
    return _PREFIX + hash_of(*home)[:8]


class Claim:
    """On one item. Leaving its block gives it up."""

    def __init__(self, context: PassContext, ref: Ref, approved_how: str) -> None:
        self._context = context
        self._client = context.client
        self._ref = ref
        self._approved_how = approved_how
        self._label = own_label(context.plugin)
        self._maybe_added = False
        #: How many times in a row this Champion has found a dead claim on the item.
        self.dead_before = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._maybe_added:
            self.release()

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

    def release(self) -> None:
        try:
            self._write("Release the claim", (RemoveLabels(self._ref, (self._label,)),))
        except MelangeError as error:
            self._context.notes.append(
                f"{self._ref.short} still has {self._label}: {error.message}"
            )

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
