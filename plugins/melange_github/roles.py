"""What people may do in a repository."""

from __future__ import annotations

from collections.abc import Collection
from urllib.parse import quote

from melange.transport import Role

from .api import Api, Data, Request

_PEOPLE_PER_REQUEST = 100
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
    told, refusing = {}, set()
    for (repo, login), answer, alias in api.read_each(list(people), _ask, _PEOPLE_PER_REQUEST):
        listed = (answer.data.get(alias) or {}).get("collaborators")
        if listed and (role := _among(listed, login)):
            told[repo, login] = role
        elif repo not in refusing:
            # The list leaves out those whose access comes through a team, unless the token can
            # read the organisation, and may be refused altogether. REST needs no such right.
            path = f"repos/{repo}/collaborators/{quote(login)}/permission"
            if granted := api.get(path, missing=_NO_SUCH_USER if listed else None):
                told[repo, login] = _granted(granted)
            else:
                refusing.add(repo)
    return told


def _ask(request: Request, person: tuple[str, str]) -> str:
    repo, login = person
    edges = "edges { permission node { login } }"
    named = request.value("String", login)
    return request.in_repository(repo, f"collaborators(login: {named}, first: 1) {{ {edges} }}")


def _among(collaborators: Data, login: str) -> Role | None:
    for edge in filter(None, collaborators["edges"] or ()):
        if edge["node"]["login"].lower() == login.lower():
            return role_named(edge["permission"]) or Role.READ
    return None


def _granted(reply: Data) -> Role:
    # `permission` calls triage `read`, and `role_name` may be an organisation's own.
    return role_named(reply.get("role_name")) or role_named(reply["permission"]) or Role.NONE
