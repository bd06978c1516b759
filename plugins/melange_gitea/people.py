"""Who belongs to a repository, and with what rights, from the little that Gitea tells."""

from __future__ import annotations

import threading
from urllib.parse import quote

from melange.protocol import Author
from melange.transport import Role

from .api import Api, Data, Denied, in_repo, owner_of

_WRITES = ("write", "admin", "owner")
_ACTIONS_ID, _GHOST_ID = -2, -1
_NOT_AN_ORGANISATIONS = 405


class People:
    """It remembers what it reads, so each serves one call of the transport."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._lists: dict[str, list[Data] | None] = {}
        self._reading = threading.Lock()

    def author(self, repo: str, user: Data | None) -> Author:
        if not user or user["id"] == _GHOST_ID:
            return Author("ghost", member=False)
        if user["id"] == _ACTIONS_ID:
            return Author(user["login"], member=False, bot=True)
        return Author(user["login"], self._belongs(repo, user["login"].lower()))

    def own_role(self, repo: Data, login: str) -> Role:
        """`push` speaks of code alone, and a team's right to issues is set apart from that."""
        name, rights = repo["full_name"], repo["permissions"]
        if rights["admin"]:
            return Role.WRITE
        own = {team["id"] for team in self._list("/user/teams") or ()}
        labels = any(team["id"] in own and _role_of(team) > Role.READ for team in self._teams(name))
        if labels or self._writes_directly(name, login):
            return Role.WRITE if rights["push"] else Role.TRIAGE
        return Role.READ

    def role(self, repo: str, login: str, *, in_crowd: bool) -> Role | None:
        """The role that is certain. Only an owner sees the members of a team they are not in."""
        login = login.lower()
        if login == owner_of(repo):
            return Role.WRITE
        assignees = self._logins(in_repo(repo, "assignees"))
        # Only the server's admins may write and not be assigned. A crowd is not asked for those.
        if (not in_crowd or login in (assignees or ())) and self._writes_directly(repo, login):
            return Role.WRITE
        if assignees is None:
            return None
        if login not in assignees:
            return Role.READ if self._belongs(repo, login) else Role.NONE
        certain, possible = [], []
        for team in self._teams(repo):
            members = self._logins(f"/teams/{team['id']}/members")
            if members is None:
                possible.append(_role_of(team))
            elif login in members:
                certain.append(_role_of(team))
        # An assignee is in some team of the repository, or else a collaborator who may write.
        in_none = self._outside_org(repo, login)
        least = Role.WRITE if in_none else min(certain + possible, default=Role.WRITE)
        role = max([least, *certain])
        return None if role == Role.READ and possible else role

    def can_read(self, repo: str, login: str) -> bool | None:
        """`role` cannot say: it takes every member of the organisation for a reader."""
        login, found = login.lower(), self._api.find(in_repo(repo))
        # A team's members may be hidden, but they watch its repositories unless they opt out.
        shown = ("assignees", "collaborators", "subscribers")
        lists = [self._logins(in_repo(repo, each)) for each in shown]
        if login == owner_of(repo) or any(login in (each or ()) for each in lists):
            return True
        if not found:
            return None
        if found["private"]:
            # Those who may write are assignees.
            readers = (team for team in self._teams(repo) if _only_reads_issues(team))
            lists += [self._logins(f"/teams/{team['id']}/members") for team in readers]
        elif found["owner"]["visibility"] == "private":
            lists.append(self._logins(f"/orgs/{owner_of(repo)}/members"))
        else:
            # A former login leads to its account, and speaks for nobody.
            user = self._api.find(f"/users/{quote(login, safe='')}")
            return bool(user["login"].lower() == login) if user else None
        if any(login in (each or ()) for each in lists):
            return True
        return None if None in lists else False

    def _belongs(self, repo: str, login: str) -> bool:
        lists = (
            f"/orgs/{owner_of(repo)}/members",
            in_repo(repo, "collaborators"),
            # A guest of the organisation sees only its public members, but sees its teams here.
            in_repo(repo, "assignees"),
        )
        return login == owner_of(repo) or any(login in (self._logins(path) or ()) for path in lists)

    def _outside_org(self, repo: str, login: str) -> bool:
        """False unless it is certain: only a member sees all members."""
        own = {team["organization"]["name"].lower() for team in self._list("/user/teams") or ()}
        members = self._logins(f"/orgs/{owner_of(repo)}/members")
        return owner_of(repo) in own and members is not None and login not in members

    def _writes_directly(self, repo: str, login: str) -> bool:
        """Gitea tells this only to that login or an admin, and leaves out most teams."""
        told = self._api.find(in_repo(repo, "collaborators", login, "permission"))
        return bool(told) and told["permission"] in _WRITES

    def _teams(self, repo: str) -> list[Data]:
        try:
            return self._api.get(in_repo(repo, "teams")) or []
        except Denied as denial:
            if denial.status == _NOT_AN_ORGANISATIONS:
                return []
            raise

    def _logins(self, path: str) -> set[str] | None:
        users = self._list(path)
        return None if users is None else {user["login"].lower() for user in users}

    def _list(self, path: str) -> list[Data] | None:
        with self._reading:
            if path not in self._lists:
                self._lists[path] = self._api.find_all(path)
            return self._lists[path]


def _only_reads_issues(team: Data) -> bool:
    return (team["units_map"] or {}).get("repo.issues") == "read"


def _role_of(team: Data) -> Role:
    units = team["units_map"] or {}
    issues, code = (
        units.get(unit, team["permission"]) in _WRITES for unit in ("repo.issues", "repo.code")
    )
    return Role.WRITE if issues and code else Role.TRIAGE if issues else Role.READ
