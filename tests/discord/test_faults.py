"""A failed notification is reported, fails no write, and never shows the webhook's address."""

import socket
from itertools import product

import pytest

from melange import Melange, approve_all
from tests.discord.server import SECRET
from tests.sweep import swept

SEND = ("atlas", "send", "beacon", "Export stops early", "--impact", "important", "--yes")
WAITS = ". The notification waits for `melange resume`"


@pytest.fixture
def send(local, discord):
    def send(address=discord.url, **environ):
        ran = local.cli(*SEND, "--json", "-v", MELANGE_DISCORD_WEBHOOK=address, **environ)
        assert (ran.code, ran.json["threads"][0]["outcome"]) == (0, "applied")
        assert SECRET not in ran.out + ran.err
        stored = (path for path in local.root.rglob("*") if path.is_file())
        assert not [path for path in stored if SECRET.encode() in path.read_bytes()]
        (note,) = ran.json["notifications"]
        return note["state"], note["message"]

    return send


def test_a_rate_limit_is_waited_out(send, discord, time):
    discord.fail(429, {"retry_after": 0.75})
    discord.fail(429, "<html>", headers=[("Retry-After", 2)])
    assert send()[0] == "sent"
    assert (time.slept, len(discord.messages)) == (pytest.approx([0.75, 2], abs=0.7), 1)


def test_a_long_rate_limit_is_reported(send, discord, time):
    discord.fail(429, {"retry_after": 600})
    state, message = send()
    assert (state, time.slept, discord.requests) == ("failed", [], 1)
    assert "600 s" in message


@swept(
    ("asked", "header"),
    product(
        ["1e400", "NaN", "-5", '"soon"', "[]", "1" + "0" * 400, "0"],
        ["", "nan", "Fri, 31 Dec 9999 23:59:59 GMT"],
    ),
    8,
)
def test_a_rate_limit_that_makes_no_sense_is_a_short_one(send, discord, time, asked, header):
    discord.fail(429, f'{{"retry_after": {asked}}}', headers=[("Retry-After", header)])
    assert (send()[0], sum(time.slept) <= 1) == ("sent", True)


def test_an_absurd_rate_limit_holds_messages_for_an_hour(send, discord, local, time):
    discord.fail(429, "<html>", headers=[("Retry-After", "9" * 30)])
    assert send()[0] == "failed"
    time.advance(hours=1)
    local.cli("atlas", "resume", MELANGE_DISCORD_WEBHOOK=discord.url)
    assert len(discord.messages) == 1


def test_a_rate_limit_that_never_ends_is_left(send, discord, time):
    discord.fail(429, {"retry_after": 0}, times=100)
    assert (send()[0], discord.requests) == ("failed", 20)


def test_a_full_channel_is_left_alone_until_it_has_rested(local, discord, time):
    client = local.open("beacon", MELANGE_DISCORD_WEBHOOK=discord.url)
    ref, discord.most_a_minute = local.send().id, 3
    for number in range(6):
        assert client.apply(client.comment(ref, f"Note {number}"), approve=approve_all).ok
    assert (len(discord.messages), discord.throttled, len(client.undelivered())) == (3, 1, 3)
    assert [note.state for note in client.deliver()] == ["sent"] * 3
    assert [m.embed["description"] for m in discord.messages] == [f"Note {n}" for n in range(6)]
    assert discord.throttled == 1


def test_a_forum_needs_a_thread(send, discord, local):
    discord.forum = True
    assert "?thread_id=ID" in send()[1]
    local.cli("atlas", "resume", MELANGE_DISCORD_WEBHOOK=f"{discord.url}?wait=false&thread_id=7")
    assert [message.query for message in discord.messages] == [{"thread_id": "7", "wait": "true"}]


@pytest.mark.parametrize("status", [502, None, 204, 200])
def test_an_unconfirmed_message_is_not_repeated(send, discord, status):
    discord.fail(status, saved=True)
    assert send()[0] == "unknown"
    assert len(discord.messages) == discord.requests == 1


@pytest.mark.parametrize(("status", "fate"), [(302, WAITS), (400, ""), (401, WAITS)])
def test_a_refusal_does_not_echo_the_reply(send, discord, status, fate):
    discord.fail(status, {"message": discord.url}, headers=[("Location", discord.url)])
    told = f"Discord notification failed: Discord refused it (HTTP {status}){fate}"
    assert send() == ("failed", told)
    assert discord.requests == 1


def test_a_silent_discord_gets_one_digest_and_the_rest_waits(discord, local, monkeypatch):
    monkeypatch.setattr("melange_discord.DIGEST", 2)
    refs = [local.send(title).id for title in ("One", "Two", "Three")]
    discord.fail("hang")
    environ = {"MELANGE_DISCORD_WEBHOOK": discord.url, "MELANGE_DISCORD_TIMEOUT": "0.5"}
    ran = local.cli("beacon", "accept", *refs, "--yes", "--json", **environ)
    states = [note["state"] for note in ran.json["notifications"]]
    assert (ran.code, states, discord.requests) == (0, ["unknown", "unknown", "failed"], 1)
    local.cli("beacon", "resume", MELANGE_DISCORD_WEBHOOK=discord.url)
    assert [message.embed["title"] for message in discord.messages] == ["🟡 Three"]


def test_a_deleted_webhook_is_called_once_by_a_client(discord, local):
    ref = local.send().id
    client = local.open("beacon", MELANGE_DISCORD_WEBHOOK=f"{discord.url}-deleted")
    for text in ("One", "Two"):
        receipt = client.apply(client.comment(ref, text), approve=approve_all)
    assert (discord.requests, "404" in receipt.notifications[1].message) == (1, True)
    local.cli("beacon", "resume", MELANGE_DISCORD_WEBHOOK=discord.url)
    assert len(discord.messages) == 2


@pytest.mark.parametrize("address", [SECRET, f"ftp://127.0.0.1/{SECRET}", f"http://[/{SECRET}"])
def test_a_malformed_address(send, address):
    assert send(address) == (
        "failed",
        f"Discord notification failed: MELANGE_DISCORD_WEBHOOK is not a web address{WAITS}",
    )


def test_a_refused_connection_is_a_sure_failure(send):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert send(f"http://127.0.0.1:{unheard.getsockname()[1]}/{SECRET}")[0] == "failed"


def test_a_pasted_address_may_end_in_a_newline(send, discord):
    assert send(f" {discord.url}\r\n")[0] == "sent"


def test_with_no_webhook_nothing_is_said_or_kept(local):
    ran = local.cli(*SEND)
    assert (ran.code, "Discord" in ran.out + ran.err) == (0, False)
    assert local.open("atlas").undelivered() == []


def test_a_projects_file_cannot_name_the_webhook(local, discord):
    with (local.root / "atlas/.loa.config.yaml").open("a") as file:
        file.write(f"  plugins: {{discord: {{webhook: '{discord.url[:-3]}'}}}}\n")
    assert (local.cli(*SEND).code, discord.requests) == (0, 0)


@pytest.mark.parametrize(("ending", "level"), [("", "ok"), ("-wrong", "warning")])
def test_doctor_asks_without_posting(local, discord, ending, level):
    environ = local.environ("atlas", MELANGE_DISCORD_WEBHOOK=discord.url + ending)
    findings = Melange.doctor(local.root / "atlas", environ=environ)
    assert [f.level for f in findings if "Discord" in f.message] == [level]
    assert SECRET not in str(findings)
    assert (discord.requests, discord.messages) == (1, [])


def test_config_hides_the_address(local, discord):
    ran = local.cli("atlas", "config", MELANGE_DISCORD_WEBHOOK=discord.url)
    assert "plugins.discord.webhook" in ran.out
    assert SECRET not in ran.out


@pytest.mark.parametrize(
    ("sender", "workflow", "level"),
    [
        ("auto", "", "warning"),
        ("auto", "run: melange event", "ok"),
        ("workflow", "", "ok"),
        ("client", "run: melange event", "warning"),
    ],
)
def test_with_no_webhook_doctor_warns_unless_automation_posts(graphql, sender, workflow, level):
    graphql.hub.repos["acme/atlas"].files[".github/workflows/melange-notify.yml"] = workflow
    environ = graphql.environ("atlas", MELANGE_DISCORD_SENDER=sender)
    findings = Melange.doctor(graphql.root / "atlas", environ=environ)
    assert [f.level for f in findings if "Discord" in f.message] == [level]
