"""A plan: the exact steps of a write, as immutable data."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from attrs import asdict, evolve, field, frozen

from ..errors import InvalidInput, Refused
from ..hooks import Objection
from ..protocol import Ref, Thread, harmless_line
from ..steps import CreateLabel, Step
from ..store import records
from .change import LEFT_OUT, Change, Verdict, changed_by, doubted, moves
from .preview import preview


def _new_id() -> str:
    return os.urandom(6).hex()


@frozen(kw_only=True)
class Plan:
    """The exact steps of a write, as immutable data.

    Making one writes nothing. Add plans with `+` or `sum` to approve them as one.
    """

    #: The forge that it was made for. It can be applied to no other.
    forge: str
    #: The construct that writes.
    construct: str
    #: The account that writes. No other can apply it.
    login: str
    #: What it does, thread by thread.
    changes: tuple[Change, ...]
    #: Its name in the journal, and in the markers of what it posts.
    id: str = field(factory=_new_id)
    #: Who made it, as the file claims, for a proposal that travels in one.
    exported_by: str | None = None
    #: When they did, as the file claims.
    exported_at: datetime | None = None
    #: What policies had against it when they last saw it. `apply` asks them again.
    objections: tuple[Objection, ...] = field(default=(), eq=False)
    #: The plans that `without` made it from.
    replaces: tuple[str, ...] = ()

    @property
    def steps(self) -> tuple[Step, ...]:
        """Every step, in order; a label that several threads need is created once."""
        every = [step for change in self.changes for step in change.steps]
        labels = dict.fromkeys(step for step in every if isinstance(step, CreateLabel))
        return (*labels, *(step for step in every if not isinstance(step, CreateLabel)))

    @property
    def digest(self) -> str:
        """What an approval is bound to: it changes if anything but the id does."""
        origin = (self.exported_by, self.exported_at) if self.exported_at else ()
        return records.fingerprint(self.forge, self.construct, self.login, *self.changes, *origin)

    @property
    def refusal(self) -> Refused | None:
        """What `apply` would raise for its `objections`, before it asks anyone."""
        if not (reasons := [harmless_line(str(each)) for each in self.objections if each.blocks]):
            return None
        message = f"The plan is refused. {' '.join(reasons)}"
        return Refused(message, "Nothing was written.", code="objection")

    def preview(self) -> str:
        """All that it would write and whom that would notify, safe to print."""
        heading = [f"Plan {self.id}: as {self.login} for {self.construct}, on {self.forge}"]
        if at := self.exported_at:
            by = harmless_line(self.exported_by or "")
            heading += [f'In a file, which says that "{by}" proposed it at {at:%Y-%m-%d %H:%M %Z}']
        heading += [f"{'✗' if o.blocks else '⚠'} {harmless_line(str(o))}" for o in self.objections]
        return preview(heading, self.changes, self.steps, in_a_file=bool(self.exported_at))

    def without(self, refs: Thread | Ref | str | Iterable[Thread | Ref | str]) -> Plan:
        """The plan less these threads. Applying it replaces this one, if that is pending.

        No policy has seen it yet, so it has no `objections` until `would_apply` or `apply` asks.

        Args:
            refs: Threads or references. A thread that is yet to be sent goes by its receiver.

        Raises:
            InvalidInput: One of them is not in the plan.
        """
        named = [refs] if isinstance(refs, Thread | Ref | str) else list(refs)
        if not (gone := {place for each in named for place in self._places_of(each)}):
            return self
        trimmed = evolve(self, replaces=(*self.replaces, self.id), objections=())
        if self.exported_at:
            # Other machines know a file's posts by its id and their places.
            kept = [
                evolve(change, steps=(), verdict=LEFT_OUT) if place in gone else change
                for place, change in enumerate(self.changes)
            ]
            return evolve(trimmed, changes=tuple(kept))
        kept = [change for place, change in enumerate(self.changes) if place not in gone]
        new_id = records.fingerprint(self.id, sorted(gone))[: len(self.id)]
        return evolve(trimmed, changes=tuple(kept), id=new_id)

    def _places_of(self, named: Thread | Ref | str) -> list[int]:
        text = (named.id if isinstance(named, Thread) else str(named)).strip()
        wanted = str(Ref.parse(text) or text).lower()
        found = {n: c.ref for n, c in enumerate(self.changes) if wanted in _names_of(c)}
        if not found or len(set(found.values())) > 1:
            fault = "fits several threads of" if found else "is not in"
            hint = "Give a reference as the preview has it, or the receiver of a send."
            raise InvalidInput(f"{harmless_line(text)} {fault} plan {self.id}.", hint)
        return list(found)

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        return {
            "id": self.id,
            "digest": self.digest,
            "forge": self.forge,
            "construct": self.construct,
            "login": self.login,
            "steps": [records.to_data(step, Step) for step in self.steps],
            "objections": [asdict(each) for each in self.objections],
            "preview": self.preview(),
        }

    def __add__(self, other: Plan) -> Plan:
        if not isinstance(other, Plan):
            return NotImplemented
        if (self.forge, self.construct, self.login) != (other.forge, other.construct, other.login):
            raise InvalidInput("Plans for different forges, constructs or logins do not add up.")
        if self.exported_at or other.exported_at:
            raise InvalidInput("A proposal from a file is approved by itself.")
        changes = dict.fromkeys((*self.changes, *other.changes))
        if clash := next(_clashes(changes), None):
            raise InvalidInput(clash, "Apply one, then plan the other.")
        return evolve(
            self,
            changes=tuple(_each_key_once(changes)),
            id=_new_id(),
            objections=tuple(dict.fromkeys((*self.objections, *other.objections))),
            replaces=(*self.replaces, *other.replaces),
        )

    def __radd__(self, other: int) -> Plan:
        return self if other == 0 else NotImplemented


def _clashes(changes: Iterable[Change]) -> Iterator[str]:
    """Why one of these would undo another, or leave it nothing to act on."""
    earlier: dict[Ref, set[str]] = {}
    closed: set[Ref] = set()
    for change in changes:
        if not (change.ref and change.assumes and change.leaves):
            continue
        names, before = changed_by(change), earlier.setdefault(change.ref, set())
        if change.leaves.to != change.assumes.to:
            # The next receiver has an owner of its own.
            names.add("owner")
        for name in sorted(names & before):
            yield f"Both plans change the {name} of {change.ref}."
        for name in sorted(names & {"owner", "deadline"}) if change.ref in closed else ():
            yield f"One plan ends or forwards {change.ref}, and the next sets its {name}."
        before |= names
        if moves(change) and change.leaves.status != "accepted":
            closed.add(change.ref)


def _each_key_once(changes: Iterable[Change]) -> Iterator[Change]:
    """Readers would show only the first of two posts under one key."""
    seen = set()
    for change in changes:
        asked = change.draft or change.move
        matter = asked and asked.key and change.steps and (change.ref, asked.to, asked.key)
        repeats = matter and matter in seen
        yield doubted(change, Verdict("unchanged", "this plan has that key")) if repeats else change
        seen.add(matter)


def _names_of(change: Change) -> set[str]:
    ref = change.ref
    names = (ref, ref.short, ref.number, f"#{ref.number}") if ref else ()
    return {str(each).lower() for each in (*names, *([change.draft.to] if change.draft else []))}
