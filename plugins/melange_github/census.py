"""Labels and counts alone, which show where a stored copy differs at a small cost."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime

from melange.protocol import Ref

from .api import Api, Request
from .fragments import NEXT_PAGE, next_cursor, nodes

_REPOS_PER_REQUEST = 30
_COUNTS_PER_REQUEST = 60


def open_labels(api: Api, repos: Sequence[str], label: str) -> Iterator[tuple[Ref, list[str]]]:
    def ask(request: Request, page: tuple[str, str | None]) -> str:
        repo, after = page
        # A page of 100 costs a point, and of very many repositories most have few open threads.
        size = 100 if after or len(repos) <= _REPOS_PER_REQUEST else 10
        return request.in_repository(
            repo,
            f"""issues(first: {size}, after: {request.value("String", after)}, states: [OPEN],
      labels: {request.value("[String!]", [label])}) {{
    {NEXT_PAGE} nodes {{ number labels(first: 100) {{ nodes {{ name }} }} }}
  }}""",
        )

    pages: list[tuple[str, str | None]] = [(repo, None) for repo in repos]
    while pages:
        asked, pages = pages, []
        for (repo, _), answer, alias in api.read_each(asked, ask, _REPOS_PER_REQUEST):
            # What is left out here is then asked for by its number.
            issues = (answer.data.get(alias) or {}).get("issues")
            for node in nodes(issues):
                yield Ref(repo, node["number"]), [each["name"] for each in nodes(node["labels"])]
            if issues and (after := next_cursor(issues)):
                pages.append((repo, after))


def counts_since(api: Api, repo: str, label: str, times: Sequence[datetime]) -> list[int]:
    def ask(request: Request, time: datetime) -> str:
        filters = request.value("IssueFilters", {"labels": [label], "since": time.isoformat()})
        return request.in_repository(
            repo, f"issues(first: 1, filterBy: {filters}) {{ totalCount }}"
        )

    answers = api.read_each(times, ask, _COUNTS_PER_REQUEST)
    found = (answer.found(alias) for _, answer, alias in answers)
    return [each["issues"]["totalCount"] if each else 0 for each in found]
