"""What repositories say of constructs on their default branches, where all readers see the same."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from attrs import evolve

from ..errors import ConfigError
from ..protocol import Construct, Identity
from ..protocol.places import with_renames
from ..transport import Transport
from .files import parse_settings
from .identity import PROJECT_FILE, Declared, merged, read_declared, succeeded
from .registry import NO_REGISTRY, parse_registry

if TYPE_CHECKING:
    from ..protocol.reach import Origin

_MOST_FOLDERS = 200
# Reading a history meets each text again and again.
_parsed = lru_cache(256)(parse_settings)

_Place = tuple[str, str]


class FileSource(Protocol):
    """As much of a transport as reads files."""

    holds_files: bool

    def files(self, wanted: Collection[_Place]) -> Mapping[_Place, str]: ...


class Published(NamedTuple):
    """One repository's configuration: the root's file, and those of the folders that it lists."""

    constructs: Mapping[str, Construct]
    #: The constructs that are set up in it, each with its identity if its own file was found.
    residents: Mapping[str, Identity | None] = MappingProxyType({})
    rosters: tuple[str, ...] = ()
    #: Why it cannot be read. It then names no construct.
    problem: str | None = None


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


def with_rosters(transport: FileSource, repos: Collection[str]) -> dict[str, Published]:
    """Each repository's configuration, joined by what its roster names, by lower-cased name."""
    if not transport.holds_files:
        return {repo.lower(): Published({}, problem="this forge holds no files") for repo in repos}
    found = read_published(transport, repos)
    rosters = {roster for each in found.values() for roster in each.rosters} - {*found}
    found |= read_published(transport, rosters, as_rosters=True)

    def joined(own: Published) -> Published:
        if hidden := [roster for roster in own.rosters if roster not in found]:
            return Published({}, problem=f"its roster {hidden[0]} has no {PROJECT_FILE} in sight")
        sources = [found[roster] for roster in own.rosters]
        if broken := [each for each in sources if each.problem]:
            return broken[0]
        shared = merged(each for source in sources for each in source.constructs.values())
        gone = succeeded(shared.values())
        kept = (each for each in own.constructs.values() if each.name not in gone)
        accounts = [*shared.values(), *kept]
        residents = {name: each and _knowing(each, shared) for name, each in own.residents.items()}
        constructs = _joined(accounts, shared, own.residents)
        return own._replace(constructs=constructs, residents=residents)

    return {repo.lower(): joined(found.get(repo.lower(), Published({}))) for repo in repos}


def read_published(
    transport: FileSource, repos: Collection[str], *, as_rosters: bool = False
) -> dict[str, Published]:
    """By lower-cased name, without rosters. One with no file that this login sees is left out.

    A roster's entries live elsewhere, so no request is spent on looking for them in its folders.
    """
    problems: dict[str, str] = {}
    roots = _read(transport, {(repo.lower(), PROJECT_FILE) for repo in repos}, problems)
    places = {
        (repo, root.file_of(name)): name
        for (repo, _), root in roots.items()
        for guessed in [[] if as_rosters else _renamed_since(root)]
        for name in (_in_subfolders(repo, root) or guessed)[:_MOST_FOLDERS]
    }
    inner: dict[str, list[Declared]] = {repo: [] for repo, _ in roots}
    for place, declared in sorted(_read(transport, places, problems).items()):
        if declared.own and declared.own.name == places[place]:
            inner[place[0]].append(declared)
    published = {repo: _published(repo, root, inner[repo]) for (repo, _), root in roots.items()}
    return published | {repo: Published({}, problem=why) for repo, why in problems.items()}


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


def _knowing(resident: Identity, roster: Mapping[str, Construct]) -> Identity:
    shared = roster.values() if resident.roster else ()
    gone = succeeded(shared)
    own = (each for each in resident.constructs.values() if each.name not in gone)
    return evolve(resident, constructs=merged([*shared, *own]))


def _published(repo: str, root: Declared, inner: list[Declared]) -> Published:
    files = [*inner, root]
    stated = {each.own.name: each.constructs()[each.own.name] for each in files if each.own}
    accounts = [construct for each in files for construct in each.constructs().values()]
    shared = root.constructs().values()
    found = {each.own.name: each.identity(shared) for each in files if each.own}
    residents = dict.fromkeys(_in_subfolders(repo, root)) | found
    rosters = {each.roster.lower() for each in files if each.roster} - {repo}
    return Published(_joined(accounts, stated, stated), residents, tuple(sorted(rosters)))


def _joined(
    accounts: Iterable[Construct], more: Mapping[str, Construct], names: Iterable[str]
) -> dict[str, Construct]:
    """A construct's own file and its entry in a list both name its operators."""
    known = merged(accounts)
    for name in more.keys() & names:
        operators = dict.fromkeys((*known[name].operators, *more[name].operators))
        known[name] = evolve(known[name], operators=tuple(operators))
    return known


def _read(
    transport: FileSource, places: Collection[_Place], problems: dict[str, str]
) -> dict[_Place, Declared]:
    """The files that exist, each with its registry. A broken one is its repository's problem."""
    contents = {}
    for place, raw in _fetch(transport, places).items():
        try:
            contents[place] = _parsed(raw, Path(*place))
        except ConfigError as error:
            problems[place[0]] = error.message
    named = {place: _registry_of(place, content) for place, content in contents.items()}
    registries = _fetch(transport, set(filter(None, named.values())))
    declared = {}
    for place, content in contents.items():
        try:
            at = named[place]
            found = parse_registry(registries[at], Path(*at)) if at and at in registries else None
            declared[place] = read_declared(Path(*place), content, registry=found or NO_REGISTRY)
        except ConfigError as error:
            problems[place[0]] = error.message
    return declared


def _fetch(transport: FileSource, places: Collection[_Place]) -> dict[_Place, bytes]:
    texts = transport.files(sorted(places)) if places else {}
    return {place: text.encode(errors="replace") for place, text in texts.items()}


def _registry_of(place: _Place, content: Mapping[str, Any]) -> _Place | None:
    melange = content.get("melange")
    named = melange.get("registry") if isinstance(melange, dict) else None
    if not (isinstance(named, str) and named.isprintable() and named.strip()):
        return None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(place[1]), named.strip()))
    return None if path.startswith(("/", "..")) else (place[0], path)
