"""A repository's directory as the store keeps it, and as the fold asks it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, tzinfo
from itertools import groupby
from typing import Any

from ..protocol import Construct, Identity
from ..protocol.people import Directory, Operators

#: In place of versions, on a forge that holds no files: the reader's own file is the directory.
READERS_OWN = "own"


def as_fact(versions: Iterable[tuple[datetime, Mapping[str, Construct]]]) -> list[Any]:
    """Only what the fold needs, and only the versions that change it."""
    needed = (
        (at.timestamp(), {name: [[*c.operators], c.timezone] for name, c in constructs.items()})
        for at, constructs in versions
    )
    return [[next(run)[0], entries] for entries, run in groupby(needed, lambda each: each[1])]


class Versions:
    """One repository's. `fact` is None if they cannot be read, and empty if there are none."""

    def __init__(self, fact: Any, identity: Identity) -> None:
        self._fact = fact
        self._identity = identity
        self._versions = fact if isinstance(fact, list) else []
        self._starts = [start for start, _ in self._versions]
        self._operators: dict[int, Operators] = {}

    def directory(
        self, on_command: Callable[[], object], can_triage: Callable[[str], bool | None]
    ) -> Directory:
        def published(at: datetime) -> Operators | None:
            on_command()
            if self._fact == READERS_OWN:
                return self._identity.operators
            return None if self._fact is None else self._operators_at(at)

        def listed(at: datetime) -> Operators:
            return self._operators_at(at) or self._identity.operators

        return Directory(listed, published, self._zone, can_triage)

    def _place(self, at: datetime) -> int:
        return max(0, bisect_right(self._starts, at.timestamp()) - 1)

    def _entries(self, at: datetime) -> Mapping[str, Any]:
        return self._versions[self._place(at)][1] if self._versions else {}

    def _operators_at(self, at: datetime) -> Operators:
        """Whoever spoke for a construct spoke for its successor."""
        if (place := self._place(at)) not in self._operators:
            merged: dict[str, list[str]] = {}
            for name, (logins, _) in self._entries(at).items():
                merged.setdefault(self._identity.successor(name), []).extend(logins)
            self._operators[place] = merged
        return self._operators[place]

    def _zone(self, name: str, at: datetime) -> tzinfo:
        if not (entries := self._entries(at)):
            return self._identity.construct(name).zone
        names = (name, *self._identity.construct(name).formerly)
        zones = (entries[each][1] for each in names if each in entries)
        return next((Construct(name, timezone=zone).zone for zone in zones), UTC)
