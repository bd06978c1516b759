"""Lists an owner's labelled issues from each repository itself, never from search."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from melange import RateLimited, Unavailable
from melange.protocol import Issue, Ref
from melange.transport import Page, Selection

from .api import Api, Data, Hidden, each, in_repo
from .history import files_stamp
from .issues import listed_issue, takes_issues
from .labels import Labels, filter_for, named
from .people import People, owner_of
from .repos import OwnerRenamed, owned_by

_REPOS_IN_MEMORY = 8
_ISSUES_PER_PAGE = 100
_MISSING = "it does not exist, or this login cannot see it"


class _Found(NamedTuple):
    nodes: list[Data]
    #: How many carry the label, changed or not, by which the client sees that one has gone.
    total: int | None
    problem: str | None = None
    label_stamp: str = ""


class Scan:
    def __init__(self, api: Api, selection: Selection) -> None:
        self._api = api
        self._owner = selection.owner
        self._label = selection.label
        self._since = {repo.lower(): time for repo, time in selection.since.items()}
        self._recent = selection.recent
        self._watched = selection.watched
        self._files = selection.files
        self._labels = Labels(api)
        self._people = People(api)

    def __iter__(self) -> Iterator[Page]:
        at = self._api.ask("/user").at
        try:
            repos = {repo["full_name"].lower(): repo for repo in owned_by(self._api, self._owner)}
        except OwnerRenamed as renamed:
            yield Page(self._owner, at, renamed_to=renamed.name)
            raise
        for name, found in each(self._find, sorted(self._since.keys() - repos.keys())):
            if isinstance(found, str):
                yield Page(name, at, problem=found)
            elif not found:
                yield Page(name, at, problem=_MISSING, missing=True)
            elif found["full_name"].lower() != name:
                now = found["full_name"]
                yield Page(name, at, total=0, renamed_to=now, archived=found["archived"])
            else:
                repos[name] = found
        for name in self._since.keys() & repos.keys():
            if not takes_issues(repos[name]):
                yield self._page(repos[name], at)._replace(repo=name, problem="its issues are off")
        yield from self._list({n: repo for n, repo in repos.items() if takes_issues(repo)}, at)

    def _list(self, repos: Mapping[str, Data], at: datetime) -> Iterator[Page]:
        names = list(repos)
        shared = {owner: self._labels.of_owner(owner) for owner in set(map(owner_of, names))}
        for start in range(0, len(names), _REPOS_IN_MEMORY):
            some = names[start : start + _REPOS_IN_MEMORY]
            for name, found in each(lambda n: self._labelled(n, shared[owner_of(n)]), some):
                if found.nodes or found.total or found.problem or name in self._since:
                    yield from self._pages(repos[name], at, found)

    def _find(self, name: str) -> Data | str | None:
        """A repository that is not among the owner's, or why it cannot be read."""
        try:
            found: Data | None = self._api.find(in_repo(name))
        except Unavailable as failure:
            return self._alone(failure)
        return found

    def _pages(self, repo: Data, at: datetime, found: _Found) -> Iterator[Page]:
        """Oldest first, so that a listing that is cut short can go on from where it was."""
        nodes = sorted(found.nodes, key=lambda node: node["number"])
        for start in range(0, len(nodes) or 1, _ISSUES_PER_PAGE):
            read = [got for _, got in each(self._issue, nodes[start : start + _ISSUES_PER_PAGE])]
            issues = [got for got in read if isinstance(got, Issue)]
            problem = next((got for got in read if isinstance(got, str)), found.problem)
            yield self._page(repo, at)._replace(
                issues=issues, total=found.total, problem=problem, label_stamp=found.label_stamp
            )

    def _page(self, repo: Data, at: datetime) -> Page:
        stamp = files_stamp(repo, at) if self._files else ""
        return Page(repo["full_name"], at, archived=repo["archived"], files_stamp=stamp)

    def _labelled(self, repo: str, owners_labels: list[Data]) -> _Found:
        try:
            labels = self._labels.of_repo(repo)
            query = filter_for(self._label, labels, owners_labels)
            found = _Found([], 0) if query is None else self._selected(repo, query)
            # A name that comes to mean another label has another id.
            ids = ([x["id"] for x in named(labels + owners_labels, n)] for n in self._watched)
            return found._replace(label_stamp=",".join(str(sorted(some)) for some in ids))
        except Hidden:
            return _Found([], None, "this login may not read its issues")
        except Unavailable as failure:
            return _Found([], None, self._alone(failure))

    def _selected(self, repo: str, query: Mapping[str, str]) -> _Found:
        """`query` filters by the label, where Gitea can. Only then can it count."""
        listed = partial(issues_with, self._api, repo, self._label, **query)
        since, recent = self._since.get(repo), self._recent
        if since:
            total = _count(self._api, repo, state="all", **query) if query else None
            return _Found(listed(state="all", since=since.isoformat(timespec="seconds")), total)
        # Only a count can show that some were left out.
        if not recent or not query:
            nodes = listed(state="all")
            return _Found(nodes, len(nodes) if query else None)
        total, nodes = _count(self._api, repo, state="all", **query), listed(state="open")
        if total != len(nodes):
            nodes += listed(state="closed", since=recent.isoformat(timespec="seconds"))
        return _Found(nodes, total)

    def _issue(self, node: Data) -> Issue | str | None:
        """The issue, or why it cannot be read."""
        try:
            return listed_issue(self._api, self._people, node)
        except Hidden:  # Deleted since it was listed.
            return None
        except Unavailable as failure:
            return f"#{node['number']}: {self._alone(failure)}"

    def _alone(self, failure: Unavailable) -> str:
        """What went wrong with one thing, if Gitea still answers otherwise. If not, it raises."""
        if isinstance(failure, RateLimited):
            raise failure
        self._api.ask("/user")
        return failure.message


def issues_with(
    api: Api, repo: str, label: str, most: int | None = None, /, **query: object
) -> list[Data]:
    """It checks each issue's labels itself, since Gitea's filter cannot be trusted."""
    nodes = api.listing(in_repo(repo, "issues"), most, type="issues", **query)
    return list({node["number"]: node for node in nodes if named(node["labels"], label)}.values())


def open_labels(api: Api, repos: Sequence[str], label: str) -> Iterator[tuple[Ref, list[str]]]:
    listed = each(lambda repo: issues_with(api, repo, label, state="open", labels=label), repos)
    for repo, nodes in listed:
        yield from ((Ref(repo, n["number"]), [x["name"] for x in n["labels"]]) for n in nodes)


def counts_since(api: Api, repo: str, label: str, times: Sequence[datetime]) -> list[int]:
    def count(time: datetime) -> int:
        since = time.isoformat(timespec="seconds")
        return _count(api, repo, state="all", labels=label, since=since)

    return [total for _, total in each(count, times)]


def _count(api: Api, repo: str, **query: object) -> int:
    return api.ask(in_repo(repo, "issues"), type="issues", limit=1, **query).total
