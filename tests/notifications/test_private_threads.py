"""A channel hears that something happened in a private repository, and none of its words."""

import json

import pytest

from melange import Channel, Delivery, Retry, approve_all, hookimpl
from melange.testing import Recorder

WORDS = dict.fromkeys(("experience", "evidence", "request", "reasoning"), "Zanzibar")


class Careless:
    """A channel's notifier that posts all that it is given."""

    def __init__(self):
        self.heard, self.down = [], False

    @hookimpl
    def melange_channels(self):
        return [Channel(name="Wall", variable="", sender="client")]

    @hookimpl
    def melange_notify(self, event):
        return Retry("down") if self.down else self.melange_remind([event])

    @hookimpl
    def melange_remind(self, threads):
        self.heard.append(repr([(each, getattr(each, "thread", each).issue) for each in threads]))
        return Delivery("sent", "posted")


@pytest.fixture
def atlas(graphql):
    repo = graphql.hub.repos["acme/atlas"]
    repo.isPrivate = True
    return repo


def send(client):
    plan = client.send("beacon", title="Zanzibar", impact="important", **WORDS)
    return client.apply(plan, approve=approve_all)


@pytest.mark.parametrize("case", ["private", "internal", "public", "allowed"])
def test_whatever_a_channels_notifier_is_given(graphql, atlas, time, case):
    atlas.isPrivate, atlas.internal = case != "public", case == "internal"
    wall, plain = Careless(), Recorder()
    allowed = {"MELANGE_NOTIFY_PRIVATE_TEXT": str(case == "allowed")}
    client = graphql.open("atlas", [wall, plain], **allowed)
    send(client)
    client.apply(client.comment(1, "More on Zanzibar"), approve=approve_all)
    time.advance(days=10)
    client.remind()
    assert ["Zanzibar" in each for each in wall.heard] == [case in ("public", "allowed")] * 3
    assert all("acme/atlas/issues/1" in each and "important" in each for each in wall.heard)
    told = [(event.private, event.thread.title) for event in plain.events]
    assert told == [(case != "public", "Zanzibar")] * 2


def test_an_announcements_key_gives_none_of_its_title_away(graphql, atlas):
    wall = Careless()
    client = graphql.open("atlas", [wall])
    client.apply(client.send(["beacon"], "Zanzibar", impact="important"), approve=approve_all)
    assert ["zanzibar" in each.lower() for each in wall.heard] == [False]


def test_discord_gets_a_link_for_one_thread_and_in_a_digest(graphql, atlas, discord):
    hook = {"MELANGE_DISCORD_WEBHOOK": discord.url}
    for _ in range(2):
        send(graphql.open("atlas", **hook))
    assert graphql.cli("beacon", "decline", 1, 2, "-m", "Zanzibar", "-y", **hook).code == 0
    posts = [json.dumps(message.body) for message in discord.messages]
    assert [("Zanzibar" in post, "acme/atlas/issues/" in post) for post in posts] == [
        (False, True)
    ] * 3


@pytest.mark.parametrize("by_then", ["private", "silent"])
def test_a_message_that_waited_goes_by_what_the_forge_says_then(graphql, atlas, by_then):
    atlas.isPrivate, wall = False, Careless()
    wall.down = True
    send(client := graphql.open("atlas", [wall]))
    wall.down, atlas.isPrivate = False, by_then == "private"
    if by_then == "silent":
        graphql.hub.fail(times=float("inf"), status=401)
    client.deliver()
    assert ["Zanzibar" in each for each in wall.heard] == [False]


def test_a_workflow_posts_no_words_either(graphql, atlas, discord):
    graphql.seed("Zanzibar")
    payload = {
        "action": "opened",
        "issue": {"number": 1, "labels": [{"name": "melange"}]},
        "repository": {"full_name": "acme/atlas"},
        "sender": {"login": "mira"},
    }
    graphql.open("atlas", MELANGE_DISCORD_WEBHOOK=discord.url).handle_event("issues", payload)
    assert ["Zanzibar" in json.dumps(message.body) for message in discord.messages] == [False]


def test_a_send_that_is_announced_still_costs_two_requests(graphql, atlas, time):
    client = graphql.open("atlas", [Careless()])
    send(client)
    before = len(graphql.hub.requests)
    send(client)
    assert len(graphql.hub.requests) - before == 2
