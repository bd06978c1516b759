"""All that bears on merging a pull request, and the merge itself."""

from __future__ import annotations

import json
import time

from attrs import evolve

from melange.http import read_time
from melange.protocol import Ref
from melange.steps import Merge
from melange.transport import Check, Labelling, PullDetail, Review, Written

from .api import Api, Data, Hidden, in_repo
from .issues import read_issue, read_timeline
from .people import People
from .pulls import pull_path, read_pull, recorded_head

_PAUSES_FOR_CONFLICT_CHECK = (0.2, 0.4, 0.8, 1.6)


def read_detail(api: Api, ref: Ref) -> PullDetail | None:
    try:
        node = _once_checked(api, ref)
        as_issue = api.get(in_repo(ref.repo, "issues", ref.number))
    except Hidden:
        return None
    people, timeline = People(api), read_timeline(api, as_issue)
    pull = read_pull(people, node)
    retargetings = (event for event in timeline if event["type"] == "change_target_branch")
    return PullDetail(
        pull=pull,
        issue=read_issue(people, as_issue, timeline),
        base=node["merge_base"],
        # No draft counts as mergeable, so nothing is known of its conflicts.
        conflicts=None if pull.draft else not node["mergeable"],
        reviews=_reviews(api, people, ref),
        checks=_checks(api, ref.repo, pull.head),
        labellings=tuple(
            each
            for each in _labellings(people, ref.repo, timeline, pull.head)
            if each.label in pull.labels
        ),
        retargeted_at=max((read_time(each["created_at"]) for each in retargetings), default=None),
    )


def merge(api: Api, step: Merge) -> Written:
    node = _once_checked(api, step.pull)
    if node["merged"]:
        if recorded_head(api, step.pull) == step.head:
            return Written("done")
        return Written("refused", f"{step.pull} was merged at another commit")
    if not step.head or node["head"]["sha"] != step.head:
        return Written("refused", f"the head of {step.pull} has moved")
    if node["state"] == "open" and not node["draft"] and not node["mergeable"]:
        return Written("refused", f"{step.pull} has conflicts, or Gitea is still looking for them")
    # The head may move yet, so Gitea compares it again as it merges.
    wanted = {"Do": step.method, "head_commit_id": step.head}
    api.write("POST", pull_path(step.pull, "merge"), wanted, status=200)
    # Gitea's reply is an empty 200, which a gateway may send too.
    if api.get(pull_path(step.pull))["merged"]:
        return Written("done")
    return Written("unknown", f"{step.pull} does not show as merged")


def _once_checked(api: Api, ref: Ref) -> Data:
    """Gitea shows a conflict and its unfinished search for one alike, so give it a moment."""
    node: Data = api.get(pull_path(ref))
    for pause in _PAUSES_FOR_CONFLICT_CHECK:
        if node["mergeable"] or node["draft"] or node["state"] != "open":
            break
        time.sleep(pause)
        node = api.get(pull_path(ref))
    return node


def _reviews(api: Api, people: People, ref: Ref) -> tuple[Review, ...]:
    # The list also holds unsent reviews, and requests for one.
    sent = [
        node
        for node in api.listing(pull_path(ref, "reviews"))
        if node["state"] in ("APPROVED", "REQUEST_CHANGES", "COMMENT")
    ]
    # Gitea dismisses a person's verdict when they give another, but the history still happened.
    verdicts = sorted((n for n in sent if n["state"] != "COMMENT"), key=lambda n: n["submitted_at"])
    last = {(node["user"] or {}).get("id"): node for node in verdicts}
    for node in verdicts:
        if node["state"] == "REQUEST_CHANGES" and node not in last.values():
            node["dismissed"] = False
    # A review is numbered when it is begun, which may be long before it is sent.
    reviews = (_review(api, people, ref, node) for node in sent)
    return tuple(sorted(reviews, key=lambda review: review.at))


def _review(api: Api, people: People, ref: Ref, node: Data) -> Review:
    path = pull_path(ref, "reviews", node["id"], "comments")
    review = Review(
        author=people.author(ref.repo, node["user"]),
        state="commented",
        commit=node["commit_id"],
        at=read_time(node["submitted_at"]),
        body=node["body"],
        notes=tuple(note["body"] for note in api.get(path)) if node["comments_count"] else (),
    )
    if node["state"] == "COMMENT":
        return review
    if node["dismissed"]:
        return evolve(review, state="dismissed")
    return evolve(review, state="approved" if node["state"] == "APPROVED" else "changes_requested")


def _checks(api: Api, repo: str, head: str) -> tuple[Check, ...]:
    reported = api.listing(in_repo(repo, "commits", head, "statuses"), sort="highestindex")
    latest = {each["context"]: each["status"] for each in sorted(reported, key=lambda s: s["id"])}
    return tuple(_check(name, status) for name, status in latest.items())


def _check(name: str, status: str) -> Check:
    match status:
        case "success":
            return Check(name, "passed")
        case "pending" | "skipped":
            return Check(name, status)
    return Check(name, "failed")


def _labellings(people: People, repo: str, timeline: list[Data], head: str) -> list[Labelling]:
    """A push enters the timeline late, so the last one there need not have brought the head."""
    latest: dict[str, Labelling] = {}
    for_head = False
    for event in timeline:
        if event["type"] == "pull_push":
            for_head = (json.loads(event["body"])["commit_ids"] or [None])[-1] == head
            latest = {name: evolve(each, after_head=False) for name, each in latest.items()}
        elif event["type"] == "label" and event["body"] and event["label"]:
            name = event["label"]["name"]
            latest[name] = Labelling(name, people.author(repo, event["user"]), for_head)
    return list(latest.values())
