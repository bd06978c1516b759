"""Reads pull requests. Only the diff and the time of a push need the REST API."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import datetime
from urllib.parse import urlencode

from melange.http import parses_replies, read_time
from melange.protocol import Author, Ref
from melange.transport import (
    ChangedFile,
    Labelling,
    Pull,
    PullDetail,
    PullRequests,
    Review,
    added_lines,
)

from . import checks
from .api import Answer, Api, Data, Request
from .fragments import AUTHOR, NEXT_PAGE, next_cursor, nodes, read_author
from .look import Looker

_PULLS_PER_REQUEST = 50
# A comparison lists no more files than this, and does not say whether it left any out.
_MOST_FILES = 300

_REVIEWS = f"""reviews(first: 50, after: %s) {{ {NEXT_PAGE} nodes {{
  {AUTHOR} state body submittedAt commit {{ oid }} comments(first: 100) {{ nodes {{ body }} }}
}} }}"""
_LABELLINGS = f"""labellings: timelineItems(first: 100, after: %s, itemTypes: [LABELED_EVENT]) {{
  {NEXT_PAGE}
  nodes {{ ... on LabeledEvent {{ createdAt label {{ name }} actor {{ __typename login }} }} }}
}}"""
_RETARGETING = """retargeting: timelineItems(
  last: 1, itemTypes: [BASE_REF_CHANGED_EVENT, AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT]
) { nodes {
  ... on BaseRefChangedEvent { createdAt } ... on AutomaticBaseChangeSucceededEvent { createdAt }
} }"""
_DETAIL = f"""...PullSummary ...PullAsIssue
baseRefOid mergeable headRefName headRepository {{ nameWithOwner }}
{_REVIEWS % "null"} {checks.FIELD % "null"} {_LABELLINGS % "null"} {_RETARGETING}"""


class Pulls(PullRequests):
    def __init__(self, api: Api, looker: Looker, forge: str) -> None:
        self.forge = forge
        self._api = api
        self._looker = looker

    @parses_replies
    def pulls(self, refs: Collection[Ref]) -> dict[Ref, Pull]:
        found = self._read(refs, "...PullSummary ...PullCloses")
        return {ref: _pull(repo, node) for ref, repo, node, _ in found}

    @parses_replies
    def open_pulls(self, repo: str) -> Iterator[Pull]:
        listed = self._listing(repo, "OPEN", "{field: CREATED_AT, direction: ASC}")
        return (_pull(name, node) for name, node in listed)

    @parses_replies
    def merged_pulls(self, repo: str, since: datetime) -> Iterator[Pull]:
        for name, node in self._listing(repo, "MERGED", "{field: UPDATED_AT, direction: DESC}"):
            if read_time(node["updatedAt"]) < since:
                return
            if read_time(node["mergedAt"]) >= since:
                yield _pull(name, node)

    @parses_replies
    def pull_detail(self, ref: Ref) -> PullDetail | None:
        for _, repo, node, errors in self._read([ref], _DETAIL):
            self._looker.ids[ref] = node["id"]
            reviews = self._all(ref, node, _REVIEWS, "reviews")
            runs = self._all(ref, node, checks.FIELD, "statusCheckRollup", "contexts")
            problem = checks.problem(errors)
            retargetings = (read_time(each["createdAt"]) for each in nodes(node["retargeting"]))
            return PullDetail(
                pull=_pull(repo, node),
                issue=self._looker.conversation(repo, node),
                base=node["baseRefOid"],
                conflicts={"MERGEABLE": False, "CONFLICTING": True}.get(node["mergeable"]),
                reviews=tuple(_review(each) for each in reviews if each["submittedAt"]),
                checks=() if problem else checks.latest(runs),
                checks_problem=problem,
                labellings=self._labellings(ref, node),
                retargeted_at=max(retargetings, default=None),
            )
        return None

    @parses_replies
    def changed_files(self, detail: PullDetail) -> list[ChangedFile] | None:
        # Unlike the pull request's own list of files, a comparison is tied to one head.
        commits = f"{detail.base}...{detail.pull.head}"
        compared = self._api.get(f"repos/{detail.pull.ref.repo}/compare/{commits}?per_page=1")
        if not compared or len(compared["files"]) >= _MOST_FILES:
            return None
        return [
            ChangedFile(
                path=file["filename"],
                old_path=file.get("previous_filename"),
                additions=file["additions"],
                deletions=file["deletions"],
                added_lines=added_lines(file.get("patch") or ""),
            )
            for file in compared["files"]
        ]

    def _read(
        self, refs: Collection[Ref], selection: str
    ) -> Iterator[tuple[Ref, str, Data, list[Data]]]:
        def ask(request: Request, ref: Ref) -> str:
            number = request.value("Int!", ref.number)
            return request.in_repository(ref.repo, f"pullRequest(number: {number}) {{{selection}}}")

        for ref, answer, alias in self._api.read_each(list(set(refs)), ask, _PULLS_PER_REQUEST):
            if (found := _forgiving(answer).found(alias)) and found["pullRequest"]:
                yield ref, found["nameWithOwner"], found["pullRequest"], answer.errors_at(alias)

    def _listing(self, repo: str, state: str, order: str) -> Iterator[tuple[str, Data]]:
        field = f"""pullRequests(first: {_PULLS_PER_REQUEST}, after: %s, states: [{state}],
    orderBy: {order}) {{ {NEXT_PAGE} nodes {{ ...PullSummary }} }}"""
        return self._looker.listing(repo, field, "pullRequests")

    def _all(self, ref: Ref, node: Data, field: str, *path: str) -> Iterator[Data]:
        """Every node of the connection at `path`, whose first page is in `node`."""
        while True:
            for key in path:
                node = node and node[key]
            yield from nodes(node)
            if not node or not (after := next_cursor(node)):
                return
            more = f"pullRequest(number: {ref.number:d}) {{ {field} }}"
            node = self._looker.page(ref.repo, more, after)["pullRequest"]

    def _labellings(self, ref: Ref, node: Data) -> tuple[Labelling, ...]:
        carried = {label["name"] for label in nodes(node["labels"])}
        events = (e for e in self._all(ref, node, _LABELLINGS, "labellings") if e["label"])
        latest = {e["label"]["name"]: e for e in events if e["label"]["name"] in carried}
        pushed = self._pushed_at(node) if latest and node["state"] == "OPEN" else None
        return tuple(
            Labelling(
                name,
                _actor(event),
                after_head=bool(pushed and pushed < read_time(event["createdAt"])),
            )
            for name, event in latest.items()
        )

    def _pushed_at(self, node: Data) -> datetime | None:
        """When the branch got its head. A commit's own dates are whatever its author says."""
        if not node["headRepository"]:
            return None
        query = urlencode({"ref": f"refs/heads/{node['headRefName']}", "per_page": 1})
        pushes = self._api.get(f"repos/{node['headRepository']['nameWithOwner']}/activity?{query}")
        if pushes and pushes[0]["after"] == node["headRefOid"]:
            return read_time(pushes[0]["timestamp"])
        return None


def _forgiving(answer: Answer) -> Answer:
    """Without the errors in parts that a pull request can be read without."""

    def forgiven(error: Data) -> bool:
        path = error.get("path") or ()
        # A closing reference may lead to where the token cannot read. That one is left out.
        hidden = error.get("type") == "FORBIDDEN" and "closingIssuesReferences" in path
        return hidden or "statusCheckRollup" in path

    return answer._replace(errors=[error for error in answer.errors if not forgiven(error)])


def _pull(repo: str, node: Data) -> Pull:
    default = node["repository"]["defaultBranchRef"] or {}
    closing = node.get("closingIssuesReferences")
    closes = (Ref(n["repository"]["nameWithOwner"], n["number"]) for n in nodes(closing))
    return Pull(
        ref=Ref(repo, node["number"]),
        url=node["url"],
        title=node["title"],
        body=node["body"] or "",
        author=read_author(node),
        labels=tuple(label["name"] for label in nodes(node["labels"])),
        created_at=read_time(node["createdAt"]),
        state=node["state"].lower(),
        head=node["headRefOid"],
        into_default=node["baseRefName"] == default.get("name"),
        draft=node["isDraft"],
        merged_at=node["mergedAt"] and read_time(node["mergedAt"]),
        closes=tuple(closes) if closing else None,
        has_approval=node["approvals"]["totalCount"] > 0,
    )


def _review(node: Data) -> Review:
    return Review(
        author=read_author(node),
        state=node["state"].lower(),
        commit=(node["commit"] or {}).get("oid", ""),
        at=read_time(node["submittedAt"]),
        body=node["body"],
        notes=tuple(note["body"] for note in nodes(node["comments"])),
    )


def _actor(event: Data) -> Author:
    return read_author({"author": event["actor"], "authorAssociation": "NONE"})
