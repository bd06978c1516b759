"""A repository's directory as the store keeps it, and as the fold asks it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, tzinfo
from itertools import groupby
from typing import Any

from ..config.identity import succeeded
from ..protocol import Construct, Identity
from ..protocol.people import Directory, Roll

#: In place of versions, on a forge that holds no files: the reader's own file is the directory.
READERS_OWN = "own"


def as_fact(versions: Iterable[tuple[datetime, Mapping[str, Construct]]]) -> list[Any]:
    """Only what the fold needs, and only the versions that change it."""
    needed = ((at.timestamp(), _entries(constructs)) for at, constructs in versions)
    return [[next(run)[0], entries] for entries, run in groupby(needed, lambda each: each[1])]


def _entries(constructs: Mapping[str, Construct]) -> dict[str, Any]:
    """A bare name, as in `known_constructs`, is no entry."""
    gone = succeeded(constructs.values())
    return {
        name: [[*each.operators], each.timezone, [old for old in each.formerly if old in gone]]
        for name, each in constructs.items()
        if each != Construct(name)
    }


class Versions:
    """One repository's. `fact` is None if they cannot be read, and empty if there are none."""

    def __init__(self, fact: Any, identity: Identity) -> None:
        self._fact = fact
        self._identity = identity
        self._versions = fact if fact and isinstance(fact, list) else [(0, {})]
        self._starts = [start for start, _ in self._versions]
        self._own = Roll(identity.operators, identity.successor)
        self._rolls: dict[int, Roll] = {}

    def directory(
        self, on_command: Callable[[], object], can_triage: Callable[[str], bool | None]
    ) -> Directory:
        def published(at: datetime) -> Roll | None:
            on_command()
            if self._fact == READERS_OWN:
                return self._own
            return None if self._fact is None else self._roll(at)

        def listed(at: datetime) -> Roll:
            return roll if (roll := self._roll(at)).operators else self._own

        return Directory(listed, published, self._zone, can_triage)

    def _place(self, at: datetime) -> int:
        return max(0, bisect_right(self._starts, at.timestamp()) - 1)

    def _roll(self, at: datetime) -> Roll:
        if (place := self._place(at)) not in self._rolls:
            entries = self._versions[place][1].items()
            operators = {name: self._logins_now(name, place) for name, _ in entries}
            heirs = {old: name for name, (_, _, formerly) in entries for old in formerly}
            self._rolls[place] = Roll(operators, self._identity.successor, heirs)
        return self._rolls[place]

    def _logins_now(self, name: str, place: int) -> list[str]:
        """The forge shows old deeds under a present login. Once that is listed, the old is free."""
        renamed = self._identity.construct(self._identity.successor(name)).renamed_logins
        so_far = (e for _, entries in self._versions[: place + 1] for e in entries.values())
        listed = {login.lower() for logins, _, _ in so_far for login in logins} if renamed else ()
        renamed = {old: new for old, new in renamed.items() if new.lower() not in listed}
        return [renamed.get(login.lower(), login) for login in self._versions[place][1][name][0]]

    def _zone(self, name: str, at: datetime) -> tzinfo:
        if not (entries := self._versions[self._place(at)][1]):
            return self._identity.construct(self._identity.successor(name)).zone
        names = sorted(self._roll(at).entries(name) & entries.keys())
        return Construct(name, timezone=entries[names[0]][1]).zone if names else UTC
