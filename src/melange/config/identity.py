"""A construct's identity, from either layout of its project's file."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from attrs import asdict, evolve

from ..errors import ConfigError
from ..protocol import HUMAN, Construct, Identity
from ..protocol.refs import owner_of
from .checker import CONSTRUCT, DISCORD_ID, FILE, FOLDER, LINE, OWNER, PERSON, REPO, Checker
from .files import read_small_file, refuse_expansion
from .folders import PROJECT_FILE as PROJECT_FILE
from .registry import NO_REGISTRY, Registry, parse_registry

_DEFAULT_KNOWN = ("sigil", "loa", "registry")
_BLOCK = f"""Add this to {PROJECT_FILE}, at the top of your project, or run `melange init`:

construct:
  name: atlas        # this construct
  operator: mira     # you
  repo: acme/atlas   # where its threads are filed
  org: acme          # where its inbox looks
  known_constructs: [beacon]"""


def no_identity() -> ConfigError:
    return ConfigError("Construct identity not configured.", _BLOCK, code="no_identity")


class Declared(NamedTuple):
    """What one file says, with its registry."""

    #: None in a file that only lists constructs, as a hub's or a shared repository's may.
    own: Identity | None
    #: In order of precedence, the weakest first.
    listed: tuple[Construct, ...]
    #: Discord ids, by the lower-cased name of a construct or of a person.
    pings: Mapping[str, str | None]
    #: Where each listed construct that says so has a file of its own.
    folders: Mapping[str, str]
    roster: str | None

    def identity(
        self, shared: Iterable[Construct] = (), roster: Collection[Construct] = ()
    ) -> Identity:
        """`shared` is what the repository's root adds. This file's entries win, then those.

        No entry outlives a name that the roster has given to a successor.
        """
        if not (own := self.own):
            raise no_identity()
        gone = succeeded(roster)
        accounts = [each for each in (*roster, *shared, *self.listed) if each.name not in gone]
        if own.name in gone or not own.is_construct:
            known = merged(accounts, self.pings)
            return evolve(own, constructs=known, assumed=(), is_construct=False)
        named = merged([*accounts, Construct(own.name)], self.pings)
        entry, stated = named[own.name], own.construct(own.name)
        named[own.name] = evolve(
            merged([entry, stated])[own.name],
            hub=stated.hub,
            operators=tuple(dict.fromkeys((*entry.operators, *stated.operators))),
            discord_id=entry.discord_id or _ping(stated, self.pings) or own.human_discord_id,
        )
        assumed = tuple(name for name in own.assumed if name not in {*named, *gone})
        known = merged(map(Construct, assumed), self.pings) | named
        return evolve(own, constructs=known, assumed=assumed)

    def constructs(self) -> dict[str, Construct]:
        """Every construct that the file names."""
        if not self.own:
            return merged(self.listed, self.pings)
        identity = self.identity()
        return {n: each for n, each in identity.constructs.items() if n not in identity.assumed}

    def file_of(self, name: str) -> str:
        """Where a construct that shares this file's repository has its own."""
        return f"{self.folders.get(name, name)}/{PROJECT_FILE}"


def has_identity(content: Mapping[str, Any]) -> bool:
    melange = content.get("melange")
    blocks = (content, melange) if isinstance(melange, dict) else (content,)
    return any(block.get("construct") is not None for block in blocks)


def read_declared(
    path: Path,
    content: Mapping[str, Any],
    operator: str | None = None,
    registry: Registry | None = None,
) -> Declared:
    """`operator` beats the file's. Without `registry`, the one that the file names is read."""
    check = Checker(path)
    melange = check.mapping(content.get("melange"), "melange")
    own, names = _own(check, content, melange, operator)
    roster = check.text(melange.get("roster"), "melange.roster", REPO)
    roster = roster or (own.hub if own else None)
    registry = registry or _registry(check, melange)
    described, folders = _described(check, melange)
    check.finish()
    listed = (*map(Construct, names), *registry.constructs, *described)
    return Declared(own and evolve(own, roster=roster), listed, registry.pings, folders, roster)


def as_keeper(path: Path, content: Mapping[str, Any], declared: Declared) -> Declared:
    """A file that only lists constructs, read as that of their hub or their roster."""
    check = Checker(path)
    melange = check.mapping(content.get("melange"), "melange")
    hub = check.text(melange.get("hub"), "melange.hub", REPO)
    org = check.text(melange.get("org"), "melange.org", OWNER)
    check.finish()
    hubs = {each.hub.lower(): each.hub for each in declared.listed if each.hub}
    if not (repo := hub or declared.roster or (len(hubs) == 1 and min(hubs.values()))):
        raise no_identity()
    # Its state and its markers need a name, and that must be no construct's.
    taken = {HUMAN, *(name for each in declared.listed for name in (each.name, *each.formerly))}
    name = name_for(repo)
    own = Identity(
        name=name if name and name not in taken else f"the-{name[:34]}-itself",
        operator=None,
        repo=repo,
        org=org or owner_of(repo),
        hub=hub or hubs.get(repo.lower()),
        roster=repo,
        is_construct=False,
    )
    return declared._replace(own=own)


def name_for(repo: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", repo.rpartition("/")[2].lower())[:45].strip("-")


def succeeded(roster: Collection[Construct]) -> set[str]:
    """The names that just one entry lists under `formerly`, and that none still has."""
    claims = Counter(old for each in roster for old in each.formerly)
    live = {each.name for each in roster if each != Construct(each.name)}
    return {old for old, count in claims.items() if count == 1} - live


def merged(
    accounts: Iterable[Construct], pings: Mapping[str, str | None] = NO_REGISTRY.pings
) -> dict[str, Construct]:
    """Each construct once: what is said of it later beats what was said earlier."""
    known: dict[str, Construct] = {}
    for construct in accounts:
        said = {key: value for key, value in asdict(construct, recurse=False).items() if value}
        known[construct.name] = evolve(known.get(construct.name, construct), **said)
    return {name: _with_pings(each, pings) for name, each in known.items()}


def _with_pings(construct: Construct, pings: Mapping[str, str | None]) -> Construct:
    own = {
        login: ping for login in map(str.lower, construct.operators) if (ping := pings.get(login))
    }
    people = {**own, **construct.discord_ids}
    return evolve(construct, discord_id=_ping(construct, pings), discord_ids=people)


def _ping(construct: Construct, pings: Mapping[str, str | None]) -> str | None:
    mapped = (pings.get(each.lower()) for each in (construct.name, *construct.operators))
    return next(filter(None, (construct.discord_id, *mapped)), None)


def _own(
    check: Checker, content: Mapping[str, Any], melange: Mapping[str, Any], operator: str | None
) -> tuple[Identity | None, tuple[str, ...]]:
    """The identity, which knows only itself so far, and the names in `known_constructs`."""
    older_layout = content.get("construct") is None
    key = "melange.construct" if older_layout else "construct"
    block = (melange if older_layout else content).get("construct")
    if block is None:
        return None, ()
    own = check.mapping(block, key)

    def in_either(setting: str) -> tuple[object, str]:
        if own.get(setting) is None:
            return melange.get(setting), f"melange.{setting}"
        return own[setting], f"{key}.{setting}"

    name = check.text(own.get("name"), f"{key}.name", CONSTRUCT, required=True) or ""
    if name == HUMAN:
        check.problems.append(f"{key}.name cannot be `human`, which names an operator")
    needed = not (older_layout or operator)
    usual = check.text(own.get("operator"), f"{key}.operator", PERSON, required=needed)
    operator = check.text(operator, "MELANGE_OPERATOR", PERSON) or usual
    refuse_expansion(own.get("operators"), f"{check.path}: {key}.operators")
    team = check.texts(own.get("operators"), f"{key}.operators", PERSON)
    repo = check.text(own.get("repo"), f"{key}.repo", REPO, required=True) or ""
    org = check.text(own.get("org"), f"{key}.org", OWNER, required=True) or ""
    hub = check.text(*in_either("hub"), REPO)
    human = check.text(*in_either("human_discord_id"), DISCORD_ID)
    listed, listed_key = in_either("known_constructs")
    refuse_expansion(listed, f"{check.path}: {listed_key}")
    operators = tuple(filter(None, (*team, usual, operator)))
    identity = Identity(
        name=name,
        operator=operator,
        repo=repo,
        org=org,
        constructs={name: Construct(name, repo, operators, hub=hub, **_about(check, own, key))},
        human_discord_id=human,
        hub=hub,
        assumed=_DEFAULT_KNOWN if listed is None else (),
    )
    return identity, check.texts(listed, listed_key, CONSTRUCT)


def _described(
    check: Checker, melange: Mapping[str, Any]
) -> tuple[list[Construct], dict[str, str]]:
    refuse_expansion(melange.get("constructs"), f"{check.path}: melange.constructs")
    constructs, folders = [], {}
    for written, value in check.mapping(melange.get("constructs"), "melange.constructs").items():
        key = f"melange.constructs.{written}"
        name = check.text(written, key, CONSTRUCT, required=True) or ""
        entry = check.mapping(value, key)
        operators = entry.get("operators") or entry.get("operator")
        constructs.append(
            Construct(
                name,
                repo=check.text(entry.get("repo"), f"{key}.repo", REPO),
                operators=check.texts(operators, f"{key}.operators", PERSON),
                discord_id=check.text(entry.get("discord_id"), f"{key}.discord_id", DISCORD_ID),
                hub=check.text(entry.get("hub"), f"{key}.hub", REPO),
                **_about(check, entry, key),
            )
        )
        if folder := check.text(entry.get("folder"), f"{key}.folder", FOLDER):
            folders[name] = folder
    return constructs, folders


def _about(check: Checker, entry: Mapping[str, Any], key: str) -> dict[str, Any]:
    """What both an entry and a project's own block may say."""
    formerly = check.texts(entry.get("formerly"), f"{key}.formerly", CONSTRUCT)
    people = {
        str(login).lower(): check.text(ping, f"{key}.discord_ids.{login}", DISCORD_ID)
        for login, ping in check.mapping(entry.get("discord_ids"), f"{key}.discord_ids").items()
    }
    return {
        "discord_ids": {login: ping for login, ping in people.items() if ping},
        "formerly": tuple(dict.fromkeys(formerly)),
        "description": check.text(entry.get("description"), f"{key}.description", LINE),
        "owns": check.texts(entry.get("owns"), f"{key}.owns", LINE),
        "timezone": check.zone(entry.get("timezone"), f"{key}.timezone"),
    }


def _registry(check: Checker, melange: Mapping[str, Any]) -> Registry:
    if named := check.text(melange.get("registry"), "melange.registry", FILE):
        project = check.path.parent.resolve()
        path = Path(os.path.realpath(project / named))
        if path.is_relative_to(project):
            return parse_registry(read_small_file(path), path)
        check.problems.append("melange.registry must be a file inside the project")
    return NO_REGISTRY
