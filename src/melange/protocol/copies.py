"""Posts that reached the forge twice: after a late write, or from two machines at once."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable

from attrs import evolve

from .issue import Comment, Issue
from .marker import split_marker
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
    alike = (post.author.login.lower(), marker.plan, marker.step, marker.construct, title, text)
    return hashlib.sha256(ascii(alike).encode()).hexdigest()[:32]


def is_idle(thread: Thread) -> bool:
    """Whether nobody has replied to it or acted on it, so that as a copy it can go unlisted."""
    return thread.status == "open" and not thread.comments


def beside_copies(thread: ThreadDetail, numbers: Collection[int]) -> ThreadDetail:
    """The thread, saying which other issues of its repository are the same post."""
    if not numbers:
        return thread
    others = [Ref(thread.repo, number).short for number in sorted(numbers)]
    if min(numbers) < thread.number:
        warning = f"is a copy of {others[0]}, which was posted twice"
    else:
        warning = f"was posted twice, and has a copy: {', '.join(others)}"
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
