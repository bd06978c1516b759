"""What is asked of an issue, and the record that the answer becomes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from melange.http import read_time
from melange.protocol import Activity, Author, Comment, Issue, Ref

from .query import LABELS, Data, label_names, nodes

AUTHOR = "author { __typename login } authorAssociation"
_EDIT = "lastEditedAt editor { login }"
#: How the aliases start under which a scan asks for files.
FILE_STAMP = "fileStamp"

_DEED = "createdAt actor { __typename login }"
_TYPES = """ISSUE_COMMENT, LABELED_EVENT, UNLABELED_EVENT, CLOSED_EVENT, REOPENED_EVENT,
      ASSIGNED_EVENT, UNASSIGNED_EVENT"""
_ENTRIES = f"""__typename
      ... on IssueComment {{
        id body createdAt isMinimized createdViaEmail {_EDIT} {AUTHOR}
      }}
      ... on LabeledEvent {{ {_DEED} label {{ name }} }}
      ... on UnlabeledEvent {{ {_DEED} label {{ name }} }}
      ... on ClosedEvent {{ {_DEED} stateReason closer {{ __typename }} }}
      ... on ReopenedEvent {{ {_DEED} }}
      ... on AssignedEvent {{ {_DEED} assignee {{ ... on Actor {{ login }} }} }}
      ... on UnassignedEvent {{ {_DEED} assignee {{ ... on Actor {{ login }} }} }}
"""
_MENTION = """... on CrossReferencedEvent {
        source { ... on Issue { number closed repository { nameWithOwner } } }
      }"""


def timeline(page: str, *, mentions: bool) -> str:
    """One connection holds it all, so there is one order and one price.

    Mentions share its pages, and an issue may have thousands.
    """
    types = f"{_TYPES}, CROSS_REFERENCED_EVENT" if mentions else _TYPES
    return f"""timelineItems({page}, itemTypes: [{types}]) {{
    pageInfo {{ hasPreviousPage startCursor }} nodes {{ {_ENTRIES} {_MENTION * mentions} }}
  }}"""


_KINDS: dict[str, Any] = {
    "LabeledEvent": "labelled",
    "UnlabeledEvent": "unlabelled",
    "ClosedEvent": "closed",
    "ReopenedEvent": "reopened",
    "AssignedEvent": "assigned",
    "UnassignedEvent": "unassigned",
}
_POINTERS = ("closer", "source", "label", "assignee")
# A deleted account is null.
_GHOST = {"login": "ghost", "__typename": "User"}

# GitHub prices a query by its connections and not by their sizes, so each asks for a full page.
_POST = f"id number url title body locked createdAt updatedAt closedAt {_EDIT} {AUTHOR} {LABELS}"
_PLAIN, _MENTIONED = (f"{_POST} {timeline('last: 100', mentions=each)}" for each in (False, True))
_FRAGMENTS = {
    "WholeIssue": f"on Issue {{ {_PLAIN} state stateReason }}",
    "MentionedIssue": f"on Issue {{ {_MENTIONED} state stateReason }}",
    # Its `state` is of another type than an issue's, so the two cannot share a name.
    "PullAsIssue": f"on PullRequest {{ {_PLAIN} pullState: state }}",
    "MentionedPull": f"on PullRequest {{ {_MENTIONED} pullState: state }}",
    "PullSummary": f"""on PullRequest {{
  number url title body state isDraft createdAt updatedAt mergedAt headRefOid baseRefName
  repository {{ defaultBranchRef {{ name }} }} {AUTHOR} {LABELS}
  approvals: reviews(first: 1, states: [APPROVED]) {{ totalCount }}
}}""",
    "PullCloses": """on PullRequest {
  closingIssuesReferences(first: 100) { nodes { number repository { nameWithOwner } } }
}""",
}


def with_fragments(query: str) -> str:
    """GitHub refuses a query that defines a fragment and does not use it."""
    for name, text in _FRAGMENTS.items():
        if f"...{name}" in query:
            query += f"\nfragment {name} {text}"
    return query


def ref_of(node: Data) -> Ref:
    """An address has the repository's present name, and ends as `OWNER/NAME/issues/7`."""
    return Ref("/".join(node["url"].split("/")[-4:-2]), node["number"])


def read_issue(node: Data) -> Issue:
    closed = (node.get("pullState") or node["state"]) != "OPEN"
    author, items = read_author(node), nodes(node["timelineItems"])
    sources = filter(None, (item.get("source") for item in items))
    mentions = (Ref(s["repository"]["nameWithOwner"], s["number"]) for s in sources if s["closed"])
    return Issue(
        ref=ref_of(node),
        id=node["id"],
        url=node["url"],
        title=node["title"],
        body=node["body"] or "",
        author=author,
        labels=label_names(node),
        created_at=read_time(node["createdAt"]),
        updated_at=read_time(node["updatedAt"]),
        closed_at=read_time(node["closedAt"] or node["updatedAt"]) if closed else None,
        state_reason=_reason(node),
        locked=node["locked"],
        timeline=tuple(_timeline(items, author)),
        mentioned_by=tuple(dict.fromkeys(mentions)),
        authors_body=node.get("authorsBody"),
    )


def is_beside_the_point(error: Data) -> bool:
    """Whether it is only about a file's stamp or what a timeline points to, which may be hidden."""
    path = error.get("path") or ()
    if path and str(path[-1]).startswith(FILE_STAMP):
        return True
    return "timelineItems" in path and any(key in path for key in _POINTERS)


def _timeline(items: list[Data], opener: Author) -> Iterator[Comment | Activity]:
    for item in items:
        if item["__typename"] == "IssueComment":
            yield _comment(item)
        # A deleted label is null.
        elif (kind := _KINDS.get(item["__typename"])) and item.get("label", True):
            yield Activity(
                kind,
                _actor(item["actor"], opener),
                read_time(item["createdAt"]),
                label=item["label"]["name"] if "label" in item else "",
                reason=_reason(item),
                by_merge=(item.get("closer") or {}).get("__typename") in ("PullRequest", "Commit"),
                assignee=(item["assignee"] or _GHOST)["login"] if "assignee" in item else "",
            )


def _actor(actor: Data | None, opener: Author) -> Author | None:
    """An event has no association, but only its opener needs no rights to change an issue."""
    if not actor:
        return None
    login, bot = actor["login"], actor["__typename"] == "Bot"
    return opener if (login, bot) == (opener.login, opener.bot) else Author(login, not bot, bot)


def _reason(node: Data) -> Any:
    return node["stateReason"].lower() if node.get("stateReason") else None


def _comment(node: Data) -> Comment:
    return Comment(
        read_author(node),
        node["body"],
        read_time(node["createdAt"]),
        hidden=node["isMinimized"],
        by_email=node["createdViaEmail"],
        edited=node["lastEditedAt"] is not None,
        authors_body=node.get("authorsBody"),
    )


def read_author(node: Data) -> Author:
    author = node["author"] or _GHOST
    member = node["authorAssociation"] in ("OWNER", "MEMBER", "COLLABORATOR")
    return Author(author["login"], member, bot=author["__typename"] == "Bot")
