"""A thread that was put aside."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from attrs import field, frozen

from .refs import Ref
from .thread import TURN_LASTS, timestamp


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


def promised(snoozes: Mapping[Ref, KeptSnooze], now: datetime) -> list[Ref]:
    """The threads that are to come back at a set time, or have lately, however old they are."""
    return [ref for ref, each in snoozes.items() if each.until and each.until > now - TURN_LASTS]
