"""Asks who has triage rights, where that decides how a thread reads."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ..protocol import Identity, Issue
from ..protocol.reading import logins_in_doubt
from ..transport import Role, Transport
from .threads import Store

#: A repository and a login, both lower-cased.
Person = tuple[str, str]


def people_in_doubt(issues: Iterable[Issue], identity: Identity) -> set[Person]:
    return {(i.ref.repo.lower(), login) for i in issues for login in logins_in_doubt(i, identity)}


def unknown_people(store: Store, people: set[Person]) -> set[Person]:
    if not people:
        return people
    with store.reading() as stored:
        return people - stored.people.keys()


def triagers_among(transport: Transport, people: Collection[Person]) -> dict[Person, bool]:
    """Who has triage rights. It leaves out those that the forge says nothing of."""
    roles = transport.roles(people) if people else {}
    return {person: role >= Role.TRIAGE for person, role in roles.items()}
