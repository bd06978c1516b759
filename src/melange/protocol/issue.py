"""Issues as a forge holds them, before any rule is applied."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from attrs import field, frozen

from .refs import Ref

CloseReason = Literal["completed", "not_planned"]
#: Why the forge says that an issue was closed or reopened.
StateReason = Literal["completed", "not_planned", "duplicate", "reopened"]


@frozen
class Author:
    """The account that wrote something."""

    #: Its name on the forge.
    login: str
    #: Whether the forge vouches for it as an owner, member or collaborator.
    member: bool = True
    #: Whether it is an app.
    bot: bool = False


@frozen
class Comment:
    """A comment as the forge holds it."""

    #: Who wrote it.
    author: Author
    #: Its whole text, with any marker.
    body: str
    #: When it was posted.
    created_at: datetime
    #: Whether a maintainer hid it. It then counts for nothing.
    hidden: bool = False
    #: Whether it came as a reply by e-mail, which may hold earlier mail too.
    by_email: bool = False
    #: Whether its text has changed since it was posted.
    edited: bool = False
    #: Where someone else edited it last: its text as its author left it, if the forge keeps that.
    authors_body: str | None = None


@frozen
class Activity:
    """A change to an issue's labels, state or assignees, as its timeline records it."""

    #: What was done.
    kind: Literal["labelled", "unlabelled", "closed", "reopened", "assigned", "unassigned"]
    #: Who did it. None where the forge does not say.
    actor: Author | None
    #: When they did.
    created_at: datetime
    #: The label that was added or removed, by its present name.
    label: str = ""
    #: Why it was closed, where the forge says.
    reason: StateReason | None = None
    #: Whether a pull request or a commit closed it.
    by_merge: bool = False
    #: The login that was assigned or unassigned.
    assignee: str = ""


@frozen(kw_only=True)
class Issue:
    """An issue as the forge holds it, before any rule of the protocol is applied."""

    #: Its repository and number.
    ref: Ref
    #: Its page on the forge.
    url: str
    #: Its whole title.
    title: str
    #: Its whole text, with any marker.
    body: str
    #: Who opened it.
    author: Author
    #: The names of its labels.
    labels: tuple[str, ...]
    #: When it was opened.
    created_at: datetime
    #: When it last changed.
    updated_at: datetime
    #: When it was closed. None while it is open.
    closed_at: datetime | None = None
    #: Why it was closed or reopened, where the forge says.
    state_reason: StateReason | None = None
    #: Whether its conversation is locked.
    locked: bool = False
    #: Every comment, and every change to its labels and state, in the forge's own order.
    timeline: tuple[Comment | Activity, ...] = ()
    #: The closed issues that refer to it. Its duplicates are among them.
    mentioned_by: tuple[Ref, ...] = ()
    #: Where someone else edited it last: its text as its author left it, if the forge keeps that.
    authors_body: str | None = None
    #: The forge's own id, if it has one. Unlike `ref`, it survives a rename and is never reused.
    id: str | None = field(default=None, eq=False)

    @property
    def own_body(self) -> str:
        """Its text without others' edits, as far as that is known. Its marker is read from this."""
        return self.body if self.authors_body is None else self.authors_body

    @property
    def comments(self) -> tuple[Comment, ...]:
        """Every comment, oldest first."""
        return tuple(each for each in self.timeline if isinstance(each, Comment))

    @property
    def activities(self) -> tuple[Activity, ...]:
        """The rest of the timeline, oldest first."""
        return tuple(each for each in self.timeline if isinstance(each, Activity))

    @property
    def labelled_at(self) -> Mapping[str, datetime]:
        """When each label was last added, by lower-cased name, as far as the forge says."""
        return {a.label.lower(): a.created_at for a in self.activities if a.kind == "labelled"}
