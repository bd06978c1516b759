"""The base class of transports, and the records that its methods take and give."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from enum import IntEnum
from types import MappingProxyType
from typing import Literal, NamedTuple

import melange

from ..protocol import Ref
from ..protocol.labels import MELANGE
from ..protocol.refs import owner_of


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


class Snapshot(NamedTuple):
    """What one look found. Whatever is missing or unreadable is left out."""

    #: The account that is signed in.
    login: str
    #: By the forge's clock.
    at: datetime
    #: By the lower-cased name that was asked for.
    repos: Mapping[str, Repository]
    #: By the reference that was asked for.
    issues: Mapping[Ref, melange.protocol.Issue]
    #: Likewise for the references that name pull requests, which are never in `issues`.
    pulls: Mapping[Ref, melange.protocol.Issue] = MappingProxyType({})
    #: For each of those that may well exist but could not be read: the forge's words, and the cure.
    problems: Mapping[str | Ref, str] = MappingProxyType({})
    #: As `Transport.versions` gives them, for any of the files that `look_with` was asked for.
    versions: Mapping[tuple[str, str], Sequence[Version]] = MappingProxyType({})

    def why_unread(self, wanted: str | Ref) -> str | None:
        """Why a repository, or an issue in it, could not be read. None if nothing was in the way.

        An issue that is left out is known to be gone only if this is None.
        """
        if problem := self.problems.get(wanted.lower() if isinstance(wanted, str) else wanted):
            return f"{wanted} cannot be read: {problem}"
        if isinstance(wanted, Ref):
            return self.why_unread(wanted.repo)
        if wanted.lower() in self.repos:
            return None
        return f"{wanted} does not exist, or {self.login} cannot see it"


class Selection(NamedTuple):
    """Which issues a scan must list. It may always list more of those that have the label."""

    #: Every repository of this owner is scanned.
    owner: str
    #: The label that the issues have.
    label: str
    #: Repositories, whoever owns them, that each get at least one page. One with a time need
    #: list only what changed from then on.
    since: Mapping[str, datetime | None] = MappingProxyType({})
    #: With this, any other need list only its open issues, and what changed from then on. One that
    #: leaves some out still gets a page, with its `total`, and gives `Issue.mentioned_by`.
    recent: datetime | None = None
    #: The labels that `Page.label_stamp` is about.
    watched: Sequence[str] = ()
    #: The paths that `Page.files_stamp` is about.
    files: Sequence[str] = ()
    #: Whether the other listings must give `Issue.mentioned_by` too.
    mentions: bool = True


class Page(NamedTuple):
    """Part of one repository's listing."""

    #: The repository, as `owner/name`.
    repo: str
    #: By the forge's clock, when this page was read.
    at: datetime
    #: The issues on this page, each with its whole timeline.
    issues: Sequence[melange.protocol.Issue] = ()
    #: How many issues of the repository carry the label, listed or not, if that is known.
    total: int | None = None
    #: Why the repository, or some of its issues, could not be read.
    problem: str | None = None
    #: By number, the latest few update times among all that `total` counts, if they are known.
    latest: Mapping[int, datetime] = MappingProxyType({})
    #: Its present `owner/name`, if `repo` is a former one. The page is then empty.
    renamed_to: str | None = None
    #: Whether it does not exist, or this login cannot see it.
    missing: bool = False
    #: Whether it is archived.
    archived: bool = False
    #: Any text that changes when a watched label is renamed or deleted there, or another takes
    #: its name. Without it, the open issues' labels are compared only every few hours.
    label_stamp: str = ""
    #: Any text that changes when one of the selection's files does, on the default branch.
    files_stamp: str = ""


class Version(NamedTuple):
    """A file as the default branch had it from some time on."""

    #: The commit that left it so.
    commit: str
    #: When its pull request merged, or else the commit's date. Never before the version before it.
    at: datetime
    #: None where that commit deleted it.
    text: str | None


class Written(NamedTuple):
    """How one step ended."""

    #: `unknown` means that it may or may not have taken effect.
    state: Literal["done", "refused", "throttled", "unknown"]
    #: Why it is not done, in the forge's words.
    reason: str = ""
    #: The new issue as the forge stored it, for a step that creates one.
    issue: melange.protocol.Issue | None = None
    #: Seconds to wait, if it was throttled.
    retry_after: float = 60


class Transport(ABC):
    """A forge. Four methods are enough, and the others have defaults.

    Making one is cheap and cannot fail for want of a network or a login. Its methods may be called
    from several threads. They raise `NotSignedIn`, `RateLimited` or `Unavailable`, and never answer
    a failure with an empty result.
    """

    #: Names the forge, alike for every transport that reaches it.
    forge: str
    #: The forge's limits, which the client keeps to.
    limits: Limits = Limits()
    #: Its pull requests, if it has any. `write` then also labels, comments on and merges them.
    pull_requests: melange.transport.PullRequests | None = None
    #: Whether `files` can answer. If not, each reader's own configuration stands in.
    holds_files: bool = False

    @abstractmethod
    def look(self, repos: Collection[str] = (), issues: Collection[Ref] = ()) -> Snapshot:
        """Who is signed in, and the present state of these repositories and issues.

        If the forge fails on an issue, this raises, or else names it in `Snapshot.problems`.
        """

    @abstractmethod
    def scan(self, selection: Selection) -> Iterator[Page]:
        """The selected issues, open or closed. Whatever adds to a timeline is a change.

        A comment, a closing and a reopening must each move `Issue.updated_at`, or they are missed.
        Before it fails on a renamed owner, it may give a page whose `repo` is that owner.
        """

    @abstractmethod
    def newest(self, repo: str, since: datetime) -> Iterator[melange.protocol.Issue]:
        """Every issue created from then on, from the repository itself and never an index.

        It may give older ones too.
        """

    @abstractmethod
    def write(self, steps: Sequence[melange.steps.Step]) -> Sequence[Written]:
        """Send independent steps once, never retrying, and say how each ended.

        Their repositories and issues were in an earlier `look`. Creating a label that exists,
        removing one that is not there, and merging a head that is merged already, are done.
        """

    def look_with(
        self,
        repos: Collection[str],
        issues: Collection[Ref],
        *,
        files: Collection[tuple[str, str]] = (),
        mentions: bool = True,
    ) -> Snapshot:
        """As `look`, with two hints that can save requests.

        The versions of `files` are wanted next, so it may give them in `Snapshot.versions`.
        Without `mentions`, it may leave out `Issue.mentioned_by`.
        """
        return self.look(repos, issues)

    def roles(self, people: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], Role]:
        """The role of each `(repository, login)`, leaving out those the forge will not tell."""
        return {}

    def can_read(self, people: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], bool]:
        """Whether each `(repository, login)` sees its issues, leaving out what is not certain."""
        return {person: role > Role.NONE for person, role in self.roles(people).items()}

    def open_issues(self, repo: str, label: str) -> Iterator[melange.protocol.Issue]:
        """The open ones with this label, in any order."""
        return (issue for issue in self._labelled(repo, label) if not issue.closed_at)

    def containing(
        self, repos: Sequence[str], text: str, labels: Sequence[str], lately: Sequence[str] = ()
    ) -> Sequence[melange.protocol.Issue]:
        """The issues whose `own_body` holds a text, open or closed, in any order.

        In each repository it searches every open thread, all issues that have any of `labels`, and
        at least the newest 100 with any of `lately`. Any but the first may be missing or hidden.
        """
        issues: list[melange.protocol.Issue] = []
        for repo in repos:
            if repo == repos[0] or repo.lower() in self.look([repo]).repos:
                issues += (i for label in (*labels, *lately) for i in self._labelled(repo, label))
                issues += self.open_issues(repo, MELANGE)
        return list({issue.ref: issue for issue in issues if text in issue.own_body}.values())

    def _labelled(self, repo: str, label: str) -> Iterator[melange.protocol.Issue]:
        pages = self.scan(Selection(owner_of(repo), label, {repo: None}))
        return (i for page in pages if page.repo.lower() == repo.lower() for i in page.issues)

    def open_labels(self, repos: Sequence[str], label: str) -> Iterator[tuple[Ref, Sequence[str]]]:
        """Each open issue that has this label, with all of its labels."""
        return ((i.ref, i.labels) for repo in repos for i in self.open_issues(repo, label))

    def counts_since(self, repo: str, label: str, times: Sequence[datetime]) -> Sequence[int]:
        """How many issues with this label, open or closed, were last updated from each time on.

        This finds a deleted issue. If it is empty, the repository is listed again instead.
        """
        return ()

    def repositories(self, owner: str) -> Sequence[str]:
        """`owner/name` of each one that is readable and not archived."""
        return ()

    def joined(self) -> Sequence[str]:
        """As `repositories`, but those in which this login has a role, whoever owns them."""
        return ()

    def files(self, wanted: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], str]:
        """The text of each `(repository, path)` on its default branch, if it is there."""
        return {}

    def versions(
        self, wanted: Mapping[tuple[str, str], Sequence[Version]]
    ) -> Mapping[tuple[str, str], Sequence[Version]]:
        """Every version of each `(repository, path)`, oldest first; of a pull request's, the last.

        Each comes with the versions that are known, which need not be fetched again. A file that
        never existed has none, and one that this login may not read is left out.
        """
        texts, always = self.files(wanted), datetime.min.replace(tzinfo=UTC)
        return {p: [Version("", always, texts[p])] if p in texts else [] for p in wanted}

    def forked_from(self, repo: str) -> str | None:
        """`owner/name` of the original. None if it is no fork, or either is unreadable."""
        return None

    def get_ready(self) -> None:  # noqa: B027 - it is only a hint
        """One more request is about to come. Begin whatever is slow, and return at once."""

    def close(self) -> None:  # noqa: B027 - a transport may have nothing to close
        """End its connections."""
