"""GitHub's objects. Fields carry their GraphQL names; each method gets the viewer first."""

import re
from datetime import datetime
from functools import cached_property
from itertools import count
from types import SimpleNamespace

from .connection import Connection, stamp
from .executor import Problem
from .history import Blob, Commit, Files

RANK = {None: 0, "READ": 1, "TRIAGE": 2, "WRITE": 3, "ADMIN": 4}
_serial = count(1)
_MENTION = re.compile(
    r"(?<![\w/])(?:([\w.-]+/[\w.-]+)?#|https://github\.com/([\w.-]+/[\w.-]+)/issues/)(\d+)\b"
)


def inaccessible():
    return Problem("FORBIDDEN", "Resource not accessible by personal access token")


class Node:
    def __init__(self, hub, **fields):
        self.hub = hub
        self.serial = next(_serial)
        self.id = f"{type(self).__name__}_{self.serial}"
        hub.nodes[self.id] = self
        vars(self).update(fields)


class Actor(Node):
    pass


class User(Actor):
    def repositories(self, viewer, ownerAffiliations, orderBy, **page):
        everything = dict.fromkeys(self.hub.repos.values())
        return Connection([r for r in everything if self.login in r.roles], **page)


class Bot(Actor):
    pass


class Label(Node):
    pass


class LabeledEvent(Node):
    pass


class UnlabeledEvent(Node):
    pass


class ClosedEvent(Node):
    pass


class ReopenedEvent(Node):
    pass


class AssignedEvent(Node):
    pass


class UnassignedEvent(Node):
    pass


class CrossReferencedEvent(Node):
    pass


_ITEM_TYPES = {
    "IssueComment": "ISSUE_COMMENT",
    "LabeledEvent": "LABELED_EVENT",
    "UnlabeledEvent": "UNLABELED_EVENT",
    "ClosedEvent": "CLOSED_EVENT",
    "ReopenedEvent": "REOPENED_EVENT",
    "AssignedEvent": "ASSIGNED_EVENT",
    "UnassignedEvent": "UNASSIGNED_EVENT",
    "CrossReferencedEvent": "CROSS_REFERENCED_EVENT",
}


class Comment(Node):
    """The interface of that name: an issue's text is one too."""

    lastEditedAt = editor = None
    #: Oldest first. The first edit also makes one of the text as it was posted.
    revisions = ()

    def reword(self, body, by=None):
        """By default the author does."""
        if not self.revisions:
            self._revise(self.author, self.createdAt)
        self.body, self.lastEditedAt = body, stamp(self.hub.now())
        self.editor = self.hub.actor(by) if by else self.author
        self._revise(self.editor, self.lastEditedAt)

    def _revise(self, editor, at):
        revision = UserContentEdit(self.hub, editor=editor, editedAt=at, diff=self.body)
        self.revisions = [*self.revisions, revision]

    def userContentEdits(self, viewer, **page):
        return Connection(self.revisions, reverse=True, **page)


class Authored(Comment):
    def authorAssociation(self, viewer):
        login = self.author and self.author.login
        if login in self.hub.private_members:
            return "CONTRIBUTOR"
        return "MEMBER" if login in self.repository.roles else "NONE"


class UserContentEdit(Node):
    deletedAt = None

    def delete(self):
        self.diff, self.deletedAt = "deleted", stamp(self.hub.now())


class IssueComment(Authored):
    isMinimized = createdViaEmail = False
    edit = Authored.reword


class Conversation(Authored):
    """What issues and pull requests share."""

    locked = False
    state, stateReason, closedAt = "OPEN", None, None
    #: What listings show in its place while they lag behind.
    listed_as = None
    assigned = frozenset()

    @property
    def closed(self):
        return self.state != "OPEN"

    @property
    def url(self):
        return f"https://github.com/{self.repository.nameWithOwner}/issues/{self.number}"

    @property
    def label_names(self):
        return sorted(label.name for label in self.label_list)

    @property
    def comment_texts(self):
        """Without their hidden markers."""
        return [comment.body.split("\n\n<!-- melange:")[0] for comment in self.comment_list]

    def labels(self, viewer, **page):
        return Connection(self.label_list, **page)

    def timelineItems(self, viewer, itemTypes, **page):
        items = (*self.events, *self.comment_list)
        return Connection([i for i in items if _ITEM_TYPES[type(i).__name__] in itemTypes], **page)

    def record(self, kind, by, **fields):
        """Add to the timeline. With no login, the event's actor is null, as a deleted one is."""
        actor, now = by and self.hub.actor(by), stamp(self.hub.now())
        self.events = [*self.events, kind(self.hub, actor=actor, createdAt=now, **fields)]
        return self.events[-1]

    def add_labels(self, *names, by=None):
        """By default the author does. For all that is known, the update time need not move."""
        for label in map(self.repository.ensure_label, names):
            if label not in self.label_list:
                self.label_list = [*self.label_list, label]
                event = self.record(LabeledEvent, by, label=label)
                event.actor = event.actor or self.author

    def remove_labels(self, *names, by=None):
        for label in self.label_list:
            if label.name in names:
                self.record(UnlabeledEvent, by, label=label)
        self.label_list = [label for label in self.label_list if label.name not in names]

    def assign(self, login, by=None):
        """By default they assign themselves."""
        if login not in self.assigned:
            self.edit(assigned=self.assigned | {login})
            self.record(AssignedEvent, by or login, assignee=self.hub.actor(login))

    def unassign(self, login, by=None):
        if login in self.assigned:
            self.edit(assigned=self.assigned - {login})
            self.record(UnassignedEvent, by or login, assignee=self.hub.actor(login))

    def mention(self, text):
        """Tell each issue that this text of its own names. No update time moves."""
        for name, in_url, number in _MENTION.findall(text or ""):
            repo = self.hub.repos.get((name or in_url or self.repository.nameWithOwner).lower())
            named = repo and repo.issue_map.get(int(number))
            if named and self not in (named, *(vars(e).get("source") for e in named.events)):
                named.record(CrossReferencedEvent, None, source=self)

    def comment(self, login, body):
        self.edit()
        comment = IssueComment(
            self.hub,
            repository=self.repository,
            author=self.hub.actor(login),
            body=body,
            createdAt=self.updatedAt,
            url=f"{self.url}#issuecomment",
        )
        self.comment_list = [*self.comment_list, comment]
        self.mention(body)
        return comment

    def close(self, reason="COMPLETED", by=None, closer=None):
        """`closer` is the pull request or commit that did it, or the `Problem` of reading that."""
        if (self.state, self.stateReason) != ("CLOSED", reason):
            self.edit(state="CLOSED", stateReason=reason, closedAt=stamp(self.hub.now()))
            self.record(ClosedEvent, by, stateReason=reason, closer=closer)

    def reopen(self, by=None):
        if self.closed:
            self.edit(state="OPEN", stateReason="REOPENED", closedAt=None)
            self.record(ReopenedEvent, by)

    def edit(self, **fields):
        vars(self).update(fields, updatedAt=stamp(self.hub.now()))

    def delete(self):
        del self.repository.issue_map[self.number]
        del self.hub.nodes[self.id]


class Issue(Conversation):
    pass


class Repository(Node):
    isArchived, isPrivate, hasIssuesEnabled = False, False, True
    default_branch = "main"
    #: Whether everyone in its enterprise can read it.
    internal = False
    #: The repository that it is a fork of.
    parent = None
    #: Whether reading it is forbidden, as when a token lacks its single sign-on.
    forbidden = False
    #: Whether only its issues are, as for a fine-grained token without that permission.
    issues_forbidden = False
    #: Likewise for its files and branches, for its check runs, and for a commit's pull requests.
    contents_forbidden = checks_forbidden = pulls_forbidden = False
    #: Whether its listings come back empty, as in an incident. Each issue can still be read.
    lists_nothing = False

    @property
    def visibility(self):
        return "INTERNAL" if self.internal else "PRIVATE" if self.isPrivate else "PUBLIC"

    @cached_property
    def files(self):
        return Files(self)

    @property
    def pull_list(self):
        return [each for each in self.issue_map.values() if not isinstance(each, Issue)]

    def defaultBranchRef(self, viewer):
        if self.contents_forbidden:
            raise inaccessible()
        # A repository starts with a commit that holds nothing.
        first = Commit(self.files, {}, self.hub.now(), ())
        head = self.files.commits[-1] if self.files.commits else first
        return SimpleNamespace(name=self.default_branch, target=head)

    def object(self, viewer, expression):
        if self.contents_forbidden:
            raise inaccessible()
        text = self.files.get(expression.removeprefix("HEAD:"))
        return None if text is None else Blob(text)

    def viewerPermission(self, viewer):
        return None if isinstance(viewer, Bot) else self.roles.get(viewer.login, "READ")

    def allows(self, viewer, role):
        return RANK[self.viewerPermission(viewer) or "WRITE"] >= RANK[role]

    def labels(self, viewer, orderBy=None, **page):
        return Connection(list(self.label_map.values()), **page)

    def label(self, viewer, name):
        return self.label_map.get(name.lower())

    def issueOrPullRequest(self, viewer, number):
        if number not in self.issue_map:
            raise Problem("NOT_FOUND", f"Could not resolve to an issue or pull request {number}.")
        return self.issue_map[number]

    def pullRequest(self, viewer, number):
        if self.issue_map.get(number) not in self.pull_list:
            raise Problem("NOT_FOUND", f"Could not resolve to a PullRequest {number}.")
        return self.issue_map[number]

    def pullRequests(self, viewer, states, orderBy, **page):
        return _ordered([pull for pull in self.pull_list if pull.state in states], orderBy, page)

    def issue(self, viewer, number):
        if not isinstance(self.issue_map.get(number), Issue):
            raise Problem("NOT_FOUND", f"Could not resolve to an Issue with the number {number}.")
        return self.issue_map[number]

    def issues(self, viewer, labels=None, states=None, filterBy=None, orderBy=None, **page):
        if self.issues_forbidden:
            raise inaccessible()
        if self.lists_nothing:
            return Connection([], **page)
        filters = filterBy or {}
        states = states or filters.get("states")
        found = [i.listed_as or i for i in self.issue_map.values() if isinstance(i, Issue)]
        found = [issue for issue in found if issue.state in states] if states else found
        # Several labels mean any of them.
        if wanted := {name.lower() for name in labels or filters.get("labels") or ()}:
            found = [i for i in found if any(x.name.lower() in wanted for x in i.label_list)]
        if since := filters.get("since"):
            since = stamp(datetime.fromisoformat(since))
            found = [issue for issue in found if issue.updatedAt >= since]
        return _ordered(found, orderBy or {"field": "CREATED_AT", "direction": "ASC"}, page)

    def collaborators(self, viewer, login, **page):
        if not self.allows(viewer, "WRITE"):
            raise Problem("FORBIDDEN", "You do not have permission to view collaborators.")
        edges = [
            SimpleNamespace(permission=role, node=self.hub.actor(name), serial=0)
            for name, role in self.roles.items()
            if name.lower() == login.lower()
            and not (isinstance(viewer, Bot) and name in self.hub.team_members)
        ]
        return Connection(edges, **page)

    def assignableUsers(self, viewer, query, **page):
        """The query matches any part of a login."""
        found = [self.hub.actor(name) for name in self.roles if query.lower() in name.lower()]
        return Connection(found, **page)

    def ensure_label(self, name, color="ededed"):
        if name.lower() not in self.label_map:
            self.label_map[name.lower()] = Label(self.hub, name=name, color=color, repository=self)
        return self.label_map[name.lower()]

    def rename_label(self, old, new):
        """No issue's update time moves."""
        label = self.label_map[new.lower()] = self.label_map.pop(old.lower())
        label.name = new

    def delete_label(self, name):
        """Its events stay, with a null label. No issue's update time moves."""
        label = self.label_map.pop(name.lower())
        for issue in self.issue_map.values():
            issue.label_list = [each for each in issue.label_list if each is not label]
            for event in issue.events:
                if vars(event).get("label") is label:
                    event.label = None

    def add_issue(self, title, body="", labels=(), author="mira", at=None, kind=Issue):
        time = stamp(at or self.hub.now())
        issue = kind(
            self.hub,
            repository=self,
            number=next(self.numbers),
            title=title,
            body=body,
            author=author and self.hub.actor(author),
            createdAt=time,
            updatedAt=time,
            label_list=[],
            comment_list=[],
            events=[],
        )
        issue.add_labels(*labels)
        for event in issue.events:
            event.createdAt = time
        self.issue_map[issue.number] = issue
        issue.mention(body)
        return issue

    def add_pull(
        self, title, body="", labels=(), author="tomas", base="main", changes=None, at=None
    ):
        """`changes` maps each path that it changes to its new text."""
        from .pulls import PullRequest

        pull = self.add_issue(title, body, labels, author, at, kind=PullRequest)
        pull.baseRefName = base
        return pull.push({"src/app.py": "print()\n"} if changes is None else changes)


def _ordered(items, order, page):
    field = {"CREATED_AT": "createdAt", "UPDATED_AT": "updatedAt"}[order["field"]]
    return Connection(
        items,
        key=lambda item: f"{getattr(item, field)}{item.serial:09}",
        reverse=order["direction"] == "DESC",
        **page,
    )
