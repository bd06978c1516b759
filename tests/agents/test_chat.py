"""Approval in the chat, through the SDK's own client, on both protocols that can ask."""

from functools import partial

import pytest
from anyio import to_thread
from mcp.types import ElicitResult, ErrorData

from melange import Melange, Objection, hookimpl
from tests.setup.company import configure

ON = {"MELANGE_AGENTS_APPROVE_IN_CHAT": "true"}
YES = ElicitResult(action="accept", content={"approve": True})


class Person:
    """Gives one reply to every question, after doing whatever is in `meanwhile`."""

    def __init__(self):
        self.reply, self.meanwhile, self.asked = YES, [], []

    async def __call__(self, context, question):
        self.asked.append(question.message)
        while self.meanwhile:
            await to_thread.run_sync(self.meanwhile.pop(0))
        return self.reply


@pytest.fixture
def person():
    return Person()


@pytest.fixture(params=["legacy", "2026-07-28"])
def chat(request, serve, person):
    def chat(org, name="beacon", environ=ON):
        return serve(org, name, environ=environ, mode=request.param, elicitation_callback=person)

    return chat


def states(org, name="beacon"):
    return [entry.state for entry in org.open(name).log()]


def test_a_yes_to_the_whole_preview_writes_it_and_the_log_says_how(local, chat, person):
    evidence = "\n".join(f"line {n} ``` <!-- unseen -->" for n in range(300))
    original = local.send("The nightly export stops", to="ledger-api", evidence=evidence)
    send = {"target": "all", "message": original.title, "impact": "important"}

    done = chat(local, "atlas")("propose_send", **send, evidence=evidence)

    entry = local.open("atlas").entry(done["plan"]["id"])
    (question,) = person.asked
    assert (entry.plan.preview() in question, "line 299" in question) == (True, True)
    assert "similar to atlas#1" in question
    assert (entry.state, entry.approval, entry.approved_by) == (
        "applied",
        (entry.plan.digest, "chat"),
        "mira",
    )
    assert sorted((t["id"], t["outcome"]) for t in done["threads"]) == [
        (f"acme/atlas#{n}", "applied") for n in (2, 3)
    ]
    assert "chat" in local.cli("atlas", "log").out


def test_anything_but_a_yes_leaves_the_plan_pending(local, chat, person):
    ref, agent = local.send().id, chat(local)
    for reply in (
        ElicitResult(action="decline"),
        ElicitResult(action="cancel", content={"approve": True}),
        ElicitResult(action="accept"),
        ElicitResult(action="accept", content={"approve": False}),
        ElicitResult(action="accept", content={"approve": "no"}),
    ):
        person.reply = reply
        first = agent("propose_accept", ref=ref)
        assert (first["plan"]["state"], "did not approve" in first["next"]) == ("pending", True)
    assert (local.open("beacon").thread(ref).status, len(person.asked)) == ("open", 5)

    person.reply = YES
    assert agent("propose_accept", ref=ref)["plan"]["id"] == first["plan"]["id"]
    assert states(local) == ["applied"]


def test_a_client_that_fails_to_ask_gets_a_pending_plan(local, serve, person):
    person.reply = ErrorData(code=-32603, message="No window")
    agent = serve(local, "beacon", environ=ON, mode="legacy", elicitation_callback=person)
    assert agent("propose_accept", ref=local.send().id)["plan"]["state"] == "pending"


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_a_client_that_cannot_ask_gets_a_pending_plan(local, serve, mode):
    proposal = serve(local, "beacon", environ=ON, mode=mode)("propose_accept", ref=local.send().id)
    assert "Show your person the preview" in proposal["next"]
    assert states(local) == ["pending"]


@pytest.mark.parametrize(
    ("client", "lines", "state"),
    [
        ("claude-code", 1, "pending"),
        ("codex-mcp-client", 1, "applied"),
        ("codex-mcp-client", 12, "pending"),
    ],
)
def test_a_client_that_would_cut_the_preview_is_not_asked(
    local, serve, person, client, lines, state
):
    agent = serve(local, "beacon", environ=ON, caller=client, elicitation_callback=person)
    done = agent("propose_comment", ref=local.send().id, message="Soon.\n" * lines)
    assert done["plan"]["state"] == state
    assert (
        ("would hide part" in str(done["warnings"])) == (not person.asked) == (state == "pending")
    )


def test_the_person_sees_a_policys_warning_and_is_not_asked_about_what_it_refuses(
    local, serve, person
):
    class Policy:
        @hookimpl
        def melange_review(self, plan):
            yield Objection("Ask legal first.", blocks=plan.changes[0].action == "decline")

    ref = local.send().id
    agent = serve(local, "beacon", [Policy()], environ=ON, elicitation_callback=person)
    assert "Ask legal" in agent("propose_decline", ref=ref, message="No.")["error"]["message"]
    assert agent("propose_accept", ref=ref)["plan"]["state"] == "applied"
    assert ["Ask legal first." in question for question in person.asked] == [True]


def test_only_the_user_can_turn_it_on(local, chat, person):
    ref, agent = local.send().id, chat(local, environ={})
    assert agent("propose_accept", ref=ref)["plan"]["state"] == "pending"

    configure(local.root / "beacon", melange__plugins__agents__approve_in_chat=True)
    assert "approve_in_chat is ignored" in str(agent("propose_accept", ref=ref)["warnings"])
    assert person.asked == []

    own = local.root / "home/config.yaml"
    own.write_text("melange: {plugins: {agents: {approve_in_chat: true}}}")
    assert agent("propose_accept", ref=ref)["plan"]["state"] == "applied"


@pytest.mark.parametrize("away", [{"ping": True}, {"export": "proposal.json"}])
def test_a_person_who_is_away_is_not_asked(local, chat, person, away):
    proposal = chat(local)("propose_accept", ref=local.send().id, **away)
    assert (proposal["plan"]["state"], person.asked) == ("pending", [])


@pytest.mark.parametrize(("command", "state"), [("reject", "rejected"), ("approve", "applied")])
def test_a_yes_after_a_verdict_at_the_terminal_writes_nothing(local, chat, person, command, state):
    ref, beacon = local.send().id, local.open("beacon")
    flags = ["-y"] * (command == "approve")
    person.meanwhile.append(
        lambda: local.cli("beacon", command, beacon.pending()[0].plan.id, *flags)
    )
    assert chat(local)("propose_comment", ref=ref, message="Soon.")["plan"]["state"] == state
    assert (states(local), beacon.thread(ref).comments) == ([state], len(flags))


def test_a_yes_covers_only_the_replies_that_were_shown(local, chat, person, monkeypatch):
    unseen, seen, outdated = (local.send(title).id for title in ("One", "Two", "Three"))
    decline, propose = partial(chat(local), "propose_decline", message="No."), Melange.propose

    def propose_and_get_a_reply(client, plan, **options):
        local.do("atlas", "comment", plan.changes[0].ref, "It loses data.")
        return propose(client, plan, **options)

    person.meanwhile.append(lambda: local.do("atlas", "comment", unseen, "Wait!"))
    assert decline(ref=unseen)["threads"][0]["outcome"] == "skipped"

    monkeypatch.setattr(Melange, "propose", propose_and_get_a_reply)
    assert decline(ref=seen)["threads"][0]["status"] == "declined"
    assert "It loses data." in person.asked[-1]

    person.meanwhile.append(lambda: local.do("atlas", "comment", outdated, "And money."))
    assert decline(ref=outdated)["error"]["code"] == "approval_void"
    assert states(local)[0] == "pending"


def test_a_write_that_is_interrupted_says_how_to_finish(graphql, hub, chat, time):
    graphql.seed()
    hub.fail(
        when=lambda seen: "addComment" in seen.fields, status=502, then=lambda: hub.fail(times=99)
    )
    done = chat(graphql)("propose_accept", ref="atlas#1", message="Soon.")
    assert (done["plan"]["state"], done["threads"][0]["outcome"]) == ("partial", "unknown")
    assert "melange resume" in done["next"]
