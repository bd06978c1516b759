"""The REST reads for what GraphQL does not tell."""

import difflib
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

_MOST_FILES = 300


class Run(NamedTuple):
    #: Its status or, once it has completed, its conclusion.
    how: str
    at: datetime


@dataclass
class Actions:
    """What a repository's workflows have done, each by its file's name."""

    #: The newest first.
    runs: dict = field(default_factory=dict)
    states: dict = field(default_factory=dict)
    #: Each review of any run, as (state, environment).
    reviews: list = field(default_factory=list)


def actions_of(repo):
    return vars(repo).setdefault("actions", Actions())


def get(hub, login, address):
    """The status and body of the reply."""
    parts = urlsplit(address)
    if asked := re.search(r"/repos/([^/]+/[^/]+)/collaborators/([^/]+)/permission$", parts.path):
        return _permission(hub.repos.get(asked[1].lower()), hub.actor(login), asked[2])
    asked = re.search(r"/repos/([^/]+/[^/]+)/actions/(.+)$", parts.path)
    if repo := asked and hub.repos.get(asked[1].lower()):
        return _actions(repo, asked[2].split("/"))
    match = re.search(r"/repos/([^/]+/[^/]+)/(?:activity|compare/\w+\.\.\.(\w+))$", parts.path)
    if repo := match and hub.repos.get(match[1].lower()):
        if not match[2]:
            return 200, _activity(repo, parse_qs(parts.query)["ref"][0])
        for commit, _ in (push for pull in repo.pull_list for push in pull.pushes):
            if commit.oid == match[2]:
                return 200, {"files": list(_files(commit))[:_MOST_FILES]}
    return 404, {"message": "Not Found"}


def _actions(repo, path):
    actions = actions_of(repo)
    match path:
        case ["runs", _, "approvals"]:
            return 200, [
                {"state": state, "environments": [{"name": name}], "user": {"login": "mira"}}
                for state, name in actions.reviews
            ]
        case ["workflows", name] if f".github/workflows/{name}" in repo.files:
            return 200, {"state": actions.states.get(name, "active")}
        case ["workflows", name, "runs"] if f".github/workflows/{name}" in repo.files:
            runs = [_run(repo, *each) for each in enumerate(actions.runs.get(name, ()))]
            return 200, {"total_count": len(runs), "workflow_runs": runs}
    return 404, {"message": "Not Found"}


def _run(repo, number, run):
    over = run.how not in ("pending", "queued", "in_progress")
    return {
        "status": "completed" if over else run.how,
        "conclusion": run.how if over else None,
        "run_started_at": run.at.isoformat(),
        "html_url": f"https://github.com/{repo.nameWithOwner}/actions/runs/{number}",
    }


def _permission(repo, viewer, login):
    if not repo or repo.forbidden or not repo.allows(viewer, "WRITE"):
        return 403, {"message": "Must have push access to view collaborator permission."}
    if login in repo.hub.former_logins:
        return 404, {"message": f"{login} is not a user"}
    role = repo.roles.get(login, "NONE" if repo.isPrivate else "READ").lower()
    return 200, {"permission": role.replace("triage", "read"), "role_name": role}


def _activity(repo, ref):
    pulls = [pull for pull in repo.pull_list if f"refs/heads/{pull.headRefName}" == ref]
    pushes = [push for pull in pulls for push in reversed(pull.pushes)]
    return [{"after": commit.oid, "timestamp": at, "ref": ref} for commit, at in pushes]


def _files(commit):
    for path in commit.changes | commit.renames:
        old = commit.before.get(commit.renames.get(path, path), "")
        new = commit.changes.get(path, old) or ""
        patch = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm=""))[2:]
        yield {
            "filename": path,
            "additions": sum(line.startswith("+") for line in patch),
            "deletions": sum(line.startswith("-") for line in patch),
            **({"patch": "\n".join(patch)} if patch else {}),
            **({"previous_filename": commit.renames[path]} if path in commit.renames else {}),
        }
