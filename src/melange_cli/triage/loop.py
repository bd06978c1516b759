"""The triage loop: a card, a decision, and on to the next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import click

from melange import MelangeError, NotApproved, NotFound, ThreadDetail, Unavailable

from ..exits import Exit, exit_for
from ..session import Session
from ..views.card import card
from .choices import CHOICES, Choice, Turn

_ALWAYS_COUNTED = ("Accepted", "Declined", "Commented", "Skipped")
_IN_THE_PROMPT = 3


def triage(session: Session, threads: Sequence[ThreadDetail], drafter: str | None = None) -> None:
    session.note("\nStarting triage...")
    loop = _Loop(session, drafter)
    with suppress(click.Abort, click.exceptions.Exit, KeyboardInterrupt):
        for place, thread in enumerate(threads, 1):
            if not loop.take(thread, f"({place} of {len(threads)})", recheck=place > 1):
                break
    session.say("\nTriage complete:", bold=True)
    for word, count in loop.counts.items():
        session.say(f"  {word}: {count}")
    session.say(f"Remaining in inbox: {len(threads) - loop.left_inbox}")
    session.exit_code = loop.worst


class _Loop:
    def __init__(self, session: Session, drafter: str | None) -> None:
        self._session = session
        self._drafter = drafter
        self.counts = Counter(dict.fromkeys(_ALWAYS_COUNTED, 0))
        self.left_inbox = 0
        self.worst: int = Exit.DONE

    def take(self, listed: ThreadDetail, place: str, *, recheck: bool) -> bool:
        """Triage one thread, and say whether to go on."""
        session = self._session
        if not (thread := self._still_waiting(listed) if recheck else listed):
            session.note(f"\n• Skipped {listed.ref.short}: someone has dealt with it meanwhile.")
            self.counts["Skipped"] += 1
            self.left_inbox += 1
            return True
        session.draw(["", *card(thread, whole=False, place=place), ""], err=True)
        for note in session.client.likely_duplicates(thread).remarks(session.client.notes(thread)):
            session.note(f"💡 {note}")
        offered = {choice.name: choice for choice in CHOICES if choice.fits(thread)}
        while (name := self._choose(list(offered.values()))) != "quit":
            if name == "more":
                session.draw(["", *card(thread, whole=True, place=place), ""], err=True)
            elif done := "Skipped" if name == "skip" else self._act(offered[name], thread):
                self.counts[done] += 1
                return True
        return False

    def _choose(self, offered: Sequence[Choice]) -> str:
        labels = [choice.label for choice in offered]
        if more := labels[_IN_THE_PROMPT:]:
            self._session.note(f"Also: {' / '.join(more)}", dim=True)
        return self._session.choose(
            f"{' / '.join(labels[:_IN_THE_PROMPT])} / [S]kip / [Q]uit:",
            [*(choice.name for choice in offered), "skip", "quit", "more"],
            keys={"s": "skip"} | {choice.key: choice.name for choice in offered},
        )

    def _still_waiting(self, listed: ThreadDetail) -> ThreadDetail | None:
        try:
            thread = self._session.client.thread(listed)
        except NotFound:
            return None
        except Unavailable:
            return listed
        return thread if _in_inbox(thread) else None

    def _act(self, choice: Choice, thread: ThreadDetail) -> str | None:
        """What to count it as, or None to ask again."""
        session = self._session
        try:
            if (plan := choice.take(Turn(session, thread, self._drafter))) is None:
                self.left_inbox += 1
                return choice.counted
            receipt = session.run(plan)
        except NotApproved as error:
            session.note(error.message)
            return None
        except MelangeError as error:
            session.complain(error)
            self.worst = max(self.worst, exit_for(error))
            return "Skipped"
        except click.exceptions.Exit as stop:
            self.worst = max(self.worst, stop.exit_code)
            raise
        if not receipt:
            return "Skipped"
        (result,) = receipt.results
        self.left_inbox += not (result.thread and _in_inbox(result.thread))
        if result.outcome in ("refused", "unknown"):
            self.worst = max(self.worst, session.exit_code)
        return choice.counted if result.outcome == "applied" else "Skipped"


def _in_inbox(thread: ThreadDetail) -> bool:
    return thread.turn is not None or thread.heard == "ending"
