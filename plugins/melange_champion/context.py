"""What the queues of one pass share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import cached_property
from typing import TypeVarTuple

from melange import Melange, MelangeError, RateLimited, Ref
from melange.drafting import Job
from melange.files import read_file, write_file
from melange.protocol import IMPACTS, Author, Issue, has_label
from melange.transport import Pull, PullDetail, Review, Role

from .settings import Settings
from .text import quoted
from .verdicts import Item, Mark, Queue, hash_of, is_held, mark_in, ruled, unjudged

#: By lower-cased login. Someone whose role the forge did not tell is left out.
Roles = Mapping[str, Role]
_Facts = TypeVarTuple("_Facts")
_Judge = Callable[["PassContext", *_Facts], Item | None]

# An unknown impact comes after important, as in the inbox.
_RANKS = ("game-changing", "important", None, "nice-to-have")
_OPINION = {
    "verdict": "`fine`, or `doubt` if a person should look first",
    "reason": "one sentence that says why",
}


def urgency(listed: Issue | Pull, impact: str | None = None) -> tuple[int, datetime, int]:
    """By impact, then oldest first. The impact is read from its labels unless it is given."""
    labelled = (each for each in IMPACTS if has_label(listed.labels, f"impact:{each}"))
    return _RANKS.index(impact or next(labelled, None)), listed.created_at, listed.ref.number


def triages(author: Author, roles: Roles) -> bool:
    return roles.get(author.login.lower(), Role.NONE) >= Role.TRIAGE


def of_triagers(reviews: Iterable[Review], roles: Roles) -> list[Review]:
    return [review for review in reviews if triages(review.author, roles)]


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
        self, listed: Issue | Pull, queue: Queue, judge: _Judge[*_Facts], *facts: *_Facts
    ) -> Item | None:
        """What `judge(self, *facts)` makes of one item. A failure holds that item alone."""
        try:
            return judge(self, *facts)
        except MelangeError as error:
            why = self.contain(error)
            return ruled(unjudged(listed, queue), "hold", f"it could not be judged: {why}")

    @cached_property
    def open_pulls(self) -> list[Pull]:
        only = self.only
        if not self.pulls or (only and only.repo.lower() != self.repo.lower()):
            return []
        found = self.pulls.pulls([only]).values() if only else self.pulls.open_pulls(self.repo)
        queued = (pull for pull in found if pull.state == "open" and not is_held(pull.labels))
        return sorted(queued, key=urgency)

    def detail(self, pull: Pull) -> PullDetail | None:
        """None if it is gone, or has been put on hold since the listing."""
        detail = self.pulls.pull_detail(pull.ref) if self.pulls else None
        return detail if detail and not is_held(detail.issue.labels) else None

    def roles(self, repo: str, authors: Iterable[Author]) -> Roles:
        """An app has none: a person may have taken the same name."""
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
        return [mark for author, mark in marked if self._is_self(author) or triages(author, roles)]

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

    def second_opinion(self, item: Item, texts: Mapping[str, str]) -> Item:
        """A drafter is asked only about a yes, so it can only make that a no."""
        if not (drafter := self.settings.second_opinion):
            return item
        merging = item.verdict == "merge"
        # Asking again at every pass would cost money, and in the end a model says yes by chance.
        kept = self.plugin.state_folder / f"opinion-v1-{hash_of(drafter, str(item.ref), item.hash)}"
        if not kept.exists():
            what = "merge this pull request" if merging else "take up this request"
            task = f"A deputy is about to {what}. Say whether anything in it calls for a person."
            # Its reason may be posted unread, so it sees only what the item's readers can.
            texts = {"title": item.title, **texts}
            job = Job(task=task, fields=_OPINION, quoted=texts, recalls=False)
            drafted = self.client.draft(job, drafter=drafter)
            if not drafted.by_model:
                return ruled(item, "hold", f"{drafter} gave no second opinion: {drafted.why}")
            fine = drafted.texts["verdict"].strip("`. \n").lower() == "fine"
            said = f"a model ({drafted.drafter}) has doubts: {quoted(drafted.texts['reason'], 300)}"
            write_file(kept, b"" if fine else said.encode())
        doubt = read_file(kept).decode()
        return ruled(item, "hold" if merging else "escalate", doubt) if doubt else item

    def _is_self(self, author: Author) -> bool:
        # GitHub names an app `name[bot]` as a viewer, but `name` as an author.
        own = self.login.lower()
        return author.login.lower() == (own.removesuffix("[bot]") if author.bot else own)
