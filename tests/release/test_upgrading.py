"""The release stores something, and the present code carries on with it."""

import shutil
import subprocess

import pytest

from melange import approve_all, clock
from melange.testing import Recorder
from melange_champion.standing import Standing
from tests.org import Org
from tests.release.release import PYTHON, needs_release, succeed, watch
from tests.terminal import Terminal

pytestmark = needs_release

ACCEPT = ("accept", "atlas#1", "-m", "On it.", "--yes")
_DIE_WHILE_ACCEPTING = """
import os, sys
from melange import Melange, approve_all
from melange.steps import PostComment

def write_and_die(steps):
    if not any(isinstance(step, PostComment) for step in steps):
        return write(steps)
    if sys.argv[1] == "after":
        write(steps)
    os._exit(9)

client = Melange.open()
write, client.transport.write = client.transport.write, write_and_die
client.apply(client.accept("atlas#1", "On it."), approve=approve_all)
"""


@pytest.fixture
def org(org, released):
    """The release has sent two threads, and beacon has seen them."""
    for title in ("Export stops early", "Totals drift"):
        succeed(released(org, "atlas", "send", "beacon", title, "--impact", "important", "--yes"))
    succeed(released(org, "beacon", "inbox"))
    return org


def said(org, ref):
    return [reply.text for reply in org.open("atlas").thread(ref).conversation]


def test_its_threads_are_listed_and_found_and_the_next_gets_a_new_number(org):
    beacon = org.open("beacon")
    assert {thread.title for thread in beacon.threads()} == {"Export stops early", "Totals drift"}
    assert [thread.number for thread in beacon.search("drift")] == [2]
    assert org.send("A dark theme").number == 3
    assert len(beacon.inbox()) == 3


def test_its_log_is_whole_and_nothing_in_it_is_announced_again(org, released):
    before = released(org, "atlas", "log", "--json").json["plans"]
    after = org.cli("atlas", "log", "--json").json["plans"]
    assert len(before) == 2
    for old, new in zip(before, after, strict=True):
        # A preview is worded anew each time, from the steps.
        assert old.pop("preview").splitlines()[0] == new["preview"].splitlines()[0]
        assert {key: new[key] for key in old} == old

    heard = Recorder()
    atlas = org.open("atlas", plugins=[heard])
    atlas.apply(atlas.block("atlas#2"), approve=approve_all)
    assert [(event.kind, event.thread.number) for event in heard.events] == [("blocked", 2)]


def test_its_pending_plan_is_shown_as_proposed_and_can_be_approved(org, released):
    decline = ("propose", "decline", "atlas#2", "-m", "As intended.", "--by", "an agent", "--json")
    proposed = released(org, "beacon", *decline).json["plan"]

    (pending,) = org.cli("beacon", "pending", "--json").json["plans"]
    assert (pending["id"], pending["digest"]) == (proposed["id"], proposed["digest"])
    assert pending["proposed_by"] == "an agent"
    succeed(org.cli("beacon", "approve", proposed["id"], "--yes"))

    assert org.open("atlas").thread("atlas#2").status == "declined"
    assert said(org, "atlas#2") == ["**Declined.** As intended."]
    assert org.open("beacon").pending() == []


@pytest.mark.parametrize("way_on", [("resume",), ACCEPT], ids=["resume", "same command"])
@pytest.mark.parametrize("died", ["before", "after"])
def test_its_interrupted_plan_is_finished_once(org, died, way_on, time):
    script = [PYTHON, "-c", _DIE_WHILE_ACCEPTING, died]
    ran = subprocess.run(script, cwd=org.root / "beacon", env=org.environ("beacon"), check=False)
    assert ran.returncode == 9
    beacon = org.open("beacon")
    assert len(beacon.unfinished()) == 1

    succeed(org.cli("beacon", *way_on))

    assert beacon.thread("atlas#1").status == "accepted"
    assert said(org, "atlas#1") == ["**Accepted.** On it."]
    assert beacon.unfinished() == []


def test_its_watcher_goes_on_with_nothing_lost_or_repeated_and_the_same_ids(org, released):
    def brief(changes):
        return [(each["id"], each["kind"], each["origin"], each["text"]) for each in changes]

    watch(released, org, "atlas")
    succeed(released(org, "beacon", *ACCEPT))
    assert [change["kind"] for change in watch(released, org, "atlas")] == ["accepted"]
    succeed(released(org, "atlas", "block", "atlas#1", "--yes"))
    succeed(released(org, "beacon", "resolve", "atlas#1", "--yes"))
    succeed(released(org, "atlas", "send", "beacon", "Slow", "--impact", "important", "--yes"))
    home, kept = org.root / "home", shutil.copytree(org.root / "home", org.root / "kept")
    expected = brief(watch(released, org, "atlas"))
    shutil.rmtree(home)
    kept.rename(home)

    changes = brief(watch(Org.cli, org, "atlas"))

    assert sorted(kind for _, kind, _, _ in changes) == ["blocked", "resolved", "sent"]
    assert sorted(changes) == sorted(expected)
    assert watch(Org.cli, org, "atlas") == []


def test_its_memory_is_kept_and_added_to(org, released):
    def remembered(cli, *words):
        return [entry["text"] for entry in cli(org, "beacon", "memory", *words).json["entries"]]

    succeed(released(org, "beacon", "remember", "Exports are frozen until March."))
    succeed(released(org, "beacon", "decline", "atlas#2", "-m", "As intended.", "--yes"))
    before = remembered(released, "--json")
    assert len(before) == 2

    succeed(org.cli("beacon", "remember", "We never ship CSV."))

    assert set(remembered(Org.cli, "--json")) == {*before, "We never ship CSV."}
    assert remembered(Org.cli, "search", "frozen", "--json") == ["Exports are frozen until March."]


def test_its_focus_still_chooses_the_thread(org, released):
    succeed(released(org, "beacon", "open", "atlas#2"))
    succeed(org.cli("beacon", "comment", "-m", "Which totals?", "--yes"))
    assert said(org, "atlas#2") == ["Which totals?"]


def test_its_standing_approval_still_lets_the_champion_act(graphql):
    title, labels = "[Melange] Request: Totals drift", ["melange", "to:beacon"]
    issue = graphql.hub.repos["acme/atlas"].add_issue(title, "By a cent.", labels)
    grant = ["champion", "grant", "--repo=atlas", "--verdict=revise", "--limit=1", "--for=7d"]
    command = [str(PYTHON), "-m", "melange_cli", *grant]
    with Terminal(command, graphql.root / "beacon", graphql.environ("beacon"), 100) as terminal:
        terminal.answer("[y/N]", "y")
        assert terminal.finish() == 0
    (approval,) = Standing(graphql.open("beacon")).in_force(clock.now())

    succeed(graphql.cli("beacon", "champion", "run"))

    assert "verdict=revise" in issue.comment_texts[-1]
    assert approval.id in graphql.open("beacon").log()[0].approval.how
