"""What a typed program writes first."""

import subprocess
import sys

import pytest

import melange
from melange import Refused, approve_all

PROGRAM = """
from melange import AsyncMelange, Melange, Plan, approve_all

def write(m: Melange, plans: list[Plan]) -> bool:
    m.propose(sum(plans))
    return m.apply(sum(plans), approve=approve_all).ok

async def write_later(m: AsyncMelange, plans: list[Plan]) -> bool:
    return (await m.apply(sum(plans), approve=approve_all)).ok
"""


def test_a_sum_of_plans_passes_mypy(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", program]
    # Outside the checkout, mypy sees the installed package, as a user's does.
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_a_sum_of_no_plans_writes_nothing(local, tmp_path):
    client = local.open("beacon")
    receipt = client.apply(sum([]), approve=approve_all)
    assert (receipt.ok, receipt.results, client.would_apply(sum([])).steps) == (True, (), ())
    for keep in (client.propose, lambda plan: client.export_proposal(plan, tmp_path / "p.json")):
        with pytest.raises(Refused, match="nothing to write"):
            keep(sum([]))


def test_the_async_client_is_offered_beside_the_other():
    assert melange.AsyncMelange is melange.aio.AsyncMelange
