"""GitHub as a transport, over either wire.

A read from the store needs only the forge's name, so what makes requests is loaded by the first.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from melange import NotFound
from melange.http import parses_replies
from melange.protocol import MELANGE, Ref
from melange.transport import Limits, Page, Role, Selection, Snapshot, Transport, Version, Written

from .query import (
    LABELS,
    NEXT_PAGE,
    Data,
    Field,
    Ids,
    in_repository,
    label_names,
    next_cursor,
    nodes,
)
from .wire import Wire

if TYPE_CHECKING:
    from melange.protocol import Issue
    from melange.steps import Step
    from melange.transport import PullRequests

    from .api import Api

# How many of each go in one request.
_NEWEST, _OPEN_ISSUES, _REPOS, _COUNTS, _FILES = 25, 50, 30, 60, 50

_OPEN_LABELS = f"""issues(first: $size, after: $after, states: [OPEN], labels: $labels) {{
    {NEXT_PAGE} nodes {{ number {LABELS} }} }}"""
_COUNT = "issues(first: 1, filterBy: $filters) { totalCount }"
_FILE = "object(expression: $head) { ... on Blob { text isTruncated } }"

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
        self._ids = Ids()

    @cached_property
    def api(self) -> Api:
        from .api import Api

        return Api(self._wire)

    @cached_property
    def pull_requests(self) -> PullRequests:  # type: ignore[override]
        from .pulls import Pulls

        return Pulls(self.api, self._ids, self.forge)

    def look(self, repos: Collection[str] = (), issues: Collection[Ref] = ()) -> Snapshot:
        return self.look_with(repos, issues)

    def look_with(
        self,
        repos: Collection[str],
        issues: Collection[Ref],
        *,
        files: Collection[_Place] = (),
        mentions: bool = True,
    ) -> Snapshot:
        from .look import look

        return look(self.api, self._ids, repos, issues, files, mentions)

    def scan(self, selection: Selection) -> Iterator[Page]:
        from .scan import Scan

        return iter(Scan(self.api, selection))

    def write(self, steps: Sequence[Step]) -> Sequence[Written]:
        from .write import Mutator

        return Mutator(self.api, self._ids).write(steps)

    def newest(self, repo: str, since: datetime) -> Iterator[Issue]:
        field = in_repository(repo, _issue_page(), size=_NEWEST)
        issues = self._issues(self.api.listing(field, "issues"))
        # `since` comes from a `Date` header, which a proxy with a wrong clock may have set.
        first_page = list(islice(issues, _NEWEST))
        yield from first_page
        if first_page and first_page[-1].created_at >= since:
            yield from takewhile(lambda issue: issue.created_at >= since, issues)

    def open_issues(self, repo: str, label: str) -> Iterator[Issue]:
        page = _issue_page("states: [OPEN], labels: $labels,")
        field = in_repository(repo, page, size=_OPEN_ISSUES, labels=[label])
        return self._issues(self.api.listing(field, "issues"))

    def _issues(self, listed: Iterable[Data]) -> Iterator[Issue]:
        from .look import conversation

        return (conversation(self.api, node) for node in listed)

    def containing(
        self, repos: Sequence[str], text: str, labels: Sequence[str], lately: Sequence[str] = ()
    ) -> Sequence[Issue]:
        from .look import is_edited_by_another

        # Several labels mean any of them, but none means every issue.
        wanted: Data = {"open": [MELANGE, *labels], "closed": list(labels), "newest": list(lately)}
        states = {"open": "OPEN", "closed": "CLOSED", "newest": "OPEN, CLOSED"}
        pages = {
            key: f"{key}: {_issue_page(f'labels: ${key}, states: [{states[key]}],')}"
            for key in wanted
            if wanted[key]
        }
        # The listings all start in one request.
        fields = {repo: in_repository(repo, " ".join(pages.values()), **wanted) for repo in repos}
        found = {}
        for repo, answer in self.api.read_each(fields, len(fields)):
            if repo != repos[0] and not answer.found():
                continue
            first = None if answer.errors else answer.value
            for key, page in pages.items():
                listed = self.api.listing(in_repository(repo, page, **wanted), key, first=first)
                for node in islice(listed, 100 if key == "newest" else None):
                    if text in (node["body"] or "") or is_edited_by_another(node):
                        found[repo, node["number"]] = node
        return [issue for issue in self._issues(found.values()) if text in issue.own_body]

    def open_labels(self, repos: Sequence[str], label: str) -> Iterator[tuple[Ref, Sequence[str]]]:
        # A page of 100 costs a point, and of very many repositories most have few open threads.
        size = 100 if len(repos) <= _REPOS else 10
        pages = {r: in_repository(r, _OPEN_LABELS, size=size, labels=[label]) for r in repos}
        while asked := pages:
            pages = {}
            for repo, answer in self.api.read_each(asked, _REPOS):
                # What is left out here is then asked for by its number.
                issues = (answer.value or {}).get("issues")
                yield from ((Ref(repo, n["number"]), label_names(n)) for n in nodes(issues))
                if issues and (after := next_cursor(issues)):
                    pages[repo] = asked[repo].but(size=100, after=after)

    def counts_since(self, repo: str, label: str, times: Sequence[datetime]) -> Sequence[int]:
        filters = ({"labels": [label], "since": time.isoformat()} for time in times)
        fields = dict(enumerate(in_repository(repo, _COUNT, filters=each) for each in filters))
        found = (answer.found() for _, answer in self.api.read_each(fields, _COUNTS))
        return [each["issues"]["totalCount"] if each else 0 for each in found]

    def roles(self, people: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], Role]:
        from .roles import roles

        return roles(self.api, people)

    def repositories(self, owner: str) -> Sequence[str]:
        return list(self._repositories("repositoryOwner(login: $login)", "OWNER", owner))

    def joined(self) -> Sequence[str]:
        return list(self._repositories("viewer", "OWNER, COLLABORATOR, ORGANIZATION_MEMBER"))

    def _repositories(self, whose: str, ties: str, owner: str = "") -> Iterator[str]:
        text = f"""{whose} {{ repositories(first: $size, after: $after,
    ownerAffiliations: [{ties}], orderBy: {{field: CREATED_AT, direction: ASC}}) {{
  {NEXT_PAGE} nodes {{ nameWithOwner isArchived }}
}} }}"""
        after = None
        while True:
            answer = self.api.read_one(Field(text, login=owner, after=after))
            # A repository that the token may not read is a null node, beside an error.
            if not (found := answer.value or answer.found()):
                raise NotFound(f"GitHub knows no {owner}.")
            page = found["repositories"]
            yield from (node["nameWithOwner"] for node in nodes(page) if not node["isArchived"])
            if not (after := next_cursor(page)):
                return

    def forked_from(self, repo: str) -> str | None:
        found = self.api.read_one(in_repository(repo, "parent { nameWithOwner }")).value
        return found["parent"]["nameWithOwner"] if found and found["parent"] else None

    def files(self, wanted: Collection[_Place]) -> Mapping[_Place, str]:
        fields = {(r, path): in_repository(r, _FILE, head=f"HEAD:{path}") for r, path in wanted}
        texts = {}
        for place, answer in self.api.read_each(fields, _FILES):
            blob = answer.found().get("object") or {}
            if blob.get("text") is not None and not blob["isTruncated"]:
                texts[place] = blob["text"]
        return texts

    def versions(self, wanted: Mapping[_Place, Sequence[Version]]) -> dict[_Place, list[Version]]:
        from .history import versions

        return versions(self.api, wanted)

    def get_ready(self) -> None:
        self._wire.get_ready()

    def close(self) -> None:
        self._wire.close()


def _issue_page(only: str = "") -> str:
    return f"""issues(first: $size, after: $after, {only}
    orderBy: {{field: CREATED_AT, direction: DESC}}) {{ {NEXT_PAGE} nodes {{ ...WholeIssue }} }}"""
