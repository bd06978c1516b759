"""One thing remembered, and how it fades."""

from __future__ import annotations

from datetime import datetime, timedelta

from attrs import field, frozen

from melange.protocol import harmless_line

_HALF_LIFE = timedelta(days=90)
_ARCHIVED_BELOW = 0.25
_LONGEST_REASON = 200


@frozen(kw_only=True)
class Entry:
    """A note that the operator stated, or their latest decision on a thread."""

    #: Its number in `melange memory`.
    id: int
    #: The note, or the reason that was given with the decision.
    text: str
    #: The address of the thread that was decided. It is empty for a note, like the next three.
    url: str
    #: That thread's reference.
    thread: str
    #: Its title, which may be anybody's text.
    title: str
    #: What was decided.
    outcome: str
    #: Whether it never fades, and goes to every draft.
    pinned: bool
    #: When it was stored.
    created_at: datetime
    #: One to begin with, and one more for each day on which it was of use.
    weight: float = field(eq=False)

    @property
    def stated(self) -> bool:
        """Whether it is a note, in the operator's own words."""
        return not self.url

    @property
    def archived(self) -> bool:
        """Whether it has faded too far to be recalled. A search still finds it."""
        return self.weight < _ARCHIVED_BELOW

    @property
    def verdict(self) -> str:
        """Such as `declined: out of scope`."""
        reason = harmless_line(self.text)
        if len(reason) > _LONGEST_REASON:
            reason = f"{reason[:_LONGEST_REASON]}…"
        return f"{self.outcome}: {reason}" if reason else self.outcome

    @property
    def line(self) -> str:
        """The entry on one line, safe to print."""
        if self.stated:
            return harmless_line(self.text)
        return f'{self.thread} "{harmless_line(self.title)}", {self.verdict}'


def faded(weight: float, unused_for: timedelta) -> float:
    return float(weight * 0.5 ** max(0, unused_for / _HALF_LIFE))
