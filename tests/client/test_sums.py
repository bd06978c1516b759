"""What a program writes first. `test_programs.py` checks its types."""

import pytest

import melange
from melange import Refused, approve_all


def test_a_sum_of_no_plans_writes_nothing(local, tmp_path):
    client = local.open("beacon")
    receipt = client.apply(sum([]), approve=approve_all)
    assert (receipt.ok, receipt.results, client.would_apply(sum([])).steps) == (True, (), ())
    for keep in (client.propose, lambda plan: client.export_proposal(plan, tmp_path / "p.json")):
        with pytest.raises(Refused, match="nothing to write"):
            keep(sum([]))


def test_the_async_client_is_offered_beside_the_other():
    assert melange.AsyncMelange is melange.aio.AsyncMelange
