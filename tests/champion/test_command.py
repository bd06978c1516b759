"""`melange champion`."""

import json
from types import SimpleNamespace

import pytest

from melange_champion import command
from tests.champion.support import BEACON, WHOLE, Deputy, good_pull
from tests.standin.faults import ALWAYS

GRANT = ("grant", "--repo", "beacon", "--verdict", "merge", "--limit", "2", "--for", "7d")


def test_with_nothing_to_do_it_says_so_and_still_counts_the_holds(local):
    ran = Deputy(local).cli("plan")

    assert ran.code == 0
    assert ran.out.startswith("No work for Champion\n")
    assert "Merge-risk holds: 0 (0 conflicting, 0 being reworked, oldest: none)" in ran.out


@pytest.mark.parametrize("flag", ["--issue", "--pr"])
def test_an_empty_reference_does_not_mean_every_item(local, flag):
    local.send()
    deputy = Deputy(local)
    assert deputy.cli("plan", flag, "").code
    assert deputy.client.pending() == []


def test_plan_approve_report(graphql, time):
    good_pull(graphql, "Old \x1b[2J\nWork Completed").edit(mergeable="CONFLICTING")
    time.advance(days=3, minutes=1)
    good_pull(graphql).push({"b": "x"})
    good_pull(graphql, "Safe")
    graphql.seed("Thin")
    deputy = Deputy(graphql)
    deputy.cli("plan", "--pr", "3")

    planned = deputy.cli("plan", "--json").json
    assert [(item["id"], item["verdict"]) for item in planned["items"]] == [
        ("acme/beacon#1", "hold"),
        ("acme/beacon#2", "hold"),
        ("acme/beacon#3", "merge"),
        ("acme/atlas#1", "revise"),
    ]
    assert [entry.plan.id for entry in deputy.client.pending()] == [planned["plan"]["id"]]
    assert graphql.cli("beacon", "approve", planned["plan"]["id"], "--yes").code == 0

    out = deputy.cli("report").out
    assert [line for line in out.splitlines() if not line.startswith(" ")] == [
        "Work Completed",
        "Merge-risk holds: 2 (1 conflicting, 1 being reworked, oldest: 3d)",
        "Rejected",
        "Next Steps",
    ]
    assert 'Work Completed\n  merge beacon#3 "Safe" (--yes)\n' in out
    assert 'Rejected\n  revise atlas#1 "Thin": it says too little' in out
    assert "\x1b" not in out


def test_one_item_at_a_time(graphql):
    graphql.seed(**WHOLE)
    graphql.hub.repos[BEACON].add_pull("Unreviewed")
    graphql.hub.repos[BEACON].add_issue("Idea", "", ["idea"])
    deputy = Deputy(graphql, proposal_label="idea")

    def judged(*arguments):
        items = deputy.cli("plan", "--json", *arguments).json["items"]
        return [(item["id"], item["verdict"]) for item in items]

    assert judged("--issue", "atlas#1") == [("acme/atlas#1", "promote")]
    assert judged("--issue", "2") == [("acme/beacon#2", "revise")]
    assert judged("--pr", "#1") == [("acme/beacon#1", "hold")]
    assert "There is no pull request acme/beacon#2" in deputy.cli("plan", "--pr", "2").err
    assert "Merge-risk holds" not in deputy.cli("plan", "--issue", "2").out
    assert deputy.cli("plan", "--pr", "what").code == 2


def test_only_a_person_at_a_terminal_grants(graphql):
    pull, deputy = good_pull(graphql), Deputy(graphql)
    assert graphql.cli("beacon", "champion", *GRANT, input="y\n").code == 2
    deputy.cli("run")
    assert pull.state == "OPEN"

    terminal = graphql.terminal("beacon", "champion", *GRANT)
    terminal.answer("Grant this standing approval? [y/N]", "y")
    assert terminal.finish() == 0

    assert "(standing approval sa-" in deputy.cli("run").out
    assert pull.state == "MERGED"
    assert "standing approval sa-" in graphql.cli("beacon", "log").out
    assert deputy.cli("revoke", "").code == 1
    assert len(deputy.cli("revoke", "--json").json["revoked"]) == 1
    assert deputy.cli("report", "--json").json["standing"] == []


def test_every_rides_out_an_outage_and_the_probe_follows_it(graphql, monkeypatch):
    deputy, probed, pauses = Deputy(graphql), [], []

    def probe():
        probed.append(deputy.champion.probe())

    def sleep(seconds):
        probe()
        graphql.hub.faults.clear()
        pauses.append(seconds)
        if len(pauses) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(command, "time", SimpleNamespace(sleep=sleep))
    graphql.hub.fail(
        when=lambda seen: "repositoryOwner" in seen.fields, status=500, times=ALWAYS, then=probe
    )

    failed, passed = deputy.cli("run", "--every", "10m", "--json").out.splitlines()[:2]

    assert ("error" in json.loads(failed), json.loads(passed)["items"]) == (True, [])
    assert pauses == [600, 600]
    assert set(probed[:-2]) == {"judging inbox"}
    assert probed[-2:] == ["waiting for the next pass"] * 2
    assert deputy.cli("probe").out == "AGENT:Champion:idle\n"


@pytest.mark.parametrize(
    "settings",
    [
        {"merge_method": "fast"},
        {"max_lines": "many"},
        {"checks": {"a": {"run": "ls -l"}}},
        {"checks": {"a": {"run": "echo 'a", "expect": "x"}}},
    ],
)
def test_a_bad_setting_is_named(local, settings):
    ran = Deputy(local, **settings).cli("plan")

    assert ran.code == 2
    assert next(iter(settings)) in ran.err
