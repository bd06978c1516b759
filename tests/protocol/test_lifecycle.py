"""Real clients on the `local` forge, against a model written from the protocol's table."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from melange import approve_all
from melange.protocol import Move, Standstill, transition
from melange.protocol.labels import STATUSES
from melange.transport import Selection
from tests.org import Org
from tests.protocol.samples import OPERATORS, ago, thread
from tests.sweep import FULL

SENDER = "atlas"
UNFINISHED = ("open", "accepted")
CLOSED_AS = {"declined": "not_planned", "withdrawn": "not_planned"} | dict.fromkeys(
    ("resolved", "verified", "reopened"), "completed"
)
ACTIONS = [
    *((name, {}) for name in ("accept", "decline", "resolve", "withdraw", "verify", "reopen")),
    *((name, {}) for name in ("comment", "block", "unblock")),
    *(("amend", {"to": to}) for to in ("beacon", "ledger-api", "human")),
    *(("amend", {"impact": impact}) for impact in ("important", "game-changing")),
]


@dataclass(frozen=True)
class Model:
    to: str
    status: str = "open"
    impact: str = "important"
    blocked: bool = False

    def after(self, actor, action, options):
        """The outcome, and the thread afterwards."""
        if action == "comment":
            return "applied", self
        sender, receiver = actor == SENDER, actor == (SENDER if self.to == "human" else self.to)
        reopening = (
            (sender, ["resolved"], {"status": "reopened"})
            if self.status in ("resolved", "reopened")
            else (sender or receiver, ["declined", "withdrawn"], {"status": "open"})
        )
        readdressed = {"status": "open"} if options.get("to", self.to) != self.to else {}
        entitled, sources, changes = {
            "accept": (receiver, ["open"], {"status": "accepted"}),
            "decline": (receiver, UNFINISHED, {"status": "declined", "blocked": False}),
            "resolve": (receiver, UNFINISHED, {"status": "resolved", "blocked": False}),
            "withdraw": (sender, UNFINISHED, {"status": "withdrawn", "blocked": False}),
            "verify": (sender, ["resolved"], {"status": "verified"}),
            "reopen": reopening,
            "block": (sender, UNFINISHED, {"blocked": True}),
            "unblock": (sender, UNFINISHED, {"blocked": False}),
            "amend": (sender or receiver, UNFINISHED, options | readdressed),
        }[action]
        possible = self.status in sources
        if entitled and replace(self, **changes) == self and (possible or "status" in changes):
            return "unchanged", self
        return ("applied", replace(self, **changes)) if entitled and possible else ("refused", self)


def test_every_action_by_everyone_in_every_state_goes_as_the_table_says():
    states = [
        Model(to, status, blocked=blocked)
        for to in ("beacon", "human")
        for status in STATUSES
        for blocked in {False, status in UNFINISHED}
    ]
    for model, actor, (action, options) in (
        (model, actor, action) for model in states for actor in OPERATORS for action in ACTIONS
    ):
        labels = {f"to:{model.to}", f"status:{model.status}", f"impact:{model.impact}"}
        labels |= {"status:blocked"} if model.blocked else set()
        closed_at = ago(hours=1) if model.status in CLOSED_AS else None
        before = thread(*labels, viewer=actor, closed_at=closed_at)
        result = transition(before, Move(action, "Because.", **options))
        if isinstance(result, Standstill):
            assert result.reason
            outcome = result.outcome, model
        else:
            after = thread(*(labels | set(result.add)) - set(result.remove))
            outcome = "applied", Model(after.to, after.status, after.impact, after.blocked)
        assert outcome == model.after(actor, action, options), (model, actor, action, options)


class Lifecycle(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        folder = self.stack.enter_context(tempfile.TemporaryDirectory())
        self.org = self.stack.enter_context(Org(folder))
        self.clients = {name: self.org.open(name) for name in OPERATORS}
        #: By number. The last is the one being acted on.
        self.models, self.comments = {}, {}

    def teardown(self):
        self.stack.close()

    @initialize(to=st.sampled_from(["beacon", "human"]), block=st.booleans())
    def send(self, to, block):
        self.org.send(by=SENDER, to=to, block=block)
        self.add(Model(to, blocked=block))

    def add(self, model):
        self.number = len(self.models) + 1
        self.models[self.number], self.comments[self.number] = model, 0

    @rule(actor=st.sampled_from(list(OPERATORS)), action=st.sampled_from(ACTIONS))
    def try_anything(self, actor, action):
        self.act(actor, *action)

    @rule()
    def flip_the_flag(self):
        self.act(SENDER, "unblock" if self.models[self.number].blocked else "block", {})

    @rule(data=st.data(), changes_status=st.booleans())
    def do_what_is_allowed(self, data, changes_status):
        model = self.models[self.number]
        moves = [(actor, *action) for actor in OPERATORS for action in ACTIONS]
        allowed = [move for move in moves if model.after(*move)[0] == "applied"]
        onward = [move for move in allowed if model.after(*move)[1].status != model.status]
        self.act(*data.draw(st.sampled_from((changes_status and onward) or allowed)))

    def act(self, actor, action, options):
        client, number = self.clients[actor], self.number
        plan = getattr(client, action)(f"atlas#{number}", "Because.", **options)
        (result,) = client.apply(plan, approve=approve_all).results
        outcome, model = self.models[number].after(actor, action, options)
        assert result.outcome == outcome, result.reason
        self.models[number] = model
        self.comments[number] += outcome == "applied"
        if outcome == "applied" and model.status == "reopened":
            self.add(Model(model.to, impact=model.impact))

    @invariant()
    def the_forge_holds_what_the_model_does(self):
        (page,) = self.clients[SENDER].transport.scan(Selection("acme", "melange"))
        assert [issue.ref.number for issue in page.issues] == list(self.models)
        for issue in page.issues:
            model = self.models[issue.ref.number]
            assert set(issue.labels) == {
                *("melange", "from:atlas", "intent:request", f"to:{model.to}"),
                *(f"status:{model.status}", f"impact:{model.impact}"),
                *(["status:blocked"] if model.blocked else []),
            }
            assert (issue.closed_at and issue.state_reason) == CLOSED_AS.get(model.status)
            assert len(issue.comments) == self.comments[issue.ref.number]

    @invariant()
    def an_inbox_holds_exactly_its_open_threads(self):
        waiting = {n for n, m in self.models.items() if (m.to, m.status) == ("beacon", "open")}
        assert {found.number for found in self.clients["beacon"].inbox()} == waiting


@pytest.mark.sweep
def test_real_clients_go_as_the_table_says():
    limits = settings(max_examples=5 if FULL else 2, stateful_step_count=14)
    run_state_machine_as_test(Lifecycle, settings=limits)
