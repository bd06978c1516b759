"""What repositories and owners are called now, as far as the forge has told this user.

It outlasts the store, since the journal and watchers hold old names for good.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..config.settings import Config
from ..files import parse_json, read_file, write_file
from ..protocol import Identity, Thread
from ..protocol.places import is_hub, name_now
from ..protocol.refs import owner_of

_VERSION = 1
_MOST_KEYS = 3


class Renames:
    """The forge's latest word counts, so all readers agree, whatever each has seen before."""

    def __init__(self, state_folder: Path) -> None:
        self._path = state_folder / "renames.json"
        self._read_at: tuple[int, int] | None = None
        self._forges: dict[str, dict[str, str]] = {}

    def on(self, forge: str) -> Mapping[str, str]:
        """Each present name, by the lower-cased old one."""
        self._refresh()
        return self._forges.get(forge, {})

    def former_owners(self, owner: str) -> list[str]:
        """Lower-cased, on any forge."""
        self._refresh()
        pairs = (pair for renamed in self._forges.values() for pair in renamed.items())
        return [old for old, name in pairs if name.lower() == owner.lower()]

    def learn(self, forge: str, answers: Mapping[str, str]) -> bool:
        """Take the name that the forge gave for each that was asked for. True if that is news."""
        renamed = dict(before := self.on(forge))
        for old, name in answers.items():
            # A redirect ends when its name is used again.
            renamed.pop(name.lower(), None)
            renamed.pop(owner_of(name).lower(), None)
            if name.lower() != old:
                renamed = {k: name if v.lower() == old else v for k, v in renamed.items()}
                renamed[old] = name
        if renamed == before:
            return False
        self._forges[forge] = renamed
        # If it cannot be kept, each command finds it out again.
        with suppress(OSError):
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            content = {"version": _VERSION, "forges": self._forges}
            write_file(self._path, json.dumps(content).encode())
        return True

    def _refresh(self) -> None:
        """Another process may have learnt more."""
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            status = self._path.stat()
            if self._read_at != (stamp := (status.st_ino, status.st_mtime_ns)):
                self._read_at, content = stamp, parse_json(read_file(self._path))
                if content["version"] == _VERSION:
                    self._forges = {
                        forge: {old: str(name) for old, name in renamed.items()}
                        for forge, renamed in content["forges"].items()
                    }


def edits(configured: Identity, present: Identity) -> Iterator[tuple[str, str, str]]:
    """Each old name that the settings hold, the present one, and the edit to make."""
    settings = {
        "construct.org": configured.org,
        "construct.repo": configured.repo,
        "construct.hub": configured.hub,
        "melange.roster": configured.roster if configured.roster != configured.hub else None,
    }
    for name, construct in configured.constructs.items():
        if name != configured.name:
            settings[f"melange.constructs.{name}.repo"] = construct.repo
            settings[f"melange.constructs.{name}.hub"] = construct.hub
    keys: dict[str, list[str]] = {}
    for key, old in settings.items():
        if old and name_now(present, old) != old:
            keys.setdefault(old, []).append(key)
    for old, held in keys.items():
        # A hub's name is in the entry of each of its teams.
        more = f" and {len(held) - _MOST_KEYS} more" if len(held) > _MOST_KEYS else ""
        name = name_now(present, old)
        yield old, name, f"Set {', '.join(held[:_MOST_KEYS])}{more} to {name}"


def departures(configured: Identity, present: Identity) -> Iterator[str]:
    """A warning for each construct's repository that has left the organisation."""
    now = partial(name_now, present)
    left = {
        old: now(old)
        for old in present.renamed
        if present.in_org(now(owner_of(old))) and not present.in_org(now(old))
    }
    for old, name, edit in edits(configured, present):
        if old.lower() in left:
            yield f"{old} is now {name}, outside {present.org}. {edit}"
    for old, name in left.items():
        construct = present.constructs.get(old.partition("/")[2])
        if construct and not construct.repo:
            yield (
                f"{old} is now {name}, outside {present.org}, so its threads no longer arrive. "
                f"Set melange.constructs.{construct.name}.repo to {name}"
            )


def former_names(
    config: Config, identity: Identity, threads: Iterable[Thread]
) -> Iterator[tuple[str, str]]:
    """Where threads wait under what seems to be this construct's old name: that, and the cure.

    The forge knows a construct only by its labels, so only they can be renamed for all readers.
    """
    own, home, threads = identity.construct(identity.name), identity.repo.lower(), list(threads)
    ours = (t for t in threads if own.has_operator(t.from_.rpartition("@")[0]))
    seen_here = {t.sender for t in ours if t.repo.lower() == home and t.sender}
    unknown = (n for n in {*seen_here, home.partition("/")[2]} if not identity.knows(n))
    left_behind = (
        name
        for name, other in identity.constructs.items()
        if name != own.name and (other.repo or "").lower() == home
        if any(map(own.has_operator, other.operators))
    )
    for old in sorted({*(() if is_hub(identity, home) else unknown), *left_behind}):
        repos = sorted({t.repo for t in threads if t.active and old in (t.to, t.sender)})
        if repos and not config.has_neighbour(old):
            new = identity.name
            yield (
                f"Threads of {old} are in no inbox, and that may be the old name of {new}",
                f"If so, rename the labels to:{old} and from:{old} to to:{new} and from:{new} in "
                f"{', '.join(repos)}, and have the other teams list {new}.",
            )
