"""Whether this login can send, and whether a hub's other teams will know who sent it."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import asdict

from ..config.identity import PROJECT_FILE
from ..config.settings import Config
from ..hooks import Finding
from ..protocol import Construct, Identity
from ..transport import Role, Snapshot, Transport
from .routes import Routes


def missing(config: Config, transport: Transport) -> list[Finding]:
    routes = Routes(config.identity, transport)
    findings = (
        sending(config.identity, routes.snapshot),
        *membership(config, transport, routes.snapshot.login),
        *routes.answering(),
    )
    return [finding for finding in findings if finding.level != "ok"]


def sending(identity: Identity, snapshot: Snapshot) -> Finding:
    name, login = identity.threads_repo, snapshot.login
    deed = "send" if identity.is_construct else "run `melange event`"
    key = "construct.hub" if identity.hub else "construct.repo"
    key = key if identity.is_construct else PROJECT_FILE
    if not (repo := snapshot.repos.get(name.lower())):
        message = str(snapshot.why_unread(name))
        return Finding("error", message, f"Check {key}, and who is signed in.")
    if not (identity.is_construct or identity.hub):
        return Finding("ok", f"{login} can see {name}")
    if not repo.takes_issues:
        message = f"{name} is archived, or has its issues turned off"
        return Finding("error", message, f"Turn issues on in the settings of {name}.")
    if repo.role is not None and repo.role < Role.TRIAGE:
        message = f"{login} cannot label issues in {name}, so cannot {deed}"
        role = "triage" if identity.hub else "write"
        return Finding("error", message, f"Ask an admin of {name} for the {role} role.")
    if repo.role is None:
        return Finding("ok", f"{login} can see {name}; the forge does not tell its role")
    return Finding("ok", f"{login} can {deed} from {name}")


def membership(config: Config, transport: Transport, login: str) -> Iterator[Finding]:
    """What the roster says of this construct, and where the project's file says otherwise."""
    identity, listed = config.identity, config.on_roster
    name, roster = identity.name, identity.roster
    if not identity.is_construct:
        return
    yield from _unlisted(config, transport, login.lower())
    if not roster or roster.lower() == identity.repo.lower():
        return
    if not transport.holds_files:
        yield Finding(
            "ok", f"Cannot tell what the roster in {roster} says: this forge has no files"
        )
    elif name in listed:
        yield Finding("ok", f"{name} is on the roster in {roster}")
    else:
        own = identity.construct(name)
        hub = f", hub: {own.hub}" if own.hub else ""
        by_hand = f"{name}: {{repo: {own.repo}{hub}, operators: [{', '.join(own.operators)}]}}"
        yield Finding(
            "warning",
            f"{name} is not on the roster in {roster} yet, so its other teams cannot send to it",
            f"Once {PROJECT_FILE} is pushed, have someone run `melange init` in {roster}, "
            f"or add `{by_hand}` under melange.constructs there.",
        )
    for other, entry in sorted(listed.items()):
        if hidden := _overridden(entry, identity):
            keys = " and ".join(f"melange.constructs.{other}.{key}" for key in hidden)
            yield Finding(
                "warning",
                f"This project overrides the roster's {' and '.join(hidden)} for {other}",
                f"To follow the roster, delete {keys} from this repository's {PROJECT_FILE}.",
            )


def _unlisted(config: Config, transport: Transport, login: str) -> Iterator[Finding]:
    identity = config.identity
    name, own = identity.name, identity.construct(identity.name)
    entry = config.on_roster.get(name, Construct(name))
    for person in dict.fromkeys((login, *map(str.lower, own.operators))):
        add = f"Add {person} to melange.constructs.{name}.operators there"
        fix = f"{add}. If they have left, take them out of {PROJECT_FILE} here."
        if doubt := config.doubt_in_hub(person, transport):
            # The file's own `operator` has no say in a hub, so a leaver may stay there.
            if person == login or person != (identity.operator or "").lower():
                yield Finding("warning", doubt, fix)
        elif entry.operators and own.has_operator(person) and not entry.has_operator(person):
            message = f"{person} speaks for {name} here, but not on the roster in {identity.roster}"
            yield Finding("warning", message, fix)


def _overridden(entry: Construct, identity: Identity) -> list[str]:
    """What the roster says, and this project hides. Earlier runs of `init` left such copies."""
    in_force = identity.construct(entry.name)
    if entry.name == identity.name:
        return [] if all(map(in_force.has_operator, entry.operators)) else ["operators"]

    def plain(value: str | tuple[str, ...]) -> set[str]:
        return {each.lower() for each in ([value] if isinstance(value, str) else value)}

    said = {key: value for key, value in asdict(entry, recurse=False).items() if value}
    return [key for key in said if plain(said[key]) != plain(getattr(in_force, key) or ())]


def hubs(identity: Identity) -> Iterator[Finding]:
    for team in identity.constructs.values():
        if team.hub and not team.operators:
            message = f"{team.name} lists no operators, so anyone in {team.hub} can send as it"
            yield Finding("warning", message, f"Set melange.constructs.{team.name}.operators.")
