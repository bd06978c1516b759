"""Whether this login can send, and whether a hub's other teams will know who sent it."""

from __future__ import annotations

from collections.abc import Iterator

from ..config.identity import PROJECT_FILE
from ..config.settings import Config
from ..hooks import Finding
from ..protocol import Identity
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
    key = "construct.hub" if identity.hub else "construct.repo"
    if not (repo := snapshot.repos.get(name.lower())):
        message = str(snapshot.why_unread(name))
        return Finding("error", message, f"Check {key}, and who is signed in.")
    if not repo.takes_issues:
        message = f"{name} is archived, or has its issues turned off"
        return Finding("error", message, f"Turn issues on in the settings of {name}.")
    if repo.role is not None and repo.role < Role.TRIAGE:
        message = f"{login} cannot label issues in {name}, so cannot send"
        role = "triage" if identity.hub else "write"
        return Finding("error", message, f"Ask an admin of {name} for the {role} role.")
    if repo.role is None:
        return Finding("ok", f"{login} can see {name}; the forge does not tell its role")
    return Finding("ok", f"{login} can send from {name}")


def membership(config: Config, transport: Transport, login: str) -> Iterator[Finding]:
    """What the roster says of this construct, and where the project's file says otherwise."""
    identity, listed = config.identity, config.on_roster
    name, roster = identity.name, identity.roster
    for person in dict.fromkeys(map(str.lower, (login, *identity.construct(name).operators))):
        if doubt := config.doubt_in_hub(person, transport):
            fix = f"Add {person} to melange.constructs.{name}.operators there."
            yield Finding("warning", doubt, fix)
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
        own = identity.construct(other)
        facts = {"repo": own.repo, "hub": own.hub, "operators": own.operators}
        differing = [key for key in facts if getattr(entry, key) not in (None, (), facts[key])]
        if differing and other != name:
            yield Finding(
                "warning",
                f"This project overrides the roster's {' and '.join(differing)} for {other}",
                f"Delete melange.constructs.{other} from {PROJECT_FILE} to follow the roster.",
            )


def hubs(identity: Identity) -> Iterator[Finding]:
    for team in identity.constructs.values():
        if team.hub and not team.operators:
            message = f"{team.name} lists no operators, so anyone in {team.hub} can send as it"
            yield Finding("warning", message, f"Set melange.constructs.{team.name}.operators.")
