"""What the queues of one pass share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from melange import Melange, MelangeError, RateLimited, Ref
from melange.protocol import Author, Issue
from melange.transport import Pull, Role

from ..item import Item, Queue, unjudged
from ..rules.order import urgency
from ..settings import Settings
from ..verdicts import Mark, is_held, mark_in


class PassContext:
    """`only` narrows every queue to one item. `notes` gathers what the operator should hear."""

    def __init__(self, client: Melange, only: Ref | None = None) -> None:
        self.client = client
        self.plugin = client.context("champion")
        self.settings = self.plugin.settings(Settings)
        self.repo = client.identity.repo
        self.only = only
        self.notes: list[str] = []
        snapshot = client.transport.look()
        self.login, self.now = snapshot.login, snapshot.at
        self.pulls = client.transport.pull_requests
        self._roles: dict[tuple[str, str], Role | None] = {}

    def wants(self, ref: Ref, labels: Iterable[str]) -> bool:
        return not is_held(labels) and self.only in (None, ref)

    def contain(self, error: MelangeError) -> str:
        """The words for a failure that need not stop the pass. An outage is raised instead."""
        if isinstance(error, RateLimited):
            raise error
        # If the forge still answers, the failure belongs to the one item.
        self.client.transport.look()
        return f"{error.message} {error.hint}".strip()

    def judging(
        self, listed: Issue | Pull, queue: Queue, judge: Callable[[], Item | None]
    ) -> Iterator[Item]:
        """What `judge` makes of one item, if anything. A failure holds that item alone."""
        try:
            item = judge()
        except MelangeError as error:
            item = unjudged(listed, queue, f"it could not be judged: {self.contain(error)}")
        if item:
            yield item

    @cached_property
    def open_pulls(self) -> list[Pull]:
        if not self.pulls:
            return []
        if not self.only:
            listed = list(self.pulls.open_pulls(self.repo))
        elif self.only.repo.lower() == self.repo.lower():
            listed = [p for p in self.pulls.pulls([self.only]).values() if p.state == "open"]
        else:
            listed = []
        return sorted((pull for pull in listed if not is_held(pull.labels)), key=urgency)

    def roles(self, repo: str, authors: Iterable[Author]) -> dict[str, Role]:
        """By lower-cased login. An app has none: a person may have taken the same name."""
        authors = list(authors)
        apps = {author.login.lower() for author in authors if author.bot}
        people = {(repo, login) for login in {author.login.lower() for author in authors} - apps}
        if unasked := people - self._roles.keys():
            self._roles |= dict.fromkeys(unasked) | dict(self.client.transport.roles(unasked))
        return {who[1]: role for who in people if (role := self._roles[who]) is not None}

    def marks(self, issue: Issue) -> list[Mark]:
        """Its verdicts so far. Anyone can copy a marker, so only triage rights make one count."""
        marked = [(c.author, mark) for c in issue.comments if (mark := mark_in(c.body))]
        roles = self.roles(issue.ref.repo, (a for a, _ in marked if not self._is_self(a)))
        return [
            mark
            for author, mark in marked
            if self._is_self(author) or roles.get(author.login.lower(), Role.NONE) >= Role.TRIAGE
        ]

    def unverified(self, issue: Issue, hash: str) -> str | None:
        """A colleague who may have judged this text, where the forge keeps their rights back."""
        authors = [
            comment.author
            for comment in issue.comments
            if (mark := mark_in(comment.body)) and mark.hash == hash and comment.author.member
        ]
        others = [author for author in authors if not self._is_self(author)]
        roles = self.roles(issue.ref.repo, others)
        return next((a.login for a in others if a.login.lower() not in roles), None)

    def _is_self(self, author: Author) -> bool:
        # GitHub names an app `name[bot]` as a viewer, but `name` as an author.
        own = self.login.lower()
        return author.login.lower() == (own.removesuffix("[bot]") if author.bot else own)
