"""Gitea as a transport."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from melange import Unavailable
from melange.http import parses_replies, read_time
from melange.protocol import Issue, Ref
from melange.steps import Step
from melange.transport import (
    ChangedFile,
    Limits,
    Page,
    Pull,
    PullDetail,
    PullRequests,
    Repository,
    Role,
    Selection,
    Snapshot,
    Transport,
    Version,
    Written,
)

from .api import Api, Data, Failed, Hidden, each, in_repo
from .diffs import changed_files
from .history import History
from .issues import listed_issue, read_issue, read_timeline, takes_issues
from .labels import Labels, filter_for
from .merging import read_detail
from .people import People
from .pulls import Pulls
from .repos import forked_from, owned_by, read_text, visibility
from .scan import Scan, counts_since, issues_with, open_labels
from .write import Writer, title_length

_BEFORE_THE_LAST = timedelta(hours=1)
_MOST_ASKED_SINGLY = 5


class Gitea(Transport):
    holds_files = True
    limits = Limits(title=255, title_length=title_length, seconds_in_flight=10)

    def __init__(self, api: Api) -> None:
        self.forge = api.host
        self._api = api
        self._labels = Labels(api)
        self.pull_requests = _PullRequests(api)
        #: Each repository's present name, since a write never follows a redirect.
        self._names: dict[str, str] = {}

    @parses_replies
    def look(self, repos: Collection[str] = (), issues: Collection[Ref] = ()) -> Snapshot:
        viewer, people = self._api.ask("/user"), People(self._api)
        login = viewer.data["login"]
        names = {repo.lower() for repo in repos}
        problems: dict[str | Ref, str] = {}
        found: dict[Ref, Issue] = {}
        pulls: dict[Ref, Issue] = {}

        def read(ref: Ref) -> Unavailable | None:
            try:
                node = self._api.get(in_repo(ref.repo, "issues", ref.number))
                issue = read_issue(people, node, read_timeline(self._api, node))
                (pulls if node["pull_request"] else found)[ref] = issue
            except Hidden:
                pass
            except Failed as failure:
                problems[ref] = failure.message.rstrip(".")
                return failure
            return None

        failures = [failure for _, failure in each(read, set(issues)) if failure]
        if failures and not found and not pulls:
            raise failures[0]
        readable: dict[str, Repository] = {}
        each(lambda name: self._add_repository(name, readable, login, people), names)
        return Snapshot(login, viewer.at, readable, found, pulls, problems)

    @parses_replies
    def scan(self, selection: Selection) -> Iterator[Page]:
        return iter(Scan(self._api, selection))

    @parses_replies
    def open_labels(self, repos: Sequence[str], label: str) -> Iterator[tuple[Ref, Sequence[str]]]:
        return open_labels(self._api, repos, label)

    @parses_replies
    def counts_since(self, repo: str, label: str, times: Sequence[datetime]) -> Sequence[int]:
        return counts_since(self._api, repo, label, times)

    @parses_replies
    def newest(self, repo: str, since: datetime) -> Iterator[Issue]:
        # `since` comes from a `Date` header, which a proxy with a wrong clock may have set.
        for last in self._api.get(in_repo(repo, "issues"), state="all", type="issues", limit=1):
            since = min(since, read_time(last["created_at"]) - _BEFORE_THE_LAST)
        people, changed = People(self._api), since.isoformat(timespec="seconds")
        nodes = self._api.listing(
            in_repo(repo, "issues"), state="all", type="issues", since=changed
        )
        new = {node["number"]: node for node in nodes if read_time(node["created_at"]) >= since}
        return (listed_issue(self._api, people, node) for node in new.values())

    @parses_replies
    def roles(self, people: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], Role]:
        known, crowd = People(self._api), len(people) > _MOST_ASKED_SINGLY
        told = each(lambda person: known.role(*person, in_crowd=crowd), people)
        return {person: role for person, role in told if role is not None}

    @parses_replies
    def can_read(self, people: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], bool]:
        known = People(self._api)
        told = each(lambda person: known.can_read(*person), people)
        return {person: sees for person, sees in told if sees is not None}

    @parses_replies
    def write(self, steps: Sequence[Step]) -> Sequence[Written]:
        return [
            Writer(self._api, self._labels, self._names.get(s.repo.lower(), s.repo)).write(s)
            for s in steps
        ]

    def close(self) -> None:
        self._api.close()

    @parses_replies
    def open_issues(self, repo: str, label: str) -> Iterator[Issue]:
        people, nodes = People(self._api), issues_with(self._api, repo, label, state="open")
        return (listed_issue(self._api, people, node) for node in nodes)

    @parses_replies
    def containing(
        self, repo: str, text: str, labels: Sequence[str], lately: Sequence[str] = ()
    ) -> Sequence[Issue]:
        own, shared = self._labels.of_repo(repo), self._labels.of_owner(repo.partition("/")[0])
        found: dict[int, Data] = {}
        # Gitea's filter wants all of its labels at once, so each has a listing of its own.
        for name in (*labels, *lately):
            if (query := filter_for(name, own, shared)) is not None:
                most = 100 if query and name not in labels else None
                listed = issues_with(self._api, repo, name, most, state="all", **query)
                found |= {node["number"]: node for node in listed if text in (node["body"] or "")}
        people, issues = People(self._api), []
        for node in found.values():
            with suppress(Hidden):  # Deleted since it was listed.
                issues.append(listed_issue(self._api, people, node))
        return issues

    @parses_replies
    def repositories(self, owner: str) -> Sequence[str]:
        return [repo["full_name"] for repo in owned_by(self._api, owner) if not repo["archived"]]

    @parses_replies
    def joined(self) -> Sequence[str]:
        return [r["full_name"] for r in self._api.listing("/user/repos") if not r["archived"]]

    @parses_replies
    def forked_from(self, repo: str) -> str | None:
        return forked_from(self._api, repo)

    @parses_replies
    def files(self, wanted: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], str]:
        texts = each(lambda place: read_text(self._api, *place), set(wanted))
        return {place: text for place, text in texts if text is not None}

    @parses_replies
    def versions(
        self, wanted: Mapping[tuple[str, str], Sequence[Version]]
    ) -> Mapping[tuple[str, str], Sequence[Version]]:
        histories = {repo: History(self._api, repo) for repo, _ in wanted}
        read = each(lambda place: histories[place[0]].versions(place[1], wanted[place]), wanted)
        return {place: versions for place, versions in read if versions is not None}

    def _add_repository(
        self, name: str, found: dict[str, Repository], login: str, people: People
    ) -> None:
        try:
            repo = self._api.get(in_repo(name))
            present = self._names[name] = repo["full_name"]
            labels = self._labels.read(present) if takes_issues(repo) else ()
        except Hidden:
            return
        found[name] = Repository(
            present,
            frozenset(label["name"] for label in labels),
            people.own_role(repo, login),
            takes_issues=takes_issues(repo) and not repo["archived"],
            visibility=visibility(repo),
        )


class _PullRequests(PullRequests):
    def __init__(self, api: Api) -> None:
        self.forge = api.host
        self._api = api

    @parses_replies
    def pulls(self, refs: Collection[Ref]) -> Mapping[Ref, Pull]:
        return {ref: pull for ref, pull in each(Pulls(self._api).named, set(refs)) if pull}

    @parses_replies
    def open_pulls(self, repo: str) -> Iterator[Pull]:
        return Pulls(self._api).open(repo)

    @parses_replies
    def merged_pulls(self, repo: str, since: datetime) -> Iterator[Pull]:
        return Pulls(self._api).merged(repo, since)

    @parses_replies
    def pull_detail(self, ref: Ref) -> PullDetail | None:
        return read_detail(self._api, ref)

    @parses_replies
    def changed_files(self, detail: PullDetail) -> Sequence[ChangedFile] | None:
        return changed_files(self._api, detail)
