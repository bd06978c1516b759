"""A repository's issues that have any of several labels, read only as far as they are wanted."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from heapq import merge

from melange.protocol import Issue

from .api import Api, Data, Hidden, in_repo
from .issues import listed_issue
from .labels import Labels, filter_for, named
from .people import People, owner_of


def labelled(api: Api, repo: str, names: Sequence[str]) -> Iterator[Issue]:
    """Gitea's filter wants all of its labels at once, so each has a listing of its own."""
    labels, people, seen = Labels(api), People(api), set()
    held = labels.of_repo(repo), labels.of_owner(owner_of(repo))
    queries = [query for name in names if (query := filter_for(name, *held)) is not None]
    listings = [_newest_first(api, repo, query) for query in (queries if all(queries) else [{}])]
    for node in merge(*listings, key=lambda node: -node["number"]):
        if node["number"] not in seen and any(named(node["labels"], name) for name in names):
            seen.add(node["number"])
            with suppress(Hidden):  # Deleted since it was listed.
                yield listed_issue(api, people, node)


def _newest_first(api: Api, repo: str, query: Mapping[str, str]) -> Iterator[Data]:
    """Pages are offsets. If the list shrinks, it starts again: a repeat is better than a gap."""
    total = 0
    for page in api.pages(in_repo(repo, "issues"), type="issues", state="all", **query):
        if page.total < total:
            yield from _newest_first(api, repo, query)
            return
        total = page.total
        yield from page.data
