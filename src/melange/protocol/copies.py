"""Posts that reached the forge twice: after a late write, or from two machines at once."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from attrs import evolve

from .body import read_body
from .detail import ThreadDetail
from .issue import Comment, Issue
from .labels import ACTIVE
from .marker import Marker, split_edited_marker, split_marker
from .refs import Ref
from .thread import Thread


def post_key(post: Issue | Comment) -> str | None:
    """The same for the copies of one post in one repository. None if Melange did not write it.

    The action is left out, since the first release's markers name none.
    """
    text, marker = split_marker(post.body)
    if not marker:
        return None
    title = post.title if isinstance(post, Issue) else ""
    parts = (marker.plan, marker.step, marker.construct), (post.author.login.lower(), title, text)
    return ":".join(hashlib.sha256(ascii(part).encode()).hexdigest()[:24] for part in parts)


def keys_of_marker(key: str) -> tuple[str, str]:
    """The range of the keys of all posts with this one's marker, whoever wrote them."""
    marker = key.partition(":")[0]
    return f"{marker}:", f"{marker};"


def matter_of(thread: ThreadDetail) -> str | None:
    """The same for each thread that one keyed send would give, however often it is repeated."""
    return thread.key and f"{thread.key}\n{thread.sender}\n{thread.happenings[0].effect['to']}"


def parties_as_sent(issue: Issue) -> tuple[str | None, str]:
    """Its sender and its addressee by their names then. Teams that merged later were still two."""
    marker = split_edited_marker(issue.own_body)[1]
    return marker.construct if marker else None, read_body(issue.own_body)["to"]


def was_active(thread: ThreadDetail, at: datetime) -> bool:
    """Its `resolved_at` cannot say: verifying or reopening it moves that."""
    statuses = (each.effect.get("status") for each in thread.happenings if each.at <= at)
    return [None, *filter(None, statuses)][-1] in (None, *ACTIVE)


def is_idle(thread: Thread) -> bool:
    """Whether nobody has replied, acted on it or followed it, so that a copy can go unlisted."""
    return thread.status == "open" and not thread.comments and not thread.followers


def beside_copies(thread: ThreadDetail, marked: Mapping[int, bool]) -> ThreadDetail:
    """The thread, warning of the other issues with its marker: true for each that is the same post.

    Two people who approve one file post under two logins. Anyone can copy a marker, so such a
    thread is never hidden, and only the later one is warned of.
    """
    numbers = sorted(number for number, same in marked.items() if same)
    others = [Ref(thread.repo, number).short for number in numbers]
    if numbers and numbers[0] < thread.number:
        warning = f"is a copy of {others[0]}, which was posted twice"
    elif numbers:
        warning = f"was posted twice, and has a copy: {', '.join(others)}"
    elif marked and min(marked) < thread.number:
        warning = f"may be a copy of {Ref(thread.repo, min(marked)).short}, whose marker it bears"
    else:
        return thread
    return evolve(thread, warnings=(*thread.warnings, warning))


def without_copies(issue: Issue) -> tuple[Issue, list[str]]:
    """The issue with each comment once, and a warning for whoever posted one twice."""
    if len(comments := issue.comments) < 2:
        return issue, []
    first: dict[str, Comment] = {}
    copies = {
        id(comment): comment.author.login
        for comment in comments
        if not comment.hidden and (key := post_key(comment))
        if first.setdefault(key, comment) is not comment
    }
    if copies:
        issue = evolve(issue, timeline=tuple(e for e in issue.timeline if id(e) not in copies))
    twice = dict.fromkeys(copies.values())
    warnings = [f"a comment by {name} was posted twice; the earliest is shown" for name in twice]
    return issue, [*warnings, *_echoes(issue.comments)]


def _echoes(shown: Iterable[Comment]) -> Iterator[str]:
    """A warning for each comment that bears the marker of an earlier one by someone else."""
    authors: dict[Marker, str] = {}
    for comment in shown:
        login = comment.author.login
        marker = None if comment.hidden or comment.by_email else split_marker(comment.body)[1]
        if marker and (first := authors.setdefault(marker, login)) != login:
            yield f"a comment by {login} may be a copy of one by {first}, whose marker it bears"
