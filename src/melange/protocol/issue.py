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
    #: None where the transport cannot tell.
    edited: bool | None = None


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
    #: Every comment, oldest first: any of them may be a reply or name the fix.
    comments: tuple[Comment, ...] = ()
    #: When each label was last added, by lower-cased name, as far as the forge says.
    labelled_at: Mapping[str, datetime] = field(factory=dict, hash=False)
    #: When it was last reopened, if the forge says.
    reopened_at: datetime | None = None
    #: The forge's own id, if it has one. Unlike `ref`, it survives a rename and is never reused.
    id: str | None = field(default=None, eq=False)


def same_login(one: str, other: str) -> bool:
    """GitHub names an app `name[bot]` as a viewer, but `name` as an author."""
    return one.lower().removesuffix("[bot]") == other.lower().removesuffix("[bot]")
