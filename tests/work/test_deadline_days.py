"""The day by which a thread should be resolved."""

from datetime import UTC, date, datetime
from itertools import product

import pytest

from melange import InvalidInput
from melange.protocol import history_of, read_day
from tests.work.support import describe, publish

NOON = datetime(2099, 3, 2, 12, tzinfo=UTC)


@pytest.fixture(autouse=True)
def at_noon(time):
    time.move_to(NOON, stopped=True)


@pytest.mark.parametrize("text", ["2099-03-13", "13/3/2099", "03/13/2099", "March 13th, 2099"])
def test_a_day_that_reads_one_way_is_taken(text):
    assert read_day(text) == date(2099, 3, 13)


def test_any_other_is_refused_and_nothing_is_written(local):
    local.send()
    reasons = {
        "03/04/2099": "may mean 2099-03-04 or 2099-04-03",
        "2099-03-01": "is past: it is 2099-03-02 for beacon",
        **dict.fromkeys(("friday", "13 March", "1/3/99", "2099-02-30", ""), "is not a day"),
    }
    commands = [
        ("atlas", "send", "beacon", "Hi", "--impact", "important"),
        ("atlas", "amend", "atlas#1"),
        ("beacon", "accept", "atlas#1"),
    ]
    for (text, why), words in product(reasons.items(), commands):
        ran = local.cli(*words, "--deadline", text, "--yes")
        assert (bool(ran.code), why in ran.err) == (True, True), ran.err
    assert [(t.status, t.comments) for t in local.open("atlas").everything()] == [("open", 0)]


def test_the_day_is_the_receivers(local, time):
    describe(local, "beacon", timezone="Pacific/Kiritimati")
    describe(local, "ledger-api", timezone="Pacific/Honolulu")
    with pytest.raises(InvalidInput, match="it is 2099-03-03 for beacon"):
        local.send(to="all", deadline="2099-03-02")
    local.send(to="all", deadline="2099-03-03", impact="nice-to-have")
    atlas, late = local.open("atlas"), []
    for hours in (21.9, 0.2, 23.8, 0.2):
        time.advance(hours=hours)
        late.append([thread.to for thread in atlas.threads(overdue=True)])
    assert late == [[], ["beacon"], ["beacon"], ["beacon", "ledger-api"]]


def test_a_humans_day_is_their_constructs(local):
    describe(local, "atlas", timezone="Pacific/Kiritimati")
    with pytest.raises(InvalidInput, match="it is 2099-03-03"):
        local.send(to="human", deadline="2099-03-02")


@pytest.mark.parametrize("role", ["WRITE", "READ"])
def test_the_last_one_counts_and_the_history_says_who_set_it(graphql, hub, role):
    publish(graphql)
    hub.repos["acme/atlas"].roles["tomas"] = role
    graphql.send(deadline="2099-04-01")
    for name, action, day in [
        ("beacon", "accept", "2099-04-02"),
        ("atlas", "amend", "2099-04-03"),
        ("beacon", "accept", "2099-04-04"),
    ]:
        assert graphql.do(name, action, "atlas#1", deadline=day).outcome == "applied"
    again = graphql.do("beacon", "accept", "atlas#1", deadline="2099-04-04")
    assert again.reason == "already accepted, and tomas has it"
    thread = graphql.open("ledger-api").thread("atlas#1")
    assert thread.to_json()["deadline"] == "2099-04-04"
    assert thread.conversation[-1].text == "**Amended:** deadline `2099-04-04`."
    assert [(each.kind, each.actor, each.terms["deadline"]) for each in history_of(thread)] == [
        ("sent", "mira", "2099-04-01"),
        ("accepted", "tomas", "2099-04-02"),
        ("amended", "mira", "2099-04-03"),
        ("amended", "tomas", "2099-04-04"),
    ]


def test_overdue_work_shows_in_the_inbox_the_brief_and_reminders(local, time):
    for title, day in [("Later", "2099-06-01"), ("Tracked", "2099-03-05"), ("Done", "2099-03-05")]:
        local.send(title, deadline=day)
    local.do("beacon", "accept", "atlas#1")
    local.do("beacon", "accept", "atlas#2", track=True)
    local.do("beacon", "resolve", "atlas#3")
    beacon = local.open("beacon")
    assert ([t.title for t in beacon.inbox().work], beacon.brief().overdue) == (["Later"], ())
    assert local.cli("atlas", "remind").out == "Nothing is overdue.\n"

    time.advance(days=4)
    assert [thread.title for thread in beacon.inbox().work] == ["Tracked", "Later"]
    assert '"Tracked" ⏰ overdue 👤 tomas 📅 2099-03-05' in local.cli("beacon", "inbox").out
    assert beacon.brief().overdue == ("acme/atlas#2",)
    assert local.cli("atlas", "remind", "--dry-run").out == (
        '⏰ overdue: atlas#2 → beacon (Due by 2099-03-05 from tomas) "Tracked"\n'
    )


def test_a_new_threads_ping_names_its_deadline(local, discord):
    words = ("beacon", "Hi", "--impact", "important", "--deadline", "2099-04-01", "--yes")
    local.cli("atlas", "send", *words, MELANGE_DISCORD_WEBHOOK=discord.url)
    assert discord.messages[0].fields["Deadline"] == "2099-04-01"


@pytest.mark.parametrize("action", ["send", "accept"])
def test_a_plan_that_waited_past_its_deadline_is_not_written(local, time, action):
    local.send()
    client = local.open("beacon")
    if action == "send":
        plan = client.send("atlas", "Hi", impact="important", deadline="2099-03-03")
    else:
        plan = client.accept("atlas#1", deadline="2099-03-03")
    client.propose(plan)
    time.advance(days=2)
    ran = local.cli("beacon", "approve", plan.id, "--yes")
    assert (ran.code != 0, "is past: it is 2099-03-04" in ran.out + ran.err) == (True, True)
    assert [thread.status for thread in local.open("atlas").everything()] == ["open"]
