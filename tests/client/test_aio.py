"""`AsyncMelange`: the same calls, a free event loop, and cancelling."""

import asyncio
import inspect
import threading
from contextlib import aclosing

import pytest

from melange import ConfigError, Melange, NotApproved, NotFound, approve_all
from melange.aio import AsyncMelange
from melange.drafting import Job

PATIENCE = 60
NAMES = [name for name in vars(Melange) if not name.startswith("_")]


class Gate:
    """Holds up one call of a transport's method, as a slow forge would."""

    def __init__(self, client, method, *, after=0):
        self.reached, self.open, self.calls = threading.Event(), threading.Event(), 0
        real = getattr(client.transport, method)

        def held(*arguments, **options):
            self.calls += 1
            if self.calls == after + 1:
                self.reached.set()
                assert self.open.wait(PATIENCE)
            return real(*arguments, **options)

        setattr(client.transport, method, held)


async def reached(event):
    assert await asyncio.to_thread(event.wait, PATIENCE)


async def cancel(task):
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def threads_end():
    for thread in threading.enumerate():
        if thread.name == "melange":
            await asyncio.to_thread(thread.join, 10)
            assert not thread.is_alive()


async def told(client):
    return [update.event.thread.title async for update in client.watch(once=True)]


def parameters(function):
    listed = inspect.signature(function).parameters.values()
    return [(each.name, each.kind, each.default) for each in listed]


@pytest.mark.parametrize("name", NAMES)
def test_it_offers_whatever_the_client_does(name):
    assert hasattr(AsyncMelange, name), f"Add to aio.py: {name} = _awaited(Melange.{name})"
    ours, theirs = getattr(AsyncMelange, name), getattr(Melange, name)
    assert ours.__doc__
    if not isinstance(theirs, property):
        assert parameters(ours) == parameters(theirs)
        assert inspect.iscoroutinefunction(ours) == (
            name not in ("open", "watch", "poll", "export")
        )
        listed = inspect.signature(theirs).parameters.values()
        functions = [each for each in listed if "Callable" in str(each.annotation)]
        assert all(each.kind is each.KEYWORD_ONLY for each in functions), "See `_calling`."


async def test_a_wait_awaits_the_pause_that_it_is_given(local):
    local.send()

    async def answer(seconds):
        await asyncio.to_thread(local.do, "beacon", "comment", "atlas#1", "Which rows?")

    async with AsyncMelange(local.open("atlas")) as atlas:
        waited = await atlas.wait("atlas#1", sleep=answer, timeout=5)
    assert [reply.text for reply in waited.answer] == ["Which rows?"]


async def test_a_round_with_an_async_approver(local):
    heard = []

    async def approve(plan):
        heard.append([entry.state for entry in await atlas.log()])
        return True

    async def progress(now):
        heard.append(now.done)

    folder, environ = local.root / "atlas", local.environ("atlas")
    async with AsyncMelange.open(folder, environ=environ) as atlas:
        plan = await atlas.send("beacon", "Totals drift", impact="important")
        receipt = await atlas.apply(plan, approve=approve, progress=progress)
        ref = receipt.results[0].ref
        local.do("beacon", "comment", ref, "Which?")
        assert [reply.text for reply in (await atlas.wait(ref)).answer] == ["Which?"]
    assert (heard[0], heard[-1]) == ([], 1)


async def test_opening_can_be_awaited_and_errors_are_the_library_s(local, tmp_path_factory):
    with pytest.raises(ConfigError):
        await AsyncMelange.open(tmp_path_factory.mktemp("empty"), environ=local.environ("atlas"))
    atlas = await AsyncMelange.open(local.root / "atlas", environ=local.environ("atlas"))
    assert atlas.identity.name == "atlas"
    with pytest.raises(NotFound):
        await atlas.thread("atlas#9")
    assert await AsyncMelange.doctor(local.root / "atlas", environ=local.environ("atlas"))
    drafted = await atlas.draft(
        Job.send("Totals drift", to="beacon", impact="important"), drafter="template"
    )
    assert drafted.drafter == "template"
    await atlas.close()


async def test_an_async_no_is_a_no(local):
    async def refuse(plan):
        return False

    atlas = AsyncMelange(local.open("atlas"))
    plan = await atlas.send("beacon", "Totals drift", impact="important")
    for approve in (refuse, lambda plan: refuse(plan)):  # noqa: PLW0108
        with pytest.raises(NotApproved):
            await atlas.apply(plan, approve=approve)
    assert not await atlas.everything()


@pytest.mark.parametrize("kind", ["async", "blocking"])
async def test_cancelling_while_the_approver_thinks_writes_nothing(local, kind):
    asked, answer = threading.Event(), threading.Event()

    def blocking(plan):
        asked.set()
        return answer.wait(PATIENCE)

    async def waiting(plan):
        return await asyncio.to_thread(blocking, plan)

    atlas = AsyncMelange(local.open("atlas"))
    plan = await atlas.send("beacon", "Totals drift", impact="important")
    task = asyncio.create_task(atlas.apply(plan, approve=waiting if kind == "async" else blocking))
    await reached(asked)
    await cancel(task)
    answer.set()
    await threads_end()
    assert await atlas.log() == []


@pytest.mark.parametrize(("method", "after"), [("look_with", 0), ("write", 0), ("write", 1)])
async def test_a_cancelled_apply_stops_and_is_resumed_exactly_once(graphql, method, after):
    issues = [graphql.seed(f"Thread {number}") for number in range(30)]
    beacon = AsyncMelange(graphql.open("beacon"))
    plan = await beacon.comment(await beacon.inbox(), "Soon.")
    gate = Gate(beacon, method, after=after)
    task = asyncio.create_task(beacon.apply(plan, approve=approve_all))
    await reached(gate.reached)
    asyncio.get_running_loop().call_later(0.05, gate.open.set)
    await cancel(task)

    written = sum(len(issue.comment_list) for issue in issues)
    await threads_end()
    assert sum(len(issue.comment_list) for issue in issues) == written < 30
    assert gate.calls == after + 1
    assert bool(written) == (method == "write")
    (entry,) = await beacon.unfinished()
    assert (await beacon.resume(entry.plan.id)).ok
    assert [len(issue.comment_list) for issue in issues] == [1] * 30


async def test_a_cancelled_wait_does_not_wait_for_the_forge_and_asks_no_more(local):
    ref, atlas = local.send().id, AsyncMelange(local.open("atlas"))
    gate = Gate(atlas, "look")
    task = asyncio.create_task(atlas.wait(ref))
    await reached(gate.reached)
    await cancel(task)
    await atlas.close()
    gate.open.set()
    await threads_end()
    assert gate.calls == 1


@pytest.mark.parametrize("during", ["a look", "a pause", "an update"])
async def test_a_cancelled_watch_frees_its_name_and_drops_nothing(local, during):
    beacon, there = AsyncMelange(local.open("beacon")), threading.Event()
    assert await told(beacon) == []
    local.send("First")
    gate = Gate(beacon, "scan", after=0 if during == "a look" else 99)

    async def follow():
        async for _ in beacon.watch(interval=3600):
            there.set()
            if during == "an update":
                await asyncio.Event().wait()

    task = asyncio.create_task(follow())
    await reached(gate.reached if during == "a look" else there)
    await cancel(task)
    local.send("Second")
    try:
        assert await told(beacon) == ["First"] * (during != "a pause") + ["Second"]
    finally:
        gate.open.set()
    await threads_end()


async def test_closing_a_watch_or_its_client_frees_the_name(local):
    first, second = (AsyncMelange(local.open("beacon")) for _ in range(2))
    await told(first)
    local.send("First")
    async with aclosing(first.watch()) as updates:
        await anext(updates)
    async with first:
        kept = first.watch()
        await anext(kept)
    assert await told(second) == ["First"]


async def test_closing_the_client_ends_a_watch_that_another_task_waits_on(local):
    beacon, there = AsyncMelange(local.open("beacon")), threading.Event()
    await told(beacon)
    local.send("First")

    async def follow():
        async for _ in beacon.watch(interval=3600):
            there.set()

    task = asyncio.create_task(follow())
    await reached(there)
    await beacon.close()
    await asyncio.wait_for(task, PATIENCE)
    await threads_end()
    local.send("Second")
    assert (await told(AsyncMelange(local.open("beacon"))))[-1] == "Second"


async def test_a_path_may_start_at_the_users_home(local, monkeypatch):
    monkeypatch.setenv("HOME", str(local.root))
    async with AsyncMelange.open("~/atlas", environ=local.environ("atlas")) as atlas:
        assert atlas.identity.name == "atlas"
