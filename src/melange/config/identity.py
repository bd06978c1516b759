"""A construct's identity, from either layout of its project's file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from ..errors import ConfigError
from ..protocol import HUMAN, Construct, Identity
from .checker import CONSTRUCT, DISCORD_ID, FILE, OWNER, PERSON, REPO, Checker
from .files import refuse_expansion
from .registry import Registry, read_registry

PROJECT_FILE = ".loa.config.yaml"

_DEFAULT_KNOWN = ("sigil", "loa", "registry")
_BLOCK = f"""Add this to {PROJECT_FILE}, at the top of your project:

construct:
  name: atlas        # this construct
  operator: mira     # you
  repo: acme/atlas   # where its threads are filed
  org: acme          # where its inbox looks
  known_constructs: [beacon]"""


def no_identity() -> ConfigError:
    return ConfigError("Construct identity not configured.", _BLOCK, code="no_identity")


def read_identity(path: Path, content: Mapping[str, Any], operator: str | None) -> Identity:
    """`operator`, if given, beats the file's."""
    check = Checker(path)
    melange = check.mapping(content.get("melange"), "melange")
    older_layout = content.get("construct") is None
    key = "melange.construct" if older_layout else "construct"
    block = (melange if older_layout else content).get("construct")
    if block is None:
        raise no_identity()
    own = check.mapping(block, key)

    def in_either(setting: str) -> tuple[object, str]:
        if own.get(setting) is None:
            return melange.get(setting), f"melange.{setting}"
        return own[setting], f"{key}.{setting}"

    name = check.text(own.get("name"), f"{key}.name", CONSTRUCT, required=True) or ""
    if name == HUMAN:
        check.problems.append(f"{key}.name cannot be `human`, which names an operator")
    source = "MELANGE_OPERATOR" if operator else f"{key}.operator"
    operator = operator or own.get("operator")
    operator = check.text(operator, source, PERSON, required=not older_layout)
    repo = check.text(own.get("repo"), f"{key}.repo", REPO, required=True) or ""
    org = check.text(own.get("org"), f"{key}.org", OWNER, required=True) or ""
    human = check.text(*in_either("human_discord_id"), DISCORD_ID)
    listed, listed_key = in_either("known_constructs")
    refuse_expansion(listed, f"{path}: {listed_key}")
    names = _DEFAULT_KNOWN if listed is None else check.texts(listed, listed_key, CONSTRUCT)

    registry = _registry(check, melange)
    described = (*registry.constructs, *_described(check, melange))
    known = _merged([*map(Construct, (*names, name)), *described], registry.pings)
    check.finish()
    operators = dict.fromkeys(filter(None, (*known[name].operators, operator)))
    known[name] = Construct(name, repo, tuple(operators), known[name].discord_id or human)
    return Identity(
        name=name, operator=operator, repo=repo, org=org, constructs=known, human_discord_id=human
    )


def _merged(accounts: Iterable[Construct], pings: Mapping[str, str | None]) -> dict[str, Construct]:
    """Each construct once: what is said of it later beats what was said earlier."""
    known: dict[str, Construct] = {}
    for construct in accounts:
        earlier = known.get(construct.name, construct)
        known[construct.name] = Construct(
            construct.name,
            construct.repo or earlier.repo,
            construct.operators or earlier.operators,
            construct.discord_id or earlier.discord_id,
        )
    for name, construct in known.items():
        mapped = (pings.get(each.lower()) for each in (name, *construct.operators))
        ping = next(filter(None, (construct.discord_id, *mapped)), None)
        known[name] = evolve(construct, discord_id=ping)
    return known


def _described(check: Checker, melange: Mapping[str, Any]) -> list[Construct]:
    refuse_expansion(melange.get("constructs"), f"{check.path}: melange.constructs")
    constructs = []
    for name, value in check.mapping(melange.get("constructs"), "melange.constructs").items():
        key = f"melange.constructs.{name}"
        entry = check.mapping(value, key)
        operators = entry.get("operators") or entry.get("operator")
        constructs.append(
            Construct(
                check.text(name, key, CONSTRUCT, required=True) or "",
                repo=check.text(entry.get("repo"), f"{key}.repo", REPO),
                operators=check.texts(operators, f"{key}.operators", PERSON),
                discord_id=check.text(entry.get("discord_id"), f"{key}.discord_id", DISCORD_ID),
            )
        )
    return constructs


def _registry(check: Checker, melange: Mapping[str, Any]) -> Registry:
    if named := check.text(melange.get("registry"), "melange.registry", FILE):
        project = check.path.parent.resolve()
        path = Path(os.path.realpath(project / named))
        if path.is_relative_to(project):
            return read_registry(path)
        check.problems.append("melange.registry must be a file inside the project")
    return Registry([], {})
