"""An issue and its timeline, as the record that they become."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from http import HTTPStatus
from itertools import count

from melange.http import read_time
from melange.protocol import Activity, Comment, Issue, Ref, looks_like_mail

from .api import PAGE_SIZE, Api, Data, Hidden, in_repo
from .people import People

_AT_ONCE = timedelta(seconds=5)
_MOST_HIDDEN_PAGES = 5


def read_timeline(api: Api, node: Data) -> list[Data]:
    """Gitea drops hidden events after paging, so neither a short page nor its total is the end."""
    ref = ref_of(node)
    path = in_repo(ref.repo, "issues", ref.number, "timeline")
    events: dict[int, Data] = {}
    empty_pages = 0
    for number in count(1):
        page = api.get(path, limit=PAGE_SIZE, page=number) or ()
        new = {event["id"]: event for event in page if event["id"] not in events}
        events |= new
        empty_pages = 0 if new else empty_pages + 1
        # Even a whole page may be hidden, and then the issue's count shows that more follows.
        lacks_comments = sum(e["type"] == "comment" for e in events.values()) < node["comments"]
        if empty_pages > (_MOST_HIDDEN_PAGES if lacks_comments else 0):
            break
    return list(events.values())


def listed_issue(api: Api, people: People, node: Data) -> Issue | None:
    """None if it was deleted since it was listed. An untouched one needs no request of its own."""
    quiet = node["state"] == "open" and not node["comments"] and not node["assignees"]
    untouched = quiet and node["updated_at"] == node["created_at"]
    try:
        return read_issue(people, node, [] if untouched else read_timeline(api, node))
    except Hidden as failure:
        # One that is only forbidden still exists, and a send must not take it for missing.
        if failure.status != HTTPStatus.NOT_FOUND:
            raise
        return None


def read_issue(people: People, node: Data, timeline: list[Data]) -> Issue:
    ref, closed = ref_of(node), node["state"] == "closed"
    labels = {label["name"].lower(): label["name"] for label in node["labels"] or ()}
    # Gitea keeps no reason for closing, but its timeline shows a reopening.
    reopened = not closed and any(event["type"] == "reopen" for event in timeline)
    sources = filter(None, (event["ref_issue"] for event in timeline))
    mentions = (ref_of(s) for s in sources if s["state"] == "closed" and not s["pull_request"])
    return Issue(
        ref=ref,
        id=str(node["id"]),
        url=node["html_url"],
        title=node["title"],
        body=node["body"] or "",
        author=people.author(ref.repo, node["user"]),
        labels=tuple(labels.values()),
        created_at=read_time(node["created_at"]),
        updated_at=read_time(node["updated_at"]),
        closed_at=read_time(node["closed_at"] or node["updated_at"]) if closed else None,
        state_reason="reopened" if reopened else None,
        locked=node["is_locked"],
        timeline=tuple(_entries(people, ref.repo, timeline)),
        mentioned_by=tuple(dict.fromkeys(mentions)),
    )


def _entries(people: People, repo: str, timeline: list[Data]) -> Iterator[Comment | Activity]:
    for place, event in enumerate(timeline):
        who, at = partial(people.author, repo, event["user"]), read_time(event["created_at"])
        match event["type"]:
            case "comment":
                text, edited = event["body"], event["updated_at"] != event["created_at"]
                yield Comment(who(), text, at, by_email=looks_like_mail(text), edited=edited)
            # The body of a removal is empty, and a deleted label is null.
            case "label" if label := event["label"]:
                yield Activity(
                    "labelled" if event["body"] else "unlabelled", who(), at, label["name"]
                )
            case "close":
                yield Activity("closed", who(), at, by_merge=_is_by_merge(event, timeline[:place]))
            case "reopen":
                yield Activity("reopened", who(), at)
            case "assignees" if assignee := event["assignee"]:
                removed, login = event["removed_assignee"], assignee["login"]
                yield Activity("unassigned" if removed else "assigned", who(), at, assignee=login)


def _is_by_merge(closing: Data, earlier: list[Data]) -> bool:
    """Gitea names no closer, but it closes straight after the merge or the push that asks."""
    asking = (e["ref_issue"] for e in earlier if e["ref_action"] == "closes" and e["ref_issue"])
    times = [(each["pull_request"] or {}).get("merged_at") for each in asking]
    for last in earlier[-1:]:
        if last["type"] == "commit_ref" and last["user"] == closing["user"]:
            times.append(last["created_at"])
    closed_at = read_time(closing["created_at"])
    return any(timedelta(0) <= closed_at - read_time(at) <= _AT_ONCE for at in times if at)


def ref_of(node: Data) -> Ref:
    return Ref(node["repository"]["full_name"], node["number"])


def takes_issues(repo: Data) -> bool:
    """`has_issues` is also true of a link to another tracker."""
    return bool(repo.get("internal_tracker"))
