"""When a thread that was put aside comes back."""

from __future__ import annotations

from datetime import datetime

from .detail import ThreadDetail
from .history import is_news
from .snooze import KeptSnooze
from .turn import at_of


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
