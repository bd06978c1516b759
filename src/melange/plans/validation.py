"""What must hold before anything is posted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..errors import InvalidInput, MelangeError, Refused
from ..protocol import Ref
from ..protocol.audience import exposure
from ..protocol.labels import has_label
from ..protocol.marker import MARKER_ROOM
from ..protocol.text import credential_in
from ..steps import CreateIssue, CreateLabel, Merge, PostComment, Step, labels_applied_by
from ..transport import Limits, Role, Snapshot, Transport
from .change import Change, Verdict

TO_PUBLISH = "`--publish` lets the text go there"


def check_texts(texts: Mapping[str, str], limits: Limits) -> None:
    """Refuse a field that cannot be posted, naming the field and never its value."""
    for name, text in texts.items():
        _check_length(name, len(text), limits.body)
        if kind := credential_in(text):
            raise Refused(
                f"The {name} holds what looks like {kind}.",
                "Take it out, and replace the credential if it is real.",
                code="credential",
            )
        if "\0" in text or text != text.encode(errors="replace").decode():
            raise InvalidInput(f"The {name} is not UTF-8 text.")


def check_steps(steps: Iterable[Step], limits: Limits) -> None:
    for step in steps:
        for label in labels_applied_by(step):
            _check_length("label", len(label), limits.label)
        if isinstance(step, CreateIssue):
            _check_length("title", limits.title_length(step.title), limits.title)
            check_texts({"title": step.title}, limits)
        if isinstance(step, CreateIssue | PostComment):
            name = "body" if isinstance(step, CreateIssue) else "comment"
            _check_length(name, len(step.body), limits.body, reserved=MARKER_ROOM)
            check_texts({name: step.body}, limits)


def check_secrets(change: Change, secrets: Mapping[str, str]) -> None:
    """Refuse a post that holds one of these, naming its setting and never its value."""
    texts = [getattr(step, name, "") for step in change.steps for name in ("title", "body")]
    texts += [asked.key or "" for asked in (change.draft, change.move) if asked]
    for secret, setting in secrets.items():
        if any(secret in text for text in texts):
            hint = "Take it out, or quote only the lines without it."
            raise Refused(f"The text holds a secret from {setting}.", hint, code="credential")


def described(sources: Iterable[str]) -> set[str]:
    """The sources that the forge can be asked about. One that is elsewhere is an address."""
    return {source for source in sources if source.count("/") == 1}


def exposure_by(change: Change, snapshot: Snapshot) -> str | None:
    """Why more people could read the text that it copies, if they could."""
    places = [step.repo for step in change.steps if isinstance(step, CreateIssue)]
    reasons = (exposure(source, to, snapshot.repos) for source in change.sources for to in places)
    return next(filter(None, reasons), None)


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


def check_fix(pull: Ref, transport: Transport, snapshot: Snapshot) -> Verdict | str | None:
    """A refusal if the forge says that this is no pull request, or else a warning if need be."""
    unchecked = f"{pull} cannot be checked: it may be unmerged, or no pull request"
    if not (forge := transport.pull_requests) or pull.repo.lower() not in snapshot.repos:
        return unchecked
    try:
        if not (found := forge.pulls([pull]).get(pull)):
            # A token that may not read pull requests finds none either, but fails on a listing.
            next(forge.open_pulls(pull.repo), None)
            return Verdict("refused", f"{pull} is no pull request")
    except MelangeError:
        return unchecked
    if found.state != "merged":
        return f"{pull} {'is not merged yet' if found.state == 'open' else 'was closed unmerged'}"
    return None if found.into_default else f"{pull} was not merged into the default branch"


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


def _check_length(name: str, length: int, limit: int, reserved: int = 0) -> None:
    if length + reserved > limit:
        marker = f", of which Melange's marker takes {reserved}" if reserved else ""
        raise Refused(
            f"The {name} counts as {length:,} characters; the forge's limit is {limit:,}{marker}.",
            "Shorten it, or link to the long part.",
            code="too_long",
        )
