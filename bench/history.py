"""What a long history costs: everyday commands beside many finished threads, and beside few."""

import json
from contextlib import ExitStack
from datetime import timedelta
from typing import NamedTuple

from melange import approve_all
from melange.testing import Clock
from tests.standin.price import price

from .scene import INBOX, Scene

FEW, MANY, MOST = 500, 10_000, 50_000
_ROUNDS = 3
_RARE_WORD = "zeppelin"


class Finding(NamedTuple):
    work: str
    result: str
    target: str
    holds: bool


def history():
    with ExitStack() as stack:
        few, many = (stack.enter_context(_scene(size)) for size in (FEW, MANY))
        yield from _compared(few, many, f"{MANY:,}", most_for_a_write=1.5)
        yield _first_inbox_of_the_morning(many)
        yield _inbox_with_no_store(few, many)


def long_history():
    with ExitStack() as stack:
        few, most = (stack.enter_context(_scene(size)) for size in (FEW, MOST))
        sync = most.first_sync
        result = f"{sync.megabytes:.0f} MB, {sync.cpu_seconds:.0f} s of CPU"
        yield Finding(f"First sync of {MOST:,}", result, "under 150 MB", sync.megabytes < 150)
        yield from _compared(few, most, f"{MOST:,}", most_for_a_write=2)


def catching_up():
    def seconds_for_each(size):
        with Scene(size, waiting=size, latency=0) as scene:
            scene.melange("watch", "--once")
            idle = scene.melange("watch", "--once")
            beacon = scene.open("beacon", MELANGE_TRANSPORT="graphql")
            beacon.apply(beacon.accept(beacon.inbox(all=True)), approve=approve_all)
            run = scene.melange("watch", "--once", "--json")
        kinds = [json.loads(line)["kind"] for line in run.outputs[0].splitlines()]
        assert kinds == ["accepted"] * size
        return (run.cpu_seconds - idle.cpu_seconds) / size

    small, large = seconds_for_each(100), seconds_for_each(400)
    result = f"{small * 1000:.1f} ms a thread of 100, {large * 1000:.1f} ms of 400"
    # Quadratic time would give four times.
    yield Finding("`watch` catching up on a bulk accept", result, "linear", large < 2 * small)


def measuring():
    def costs(size):
        with Scene(size, waiting=size, latency=0) as scene:
            scene.melange("threads")
            report = scene.melange("report", "--since=100w", "--json")
            export = scene.melange("export")
        assert json.loads(report.outputs[0])["total"]["open"] == size
        assert export.outputs[0].count("\n") == size
        return report, export

    for name, small, large in zip(("report", "export"), costs(1000), costs(4000), strict=True):
        result = f"{small.cpu_seconds:.1f} s for 1,000 threads, {large.cpu_seconds:.1f} s for 4,000"
        # Quadratic time would give sixteen times.
        yield Finding(f"`{name}`", result, "linear", large.cpu_seconds < 6 * small.cpu_seconds)


def repositories():
    with Scene(0, waiting=0, latency=0) as scene:
        yesterday = scene.hub.now() - timedelta(days=1)
        for number in range(len(scene.hub.repos), 1000):
            scene.hub.add_repo(f"acme/service-{number}")
        for repo in scene.hub.repos:
            scene.seed(repo=repo, at=yesterday)
        beacon = scene.open("beacon", MELANGE_TRANSPORT="graphql")
        beacon.inbox()
        scene.hub.requests.clear()
        assert len(beacon.inbox()) == 1000
        points = sum(price(seen.query).points for seen in scene.hub.requests)
        result = f"{points} points, {len(scene.hub.requests)} requests"
    work = "An unchanged inbox, with threads in 1,000 repositories"
    yield Finding(work, result, "45 points", points <= 45)


def _scene(finished):
    scene = Scene(finished + INBOX, finished=True, latency=0)
    scene.oldest = scene.hub.issue("acme/atlas#1")
    scene.oldest.title += f" {_RARE_WORD}"
    scene.first_sync = scene.melange("threads")
    assert len(scene.cached()) == finished + INBOX
    scene.melange("watch", "--once")
    return scene


def _compared(few, many, size, *, most_for_a_write):
    for jobs, most in (_READS, 1.3), (_WRITES, most_for_a_write):
        for name, job in jobs.items():
            # They take turns, and noise only ever adds time.
            rounds = [[job(scene).cpu_seconds for scene in (few, many)] for _ in range(_ROUNDS)]
            small, large = map(min, zip(*rounds, strict=True))
            result = f"{large:.2f} s against {small:.2f} s: {large / small:.2f} times"
            yield Finding(f"{name} beside {size}", result, f"{most} times", large <= most * small)


def _first_inbox_of_the_morning(scene):
    beacon = scene.open("beacon")
    before = len(beacon.everything(max_age=timedelta(0)))
    scene.oldest.delete()
    scene.hub.requests.clear()
    with Clock() as clock:
        clock.advance(hours=14)
        assert len(beacon.inbox(all=True)) == len(scene.inbox)
    requests, noticed = len(scene.hub.requests), len(scene.cached()) == before - 1
    result = f"{requests} requests, {'noticed' if noticed else 'missed'} a deletion"
    work = f"The morning's first `inbox` beside {MANY:,}"
    return Finding(work, result, "4 requests", requests <= 4 and noticed)


def _inbox_with_no_store(few, many):
    def cold(scene):
        scene.forget()
        return _read(scene, "inbox", "--all", threads=len(scene.inbox))

    rounds = [[cold(scene) for scene in (few, many)] for _ in range(_ROUNDS)]
    small, large = (min(run.cpu_seconds for run in runs) for runs in zip(*rounds, strict=True))
    requests = rounds[-1][-1].requests
    result, holds = f"{requests} requests, {large / small:.2f} times", large <= 1.5 * small
    work = f"A first `inbox` with no store, beside {MANY:,}"
    return Finding(work, result, "4 requests, 1.5 times", requests <= 4 and holds)


def _read(scene, *arguments, threads):
    run = scene.melange(*arguments, "--json")
    assert len(json.loads(run.outputs[0])["threads"]) == threads
    return run


def _show(scene):
    run = scene.melange("show", scene.inbox[0].url)
    assert scene.inbox[0].url in run.outputs[0]
    return run


def _watch(scene):
    run = scene.melange("watch", "--once", "--json")
    assert run.outputs == [""]
    return run


def _blockers(scene):
    blocked = sum("status:blocked" in issue.label_names for issue in scene.inbox)
    return _read(scene, "blockers", threads=blocked)


def _accept(scene):
    issue = next(issue for issue in scene.inbox if "status:open" in issue.label_names)
    run = scene.melange("accept", issue.url, "--yes", paced=False)
    assert "status:accepted" in issue.label_names
    scene.inbox.remove(issue)
    return run


def _send(scene):
    outbox = scene.hub.repos["acme/beacon"].issue_map
    before = len(outbox)
    run = scene.melange("send", "atlas", scene.text(60), "--impact=important", "--yes", paced=False)
    assert len(outbox) == before + 1
    return run


_READS = {
    "`inbox`": lambda scene: _read(scene, "inbox", "--all", threads=INBOX),
    "`threads`": lambda scene: _read(scene, "threads", threads=INBOX),
    "`show`": _show,
    "`search`": lambda scene: _read(scene, "search", _RARE_WORD, threads=1),
    "`blockers`": _blockers,
    "An idle `watch --once`": _watch,
}
_WRITES = {"`accept`": _accept, "`send`": _send}
