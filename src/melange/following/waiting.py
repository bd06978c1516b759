"""Sleeping until a thread is answered, or a plan is decided."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from datetime import timedelta
from hashlib import sha256
from itertools import takewhile
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from attrs import evolve

from .. import clock
from ..errors import InvalidInput, MelangeError, RateLimited, Unavailable
from ..protocol import Reply, ThreadDetail
from ..protocol.history import is_news
from ..protocol.thread import Side, timestamp

if TYPE_CHECKING:
    from ..plans.receipt import Entry

#: What `wait` waits for. `reply` is any move of the other side, `answer` needs their words or the
#: thread's end, and `resolved` needs the end.
Until = Literal["reply", "answer", "resolved"]
#: Hears, in one line, of what goes wrong without ending a wait or a watch.
OnTrouble = Callable[[str], object]

# Seconds between looks: an answer comes soon, or else not for hours.
_FIRST_PAUSE, _GROWTH, _LONGEST_PAUSE = 2.0, 1.5, 60.0
# The journal is a local file, so it costs little to look.
_PLAN_PAUSE = 1.0
_COMMENT_FOLLOWS_LABEL = timedelta(seconds=6)
_CURSOR = re.compile(r"([0-9a-f]{4})-([0-9a-f]{6})-([0-9]{1,12})((?:-[0-9a-f]{6})*)")
_CURE = "Give the `cursor` of an earlier wait on this thread."


class Cursor(NamedTuple):
    """How far one `wait` read a thread. It counts no comments, since one can be deleted."""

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
        if not (parts := _CURSOR.fullmatch(text.strip())):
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


class Troubles(AbstractContextManager[None]):
    """Tells of each trouble when it begins, and not at every look. Its block survives an outage."""

    def __init__(self, hear: OnTrouble | None) -> None:
        self._hear = hear or (lambda message: None)
        self._told: dict[str, Collection[str]] = {}
        self.failure: Unavailable | None = None

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        failure = error if isinstance(error, Unavailable) else None
        if failure and not self.failure:
            self._hear(f"{failure.message} Still trying.")
        self.failure = failure
        return failure is not None

    def tell(self, source: str, messages: Collection[str]) -> None:
        """`messages` are all that is wrong with that source now."""
        for message in sorted({*messages} - {*self._told.get(source, ())}):
            self._hear(message)
        self._told[source] = messages

    def pause(self, usual: float) -> float:
        if isinstance(self.failure, RateLimited):
            return max(usual, (self.failure.until - clock.now()).total_seconds())
        return usual


class Waited(NamedTuple):
    """What `wait` found. Its text is untrusted."""

    #: The thread as it is now.
    thread: ThreadDetail
    #: What the other side has said since this one last spoke, or else since `after`.
    answer: tuple[Reply, ...]

    @property
    def cursor(self) -> str:
        """Pass it as `after`, to wait for what is newer."""
        return str(Cursor.of(self.thread))

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        answer = [
            {"author": reply.author, "body": reply.text, "created_at": timestamp(reply.created_at)}
            for reply in self.answer
        ]
        return {"thread": self.thread.to_json(), "answer": answer, "cursor": self.cursor}


def wait(
    read: Callable[[], ThreadDetail],
    or_its_original: Callable[[ThreadDetail], ThreadDetail],
    until: Until,
    after: str | None,
    timeout: float | None,
    trouble: OnTrouble | None,
    sleep: Callable[[float], object],
) -> Waited:
    if until not in get_args(Until):
        raise InvalidInput(f"Cannot wait until `{until}`.", "Use reply, answer or resolved.")
    limit, cursor = _limit(timeout), None if after is None else Cursor.parse(after)
    started, pause, troubles = clock.now(), _FIRST_PAUSE, Troubles(trouble)
    found, since = None, None
    while True:
        with troubles:
            thread = read()
            if until == "resolved" or (cursor and not _has_news(thread, until, cursor)):
                thread = or_its_original(thread)
            since = cursor and cursor.within(thread)
            found = Waited(thread, _answer(thread, since))
        left = limit - (clock.now() - started).total_seconds()
        if found and _is_over(found, until, since):
            if left <= 0 or not _words_may_follow(found.thread):
                return found
            pause = _FIRST_PAUSE
        elif left <= 0:
            last = found.thread if found else None
            state = f"{last.ref.short} is still {last.status}" if last else "no answer"
            raise _timed_out(limit, state, troubles.failure)
        sleep(min(troubles.pause(pause), left))
        pause = min(pause * _GROWTH, _LONGEST_PAUSE)


def wait_for_plan(
    read: Callable[[], Entry], timeout: float | None, sleep: Callable[[float], object]
) -> Entry:
    limit, started = _limit(timeout), clock.now()
    while (entry := read()).state in ("pending", "partial"):
        if (left := limit - (clock.now() - started).total_seconds()) <= 0:
            raise _timed_out(limit, f"plan {entry.plan.id} is still {entry.state}")
        sleep(min(_PLAN_PAUSE, left))
    return entry


def _limit(timeout: float | None) -> float:
    limit = math.inf if timeout is None else timeout
    if not limit >= 0:
        raise InvalidInput("A timeout is a number of seconds, from 0 up.")
    return limit


def _answer(thread: ThreadDetail, since: Cursor | None) -> tuple[Reply, ...]:
    """The other side answers, whoever forwarded it, and an insider on nobody's side.

    A third construct's "+1" does not.
    """
    receivers = {each.effect.get("to") for each in thread.happenings} - {thread.viewer}
    # Whoever is neither side waits as the sender does.
    own: Side = "receiver" if thread.direction == "received" else "sender"
    spoken = [
        evolve(reply, text=reply.words)
        for each in thread.happenings
        if (reply := each.reply) and reply.words and reply.side
        if reply.side != "other" or reply.construct in (None, *receivers)
        if not reply.bookkeeping or (each.kind == "commented" and is_news(each))
        if not (since and since.has_read(reply))
    ]
    if since:
        return tuple(reply for reply in spoken if reply.side != own)
    return tuple(takewhile(lambda reply: reply.side != own, reversed(spoken)))[::-1]


def _is_over(found: Waited, until: Until, since: Cursor | None) -> bool:
    thread = found.thread
    arrived = thread.status != "open" if until == "reply" else not thread.awaited
    moved = not since or since.status != Cursor.of(thread).status
    return (arrived and moved) or (until != "resolved" and bool(found.answer))


def _has_news(thread: ThreadDetail, until: Until, cursor: Cursor) -> bool:
    """Of its own. A cursor that has gone on to its original has read all of that."""
    since = cursor.within(thread)
    return bool(since and _is_over(Waited(thread, _answer(thread, since)), until, since))


def _words_may_follow(thread: ThreadDetail) -> bool:
    """Whether this look fell between an action's label and its comment, which holds the answer."""
    if thread.status == "open" or (thread.issue and thread.issue.closed_at):
        return False
    *_, last = (each for each in thread.happenings if "status" in each.effect)
    return not last.reply and abs(clock.now() - last.at) < _COMMENT_FOLLOWS_LABEL


def _timed_out(seconds: float, state: str, failure: Unavailable | None = None) -> MelangeError:
    hint = f"The last look failed: {failure.message}" if failure else "Wait again to go on."
    return MelangeError(f"Timed out after {seconds:g} s: {state}.", hint, code="timeout")


def _second(reply: Reply) -> int:
    return int(reply.created_at.timestamp())


def _digest(*values: object) -> str:
    return sha256(ascii(values).encode()).hexdigest()[:6]
