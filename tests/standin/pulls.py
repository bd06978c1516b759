"""Pull requests. A commit is the text of each file that it changes, before and after."""

import hashlib
import re
from types import SimpleNamespace

from .connection import Connection, stamp
from .executor import Problem
from .model import Authored, Conversation, Node, inaccessible

_CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +"
    r"(?:(?P<repo>[\w.-]+/[\w.-]+)?#|https://github\.com/(?P<path>[\w.-]+/[\w.-]+)/issues/)"
    r"(?P<number>\d+)\b",
    re.IGNORECASE,
)


class Commit(Node):
    """`changes` maps a path to its new text, or None; `renames` a new path to its old one."""

    @property
    def oid(self):
        return hashlib.sha1(self.id.encode(), usedforsecurity=False).hexdigest()


class StatusContext(Node):
    pass


class CheckRun(Node):
    @property
    def databaseId(self):
        return self.serial

    @property
    def checkSuite(self):
        run = SimpleNamespace(event=self.event, workflow=SimpleNamespace(id=self.workflow))
        return SimpleNamespace(id=self.id, workflowRun=run)


class _Contexts(Connection):
    """As a fine-grained token sees them: statuses, and an error for each check run."""

    def nodes(self, viewer):
        return [inaccessible() if isinstance(c, CheckRun) else c for c in super().nodes(viewer)]


class BaseRefChangedEvent(Node):
    pass


class PullRequestReview(Authored):
    def comments(self, viewer, **page):
        notes = [SimpleNamespace(body=text, serial=n) for n, text in enumerate(self.notes)]
        return Connection(notes, **page)


class PullRequest(Conversation):
    isDraft, mergeable, mergedAt, merge_method = False, "MERGEABLE", None, None
    baseRefOid = "b" * 40
    head, review_list, pushes, retargetings = None, (), (), ()

    @property
    def url(self):
        return f"https://github.com/{self.repository.nameWithOwner}/pull/{self.number}"

    @property
    def headRefOid(self):
        return self.head.oid

    @property
    def headRefName(self):
        return f"work/#{self.number}"

    @property
    def headRepository(self):
        return self.repository

    def statusCheckRollup(self, viewer):
        checks = self.head.checks
        kind = _Contexts if self.repository.checks_forbidden else Connection
        rollup = SimpleNamespace(contexts=lambda viewer, **page: kind(checks, **page))
        return rollup if checks else None

    def reviews(self, viewer, states=None, **page):
        return Connection([r for r in self.review_list if not states or r.state in states], **page)

    def timelineItems(self, viewer, itemTypes, **page):
        if "BASE_REF_CHANGED_EVENT" in itemTypes:
            return Connection(self.retargetings, **page)
        return super().timelineItems(viewer, itemTypes, **page)

    def closingIssuesReferences(self, viewer, **page):
        return Connection(self.closes(), **page)

    def push(self, changes=None, renames=None):
        """A new head, with no checks yet."""
        earlier = self.head or SimpleNamespace(changes={}, renames={})
        self.head = Commit(
            self.hub,
            before=dict(self.repository.files),
            changes=earlier.changes | (changes or {}),
            renames=earlier.renames | (renames or {}),
            checks=[],
        )
        self.edit()
        self.pushes = [*self.pushes, (self.head, self.updatedAt)]
        return self

    def retarget(self, branch):
        self.edit(baseRefName=branch)
        event = BaseRefChangedEvent(self.hub, createdAt=self.updatedAt)
        self.retargetings = [*self.retargetings, event]
        return self

    def status(self, state="SUCCESS", name="tests"):
        self._drop_status(name)
        self.head.checks.append(StatusContext(self.hub, context=name, state=state))
        return self

    def check_run(self, conclusion="SUCCESS", name="tests", workflow="CI", event="pull_request"):
        """With no conclusion, it is still running. Earlier runs stay listed."""
        self._drop_status(name)
        run = CheckRun(self.hub, name=name, conclusion=conclusion, workflow=workflow, event=event)
        self.head.checks.append(run)
        return self

    def _drop_status(self, name):
        self.head.checks = [c for c in self.head.checks if getattr(c, "context", None) != name]

    def review(self, login, state="APPROVED", body="", notes=()):
        self.edit()
        review = PullRequestReview(
            self.hub,
            repository=self.repository,
            author=self.hub.actor(login),
            state=state,
            body=body,
            notes=notes,
            commit=self.head,
            submittedAt=None if state == "PENDING" else self.updatedAt,
        )
        self.review_list = [*self.review_list, review]
        return self

    def merge(self, method="SQUASH", by=None):
        """Merges, and closes the issues that the body names with a closing keyword."""
        if self.state != "OPEN" or self.isDraft or self.mergeable == "CONFLICTING":
            raise Problem("UNPROCESSABLE", "Pull Request is not mergeable")
        now = stamp(self.hub.now())
        self.edit(state="MERGED", mergedAt=now, closedAt=now, merge_method=method)
        for issue in self.closes():
            if issue.state == "OPEN":
                issue.close(by=by, closer=self)
        return self

    def closes(self):
        if self.baseRefName != self.repository.default_branch:
            return []
        issues = []
        for match in _CLOSING.finditer(self.body):
            name = match["repo"] or match["path"] or self.repository.nameWithOwner
            if repo := self.hub.repos.get(name.lower()):
                issues.append(repo.issue_map.get(int(match["number"])))
        return [i for i in dict.fromkeys(issues) if i and not isinstance(i, PullRequest)]
