"""The manual's programs, run as a reader would. The service and the policy have their own tests."""

import os
import runpy
import subprocess
import sys
from contextlib import chdir
from datetime import timedelta
from unittest.mock import patch

import pytest

from melange import approve_all
from tests.manual import PAGES, saved

SUMS = """
from melange import AsyncMelange, Melange, Plan, approve_all

def write(m: Melange, plans: list[Plan]) -> bool:
    m.propose(sum(plans))
    return m.apply(sum(plans), approve=approve_all).ok

async def write_later(m: AsyncMelange, plans: list[Plan]) -> bool:
    return (await m.apply(sum(plans), approve=approve_all)).ok
"""


def run(org, name, program, *arguments, input="", **environ):
    return subprocess.run(
        [sys.executable, saved(program, org.root), *map(str, arguments)],
        cwd=org.root / name,
        env=org.environ(name, **environ),
        input=input,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def test_they_pass_mypy_and_so_does_a_sum_of_plans(tmp_path):
    (sums := tmp_path / "sums.py").write_text(SUMS)
    programs = [sums, *(saved(name, tmp_path) for name in PAGES)]
    command = [sys.executable, "-m", "mypy", "--strict", f"--cache-dir={os.devnull}", *programs]
    # Outside the checkout, mypy sees the installed package, as a user's does.
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout + checked.stderr


@pytest.fixture
def report(graphql, tmp_path_factory, capsys):
    def report(outcome, number):
        """On a new runner each time."""
        home, url = str(tmp_path_factory.mktemp("runner")), f"https://ci.example/runs/{number}"
        with (
            chdir(graphql.root / "atlas"),
            patch.dict(os.environ, graphql.environ("atlas", MELANGE_HOME=home), clear=True),
            patch.object(sys, "argv", ["report.py", outcome, str(number), url]),
            pytest.raises(SystemExit, match=r"^0$"),
        ):
            runpy.run_path(str(saved("report.py", graphql.root)), run_name="__main__")
        return capsys.readouterr().out.split()[:2]

    return report


def test_the_reporter_files_adds_a_note_and_withdraws(graphql, report):
    assert report("success", 1) == []
    assert report("failure", 2) == report("failure", 3) == ["acme/atlas#1", "applied"]
    assert report("failure", 3) == ["acme/atlas#1", "unchanged"]
    assert report("success", 4) == ["acme/atlas#1", "applied"]
    thread = graphql.open("beacon").thread("atlas#1")
    assert (thread.status, thread.evidence) == ("withdrawn", "https://ci.example/runs/2")
    assert [reply.text[-6:] for reply in thread.conversation] == ["runs/3", "runs/4"]
    assert report("failure", 5) == ["acme/atlas#2", "applied"]


def test_the_reporter_takes_no_for_an_answer(graphql, report):
    report("failure", 1)
    graphql.do("beacon", "decline", "atlas#1", "That contract has ended.")
    writes = len(graphql.hub.writes)
    assert (report("failure", 2), report("success", 3)) == (["acme/atlas#1", "unchanged"], [])
    assert len(graphql.hub.writes) == writes


def test_the_reporter_withdraws_its_own_copy_of_a_duplicate(graphql, report):
    original = graphql.send(by="ledger-api").ref
    report("failure", 1)
    graphql.do("beacon", "duplicate", "atlas#1", of=original)
    assert report("failure", 2)[1] == report("success", 3)[1] == "applied"
    assert report("success", 4) == []
    assert [(t.ref, t.followers) for t in graphql.open("beacon").inbox()] == [(original, ())]


def test_the_triage_trims_its_plan_and_undoes_it(local):
    with local.sandbox.open("atlas", ago=timedelta(days=100)) as earlier:
        for title in ("Old", "Kept", "Blocked", "Older"):
            plan = earlier.send("beacon", title, impact="nice-to-have", block=title == "Blocked")
            earlier.apply(plan, approve=approve_all)
    local.send("New", impact="nice-to-have")
    beacon = local.open("beacon")

    def waiting():
        return {thread.title for thread in beacon.inbox(all=True)}

    before = waiting()
    assert run(local, "beacon", "triage.py", "decline", input="n\n").returncode == 1
    assert waiting() == before

    ran = run(local, "beacon", "triage.py", "decline", "atlas#2", input="y\n")
    assert (ran.returncode, waiting()) == (0, {"Kept", "Blocked", "New"}), ran.stderr

    ran = run(local, "beacon", *ran.stdout.split()[-3:], input="y\n")
    assert (ran.returncode, waiting()) == (0, before), ran.stderr
