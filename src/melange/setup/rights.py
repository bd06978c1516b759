"""Whether this login can send from its repository, and answer in the others'."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..hooks import Finding
from ..protocol import Identity
from ..transport import Role, Snapshot, Transport


def other_repos(identity: Identity, more: Iterable[str] = ()) -> list[str]:
    repos = (*(construct.repo for construct in identity.constructs.values()), *more)
    return sorted({repo.lower() for repo in repos if repo} - {identity.repo.lower()})


def missing(identity: Identity, transport: Transport) -> list[Finding]:
    others = other_repos(identity)
    snapshot = transport.look([identity.repo, *others])
    findings = (sending(identity, snapshot), *answering(others, snapshot))
    return [finding for finding in findings if finding.level != "ok"]


def sending(identity: Identity, snapshot: Snapshot) -> Finding:
    name, login = identity.repo, snapshot.login
    if not (repo := snapshot.repos.get(name.lower())):
        message = str(snapshot.why_unread(name))
        return Finding("error", message, "Check construct.repo, and who is signed in.")
    if not repo.takes_issues:
        message = f"{name} is archived, or has its issues turned off"
        return Finding("error", message, f"Turn issues on in the settings of {name}.")
    if repo.role is not None and repo.role < Role.TRIAGE:
        message = f"{login} cannot label issues in {name}, so cannot send"
        return Finding("error", message, f"Ask an admin of {name} for the write role.")
    if not identity.in_org(name):
        message = f"{name} is outside {identity.org}, where inboxes look"
        return Finding("warning", message, "Check construct.repo and construct.org.")
    if repo.role is None:
        return Finding("ok", f"{login} can see {name}; the forge does not tell its role")
    return Finding("ok", f"{login} can send from {name}")


def answering(repos: Iterable[str], snapshot: Snapshot) -> Iterator[Finding]:
    """A thread is answered in its sender's repository, so that is where the rights are needed."""
    for name in repos:
        repo = snapshot.repos.get(name)
        fix = f"Ask an admin of {name} to give {snapshot.login} the triage role."
        if not repo:
            message = f"The threads of {name} never arrive: {snapshot.why_unread(name)}"
            yield Finding("warning", message, fix)
        elif repo.role is not None and repo.role < Role.TRIAGE:
            yield Finding("warning", f"{snapshot.login} cannot answer threads in {name}", fix)
