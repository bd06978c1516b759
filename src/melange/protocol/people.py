"""Whose side someone was on, and whether they could speak for it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence, Set
from datetime import datetime, tzinfo
from functools import cache, cached_property
from types import MappingProxyType
from typing import NamedTuple

from .identity import CONSTRUCT_NAME
from .issue import Author, Issue
from .labels import split_label
from .refs import same_login
from .thread import WINDOW

#: The logins that operate each construct, by its name.
Operators = Mapping[str, Sequence[str]]


class Roll:
    """Who spoke for whom at one time. It answers to a construct's earlier and later names too.

    `successor` gives today's name for a name, and `heirs` who had succeeded each one by then.
    """

    def __init__(
        self,
        operators: Operators,
        successor: Callable[[str], str],
        heirs: Mapping[str, str] = MappingProxyType({}),
    ) -> None:
        self.operators = operators
        self.successor = successor
        self.heirs = heirs
        self.entries = cache(self._entries)
        self._listing: dict[str, list[str]] = {}
        for name in sorted(operators):
            for login in set(map(str.lower, operators[name])):
                self._listing.setdefault(login, []).append(name)

    def of(self, name: str | None) -> list[str]:
        return [login for each in self.entries(name) for login in self.operators.get(each, ())]

    def has(self, name: str) -> bool:
        return not self.entries(name).isdisjoint(self.operators)

    def lists(self, name: str | None, author: Author) -> bool:
        return not self.entries(name).isdisjoint(self.listing(author))

    def listing(self, author: Author) -> list[str]:
        """A person can register an app's name, and an app a person's."""
        login = author.login.lower()
        return self._listing.get(login.removesuffix("[bot]") + "[bot]" if author.bot else login, [])

    def is_same(self, one: str | None, other: str | None) -> bool:
        """Two that merged later were still two."""
        return bool(self.entries(one) & self.entries(other))

    def _entries(self, name: str | None) -> Set[str]:
        """Those that stood for a name."""
        if not name:
            return set()
        if name in self.operators or name in self.heirs:
            return {self.heirs.get(name, name)}
        today = self.successor(name)
        return {each for each in self.operators if self.successor(each) == today} or {today}


class Directory(NamedTuple):
    """What is known of the people in one repository.

    The fold calls these only where the answer decides something, so a caller that notes its
    calls knows what to ask the forge.
    """

    #: Who spoke for whom at a time, for sides. Where nothing is published, by the reader's file.
    listed: Callable[[datetime], Roll]
    #: The same for commands, and so only as published. None if that cannot be read.
    published: Callable[[datetime], Roll | None]
    #: A construct's time zone at a time.
    zone: Callable[[str, datetime], tzinfo]
    #: Whether a lower-cased login has triage rights today. None if that is unknown.
    can_triage: Callable[[str], bool | None]


class Claim(NamedTuple):
    """The construct that a marker names, and whether its author set a label in that action."""

    construct: str
    labelled: bool


class Objection(NamedTuple):
    """Why a command does not count. Unless that is `sure`, it is only unconfirmed."""

    reason: str
    sure: bool = True

    def __str__(self) -> str:
        return f"{'did not count' if self.sure else 'is unconfirmed'}: {self.reason}"


class People:
    """Those of one thread, under the names that it has for them.

    `sender` is None where its claim is false.
    """

    def __init__(
        self, issue: Issue, sender: str | None, directory: Directory, *, in_hub: bool
    ) -> None:
        self._issue = issue
        self._sender = sender
        self._directory = directory
        self._in_hub = in_hub
        self.listed = directory.listed

    def has_rights(self, author: Author) -> bool | None:
        login = author.login.lower()
        return login in self._labellers or (
            None if author.bot else self._directory.can_triage(login)
        )

    def is_outside(self, author: Author, at: datetime) -> bool:
        # An app can write only where an owner has installed it.
        if author.member or author.bot or author.login.lower() in self._labellers:
            return False
        return not (self.listed(at).listing(author) or self.has_rights(author))

    def construct_of(
        self, author: Author, at: datetime, to: str | None, claim: Claim | None = None
    ) -> str | None:
        """Whose side they were on. `to` is the thread's addressee then."""
        named, listed = claim.construct if claim else None, self.listed(at)
        if listing := listed.listing(author):
            if named in (self._sender, to) and named and not listed.of(named):
                # One person may run several constructs, and be listed for only some.
                return named
            # With no marker, whoever operates both sides talks as the sender.
            return next(n for n in (named, self._sender, to, *listing) if listed.lists(n, author))
        if self.is_outside(author, at):
            return None
        if named == self._sender and self._in_hub and listed.of(named):
            return None
        if claim and (claim.labelled or not listed.of(claim.construct)):
            return claim.construct
        if same_login(author.login, self._issue.author.login):
            return self._sender
        return None if author.bot or listed.of(to) else to

    def may_tie(self, author: Author, name: str, at: datetime) -> bool:
        """No label vouches for a tie, so whoever only reads must be listed for the receiver."""
        return self.listed(at).lists(name, author) or self.has_rights(author) is not False

    def could_be_for(self, author: Author, name: str, at: datetime) -> bool:
        """Whether nothing in the directory is against it."""
        return self.construct_of(author, at, name, Claim(name, labelled=False)) == name

    def objection(self, author: Author, name: str, at: datetime) -> Objection | None:
        """A construct's operators speak for it. If it lists none, so do triagers of no other."""
        repo, roll = self._issue.ref.repo, self._directory.published(at)
        if roll is None:
            return Objection(f"the operators that {repo} names cannot be read", sure=False)
        if roll.lists(name, author):
            return None
        operators, name = roll.of(name), roll.heirs.get(name, name)
        if operators or roll.listing(author) or author.bot:
            return unlisted(author, name, repo)
        if (triager := self.has_rights(author)) is None:
            doubt = (
                f"{_shown(name)} lists no operators, and {author.login}'s role in {repo} is unknown"
            )
            return Objection(doubt, sure=False)
        return None if triager else unlisted(author, name, repo)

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


def unlisted(author: Author, name: str, repo: str) -> Objection:
    named = _shown(name)
    return Objection(
        f"{author.login} is not among {named}'s operators. If they speak for {named}, add them "
        f"to melange.constructs.{named}.operators in the .loa.config.yaml on the default "
        f"branch of {repo}, or in its roster"
    )


def _shown(name: str) -> str:
    return name if re.fullmatch(CONSTRUCT_NAME, name) else "NAME"
