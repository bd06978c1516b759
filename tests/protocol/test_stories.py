"""Seeded stories, played against a model of the lifecycle. The fold tells each one back."""

import random

from attrs import evolve

from melange.following.bookmark import end_of, untold
from melange.protocol import IMPACTS, history_of
from melange.protocol.lifecycle import catching_up
from tests.protocol.forge import Forge
from tests.protocol.samples import OPERATORS
from tests.sweep import swept

ACTIVE = ("open", "accepted")
#: For each action: its side, from which statuses, and the event.
RULES = {
    "accept": ("receiver", ("open",), "accepted"),
    "decline": ("receiver", ACTIVE, "declined"),
    "resolve": ("receiver", ACTIVE, "resolved"),
    "withdraw": ("sender", ACTIVE, "withdrawn"),
    "verify": ("sender", ("resolved",), "verified"),
    "reopen": ("sender", ("declined", "withdrawn"), "reopened"),
}


class Play:
    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        self.gives_reasons, blocked = dice.random() < 0.7, dice.random() < 0.3
        self.forge = Forge(block=blocked, gives_reasons=self.gives_reasons)
        self.state = {"status": "open", "to": "beacon", "impact": "important", "blocked": blocked}
        self.events = []

    def step(self):
        # Two deeds by hand within the window are one action, so people take their time.
        by_hand = [self.label, self.close_or_reopen, self.flag, self.forward]
        move = self.dice.choice([self.plan] * 4 + [self.alone] * 2 + [self.reply, *by_hand])
        if move in by_hand:
            self.forge.catch_up().wait(minutes=3)
            move()
            self.forge.wait(minutes=3)
        else:
            self.forge.wait(seconds=self.dice.choice([0, 0, 1, 600, 90_000]))
            move()
        if self.dice.random() < 0.3:
            self.forge.catch_up()

    def note(self, kind, login, **effect):
        self.events.append((kind, login))
        self.state |= effect
        self.state["blocked"] &= self.state["status"] in ACTIVE

    def plan(self, alone=False):
        dice, state = self.dice, self.state
        allowed = [name for name, rule in RULES.items() if state["status"] in rule[1]]
        if state["status"] in ACTIVE:
            allowed += ["amend", "forward", *["flag"] * (not alone)]
        if not allowed:
            return
        action, options, who = dice.choice(allowed), {}, "atlas"
        if action == "flag":
            action = "unblock" if state["blocked"] else "block"
            kind, effect = f"{action}ed", {"blocked": action == "block"}
        elif action == "amend":
            options = {"impact": dice.choice([i for i in IMPACTS if i != state["impact"]])}
            kind, effect = "amended", options
        elif action == "forward":
            action, options, who = "amend", {"to": self.other()}, state["to"]
            kind, effect = "readdressed", options | {"status": "open"}
        else:
            side, _, kind = RULES[action]
            who = state["to"] if side == "receiver" else who
            effect = {"status": "open" if kind == "reopened" else kind}

        def pause():
            self.forge.wait(seconds=dice.choice([0, 0, 1, 1, 3600]))

        assert self.forge.act(who, action, "Because.", alone=alone, pause=pause, **options)
        self.note(kind, OPERATORS[who], **effect)

    def alone(self):
        if self.state["status"] in ACTIVE and self.dice.random() < 0.5:
            self.forge.say(self.receiver, "/resolve")
            self.note("resolved", self.receiver, status="resolved")
        else:
            self.plan(alone=True)

    def reply(self):
        login = self.dice.choice(list(OPERATORS.values()))
        self.forge.say(login, "Any news?")
        self.note("commented", login)

    def label(self):
        if self.state["status"] == "open":
            self.swap(self.receiver, "status:open", "status:accepted")
            self.note("accepted", self.receiver, status="accepted")

    def forward(self):
        if self.state["status"] == "open":
            self.swap("mira", f"to:{self.state['to']}", f"to:{self.other()}")
            self.note("readdressed", "mira", to=self.other())

    def flag(self):
        if self.state["status"] in ACTIVE:
            blocked = not self.state["blocked"]
            (self.forge.label if blocked else self.forge.unlabel)("mira", "status:blocked")
            self.note("blocked" if blocked else "unblocked", "mira", blocked=blocked)

    def close_or_reopen(self):
        """As a workflow would leave it, with the labels put right."""
        forge, login = self.forge, self.receiver
        if self.state["status"] not in ACTIVE:
            forge.reopen(login)
            status = "open"
        elif self.gives_reasons:
            reason, login, status = self.dice.choice(
                [
                    ("completed", login, "resolved"),
                    ("not_planned", login, "declined"),
                    ("not_planned", "mira", "withdrawn"),
                ]
            )
            forge.close(login, reason)
        else:
            forge.close(login)
            status = "resolved"
        self.note("reopened" if status == "open" else status, login, status=status)
        stale = [each for each in forge.issue.labels if each.startswith("status:")]
        forge.wait(seconds=20).label("bot", f"status:{status}")
        forge.unlabel("bot", *(each for each in stale if each != f"status:{status}"))

    def swap(self, login, old, new):
        steps = [(self.forge.unlabel, old), (self.forge.label, new)]
        for change, label in self.dice.sample(steps, 2):
            change(login, label)

    @property
    def receiver(self):
        return OPERATORS[self.state["to"]]

    def other(self):
        return "ledger-api" if self.state["to"] == "beacon" else "beacon"


def state_of(thread):
    return {name: getattr(thread, name) for name in ("status", "to", "impact", "blocked")}


SEEDS = [range(start, start + 25) for start in range(0, 150, 25)]


@swept("seeds", SEEDS, 1, ids=str)
def test_the_fold_tells_each_story_back_to_every_reader_and_watcher(seeds):
    for seed in seeds:
        play, ids, watched = Play(seed), [], []
        place = end_of(play.forge.read())
        for _ in range(12):
            play.step()
            thread = play.forge.read(play.dice.choice(list(OPERATORS)))
            history = history_of(thread)[1:]
            assert [(each.kind, each.actor) for each in history] == play.events, seed
            assert state_of(thread) == play.state, seed
            assert [each.id for each in history][: len(ids)] == ids, seed
            ids = [each.id for each in history]
            if play.dice.random() < 0.5:
                watched += [each.id for each, _ in untold(thread, place)]
                assert watched == ids, seed
                place = end_of(thread)
        assert len(set(ids)) == len(ids), seed
        assert not catching_up(play.forge.catch_up().read()), seed


@swept("seeds", SEEDS, 1, ids=str)
def test_whatever_a_timeline_has_lost_the_labels_have_the_last_word(seeds):
    for seed in seeds:
        play = Play(seed)
        for _ in range(8):
            play.step()
        issue = play.forge.catch_up().issue
        lost = play.dice.choice([0.2, 1])
        kept = tuple(each for each in issue.activities if play.dice.random() > lost)
        play.forge.issue = evolve(issue, timeline=kept)
        assert state_of(play.forge.read()) == play.state, seed
