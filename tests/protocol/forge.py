"""One issue, changed step by step as a forge would record it."""

from datetime import timedelta

from attrs import evolve

from melange.protocol import (
    Activity,
    Author,
    Comment,
    Draft,
    Move,
    Standstill,
    history_of,
    read_thread,
    transition,
)
from melange.protocol.lifecycle import catching_up
from melange.protocol.marker import Marker
from tests.protocol.samples import OPERATORS, ago, identity, issue

SENT = ago(hours=300)
LISTED = {name: [login] for name, login in OPERATORS.items()}
WORKFLOW = Author("github-actions", bot=True)


class Forge:
    """It starts with a thread from atlas to beacon. `gives_reasons` is false on Gitea."""

    def __init__(self, *, block=False, gives_reasons=True, **fields):
        draft = Draft(to="beacon", title="Export stops early", impact="important", block=block)
        marker = Marker("00", 0, "atlas", "block" if block else None)
        body = marker.append_to(draft.issue_body("mira", "atlas"))
        self.now, self.plans, self._gives_reasons = SENT, 0, gives_reasons
        usual = {"body": body, "created_at": SENT, "updated_at": SENT}
        self.issue = evolve(issue(**usual | fields), labels=())
        self.label("mira", *draft.issue_labels("atlas"))

    def wait(self, **period):
        self.now += timedelta(**period)
        return self

    def label(self, by, *labels):
        for label in (each for each in labels if each not in self.issue.labels):
            step = Activity("labelled", _author(by), self.now, label)
            self._add(step, labels=(*self.issue.labels, label))
        return self

    def unlabel(self, by, *labels):
        for label in (each for each in labels if each in self.issue.labels):
            left = tuple(each for each in self.issue.labels if each != label)
            self._add(Activity("unlabelled", _author(by), self.now, label), labels=left)
        return self

    def close(self, by, reason="completed", **facts):
        reason = reason if self._gives_reasons else None
        step = Activity("closed", _author(by), self.now, reason=reason, **facts)
        return self._add(step, closed_at=self.now, state_reason=reason)

    def reopen(self, by):
        step = Activity("reopened", _author(by), self.now)
        return self._add(step, closed_at=None, state_reason="reopened")

    def say(self, by, text, **facts):
        return self._add(Comment(_author(by), text, self.now, **facts))

    def post(self, by, text, action=None, construct="beacon", **tie):
        """A comment from Melange. With no action, it is the first release's."""
        self.plans += 1
        marker = Marker(f"0a{self.plans}", 1, construct, action, bool(tie), tie.get("tie"))
        return self.say(by, marker.append_to(text))

    def edit(self, change, **facts):
        """Give the last comment another text."""
        last = self.issue.comments[-1]
        edited = evolve(last, body=change(last.body), edited=True, **facts)
        timeline = tuple(edited if each is last else each for each in self.issue.timeline)
        self.issue = evolve(self.issue, timeline=timeline)
        return self

    def act(self, construct, action, text="", *, alone=False, pause=lambda: None, **options):
        """What a plan writes, or with `alone` only its comment. False if the table forbids it."""
        thread, move = self.read(construct), Move(action, text, **options)
        if isinstance(result := transition(thread, move), Standstill):
            return False
        login, tie = OPERATORS[construct], move.of or move.tracked_in
        if not alone:
            if result.add or result.remove:
                self.catch_up(login)
            self.label(login, *result.add)
            pause()
            self.unlabel(login, *result.remove)
            pause()
        self.post(login, result.comment, action, construct, **{"tie": tie} if tie else {})
        if not alone:
            pause()
            self._set_state(login, result)
        return True

    def catch_up(self, by=WORKFLOW):
        if behind := catching_up(self.read()):
            self.label(by, *behind.add).unlabel(by, *behind.remove)._set_state(by, behind)
        return self

    def read(self, viewer="ledger-api", *, operators=LISTED, triagers=(), readers=()):
        roles = [{("acme/atlas", login) for login in each} for each in (triagers, readers)]
        return read_thread(self.issue, identity(viewer), self.now, *roles, operators)

    def told(self, **known):
        """Each event after the sending, as its kind and its actor."""
        return [(each.kind, each.actor) for each in history_of(self.read(**known))[1:]]

    def _set_state(self, by, result):
        if result.close and not self.issue.closed_at:
            self.close(by, result.close)
        if result.reopen and self.issue.closed_at:
            self.reopen(by)

    def _add(self, entry, **changes):
        timeline = (*self.issue.timeline, entry)
        self.issue = evolve(self.issue, timeline=timeline, updated_at=self.now, **changes)
        return self


def _author(who):
    return Author(who) if isinstance(who, str) else who
