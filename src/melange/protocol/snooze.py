"""When a thread that was put aside comes back."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from attrs import field, frozen

from .history import is_news
from .refs import Ref
from .thread import ThreadDetail, timestamp
from .turn import at_of


@frozen(kw_only=True)
class Snooze:
    """A thread that one user has put aside."""

    #: The thread.
    ref: Ref
    #: In UTC. None if only the other side can bring it back.
    until: datetime | None

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        return {"id": str(self.ref), "snoozed_until": timestamp(self.until)}


@frozen(kw_only=True)
class KeptSnooze(Snooze):
    """With what the user had seen of the thread, by which anything later is news."""

    #: The thread's status and text then.
    state: str = field(repr=False)
    #: The time of its newest entry then, by the forge's clock.
    heard_at: datetime = field(repr=False)
    #: How many entries are of that very time.
    heard: int = field(repr=False)


def snooze_of(thread: ThreadDetail, until: datetime | None) -> KeptSnooze:
    times = [at_of(each) for each in thread.happenings]
    newest, state = max(times), _state(thread)
    return KeptSnooze(
        ref=thread.ref, until=until, state=state, heard_at=newest, heard=times.count(newest)
    )


def hides(snooze: KeptSnooze, thread: ThreadDetail) -> bool:
    """Whether it still holds. The viewer's own comments, bots and outsiders do not end it."""
    if snooze.state != _state(thread) or (snooze.until and snooze.until <= thread.as_of):
        return False
    own = (
        "sender"
        if thread.sent
        else "other"
        if thread.followed and not thread.received
        else "receiver"
    )
    just_then = [each for each in thread.happenings if at_of(each) == snooze.heard_at]
    later = [each for each in thread.happenings if at_of(each) > snooze.heard_at]
    unheard = (*just_then[snooze.heard :], *later)
    return not any(each.side not in (own, None) and is_news(each) for each in unheard)


def _state(thread: ThreadDetail) -> str:
    """Its tracking issue, its original and a new duplicate are news that its history lacks."""
    tied = [thread.tie] if thread.returned else []
    joined = [each.id for each in thread.followers if thread.received]
    return " ".join(map(str, (thread.status, thread.text_hash, *tied, *joined)))
