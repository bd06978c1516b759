"""Who the constructs are, and were, by what repositories publish on their default branches."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from ..errors import ConfigError, Unavailable
from ..protocol import Construct, Identity
from ..protocol.places import with_renames
from ..protocol.reach import Origin
from ..transport import Transport, Version
from .block import Block
from .files import parse_once
from .identity import PROJECT_FILE, Declared, merged, read_declared, succeeded
from .registry import NO_REGISTRY, Registry, parse_registry

#: A lower-cased repository, and a path in it.
Place = tuple[str, str]
#: None for a file that this login may not read.
Files = Mapping[Place, Sequence[Version] | None]

_MOST_FOLDERS = 200


class Published(NamedTuple):
    """One repository's configuration: the root's file, and those of the folders that it lists."""

    constructs: Mapping[str, Construct]
    #: The constructs that are set up in it, each with its identity if its own file was found.
    residents: Mapping[str, Identity | None] = {}
    #: Why it cannot be read. It then names no construct.
    problem: str | None = None


class History(NamedTuple):
    #: Each with the time at which it started. The first also covers all earlier time.
    versions: Sequence[tuple[datetime, Mapping[str, Construct]]]
    #: The files that it is made from.
    places: set[Place]
    #: Why its newest version cannot be used.
    problem: str | None


def read_published(transport: Transport, repos: Collection[str]) -> dict[str, Published]:
    """By lower-cased name, without rosters. One with no file that this login sees is left out."""
    return _now(transport, repos, joined=False)


def with_rosters(transport: Transport, repos: Collection[str]) -> dict[str, Published]:
    """Each repository's configuration, joined by what its roster names, by lower-cased name."""
    if not transport.holds_files:
        return {repo.lower(): Published({}, problem="this forge holds no files") for repo in repos}
    return {repo.lower(): Published({}) for repo in repos} | _now(transport, repos)


def read_roster(transport: Transport, repo: str) -> Published | None:
    """If it has a problem, its constructs are those of the last version that had none."""
    try:
        found = _now(transport, [repo], joined=False, guessing=False).get(repo)
        if found and not found.problem:
            return found
        # Whoever has no copy yet must know the same constructs as those who have.
        versions, _, problem = read_histories(transport, [repo], lambda _: ())[0][repo]
    except Unavailable as failure:
        return Published({}, problem=failure.message)
    return Published(versions[-1][1], problem=problem) if versions and problem else found


def read_histories(
    transport: Transport,
    repos: Collection[str],
    known: Callable[[Place], Sequence[Version]],
    at_hand: Files | None = None,
) -> tuple[dict[str, History], Files]:
    """By lower-cased repository. A file may name further ones, so this asks until it has all."""
    files: dict[Place, Sequence[Version] | None] = {}
    histories: dict[str, History] = {}
    wanted = {(repo, PROJECT_FILE) for repo in repos}
    while wanted:
        found = dict(at_hand or {})
        if unread := sorted(wanted - found.keys()):
            found |= transport.versions({place: known(place) for place in unread})
        files |= {place: found.get(place) for place in wanted}
        lacking = [r for r in repos if r not in histories or histories[r].places & wanted]
        histories |= {repo: _replay(repo, files) for repo in lacking}
        wanted = {place for each in histories.values() for place in each.places} - files.keys()
    return histories, files


def following_renames(
    them: Identity, origin: Origin, us: Identity, transport: Transport
) -> Identity:
    """Another's identity as its inbox has it, where an old name for the sender's place still works.

    It asks the forge only if their entry for the sender names some other place.
    """
    them = with_renames(them, us.renamed)
    entry = them.construct(origin.sender)
    if entry.files_in(origin.repo) or not entry.threads_repo:
        return them
    found = transport.look([entry.threads_repo]).repos
    return with_renames(them, {old: repo.name for old, repo in found.items()})


def _now(transport: Transport, repos: Collection[str], **how: bool) -> dict[str, Published]:
    """What the present files say. Each round fetches all the files that the last one lacked."""
    texts: dict[Place, str | None] = {}
    while True:
        reading = _Reading(texts.get)
        found = {repo: reading.published(repo, **how) for repo in map(str.lower, repos)}
        if not (wanted := sorted(reading.asked - texts.keys())):
            return {repo: published for repo, published in found.items() if published}
        texts = {**texts, **dict.fromkeys(wanted), **transport.files(wanted)}


def _replay(repo: str, files: Files) -> History:
    """A version that cannot be read or parsed leaves the one before it in force."""
    places = {root := (repo, PROJECT_FILE)}
    versions: list[tuple[datetime, Mapping[str, Construct]]] = []
    at = problem = None

    def later() -> list[datetime]:
        times = (each.at for place in places for each in files.get(place) or ())
        return [time for time in times if not at or time > at]

    def text_then(place: Place) -> str | None:
        texts = [each.text for each in files.get(place) or () if at and each.at <= at]
        return texts[-1] if texts else None

    while at := min(later(), default=None):
        reading = _Reading(text_then)
        constructs, _, problem = reading.published(repo) or Published({})
        places |= reading.asked
        # A forge gives no text for a file in UTF-16, just as for one that was deleted.
        if versions and text_then(root) is None:
            problem = f"its {PROJECT_FILE} is gone, or is not text"
        if not problem:
            versions.append((at, constructs))
    if hidden := sorted(place for place in places if files.get(place, ()) is None):
        problem = f"this login may not read {hidden[0][1]} in {hidden[0][0]}"
    return History(versions, places, problem)


class _Reading:
    """What the forge's files say at one time. It notes which of them it asks for."""

    def __init__(self, text_of: Callable[[Place], str | None]) -> None:
        self._text_of = text_of
        self.asked: set[Place] = set()
        # A roster's entries live elsewhere, so no request is spent on guessing at its folders.
        self._roster = cache(partial(self.published, joined=False, guessing=False))

    def published(
        self, repo: str, *, joined: bool = True, guessing: bool = True
    ) -> Published | None:
        """A repository's configuration, `joined` by what its roster names. None if it has none."""
        try:
            if not (root := self._declared(repo, PROJECT_FILE)):
                return None
            names = _in_subfolders(repo, root) or (_renamed_since(root) if guessing else [])
            in_order = sorted(names[:_MOST_FOLDERS], key=root.file_of)
            below = {name: self._declared(repo, root.file_of(name)) for name in in_order}
        except ConfigError as error:
            return Published({}, problem=error.message)
        inner = (
            each for name, each in below.items() if each and each.own and each.own.name == name
        )
        files = [*inner, root]
        listed: list[Construct] = []
        for name in sorted({f.roster.lower() for f in files if f.roster and joined} - {repo}):
            if not (roster := self._roster(name)):
                return Published({}, problem=f"its roster {name} has no {PROJECT_FILE} in sight")
            if roster.problem:
                return roster
            listed += roster.constructs.values()
        return _published(repo, files, merged(listed).values())

    def _declared(self, repo: str, path: str) -> Declared | None:
        def registry(melange: Block) -> Registry:
            named = melange.content.get("registry")
            if not (isinstance(named, str) and named.isprintable() and named.strip()):
                return NO_REGISTRY
            at = posixpath.normpath(posixpath.join(posixpath.dirname(path), named.strip()))
            raw = None if at.startswith(("/", "..")) else self._read(repo, at)
            return NO_REGISTRY if raw is None else parse_registry(raw, Path(repo, at))

        if (raw := self._read(repo, path)) is None:
            return None
        return read_declared(Path(repo, path), parse_once(raw, Path(repo, path)), registry=registry)

    def _read(self, repo: str, path: str) -> bytes | None:
        self.asked.add((repo, path))
        text = self._text_of((repo, path))
        return None if text is None else text.encode(errors="replace")


def _in_subfolders(repo: str, root: Declared) -> list[str]:
    here = (
        name
        for name, each in root.constructs().items()
        if (each.repo.lower() == repo if each.repo else name in root.folders)
    )
    return [name for name in here if not (root.own and root.own.name == name)]


def _renamed_since(root: Declared) -> list[str]:
    """Who may be in a subfolder, if the root's file still has the repository's old name."""
    if root.own:
        return _in_subfolders(root.own.repo.lower(), root)
    return [name for name, each in root.constructs().items() if not (each.hub or root.roster)]


def _published(repo: str, files: Sequence[Declared], roster: Collection[Construct]) -> Published:
    """The root's file comes last, and so beats the others."""
    named = [each.constructs() for each in files]
    residents = dict.fromkeys(_in_subfolders(repo, files[-1])) | {
        each.own.name: each.identity(named[-1].values(), roster if each.roster else ())
        for each in files
        if each.own
    }
    gone = succeeded(roster)
    known = merged([*roster, *(c for each in named for c in each.values() if c.name not in gone)])
    # A construct's own file and its entry in a list both name its operators.
    stated = [own[file.own.name] for file, own in zip(files, named, strict=True) if file.own]
    for each in (*stated, *roster):
        if each.name in residents and each.name not in gone:
            operators = dict.fromkeys((*known[each.name].operators, *each.operators))
            known[each.name] = evolve(known[each.name], operators=tuple(operators))
    return Published(known, residents)
