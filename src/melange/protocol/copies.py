"""Posts that reached the forge twice: after a late write, or from two machines at once."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping

from attrs import evolve

from .issue import Comment, Issue
from .marker import Marker, split_marker
from .refs import Ref
from .thread import Thread, ThreadDetail


def post_key(post: Issue | Comment) -> str | None:
    """The same for the copies of one post in one repository. None if Melange did not write it.

    The action is left out, since a released client may have written the first copy.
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


def split_copies(comments: Iterable[Comment]) -> tuple[list[Comment], list[Comment]]:
    """The comments to show, and the later copies of those."""
    shown: dict[str | int, Comment] = {}
    copies = []
    for place, comment in enumerate(comments):
        key = None if comment.hidden else post_key(comment)
        if key in shown:
            copies.append(comment)
        else:
            shown[key or place] = comment
    return list(shown.values()), copies


def echoes(shown: Iterable[Comment]) -> Iterator[str]:
    """A warning for each comment that bears the marker of an earlier one by someone else."""
    authors: dict[Marker, str] = {}
    for comment in shown:
        login = comment.author.login
        marker = None if comment.hidden or comment.by_email else split_marker(comment.body)[1]
        if marker and (first := authors.setdefault(marker, login)) != login:
            yield f"a comment by {login} may be a copy of one by {first}, whose marker it bears"
