"""Reads pull requests and their checks. Only the diff and the time of a push need the REST API."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from melange.http import parses_replies, read_time
from melange.protocol import Ref
from melange.transport import (
    ChangedFile,
    Check,
    Labelling,
    Pull,
    PullDetail,
    PullRequests,
    Review,
    added_lines,
)

from .api import Answer, Api
from .fragments import AUTHOR, read_author, ref_of
from .look import conversation
from .query import NEXT_PAGE, Data, Field, Ids, in_repository, label_names, nodes

_PULLS_PER_REQUEST = 50
# A comparison lists no more files than this, and does not say whether it left any out.
_MOST_FILES = 300
_OUTCOMES: dict[str | None, Any] = {
    "SUCCESS": "passed",
    **dict.fromkeys(("NEUTRAL", "SKIPPED"), "skipped"),
    **dict.fromkeys((None, "PENDING", "EXPECTED"), "pending"),
}
_CURE = (
    "Reading checks takes a classic token, or an app or a workflow with `checks: read` and "
    "`statuses: read`. A fine-grained token cannot."
)

_REVIEWS = f"""reviews(first: $size, after: $after) {{ {NEXT_PAGE} nodes {{
  {AUTHOR} state body submittedAt commit {{ oid }} comments(first: 100) {{ nodes {{ body }} }}
}} }}"""
_LABELLINGS = f"""labellings: timelineItems(first: $size, after: $after,
    itemTypes: [LABELED_EVENT]) {{ {NEXT_PAGE}
  nodes {{ ... on LabeledEvent {{ createdAt label {{ name }} actor {{ __typename login }} }} }}
}}"""
_CHECKS = f"""statusCheckRollup {{ contexts(first: $size, after: $after) {{ {NEXT_PAGE} nodes {{
  ... on CheckRun {{ name conclusion databaseId
    checkSuite {{ id workflowRun {{ event workflow {{ id }} }} }}
  }}
  ... on StatusContext {{ name: context state }}
}} }} }}"""
_RETARGETING = """retargeting: timelineItems(
  last: 1, itemTypes: [BASE_REF_CHANGED_EVENT, AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT]
) { nodes {
  ... on BaseRefChangedEvent { createdAt } ... on AutomaticBaseChangeSucceededEvent { createdAt }
} }"""
_DETAIL = f"""...PullSummary ...PullAsIssue
baseRefOid mergeable headRefName headRepository {{ nameWithOwner }}
{_REVIEWS} {_CHECKS} {_LABELLINGS} {_RETARGETING}"""


@parses_replies
class Pulls(PullRequests):
    def __init__(self, api: Api, ids: Ids, forge: str) -> None:
        self.forge = forge
        self._api = api
        self._ids = ids

    def pulls(self, refs: Collection[Ref]) -> dict[Ref, Pull]:
        found = self._read(refs, "...PullSummary ...PullCloses")
        return {ref: _pull(node) for ref, node, _ in found}

    def open_pulls(self, repo: str) -> Iterator[Pull]:
        return map(_pull, self._listing(repo, "OPEN", "{field: CREATED_AT, direction: ASC}"))

    def merged_pulls(self, repo: str, since: datetime) -> Iterator[Pull]:
        for node in self._listing(repo, "MERGED", "{field: UPDATED_AT, direction: DESC}"):
            if read_time(node["updatedAt"]) < since:
                return
            if read_time(node["mergedAt"]) >= since:
                yield _pull(node)

    def pull_detail(self, ref: Ref) -> PullDetail | None:
        for _, node, errors in self._read([ref], _DETAIL):
            self._ids.nodes[ref] = node["id"]
            reviews = self._all(ref, node, _REVIEWS, "reviews")
            runs = self._all(ref, node, _CHECKS, "statusCheckRollup", "contexts")
            problem = _checks_problem(errors)
            retargetings = (read_time(each["createdAt"]) for each in nodes(node["retargeting"]))
            return PullDetail(
                pull=_pull(node),
                issue=conversation(self._api, node),
                base=node["baseRefOid"],
                conflicts={"MERGEABLE": False, "CONFLICTING": True}.get(node["mergeable"]),
                reviews=tuple(_review(each) for each in reviews if each["submittedAt"]),
                checks=() if problem else _latest_checks(runs),
                checks_problem=problem,
                labellings=self._labellings(ref, node),
                retargeted_at=max(retargetings, default=None),
            )
        return None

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

    def _read(self, refs: Collection[Ref], fields: str) -> Iterator[tuple[Ref, Data, list[Data]]]:
        asked = {ref: _of_one(ref, fields) for ref in refs}
        for ref, answer in self._api.read_each(asked, _PULLS_PER_REQUEST):
            if node := _forgiving(answer).found().get("pullRequest"):
                yield ref, node, answer.errors

    def _listing(self, repo: str, state: str, order: str) -> Iterator[Data]:
        field = f"""pullRequests(first: $size, after: $after, states: [{state}],
    orderBy: {order}) {{ {NEXT_PAGE} nodes {{ ...PullSummary }} }}"""
        return self._api.listing(
            in_repository(repo, field, size=_PULLS_PER_REQUEST), "pullRequests"
        )

    def _all(self, ref: Ref, node: Data, field: str, *path: str) -> Iterator[Data]:
        """Every node of the connection at `path`, whose first page is in `node`."""
        if not node[path[0]]:
            return iter(())
        first = {"pullRequest": node}
        return self._api.listing(_of_one(ref, field), "pullRequest", *path, first=first)

    def _labellings(self, ref: Ref, node: Data) -> tuple[Labelling, ...]:
        carried = label_names(node)
        events = (e for e in self._all(ref, node, _LABELLINGS, "labellings") if e["label"])
        latest = {e["label"]["name"]: e for e in events if e["label"]["name"] in carried}
        pushed = self._pushed_at(node) if latest and node["state"] == "OPEN" else None
        return tuple(
            Labelling(
                name,
                read_author({"author": event["actor"], "authorAssociation": "NONE"}),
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


def _of_one(ref: Ref, fields: str) -> Field:
    pull = f"pullRequest(number: $number) {{ {fields} }}"
    return in_repository(ref.repo, pull, number=ref.number)


def _forgiving(answer: Answer) -> Answer:
    """Without the errors in parts that a pull request can be read without."""

    def forgiven(error: Data) -> bool:
        path = error.get("path") or ()
        # A closing reference may lead to where the token cannot read. That one is left out.
        hidden = error.get("type") == "FORBIDDEN" and "closingIssuesReferences" in path
        return hidden or "statusCheckRollup" in path

    return answer._replace(errors=[error for error in answer.errors if not forgiven(error)])


def _pull(node: Data) -> Pull:
    default = node["repository"]["defaultBranchRef"] or {}
    closing = node.get("closingIssuesReferences")
    closes = (Ref(n["repository"]["nameWithOwner"], n["number"]) for n in nodes(closing))
    return Pull(
        ref=ref_of(node),
        url=node["url"],
        title=node["title"],
        body=node["body"] or "",
        author=read_author(node),
        labels=label_names(node),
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


def _latest_checks(runs: Iterable[Data]) -> tuple[Check, ...]:
    """GitHub also lists the runs that a later one has superseded."""
    in_order = sorted(runs, key=lambda run: run.get("databaseId") or 0)
    return tuple(
        Check(run["name"], _OUTCOMES.get(run.get("conclusion") or run.get("state"), "failed"))
        for run in {_identity(run): run for run in in_order}.values()
    )


def _checks_problem(errors: Iterable[Data]) -> str | None:
    """Why the checks cannot be judged, given the errors of the request that asked for them."""
    for error in errors:
        path = error.get("path") or ()
        if "statusCheckRollup" in path and "workflowRun" not in path:
            said = str(error.get("message")).rstrip(".")
            return f"{said}. {_CURE}" if error.get("type") == "FORBIDDEN" else f"{said}."
    return None


def _identity(run: Data) -> tuple[object, ...]:
    """Two workflows, or two events, may each have a job of one name, and both must pass."""
    suite = run.get("checkSuite") or {}
    if of := suite.get("workflowRun"):
        return run["name"], of["workflow"]["id"], of["event"]
    return run["name"], suite.get("id")
