"""A thread's past comes from the forge's own record, from the forge to the report."""

import json
import shutil
from datetime import timedelta

from tests.setup.company import configure

HOUR = timedelta(hours=1)


def watched(client):
    return [(each.event.kind, each.event.actor) for each in client.watch(once=True)]


def test_a_block_that_is_removed_by_hand_lasted_until_then(graphql, time):
    time.move_to(time.now(), stopped=True)
    issue = graphql.seed(block=True)
    time.advance(hours=2)
    issue.remove_labels("status:blocked", by="mira")
    time.advance(hours=98)
    issue.comment("mira", "Still wanted.")
    assert graphql.open("beacon").report().total.blocked == 2 * HOUR


def test_a_watcher_tells_all_that_was_done_between_two_looks(graphql, time):
    issue, client = graphql.seed(), graphql.open("ledger-api")
    watched(client)
    for deed in (
        lambda: issue.add_labels("status:blocked", by="mira"),
        lambda: issue.remove_labels("status:blocked", by="mira"),
        lambda: issue.close(by="tomas"),
        lambda: issue.reopen(by="mira"),
        lambda: issue.close(by="tomas"),
    ):
        time.advance(minutes=5)
        deed()
    assert watched(client) == [
        ("blocked", "mira"),
        ("unblocked", "mira"),
        ("resolved", "tomas"),
        ("reopened", "mira"),
        ("resolved", "tomas"),
    ]


def test_neither_the_senders_closing_nor_a_bots_is_the_receivers_decline(graphql, time):
    own, stale = graphql.seed(), graphql.seed("Totals drift")
    time.advance(hours=1)
    own.close("NOT_PLANNED", by="mira")
    stale.close("NOT_PLANNED", by="stale[bot]")
    beacon = graphql.open("beacon")
    total = beacon.report().total
    assert (total.received, total.answered, total.declined) == (2, 0, 0)
    assert beacon.thread("atlas#1").status == "withdrawn"


def test_two_clones_with_different_files_each_see_their_own(graphql, time):
    graphql.hub.add_repo("north/cairn")
    graphql.seed(repo="north/cairn")
    time.advance(hours=1)
    shutil.copytree(graphql.root / "beacon", graphql.root / "clone")
    configure(graphql.root / "clone", melange__constructs__cairn={"repo": "north/cairn"})
    for folder, threads in (("beacon", 0), ("clone", 1)) * 2:
        ran = graphql.cli("beacon", "-C", graphql.root / folder, "inbox", "--json")
        assert len(ran.json["threads"]) == threads


class TestAFirstCommand:
    @staticmethod
    def with_a_past(org, time):
        """An open thread, its old duplicate, and 150 threads that ended long ago."""
        org.seed("Rows are missing", repo="acme/ledger-api", block=True)
        original = org.seed()
        org.do("beacon", "duplicate", "ledger-api#1", of="atlas#1")
        for _ in range(150):
            org.seed("Old news").close(by="tomas")
        time.advance(days=90)
        shutil.rmtree(org.root / "home/cache")
        org.hub.requests.clear()
        return original, org.open("beacon")

    def test_it_reads_what_is_active_and_the_duplicates_of_that(self, graphql, time):
        _, beacon = self.with_a_past(graphql, time)
        inbox = beacon.inbox()
        assert ([*inbox[0].blocks], inbox.complete) == (["ledger-api"], True)
        exported = json.loads(graphql.cache_file("beacon").read_bytes())
        assert (len(exported["threads"]), exported["whole"]) == (2, False)
        assert len(graphql.hub.requests) <= 4

    def test_what_needs_the_rest_fetches_it(self, graphql, time):
        _, beacon = self.with_a_past(graphql, time)
        beacon.inbox()
        assert len(list(beacon.export())) == 152
        graphql.hub.requests.clear()
        assert (len(beacon.inbox()), len(graphql.hub.requests)) == (1, 1)

    def test_an_answer_that_lacks_the_rest_says_so(self, graphql, time):
        _, beacon = self.with_a_past(graphql, time)
        beacon.inbox()
        graphql.hub.fail(status=502, times=100)
        found = beacon.search("news")
        assert (len(found), found.complete) == (0, False)
        assert "Long-finished threads are missing" in found.warnings[-1]
