"""Finds pull requests, and the issues that they close."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime

from attrs import evolve

from melange.http import read_time
from melange.protocol import Ref, links_in
from melange.transport import Pull

from .api import Api, Data, Hidden, each, in_repo
from .issues import read_timeline, ref_of
from .people import People

# Whatever might be a reference.
_MENTION = re.compile(r"(?<![\w.-])([\w.-]+/[\w.-]+)(?:[#!]|/issues/)(\d{1,9})|[#!](\d{1,9})")
_CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +([\w.-]+/[\w.-]+)?#(\d{1,9})\b", re.IGNORECASE
)
_ACTIONS = ("closes", "reopens")


class Pulls:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._people = People(api)

    def named(self, ref: Ref) -> Pull | None:
        if not (node := self._api.find(pull_path(ref))):
            return None
        pull = read_pull(self._people, node)
        mentioned = self._mentioned(pull, commented=bool(node["comments"]))
        return evolve(pull, closes=tuple(ref for ref in mentioned if self._closes(pull, ref)))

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
