"""How far one `wait` read a thread, so that the next can wait for what is newer."""

from __future__ import annotations

import re
from hashlib import sha256
from typing import NamedTuple

from ..errors import InvalidInput
from ..protocol import Reply, ThreadDetail

_SHAPE = re.compile(r"([0-9a-f]{4})-([0-9a-f]{6})-([0-9]{1,12})((?:-[0-9a-f]{6})*)")
_CURE = "Give the `cursor` of an earlier wait on this thread."


class Cursor(NamedTuple):
    """It counts no comments, since one can be deleted."""

    thread: str
    status: str
    #: The second of the newest comment, and a digest of each comment of that second.
    second: int
    comments: tuple[str, ...]

    @classmethod
    def of(cls, thread: ThreadDetail) -> Cursor:
        second = max(map(_second, thread.conversation), default=0)
        last = (_digest(each.text) for each in thread.conversation if _second(each) == second)
        moves = sum("status" in each.effect for each in thread.happenings)
        name = _digest(thread.number, int(thread.created_at.timestamp()))[:4]
        return cls(name, _digest(thread.status, moves), second, tuple(last))

    @classmethod
    def parse(cls, text: str) -> Cursor:
        if not (parts := _SHAPE.fullmatch(text.strip())):
            raise InvalidInput("That is not a cursor.", _CURE)
        return cls(parts[1], parts[2], int(parts[3]), tuple(parts[4].split("-")[1:]))

    def __str__(self) -> str:
        return "-".join((self.thread, self.status, str(self.second), *self.comments))

    def within(self, thread: ThreadDetail) -> Cursor | None:
        """None between a duplicate and its original: a wait on the one may give the other."""
        if self.thread == Cursor.of(thread).thread:
            return self
        if thread.duplicate_of or thread.followers:
            return None
        raise InvalidInput(f"That cursor is not from {thread.ref.short}.", _CURE)

    def has_read(self, reply: Reply) -> bool:
        if _second(reply) == self.second:
            return _digest(reply.text) in self.comments
        return _second(reply) < self.second


def _second(reply: Reply) -> int:
    return int(reply.created_at.timestamp())


def _digest(*values: object) -> str:
    return sha256(ascii(values).encode()).hexdigest()[:6]
