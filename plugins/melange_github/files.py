"""An owner's repositories, and what they hold on their default branches."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from melange import NotFound

from .api import Api, Request
from .fragments import NEXT_PAGE, next_cursor, nodes

_FILES_PER_REQUEST = 50


def repositories(api: Api, owner: str | None) -> Iterator[str]:
    """With no owner, those in which the login has a role."""

    def ask(request: Request) -> str:
        whose = f"repositoryOwner(login: {request.value('String!', owner)})" if owner else "viewer"
        ties = "OWNER" if owner else "OWNER, COLLABORATOR, ORGANIZATION_MEMBER"
        return request.add(
            f"""{whose} {{
  repositories(first: 100, after: {request.value("String", after)}, ownerAffiliations: [{ties}],
      orderBy: {{field: CREATED_AT, direction: ASC}}) {{
    {NEXT_PAGE} nodes {{ nameWithOwner isArchived }}
  }}
}}"""
        )

    after: str | None = None
    while True:
        answer, alias = api.read_one(ask)
        # A repository that the token may not read is a null node, beside an error.
        if not (found := answer.data.get(alias) or answer.found(alias)):
            raise NotFound(f"GitHub knows no {owner}.")
        page = found["repositories"]
        yield from (node["nameWithOwner"] for node in nodes(page) if not node["isArchived"])
        if not (after := next_cursor(page)):
            return


def forked_from(api: Api, repo: str) -> str | None:
    answer, alias = api.read_one(lambda ask: ask.in_repository(repo, "parent { nameWithOwner }"))
    parent = (answer.data.get(alias) or {}).get("parent")
    return parent["nameWithOwner"] if parent else None


def files(api: Api, wanted: Collection[tuple[str, str]]) -> dict[tuple[str, str], str]:
    texts = {}
    for place, answer, alias in api.read_each(list(wanted), _ask, _FILES_PER_REQUEST):
        blob = (answer.found(alias) or {}).get("object") or {}
        if blob.get("text") is not None and not blob["isTruncated"]:
            texts[place] = blob["text"]
    return texts


def _ask(request: Request, place: tuple[str, str]) -> str:
    repo, path = place
    expression = request.value("String", f"HEAD:{path}")
    blob = "... on Blob { text isTruncated }"
    return request.in_repository(repo, f"object(expression: {expression}) {{ {blob} }}")
