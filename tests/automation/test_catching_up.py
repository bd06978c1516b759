"""An action by a comment alone is announced once, whoever adds its labels and whenever."""

from itertools import product

import pytest

from tests.automation.actions import MIRA
from tests.automation.test_without_labels import read_only
from tests.sweep import swept


@pytest.fixture(params=["/accept", "/resolve"])
def its_run(request, actions, issue):
    read_only(actions.org)
    issue.comment("tomas", request.param)
    return actions.fired()


@swept(
    ("its_run", "minutes", "lost"),
    product(["/accept", "/resolve"], [3, 360], [False, True]),
    4,
    indirect=["its_run"],
)
def test_reconcile_adds_them(actions, its_run, time, minutes, lost):
    time.advance(minutes=minutes)
    actions.org.do("atlas", "reconcile")
    pings = actions.run("mira") + actions.run(events=[] if lost else its_run)
    assert pings + actions.schedule() == [MIRA]


@pytest.mark.usefixtures("its_run")
def test_a_schedule_with_a_persons_token_adds_them(actions, time):
    time.advance(hours=6)
    actions.login = "mira"
    assert actions.schedule() == [MIRA]
