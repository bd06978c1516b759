"""What people may do in a repository."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import quote

from melange.transport import Role

from .api import Api
from .query import Data, in_repository

_PEOPLE_PER_REQUEST = 100
_MOST_ASKED_SINGLY = 5
_COLLABORATOR = "collaborators(login: $login, first: 1) { edges { permission node { login } } }"
_ASSIGNABLE = "visibility assignableUsers(query: $login, first: 1) { totalCount }"
_NO_SUCH_USER = {"permission": "none"}
_ROLES = {
    **dict.fromkeys(("ADMIN", "MAINTAIN", "WRITE"), Role.WRITE),
    **dict.fromkeys(("TRIAGE", "TRIAGE_PLUS", "MODERATE"), Role.TRIAGE),
    "READ": Role.READ,
}


def role_named(permission: str | None) -> Role | None:
    return _ROLES.get((permission or "").upper())


def roles(api: Api, people: Collection[tuple[str, str]]) -> dict[tuple[str, str], Role]:
    """GitHub tells only those who may push, and apps."""
    told: dict[tuple[str, str], Role] = {}
    listing: set[str] = set()
    unlisted: dict[str, list[str]] = defaultdict(list)
    fields = {(r, login): in_repository(r, _COLLABORATOR, login=login) for r, login in people}
    for (repo, login), answer in api.read_each(fields, _PEOPLE_PER_REQUEST):
        if listed := (answer.value or {}).get("collaborators"):
            listing.add(repo)
        if listed and (role := _among(listed, login)):
            told[repo, login] = role
        else:
            unlisted[repo].append(login)
    for repo, logins in unlisted.items():
        found = _of_unlisted(api, repo, logins, _NO_SUCH_USER if repo in listing else None)
        told |= {(repo, login): role for login, role in found}
    return told


def _of_unlisted(
    api: Api, repo: str, logins: Sequence[str], missing: Data | None
) -> Iterator[tuple[str, Role]]:
    # The list leaves out those whose access comes through a team, unless the token can read the
    # organisation, and may be refused altogether. REST needs no such right, but takes one login.
    strangers: dict[str, Role] = {}
    for place, login in enumerate(logins):
        # The first answer has shown that this token is told about people.
        if place == 1 and len(logins) > _MOST_ASKED_SINGLY:
            strangers = dict(_strangers(api, repo, logins[1:]))
        path = f"repos/{repo}/collaborators/{quote(login)}/permission"
        if login in strangers:
            yield login, strangers[login]
        elif granted := api.get(path, missing=missing):
            yield login, _granted(granted)
        else:
            return


def _strangers(api: Api, repo: str, logins: Sequence[str]) -> Iterator[tuple[str, Role]]:
    """Those who cannot be assigned an issue, as every member of the repository's teams can."""
    fields = {login: in_repository(repo, _ASSIGNABLE, login=login) for login in logins}
    for login, answer in api.read_each(fields, _PEOPLE_PER_REQUEST):
        if (found := answer.value) and not found["assignableUsers"]["totalCount"]:
            yield login, Role.NONE if found["visibility"] == "PRIVATE" else Role.READ


def _among(collaborators: Data, login: str) -> Role | None:
    for edge in filter(None, collaborators["edges"] or ()):
        if edge["node"]["login"].lower() == login.lower():
            return role_named(edge["permission"]) or Role.READ
    return None


def _granted(reply: Data) -> Role:
    # `permission` calls triage `read`, and `role_name` may be an organisation's own.
    return role_named(reply.get("role_name")) or role_named(reply["permission"]) or Role.NONE
