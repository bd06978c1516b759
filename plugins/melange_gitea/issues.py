"""An issue and its timeline, as the record that they become."""

from __future__ import annotations

from itertools import count

from melange.http import read_time
from melange.protocol import Comment, Issue, Ref, looks_like_mail

from .api import PAGE_SIZE, Api, Data, in_repo
from .people import People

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


def listed_issue(api: Api, people: People, node: Data) -> Issue:
    """One that nothing has happened to needs no request of its own."""
    untouched = not node["comments"] and node["updated_at"] == node["created_at"]
    return read_issue(people, node, [] if untouched else read_timeline(api, node))


def read_issue(people: People, node: Data, timeline: list[Data]) -> Issue:
    ref, closed = ref_of(node), node["state"] == "closed"
    labels = {label["name"].lower(): label["name"] for label in node["labels"] or ()}
    comments = tuple(
        Comment(
            people.author(ref.repo, event["user"]),
            event["body"],
            read_time(event["created_at"]),
            by_email=looks_like_mail(event["body"]),
            edited=event["updated_at"] != event["created_at"],
        )
        for event in timeline
        if event["type"] == "comment"
    )
    # Gitea keeps no reason for closing, but its timeline shows a reopening.
    reopenings = [read_time(event["created_at"]) for event in timeline if event["type"] == "reopen"]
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
        state_reason="reopened" if reopenings and not closed else None,
        reopened_at=max(reopenings, default=None),
        locked=node["is_locked"],
        comments=comments,
        labelled_at={
            event["label"]["name"].lower(): read_time(event["created_at"])
            for event in timeline
            # The body of a removal is empty, and a deleted label is null.
            if event["type"] == "label" and event["body"] and event["label"]
        },
    )


def ref_of(node: Data) -> Ref:
    return Ref(node["repository"]["full_name"], node["number"])


def takes_issues(repo: Data) -> bool:
    """`has_issues` is also true of a link to another tracker."""
    return bool(repo.get("internal_tracker"))
