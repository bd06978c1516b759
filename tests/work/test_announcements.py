"""One text to many constructs, and the table of how far each has come."""

import os
import signal

import pytest

from melange import InvalidInput
from tests.org import finish
from tests.setup.company import configure
from tests.sweep import FULL, swept
from tests.work.support import add_teams, describe

WORDS = ("The v1 API goes away", "--impact", "important", "--request", "Move to v2.")


def announce(org, to="all", *flags):
    ran = org.cli("atlas", "send", to, *WORDS, "--yes", *flags)
    assert ran.code == 0, ran.err
    return ran


def table(org, *flags, name="atlas"):
    threads = org.cli(name, "threads", "--key", "v1", "--json", *flags).json["threads"]
    return [(thread["to"], thread["progress"]) for thread in threads]


def test_it_shows_its_text_once_and_asks_once(local):
    terminal = local.terminal("atlas", "send", "all", *WORDS, "--intent", "request")
    terminal.expect("Create these 2 Issues?")
    terminal.child.sendline("y")
    assert terminal.finish() == 0
    assert terminal.text.count("Move to v2.") == 1
    assert "melange threads --key the-v1-api-goes-" in terminal.text
    for name in ("beacon", "ledger-api"):
        assert [thread.request for thread in local.open(name).inbox()] == ["Move to v2."]


def test_its_threads_are_not_said_to_resemble_each_other(local):
    announce(local, "beacon,")
    assert "similar" not in announce(local).err
    beacon = local.open("beacon")
    assert not beacon.likely_duplicates(beacon.inbox()[0])
    assert "similar" in announce(local, "all", "--key", "another").err


@pytest.mark.parametrize("key", [(), ("--key", "v1")], ids=["made up", "given"])
def test_sent_again_it_reaches_only_new_receivers(local, key):
    announce(local, "beacon,human", *key)
    local.do("beacon", "resolve", "atlas#1")
    local.do("atlas", "amend", "atlas#2", to="ledger-api")
    again = announce(local, "human,all", *key)
    assert "Leave acme/atlas#1: already sent to beacon under that key, and resolved" in again.err
    assert [line for line in again.out.splitlines() if "Created" in line] == [
        "✓ Created for ledger-api: local://forge/acme/atlas/issues/3"
    ]
    outcomes = [each["outcome"] for each in announce(local, "all", *key, "--json").json["threads"]]
    assert outcomes == ["unchanged"] * 2


def test_all_leaves_out_the_sender_its_human_and_former_names(local):
    describe(local, "beacon", formerly=["lighthouse"])
    configure(local.root / "atlas", construct__known_constructs=None)
    atlas = local.open("atlas")

    def receivers(to):
        return [change.draft.to for change in atlas.send(to, "Hi", impact="important").changes]

    assert (
        receivers("all") == receivers("lighthouse, Beacon,ledger-api") == ["beacon", "ledger-api"]
    )
    for to in ([], ",", "beacon,becon"):
        with pytest.raises(InvalidInput):
            receivers(to)


def test_a_construct_called_all_is_one_receiver(local):
    describe(local, "all", repo="acme/all")
    assert (local.send(to="all").to, len(local.open("atlas").everything())) == ("all", 1)


@swept("applied", [False, True], 1)
def test_killed_and_run_again_elsewhere_it_leaves_a_thread_for_each(graphql, hub, applied):
    teams = 100 if FULL else 30
    add_teams(graphql, teams)
    hub.validate = False

    def kill():
        os.kill(process.pid, signal.SIGKILL)

    def creates(seen):
        return seen.is_write and "createIssue" in seen.fields

    hub.fail(when=creates, skip=3 if FULL else 1, status=None, applied=applied, then=kill)
    process = graphql.start("atlas", "send", "all", *WORDS, "--yes")
    assert finish(process).code == -signal.SIGKILL
    issues = hub.repos["acme/atlas"].issue_map
    assert 0 < len(issues) < teams

    elsewhere = str(graphql.root / "elsewhere")
    assert graphql.cli("atlas", "send", "all", *WORDS, "--yes", MELANGE_HOME=elsewhere).code == 0
    assert graphql.cli("atlas", "resume").code == 0
    labels = sorted(n for each in issues.values() for n in each.label_names if n.startswith("to:"))
    assert labels == sorted(f"to:team-{n}" for n in range(teams))


def test_the_table_has_a_row_for_each_receiver_however_old(local, time):
    add_teams(local, 1)
    describe(local, "beacon", repo="acme/beacon", operators=["tomas"])
    describe(local, "ledger-api", repo="acme/ledger-api", operators=["yuki"])
    announce(local, "all", "--key", "v1", "--deadline", "2099-03-01")
    local.do("beacon", "accept", "atlas#1")
    local.do("ledger-api", "resolve", "atlas#2")
    time.advance(days=400)
    assert local.cli("atlas", "threads", "--key", "v1").out.splitlines() == [
        'v1, from atlas: "The v1 API goes away"',
        "",
        "Receiver    Progress  Owner  Deadline    Thread",
        "team-0      silent    -      2099-03-01  atlas#3  ⏰ overdue",
        "beacon      accepted  tomas  2099-03-01  atlas#1",
        "ledger-api  resolved  -      2099-03-01  atlas#2",
        "",
        "1 silent, 1 accepted, 1 resolved",
    ]


def test_two_senders_keys_stay_apart(local):
    announce(local, "beacon,", "--key", "v1")
    local.send(by="ledger-api", key="v1")
    local.do("beacon", "decline", "ledger-api#1", "No.")
    assert table(local) == [("beacon", "silent")]
    assert table(local, "--from", "ledger-api") == [("beacon", "declined")]
    both = local.cli("beacon", "threads", "--key", "v1").out
    assert ("v1, from atlas" in both, "v1, from ledger-api" in both) == (True, True)


def test_one_pipe_chases_the_silent_once(local):
    announce(local, "all", "--key", "v1")
    local.do("beacon", "comment", "atlas#1", "Which calls?")
    assert table(local) == [("ledger-api", "silent"), ("beacon", "answered")]
    for _ in "12":
        silent = local.cli("atlas", "threads", "--key", "v1", "--progress", "silent", "--ids").out
        chase = ("comment", "-", "-m", "Any news?", "--key", "nudge", "--yes")
        assert local.cli("atlas", *chase, input=silent).code == 0
    atlas = local.open("atlas")
    replies = [[each.text for each in atlas.thread(number).conversation] for number in (1, 2)]
    assert replies == [["Which calls?"], ["Any news?"]]


def test_a_forwarded_thread_does_not_take_the_row_of_a_finished_one(local):
    announce(local, "all", "--key", "v1")
    local.do("ledger-api", "resolve", "atlas#2")
    local.do("beacon", "amend", "atlas#1", to="ledger-api")
    assert sorted(table(local)) == [("ledger-api", "resolved"), ("ledger-api", "silent")]
    local.do("ledger-api", "decline", "atlas#1", "Done already.")
    assert sorted(table(local)) == [("ledger-api", "declined"), ("ledger-api", "resolved")]
