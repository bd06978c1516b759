"""Whose side someone was on, and whether they could speak for it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from .identity import CONSTRUCT_NAME
from .issue import Author, Issue, same_login
from .labels import split_label
from .marker import Marker
from .timeline import WINDOW

#: The logins that operate each construct, by its name.
Operators = Mapping[str, Sequence[str]]


class Directory(NamedTuple):
    """What is known of the people in one repository.

    The fold calls these only where the answer decides something, so a caller that notes its
    calls knows what to ask the forge.
    """

    #: Who spoke for whom at a time, for sides.
    listed: Callable[[datetime], Operators]
    #: The same by the repository's own configuration, for commands. None if that is unknown.
    published: Callable[[datetime], Operators | None]
    #: Whether a lower-cased login has triage rights today. None if that is unknown.
    can_triage: Callable[[str], bool | None]


class Objection(NamedTuple):
    """Why a command does not count. Unless that is `sure`, it is only unconfirmed."""

    reason: str
    sure: bool = True

    def __str__(self) -> str:
        return f"{'did not count' if self.sure else 'is unconfirmed'}: {self.reason}"


class People:
    """Those of one thread. `sender` is the construct that it claims to be from."""

    def __init__(self, issue: Issue, sender: str, viewer: str, directory: Directory) -> None:
        self._issue = issue
        self._sender = sender
        self._viewer = viewer
        self._directory = directory

    def has_rights(self, author: Author) -> bool | None:
        login = author.login.lower()
        return login in self._labellers or (
            None if author.bot else self._directory.can_triage(login)
        )

    def is_outside(self, author: Author, at: datetime) -> bool:
        # An app can write only where an owner has installed it.
        if author.member or author.bot:
            return False
        listed = (login for each in self._directory.listed(at).values() for login in each)
        return author.login.lower() not in map(str.lower, listed) and not self.has_rights(author)

    def is_false(self, marker: Marker, author: Author, at: datetime) -> bool:
        """Anyone can type a marker. It is false from a mere reader who is known to be another's."""
        if logins := self._logins_of(marker.construct, at):
            doubtful = not any(same_login(author.login, login) for login in logins)
        else:
            doubtful = self.listed_for(author, at) is not None
        return doubtful and self.has_rights(author) is False

    def listed_for(self, author: Author, at: datetime, *likeliest: str | None) -> str | None:
        names = filter(None, (*likeliest, self._sender, *self._directory.listed(at)))
        listing = (n for n in names for x in self._logins_of(n, at) if same_login(author.login, x))
        return next(listing, None)

    def construct_of(self, author: Author, to: str | None, at: datetime) -> str | None:
        """The construct behind a login. One that nobody lists is taken for the receiver's.

        The receiver itself knows better. Taking a stranger's words for its own would hide them.
        """
        knows_better = to == self._viewer and self._directory.listed(at).get(self._viewer)
        return self.listed_for(author, at, self._sender, to) or (None if knows_better else to)

    def operates(self, author: Author, name: str | None, at: datetime) -> bool:
        return is_among(author, self._directory.listed(at).get(name or "", ()))

    def may_tie(self, author: Author, name: str, at: datetime) -> bool:
        """No label vouches for a tie, so whoever only reads must be listed for the receiver."""
        if self.operates(author, name, at) or self.has_rights(author) is not False:
            return True
        return is_among(author, (self._directory.published(at) or {}).get(name, ()))

    def could_be_for(self, author: Author, name: str, at: datetime) -> bool:
        """Whether nothing that the viewer knows is against it."""
        if self._directory.listed(at).get(name):
            return self.operates(author, name, at)
        return self.listed_for(author, at) in (None, name) and not self.is_outside(author, at)

    def objection(self, author: Author, name: str, at: datetime) -> Objection | None:
        """A construct's operators speak for it. If it lists none, so do triagers of no other."""
        repo, operators = self._issue.ref.repo, self._directory.published(at)
        if operators is None:
            return Objection(f"the operators that {repo} names cannot be read", sure=False)
        if is_among(author, operators.get(name, ())):
            return None
        named = name if re.fullmatch(CONSTRUCT_NAME, name) else "NAME"
        unlisted = Objection(
            f"{author.login} is not among {named}'s operators. If they speak for {named}, add them "
            f"to melange.constructs.{named}.operators in the .loa.config.yaml on the default "
            f"branch of {repo}, or in its roster"
        )
        elsewhere = any(is_among(author, logins) for logins in operators.values())
        if operators.get(name) or elsewhere or author.bot:
            return unlisted
        if (triager := self.has_rights(author)) is None:
            doubt = f"{named} lists no operators, and {author.login}'s role in {repo} is unknown"
            return Objection(doubt, sure=False)
        return None if triager else unlisted

    def _logins_of(self, name: str, at: datetime) -> Sequence[str]:
        listed = self._directory.listed(at).get(name, ())
        return (self._issue.author.login, *listed) if name == self._sender else listed

    @cached_property
    def _labellers(self) -> set[str]:
        """Who had rights then. A form's labels are recorded as its author's, and prove nothing."""
        form_until = self._issue.created_at + WINDOW
        return {
            each.actor.login.lower()
            for each in self._issue.activities
            if each.actor and each.label
            if each.created_at > form_until
            or split_label(each.label)[0] == "from"
            or not same_login(each.actor.login, self._issue.author.login)
        }


def is_among(author: Author, logins: Sequence[str]) -> bool:
    """A person can register an app's name, and an app a person's."""
    is_app = author.bot or author.login.endswith("[bot]")
    return any(
        same_login(author.login, login) and login.lower().endswith("[bot]") == is_app
        for login in logins
    )
