"""What `melange.testing` gives to authors of scripts and plugins."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from melange import Melange, RateLimited, Unavailable, approve_all
from melange.clock import now
from melange.testing import Clock, Sandbox

DOWN = Unavailable("HTTP 502.")


def send(sandbox, title="Totals drift"):
    with sandbox.open("atlas") as atlas:
        return atlas.apply(atlas.send("beacon", title, impact="important"), approve=approve_all)


def test_the_pytest_plugin_loads_none_of_the_library():
    code = "import sys, melange.testing.fixtures; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {name for name in loaded if name.startswith("melange")}
    assert ours == {"melange", "melange.lazy", "melange.testing", "melange.testing.fixtures"}


def test_a_script_that_opens_its_own_client_stays_in_the_sandbox(request, monkeypatch):
    monkeypatch.setenv("MELANGE_TRANSPORT", "the-real-one")
    sandbox = request.getfixturevalue("melange_sandbox")
    send(sandbox)
    with Melange.open(sandbox.root / "beacon") as beacon:
        assert (len(beacon.inbox()), beacon.state_folder.is_relative_to(sandbox.root)) == (1, True)


def test_the_forge_keeps_the_clocks_time_and_the_real_one_comes_back(melange_sandbox):
    with Clock() as clock:
        clock.move_to(datetime(2020, 3, 6, 15, tzinfo=UTC))
        (result,) = send(melange_sandbox).results
    assert f"{result.thread.created_at:%F %H}" == "2020-03-06 15"
    assert abs(now() - datetime.now(UTC)) < timedelta(days=1)


def test_a_fault_strikes_the_calls_that_it_is_told_to(melange_sandbox, tmp_path):
    def answers(client):
        try:
            return bool(client.transport.look())
        except Unavailable:
            return False

    atlas, elsewhere = melange_sandbox.open("atlas"), Sandbox(tmp_path).open("atlas")
    with melange_sandbox.failing(DOWN, skip=1, times=2):
        seen = [answers(client) for client in (atlas, elsewhere, atlas, atlas, atlas)]
    assert seen == [True, True, False, False, True]


@pytest.mark.parametrize("applied", [True, False])
def test_only_a_lost_reply_leaves_its_write_behind(melange_sandbox, applied):
    (sent,), beacon = send(melange_sandbox).results, melange_sandbox.open("beacon")
    with melange_sandbox.failing(DOWN, writes_only=True, applied=applied):
        beacon.apply(beacon.comment(sent.thread, "Once"), approve=approve_all)
    assert len(beacon.thread(sent.thread).conversation) == applied


def test_a_rate_limit_is_waited_out_on_the_clock(melange_sandbox, melange_clock):
    limit = RateLimited("Slow down.", melange_clock.now() + timedelta(seconds=25))
    with melange_sandbox.failing(limit, writes_only=True, times=1):
        assert send(melange_sandbox).ok
    assert melange_clock.slept
    assert melange_clock.now() >= limit.until


def test_a_fault_that_never_struck_fails_the_test_and_is_gone(melange_sandbox):
    with (
        pytest.raises(AssertionError, match="No call to the forge met"),
        melange_sandbox.failing(DOWN, writes_only=True),
    ):
        melange_sandbox.open("beacon").inbox()
    assert send(melange_sandbox).ok
