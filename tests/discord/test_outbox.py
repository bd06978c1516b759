"""What is owed to a notifier reaches it once, now or later, or is reported."""

import os
import signal
import sqlite3
import threading
import time as real_time
from contextlib import closing

import pytest

from melange import Channel, Delivery, Retry, approve_all, hookimpl
from melange.testing import Recorder
from tests.org import finish


class Pager:
    """Each call takes the next of `answers`: a value to return, or a function to call."""

    def __init__(self, *answers):
        self.answers, self.events = list(answers), []

    @property
    def heard(self):
        return [event.thread.number for event in self.events]

    @hookimpl
    def melange_notify(self, event):
        self.events.append(event)
        answer = self.answers.pop(0) if self.answers else Delivery("sent", "Paged")
        return answer() if callable(answer) else answer


def accept(org, count, *plugins, **environ):
    threads = [org.send(f"Thread {number}").id for number in range(count)]
    client = org.open("beacon", plugins, **environ)
    return client, lambda: client.apply(client.accept(threads), approve=approve_all)


def states(notes):
    return [note.state for note in notes]


def interrupt():
    raise KeyboardInterrupt


def test_after_ctrl_c_the_rest_is_delivered_and_the_interrupted_one_reported(local):
    client, apply = accept(local, 5, pager := Pager(interrupt))
    with pytest.raises(KeyboardInterrupt):
        apply()
    owed = [n for n in client.receipt(client.log()[0].plan.id).notifications if n.plugin == "pager"]
    assert states(owed) == ["unknown"] + ["failed"] * 4
    later = local.open("beacon", [pager])
    assert states(later.deliver()) == ["unknown"] + ["sent"] * 4
    assert (pager.heard, later.deliver(), later.unfinished()) == ([1, 2, 3, 4, 5], [], [])


def test_a_late_event_is_the_same_event(graphql):
    client, apply = accept(graphql, 1, pager := Pager(Retry("Down")))
    apply()
    graphql.open("beacon", [pager]).deliver()
    first, second = pager.events
    assert (first == second, first is second, client.undelivered()) == (True, False, [])


def boom():
    raise OSError("No route")


@pytest.mark.parametrize("answer", [Delivery("failed", "No"), Delivery("unknown", "Maybe"), boom])
def test_without_retry_nothing_is_repeated(local, answer):
    client, apply = accept(local, 2, pager := Pager(answer))
    assert states(apply().notifications)[1] == "sent"
    assert (client.deliver(), pager.heard) == ([], [1, 2])


@pytest.mark.parametrize("by", ["write", "watch", "resume"])
def test_what_waits_is_delivered_in_order_once_the_service_has_rested(local, time, by):
    def go_on():
        if by == "watch":
            list(client.watch(once=True))
        elif by == "resume":
            client.resume(receipt.plan.id)
        else:
            client.apply(client.comment("atlas#2", f"At {time.now()}"), approve=approve_all)

    client, apply = accept(local, 2, pager := Pager(Retry("Busy", 300)))
    receipt = apply()
    assert (receipt.ok, states(receipt.notifications)) == (True, ["failed", "failed"])
    go_on()
    assert pager.heard == [1]
    time.advance(minutes=5)
    go_on()
    assert (pager.heard[:3], client.undelivered()) == ([1, 1, 2], [])


def test_it_is_given_up_after_a_day(local, time):
    client, apply = accept(local, 1, pager := Pager(Retry("Down")))
    apply()
    time.advance(hours=25)
    (note,) = client.deliver()
    assert (
        note.message == "The notification of acme/atlas#1 for pager is given up after a day. Down"
    )
    assert (pager.heard, client.undelivered()) == ([1], [])


def test_a_process_without_the_notifier_leaves_its_rows_and_names_them(local):
    accept(local, 1, Pager(Retry("Down")))[1]()
    assert local.cli("beacon", "resume").code == 0
    assert "Down. The notification waits" in local.cli("beacon", "pending").err
    assert "waits for `melange resume` (acme/atlas#1)" in local.cli("beacon", "doctor").out
    assert local.cli("atlas", "pending", "--json").json["undelivered"] == []
    assert states(local.open("beacon", [Pager()]).deliver()) == ["sent"]


def test_a_running_commands_rows_are_its_own(local):
    other = local.open("beacon", [rival := Pager()])
    seen = []
    _, apply = accept(local, 3, pager := Pager(lambda: seen.extend(other.deliver())))
    apply()
    assert (pager.heard, rival.heard, seen) == ([1, 2, 3], [], [])


def test_racing_processes_deliver_each_row_once(local, discord):
    ref, webhook = local.send().id, {"MELANGE_DISCORD_WEBHOOK": discord.url}
    for number in range(6):
        discord.fail(401)
        local.cli("beacon", "comment", ref, "-m", f"Note {number}", "--yes", **webhook)
    racing = [local.start("beacon", "resume", **webhook) for _ in range(3)]
    assert [finish(process).code for process in racing] == [0, 0, 0]
    assert [m.embed["description"] for m in discord.messages] == [f"Note {n}" for n in range(6)]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_process_that_is_stopped_in_a_delivery(local, discord, stop):
    webhook = {"MELANGE_DISCORD_WEBHOOK": discord.url}
    discord.fail("hang", saved=True)
    process = local.start("beacon", "accept", local.send().id, "--yes", **webhook)
    while not discord.messages and process.poll() is None:
        real_time.sleep(0.02)
    os.kill(process.pid, stop)
    assert ("was interrupted" in finish(process).err) == (stop == signal.SIGINT)
    notes = local.cli("beacon", "resume", "--json", **webhook).json["notifications"]
    assert ([note["state"] for note in notes], discord.requests) == (["unknown"], 1)


def test_a_notifier_that_hangs_once_hears_a_watchers_later_events(local):
    released, troubles = threading.Event(), []
    client = local.open("beacon", [pager := Pager(released.wait)], MELANGE_PLUGIN_TIMEOUT="1")
    list(client.watch(once=True))
    local.send("One"), local.send("Two")
    list(client.watch(once=True, notify=True, trouble=troubles.append))
    released.set()
    assert (pager.heard, troubles) == ([1, 2], ["Plugin pager gave no answer in 1 s"])


def test_an_update_that_is_told_again_reaches_no_notifier_twice(local):
    client = local.open("beacon", [pager := Pager(interrupt)])
    list(client.watch(once=True))
    local.send()
    with pytest.raises(KeyboardInterrupt):
        list(client.watch(once=True, notify=True))
    assert (len(list(client.watch(once=True, notify=True))), pager.heard) == (1, [1])


def test_a_digest_notifier_gets_a_whole_plan_and_no_single_events(graphql):
    class Digest(Recorder):
        @hookimpl
        def melange_notify_many(self, events):
            calls.append(len(events))
            return Delivery("sent", "Digest")

    calls = []
    for number in range(26):
        graphql.seed(f"Thread {number}")
    client = graphql.open("beacon", [digest := Digest()])
    receipt = client.apply(client.accept(client.inbox()), approve=approve_all)
    assert (calls, digest.events, states(receipt.notifications)) == ([26], [], ["sent"] * 26)


class Rooms:
    """Its channels are named by their places, as Apprise's are."""

    def __init__(self, *addresses, down=()):
        self.addresses, self.down, self.heard = addresses, down, []

    @hookimpl
    def melange_channels(self):
        return [Channel(name=f"room {n}", address=a) for n, a in enumerate(self.addresses, 1)]

    @hookimpl
    def melange_notify(self, channel):
        if channel.address in self.down:
            return Retry("Down")
        self.heard.append(channel.address)
        return Delivery("sent", channel.name)


@pytest.mark.parametrize(
    ("later", "heard"), [(["b"], []), (["a", "b"], ["a"]), (["b", "a"], ["a"]), (["c", "b"], ["c"])]
)
def test_what_waits_goes_to_its_address_or_its_correction_and_nowhere_twice(graphql, later, heard):
    first, then = Rooms("a", "b", down=["a"]), Rooms(*later)
    accept(graphql, 1, first)[1]()
    graphql.open("beacon", plugins=[then]).deliver()
    assert (first.heard, then.heard) == (["b"], heard)


def test_addresses_that_differ_only_in_their_login_each_hear_once(graphql):
    kim, lee = "push://kim@app", "push://lee@app"
    rooms = Rooms(kim, lee, kim)
    accept(graphql, 1, rooms)[1]()
    assert rooms.heard == [kim, lee]


@pytest.mark.parametrize(
    ("answers", "told"),
    [
        ([Retry("Busy", 45), Retry("Down")], "Paged"),
        ([Retry("Down")] * 3, "acme/atlas#1 for pager (sent) is lost"),
    ],
)
def test_a_workflow_retries_within_its_run_and_names_what_was_lost(graphql, time, answers, told):
    graphql.seed()
    client = graphql.open("atlas", [Pager(*answers)])
    repository = {"full_name": "acme/atlas"}
    payload = {"action": "opened", "issue": {"number": 1}, "repository": repository}
    (note,) = client.handle_event("issues", payload).notifications
    assert (told in note.message, client.undelivered()) == (True, [])


def test_a_damaged_row_is_reported_and_the_journal_keeps_its_released_version(local):
    client, apply = accept(local, 2, Pager(Retry("Down")))
    apply()
    with closing(sqlite3.connect(client.state_folder / "state.sqlite3")) as db, db:
        db.execute("UPDATE outbox SET event = '[1]' WHERE thread = 'acme/atlas#1'")
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    assert states(client.deliver()) == ["failed", "sent"]
