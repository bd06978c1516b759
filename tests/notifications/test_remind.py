"""`remind` sends each construct one digest a day, and nothing when nothing is overdue."""

from datetime import timedelta

import pytest
from attrs import evolve

from melange import Delivery, Retry, Unavailable, hookimpl
from melange.protocol import Construct
from melange_discord.message import reminder
from tests.automation.actions import MIRA, TOMAS
from tests.discord.server import Message, violations


class Nagger:
    def __init__(self, *answers):
        self.answers, self.digests = list(answers), []

    @hookimpl
    def melange_remind(self, construct, threads):
        self.digests.append((construct.name, [thread.title for thread in threads]))
        answer = self.answers.pop(0) if self.answers else Delivery("sent", "Nagged")
        if isinstance(answer, Exception):
            raise answer
        return answer


@pytest.fixture
def overdue(graphql, time):
    """One overdue thread, at one in the morning."""
    graphql.seed("Slow")
    time.advance(days=10, hours=1 - time.now().hour, minutes=-time.now().minute)
    return graphql


def remind(org, nagger, name="atlas"):
    return [note.state for note in org.open(name, [nagger]).remind()]


def test_each_construct_gets_one_digest_of_what_it_owes(graphql, time, discord):
    graphql.seed("Slow")
    graphql.seed("Down", impact="game-changing", repo="acme/ledger-api")
    graphql.seed("May I?", to="human")
    graphql.seed("Icon", impact="nice-to-have")
    graphql.seed("Answered").comment("tomas", "Looking")
    early = graphql.cli("atlas", "remind", MELANGE_DISCORD_WEBHOOK=discord.url)
    assert (early.code, early.out, discord.messages) == (0, "Nothing is overdue.\n", [])
    time.advance(days=10)
    dry = graphql.cli("atlas", "remind", "--dry-run", MELANGE_DISCORD_WEBHOOK=discord.url)
    assert (dry.out.count("overdue"), discord.messages) == (3, [])

    graphql.open("atlas", [nagger := Nagger()], MELANGE_DISCORD_WEBHOOK=discord.url).remind()

    assert nagger.digests == [("beacon", ["Down", "Slow"]), ("atlas", ["May I?"])]
    assert [message.pinged for message in discord.messages] == [{TOMAS}, {MIRA}]


def test_nobody_is_nagged_twice_in_a_day_from_one_state_folder(overdue, time):
    assert remind(overdue, nagger := Nagger()) == ["sent"]
    assert remind(overdue, nagger, "ledger-api") == ["skipped"]
    time.advance(hours=22)
    assert remind(overdue, nagger) == ["skipped"]
    time.advance(hours=24)
    assert remind(overdue, nagger) == ["sent"]
    time.advance(hours=2)
    assert remind(overdue, nagger) == ["skipped"]
    time.advance(hours=21)
    assert (remind(overdue, nagger), len(nagger.digests)) == (["sent"], 3)


@pytest.mark.parametrize(
    ("answer", "first", "second"),
    [
        (Retry("Busy", 45), "sent", "skipped"),
        (Retry("Down"), "failed", "sent"),
        (Delivery("failed", "No"), "failed", "sent"),
        (Delivery("unknown", "Maybe"), "unknown", "skipped"),
        (OSError("No route"), "failed", "skipped"),
    ],
)
def test_only_a_certain_failure_is_tried_again(overdue, answer, first, second):
    nagger = Nagger(answer)
    assert (remind(overdue, nagger), remind(overdue, nagger)) == ([first], [second])


def test_it_says_when_nobody_was_reminded(overdue, discord):
    assert "No notifier is set up for beacon" in overdue.cli("atlas", "remind").out
    discord.fail(401)
    ran = overdue.cli("atlas", "remind", "--json", MELANGE_DISCORD_WEBHOOK=discord.url)
    assert (ran.code, ran.json["overdue"]) == (1, ["acme/atlas#1"])


def test_it_does_not_nag_from_a_stale_store(overdue, hub):
    overdue.open("atlas").threads()
    hub.fail(status=503, times=100)
    with pytest.raises(Unavailable):
        remind(overdue, nagger := Nagger())
    assert nagger.digests == []


def test_a_long_reminder_fits_discord_and_pings_only_its_construct(local):
    thread = local.send("@everyone " + "😀*" * 100)
    late = evolve(thread, as_of=thread.as_of + timedelta(days=9))
    body = reminder(Construct("beacon", discord_id=TOMAS), [late] * 30)
    assert (list(violations(body)), Message(body, {}).pinged) == ([], {TOMAS})
    assert "and 5 more" in body["embeds"][0]["footer"]["text"]
