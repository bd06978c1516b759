"""One event gives one message, whether the client or a workflow sends it."""

import pytest

from melange import approve_all
from melange.notifications.channels import WORKFLOW

CURRENT = "jobs:\n  notify:\n    steps:\n      - run: melange event\n"
OLDER = "# One day this will run melange event.\njobs:\n  notify:\n    steps:\n      - run: curl\n"


@pytest.fixture
def do(graphql, discord):
    def do(name, action, *arguments, sender="", **options):
        environ = {"MELANGE_DISCORD_WEBHOOK": discord.url, "MELANGE_DISCORD_SENDER": sender}
        client = graphql.open(name, **environ)
        plan = getattr(client, action)(*arguments, **options)
        return [note.state for note in client.apply(plan, approve=approve_all).notifications]

    return do


def reads_workflow(seen):
    return WORKFLOW in str(seen.variables)


@pytest.mark.parametrize(
    ("workflow", "sender", "states"),
    [
        (None, "", ["sent", "sent", "sent"]),
        (CURRENT, "", ["skipped", "skipped", "skipped"]),
        (OLDER, "", ["skipped", "sent", "sent"]),
        (CURRENT, "client", ["sent", "sent", "sent"]),
        (None, "workflow", ["skipped", "skipped", "skipped"]),
    ],
)
def test_the_threads_repository_decides(hub, do, discord, workflow, sender, states):
    hub.repos["acme/beacon"].files[WORKFLOW] = CURRENT
    if workflow:
        hub.repos["acme/atlas"].files[WORKFLOW] = workflow
    assert [
        *do("atlas", "send", "beacon", "Export stops", impact="important", sender=sender),
        *do("atlas", "send", "beacon", "Icon", impact="nice-to-have", block=True, sender=sender),
        *do("beacon", "accept", "atlas#1", sender=sender),
    ] == states
    assert len(discord.messages) == states.count("sent")
    assert sum(map(reads_workflow, hub.requests)) == (0 if sender else 3)


def test_a_lasting_client_notices_a_workflow_and_remembers_it(graphql, hub, discord, time):
    def comment(text):
        time.advance(minutes=1)
        receipt = client.apply(client.comment("atlas#1", text), approve=approve_all)
        return [note.state for note in receipt.notifications]

    graphql.seed()
    client = graphql.open("beacon", MELANGE_DISCORD_WEBHOOK=discord.url)
    assert comment("One") == ["sent"]
    hub.repos["acme/atlas"].files[WORKFLOW] = CURRENT
    assert comment("Two") == ["skipped"]
    fault = hub.fail(when=reads_workflow, status=401, body={"message": "Bad credentials"})
    assert comment("Three") == ["skipped"]
    assert fault.fired


def test_each_command_goes_by_what_is_pushed_now(graphql, hub, do):
    (graphql.root / "atlas" / WORKFLOW).parent.mkdir(parents=True)
    (graphql.root / "atlas" / WORKFLOW).write_text(CURRENT)
    assert do("atlas", "send", "beacon", "One", impact="important") == ["sent"]
    hub.repos["acme/atlas"].files[WORKFLOW] = CURRENT
    assert do("atlas", "send", "beacon", "Two", impact="important") == ["skipped"]
    del hub.repos["acme/atlas"].files[WORKFLOW]
    assert do("atlas", "send", "beacon", "Three", impact="important") == ["sent"]


def test_one_request_serves_a_whole_plan(graphql, hub, do):
    hub.repos["acme/ledger-api"].files[WORKFLOW] = CURRENT
    graphql.seed()
    graphql.seed(repo="acme/ledger-api")
    assert do("beacon", "accept", ["atlas#1", "ledger-api#1"]) == ["skipped", "sent"]
    assert sum(map(reads_workflow, hub.requests)) == 1


@pytest.mark.parametrize(("to", "block"), [("beacon", True), ("human", False)])
def test_the_client_sends_what_an_older_workflow_does_not_know(hub, do, discord, to, block):
    hub.repos["acme/atlas"].files[WORKFLOW] = OLDER
    assert do("atlas", "send", to, "Export stops", impact="important", block=block) == ["sent"]
    assert discord.messages[0].pinged


def test_the_forge_is_asked_only_if_the_answer_matters(graphql, hub, do):
    graphql.send()
    assert do("atlas", "send", "beacon", "Icon", impact="nice-to-have") == ["skipped"]
    assert not any(map(reads_workflow, hub.requests))


def test_the_client_sends_where_it_cannot_tell(hub, do):
    hub.repos["acme/atlas"].files[WORKFLOW] = CURRENT
    hub.fail(when=reads_workflow, status=401, body={"message": "Bad credentials"})
    assert do("atlas", "send", "beacon", "Export stops", impact="important") == ["sent"]


def test_nothing_is_left_to_a_workflow_that_will_not_start(graphql, hub, discord):
    hub.repos["acme/atlas"].files[WORKFLOW] = CURRENT
    environ = {"MELANGE_DISCORD_WEBHOOK": discord.url, **hub.environ("github-actions[bot]")}
    client = graphql.open("atlas", **environ)
    client.apply(client.send("beacon", "Export stops", impact="important"), approve=approve_all)
    assert len(discord.messages) == 1
