"""What a construct needs in order to send: rights, labels, and its place on the roster."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..config.identity import PROJECT_FILE, facts_of
from ..config.settings import Config
from ..errors import NotFound
from ..hooks import Finding
from ..plans.change import Change
from ..protocol import Construct, Identity
from ..protocol.labels import FIXED_LABELS, has_label, label_style
from ..protocol.places import constructs_in
from ..steps import CreateLabel
from ..transport import Repository, Role, Snapshot, Transport
from .routes import Routes


def missing_rights(config: Config, transport: Transport) -> list[Finding]:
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


def missing_labels(identity: Identity, repo: Repository) -> tuple[CreateLabel, ...]:
    """The web form drops any label that is missing."""
    if not (identity.is_construct or identity.hub):
        return ()
    senders = constructs_in(identity, identity.threads_repo)
    targets = [name for name in identity.targets if name not in identity.assumed]
    if identity.is_construct and (senders != (identity.name,) or identity.hub):
        targets.append(identity.name)
    names = (*FIXED_LABELS, *(f"from:{n}" for n in senders), *(f"to:{n}" for n in targets))
    return tuple(
        CreateLabel(identity.threads_repo, name, *label_style(name))
        for name in names
        if not has_label(repo.labels, name)
    )


def label_changes(identity: Identity, transport: Transport) -> list[Change]:
    snapshot = transport.look([identity.threads_repo])
    if not (repo := snapshot.repos.get(identity.threads_repo.lower())):
        _, message, fix = sending(identity, snapshot)
        raise NotFound(f"{message}.", fix)
    if identity.is_construct and identity.hub and repo.role is not None and repo.role < Role.WRITE:
        # `init` in the hub creates them, for every team.
        return []
    steps = missing_labels(identity, repo)
    return [Change(title=f"Labels in {repo.name}", steps=steps)] if steps else []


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

    def plain(value: str | Iterable[str]) -> set[str]:
        return {each.lower() for each in ([value] if isinstance(value, str) else value)}

    said = facts_of(entry).items()
    return [key for key, value in said if plain(value) != plain(getattr(in_force, key) or ())]
