"""The `gitea` fixture: an organisation on a real Gitea, fresh for each test.

Import the fixture into a conftest. All tests of one process share one server.
"""

import base64
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest

from melange.protocol import Draft, Ref
from tests.gitea.process import ADMIN, Server, wait_until
from tests.org import OPERATORS, Org

_SERVER = pytest.StashKey[Server]()
_RIGHTS = {
    "write": {"repo.code": "write", "repo.issues": "write", "repo.pulls": "write"},
    "triage": {"repo.code": "read", "repo.issues": "write", "repo.pulls": "read"},
    "read": {"repo.code": "read", "repo.issues": "read", "repo.pulls": "read"},
    "code": {"repo.code": "write", "repo.issues": "read", "repo.pulls": "read"},
}


@pytest.fixture
def gitea(pytestconfig, tmp_path):
    if _SERVER not in pytestconfig.stash:
        server = Server()
        pytestconfig.add_cleanup(server.close)
        server.start()
        pytestconfig.stash[_SERVER] = server
    with GiteaOrg(tmp_path, pytestconfig.stash[_SERVER]) as org:
        yield org


class GiteaOrg(Org):
    """`acme`, with an empty public repository for each construct, where all operators write."""

    def __init__(self, root, server):
        super().__init__(root, "gitea")
        self.server, self.call, self._teams = server, server.call, {}
        self.url = server.url
        server.clear()
        self.call("POST", "/orgs", {"username": "acme"})
        for name, login in OPERATORS.items():
            self.add_repo(f"acme/{name}")
            self.join(login, "write")

    def environ(self, name, **more):
        address = {"MELANGE_GITEA_URL": self.url}
        return super().environ(name, **address | self.signed_in(OPERATORS[name]) | more)

    def signed_in(self, login):
        """The environment in which a construct acts as another user, for `open` or `cli`."""
        return {"MELANGE_GITEA_TOKEN": self.server.token(login)}

    def join(self, login, team):
        """Put a user in the team `write`, `triage`, `read` or `code`, and in no other."""
        self.server.token(login)
        if team not in self._teams:
            made = {"name": team, "includes_all_repositories": True, "units_map": _RIGHTS[team]}
            self._teams[team] = self.call("POST", "/orgs/acme/teams", made)["id"]
        for name, id in self._teams.items():
            self.call("PUT" if name == team else "DELETE", f"/teams/{id}/members/{login}")

    def add_repo(self, repo, **options):
        owner, name = repo.split("/")
        self.call("POST", f"/admin/users/{owner}/repos", {"name": name, **options})

    def add_label(self, repo, name):
        """Always a new one, even of a name that is taken. Gives its id."""
        return self.call("POST", f"/repos/{repo}/labels", {"name": name, "color": "EDEDED"})["id"]

    def seed(self, title="Export stops early", *, repo="acme/atlas", by=None, **fields):
        """Open a thread as the web form would, then label it as an admin. Gives its `Ref`."""
        name = repo.partition("/")[2]
        login = by or OPERATORS.get(name, "mira")
        self.server.token(login)
        fields = {"to": "beacon", "impact": "important", "experience": title, **fields}
        draft = Draft(title=title, **fields)
        issue = {"title": draft.issue_title(), "body": draft.issue_body(login, name)}
        ref = Ref(repo, self.call("POST", f"/repos/{repo}/issues", issue, by=login)["number"])
        self.label(ref, *draft.issue_labels(name))
        return ref

    def label(self, ref, *names, by=ADMIN):
        held = self.call("GET", f"/repos/{ref.repo}/labels?limit=50")
        known = {label["name"]: label["id"] for label in held}
        ids = [known.get(name) or self.add_label(ref.repo, name) for name in names]
        self.call("POST", f"{issue_path(ref)}/labels", {"labels": ids}, by=by)

    def comment(self, ref, text, *, by):
        self.server.token(by)
        self.call("POST", f"{issue_path(ref)}/comments", {"body": text}, by=by)

    def assign(self, ref, *logins, by=ADMIN):
        """Make these the assignees, and no others."""
        self.call("PATCH", issue_path(ref), {"assignees": logins}, by=by)

    def issue(self, ref):
        """An issue or pull request as Gitea shows it. So do `issues`, `comments` and `pull`."""
        return self.call("GET", issue_path(ref))

    def issues(self, repo="acme/atlas"):
        return self.call("GET", f"/repos/{repo}/issues?state=all&type=issues&limit=50")

    def comments(self, ref):
        return self.call("GET", f"{issue_path(ref)}/comments")

    def labels(self, ref):
        return sorted(label["name"] for label in self.issue(ref)["labels"])

    def pull(self, ref):
        return self.call("GET", _pull_path(ref))

    def commit(self, repo, files, *, branch="main", by=ADMIN, **options):
        """Write files, given as text by path; None deletes one. Gives the commit's hash."""
        changes = []
        for path, text in files.items():
            place = f"/repos/{repo}/contents/{quote(path)}?ref={branch}"
            status, held = self.server.attempt("GET", place)
            sha = held["sha"] if status == 200 and held else None
            operation = "delete" if text is None else "update" if sha else "create"
            content = base64.b64encode((text or "").encode()).decode()
            changes.append({"operation": operation, "path": path, "content": content, "sha": sha})
        body = {"branch": branch, "files": changes, **options}
        return self.call("POST", f"/repos/{repo}/contents", body, by=by)["commit"]["sha"]

    def publish(self, repo, files, **options):
        """As `commit`, and then wait until a scan can tell, which takes Gitea a second or two."""
        start = datetime.now(UTC)
        sha = self.commit(repo, files, **options)
        self.wait_until_noted(repo, start)
        return sha

    def wait_until_noted(self, repo, start):
        """Until Gitea has dated a push later than `start`, and that date is two seconds old."""

        def noted():
            pushed = datetime.fromisoformat(self.call("GET", f"/repos/{repo}")["updated_at"])
            return (
                start.replace(microsecond=0) <= pushed <= datetime.now(UTC) - timedelta(seconds=2)
            )

        wait_until(noted)

    def open_pull(
        self,
        repo="acme/beacon",
        title="Fix the export",
        body="",
        *,
        files=None,
        base="main",
        by=None,
    ):
        """Open a pull request from a new branch. Gives its `Ref`."""
        by = by or OPERATORS[repo.partition("/")[2]]
        if self.call("GET", f"/repos/{repo}")["empty"]:
            self.commit(repo, {"README.md": "# Notes\n"})
        if self.server.attempt("GET", f"/repos/{repo}/branches/{base}")[0] == 404:
            self.call("POST", f"/repos/{repo}/branches", {"new_branch_name": base})
        head = f"change-{len(self.call('GET', f'/repos/{repo}/branches?limit=50'))}"
        self.commit(repo, files or {f"{head}.txt": "Fixed\n"}, branch=base, new_branch=head, by=by)
        return self.propose(repo, head, title, body, base=base, by=by)

    def propose(self, repo, head, title="Change files", body="", *, base="main", by=ADMIN):
        """Open a pull request from a branch that exists. Gives its `Ref`."""
        pull = {"title": title, "body": body, "head": head, "base": base}
        return Ref(repo, self.call("POST", f"/repos/{repo}/pulls", pull, by=by)["number"])

    def push(self, ref, files, *, by=None):
        """Add a commit to a pull request, and see it enter the timeline. Gives its hash."""
        pull, timeline = self.pull(ref), f"{issue_path(ref)}/timeline"
        head = self.commit(
            ref.repo, files, branch=pull["head"]["ref"], by=by or pull["user"]["login"]
        )
        wait_until(lambda: any(head in event["body"] for event in self.call("GET", timeline)))
        return head

    def head(self, ref):
        return self.pull(ref)["head"]["sha"]

    def review(self, ref, event="APPROVED", body="Looked it over.", *, by):
        """Review the present head. `event` may also be `REQUEST_CHANGES` or `COMMENT`."""
        self.server.token(by)
        review = {"event": event, "body": body, "commit_id": self.head(ref)}
        return self.call("POST", f"{_pull_path(ref)}/reviews", review, by=by)

    def set_status(self, ref, state="success", context="tests"):
        """Report a check on the present head: `pending`, `success`, `failure` or `error`."""
        status = {"state": state, "context": context}
        self.call("POST", f"/repos/{ref.repo}/statuses/{self.head(ref)}", status)

    def wait_until_mergeable(self, ref):
        """Gitea looks for conflicts in the background, after each push to either branch."""
        wait_until(lambda: self.pull(ref)["mergeable"])

    def merge(self, ref, *, by="tomas", how="merge"):
        def merged():
            self.wait_until_mergeable(ref)
            status, data = self.server.attempt(
                "POST", f"{_pull_path(ref)}/merge", {"Do": how}, by=by
            )
            # An earlier push may start another look for conflicts.
            assert status < 300 or data["message"] == "Please try again later", data
            return status < 300

        wait_until(merged)


def issue_path(ref):
    return f"/repos/{ref.repo}/issues/{ref.number}"


def _pull_path(ref):
    return f"/repos/{ref.repo}/pulls/{ref.number}"
