"""Going through an inbox at a terminal: a card, a decision, and on to the next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

import click

from melange import MelangeError, NotApproved, NotFound, Plan, ThreadDetail, Unavailable
from melange.protocol import Action, Move, Transition, transition

from .invocation import Exit, exit_for
from .session import DURATION, Session
from .texts import QUESTIONS, drafted_reply, rescuing_message
from .views.card import card
from .wording import CANCELLED

#: Each choice's label, with its key in brackets, and what the summary counts it as. The likeliest
#: come first. Two may share a key only if no thread fits both.
_CHOICES = {
    "accept": ("[A]ccept", "Accepted"),
    "decline": ("[D]ecline", "Declined"),
    "verify": ("[V]erify", "Verified"),
    "reopen": ("[R]eopen", "Reopened"),
    "comment": ("[C]omment", "Commented"),
    "resolve": ("[R]esolve", "Resolved"),
    "forward": ("[F]orward", "Forwarded"),
    "track": ("[T]rack", "Tracked"),
    "duplicate": ("D[u]plicate", "Duplicates"),
    "snooze": ("Snoo[z]e", "Snoozed"),
}
_OPTIONAL_WORDS: dict[Action, str] = {
    "resolve": "Message (Enter for none)",
    "reopen": "Why (Enter for no reason)",
    "amend": "Message (Enter for none)",
}
_ALWAYS_COUNTED = ("Accepted", "Declined", "Commented", "Skipped")
_IN_THE_PROMPT = 3


def fits(choice: str, thread: ThreadDetail) -> bool:
    """Whether it is worth offering for this thread."""
    match choice:
        case "forward":
            return thread.received and thread.active
        case "duplicate":
            return thread.received and (thread.active or thread.returned)
        case "snooze":
            return True
    move = Move("accept", track=True) if choice == "track" else Move(cast("Action", choice))
    return isinstance(transition(thread, move), Transition)


class Triage:
    def __init__(self, session: Session, drafter: str | None) -> None:
        self._session, self._client, self._drafter = session, session.client, drafter
        self._left_inbox = 0
        self._worst: int = Exit.DONE

    def run(self, threads: Sequence[ThreadDetail]) -> None:
        session, counts = self._session, Counter(dict.fromkeys(_ALWAYS_COUNTED, 0))
        session.note("\nStarting triage...")
        with suppress(click.Abort, click.exceptions.Exit, KeyboardInterrupt):
            for place, listed in enumerate(threads, 1):
                if thread := listed if place == 1 else self._still_waiting(listed):
                    counts[self._take(thread, f"({place} of {len(threads)})")] += 1
                    continue
                session.note(
                    f"\n• Skipped {listed.ref.short}: someone has dealt with it meanwhile."
                )
                counts["Skipped"] += 1
                self._left_inbox += 1
        session.say("\nTriage complete:", bold=True)
        for word, count in counts.items():
            session.say(f"  {word}: {count}")
        session.say(f"Remaining in inbox: {len(threads) - self._left_inbox}")
        session.exit_code = self._worst

    def _still_waiting(self, listed: ThreadDetail) -> ThreadDetail | None:
        try:
            thread = self._client.thread(listed)
        except NotFound:
            return None
        except Unavailable:
            return listed
        return thread if _in_inbox(thread) else None

    def _take(self, thread: ThreadDetail, place: str) -> str:
        """Triage one thread, and say what to count it as."""
        session = self._session
        session.draw(["", *card(thread, whole=False, place=place), ""], err=True)
        # The card does not wait for plugins, and a long one does not push these out of sight.
        for note in self._client.likely_duplicates(thread).remarks(self._client.notes(thread)):
            session.note(f"💡 {note}")
        while (choice := self._choose(thread)) != "skip":
            if choice == "quit":
                raise click.Abort
            if choice == "more":
                session.draw(["", *card(thread, place=place), ""], err=True)
                continue
            try:
                return _CHOICES[choice][1] if self._carry_out(choice, thread) else "Skipped"
            except NotApproved as error:
                session.note(error.message)
            except MelangeError as error:
                session.complain(error)
                self._worst = max(self._worst, exit_for(error))
                break
            except click.exceptions.Exit as stop:
                self._worst = max(self._worst, stop.exit_code)
                raise
        return "Skipped"

    def _choose(self, thread: ThreadDetail) -> str:
        offered = {label: name for name, (label, _) in _CHOICES.items() if fits(name, thread)}
        labels = list(offered)
        if more := labels[_IN_THE_PROMPT:]:
            self._session.note(f"Also: {' / '.join(more)}", dim=True)
        keys = {label.partition("[")[2][0].lower(): name for label, name in offered.items()}
        return self._session.choose(
            f"{' / '.join(labels[:_IN_THE_PROMPT])} / [S]kip / [Q]uit:",
            [*offered.values(), "skip", "quit", "more"],
            keys=keys | {"s": "skip"},
        )

    def _carry_out(self, choice: str, thread: ThreadDetail) -> bool:
        if choice == "snooze":
            self._snooze(thread)
            return True
        if not (receipt := self._session.run(self._plan(choice, thread))):
            return False
        (result,) = receipt.results
        self._left_inbox += not (result.thread and _in_inbox(result.thread))
        if result.outcome in ("refused", "unknown"):
            self._worst = max(self._worst, self._session.exit_code)
        return result.outcome == "applied"

    def _plan(self, choice: str, thread: ThreadDetail) -> Plan:
        session, client = self._session, self._client
        match choice:
            case "forward":
                others = [name for name in client.identity.targets if name != thread.to]
                question = f"Forward to ({', '.join(others)}; Enter to go back):"
                if (to := session.choose(question, [*others, "-"], "-")) != "-":
                    return self._worded("amend", thread, to=to)
            case "track":
                issue = session.ask("Tracked in which issue (Enter to open one)", "")
                return self._worded("accept", thread, track=not issue, tracked_in=issue or None)
            case "duplicate":
                close = client.likely_duplicates(thread)
                likely = next((t.ref.short for t in close if t.active and t.received), "")
                question = f"Duplicate of (Enter {f'for {likely}' if likely else 'to go back'})"
                if original := session.ask(question, "") or likely:
                    return client.duplicate(thread, of=original)
            case _:
                return self._worded(cast("Action", choice), thread)
        raise NotApproved(CANCELLED)

    def _worded(self, action: Action, thread: ThreadDetail, **details: Any) -> Plan:
        """Ask for the words that go with an action, and plan it."""
        session = self._session
        note = session.ask(QUESTIONS[action]) if action in QUESTIONS else ""
        note = session.ask(_OPTIONAL_WORDS[action], "") if action in _OPTIONAL_WORDS else note
        text = drafted_reply(session, thread, action, note, self._drafter)
        with rescuing_message(session, [action, thread.id], details, text):
            return self._client.act(action, thread, text, **details)

    def _snooze(self, thread: ThreadDetail) -> None:
        answer = self._session.ask("For how long, such as 3d (Enter for until new activity)", "")
        try:
            self._client.snooze(thread, DURATION(answer) if answer else None)
        except click.BadParameter as error:
            raise NotApproved(error.message) from None
        self._session.say(f"💤 Snoozed {thread.ref.short}.")
        self._left_inbox += 1


def _in_inbox(thread: ThreadDetail) -> bool:
    return thread.turn is not None or thread.heard == "ending"
