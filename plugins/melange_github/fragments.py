"""What is asked of an issue, and the record that the answer becomes."""

from __future__ import annotations

from typing import Any

from melange.http import read_time
from melange.protocol import Author, Comment, Issue, Ref

AUTHOR = "author { __typename login } authorAssociation"
NEXT_PAGE = "pageInfo { hasNextPage endCursor }"

# GitHub prices a query by its connections and not by their sizes, so each asks for a full page.
_CONVERSATION = f"""id number url title body locked createdAt updatedAt closedAt {AUTHOR}
  labels(first: 100) {{ nodes {{ name }} }}
  comments(last: 100) {{ ...CommentPage }}
  timelineItems(last: 100, itemTypes: [LABELED_EVENT, REOPENED_EVENT]) {{
    nodes {{
      ... on LabeledEvent {{ createdAt label {{ name }} }}
      ... on ReopenedEvent {{ reopenedAt: createdAt }}
    }}
  }}"""
# A fragment comes before those that it uses.
_FRAGMENTS = {
    "WholeIssue": f"on Issue {{ {_CONVERSATION} state stateReason }}",
    # Its `state` is of another type than an issue's, so the two cannot share a name.
    "PullAsIssue": f"on PullRequest {{ {_CONVERSATION} pullState: state }}",
    "PullSummary": f"""on PullRequest {{
  number url title body state isDraft createdAt updatedAt mergedAt headRefOid baseRefName
  repository {{ defaultBranchRef {{ name }} }}
  {AUTHOR}
  labels(first: 100) {{ nodes {{ name }} }}
  approvals: reviews(first: 1, states: [APPROVED]) {{ totalCount }}
}}""",
    "PullCloses": """on PullRequest {
  closingIssuesReferences(first: 100) { nodes { number repository { nameWithOwner } } }
}""",
    "CommentPage": f"""on IssueCommentConnection {{
  pageInfo {{ hasPreviousPage startCursor }}
  nodes {{ body createdAt isMinimized createdViaEmail lastEditedAt {AUTHOR} }}
}}""",
}


def with_fragments(query: str) -> str:
    """GitHub refuses a query that defines a fragment and does not use it."""
    for name, text in _FRAGMENTS.items():
        if f"...{name}" in query:
            query += f"\nfragment {name} {text}"
    return query


def next_cursor(connection: dict[str, Any]) -> str | None:
    page = connection["pageInfo"]
    return str(page["endCursor"]) if page["hasNextPage"] else None


def read_issue(repo: str, node: dict[str, Any]) -> Issue:
    closed = (node.get("pullState") or node["state"]) != "OPEN"
    events = nodes(node["timelineItems"])
    return Issue(
        ref=Ref(repo, node["number"]),
        id=node["id"],
        url=node["url"],
        title=node["title"],
        body=node["body"] or "",
        author=read_author(node),
        labels=tuple(label["name"] for label in nodes(node["labels"])),
        created_at=read_time(node["createdAt"]),
        updated_at=read_time(node["updatedAt"]),
        closed_at=read_time(node["closedAt"] or node["updatedAt"]) if closed else None,
        state_reason=node["stateReason"].lower() if node.get("stateReason") else None,
        locked=node["locked"],
        comments=tuple(map(_comment, nodes(node["comments"]))),
        labelled_at={
            event["label"]["name"].lower(): read_time(event["createdAt"])
            for event in events
            if event.get("label")
        },
        reopened_at=max(
            (read_time(event["reopenedAt"]) for event in events if "reopenedAt" in event),
            default=None,
        ),
    )


def _comment(node: dict[str, Any]) -> Comment:
    return Comment(
        read_author(node),
        node["body"],
        read_time(node["createdAt"]),
        hidden=node["isMinimized"],
        by_email=node["createdViaEmail"],
        edited=node["lastEditedAt"] is not None,
    )


def read_author(node: dict[str, Any]) -> Author:
    author = node["author"] or {"login": "ghost", "__typename": "User"}
    member = node["authorAssociation"] in ("OWNER", "MEMBER", "COLLABORATOR")
    return Author(author["login"], member, bot=author["__typename"] == "Bot")


def nodes(connection: dict[str, Any] | None) -> list[dict[str, Any]]:
    return [node for node in (connection or {}).get("nodes") or () if node]
