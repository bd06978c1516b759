"""Teams upgrade at different times, so each version reads the other's actions rightly."""

import shlex

import pytest

from melange.protocol import HOW_TO_ANSWER
from tests.org import Org
from tests.release.release import needs_release, succeed, watch

pytestmark = needs_release

#: Who does what, and then the event that the other side hears, with its thread and status.
STORY = [
    ("atlas", "send beacon 'Export stops' --impact important --evidence '40 of 41'", "sent 1 open"),
    ("beacon", "comment 1 -m 'Which table?'", "commented 1 open"),
    ("atlas", "comment 1 -m 'Orders.'", "commented 1 open"),
    ("atlas", "amend 1 --impact game-changing -m 'It got worse.'", "amended 1 open"),
    ("beacon", "accept 1 -m 'On it.'", "accepted 1 accepted"),
    ("atlas", "block 1 -m 'We cannot ship.'", "blocked 1 accepted"),
    ("atlas", "unblock 1", "unblocked 1 accepted"),
    ("beacon", "resolve 1 -m 'Fixed.'", "resolved 1 resolved"),
    ("atlas", "verify 1", "verified 1 verified"),
    ("atlas", "send beacon 'Totals drift' --impact important --intent ask", "sent 2 open"),
    ("beacon", "decline 2 -m 'As intended.'", "declined 2 declined"),
    ("atlas", "reopen 2 -m 'By a whole euro.'", "reopened 2 open"),
    ("beacon", "amend 2 --to ledger-api", "readdressed 2 open"),
    ("atlas", "withdraw 2", "withdrawn 2 withdrawn"),
    ("atlas", "send beacon 'Slow search' --impact important", "sent 3 open"),
    ("beacon", "resolve 3", "resolved 3 resolved"),
    ("atlas", "reopen 3 -m 'Still slow.'", "reopened 3 reopened, sent 4 open"),
]


def as_known_to(old, new):
    """`new`, without the keys that `old` lacks."""
    if isinstance(old, dict):
        return {key: as_known_to(old[key], new[key]) for key in old}
    if isinstance(old, list):
        return [as_known_to(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize("behind", ["atlas", "beacon"])
def test_each_side_hears_what_the_other_did(graphql, released, behind):
    org = graphql

    def at_home(cli, home):
        def run(org, name, *arguments):
            return cli(org, name, *arguments, MELANGE_HOME=str(org.root / home))

        return run

    old, new = at_home(released, "released"), at_home(Org.cli, "upgraded")
    version = {name: old if name == behind else new for name in ("atlas", "beacon")}
    for name, cli in version.items():
        watch(cli, org, name)

    for name, line, expected in STORY:
        (other,) = set(version) - {name}
        succeed(version[name](org, name, *shlex.split(line), "--yes"))
        for watcher, origin in (name, "own"), (other, "observed"):
            changes = watch(version[watcher], org, watcher)
            heard = ["{kind} {thread[number]} {thread[status]}".format(**c) for c in changes]
            assert ", ".join(sorted(heard)) == expected, (line, watcher)
            assert {change["origin"] for change in changes} == {origin}, (line, watcher)
        show = ("ledger-api", "show", changes[0]["thread"]["id"], "--json")
        then, now = (succeed(cli(org, *show)).json["thread"] for cli in (old, new))
        # The release shows the line on how to answer as text that belongs to no field.
        then["extra"] = then["extra"].removeprefix(HOW_TO_ANSWER)
        assert as_known_to(then, now) == then, line


def test_the_release_sees_an_action_without_labels_as_a_reply_until_they_follow(graphql, released):
    org, repo = graphql, graphql.hub.repos["acme/atlas"]
    repo.roles["tomas"] = "READ"
    repo.files[".loa.config.yaml"] = (org.root / "atlas/.loa.config.yaml").read_text()
    org.send("One"), org.send("Two")
    org.do("beacon", "decline", "atlas#1", "Not ours.")
    repo.issue_map[2].comment("tomas", "/accept")

    def seen():
        home = {"MELANGE_HOME": str(org.root / "old")}
        shown = [released(org, "atlas", "show", n, "--json", **home).json["thread"] for n in (1, 2)]
        return [(t["status"], t["last_reply_by"], t["comments"]) for t in shown]

    assert seen() == [("open", "receiver", 1)] * 2
    succeed(org.cli("atlas", "reconcile", "--yes"))
    assert seen() == [("declined", "receiver", 1), ("accepted", "receiver", 1)]


def test_the_release_gets_a_hubs_thread_with_a_warning_and_can_answer_it(graphql, released):
    org, file = graphql, graphql.root / "atlas/.loa.config.yaml"
    org.hub.add_repo("acme/hub")
    file.write_text(file.read_text().replace("  org: acme\n", "  org: acme\n  hub: acme/hub\n"))
    sent = org.send()
    (seen,) = succeed(released(org, "beacon", "inbox", "--json")).json["threads"]
    assert seen["warnings"] == ["claims to be from atlas, but is not in acme/atlas"]
    succeed(released(org, "beacon", "accept", sent.id, "--yes"))
    assert org.open("atlas").show(sent.id)[0].status == "accepted"
