"""Parked pull requests, and rollout checks."""

import shlex
import sys

import pytest

from melange import Ref
from tests.champion.support import BEACON, Deputy


def parked(org, *objections):
    pull = org.hub.repos[BEACON].add_pull("Long", labels=["parked"])
    for n, text in enumerate(objections):
        pull.push({"a": str(n)}).review("mira", "CHANGES_REQUESTED", text)
    return pull


def test_only_progress_earns_one_more_round_and_nothing_is_merged(graphql):
    moving = parked(graphql, "- No tests for paging", "- The flag needs documenting")
    stuck = parked(graphql, "No tests for paging", "Still no tests for paging")
    silent = parked(graphql, "", "").status().review("mira")
    deputy = Deputy(graphql, parked_label="parked")

    assert list(deputy.settle().values()) == ["rework", "escalate", "park"]
    assert [(pull.state, pull.label_names) for pull in (moving, stuck, silent)] == [
        ("OPEN", []),
        ("OPEN", ["hold:operator", "parked"]),
        ("OPEN", ["parked"]),
    ]

    moving.push({"a": "more"}).review("mira", "CHANGES_REQUESTED", "Rename it")
    moving.add_labels("parked")
    stuck.remove_labels("hold:operator")
    assert list(deputy.settle().values()) == ["escalate", "park", "park"]


def check(code, **more):
    return {"run": shlex.join([sys.executable, "-S", "-c", code]), "expect": "200", **more}


def merged(org, name):
    return org.hub.repos[BEACON].add_pull("Ship", f"Fix.\r\n\r\nRollout-Check: {name}\r\n").merge()


def test_three_due_checks_run_in_a_pass_and_each_only_once(graphql, time):
    pulls = [merged(graphql, "health") for _ in range(4)]
    deputy = Deputy(graphql, checks={"health": check("print(200)")})
    time.advance(hours=23)
    assert deputy.verdicts() == {}

    time.advance(hours=1, seconds=1)
    assert Deputy(graphql, "unconfigured").verdicts() == {}
    assert [item.ref.number for item in deputy.champion.plan(Ref(BEACON, 4)).items] == [4]
    assert [list(deputy.settle().values()) for _ in range(3)] == [["confirm"] * 3, ["confirm"], []]
    assert "`health` gave the expected output" in pulls[0].comment_texts[0]


@pytest.mark.parametrize(
    ("defined", "said"),
    [
        (check("print(503)"), "gave `503`, not `200`"),
        (check("print(200); raise SystemExit(3)"), "exited with 3"),
        (check("while True: pass", timeout=0.05), "took over 0.05 s"),
        (check("print('x' * 2_000_000)"), "printed more than 1,000,000 bytes"),
        (check("print('ghp_' + 'a' * 36)"), "cannot be posted"),
        ({"run": "no-such-program", "expect": "200"}, "could not run"),
    ],
)
def test_a_check_that_does_not_confirm_goes_to_the_operator(graphql, time, defined, said):
    pull = merged(graphql, "health")
    pull.repository.isPrivate = True
    time.advance(days=2)

    assert Deputy(graphql, checks={"health": defined}).settle() == {"beacon#1": "escalate"}
    assert said in pull.comment_texts[0]
    assert pull.label_names == ["hold:operator"]


def test_what_a_check_prints_stays_out_of_a_public_repository(graphql, time):
    pull = merged(graphql, "health")
    pull.repository.isPrivate = False
    time.advance(days=2)

    assert Deputy(graphql, checks={"health": check("print('db-7 is down')")}).settle()
    assert "gave unexpected output" in pull.comment_texts[0]
    assert "db-7" not in pull.comment_texts[0]


def test_a_pull_request_never_supplies_the_command(graphql, time, tmp_path):
    pull = merged(graphql, f"health; touch {tmp_path}/ran")
    time.advance(days=2)

    Deputy(graphql, checks={"health": check("print(200)")}).settle()

    assert "define no such check" in pull.comment_texts[0]
    assert not (tmp_path / "ran").exists()
