"""Lists an owner's labelled issues from each repository itself, never from search."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import partial

from melange import Unavailable
from melange.protocol import Issue
from melange.transport import Page, Selection

from .api import Api, Data, Hidden, in_repo, owner_of
from .history import files_stamp
from .issues import listed_issue, takes_issues
from .labels import count_issues, filter_for, issues_with, named, owners_labels
from .people import People

_REPOS_IN_MEMORY = 8
_ISSUES_PER_PAGE = 100
_FORBIDDEN = "this login may not read its issues"
_MISSING = "it does not exist, or this login cannot see it"


class OwnerRenamed(Unavailable):
    def __init__(self, old: str, name: str) -> None:
        super().__init__(f"{old} is now named {name}.", "Change construct.org.")
        self.name = name


def owned_by(api: Api, owner: str) -> list[Data]:
    """An owner who is missing or renamed must not look like one with nothing to show."""
    if (repos := api.find_all(f"/users/{owner}/repos")) is None:
        raise Unavailable(
            f"{owner} does not exist on {api.host}, or this login cannot see it.",
            "Check construct.org.",
        )
    if repos and (name := repos[0]["owner"]["login"]).lower() != owner.lower():
        raise OwnerRenamed(owner, name)
    return repos


class Scan:
    def __init__(self, api: Api, selection: Selection) -> None:
        self._api = api
        self._selection = selection
        self._since = {repo.lower(): time for repo, time in selection.since.items()}
        self._people = People(api)

    def __iter__(self) -> Iterator[Page]:
        at, owner = self._api.ask("/user").date, self._selection.owner
        try:
            repos = {repo["full_name"].lower(): repo for repo in owned_by(self._api, owner)}
        except OwnerRenamed as renamed:
            yield Page(owner, at, renamed_to=renamed.name)
            raise
        others = sorted(self._since.keys() - repos.keys())
        for name, found in self._api.each_apart(lambda name: self._api.find(in_repo(name)), others):
            if isinstance(found, Unavailable):
                yield Page(name, at, problem=found.message)
            elif not found:
                yield Page(name, at, problem=_MISSING, missing=True)
            elif (now := found["full_name"]).lower() != name:
                yield Page(name, at, total=0, renamed_to=now, archived=found["archived"])
            else:
                repos[name] = found
        for name in self._since.keys() & repos.keys():
            if not takes_issues(repos[name]):
                yield self._page(repos[name], at)._replace(repo=name, problem="its issues are off")
        yield from self._list({n: repo for n, repo in repos.items() if takes_issues(repo)}, at)

    def _list(self, repos: Mapping[str, Data], at: datetime) -> Iterator[Page]:
        def find(name: str) -> tuple[Page, list[Data]]:
            return self._find(self._page(repos[name], at), shared[owner_of(name)])

        names = list(repos)
        shared = {owner: owners_labels(self._api, owner) for owner in set(map(owner_of, names))}
        for start in range(0, len(names), _REPOS_IN_MEMORY):
            for name, found in self._api.each_apart(find, names[start : start + _REPOS_IN_MEMORY]):
                if isinstance(found, Unavailable):
                    why = _FORBIDDEN if isinstance(found, Hidden) else found.message
                    yield self._page(repos[name], at)._replace(problem=why)
                else:
                    yield from self._pages(*found)

    def _page(self, repo: Data, at: datetime) -> Page:
        stamp = files_stamp(repo, at) if self._selection.files else ""
        return Page(repo["full_name"], at, archived=repo["archived"], files_stamp=stamp)

    def _pages(self, empty: Page, nodes: list[Data]) -> Iterator[Page]:
        """Oldest first, so that a listing that is cut short can go on from where it was."""
        if not nodes and (empty.total or empty.repo.lower() in self._since):
            yield empty
        nodes.sort(key=lambda node: node["number"])
        for start in range(0, len(nodes), _ISSUES_PER_PAGE):
            some = nodes[start : start + _ISSUES_PER_PAGE]
            read = self._api.each_apart(partial(listed_issue, self._api, self._people), some)
            failed = (f"#{n['number']}: {e.message}" for n, e in read if isinstance(e, Unavailable))
            issues = [got for _, got in read if isinstance(got, Issue)]
            yield empty._replace(issues=issues, problem=next(failed, None))

    def _find(self, page: Page, shared: list[Data]) -> tuple[Page, list[Data]]:
        """What each page of a repository tells, and the issues that are to be on them."""
        repo = page.repo.lower()
        labels = self._api.listing(in_repo(repo, "labels"))
        query = filter_for(self._selection.label, labels, shared)
        nodes, total = ([], 0) if query is None else self._selected(repo, query)
        # A name that comes to mean another label has another id.
        ids = ([x["id"] for x in named(labels + shared, name)] for name in self._selection.watched)
        stamp = ",".join(str(sorted(some)) for some in ids)
        return page._replace(total=total, label_stamp=stamp), nodes

    def _selected(self, repo: str, query: Mapping[str, str]) -> tuple[list[Data], int | None]:
        """`query` filters by the label, where Gitea can. Only then can it count."""
        listed = partial(issues_with, self._api, repo, self._selection.label, **query)
        since, recent = self._since.get(repo), self._selection.recent
        if since:
            total = count_issues(self._api, repo, **query) if query else None
            return listed(state="all", since=since), total
        # Only a count can show that some were left out.
        if not recent or not query:
            nodes = listed(state="all")
            return nodes, len(nodes) if query else None
        total, nodes = count_issues(self._api, repo, **query), listed(state="open")
        return nodes + (listed(state="closed", since=recent) if total != len(nodes) else []), total
