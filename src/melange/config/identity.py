"""A construct's identity, from either layout of its project's file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from attrs import asdict, evolve

from ..errors import ConfigError
from ..protocol import HUMAN, Construct, Identity
from ..protocol.refs import owner_of
from .block import CONSTRUCT, DISCORD_ID, FOLDER, LINE, OWNER, PERSON, REPO, Block
from .files import refuse_expansion
from .folders import PROJECT_FILE as PROJECT_FILE
from .registry import Pings, Registry, registry_on_disk

_IN_EITHER = ("hub", "known_constructs", "human_discord_id")
_ABOUT = ("formerly", "description", "owns", "timezone", "discord_ids", "renamed_logins")
_OWN = ("name", "operator", "operators", "repo", "org", *_ABOUT, *_IN_EITHER)
_ENTRY = ("repo", "hub", "operator", "operators", "discord_id", "folder", *_ABOUT)
# `registry_url` belongs to the tool that shares the file, and looks like one of ours.
_PROJECT = ("construct", "constructs", "roster", "org", "registry", "registry_url", *_IN_EITHER)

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
    pings: Pings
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

    def files_below(self, root: Path) -> list[Path]:
        """Those of such files that exist, where this one lies in `root`."""
        files = (root / self.file_of(name) for name in sorted(self.constructs()))
        return [file for file in files if file.is_file()]


def read_declared(
    path: Path,
    content: Mapping[str, Any],
    operator: str | None = None,
    registry: Callable[[Block], Registry] = registry_on_disk,
) -> Declared:
    """`operator` beats the file's. `registry` reads the one that the block `melange` names."""
    file = Block(content, path)
    melange = file.under("melange")
    own, names = _own(file, melange, operator)
    roster = melange.text("roster", REPO) or (own.hub if own else None)
    registered, pings = registry(melange)
    listed, folders = [*map(Construct, names), *registered], {}
    entries = melange.under("constructs")
    refuse_expansion(entries.content, f"{path}: {entries.name}")
    for written in entries.content:
        entry = entries.under(written)
        name = entry.check(written, entry.name, CONSTRUCT, required=True) or ""
        listed.append(_entry(name, entry))
        if folder := entry.text("folder", FOLDER):
            folders[name] = folder
    file.finish()
    return Declared(own and evolve(own, roster=roster), tuple(listed), pings, folders, roster)


def as_keeper(path: Path, content: Mapping[str, Any], declared: Declared) -> Declared:
    """A file that only lists constructs, read as that of their hub or their roster."""
    melange = Block(content, path).under("melange")
    hub, org = melange.text("hub", REPO), melange.text("org", OWNER)
    melange.finish()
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


def misspelt(file: Block, settings: Iterable[str]) -> Iterator[str]:
    """A warning for each key of a project's file that is nearly one of ours."""
    melange = file.under("melange")
    entries = melange.under("constructs")
    if "melange" not in file.content:
        yield from file.unknown(["melange"], shared=True)
    yield from melange.unknown([*settings, *_PROJECT], shared=True)
    for own in (file.under("construct"), melange.under("construct")):
        yield from own.unknown(_OWN, shared=True)
    for name in entries.content:
        yield from entries.under(name).unknown(_ENTRY, shared=True)


def name_for(repo: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", repo.rpartition("/")[2].lower())[:45].strip("-")


def succeeded(roster: Collection[Construct]) -> set[str]:
    """The names that just one entry lists under `formerly`, and that none still has."""
    claims = Counter(old for each in roster for old in each.formerly)
    live = {each.name for each in roster if each != Construct(each.name)}
    return {old for old, count in claims.items() if count == 1} - live


def facts_of(construct: Construct) -> dict[str, Any]:
    """All that is known of it, but for its name."""
    fields = asdict(construct, recurse=False).items()
    return {key: value for key, value in fields if value and key != "name"}


def merged(accounts: Iterable[Construct], pings: Pings | None = None) -> dict[str, Construct]:
    """Each construct once: what is said of it later beats what was said earlier."""
    known: dict[str, Construct] = {}
    for each in accounts:
        earlier = known.get(each.name)
        known[each.name] = evolve(earlier, **facts_of(each)) if earlier else each
    return {name: _with_pings(each, pings) for name, each in known.items()} if pings else known


def _with_pings(construct: Construct, pings: Pings) -> Construct:
    own = {
        login: ping for login in map(str.lower, construct.operators) if (ping := pings.get(login))
    }
    people = {**own, **construct.discord_ids}
    return evolve(construct, discord_id=_ping(construct, pings), discord_ids=people)


def _ping(construct: Construct, pings: Pings) -> str | None:
    mapped = (pings.get(each.lower()) for each in (construct.name, *construct.operators))
    return next(filter(None, (construct.discord_id, *mapped)), None)


def _own(
    file: Block, melange: Block, operator: str | None
) -> tuple[Identity | None, tuple[str, ...]]:
    """The identity, which knows only itself so far, and the names in `known_constructs`."""
    older_layout = not file.has("construct")
    if older_layout and not melange.has("construct"):
        return None, ()
    own = (melange if older_layout else file).under("construct")
    holder = {key: own if own.has(key) else melange for key in _IN_EITHER}
    name = own.text("name", CONSTRUCT, required=True) or ""
    if name == HUMAN:
        own.problems.append(f"{own.name}.name cannot be `human`, which names an operator")
    usual = own.text("operator", PERSON, required=not (older_layout or operator))
    operator = own.check(operator, "MELANGE_OPERATOR", PERSON) or usual
    operators = tuple(filter(None, (*own.texts("operators", PERSON), usual, operator)))
    repo = own.text("repo", REPO, required=True) or ""
    hub = holder["hub"].text("hub", REPO)
    identity = Identity(
        name=name,
        operator=operator,
        repo=repo,
        org=own.text("org", OWNER, required=True) or "",
        constructs={name: Construct(name, repo, operators, hub=hub, **_about(own))},
        human_discord_id=holder["human_discord_id"].text("human_discord_id", DISCORD_ID),
        hub=hub,
        assumed=() if holder["known_constructs"].has("known_constructs") else _DEFAULT_KNOWN,
    )
    return identity, holder["known_constructs"].texts("known_constructs", CONSTRUCT)


def _entry(name: str, entry: Block) -> Construct:
    return Construct(
        name,
        repo=entry.text("repo", REPO),
        operators=entry.texts("operators", PERSON) or entry.texts("operator", PERSON),
        discord_id=entry.text("discord_id", DISCORD_ID),
        hub=entry.text("hub", REPO),
        **_about(entry),
    )


def _about(entry: Block) -> dict[str, Any]:
    """What both an entry and a project's own block may say."""
    people = entry.under("discord_ids")
    pings = {str(login).lower(): people.text(login, DISCORD_ID) for login in people.content}
    renamed = entry.under("renamed_logins")
    logins = {str(old).lower(): renamed.text(old, PERSON) for old in renamed.content}
    return {
        "discord_ids": {login: ping for login, ping in pings.items() if ping},
        "renamed_logins": {old: new for old, new in logins.items() if new},
        "formerly": tuple(dict.fromkeys(entry.texts("formerly", CONSTRUCT))),
        "description": entry.text("description", LINE),
        "owns": entry.texts("owns", LINE),
        "timezone": entry.zone("timezone"),
    }
