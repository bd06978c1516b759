"""Keys, announcements, owners and deadlines, through `melange propose` and through a file."""

from datetime import timedelta

import pytest

from melange import clock
from tests.setup.company import configure

SEND = ("The old API goes", "--impact", "important")


@pytest.fixture
def day(time):
    return lambda days: str(clock.now().date() + timedelta(days=days))


def export(org, name, *command):
    ran = org.cli(name, "propose", *command, "--export", "proposal.json", "--json")
    assert ran.code == 0, ran


def approve_file(org, name):
    return org.cli(name, "approve", "--file", "proposal.json", "-y", "--json").json["threads"]


@pytest.fixture(params=["stored", "exported"])
def through(request, local):
    def through(name, *command):
        if request.param == "exported":
            export(local, name, *command)
            return approve_file(local, name)
        plan = local.cli(name, "propose", *command, "--json").json["plan"]
        return local.cli(name, "approve", plan["id"], "-y", "--json").json["threads"]

    return through


def test_each_option_reaches_the_forge(local, through, day):
    sent = through("atlas", "send", "all", *SEND, "--key", "old-api", "--deadline", day(9))
    assert [(t["to"], t["key"], t["deadline"]) for t in sent] == [
        (to, "old-api", day(9)) for to in ("beacon", "ledger-api")
    ]
    ref = sent[0]["id"]
    assert through("beacon", "accept", ref, "--deadline", day(8))[0]["deadline"] == day(8)
    assert through("beacon", "amend", ref, "--deadline", day(7))[0]["deadline"] == day(7)
    assert through("beacon", "assign", ref, "kim")[0]["owner"] == "kim"
    assert through("atlas", "comment", ref, "-m", "Soon?", "--key", "nudge")[0]["comments"] == 4
    again = local.cli("atlas", "propose", "comment", ref, "-m", "Now?", "--key", "nudge", "--json")
    assert again.json["threads"][0]["outcome"] == "unchanged"


def test_one_file_announces_to_many_and_reaches_only_those_who_have_not_heard(local):
    teams = [f"team-{n:02}" for n in range(25)]
    configure(local.root / "atlas", construct__known_constructs=teams)
    export(local, "atlas", "send", ",".join(teams), *SEND, "--key", "old-api")
    local.cli("atlas", "send", "team-03,team-04", *SEND, "--key", "old-api", "-y")

    outcomes = [thread["outcome"] for thread in approve_file(local, "atlas")]

    assert (outcomes.count("applied"), outcomes.count("unchanged")) == (23, 2)
    assert sorted(thread.to for thread in local.open("atlas").everything(sync=True)) == teams


@pytest.mark.parametrize("term", ["owner", "deadline"])
def test_a_file_overwrites_no_owner_or_deadline_that_was_set_meanwhile(local, day, term):
    ref = local.send().id
    command, proposed, newer = {
        "owner": (("assign", ref), "kim", "lee"),
        "deadline": (("amend", ref, "--deadline"), day(5), day(9)),
    }[term]
    export(local, "beacon", *command, proposed)
    local.cli("beacon", *command, newer, "-y")

    (thread,) = approve_file(local, "beacon")

    assert (thread["outcome"], thread[term]) == ("skipped", newer)
