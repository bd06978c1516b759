"""The closed set of things that a plan can do. Plugins compose them, and add none."""

from __future__ import annotations

from typing import ClassVar, Literal

from attrs import frozen

from .protocol import Ref
from .protocol.issue import CloseReason

__all__ = [
    "AddLabels",
    "Close",
    "CreateIssue",
    "CreateLabel",
    "Merge",
    "PostComment",
    "RemoveLabels",
    "Reopen",
    "Step",
]


@frozen
class CreateLabel:
    """Create a label in a repository."""

    kind: ClassVar[str] = "create_label"
    #: Where, as `owner/name`.
    repo: str
    #: The label's name.
    name: str
    #: Six hexadecimal digits, with no `#`.
    color: str
    #: What the forge shows beside it.
    description: str = ""


@frozen
class CreateIssue:
    """Open an issue, which need not be a thread."""

    kind: ClassVar[str] = "create_issue"
    #: Where, as `owner/name`.
    repo: str
    #: Its whole title.
    title: str
    #: Its text. Melange adds the marker.
    body: str
    #: The names of its labels.
    labels: tuple[str, ...]


@frozen
class _OnIssue:
    #: The issue or pull request to write to.
    issue: Ref

    @property
    def repo(self) -> str:
        """The repository that it writes to."""
        return self.issue.repo


@frozen
class AddLabels(_OnIssue):
    """Add labels, and leave the others alone."""

    kind: ClassVar[str] = "add_labels"
    #: Their names.
    labels: tuple[str, ...]


@frozen
class RemoveLabels(_OnIssue):
    """Remove labels, and leave the others alone."""

    kind: ClassVar[str] = "remove_labels"
    #: Their names.
    labels: tuple[str, ...]


@frozen
class PostComment(_OnIssue):
    """Comment on an issue or pull request."""

    kind: ClassVar[str] = "comment"
    #: Its text. Melange adds the marker.
    body: str
    #: Whether it ends with a reference to the issue that an earlier step creates.
    cites_new_issue: bool = False


@frozen
class Close(_OnIssue):
    """Close an issue."""

    kind: ClassVar[str] = "close"
    #: Whether it is closed as completed or as not planned.
    reason: CloseReason


@frozen
class Reopen(_OnIssue):
    """Open a closed issue again."""

    kind: ClassVar[str] = "reopen"


@frozen
class Merge:
    """Merge a pull request, only if `head` is still its newest commit."""

    kind: ClassVar[str] = "merge"
    #: The pull request.
    pull: Ref
    #: The id of the commit that was judged.
    head: str
    #: How its commits reach the target branch.
    method: Literal["merge", "squash", "rebase"] = "squash"

    @property
    def repo(self) -> str:
        """The repository that it writes to."""
        return self.pull.repo


#: Any one step.
Step = CreateLabel | CreateIssue | AddLabels | RemoveLabels | PostComment | Close | Reopen | Merge


def labels_applied_by(step: Step) -> tuple[str, ...]:
    return step.labels if isinstance(step, CreateIssue | AddLabels) else ()


def creates_content(step: Step) -> bool:
    """Whether it counts against a forge's budget for new content."""
    return isinstance(step, CreateLabel | CreateIssue | PostComment)
