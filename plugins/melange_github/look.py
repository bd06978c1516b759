"""Reads named repositories and issues, and remembers the ids that writes need."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice, starmap, takewhile

from melange import RateLimited, Unavailable
from melange.protocol import Issue, Ref
from melange.transport import Repository, Snapshot

from .api import Answer, Api, Data, Request
from .edits import add_authors_bodies
from .fragments import NEXT_PAGE, next_cursor, nodes, read_issue, timeline
from .history import History
from .roles import role_named

_ITEMS_PER_REQUEST = 60
_NEWEST_PER_PAGE = 25
_COMMITS = 200
_LABEL_PAGE = f"{{ {NEXT_PAGE} nodes {{ id name }} }}"
_ISSUE_PAGE = f"{{ {NEXT_PAGE} nodes {{ ...WholeIssue }} }}"
# The size of a field's outermost page.
_SIZE = re.compile(r"(?:(?<=first: )|(?<=last: ))\d+")
_NEWEST_FIRST = "orderBy: {field: CREATED_AT, direction: DESC}"


class Looker:
    def __init__(self, api: Api) -> None:
        self._api = api
        self.ids: dict[str | Ref, str] = {}
        #: By lower-cased repository, then by lower-cased name.
        self.label_ids: dict[str, dict[str, str]] = {}

    def look(
        self,
        repos: Collection[str],
        issues: Collection[Ref],
        files: Collection[tuple[str, str]] = (),
        mentions: bool = False,
    ) -> Snapshot:
        def ask(request: Request, item: str | Ref | History | None) -> str:
            if isinstance(item, History):
                return item.ask(request, min(100, _COMMITS // len(histories)))
            return _ask(request, item, mentions)

        items: list[str | Ref | History | None] = [None, *{r.lower() for r in repos}, *set(issues)]
        # Files only fill the room that the last request has left.
        histories = [History(place, ()) for place in files][: -len(items) % _ITEMS_PER_REQUEST]
        answers = self._api.read_each([*items, *histories], ask, _ITEMS_PER_REQUEST)
        _, first, alias = next(answers)
        if not (viewer := first.found(alias)):
            raise Unavailable("GitHub did not say who is signed in.")
        found_repos: dict[str, Repository] = {}
        problems: dict[str | Ref, str] = {}
        about_issues = []
        for item, answer, alias in answers:
            if isinstance(item, History):
                with suppress(Unavailable):
                    item.read(answer, alias)
            elif not isinstance(item, str):
                about_issues += [(item, answer, alias)] if item else []
            elif node := answer.found(alias):
                found_repos[item] = self._repository(item, node)
            elif refusal := _refusal(answer, alias):
                problems[item] = refusal
        found, pulls = self._issues(about_issues, problems, mentions)
        versions = {h.place: h.versions() for h in histories if h.whole and not h.hidden}
        return Snapshot(viewer["login"], first.at, found_repos, found, pulls, problems, versions)

    def _issues(
        self,
        answers: Iterable[tuple[Ref, Answer, str]],
        problems: dict[str | Ref, str],
        mentions: bool,
    ) -> tuple[dict[Ref, Issue], dict[Ref, Issue]]:
        """The issues and the pull requests. One that GitHub fails on hides no other."""
        issues: dict[Ref, Issue] = {}
        pulls: dict[Ref, Issue] = {}
        failure = None
        for ref, answer, alias in answers:
            try:
                if (node := answer.found(alias)) and (post := node["issue"]):
                    found = pulls if "pullState" in post else issues
                    found[ref] = self.conversation(node["nameWithOwner"], post, mentions)
                    self.ids[ref] = post["id"]
                elif refusal := _refusal(answer, alias):
                    problems[ref] = refusal
            except RateLimited:
                raise
            except Unavailable as error:
                failure, problems[ref] = error, error.message.rstrip(".")
        if failure and not issues and not pulls:
            raise failure
        return issues, pulls

    def newest(self, repo: str, since: datetime) -> Iterator[Issue]:
        field = f"issues(first: {_NEWEST_PER_PAGE}, after: %s, {_NEWEST_FIRST}) {_ISSUE_PAGE}"
        issues = starmap(self.conversation, self.listing(repo, field, "issues"))
        # `since` comes from a `Date` header, which a proxy with a wrong clock may have set.
        first_page = list(islice(issues, _NEWEST_PER_PAGE))
        yield from first_page
        if first_page and first_page[-1].created_at >= since:
            yield from takewhile(lambda issue: issue.created_at >= since, issues)

    def open_issues(self, repo: str, label: str) -> Iterator[Issue]:
        only = "states: [OPEN], labels: %s"
        field = f"issues(first: 50, after: %s, {only}, {_NEWEST_FIRST}) {_ISSUE_PAGE}"
        listed = self.listing(repo, field, "issues", ("[String!]", [label]))
        return starmap(self.conversation, listed)

    def containing(
        self, repo: str, text: str, labels: Sequence[str], lately: Sequence[str]
    ) -> list[Issue]:
        """Both listings start in one request."""

        def ask(request: Request, size: int) -> str:
            listings = (
                f"""{key}: issues(first: {size}, after: {request.value("String", after)},
      labels: {request.value("[String!]", wanted[key])}, {_NEWEST_FIRST}) {_ISSUE_PAGE}"""
                for key, after in cursors.items()
            )
            return request.in_repository(repo, " ".join(listings))

        wanted, left = {"every": list(labels), "newest": list(lately)}, 100
        found: dict[int, Data] = {}
        # Several labels mean any of them, but none means every issue.
        cursors: dict[str, str | None] = {key: None for key in wanted if wanted[key]}
        while cursors:
            page = self._read(repo, ask, 100)
            listed = (node for key in cursors for node in nodes(page[key]))
            found |= {node["number"]: node for node in listed if text in (node["body"] or "")}
            left -= len(nodes(page.get("newest")))
            unfinished = (key for key in cursors if key == "every" or left > 0)
            cursors = {key: after for key in unfinished if (after := next_cursor(page[key]))}
        return [self.conversation(page["nameWithOwner"], node) for node in found.values()]

    def _repository(self, repo: str, node: Data) -> Repository:
        labels, page = nodes(node["labels"]), node["labels"]
        while page and (after := next_cursor(page)):
            page = self.page(repo, f"labels(first: 100, after: %s) {_LABEL_PAGE}", after)["labels"]
            labels += nodes(page)
        self.ids[repo] = node["id"]
        self.label_ids[repo] = {label["name"].lower(): label["id"] for label in labels}
        return Repository(
            node["nameWithOwner"],
            frozenset(label["name"] for label in labels),
            role_named(node["viewerPermission"]),
            takes_issues=node["hasIssuesEnabled"] and not node["isArchived"],
            visibility=node["visibility"].lower(),
        )

    def conversation(self, repo: str, node: Data, mentions: bool = False) -> Issue:
        """An issue or a pull request, with what the first page of its timeline left out."""
        page, kind = node["timelineItems"], "pullRequest" if "pullState" in node else "issue"
        field = f"{kind}(number: {node['number']:d}) {{ {timeline(mentions=mentions)} }}"
        while page["pageInfo"]["hasPreviousPage"]:
            page = self.page(repo, field, page["pageInfo"]["startCursor"])[kind]["timelineItems"]
            node["timelineItems"]["nodes"][:0] = page["nodes"]
        add_authors_bodies(self._api, nodes(node["timelineItems"]))
        return read_issue(repo, node)

    def listing(
        self, repo: str, field: str, key: str, *values: tuple[str, object]
    ) -> Iterator[tuple[str, Data]]:
        """Each node of a repository's connection, after the repository's present name."""
        after = None
        while True:
            page = self.page(repo, field, after, *values)
            yield from ((page["nameWithOwner"], node) for node in nodes(page[key]))
            if not (after := next_cursor(page[key])):
                return

    def page(self, repo: str, field: str, cursor: str | None, *values: tuple[str, object]) -> Data:
        """One page of a field, whose `%s`s take the cursor and then each typed value."""

        def ask(request: Request, size: int) -> str:
            variables = tuple(request.value(*each) for each in (("String", cursor), *values))
            return request.in_repository(repo, _SIZE.sub(str(size), field, count=1) % variables)

        return self._read(repo, ask, int(_SIZE.findall(field)[0]))

    def _read(self, repo: str, ask: Callable[[Request, int], str], size: int) -> Data:
        answer, alias = self._api.read_some(ask, size)
        if (error := answer.error_at(alias)) or not answer.data.get(alias):
            raise Unavailable(f"Could not read {repo}: {(error or {}).get('message', 'not found')}")
        return dict(answer.data[alias])


def _refusal(answer: Answer, alias: str) -> str | None:
    """GitHub's words, if it says that something is forbidden rather than missing."""
    errors = (error for error in answer.errors_at(alias) if error.get("type") == "FORBIDDEN")
    return next((str(error.get("message")).rstrip(".") for error in errors), None)


def _ask(request: Request, item: str | Ref | None, mentions: bool) -> str:
    if item is None:
        return request.add("viewer { login }")
    if isinstance(item, Ref):
        number = request.value("Int!", item.number)
        either = (
            "...MentionedIssue ...MentionedPull" if mentions else "...WholeIssue ...PullAsIssue"
        )
        field = f"issue: issueOrPullRequest(number: {number}) {{ {either} }}"
        return request.in_repository(item.repo, field)
    facts = "id visibility viewerPermission isArchived hasIssuesEnabled"
    return request.in_repository(item, f"{facts} labels(first: 100) {_LABEL_PAGE}")
