"""Replies that came after a plan was made. Closing their thread would put them in no inbox."""

from __future__ import annotations

from attrs import evolve

from ..protocol import Reply, ThreadDetail
from ..protocol.issue import same_login
from ..protocol.labels import ACTIVE
from .change import Change, mark_of, moves
from .plan import Plan

#: The approvals that a person gives with the preview in front of them.
AFTER_READING = ("prompt", "ui", "chat")
_LONGEST_SHOWN = 2000


def unseen(change: Change, thread: ThreadDetail | None, plan: Plan) -> list[Reply]:
    """What others have written that the change does not know of."""
    if not (thread and change.steps and change.assumes) or change.assumes.replies is None:
        return []
    ours = "receiver" if thread.received else "sender"
    return [
        reply
        for reply in thread.conversation
        if mark_of(reply) not in change.assumes.replies and reply.plan != plan.id
        if not (reply.bookkeeping or reply.hidden)
        if not (reply.side == ours and same_login(reply.author, plan.login))
    ]


def showing(change: Change, thread: ThreadDetail | None, plan: Plan) -> Change:
    """The change, with each such reply in its preview."""
    said = (
        f'{reply.author} wrote in this thread after it was proposed: "{_cut(reply.words)}"'
        for reply in unseen(change, thread, plan)
    )
    return evolve(change, warnings=tuple(dict.fromkeys((*change.warnings, *said))))


def having_seen(change: Change, thread: ThreadDetail | None, plan: Plan) -> Change:
    """The change, once a person has read those replies and approved it all the same."""
    if not (change.assumes and (new := unseen(change, thread, plan))):
        return change
    replies = (*(change.assumes.replies or ()), *map(mark_of, new))
    return evolve(change, assumes=evolve(change.assumes, replies=replies))


def passed_over(change: Change, thread: ThreadDetail, plan: Plan) -> str | None:
    """Why it must not end the thread, if it must not. An outsider cannot hold it up."""
    ends = change.leaves and moves(change) and change.leaves.status not in ACTIVE
    who = dict.fromkeys(reply.author for reply in unseen(change, thread, plan) if reply.side)
    if not (ends and who):
        return None
    return f"{', '.join(who)} replied meanwhile. Read it with `melange show {thread.id}`"


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
