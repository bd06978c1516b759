"""Each fault at each step of each action leaves one issue, one comment, one status and one ping.

A seed picks how each trial goes on, and which trials the slower checks sample.
"""

import os
import signal
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import count, product

import pytest

from melange import MelangeError
from melange.state.database import Database
from melange.testing import Recorder
from melange_github.transport import GitHub
from tests.org import Org, finish
from tests.sweep import FULL, dice, sample, swept
from tests.writing.actions import ACTIONS, Trial, is_write, outage_at

WAYS_ON = ("same command", "resume")
UNPOSTED = ("unblock", "verify")
#: A gateway's error, and a dropped connection.
LOST = (502, None)
FAULTS = [{"status": status, "applied": applied} for status in LOST for applied in (False, True)]


@pytest.fixture(autouse=True)
def recorder(monkeypatch):
    """The notifier of every `actor`, as `org.recorder`."""
    monkeypatch.setattr(Org, "recorder", Recorder(), raising=False)


def actor(org, name, **environ):
    return org.open(ACTIONS[name].by, [org.recorder], **environ)


def on_wires(graphql, gh):
    """Starting `gh` is slow, so it gets a sample of the actions."""
    pairs = [("graphql", name) for name in sample(ACTIONS, graphql, "graphql")]
    pairs += [("gh", name) for name in sample(ACTIONS, gh, "gh", full=4)]
    return pytest.mark.parametrize(("github", "name"), pairs, indirect=["github"])


def rehearse(org, name, client):
    """The requests of a run that meets no fault."""
    trial, before = Trial(org, name), len(org.hub.requests)
    assert trial.run(client).ok
    conclude(trial, client, "without a fault")
    return org.hub.requests[before:]


def attempt(trial, client, way):
    if way == "resume" and (unfinished := client.unfinished()):
        return client.resume(unfinished[0].plan.id)
    return trial.run(client)


def go_on(trial, client, way):
    receipt = attempt(trial, client, way)
    assert receipt.ok, receipt.results


def conclude(trial, client, case):
    """Each event was heard once, unless its delivery was cut short and is reported as unknown."""
    try:
        trial.assert_done_once()
        doubts = [n for n in client.deliver() if n.state == "unknown"]
        assert client.unfinished() == client.pending() == client.undelivered() == []
        heard = Counter((event.thread.id, event.kind) for event in Org.recorder.events)
        Org.recorder.events.clear()
        assert set(heard.values()) <= {1}
        told = {thread for thread, _ in heard} | {
            n.thread for n in doubts if n.plugin == "recorder"
        }
        assert told == set(trial.held())
    except AssertionError as error:
        error.add_note(f"in the case {case}")
        raise


@on_wires(graphql=2, gh=1)
def test_a_lost_reply(github, name, time):
    client, hub = actor(github, name, MELANGE_PACE="true"), github.hub
    writes = sum(map(is_write, rehearse(github, name, client)))
    # After a blip the same run recovers. After an outage, someone has to go on.
    cases = [
        (step, {"status": status, "applied": applied}, way)
        for step, applied in product(range(writes), (False, True))
        for status, way in sample(product(LOST, ("blip", *WAYS_ON)), 1, name, step, applied, full=3)
    ]
    for step, fault, way in sample(cases, 1, name, full=4) if github.wire == "gh" else cases:
        trial = Trial(github, name)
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
        conclude(trial, client, (step, fault, way))


@swept("name", ACTIONS, 4)
def test_an_outage_from_any_read_on(graphql, name):
    client = actor(graphql, name)
    # Only the first time does it read the directory.
    rehearse(graphql, name, client)
    reads = sum(not seen.is_write for seen in rehearse(graphql, name, client))
    for read, way in sample(product(range(reads), WAYS_ON), 1, name, full=6):
        trial = Trial(graphql, name)
        outage_at(graphql.hub, lambda seen: not seen.is_write, skip=read)
        with suppress(MelangeError):
            assert not trial.run(client).ok
        graphql.hub.faults.clear()
        go_on(trial, client, way)
        conclude(trial, client, (read, way))


@pytest.mark.parametrize("name", sample(ACTIONS, 2, full=6))
def test_a_storm_of_faults(graphql, name, time):
    client = actor(graphql, name, MELANGE_PACE="true")
    kinds = [*FAULTS, {"status": 429}, {"status": 401, "body": {"message": "Bad credentials"}}]
    for storm in range(6 if FULL else 2):
        trial, roll, ok = Trial(graphql, name), dice(name, storm), False
        for _ in range(5):
            when = roll.choice([is_write, is_write, lambda seen: True])
            graphql.hub.fail(
                when=when, skip=roll.randrange(3), times=roll.randint(1, 2), **roll.choice(kinds)
            )
        # Each attempt that fails has used up a fault.
        for _ in range(11):
            with suppress(MelangeError):
                ok = ok or attempt(trial, client, roll.choice(WAYS_ON)).ok
        assert ok, storm
        conclude(trial, client, storm)


class Died(BaseException):
    pass


class Life:
    """Counts all that outlasts a process, and from one point on lets none of it happen."""

    def __init__(self, monkeypatch):
        self.end_at(float("inf"))
        for cls, name in (Database, "transaction"), (GitHub, "write"):
            monkeypatch.setattr(cls, name, self._mortal(getattr(cls, name)))

    def end_at(self, point):
        self.points, self._end = count(), point

    def _mortal(self, method):
        def call(*arguments, **options):
            if next(self.points) >= self._end:
                raise Died
            return method(*arguments, **options)

        return call


@swept("name", ACTIONS, 4)
def test_death_between_any_two_lasting_effects(graphql, name, monkeypatch):
    client, life = actor(graphql, name), Life(monkeypatch)
    client.inbox()
    life.end_at(float("inf"))
    rehearse(graphql, name, client)
    for point, way in sample(product(range(next(life.points)), WAYS_ON), 2, name, full=16):
        trial, last = Trial(graphql, name), client.log(1)
        life.end_at(point)
        with pytest.raises(Died):
            trial.run(client)
        life.end_at(float("inf"))
        # After a finished plan, the same command is a new one.
        if client.log(1) == last or client.unfinished():
            go_on(trial, client, way)
        conclude(trial, client, (point, way))


def kill(processes):
    os.killpg(processes[0].pid, signal.SIGKILL)


@on_wires(graphql=1, gh=1)
def test_kill_9(github, name, discord):
    by, webhook = ACTIONS[name].by, {"MELANGE_DISCORD_WEBHOOK": discord.url}
    client = actor(github, name)
    writes = sum(map(is_write, rehearse(github, name, client)))
    # The first write only creates labels, which makes a dull sample.
    cases = product(range(writes > 1, writes), (False, True), WAYS_ON)
    for step, applied, way in sample(cases, 1, name, github.wire, full=1):
        trial, started = Trial(github, name), []
        github.hub.fail(when=is_write, skip=step, applied=applied, then=partial(kill, started))
        started.append(github.start(by, *trial.command, **webhook))
        assert finish(started[0]).code == -signal.SIGKILL

        ran = github.cli(by, *(["resume"] if way == "resume" else trial.command), **webhook)

        assert ran.code == 0, ran
        trial.assert_done_once()
        assert client.unfinished() == client.pending() == client.undelivered() == []
        assert len(discord.messages) == (trial.action.verb not in UNPOSTED or trial.action.creates)
        discord.messages.clear()
