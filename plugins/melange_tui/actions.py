"""The keys that act on threads. To offer more, add a row to `KEYS`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from melange import Thread


class Key(NamedTuple):
    key: str
    label: str
    #: What it does: an action's name, or one that `Wishes.press` knows.
    name: str
    #: Whether the footer offers it for this thread. It has room for five. The key works on any.
    fits: Callable[[Thread], bool] = lambda _: False
    #: A hint for the message, if one is asked for first.
    ask: str = ""


def _to_answer(thread: Thread) -> bool:
    return thread.received and (thread.active or thread.returned)


def _to_accept(thread: Thread) -> bool:
    return _to_answer(thread) and thread.status != "accepted"


def _to_resolve(thread: Thread) -> bool:
    return thread.active and (thread.received or (thread.sent and thread.intent == "ask"))


def _to_reopen(thread: Thread) -> bool:
    ended = ("declined", "withdrawn", *["resolved"] * thread.sent)
    return bool(thread.direction) and thread.status in ended


KEYS = (
    Key("a", "Accept", "accept", _to_accept),
    Key("d", "Decline", "decline", _to_answer, "The reason"),
    Key("v", "Verify", "verify", lambda thread: thread.sent and thread.status == "resolved"),
    Key("R", "Reopen", "reopen", _to_reopen, "Why"),
    Key("c", "Comment", "comment", lambda _: True, "Your comment"),
    Key("r", "Resolve", "resolve", _to_resolve, "The answer, if there is one"),
    Key("f", "Forward", "forward"),
    Key("t", "Track", "track"),
    Key("u", "Duplicate", "duplicate"),
    Key("A", "Assign", "assign"),
    Key("D", "Deadline", "deadline"),
    Key("K", "Receivers", "receivers"),
    Key("z", "Snooze", "snooze", lambda thread: bool(thread.direction)),
)
