"""What a login may write, and where a text may go.

A plan is fitted to its author's rights: whoever may not label takes an action by its comment.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import cache

from attrs import evolve

from ..protocol import Author, Comment, Issue, Move, ThreadDetail
from ..protocol.audience import exposure
from ..protocol.fold import fold
from ..protocol.labels import has_label, label_style
from ..protocol.lifecycle import BY_COMMENT_ALONE
from ..protocol.marker import Marker
from ..steps import AddLabels, CreateIssue, CreateLabel, Merge, PostComment, Step, labels_applied_by
from ..store.mirror import Mirror
from ..transport import Limits, Role, Snapshot
from .change import Change, Verdict, doubted
from .validation import check_steps

TO_PUBLISH = "`--publish` lets the text go there"


class Rights:
    """For one plan, which reads each repository's directory once."""

    def __init__(self, mirror: Mirror, snapshot: Snapshot, limits: Limits) -> None:
        self._identity = mirror.identity
        self._directory_of = cache(mirror.directory_of)
        self._snapshot = snapshot
        self._limits = limits

    def fit(self, change: Change) -> Change:
        """With the labels that it must create first; or as its comment alone; or refused."""
        wanted = _without_new_links(change, self._snapshot)
        steps = (*_missing_labels(wanted.steps, self._snapshot), *wanted.steps)
        if reason := obstacle(steps, self._snapshot):
            fitted = self._by_comment_alone(change, reason)
        else:
            fitted = self._if_it_counts(evolve(wanted, steps=steps))
        check_steps(steps if isinstance(fitted, Verdict) else fitted.steps, self._limits)
        return doubted(change, fitted) if isinstance(fitted, Verdict) else fitted

    def _by_comment_alone(self, change: Change, why: str) -> Change | Verdict:
        """The change as only its comment, if readers will count that, and else the refusal."""
        issue = self._snapshot.issues.get(change.ref) if change.ref else None
        comment = _comment_of(change)
        if not (issue and comment and change.move):
            return Verdict("refused", why)
        opened = [step for step in change.steps if isinstance(step, CreateIssue)]
        steps: tuple[Step, ...] = (*opened, comment)
        if other := obstacle(steps, self._snapshot):
            return Verdict("refused", other)
        thread = self._read_with(issue, change.move, comment.body)
        if (reply := thread.conversation[-1]).unlabelled:
            return evolve(change, steps=steps)
        objection = reply.objection.partition(": ")[2] or "it could not be told from a reply"
        objection += ". Reopen it first" if thread.duplicate_of else ""
        return Verdict("refused", f"{why}. A comment alone would not count: {objection}")

    def _if_it_counts(self, change: Change) -> Change | Verdict:
        """No label vouches for an owner, or for a deadline alone."""
        move, steps = change.move, change.steps
        issue = self._snapshot.issues.get(change.ref) if change.ref else None
        if not (
            move and issue and (move.owner or move.deadline or move.undoes) and len(steps) == 1
        ):
            return change
        comment = next((step for step in steps if isinstance(step, PostComment)), None)
        thread = self._read_with(issue, move, comment.body if comment else "")
        objection = thread.conversation[-1].objection
        return Verdict("refused", objection.partition(": ")[2]) if objection else change

    def _read_with(self, issue: Issue, move: Move, text: str) -> ThreadDetail:
        """The thread as everyone will read it, once the move's comment is on it."""
        marker = Marker("0", 0, self._identity.name, move.action, owner=move.owner)
        marker = evolve(marker, deadline=move.deadline, undoes=move.undoes)
        at = max(self._snapshot.at, issue.updated_at) + timedelta(seconds=1)
        posted = Comment(Author(self._snapshot.login), marker.append_to(text), at)
        # Many readers cannot ask for a triager's role, so only being listed will do.
        can_triage = {self._snapshot.login.lower(): False}.get
        directory = self._directory_of(issue.ref.repo).directory(lambda: None, can_triage)
        after = evolve(issue, timeline=(*issue.timeline, posted))
        return fold(after, self._identity, at, directory)


def _comment_of(change: Change) -> PostComment | None:
    """None for an action that a comment cannot take by itself."""
    steps = [step for step in change.steps if not isinstance(step, CreateLabel)]
    follows_up = any(isinstance(step, CreateIssue) and step.labels for step in steps)
    if change.action not in BY_COMMENT_ALONE or follows_up:
        return None
    return next((step for step in steps if isinstance(step, PostComment)), None)


def _without_new_links(change: Change, snapshot: Snapshot) -> Change:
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


def _missing_labels(steps: Iterable[Step], snapshot: Snapshot) -> Iterable[CreateLabel]:
    for step in steps:
        repo = snapshot.repos.get(step.repo.lower())
        for name in labels_applied_by(step):
            if repo and not has_label(repo.labels, name):
                yield CreateLabel(step.repo, name, *label_style(name))


def obstacle(steps: Sequence[Step], snapshot: Snapshot) -> str | None:
    """Why the forge would not take all of these steps from this login, if it would not."""
    created = [step.name for step in steps if isinstance(step, CreateLabel)]
    found = {**snapshot.issues, **snapshot.pulls}
    # The lesser right is named first: it is the one that every send and answer needs.
    for step in sorted(steps, key=lambda step: _right_for(step)[0]):
        repo = snapshot.repos.get(step.repo.lower())
        if repo is None:
            return snapshot.why_unread(step.repo)
        if not repo.takes_issues:
            return f"{step.repo} is archived, or has its issues turned off"
        if isinstance(step, CreateLabel) and has_label(repo.labels, step.name):
            continue
        role, purpose = _right_for(step)
        issue = found.get(step.issue) if isinstance(step, PostComment) else None
        if issue and issue.locked:
            role, purpose = Role.WRITE, "comment on a locked issue"
        if repo.role is not None and repo.role < role:
            needed = role.name.lower()
            return f"{snapshot.login} needs the {needed} role in {step.repo} to {purpose}"
        for label in labels_applied_by(step):
            if not has_label((*repo.labels, *created), label):
                return f"the label {label} has gone from {step.repo}; plan it again"
    return None


def without_roles(snapshot: Snapshot) -> Snapshot:
    """As if the forge did not say what the login may do, so that no right is an obstacle."""
    repos = {key: repo._replace(role=None) for key, repo in snapshot.repos.items()}
    return snapshot._replace(repos=repos)


def _right_for(step: Step) -> tuple[Role, str]:
    match step:
        case CreateLabel():
            return Role.WRITE, f"create the label {step.name}"
        case Merge():
            return Role.WRITE, "merge"
        case CreateIssue(labels=()):
            return Role.READ, "open an issue"
        case PostComment():
            return Role.READ, "comment"
    return Role.TRIAGE, "label and close issues"


def exposure_by(change: Change, snapshot: Snapshot) -> str | None:
    """Why more people could read the text that it copies, if they could."""
    places = [step.repo for step in change.steps if isinstance(step, CreateIssue | PostComment)]
    reasons = (exposure(source, to, snapshot.repos) for source in change.sources for to in places)
    return next(filter(None, reasons), None)


def described(sources: Iterable[str]) -> set[str]:
    """The sources that the forge can be asked about. One that is elsewhere is an address."""
    return {source for source in sources if source.count("/") == 1}
