"""What a comment said before someone other than its author edited it."""

from __future__ import annotations

from .api import Api, Data, Request
from .fragments import nodes

# Each may have 100 revisions, which is all that GitHub keeps.
_COMMENTS_PER_REQUEST = 20


def add_authors_bodies(api: Api, timeline: list[Data]) -> None:
    """Set `authorsBody` in each such comment. They are rare, so no listing asks for revisions."""
    edited = [item for item in timeline if item.get("lastEditedAt") and not item["isMinimized"]]
    by_others = [comment for comment in edited if not _is_by_author(comment, comment)]
    for comment, answer, alias in api.read_each(by_others, _ask, _COMMENTS_PER_REQUEST):
        revisions = nodes((answer.found(alias) or {}).get("userContentEdits"))
        own = [revision for revision in revisions if _is_by_author(revision, comment)]
        last = max(own, key=lambda revision: revision["editedAt"], default=None)
        # The first revision is the comment as it was posted, and a `diff` is a whole text.
        if last and not last["deletedAt"]:
            comment["authorsBody"] = last["diff"]


def _is_by_author(edit: Data, comment: Data) -> bool:
    """A deleted account is null."""
    return (edit["editor"] or {}).get("login") == (comment["author"] or {}).get("login")


def _ask(request: Request, comment: Data) -> str:
    revisions = (
        "userContentEdits(first: 100) { nodes { editedAt deletedAt diff editor { login } } }"
    )
    named = request.value("ID!", comment["id"])
    return request.add(f"node(id: {named}) {{ ... on IssueComment {{ {revisions} }} }}")
