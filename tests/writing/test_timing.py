"""Forges count in seconds. Wherever a second ends, a thread's history is what was done to it."""

import random
from datetime import UTC, datetime

import pytest

from melange.protocol import history_of
from melange.protocol.lifecycle import EVENT_OF_ACTION, TABLE
from tests.sweep import swept

WHO = {"sender": "atlas", "receiver": "beacon", "either": "atlas"}
MOVES = ("accept", "decline", "resolve", "withdraw", "verify", "reopen", "block", "unblock")


def allowed(thread):
    pointless = {"block" if thread.blocked else "unblock"}
    pointless |= {"accept"} if thread.status == "accepted" else set()
    return [each for each in MOVES if thread.status in TABLE[each][1] and each not in pointless]


@pytest.mark.parametrize("forge", ["local", "graphql"])
@swept("seed", range(8, 14), 1)
def test_each_action_is_applied_and_told_in_order(request, time, monkeypatch, forge, seed):
    org, chance = request.getfixturevalue(forge), random.Random(seed)
    time.move_to(datetime.now(UTC), stopped=True)
    steady, ticks = time.now, random.Random(seed)

    def ticking():
        time.advance(seconds=ticks.random() < 0.03)
        return steady()

    monkeypatch.setattr(time, "now", ticking)
    thread, done = org.send(), []
    while len(done) < 8 and allowed(thread):
        time.advance(seconds=chance.choice([0, 0, 1, 600]))
        action = chance.choice(allowed(thread))
        result = org.do(WHO[TABLE[action][0]], action, thread.ref, f"Step {len(done)}.")
        done.append(action)
        assert (result.outcome, result.reason) == ("applied", ""), done
        if result.created:
            break
        thread = result.thread
        told = [each.kind for each in history_of(thread)]
        assert told == ["sent", *map(EVENT_OF_ACTION.get, done)]
