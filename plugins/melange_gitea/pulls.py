"""Finds pull requests, and the issues that they close."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime

from attrs import evolve

from melange.http import read_time
from melange.protocol import Ref
from melange.transport import Pull

from .api import Api, Data, Hidden, each, in_repo
from .issues import read_timeline, ref_of
from .people import People

# Whatever might be a reference. Gitea itself says which of them close an issue.
_MENTION = re.compile(r"(?<![\w.-])([\w.-]+/[\w.-]+)(?:[#!]|/issues/)(\d{1,9})|[#!](\d{1,9})")


class Pulls:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._people = People(api)

    def named(self, ref: Ref) -> Pull | None:
        if not (node := self._api.find(pull_path(ref))):
            return None
        pull = read_pull(self._people, node)
        mentioned = self._mentioned(pull, commented=bool(node["comments"]))
        return evolve(pull, closes=tuple(r for r in mentioned if pull.ref in self._closing(r)))

    def open(self, repo: str) -> Iterator[Pull]:
        if self._has_pulls(repo):
            listed = self._api.listing(in_repo(repo, "pulls"), state="open", sort="oldest")
            pulls = {node["number"]: read_pull(self._people, node) for node in listed}
            # One request each, where a detail takes a dozen.
            for pull, approved in each(self._has_approval, pulls.values()):
                yield evolve(pull, has_approval=approved)

    def merged(self, repo: str, since: datetime) -> Iterator[Pull]:
        """The list of issues can be asked for what changed; that of pull requests cannot."""
        if not self._has_pulls(repo):
            return
        query = {"type": "pulls", "state": "closed", "since": since.isoformat(timespec="seconds")}
        try:
            listed = list(self._api.listing(in_repo(repo, "issues"), **query))
        except Hidden:
            return  # A team may be given a repository's issues, and not its pull requests.
        for ref, merged_at in {ref_of(n): n["pull_request"]["merged_at"] for n in listed}.items():
            if merged_at and read_time(merged_at) >= since:
                yield read_pull(self._people, self._api.get(pull_path(ref)))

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

    def _closing(self, issue: Ref) -> list[Ref]:
        """The pull requests whose last word on an issue is that they close it."""
        node = self._api.find(in_repo(issue.repo, "issues", issue.number))
        timeline = read_timeline(self._api, node) if node else ()
        actions = {
            ref_of(event["ref_issue"]): event["ref_action"]
            for event in timeline
            if event["ref_action"] in ("closes", "reopens") and event["ref_issue"]
        }
        return [ref for ref, action in actions.items() if action == "closes"]


def pull_path(ref: Ref, *parts: object) -> str:
    return in_repo(ref.repo, "pulls", ref.number, *parts)


def recorded_head(api: Api, ref: Ref) -> str | None:
    """The head that Gitea has taken note of, or merged. The branch itself may be further on."""
    found = api.find(in_repo(ref.repo, "git/refs/pull", ref.number, "head"))
    return found[0]["object"]["sha"] if found else None


def read_pull(people: People, node: Data) -> Pull:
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
