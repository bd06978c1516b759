"""The queries and mutations that the stand-in answers."""

from types import SimpleNamespace

from .connection import Connection
from .executor import Problem
from .model import Bot


class Query:
    def __init__(self, hub, cost=1):
        self.hub, self.cost = hub, cost

    def viewer(self, viewer):
        return viewer

    def rateLimit(self, viewer):
        return SimpleNamespace(cost=self.cost)

    def node(self, viewer, id):
        if id not in self.hub.nodes:
            raise Problem("NOT_FOUND", f"Could not resolve to a node with the global id of '{id}'")
        return self.hub.nodes[id]

    def repository(self, viewer, owner, name):
        repo = self.hub.repos.get(f"{owner}/{name}".lower())
        if repo is None or (repo.isPrivate and viewer.login not in repo.roles):
            raise Problem("NOT_FOUND", f"Could not resolve to a Repository '{owner}/{name}'.")
        if repo.forbidden:
            message = "Resource protected by organization SAML enforcement."
            raise Problem("FORBIDDEN", message, saml_failure=True)
        return repo

    def repositoryOwner(self, viewer, login):
        everything = dict.fromkeys(self.hub.repos.values())
        owned = [r for r in everything if r.nameWithOwner.lower().startswith(f"{login.lower()}/")]

        def repositories(viewer, ownerAffiliations, orderBy, **page):
            return Connection([repo for repo in owned if not repo.forbidden], **page)

        return SimpleNamespace(repositories=repositories) if owned else None


class Mutation:
    def __init__(self, hub):
        self.hub = hub

    def createLabel(self, viewer, input):
        repo = self._node(viewer, input["repositoryId"], "WRITE")
        _within("Name", input["name"], 50)
        _within("Description", input.get("description", ""), 100)
        if input["name"].lower() in repo.label_map:
            raise Problem("UNPROCESSABLE", "Name has already been taken")
        return _payload(label=repo.ensure_label(input["name"], input["color"]))

    def createIssue(self, viewer, input):
        repo = self._node(viewer, input["repositoryId"], "READ")
        _within("Title", input["title"], 256)
        _within("Body", input["body"], 65_536)
        # A triager may label an issue, but not while creating it.
        kept = repo.allows(viewer, "WRITE") and not self.hub.drops_labels
        labels = self._labels(repo, input) if kept else ()
        issue = repo.add_issue(input["title"], input["body"], labels, _login(viewer))
        return _payload(issue=issue)

    def addLabelsToLabelable(self, viewer, input):
        issue = self._node(viewer, input["labelableId"], "TRIAGE")
        names = () if self.hub.drops_labels else self._labels(issue.repository, input)
        issue.add_labels(*names, by=_login(viewer))
        return _payload(labelable=issue)

    def removeLabelsFromLabelable(self, viewer, input):
        issue = self._node(viewer, input["labelableId"], "TRIAGE")
        issue.remove_labels(*self._labels(issue.repository, input), by=_login(viewer))
        return _payload(labelable=issue)

    def addComment(self, viewer, input):
        issue = self._node(viewer, input["subjectId"], "READ")
        self._node(viewer, issue.id, "WRITE" if issue.locked else "READ")
        _within("Body", input["body"], 65_536)
        comment = issue.comment(_login(viewer), input["body"])
        return _payload(commentEdge=SimpleNamespace(node=comment))

    def closeIssue(self, viewer, input):
        issue = self._closable(viewer, input["issueId"])
        issue.close(input.get("stateReason", "COMPLETED"), by=_login(viewer))
        return _payload(issue=issue)

    def reopenIssue(self, viewer, input):
        issue = self._closable(viewer, input["issueId"])
        issue.reopen(by=_login(viewer))
        return _payload(issue=issue)

    def mergePullRequest(self, viewer, input):
        pull = self._node(viewer, input["pullRequestId"], "WRITE")
        if input.get("expectedHeadOid", pull.headRefOid) != pull.headRefOid:
            raise Problem("UNPROCESSABLE", "Head branch was modified. Review and try again.")
        return _payload(pullRequest=pull.merge(input["mergeMethod"], by=_login(viewer)))

    def _node(self, viewer, node_id, role):
        if node_id not in self.hub.nodes:
            raise Problem("NOT_FOUND", f"Could not resolve to a node with the id '{node_id}'.")
        node = self.hub.nodes[node_id]
        repo = getattr(node, "repository", node)
        if repo.isArchived:
            raise Problem("FORBIDDEN", "Repository was archived so is read-only")
        if not repo.allows(viewer, role):
            raise Problem("FORBIDDEN", f"{viewer.login} does not have the correct permissions")
        return node

    def _closable(self, viewer, node_id):
        own = self._node(viewer, node_id, "READ").author is viewer
        return self._node(viewer, node_id, "READ" if own else "TRIAGE")

    def _labels(self, repo, input):
        labels = [self.hub.nodes[label_id] for label_id in input.get("labelIds") or ()]
        assert all(label.repository is repo for label in labels)
        return [label.name for label in labels]


def _login(viewer):
    return f"{viewer.login}[bot]" if isinstance(viewer, Bot) else viewer.login


def _payload(**fields):
    return SimpleNamespace(clientMutationId=None, **fields)


def _within(name, text, limit):
    if len(text) > limit:
        raise Problem("UNPROCESSABLE", f"{name} is too long (maximum is {limit} characters)")
