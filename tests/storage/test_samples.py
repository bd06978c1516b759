"""Files as released versions wrote them. They must always open: add samples, and edit none.

In this one, beacon has a plan pending, and was killed once the forge had taken its accept of
atlas#1 but before it heard so.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import attrs
import pytest

from melange import approve_all, clock
from melange.drafting.router import recent_failures
from melange.state.state import UserState
from melange_champion import Champion
from melange_champion.standing import Standing
from melange_drafters.memory import open_memory

SAMPLES = Path(__file__).with_name("samples")
CACHE = SAMPLES / "threads-v1.json"


def restore(sample, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript((SAMPLES / f"{sample}.sql").read_text("utf-8"))


@pytest.fixture
def beacon(local, time):
    for folder in (local.root / "home/state", local.cache_file("beacon").parent):
        folder.mkdir(parents=True)
    shutil.copy(CACHE, local.cache_file("beacon"))
    shutil.copy(SAMPLES / "saved-v1.yaml", local.root / "home/saved.yaml")
    databases = {"journal-v1": "home/state/journal", "forge-v1": "melange-forge"}
    for sample, place in databases.items():
        restore(sample, local.root / f"{place}.sqlite3")
    written = datetime.fromisoformat(json.loads(CACHE.read_bytes())["last_sync"])
    time.move_to(written + timedelta(minutes=1))
    client = local.open("beacon")
    # A local forge is named for its path, which the samples cannot know.
    client.transport.forge = "local:sample"
    return client


def test_the_export_is_written_anew_with_every_key_that_it_had(beacon, local):
    assert [(t.number, t.status) for t in beacon.threads()] == [
        (2, "open"),
        (1, "accepted"),
        (3, "resolved"),
    ]
    old, new = (json.loads(path.read_bytes()) for path in (CACHE, local.cache_file("beacon")))
    assert (old.keys() <= new.keys(), new["$schema"]) == (True, old["$schema"])
    assert old["threads"][0].keys() <= new["threads"][0].keys()


def test_a_snooze_still_holds(beacon):
    restore("snoozes-v1", beacon.state_folder / "snoozes.sqlite3")
    inbox = beacon.inbox(all=True)
    assert [snooze.ref.number for snooze in inbox.snoozes] == [2]


def test_new_names_are_remembered(beacon):
    shutil.copy(SAMPLES / "renames-v1.json", beacon.state_folder / "renames.json")
    assert UserState(beacon._config, "local:sample").renamed() == {"acme/atlas": "acme/atlas-core"}


def test_the_local_forge_opens(beacon):
    thread = beacon.thread("atlas#1")
    assert (thread.status, thread.evidence) == ("accepted", "Three runs ended early.")
    assert [(r.author, r.text) for r in thread.conversation] == [("tomas", "**Accepted.** On it.")]


def test_every_approval_in_the_journal_still_fits_its_plan(beacon):
    partial, pending, applied = beacon.log()
    assert (partial.state, pending.state, applied.state) == ("partial", "pending", "applied")
    for entry in (partial, applied):
        assert (entry.approved_by, entry.approval.digest) == ("tomas", entry.plan.digest)


def test_the_partial_plan_finishes_without_posting_twice(beacon):
    (entry,) = beacon.unfinished()
    (result,) = beacon.resume(entry.plan.id).results
    assert (result.outcome, result.thread.status, result.thread.comments) == (
        "applied",
        "accepted",
        1,
    )


def test_the_pending_plan_can_be_approved(beacon):
    (entry,) = beacon.pending()
    results = beacon.apply(entry.plan, approve=approve_all).results
    assert [(r.outcome, r.thread and r.thread.id) for r in results] == [
        ("applied", "acme/atlas#2"),
        ("refused", None),
        ("applied", "acme/beacon#1"),
    ]


def test_saved_settings_open(beacon):
    @attrs.frozen
    class Settings:
        consent: bool = False

    assert beacon.context("sample").settings(Settings).consent


def test_standing_approvals_open(local, beacon):
    shutil.copy(SAMPLES / "standing-v1.yaml", local.root / "home/saved.yaml")
    (approval,) = Standing(beacon).in_force(clock.now())
    assert (approval.repos, approval.verdicts) == (("acme/beacon",), ("merge", "revise"))


def test_memory_opens(beacon):
    restore("memory-v1", beacon.state_folder / "plugins/memory/beacon@acme.sqlite3")
    memory = open_memory(beacon.context("memory"))
    assert [entry.text for entry in memory.search("csv")] == ["We never ship CSV."]
    assert [entry.outcome for entry in memory.search("totals")] == ["resolved"]


def test_the_focus_opens(beacon):
    (beacon.state_folder / "focus").mkdir()
    shutil.copy(SAMPLES / "focus-v1.json", beacon.state_folder / "focus/acme.beacon.json")
    assert str(beacon.focused()) == "acme/atlas#2"


def test_the_drafters_failures_open(beacon):
    restore("drafting-v1", beacon.state_folder / "drafting.sqlite3")
    assert recent_failures(beacon.state_folder, "local") == 1


def test_a_champions_verdict_still_counts(graphql):
    def verdicts():
        return [item.verdict for item in Champion(graphql.open("beacon")).plan().items]

    title, labels = "[Melange] Request: Totals drift", ["melange", "to:beacon"]
    issue = graphql.hub.repos["acme/atlas"].add_issue(title, "By a cent.", labels)
    assert verdicts() == ["revise"]
    issue.comment("tomas", (SAMPLES / "verdict-v1.md").read_text())
    assert verdicts() == []
