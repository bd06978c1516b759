"""Issues as a forge holds them, before any rule is applied."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from attrs import field, frozen

from .refs import Ref

CloseReason = Literal["completed", "not_planned"]
StateReason = Literal["completed", "not_planned", "duplicate", "reopened"]


@frozen
class Author:
    """`member` is true where the forge vouches for an owner, member or collaborator."""

    login: str
    member: bool = True
    bot: bool = False


@frozen
class Comment:
    author: Author
    body: str
    created_at: datetime
    #: Whether a maintainer hid it. It then counts for nothing.
    hidden: bool = False
    #: Whether it came as a reply by e-mail, which may hold earlier mail too.
    by_email: bool = False
    #: None where the transport cannot tell.
    edited: bool | None = None


@frozen(kw_only=True)
class Issue:
    """`comments` holds every comment, oldest first: any of them may be a reply or name the fix."""

    ref: Ref
    url: str
    title: str
    body: str
    author: Author
    labels: tuple[str, ...]
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None = None
    state_reason: StateReason | None = None
    locked: bool = False
    comments: tuple[Comment, ...] = ()
    #: When each label was last added, by lower-cased name, as far as the forge says.
    labelled_at: Mapping[str, datetime] = field(factory=dict, hash=False)
    #: The forge's own id, if it has one. Unlike `ref`, it survives a rename and is never reused.
    id: str | None = field(default=None, eq=False)


def same_login(one: str, other: str) -> bool:
    """GitHub names an app `name[bot]` as a viewer, but `name` as an author."""
    return one.lower().removesuffix("[bot]") == other.lower().removesuffix("[bot]")
