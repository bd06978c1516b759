"""The fault sweep again, for answers that are not the forge's and for writes that land late."""

from contextlib import suppress
from itertools import product

from melange import MelangeError
from tests.standin.faults import GATEWAYS
from tests.sweep import sample, swept
from tests.writing.actions import ACTIONS, Trial, is_write, outage_at
from tests.writing.test_fault_sweep import (
    WAYS_ON,
    actor,
    conclude,
    go_on,
    on_wires,
    recorder,  # noqa: F401
    rehearse,
)


def lose_a_reply(org, name, client, step, fault, way):
    """After a blip the same run recovers. After an outage, someone has to go on."""
    trial, hub = Trial(org, name), org.hub
    if way == "blip":
        hub.fail(when=is_write, skip=step, **fault)
        assert trial.run(client).ok
    else:
        outage_at(hub, is_write, skip=step, **fault)
        with suppress(MelangeError):
            assert not trial.run(client).ok
    assert hub.faults[0].fired
    hub.faults.clear()
    if way != "blip":
        go_on(trial, client, way)
    return trial


@on_wires(graphql=2, gh=1)
def test_a_gateway_that_answers_in_the_forges_place(github, name, time):
    client = actor(github, name, MELANGE_PACE="true")
    writes = sum(map(is_write, rehearse(github, name, client)))
    cases = product(range(writes), GATEWAYS, (False, True), ("blip", *WAYS_ON))
    for case in sample(cases, 3, name, full=8):
        step, answer, applied, way = case
        fault = GATEWAYS[answer] | {"applied": applied}
        conclude(lose_a_reply(github, name, client, step, fault, way), client, case)


@swept("name", ACTIONS, 4)
def test_a_write_that_lands_late(graphql, name, time):
    client = actor(graphql, name, MELANGE_PACE="true")
    writes = sum(map(is_write, rehearse(graphql, name, client)))
    for case in sample(product(range(writes), (2, 7, 14), ("blip", *WAYS_ON)), 2, name, full=6):
        step, late, way = case
        trial = lose_a_reply(graphql, name, client, step, {"status": 504, "late": late}, way)
        time.advance(seconds=late)
        graphql.hub.catch_up()
        if late < client.transport.limits.seconds_in_flight:
            conclude(trial, client, case)
        trial.assert_read_once(graphql.open("ledger-api"))
        graphql.recorder.events.clear()
