"""What repositories say of constructs on their default branches, where all readers see the same."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve

from ..errors import ConfigError
from ..protocol import Construct
from ..transport import RepositoryFiles, Transport
from .files import parse_settings
from .identity import PROJECT_FILE, Declared, merged, read_declared
from .registry import NO_REGISTRY, parse_registry

_MOST_FOLDERS = 200

_Place = tuple[str, str]


class Published(NamedTuple):
    """One repository's configuration: the root's file, and those of the folders that it lists."""

    constructs: Mapping[str, Construct]
    #: The constructs that are set up in it. It only tells of the others.
    residents: tuple[str, ...] = ()
    rosters: tuple[str, ...] = ()
    #: Why it cannot be read. It then names no construct.
    problem: str | None = None


def named_by(
    transport: Transport, repos: Collection[str]
) -> dict[str, Mapping[str, Construct] | None]:
    """The constructs that each repository names, its roster's too, by its lower-cased name.

    One with no configuration names none. None means that there is no telling: the forge holds no
    files, a file is broken, or the roster is hidden from this login.
    """
    if not isinstance(transport, RepositoryFiles):
        return dict.fromkeys(map(str.lower, repos))
    found = read_published(transport, repos)
    found |= read_published(transport, {r for p in found.values() for r in p.rosters} - {*found})

    def with_rosters(repo: str) -> Mapping[str, Construct] | None:
        own = found.get(repo, Published({}))
        sources = [found[roster] for roster in own.rosters if roster in found]
        if len(sources) < len(own.rosters) or any(each.problem for each in (own, *sources)):
            return None
        shared = merged(each for source in sources for each in source.constructs.values())
        return _joined([*shared.values(), *own.constructs.values()], shared, own.residents)

    return {repo: with_rosters(repo) for repo in map(str.lower, repos)}


def read_published(transport: RepositoryFiles, repos: Collection[str]) -> dict[str, Published]:
    """By lower-cased name, without rosters. One with no file that this login sees is left out."""
    problems: dict[str, str] = {}
    roots = _read(transport, {(repo.lower(), PROJECT_FILE) for repo in repos}, problems)
    places = {
        (repo, path): name
        for (repo, _), root in roots.items()
        for name, path in list(subfolder_files(root, repo))[:_MOST_FOLDERS]
    }
    inner: dict[str, list[Declared]] = {repo: [] for repo, _ in roots}
    for place, declared in sorted(_read(transport, places, problems).items()):
        if declared.own and declared.own.name == places[place]:
            inner[place[0]].append(declared)
    published = {repo: _published(repo, root, inner[repo]) for (repo, _), root in roots.items()}
    return published | {repo: Published({}, problem=why) for repo, why in problems.items()}


def subfolder_files(root: Declared, repo: str | None = None) -> Iterator[tuple[str, str]]:
    """Each construct that the root's file places in `repo`, and where its own file would be."""
    for name, construct in root.constructs().items():
        here = construct.repo and (repo is None or construct.repo.lower() == repo)
        if here and not (root.own and root.own.name == name):
            yield name, f"{root.folders.get(name, name)}/{PROJECT_FILE}"


def _published(repo: str, root: Declared, inner: list[Declared]) -> Published:
    files = [*inner, root]
    stated = {each.own.name: each.constructs()[each.own.name] for each in files if each.own}
    accounts = [construct for each in files for construct in each.constructs().values()]
    residents = {*stated, *(name for name, _ in subfolder_files(root, repo))}
    rosters = {each.roster.lower() for each in files if each.roster} - {repo}
    return Published(
        _joined(accounts, stated, stated), tuple(sorted(residents)), tuple(sorted(rosters))
    )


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
    transport: RepositoryFiles, places: Collection[_Place], problems: dict[str, str]
) -> dict[_Place, Declared]:
    """The files that exist, each with its registry. A broken one is its repository's problem."""
    contents = {}
    for place, raw in _fetch(transport, places).items():
        try:
            contents[place] = parse_settings(raw, Path(*place))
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


def _fetch(transport: RepositoryFiles, places: Collection[_Place]) -> dict[_Place, bytes]:
    texts = transport.files(sorted(places)) if places else {}
    return {place: text.encode(errors="replace") for place, text in texts.items()}


def _registry_of(place: _Place, content: Mapping[str, Any]) -> _Place | None:
    melange = content.get("melange")
    named = melange.get("registry") if isinstance(melange, dict) else None
    if not (isinstance(named, str) and named.isprintable() and named.strip()):
        return None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(place[1]), named.strip()))
    return None if path.startswith(("/", "..")) else (place[0], path)
