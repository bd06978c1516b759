"""What triage offers for a thread. To offer more, add a row to `CHOICES`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import click

from melange import NotApproved, Plan, ThreadDetail
from melange.protocol import Action, Move, Transition, transition

from ..api import DURATION
from ..commands.actions import QUESTIONS
from ..drafts import drafted_reply
from ..session import Session
from ..writing.rescue import rescuing_message

_OPTIONAL: dict[Action, str] = {
    "resolve": "Message (Enter for none)",
    "reopen": "Why (Enter for no reason)",
    "amend": "Message (Enter for none)",
}


class Turn(NamedTuple):
    session: Session
    thread: ThreadDetail
    drafter: str | None

    def plan(self, action: Action, **details: Any) -> Plan:
        """Ask for the words that go with an action, and plan it."""
        session, thread = self.session, self.thread
        note = session.ask(QUESTIONS[action]) if action in QUESTIONS else ""
        note = session.ask(_OPTIONAL[action], "") if action in _OPTIONAL else note
        text = drafted_reply(session, thread, action, note, self.drafter)
        with rescuing_message(session, action, [thread.id], text, details):
            return session.client.act(action, thread, text, **details)


class Choice(NamedTuple):
    #: As the prompt shows it, with its key in brackets.
    label: str
    #: As the summary counts it.
    counted: str
    fits: Callable[[ThreadDetail], bool]
    #: Gives the plan to approve, or None if all is done without one.
    take: Callable[[Turn], Plan | None]

    @property
    def name(self) -> str:
        return self.label.replace("[", "").replace("]", "").lower()

    @property
    def key(self) -> str:
        return self.label.partition("[")[2][0].lower()


def _action(label: str, counted: str, action: Action) -> Choice:
    def fits(thread: ThreadDetail) -> bool:
        return isinstance(transition(thread, Move(action)), Transition)

    return Choice(label, counted, fits, lambda turn: turn.plan(action))


def _forward(turn: Turn) -> Plan:
    identity, thread = turn.session.client.identity, turn.thread
    others = [name for name in identity.targets if name != thread.to]
    question = f"Forward to ({', '.join(others)}; Enter to go back):"
    if (to := turn.session.choose(question, [*others, "-"], "-")) == "-":
        raise NotApproved("Cancelled. Nothing was written.")
    return turn.plan("amend", to=to)


def _can_track(thread: ThreadDetail) -> bool:
    return isinstance(transition(thread, Move("accept", track=True)), Transition)


def _track(turn: Turn) -> Plan:
    issue = turn.session.ask("Tracked in which issue (Enter to open one)", "")
    return turn.plan("accept", track=not issue, tracked_in=issue or None)


def _duplicate(turn: Turn) -> Plan:
    session, thread = turn.session, turn.thread
    close = session.client.likely_duplicates(thread)
    likely = next((each.ref.short for each in close if each.active and each.received), "")
    question = f"Duplicate of (Enter {f'for {likely}' if likely else 'to go back'})"
    if not (original := session.ask(question, "") or likely):
        raise NotApproved("Cancelled. Nothing was written.")
    return session.client.duplicate(thread, of=original)


def _to_answer(thread: ThreadDetail) -> bool:
    return thread.received and (thread.active or thread.returned)


def _snooze(turn: Turn) -> None:
    answer = turn.session.ask("For how long, such as 3d (Enter for until new activity)", "")
    try:
        duration = DURATION(answer) if answer else None
    except click.BadParameter as error:
        raise NotApproved(error.message) from None
    turn.session.client.snooze(turn.thread, duration)
    turn.session.say(f"💤 Snoozed {turn.thread.ref.short}.")


#: The likeliest first. Two may share a key only if no thread fits both.
CHOICES = (
    _action("[A]ccept", "Accepted", "accept"),
    _action("[D]ecline", "Declined", "decline"),
    _action("[V]erify", "Verified", "verify"),
    _action("[R]eopen", "Reopened", "reopen"),
    _action("[C]omment", "Commented", "comment"),
    _action("[R]esolve", "Resolved", "resolve"),
    Choice("[F]orward", "Forwarded", lambda thread: thread.received and thread.active, _forward),
    Choice("[T]rack", "Tracked", _can_track, _track),
    Choice("D[u]plicate", "Duplicates", _to_answer, _duplicate),
    Choice("Snoo[z]e", "Snoozed", lambda _: True, _snooze),
)
