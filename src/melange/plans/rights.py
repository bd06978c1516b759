"""Fits a plan to its author's rights: whoever may not label takes an action by its comment."""

from __future__ import annotations

from datetime import timedelta

from attrs import evolve

from ..config.published import with_rosters
from ..errors import Unavailable
from ..protocol import Author, Comment, Identity, Issue, ThreadDetail, read_thread
from ..protocol.labels import has_label
from ..protocol.lifecycle import BY_COMMENT_ALONE
from ..protocol.marker import Marker
from ..protocol.people import Operators
from ..steps import AddLabels, CreateIssue, CreateLabel, PostComment, Step
from ..transport import Role, Snapshot, Transport
from .change import Change, Verdict
from .validation import obstacle


def without_new_links(change: Change, snapshot: Snapshot) -> Change:
    """Leave out the `resolution:` labels that a triager may not create. A comment names the fix."""
    repo = snapshot.repos.get(change.ref.repo.lower()) if change.ref else None
    if not (repo and repo.role == Role.TRIAGE):
        return change
    steps: list[Step] = []
    warnings = list(change.warnings)
    for step in change.steps:
        if not isinstance(step, AddLabels):
            steps.append(step)
            continue
        links = [name for name in step.labels if name.startswith("resolution:")]
        new = [name for name in links if not has_label(repo.labels, name)]
        warnings += [
            f"{snapshot.login} may not create the label {n}, so it is left out" for n in new
        ]
        if labels := tuple(name for name in step.labels if name not in new):
            steps.append(evolve(step, labels=labels))
    return evolve(change, steps=tuple(steps), warnings=tuple(warnings))


class CommentsAlone:
    """For one plan, which reads each repository's operators once."""

    def __init__(self, identity: Identity, transport: Transport, snapshot: Snapshot) -> None:
        self._identity = identity
        self._transport = transport
        self._snapshot = snapshot
        self._operators: dict[str, Operators | None] = {}

    def instead_of(self, change: Change, why: str) -> Change | Verdict:
        """The change as only its comment, if readers will count that, and else the refusal."""
        issue = self._snapshot.issues.get(change.ref) if change.ref else None
        comment = _comment_of(change)
        if not (issue and comment and change.move):
            return Verdict("refused", why)
        opened = [step for step in change.steps if isinstance(step, CreateIssue)]
        steps: tuple[Step, ...] = (*opened, comment)
        if other := obstacle(steps, self._snapshot):
            return Verdict("refused", other)
        marker = Marker("0", 0, self._identity.name, change.move.action, undoes=change.move.undoes)
        try:
            objection = self._objection(issue, marker.append_to(comment.body))
        except Unavailable as failure:
            objection = f"its operators cannot be read. {failure.message}"
        if objection:
            return Verdict("refused", f"{why}. A comment alone would not count: {objection}")
        return evolve(change, steps=steps)

    def if_it_counts(self, change: Change) -> Change | Verdict:
        """No label vouches for an owner, or for a deadline alone."""
        move, steps = change.move, change.steps
        issue = self._snapshot.issues.get(change.ref) if change.ref else None
        if not (
            move and issue and (move.owner or move.deadline or move.undoes) and len(steps) == 1
        ):
            return change
        comment = next((step for step in steps if isinstance(step, PostComment)), None)
        marker = Marker(
            "0", 0, self._identity.name, move.action, owner=move.owner, undoes=move.undoes
        )
        text = evolve(marker, deadline=move.deadline).append_to(comment.body if comment else "")
        objection = self._read_with(issue, text).conversation[-1].objection
        return Verdict("refused", objection.partition(": ")[2]) if objection else change

    def _published(self, repo: str) -> Operators | None:
        if not self._transport.holds_files:
            return self._identity.operators
        found = with_rosters(self._transport, [repo])[repo]
        return None if found.problem else {n: c.operators for n, c in found.constructs.items()}

    def _objection(self, issue: Issue, text: str) -> str | None:
        thread = self._read_with(issue, text)
        reply = thread.conversation[-1]
        if reply.unlabelled:
            return None
        why = reply.objection.partition(": ")[2] or "it could not be told from a reply"
        return f"{why}. Reopen it first" if thread.duplicate_of else why

    def _read_with(self, issue: Issue, text: str) -> ThreadDetail:
        """The thread as everyone will read it, once the comment is on it."""
        repo, login = issue.ref.repo.lower(), self._snapshot.login
        if repo not in self._operators:
            self._operators[repo] = self._published(repo)
        at = max(self._snapshot.at, issue.updated_at) + timedelta(seconds=1)
        posted = Comment(Author(login), text, at)
        # Many readers cannot ask for a triager's role, so only being listed will do.
        readers = {(repo, login.lower())}
        after = evolve(issue, timeline=(*issue.timeline, posted))
        return read_thread(after, self._identity, at, (), readers, self._operators[repo])


def _comment_of(change: Change) -> PostComment | None:
    """None for an action that a comment cannot take by itself."""
    steps = [step for step in change.steps if not isinstance(step, CreateLabel)]
    follows_up = any(isinstance(step, CreateIssue) and step.labels for step in steps)
    if change.action not in BY_COMMENT_ALONE or follows_up:
        return None
    return next((step for step in steps if isinstance(step, PostComment)), None)
