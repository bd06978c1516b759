"""GitHub as a transport, over either wire."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

from melange import NotFound
from melange.http import parses_replies
from melange.protocol import MELANGE, Issue, Ref
from melange.transport import Limits, Page, Role, Selection, Snapshot, Transport, Version, Written

from . import history, roles
from .api import Api, Request
from .fragments import LABELS, NEXT_PAGE, Data, label_names, next_cursor, nodes
from .look import Looker, conversation, is_edited_by_another
from .scan import Scan
from .wire import Wire

if TYPE_CHECKING:
    from melange.steps import Step
    from melange.transport import PullRequests

# How many of each go in one request.
_NEWEST, _OPEN_ISSUES, _REPOS, _COUNTS, _FILES = 25, 50, 30, 60, 50

_OPEN_LABELS = f"""issues(first: $size, after: $after, states: [OPEN], labels: $labels) {{
    {NEXT_PAGE} nodes {{ number {LABELS} }} }}"""
_COUNT = "issues(first: 1, filterBy: $filters) { totalCount }"
_FILE = "object(expression: $expression) { ... on Blob { text isTruncated } }"

_Place = tuple[str, str]


@parses_replies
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
        self.api = Api(wire)
        self._looker = Looker(self.api)

    @cached_property
    def pull_requests(self) -> PullRequests:  # type: ignore[override]
        from .pulls import Pulls

        return Pulls(self.api, self._looker, self.forge)

    def look(self, repos: Collection[str] = (), issues: Collection[Ref] = ()) -> Snapshot:
        return self._looker.look(repos, issues, mentions=True)

    def look_with(
        self,
        repos: Collection[str],
        issues: Collection[Ref],
        *,
        files: Collection[_Place] = (),
        mentions: bool = True,
    ) -> Snapshot:
        return self._looker.look(repos, issues, files, mentions)

    def scan(self, selection: Selection) -> Iterator[Page]:
        return iter(Scan(self.api, self._looker, selection))

    def write(self, steps: Sequence[Step]) -> Sequence[Written]:
        from .write import Mutator

        return Mutator(self.api, self._looker, lambda: self.pull_requests).write(steps)

    def newest(self, repo: str, since: datetime) -> Iterator[Issue]:
        issues = self._issues(repo, _issue_page(), size=_NEWEST)
        # `since` comes from a `Date` header, which a proxy with a wrong clock may have set.
        first_page = list(islice(issues, _NEWEST))
        yield from first_page
        if first_page and first_page[-1].created_at >= since:
            yield from takewhile(lambda issue: issue.created_at >= since, issues)

    def open_issues(self, repo: str, label: str) -> Iterator[Issue]:
        field = _issue_page("states: [OPEN], labels: $labels,")
        return self._issues(repo, field, size=_OPEN_ISSUES, labels=[label])

    def _issues(self, repo: str, field: str, **values: Any) -> Iterator[Issue]:
        listed = self.api.listing(repo, field, "issues", **values)
        return (conversation(self.api, node) for node in listed)

    def containing(
        self, repos: Sequence[str], text: str, labels: Sequence[str], lately: Sequence[str] = ()
    ) -> Sequence[Issue]:
        # Several labels mean any of them, but none means every issue.
        wanted: Data = {"open": [MELANGE, *labels], "closed": list(labels), "newest": list(lately)}
        states = {"open": "OPEN", "closed": "CLOSED", "newest": "OPEN, CLOSED"}
        fields = {
            key: f"{key}: {_issue_page(f'labels: ${key}, states: [{states[key]}],')}"
            for key in wanted
            if wanted[key]
        }

        def ask(request: Request, size: int) -> list[str]:
            listings = " ".join(fields.values())
            return [request.in_repository(repo, listings, size=size, **wanted) for repo in repos]

        # The listings all start in one request.
        (answer, aliases), found = self.api.read_some(ask, 100), {}
        for repo, alias in zip(repos, aliases, strict=True):
            if repo != repos[0] and not answer.found(alias):
                continue
            first = None if answer.errors_at(alias) else answer.data[alias]
            for key, field in fields.items():
                listed = self.api.listing(repo, field, key, first=first, **wanted)
                for node in islice(listed, 100 if key == "newest" else None):
                    if text in (node["body"] or "") or is_edited_by_another(node):
                        found[repo, node["number"]] = node
        issues = (conversation(self.api, node) for node in found.values())
        return [issue for issue in issues if text in issue.own_body]

    def open_labels(self, repos: Sequence[str], label: str) -> Iterator[tuple[Ref, Sequence[str]]]:
        def ask(request: Request, page: tuple[str, str | None]) -> str:
            repo, after = page
            # A page of 100 costs a point, and of very many repositories most have few open threads.
            size = 100 if after or len(repos) <= _REPOS else 10
            return request.in_repository(repo, _OPEN_LABELS, size=size, after=after, labels=[label])

        pages: list[tuple[str, str | None]] = [(repo, None) for repo in repos]
        while pages:
            asked, pages = pages, []
            for (repo, _), answer, alias in self.api.read_each(asked, ask, _REPOS):
                # What is left out here is then asked for by its number.
                issues = (answer.data.get(alias) or {}).get("issues")
                yield from ((Ref(repo, n["number"]), label_names(n)) for n in nodes(issues))
                if issues and (after := next_cursor(issues)):
                    pages.append((repo, after))

    def counts_since(self, repo: str, label: str, times: Sequence[datetime]) -> Sequence[int]:
        def ask(request: Request, time: datetime) -> str:
            filters = {"labels": [label], "since": time.isoformat()}
            return request.in_repository(repo, _COUNT, filters=filters)

        found = (
            answer.found(alias) for _, answer, alias in self.api.read_each(times, ask, _COUNTS)
        )
        return [each["issues"]["totalCount"] if each else 0 for each in found]

    def roles(self, people: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], Role]:
        return roles.roles(self.api, people)

    def repositories(self, owner: str) -> Sequence[str]:
        return list(self._repositories("repositoryOwner(login: $login)", "OWNER", owner))

    def joined(self) -> Sequence[str]:
        return list(self._repositories("viewer", "OWNER, COLLABORATOR, ORGANIZATION_MEMBER"))

    def _repositories(self, whose: str, ties: str, owner: str = "") -> Iterator[str]:
        def ask(request: Request, size: int) -> str:
            return request.add(field, size=size, login=owner, after=after)

        field = f"""{whose} {{ repositories(first: $size, after: $after,
    ownerAffiliations: [{ties}], orderBy: {{field: CREATED_AT, direction: ASC}}) {{
  {NEXT_PAGE} nodes {{ nameWithOwner isArchived }}
}} }}"""
        after: str | None = None
        while True:
            answer, alias = self.api.read_some(ask, 100)
            # A repository that the token may not read is a null node, beside an error.
            if not (found := answer.data.get(alias) or answer.found(alias)):
                raise NotFound(f"GitHub knows no {owner}.")
            page = found["repositories"]
            yield from (node["nameWithOwner"] for node in nodes(page) if not node["isArchived"])
            if not (after := next_cursor(page)):
                return

    def forked_from(self, repo: str) -> str | None:
        field = "parent { nameWithOwner }"
        answer, alias = self.api.read_some(lambda request, _: request.in_repository(repo, field), 1)
        parent = (answer.data.get(alias) or {}).get("parent")
        return parent["nameWithOwner"] if parent else None

    def files(self, wanted: Collection[_Place]) -> Mapping[_Place, str]:
        def ask(request: Request, place: _Place) -> str:
            return request.in_repository(place[0], _FILE, expression=f"HEAD:{place[1]}")

        texts = {}
        for place, answer, alias in self.api.read_each(list(wanted), ask, _FILES):
            blob = (answer.found(alias) or {}).get("object") or {}
            if blob.get("text") is not None and not blob["isTruncated"]:
                texts[place] = blob["text"]
        return texts

    def versions(self, wanted: Mapping[_Place, Sequence[Version]]) -> dict[_Place, list[Version]]:
        return history.versions(self.api, wanted)

    def get_ready(self) -> None:
        self._wire.get_ready()

    def close(self) -> None:
        self._wire.close()


def _issue_page(only: str = "") -> str:
    return f"""issues(first: $size, after: $after, {only}
    orderBy: {{field: CREATED_AT, direction: DESC}}) {{ {NEXT_PAGE} nodes {{ ...WholeIssue }} }}"""
