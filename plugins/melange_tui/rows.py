"""The lines of a list. Each row is worded only once it is on the screen."""

from __future__ import annotations

from attrs import frozen
from rich.text import Text

from melange import Entry, Thread, clock
from melange.protocol import IMPACT_EMOJI, harmless_line, short_age

from .look import QUIET, WARNING, ago, flags, gist, route, terms


@frozen
class ThreadRow:
    thread: Thread
    section: str
    #: Replaces the route and the age.
    note: str = ""

    @property
    def key(self) -> str:
        return self.thread.id

    @property
    def words(self) -> str:
        """What the filter looks through."""
        t = self.thread
        facts = f"{t.id} {t.title} {t.from_} {t.to} {t.impact or ''} {t.intent} {t.status}"
        facts += f" {t.owner or ''} {t.key or ''}"
        return f"{facts}{' blocked' * t.blocked}{' overdue' * t.overdue}".casefold()

    def lines(self, width: int) -> tuple[Text, Text]:
        t = self.thread
        status = "" if t.status == "open" else t.status
        age = short_age(t.age)
        middles = [_joined(status, route(t), age), _joined(status, age), *[""] * bool(terms(t))]
        facts = [_joined(t.ref.short, self.note or middle, *terms(t)) for middle in middles]
        spelt = "".join(f"  {sign} {harmless_line(meaning)}" for sign, meaning in flags(t))
        signs = "".join(f"{sign} " for sign, _ in flags(t))
        # The fullest wording that fits. In the shorter ones, no sign can be cut off.
        wordings = [
            Text.assemble("   ", (facts[0], QUIET), (spelt, WARNING)),
            *(Text.assemble("   ", (signs, WARNING), (each, QUIET)) for each in facts),
        ]
        below = next((each for each in wordings if each.cell_len < width), wordings[-1])
        return Text(f"{IMPACT_EMOJI[t.urgency]} {harmless_line(t.title)}"), below


@frozen
class PlanRow:
    entry: Entry
    section: str

    @property
    def key(self) -> str:
        return self.entry.plan.id

    @property
    def words(self) -> str:
        return f"{self.key} {self.entry.proposed_by} {gist(self.entry.plan)}".casefold()

    def lines(self, width: int) -> tuple[Text, Text]:
        entry = self.entry
        when = ago(entry.proposed_at, clock.now())
        below = _joined(f"by {entry.proposed_by}", when, self.key)
        return Text(f"📝 {harmless_line(gist(entry.plan))}"), Text(f"   {below}", QUIET)


def _joined(*facts: str) -> str:
    return harmless_line(" · ".join(filter(None, facts)))


Row = ThreadRow | PlanRow
