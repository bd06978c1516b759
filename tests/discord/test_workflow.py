"""One event gives one message, whoever holds the webhook."""

import pytest

from melange import approve_all
from tests.discord.server import Discord

OPENED = {"action": "opened", "issue": {"number": 1}, "repository": {"full_name": "acme/atlas"}}


@pytest.mark.parametrize(
    ("client_has_it", "sender", "workflow_has_it", "posters"),
    [
        (True, "", True, ["client"]),
        (True, "client", True, ["client"]),
        (True, "", False, ["client"]),
        (False, "", True, ["workflow"]),
        (True, "workflow", True, ["workflow"]),
    ],
)
def test_whoever_writes_posts_and_the_workflow_posts_the_rest(
    graphql, hub, discord, client_has_it, sender, workflow_has_it, posters
):
    hub.repos["acme/atlas"].files[".github/workflows/melange-notify.yml"] = "- run: melange event"
    webhook = {"MELANGE_DISCORD_WEBHOOK": discord.url}
    client = graphql.open(
        "atlas", **(webhook if client_has_it else {}), MELANGE_DISCORD_SENDER=sender
    )
    runner = graphql.open("atlas", **(webhook if workflow_has_it else {}))

    plan = client.send("beacon", "Export stops", impact="important")
    notes = {
        "client": client.apply(plan, approve=approve_all).notifications,
        "workflow": runner.handle_event("issues", OPENED).notifications,
    }

    assert [who for who in notes for note in notes[who] if note.state == "sent"] == posters
    assert len(discord.messages) == 1
    assert "workflows" not in str(hub.requests)
    assert discord.url.rpartition("/")[2] not in hub.issue("acme/atlas#1").body


@pytest.mark.parametrize("job", ["true", "woodpecker"])
def test_a_ci_job_names_what_it_could_not_post(graphql, time, job):
    with Discord() as gone:
        client = graphql.open("atlas", MELANGE_DISCORD_WEBHOOK=gone.url, CI=job)
    plan = client.send("beacon", "Export stops", impact="important")
    (note,) = client.apply(plan, approve=approve_all).notifications
    assert (note.state, "is lost" in note.message, client.undelivered()) == ("failed", True, [])
