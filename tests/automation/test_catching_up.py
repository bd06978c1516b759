"""An action by a comment alone is announced once, whoever adds its labels and whenever."""

import pytest

from tests.automation.actions import MIRA
from tests.automation.test_without_labels import read_only


@pytest.fixture(params=["/accept", "/resolve"])
def its_run(request, actions, issue):
    read_only(actions.org)
    issue.comment("tomas", request.param)
    return actions.fired()


@pytest.mark.parametrize(
    ("its_run", "minutes", "lost"),
    [
        ("/accept", 3, True),
        ("/resolve", 3, False),
        ("/resolve", 360, True),
        ("/accept", 360, False),
    ],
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
