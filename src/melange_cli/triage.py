"""The triage loop: a card, a decision, and on to the next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

import click

from melange import MelangeError, NotApproved, NotFound, ThreadDetail, Unavailable
from melange.protocol import Action

from .commands.actions import QUESTIONS
from .drafts import drafted_reply
from .exits import Exit, exit_for
from .session import Session
from .views.card import card
from .writing.rescue import rescuing_message

_QUESTION = "[A]ccept / [D]ecline / [C]omment / [S]kip / [Q]uit:"
_CHOICES = ("accept", "decline", "comment", "skip", "quit", "more")
_COUNTED = {"accept": "Accepted", "decline": "Declined", "comment": "Commented", "skip": "Skipped"}


def triage(session: Session, threads: Sequence[ThreadDetail], drafter: str | None = None) -> None:
    session.note("\nStarting triage...")
    loop = _Loop(session, drafter)
    with suppress(click.Abort, click.exceptions.Exit, KeyboardInterrupt):
        for place, thread in enumerate(threads, 1):
            if not loop.take(thread, f"({place} of {len(threads)})", recheck=place > 1):
                break
    session.say("\nTriage complete:", bold=True)
    for action, word in _COUNTED.items():
        session.say(f"  {word}: {loop.counts[action]}")
    session.say(f"Remaining in inbox: {len(threads) - loop.left_inbox}")
    session.exit_code = loop.worst


class _Loop:
    def __init__(self, session: Session, drafter: str | None) -> None:
        self._session = session
        self._drafter = drafter
        self.counts: Counter[str] = Counter()
        self.left_inbox = 0
        self.worst: int = Exit.DONE

    def take(self, listed: ThreadDetail, place: str, *, recheck: bool) -> bool:
        """Triage one thread, and say whether to go on."""
        session = self._session
        if not (thread := self._still_waiting(listed) if recheck else listed):
            session.note(f"\n• Skipped {listed.ref.short}: someone has dealt with it meanwhile.")
            self.counts["skip"] += 1
            self.left_inbox += 1
            return True
        session.draw(["", *card(thread, whole=False, place=place), ""], err=True)
        for note in session.client.likely_duplicates(thread).remarks(session.client.notes(thread)):
            session.note(f"💡 {note}")
        while (choice := session.choose(_QUESTION, _CHOICES)) != "quit":
            if choice == "more":
                session.draw(["", *card(thread, whole=True, place=place), ""], err=True)
            elif done := "skip" if choice == "skip" else self._act(cast("Action", choice), thread):
                self.counts[done] += 1
                return True
        return False

    def _still_waiting(self, listed: ThreadDetail) -> ThreadDetail | None:
        try:
            thread = self._session.client.thread(listed)
        except NotFound:
            return None
        except Unavailable:
            return listed
        return thread if _in_inbox(thread) else None

    def _act(self, action: Action, thread: ThreadDetail) -> str | None:
        """What to count it as, or None to ask again."""
        session = self._session
        try:
            note = session.ask(QUESTIONS[action]) if action in QUESTIONS else ""
            text = drafted_reply(session, thread, action, note, self._drafter)
            with rescuing_message(session, action, [thread.id], text, {}):
                plan = session.client.act(action, thread, text)
            receipt = session.run(plan)
        except NotApproved as error:
            session.note(error.message)
            return None
        except MelangeError as error:
            session.complain(error)
            self.worst = max(self.worst, exit_for(error))
            return "skip"
        except click.exceptions.Exit as stop:
            self.worst = max(self.worst, stop.exit_code)
            raise
        if not receipt:
            return "skip"
        (result,) = receipt.results
        self.left_inbox += not (result.thread and _in_inbox(result.thread))
        if result.outcome in ("refused", "unknown"):
            self.worst = max(self.worst, session.exit_code)
        return action if result.outcome == "applied" else "skip"


def _in_inbox(thread: ThreadDetail) -> bool:
    return thread.status == "open" and thread.received
