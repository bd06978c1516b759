"""What an inbox gives back."""

from typing import Any

from attrs import frozen

from .listings import Listing
from .protocol import Snooze, ThreadDetail, outcome_of


@frozen(kw_only=True)
class Inbox(Listing[ThreadDetail]):
    """The threads to triage, and whatever else is this construct's turn."""

    #: Other threads in which it is this construct's turn.
    replies: tuple[ThreadDetail, ...]
    #: How many nice-to-have threads were left out.
    hidden: int
    #: Its threads that others ended lately. `protocol.outcome_of` gives the reason.
    outcomes: tuple[ThreadDetail, ...] = ()
    #: What it has accepted and still owes, the most pressing first.
    work: tuple[ThreadDetail, ...] = ()
    #: How many plans wait for approval.
    pending: int = 0
    #: One for each thread that a snooze keeps out of these lists.
    snoozes: tuple[Snooze, ...] = ()

    @property
    def snoozed(self) -> int:
        """How many threads a snooze hides."""
        return len(self.snoozes)

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        data, snoozes = super().to_json(), {each.ref: each.to_json() for each in self.snoozes}
        for thread, entry in zip(self.threads, data["threads"], strict=True):
            entry.update(snoozes.get(thread.ref, {}))
        return data | {
            "replies": [thread.to_json() for thread in self.replies],
            "outcomes": [
                thread.to_json() | {"reason": outcome.text}
                for thread in self.outcomes
                if (outcome := outcome_of(thread))
            ],
            "work": [thread.to_json() for thread in self.work],
            "hidden": self.hidden,
            "pending": self.pending,
            "snoozed": self.snoozed,
        }
