"""Who the constructs were, at any time, by a repository's published configuration."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from ..protocol import Construct
from ..transport import Transport, Version
from .identity import PROJECT_FILE
from .published import with_rosters

Place = tuple[str, str]
#: None for a file that this login may not read.
Files = Mapping[Place, Sequence[Version] | None]


class History(NamedTuple):
    #: Each with the time at which it started. The first also covers all earlier time.
    versions: Sequence[tuple[datetime, Mapping[str, Construct]]]
    #: The files that it is made from.
    places: set[Place]
    #: Why its newest version cannot be used.
    problem: str | None


def read_histories(
    transport: Transport, repos: Collection[str], known: Callable[[Place], Sequence[Version]]
) -> tuple[dict[str, History], Files]:
    """By lower-cased repository. A file may name further ones, so this asks until it has all."""
    files: dict[Place, Sequence[Version] | None] = {}
    histories: dict[str, History] = {}
    wanted = {(repo, PROJECT_FILE) for repo in repos}
    while wanted:
        found = transport.versions({place: known(place) for place in sorted(wanted)})
        files |= {place: found.get(place) for place in wanted}
        lacking = [r for r in repos if r not in histories or histories[r].places & wanted]
        histories |= {repo: _replay(repo, files) for repo in lacking}
        wanted = {place for each in histories.values() for place in each.places} - files.keys()
    return histories, files


def _replay(repo: str, files: Files) -> History:
    """A version that cannot be read or parsed leaves the one before it in force."""
    forge = _AsOf(files, {(repo, PROJECT_FILE)})
    versions: list[tuple[datetime, Mapping[str, Construct]]] = []
    problem = None
    while forge.advance():
        published = with_rosters(forge, [repo])[repo]
        # A forge gives no text for a file in UTF-16, just as for one that was deleted.
        lost = versions and not forge.files([(repo, PROJECT_FILE)])
        problem = f"its {PROJECT_FILE} is gone, or is not text" if lost else published.problem
        if not problem and forge.at:
            versions.append((forge.at, published.constructs))
    if hidden := sorted(place for place in forge.places if files.get(place, ()) is None):
        problem = f"this login may not read {hidden[0][1]} in {hidden[0][0]}"
    return History(versions, forge.places, problem)


class _AsOf:
    """The forge's files as they stood at one time. It notes which of them are asked for."""

    holds_files = True

    def __init__(self, files: Files, places: set[Place]) -> None:
        self._files = files
        self.places = places
        self.at: datetime | None = None

    def advance(self) -> bool:
        """Go to the next time at which one of those changed, if there is one."""
        times = (each.at for place in self.places for each in self._files.get(place) or ())
        self.at = min((at for at in times if not self.at or at > self.at), default=None)
        return self.at is not None

    def files(self, wanted: Collection[Place]) -> Mapping[Place, str]:
        self.places.update(wanted)
        texts = {
            place: each.text
            for place in wanted
            for each in self._files.get(place) or ()
            if self.at and each.at <= self.at
        }
        return {place: text for place, text in texts.items() if text is not None}
