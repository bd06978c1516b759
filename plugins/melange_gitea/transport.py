"""Gitea as a transport."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Literal

from melange.http import parses_replies, read_time
from melange.protocol import MELANGE, Issue, Ref
from melange.steps import Step
from melange.transport import (
    Limits,
    Page,
    Repository,
    Role,
    Selection,
    Snapshot,
    Transport,
    Version,
    Written,
)

from .api import Api, Data, Hidden, each, in_repo, owner_of
from .history import History, text_of
from .issues import listed_issue, read_issue, read_timeline, takes_issues
from .labels import Labels, count_issues, filter_for, issues_with, named, owners_labels
from .people import People
from .pulls import Pulls
from .scan import Scan, owned_by
from .write import Writer, title_length

_BEFORE_THE_LAST = timedelta(hours=1)
_MOST_ASKED_SINGLY = 5

_Place = tuple[str, str]


@parses_replies
class Gitea(Transport):
    holds_files = True
    limits = Limits(title=255, title_length=title_length, seconds_in_flight=10)

    def __init__(self, api: Api) -> None:
        self.forge = api.host
        self._api = api
        self._labels = Labels(api)
        self.pull_requests = Pulls(api)
        #: Each repository's present name, since a write never follows a redirect.
        self._names: dict[str, str] = {}

    def look(self, repos: Collection[str] = (), issues: Collection[Ref] = ()) -> Snapshot:
        def read(ref: Ref) -> None:
            node = self._api.get(in_repo(ref.repo, "issues", ref.number))
            issue = read_issue(people, node, read_timeline(self._api, node))
            (pulls if node["pull_request"] else found)[ref] = issue

        viewer, people = self._api.ask("/user"), People(self._api)
        found: dict[Ref, Issue] = {}
        pulls: dict[Ref, Issue] = {}
        ended = self._api.each_apart(read, set(issues))
        failures = {ref: error for ref, error in ended if error and not isinstance(error, Hidden)}
        if failures and not found and not pulls:
            raise next(iter(failures.values()))
        login, names = viewer.json["login"], {repo.lower() for repo in repos}
        readable = {n: r for n, r in each(partial(self._repository, login, people), names) if r}
        problems: dict[str | Ref, str] = {r: e.message.rstrip(".") for r, e in failures.items()}
        return Snapshot(login, viewer.date, readable, found, pulls, problems)

    def _repository(self, login: str, people: People, name: str) -> Repository | None:
        try:
            repo = self._api.get(in_repo(name))
            present = self._names[name] = repo["full_name"]
            labels = self._labels.read(present) if takes_issues(repo) else ()
        except Hidden:
            return None
        return Repository(
            present,
            frozenset(label["name"] for label in labels),
            people.own_role(repo, login),
            takes_issues=takes_issues(repo) and not repo["archived"],
            visibility=_visibility(repo),
        )

    def scan(self, selection: Selection) -> Iterator[Page]:
        return iter(Scan(self._api, selection))

    def write(self, steps: Sequence[Step]) -> Sequence[Written]:
        return [
            Writer(self._api, self._labels, self._names.get(s.repo.lower(), s.repo)).write(s)
            for s in steps
        ]

    def newest(self, repo: str, since: datetime) -> Iterator[Issue]:
        path = in_repo(repo, "issues")
        # `since` comes from a `Date` header, which a proxy with a wrong clock may have set.
        for last in self._api.get(path, state="all", type="issues", limit=1):
            since = min(since, read_time(last["created_at"]) - _BEFORE_THE_LAST)
        nodes = self._api.listing(path, state="all", type="issues", since=since)
        return self._issues(node for node in nodes if read_time(node["created_at"]) >= since)

    def open_issues(self, repo: str, label: str) -> Iterator[Issue]:
        return self._issues(issues_with(self._api, repo, label, state="open"))

    def containing(
        self, repos: Sequence[str], text: str, labels: Sequence[str], lately: Sequence[str] = ()
    ) -> Sequence[Issue]:
        found = self._containing(repos[0], text, labels, lately)
        for repo in repos[1:]:
            with suppress(Hidden):
                found += self._containing(repo, text, labels, lately)
        return found

    def _containing(
        self, repo: str, text: str, labels: Sequence[str], lately: Sequence[str]
    ) -> list[Issue]:
        held = self._api.listing(in_repo(repo, "labels")), owners_labels(self._api, owner_of(repo))
        nodes, unfiltered = [], []
        if (query := filter_for(MELANGE, *held)) is not None:
            nodes += issues_with(self._api, repo, MELANGE, state="open", **query)
        # Gitea's filter wants all of its labels at once, so each has a listing of its own.
        for name in (*labels, *lately):
            if query := filter_for(name, *held):
                most = None if name in labels else 100
                nodes += issues_with(self._api, repo, name, most, state="all", **query)
            elif query is not None:
                unfiltered.append(name)
        if unfiltered:
            every = self._api.listing(in_repo(repo, "issues"), type="issues", state="all")
            nodes += (n for n in every if any(named(n["labels"], name) for name in unfiltered))
        return list(self._issues(node for node in nodes if text in (node["body"] or "")))

    def _issues(self, nodes: Iterable[Data]) -> Iterator[Issue]:
        read = partial(listed_issue, self._api, People(self._api))
        return filter(None, map(read, {node["number"]: node for node in nodes}.values()))

    def open_labels(self, repos: Sequence[str], label: str) -> Iterator[tuple[Ref, Sequence[str]]]:
        listed = each(lambda r: issues_with(self._api, r, label, state="open", labels=label), repos)
        for repo, nodes in listed:
            yield from ((Ref(repo, n["number"]), [x["name"] for x in n["labels"]]) for n in nodes)

    def counts_since(self, repo: str, label: str, times: Sequence[datetime]) -> Sequence[int]:
        counts = each(lambda time: count_issues(self._api, repo, labels=label, since=time), times)
        return [count for _, count in counts]

    def roles(self, people: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], Role]:
        known, crowd = People(self._api), len(people) > _MOST_ASKED_SINGLY
        told = each(lambda person: known.role(*person, in_crowd=crowd), people)
        return {person: role for person, role in told if role is not None}

    def can_read(self, people: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], bool]:
        known = People(self._api)
        told = each(lambda person: known.can_read(*person), people)
        return {person: sees for person, sees in told if sees is not None}

    def repositories(self, owner: str) -> Sequence[str]:
        return [repo["full_name"] for repo in owned_by(self._api, owner) if not repo["archived"]]

    def joined(self) -> Sequence[str]:
        return [r["full_name"] for r in self._api.listing("/user/repos") if not r["archived"]]

    def forked_from(self, repo: str) -> str | None:
        parent = (self._api.find(in_repo(repo)) or {}).get("parent")
        return parent["full_name"] if parent else None

    def files(self, wanted: Collection[_Place]) -> Mapping[_Place, str]:
        found = each(lambda at: self._api.find(in_repo(at[0], "contents", at[1])), set(wanted))
        return {place: text for place, file in found if (text := text_of(file)) is not None}

    def versions(self, wanted: Mapping[_Place, Sequence[Version]]) -> dict[_Place, list[Version]]:
        histories = {repo: History(self._api, repo) for repo, _ in wanted}
        read = each(lambda place: histories[place[0]].versions(place[1], wanted[place]), wanted)
        return {place: versions for place, versions in read if versions is not None}

    def close(self) -> None:
        self._api.close()


def _visibility(repo: Data) -> Literal["public", "internal", "private"]:
    """An owner who is private or limited hides even the repositories that are not."""
    owner = repo["owner"]["visibility"]
    if repo["private"] or owner == "private":
        return "private"
    return "public" if owner == "public" else "internal"
