"""GitHub as a transport, over either wire."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from melange.http import parses_replies
from melange.protocol import Issue, Ref
from melange.transport import Limits, Page, Role, Selection, Snapshot, Transport, Version, Written

from . import census, files, history, roles
from .api import Api
from .look import Looker
from .pulls import Pulls
from .scan import Scan
from .wire import Wire

if TYPE_CHECKING:
    from melange.steps import Step


class GitHub(Transport):
    holds_files = True
    limits = Limits(
        steps_per_write=12,
        seconds_between_writes=1,
        creation_budgets=((80, 60), (500, 3600)),
        seconds_in_flight=10,
    )

    def __init__(self, wire: Wire) -> None:
        self.forge = wire.host
        self._wire = wire
        self._api = Api(wire)
        self._looker = Looker(self._api)
        self.pull_requests = self._pulls = Pulls(self._api, self._looker, self.forge)

    @parses_replies
    def look(self, repos: Collection[str] = (), issues: Collection[Ref] = ()) -> Snapshot:
        return self._looker.look(repos, issues, mentions=True)

    @parses_replies
    def look_with(
        self,
        repos: Collection[str],
        issues: Collection[Ref],
        *,
        files: Collection[tuple[str, str]] = (),
        mentions: bool = True,
    ) -> Snapshot:
        return self._looker.look(repos, issues, files, mentions)

    @parses_replies
    def scan(self, selection: Selection) -> Iterator[Page]:
        return iter(Scan(self._api, self._looker, selection))

    @parses_replies
    def open_labels(self, repos: Sequence[str], label: str) -> Iterator[tuple[Ref, Sequence[str]]]:
        return census.open_labels(self._api, repos, label)

    @parses_replies
    def counts_since(self, repo: str, label: str, times: Sequence[datetime]) -> Sequence[int]:
        return census.counts_since(self._api, repo, label, times)

    @parses_replies
    def newest(self, repo: str, since: datetime) -> Iterator[Issue]:
        return self._looker.newest(repo, since)

    @parses_replies
    def roles(self, people: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], Role]:
        return roles.roles(self._api, people)

    @parses_replies
    def write(self, steps: Sequence[Step]) -> Sequence[Written]:
        from .write import Mutator

        return Mutator(self._api, self._looker, self._pulls).write(steps)

    @parses_replies
    def open_issues(self, repo: str, label: str) -> Iterator[Issue]:
        return self._looker.open_issues(repo, label)

    @parses_replies
    def containing(
        self, repo: str, text: str, labels: Sequence[str], lately: Sequence[str] = ()
    ) -> Sequence[Issue]:
        return self._looker.containing(repo, text, labels, lately)

    @parses_replies
    def repositories(self, owner: str) -> Sequence[str]:
        return list(files.repositories(self._api, owner))

    @parses_replies
    def joined(self) -> Sequence[str]:
        return list(files.repositories(self._api, None))

    @parses_replies
    def forked_from(self, repo: str) -> str | None:
        return files.forked_from(self._api, repo)

    @parses_replies
    def files(self, wanted: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], str]:
        return files.files(self._api, wanted)

    @parses_replies
    def versions(
        self, wanted: Mapping[tuple[str, str], Sequence[Version]]
    ) -> Mapping[tuple[str, str], Sequence[Version]]:
        return history.versions(self._api, wanted)

    def get_ready(self) -> None:
        self._wire.get_ready()

    def close(self) -> None:
        self._wire.close()
