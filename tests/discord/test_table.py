"""Each row of the protocol's table of notifications."""

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from melange import Event, approve_all
from melange.protocol import HOW_TO_ANSWER, Construct
from melange_discord.message import DIGEST, message_for
from tests.discord.server import Message, violations
from tests.sweep import examples

MIRA, TOMAS, YUKI = (str(10**17 + n) for n in (1, 2, 3))
BLOCKED = "⏳ Sender is blocked waiting for response"


@pytest.fixture
def do(local, discord):
    def do(name, action, *arguments, **options):
        client = local.open(name, MELANGE_DISCORD_WEBHOOK=discord.url)
        return client.apply(getattr(client, action)(*arguments, **options), approve=approve_all)

    return do


@pytest.mark.parametrize(
    ("to", "impact", "block", "colour", "pinged"),
    [
        ("beacon", "game-changing", False, 15158332, {TOMAS}),
        ("stranger", "game-changing", False, 15158332, {"here"}),
        ("beacon", "important", False, 16776960, {TOMAS}),
        ("stranger", "important", False, 16776960, set()),
        ("beacon", "important", True, 16776960, {TOMAS}),
        ("beacon", "nice-to-have", True, 3066993, {TOMAS}),
        ("human", "nice-to-have", False, 3066993, {MIRA}),
        ("human", "game-changing", True, 15158332, {MIRA}),
    ],
)
def test_a_send_gives_one_message(do, discord, to, impact, block, colour, pinged):
    do("atlas", "send", to, "Export stops", impact=impact, block=block, allow_unknown=True)
    (message,) = discord.messages
    assert (message.embed["color"], message.pinged) == (colour, pinged)
    assert (message.embed.get("description") == BLOCKED) == block


def test_nice_to_have_is_silent_until_it_is_blocked(do, discord):
    receipt = do("atlas", "send", "beacon", "A nicer icon", impact="nice-to-have")
    assert [note.state for note in receipt.notifications] == ["skipped"]
    assert discord.requests == 0
    do("atlas", "block", "atlas#1")
    (message,) = discord.messages
    assert (message.pinged, message.embed["description"]) == ({TOMAS}, BLOCKED)


@pytest.mark.parametrize(
    ("name", "action", "heading", "pinged"),
    [
        ("beacon", "accept", "✅ Accepted by tomas", MIRA),
        ("beacon", "decline", "🚫 Declined by tomas", MIRA),
        ("beacon", "resolve", "🎉 Resolved by tomas", MIRA),
        ("beacon", "comment", "💬 Reply by tomas", MIRA),
        ("atlas", "comment", "💬 Reply by mira", TOMAS),
    ],
)
def test_an_answer_pings_the_other_side(local, do, discord, name, action, heading, pinged):
    do(name, action, local.send(impact="nice-to-have").id, "See the log.")
    (message,) = discord.messages
    assert message.pinged == {pinged}
    assert message.embed["author"] == {"name": heading}
    assert (message.embed["description"], message.fields) == ("See the log.", {})


def test_a_resolution_names_its_pull_request(local, do, discord):
    do("beacon", "resolve", local.send().id, pr=7)
    assert discord.messages[0].embed["description"] == "Resolved via acme/beacon#7"


def test_a_new_receiver_is_told_as_if_it_were_sent(local, do, discord):
    do("beacon", "amend", local.send().id, to="ledger-api")
    (message,) = discord.messages
    assert (message.pinged, message.fields["To"]) == ({YUKI}, "ledger-api")


def test_the_other_side_hears_what_changes_its_work_and_no_more(local, do, discord):
    ref, copy = local.send(block=True).id, local.send("Rows are missing").id
    do("atlas", "unblock", ref)
    do("atlas", "amend", ref, impact="nice-to-have")
    do("atlas", "amend", ref, impact="game-changing", deadline="2099-03-01")
    do("beacon", "assign", ref, "tomas")
    do("beacon", "duplicate", copy, of=ref)
    do("atlas", "withdraw", ref)
    do("atlas", "reopen", ref)
    assert [each.body["embeds"][0]["author"]["name"] for each in discord.messages] == [
        "✏️ Now game-changing, Due by 2099-03-01 by mira",
        "✏️ Assigned to tomas by tomas",
        "🚫 Duplicate by tomas",
        "↩️ Withdrawn by mira",
        "🔁 Reopened by mira",
    ]


def test_the_embed(graphql, discord):
    ran = graphql.cli(
        *("atlas", "send", "beacon", "x" * 300, "--title", "Export stops early"),
        *("--request", "y" * 300, "--impact", "important", "--intent", "ask", "--yes"),
        MELANGE_DISCORD_WEBHOOK=f"{discord.url}?thread_id=7",
    )
    assert ran.out.splitlines()[-1] == "✓ Discord notification sent (🟡 important)"
    (message,) = discord.messages
    assert message.query == {"thread_id": "7", "wait": "true"}
    assert message.embed["title"] == "🟡 Export stops early"
    assert message.embed["url"] == "https://github.com/acme/atlas/issues/1"
    assert message.embed["footer"] == {"text": "Melange Protocol • atlas#1"}
    assert message.embed["timestamp"][:19] == graphql.hub.issue("acme/atlas#1").createdAt[:19]
    assert [tuple(field.values()) for field in message.embed["fields"]] == [
        ("From", "mira@atlas", True),
        ("To", "beacon", True),
        ("Intent", "ask", True),
        ("Experience", "x" * 199 + "…", False),
        ("Request", "y" * 149 + "…", False),
        ("Without Melange", HOW_TO_ANSWER, False),
    ]


def test_a_threads_text_stays_text(do, discord):
    said = f"@everyone <@{YUKI}> [log](https://example.com/a_b)"
    do("atlas", "send", "beacon", said, impact="game-changing")
    (message,) = discord.messages
    assert (message.content, message.pinged) == (f"<@{TOMAS}>", {TOMAS})
    assert message.fields["Experience"] == (
        rf"@everyone \<@{YUKI}\> \[log\](https://example.com/a_b)"
    )


def test_an_outsider_pings_nobody(local):
    thread = evolve(local.send(impact="game-changing"), outside=True, warnings=("is outside",))
    message = Message(message_for([Event(kind="sent", thread=thread)]), {})
    assert (message.pinged, message.embed["description"]) == (set(), "⚠ is outside")


def test_a_watcher_posts_nothing(local, discord):
    client = local.open("beacon", MELANGE_DISCORD_WEBHOOK=discord.url)
    list(client.watch(once=True))
    local.send()
    assert (len(list(client.watch(once=True, notify=True))), discord.requests) == (1, 0)


def test_a_bulk_plan_is_a_few_digests(graphql, discord):
    for number in range(50):
        graphql.seed(f"Thread {number}", repo="acme/ledger-api" if number == 49 else "acme/atlas")
    client = graphql.open("beacon", MELANGE_DISCORD_WEBHOOK=discord.url)
    receipt = client.apply(client.decline(client.inbox(), "Out of *scope*"), approve=approve_all)
    assert [note.state for note in receipt.notifications] == ["sent"] * 50
    first, second = discord.messages
    assert first.pinged | second.pinged == {MIRA, YUKI}
    assert first.embed["author"] == {"name": "25 threads by tomas"}
    assert first.fields == {"Message": r"Out of \*scope\*"}
    lines = f"{first.embed['description']}\n{second.embed['description']}".splitlines()
    assert len(set(lines)) == 50
    assert "🚫 Declined 🟡 [atlas#1](https://github.com/acme/atlas/issues/1) Thread 0" in lines


def test_a_digest_pings_everyone_whom_single_messages_would(local):
    thread = local.send(impact="game-changing")
    ids = (TOMAS, None, YUKI, TOMAS, "9" * 20)
    body = message_for(
        [Event(kind="sent", thread=thread, recipient=Construct("c", discord_id=id)) for id in ids]
    )
    assert (list(violations(body)), Message(body, {}).pinged) == ([], {TOMAS, YUKI, "here"})


def test_a_waiting_plan_pings_the_operator_if_asked_and_without_its_text(local, discord):
    propose = ("atlas", "propose", "send", "beacon", "Private words", "--impact", "important")
    for flags in ((), ("--ping",)):
        ran = local.cli(*propose, *flags, "--json", MELANGE_DISCORD_WEBHOOK=discord.url)
    (message,) = discord.messages
    assert (ran.code, message.pinged, "Private" in str(message.body)) == (0, {MIRA}, False)
    assert message.embed["footer"]["text"].endswith(ran.json["plan"]["id"])


@pytest.mark.sweep
def test_any_text_fits_and_pings_only_the_recipient(local):
    plain = local.send()
    awkward = st.sampled_from(["😀", "*", "\\", " ", "\n", "\x1b", "\ud800", "@here", "<@5>", "#"])
    texts = st.builds(str.__mul__, awkward | st.text(max_size=4), st.sampled_from([1, 150, 5000]))

    @examples(40, 200)
    @given(
        texts,
        texts,
        st.sampled_from(["sent", "blocked", "commented"]),
        st.sampled_from([1, 2, DIGEST]),
    )
    def check(text, title, kind, count):
        fields = dict.fromkeys(("from_", "to", "experience", "request"), text)
        thread = evolve(plain, title=title, url=title, warnings=(text,) * 9, **fields)
        whom = Construct("beacon", discord_id=TOMAS)
        body = message_for(
            [Event(kind=kind, thread=thread, actor=text, text=text, recipient=whom)] * count
        )
        assert list(violations(body)) == []
        assert Message(body, {}).pinged == {TOMAS}

    check()


def test_the_stand_in_refuses_what_discord_would():
    assert list(violations({"embeds": [{"title": "😀" * 129}]})) == ["title is over 256"]
    assert list(violations({"embeds": [{"description": "x" * 3001}] * 2}))
