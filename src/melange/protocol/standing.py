"""What an issue's labels and state say of its thread, at any point of its timeline."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from .body import Body, name_in
from .identity import Identity
from .issue import Activity, StateReason
from .labels import ACTIVE, BLOCKED, IMPACTS, STATUSES, Status, choice, split_label
from .thread import EventKind

#: Values for some of a thread's `status`, `to`, `impact` and `blocked`.
Effect = Mapping[str, Any]
_Choice = TypeVar("_Choice", bound=str)


class Standing:
    """It follows the forge's own changes, and knows nothing of comments."""

    def __init__(self, labels: Iterable[str], body: Body, identity: Identity) -> None:
        #: Each as its family and value, the newest last.
        self._labels = [split_label(label) for label in labels]
        self._body = body
        self._identity = identity
        #: What its closing means where no label says. None while it is open.
        self.closed_as: Status | None = None

    def apply(self, activity: Activity, closed_as: Status | None) -> None:
        label = split_label(activity.label)
        if activity.kind == "closed":
            self.closed_as = closed_as
        elif activity.kind == "reopened":
            if self._labelled_status() not in ACTIVE:
                # The labels of the ending that it undoes say nothing any more.
                void = [("status", status) for status in STATUSES]
                self._labels = [each for each in self._labels if each not in void]
            self.closed_as = None
        else:
            self._labels = [each for each in self._labels if each != label]
            self._labels += [label] * (activity.kind == "labelled")

    def read(self) -> dict[str, Any]:
        status = self._labelled_status()
        return {
            "to": self._addressee(),
            "impact": self.chosen("impact", IMPACTS),
            "status": self.closed_as if self.closed_as and status in ACTIVE else status,
            "blocked": split_label(BLOCKED) in self._labels,
        }

    def chosen(self, family: str, choices: Sequence[_Choice]) -> _Choice | None:
        """The first that is labelled, or else the body's."""
        values = self.values(family)
        labelled = (each for each in choices if each in values)
        return next(labelled, None) or choice(self._body[family], choices)

    def values(self, family: str) -> list[str]:
        return [value for kind, value in self._labels if kind == family and value]

    def _labelled_status(self) -> Status:
        labelled = self.values("status")
        return next((each for each in reversed(STATUSES) if each in labelled), "open")

    def _addressee(self) -> str | None:
        written = name_in(self._body["to"])
        if not (labelled := self.values("to")):
            return written or None
        # Old workflows cut `ledger-api` to `to:ledger`, and never wrote a `from:` label.
        was_cut = written.startswith(f"{labelled[-1]}-") and not self.values("from")
        return written if was_cut and self._identity.knows(written) else labelled[-1]


def effect_of_status(status: str) -> dict[str, Any]:
    """Every ending lifts the block."""
    return {"status": status} if status in ACTIVE else {"status": status, "blocked": False}


def renamed(effect: Effect, successor: Callable[[str], str]) -> Effect:
    return {**effect, "to": successor(effect["to"])} if effect.get("to") else effect


def endings(reason: StateReason | None) -> tuple[Status, ...]:
    """What a closing for this reason may mean, the likeliest first."""
    if reason in ("not_planned", "duplicate"):
        return "declined", "withdrawn"
    fixed: tuple[Status, ...] = ("resolved", "verified", "reopened")
    return fixed if reason == "completed" else (*fixed, "declined", "withdrawn")


def events_between(before: Effect, after: Effect) -> list[tuple[EventKind, Effect]]:
    """The fewest events that lead from one whole state of a thread to another."""
    events: list[tuple[EventKind, Effect]] = []
    state, status = dict(before), after["status"]

    def add(kind: EventKind, effect: Effect) -> None:
        events.append((kind, effect))
        state.update(effect)

    if state["to"] != after["to"]:
        anew = (state["status"], status) == ("accepted", "open")
        add("readdressed", {"to": after["to"]} | ({"status": "open"} if anew else {}))
    if state["impact"] != after["impact"]:
        add("amended", {"impact": after["impact"]})
    if state["status"] not in ACTIVE and status in ACTIVE:
        add("reopened", {"status": status} | ({"blocked": True} if after["blocked"] else {}))
    elif state["status"] != status:
        add("reopened" if status == "open" else status, effect_of_status(status))
    if state["blocked"] != after["blocked"]:
        add("blocked" if after["blocked"] else "unblocked", {"blocked": after["blocked"]})
    return events
