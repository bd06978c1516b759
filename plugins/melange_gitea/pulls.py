"""Pull requests: the issues that they close, what they change, and what bears on a merge."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from functools import partial

from attrs import evolve

from melange.http import parses_replies, read_time
from melange.protocol import Ref, links_in
from melange.transport import ChangedFile, Check, Labelling, Pull, PullDetail, PullRequests, Review

from .api import Api, Data, Hidden, each, in_repo
from .diffs import read_diff
from .issues import read_issue, read_timeline, ref_of
from .people import People

# Whatever might be a reference.
_MENTION = re.compile(r"(?<![\w.-])([\w.-]+/[\w.-]+)(?:[#!]|/issues/)(\d{1,9})|[#!](\d{1,9})")
_CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +([\w.-]+/[\w.-]+)?#(\d{1,9})\b", re.IGNORECASE
)
_ACTIONS = ("closes", "reopens")
_VERDICTS: Data = {
    "APPROVED": "approved",
    "REQUEST_CHANGES": "changes_requested",
    "COMMENT": "commented",
}
_OUTCOMES: Data = {"success": "passed", "pending": "pending", "skipped": "skipped"}
_PAUSES_FOR_CONFLICT_CHECK = (0.2, 0.4, 0.8, 1.6)
# A merge is dated after the closing that it brings, and that date is no change to the issue.
_MERGE_DATED_WITHIN = timedelta(minutes=1)


@parses_replies
class Pulls(PullRequests):
    def __init__(self, api: Api) -> None:
        self.forge = api.host
        self._api = api

    def pulls(self, refs: Collection[Ref]) -> dict[Ref, Pull]:
        found = each(partial(self._named, People(self._api)), set(refs))
        return {ref: pull for ref, pull in found if pull}

    def open_pulls(self, repo: str) -> Iterator[Pull]:
        if self._has_pulls(repo):
            people = People(self._api)
            listed = self._api.listing(in_repo(repo, "pulls"), state="open", sort="oldest")
            pulls = {node["number"]: _pull(people, node) for node in listed}
            # One request each, where a detail takes a dozen.
            for pull, approved in each(self._has_approval, pulls.values()):
                yield evolve(pull, has_approval=approved)

    def merged_pulls(self, repo: str, since: datetime) -> Iterator[Pull]:
        """The list of issues can be asked for what changed; that of pull requests cannot."""
        if not self._has_pulls(repo):
            return
        people, path = People(self._api), in_repo(repo, "issues")
        changed = since - _MERGE_DATED_WITHIN
        # A team may be given a repository's issues, and not its pull requests.
        listed = self._api.find_all(path, type="pulls", state="closed", since=changed) or ()
        for ref, merged_at in {ref_of(n): n["pull_request"]["merged_at"] for n in listed}.items():
            if merged_at and read_time(merged_at) >= since:
                yield _pull(people, self._api.get(pull_path(ref)))

    def pull_detail(self, ref: Ref) -> PullDetail | None:
        api = self._api
        try:
            node = once_checked(api, ref)
            as_issue = api.get(in_repo(ref.repo, "issues", ref.number))
        except Hidden:
            return None
        people, timeline = People(api), read_timeline(api, as_issue)
        pull = _pull(people, node)
        retargetings = (event for event in timeline if event["type"] == "change_target_branch")
        return PullDetail(
            pull=pull,
            issue=read_issue(people, as_issue, timeline),
            base=node["merge_base"],
            # No draft counts as mergeable, so nothing is known of its conflicts.
            conflicts=None if pull.draft else not node["mergeable"],
            reviews=_reviews(api, people, ref),
            checks=_checks(api, ref.repo, pull.head),
            labellings=_labellings(people, pull, timeline),
            retargeted_at=max(
                (read_time(each["created_at"]) for each in retargetings), default=None
            ),
        )

    def changed_files(self, detail: PullDetail) -> list[ChangedFile] | None:
        """Gitea's diff is of the head that it last recorded, so that is read before and after."""
        api, ref, head = self._api, detail.pull.ref, detail.pull.head
        if recorded_head(api, ref) != head:
            return None
        files = read_diff(api.download(f"{pull_path(ref)}.diff"))
        node = api.get(pull_path(ref))
        whole = len({file.path for file in files}) == node["changed_files"]
        return files if whole and recorded_head(api, ref) == node["head"]["sha"] == head else None

    def _named(self, people: People, ref: Ref) -> Pull | None:
        if not (node := self._api.find(pull_path(ref))):
            return None
        pull = _pull(people, node)
        mentioned = self._mentioned(pull, commented=bool(node["comments"]))
        return evolve(pull, closes=tuple(ref for ref in mentioned if self._closes(pull, ref)))

    def _has_approval(self, pull: Pull) -> bool:
        reviews = self._api.listing(pull_path(pull.ref, "reviews"))
        return any(review["state"] == "APPROVED" for review in reviews)

    def _has_pulls(self, name: str) -> bool:
        """Where there can be none, Gitea answers as it does for a hidden repository."""
        repo = self._api.get(in_repo(name))
        return bool(repo["has_pull_requests"]) and not repo["empty"] and not repo["mirror"]

    def _mentioned(self, pull: Pull, *, commented: bool) -> list[Ref]:
        path = in_repo(pull.ref.repo, "issues", pull.ref.number, "comments")
        comments = self._api.get(path) if commented else ()
        text = "\n".join((pull.title, pull.body, *(comment["body"] for comment in comments)))
        found = _MENTION.findall(text)
        refs = (Ref(repo or pull.ref.repo, int(number or bare)) for repo, number, bare in found)
        return [ref for ref in dict.fromkeys(refs) if {".", ".."}.isdisjoint(ref.repo.split("/"))]

    def _closes(self, pull: Pull, issue: Ref) -> bool:
        """Gitea's last word on it. It has none where the writer may not close that issue."""
        if not (node := self._api.find(in_repo(issue.repo, "issues", issue.number))):
            return False
        timeline = read_timeline(self._api, node)
        mentions = [e for e in timeline if e["ref_issue"] and ref_of(e["ref_issue"]) == pull.ref]
        if actions := [e["ref_action"] for e in mentions if e["ref_action"] in _ACTIONS]:
            return bool(actions[-1] == "closes")
        # An issue that was first named after the merge was no part of what was agreed.
        times = (read_time(event["created_at"]) for event in mentions)
        in_time = any(at <= (pull.merged_at or at) for at in times)
        return in_time and not node["pull_request"] and issue in _said_to_close(pull)


def _said_to_close(pull: Pull) -> Iterator[Ref]:
    """By its title and description alone, since anyone may comment."""
    repo, site = pull.ref.repo, pull.url.rsplit("/", 4)[0]
    for written in pull.title, pull.body:
        text = re.sub(rf"{re.escape(site)}/([\w.-]+/[\w.-]+)/issues/(?=\d)", r"\1#", written)
        # Those leave out code, quotes and denials, but take more verbs than close an issue.
        meant = {link.pull for link in links_in(text, repo)}
        yield from meant & {Ref(name or repo, int(n)) for name, n in _CLOSING.findall(text)}


def pull_path(ref: Ref, *parts: object) -> str:
    return in_repo(ref.repo, "pulls", ref.number, *parts)


def recorded_head(api: Api, ref: Ref) -> str | None:
    """The head that Gitea has taken note of, or merged. The branch itself may be further on."""
    found = api.find(in_repo(ref.repo, "git/refs/pull", ref.number, "head"))
    return found[0]["object"]["sha"] if found else None


def _pull(people: People, node: Data) -> Pull:
    repo = node["base"]["repo"]
    return Pull(
        ref=Ref(repo["full_name"], node["number"]),
        url=node["html_url"],
        title=node["title"],
        body=node["body"] or "",
        author=people.author(repo["full_name"], node["user"]),
        labels=tuple(dict.fromkeys(label["name"] for label in node["labels"] or ())),
        created_at=read_time(node["created_at"]),
        state="merged" if node["merged"] else node["state"],
        head=node["head"]["sha"],
        into_default=node["base"]["ref"] == repo["default_branch"],
        draft=node["draft"],
        merged_at=read_time(node["merged_at"]) if node["merged"] else None,
    )


def once_checked(api: Api, ref: Ref) -> Data:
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
    sent = [node for node in api.listing(pull_path(ref, "reviews")) if node["state"] in _VERDICTS]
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
    dismissed = node["state"] != "COMMENT" and node["dismissed"]
    return Review(
        author=people.author(ref.repo, node["user"]),
        state="dismissed" if dismissed else _VERDICTS[node["state"]],
        commit=node["commit_id"],
        at=read_time(node["submitted_at"]),
        body=node["body"],
        notes=tuple(note["body"] for note in api.get(path)) if node["comments_count"] else (),
    )


def _checks(api: Api, repo: str, head: str) -> tuple[Check, ...]:
    reported = api.listing(in_repo(repo, "commits", head, "statuses"), sort="highestindex")
    latest = {each["context"]: each["status"] for each in sorted(reported, key=lambda s: s["id"])}
    return tuple(Check(name, _OUTCOMES.get(status, "failed")) for name, status in latest.items())


def _labellings(people: People, pull: Pull, timeline: list[Data]) -> tuple[Labelling, ...]:
    """A push enters the timeline late, so the last one there need not have brought the head."""
    latest: dict[str, Labelling] = {}
    for_head = False
    for event in timeline:
        if event["type"] == "pull_push":
            for_head = (json.loads(event["body"])["commit_ids"] or [None])[-1] == pull.head
            latest = {name: evolve(each, after_head=False) for name, each in latest.items()}
        elif event["type"] == "label" and event["body"] and event["label"]:
            name = event["label"]["name"]
            latest[name] = Labelling(name, people.author(pull.ref.repo, event["user"]), for_head)
    return tuple(each for name, each in latest.items() if name in pull.labels)
