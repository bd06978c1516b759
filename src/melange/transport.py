"""What a transport offers: it moves raw issues, and knows no rule of the protocol."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from enum import IntEnum
from types import MappingProxyType
from typing import Literal, NamedTuple, Protocol, TypeVar, runtime_checkable

import melange

from .protocol import Issue, Ref
from .protocol.pull import (
    ChangedFile,
    Check,
    Labelling,
    Pull,
    PullDetail,
    Review,
    added_lines,
    sighting,
)

__all__ = [
    "Census",
    "ChangedFile",
    "Check",
    "Forks",
    "Found",
    "IssueQueues",
    "Labelling",
    "Limits",
    "Located",
    "Page",
    "Pull",
    "PullDetail",
    "PullRequests",
    "ReportsEdits",
    "Repository",
    "RepositoryFiles",
    "Review",
    "Role",
    "Snapshot",
    "Transport",
    "Written",
    "added_lines",
    "sighting",
]

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Role(IntEnum):
    """Triage may label and close any issue; write may also create labels and merge."""

    NONE = 0
    READ = 1
    TRIAGE = 2
    WRITE = 3


class Limits(NamedTuple):
    """A forge's limits. The client keeps inside them, so a transport need not."""

    #: The most characters in a title.
    title: int = 256
    #: The most characters in a body or comment.
    body: int = 65_536
    #: The most characters in a label's name.
    label: int = 50
    #: The most steps in one call of `write`.
    steps_per_write: int = 1
    #: The pause between those calls.
    seconds_between_writes: float = 0
    #: Pairs of a count and a number of seconds: at most so many creations in so long.
    creation_budgets: tuple[tuple[int, int], ...] = ()
    #: How long after it was sent a write whose reply was lost may still take effect.
    seconds_in_flight: float = 0
    #: How the forge counts a title's characters.
    title_length: Callable[[str], int] = len


class Repository(NamedTuple):
    """What a plan needs to know of a repository."""

    #: As `owner/name`.
    name: str
    #: The names of its labels.
    labels: frozenset[str]
    #: The login's own role: None where the forge does not say, as for an app.
    role: Role | None
    #: False if it is archived, or has its issues turned off.
    takes_issues: bool = True
    #: Who can read it. `internal` is everyone in its enterprise, or signed in to its server.
    visibility: Literal["public", "internal", "private"] = "private"


class Found(dict[_Key, _Value]):
    """A snapshot's `repos` or `issues`, for a transport that can say more of them."""

    def __init__(self) -> None:
        super().__init__()
        #: For each that may well exist but could not be read: the forge's words, and the cure.
        self.problems: dict[_Key, str] = {}


class Snapshot(NamedTuple):
    """What one look found. Whatever is missing or unreadable is left out."""

    #: The account that is signed in.
    login: str
    #: By the forge's clock.
    at: datetime
    #: By the lower-cased name that was asked for.
    repos: Mapping[str, Repository]
    #: By the reference that was asked for.
    issues: Mapping[Ref, Issue]
    #: Likewise for the references that name pull requests, which are never in `issues`.
    pulls: Mapping[Ref, Issue] = MappingProxyType({})

    def why_unread(self, wanted: str | Ref) -> str | None:
        """Why a repository, or an issue in it, could not be read. None if nothing was in the way.

        An issue that is left out is known to be gone only if this is None.
        """
        if not isinstance(wanted, str):
            problem = getattr(self.issues, "problems", {}).get(wanted)
            return (
                f"{wanted} cannot be read: {problem}" if problem else self.why_unread(wanted.repo)
            )
        if wanted.lower() in self.repos:
            return None
        if problem := getattr(self.repos, "problems", {}).get(wanted.lower()):
            return f"{wanted} cannot be read: {problem}"
        return f"{wanted} does not exist, or {self.login} cannot see it"


class Page(NamedTuple):
    """Part of one repository's listing."""

    #: The repository, as `owner/name`.
    repo: str
    #: By the forge's clock, when this page was read.
    at: datetime
    #: The issues on this page, each with all its comments.
    issues: Sequence[Issue] = ()
    #: How many issues of the repository carry the label, changed or not, if that is known.
    total: int | None = None
    #: Why the repository, or some of its issues, could not be read.
    problem: str | None = None
    #: By number, the latest few update times among all that `total` counts, if they are known.
    latest: Mapping[int, datetime] = MappingProxyType({})


class Located(Page):
    """A page from a transport that can also say what has become of the repository."""

    #: Its present `owner/name`. None if it does not exist, or this login cannot see it.
    name: str | None = None
    archived: bool = False

    @classmethod
    def of(cls, page: Page, name: str | None, *, archived: bool = False) -> Located:
        """The page, with what is known of its repository."""
        located = cls(*page)
        located.name, located.archived = name, archived
        return located


class Written(NamedTuple):
    """How one step ended."""

    #: `unknown` means that it may or may not have taken effect.
    state: Literal["done", "refused", "throttled", "unknown"]
    #: Why it is not done, in the forge's words.
    reason: str = ""
    #: The new issue as the forge stored it, for a step that creates one.
    issue: Issue | None = None
    #: Seconds to wait, if it was throttled.
    retry_after: float = 60


class Transport(Protocol):
    """Making one is cheap and cannot fail for want of a network or a login.

    Its methods may be called from several threads. They raise `NotSignedIn`, `RateLimited`
    or `Unavailable`, and never answer a failure with an empty result.
    """

    @property
    def forge(self) -> str:
        """Names the forge, alike for every transport that reaches it."""

    @property
    def limits(self) -> Limits:
        """The forge's limits, which the client keeps to."""

    def look(self, repos: Collection[str] = (), issues: Collection[Ref] = ()) -> Snapshot:
        """Who is signed in, and the present state of these repositories and issues.

        If the forge fails on an issue, this raises, or else names it in `Found.problems`.
        """

    def scan(self, owner: str, label: str, since: Mapping[str, datetime | None]) -> Iterator[Page]:
        """The issues with this label, open or closed, in all of the owner's repositories.

        A repository with a time in `since` need list only what changed from then on. Each
        one named there, whoever owns it, gets at least one page, which is empty if it has
        another name by now. Before it fails on a renamed owner, it may give a `Located` for that.
        """

    def newest(self, repo: str, since: datetime) -> Iterator[Issue]:
        """Every issue created from then on, from the repository itself and never an index.

        It may give older ones too.
        """

    def roles(self, people: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], Role]:
        """The role of each `(repository, login)`, leaving out those the forge will not tell."""

    def write(self, steps: Sequence[melange.steps.Step]) -> Sequence[Written]:
        """Send independent steps once, never retrying, and say how each ended.

        Their repositories and issues were in an earlier `look`. Creating a label that exists,
        removing one that is not there, and merging a head that is merged already, are done.
        """

    def close(self) -> None:
        """End its connections."""


@runtime_checkable
class PullRequests(Protocol):
    """Optional. Such a transport also labels, comments on and merges pull requests in `write`."""

    def pulls(self, refs: Collection[Ref]) -> Mapping[Ref, Pull]:
        """By the reference that was asked for, leaving out what is no readable pull request."""

    def open_pulls(self, repo: str) -> Iterator[Pull]:
        """Every open one, in any order."""

    def merged_pulls(self, repo: str, since: datetime) -> Iterator[Pull]:
        """Every one that was merged from then on, in any order."""

    def pull_detail(self, ref: Ref) -> PullDetail | None:
        """None if it is no readable pull request."""

    def changed_files(self, detail: PullDetail) -> Sequence[ChangedFile] | None:
        """What exactly that head changes. None if the forge cannot list all of it."""


@runtime_checkable
class IssueQueues(Protocol):
    """Optional: issues that need not be threads."""

    def open_issues(self, repo: str, label: str) -> Iterator[Issue]:
        """The open ones with this label, in any order."""


@runtime_checkable
class Census(Protocol):
    """Optional: what shows where a stored copy differs, without reading every issue again."""

    def open_labels(self, repos: Sequence[str], label: str) -> Iterator[tuple[Ref, Sequence[str]]]:
        """Each open issue that has this label, with all of its labels."""

    def counts_since(self, repo: str, label: str, times: Sequence[datetime]) -> Sequence[int]:
        """How many issues with this label, open or closed, were last updated from each time on."""


@runtime_checkable
class ReportsEdits(Protocol):
    """Optional: it fills in `Comment.edited` and `Issue.reopened_at`, so a comment can act."""

    @property
    def reports_edits(self) -> bool:
        """Whether it does so."""


@runtime_checkable
class Forks(Protocol):
    """Optional: lets `init` tell a fork's clone from the original's."""

    def forked_from(self, repo: str) -> str | None:
        """`owner/name` of the original. None if it is no fork, or either is unreadable."""


@runtime_checkable
class RepositoryFiles(Protocol):
    """Optional: what repositories hold on their default branches."""

    def repositories(self, owner: str) -> Sequence[str]:
        """`owner/name` of each one that is readable and not archived."""

    def files(self, wanted: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], str]:
        """The text of each `(repository, path)`, leaving out what is missing or not text."""
