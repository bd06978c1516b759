"""Each job, done both ways in turn and checked, and its target."""

import json
import sys
from typing import NamedTuple

from . import recipe
from .scene import INBOX, Run, Scene

_IMPORTS = [sys.executable, "-c", "import attrs, cattrs, click, pluggy, yaml"]


class Row(NamedTuple):
    work: str
    #: The recipe's run, or that of `_IMPORTS`.
    baseline: Run | None
    melange: Run
    target: str
    holds: bool


def inbox():
    def by_recipe():
        run = scene.time(*recipe.inbox(scene.inbox))
        assert len(json.loads(run.outputs[0])) == INBOX
        return run

    def by_melange():
        run = scene.melange("inbox", "--all", "--json")
        threads = json.loads(run.outputs[0])["threads"]
        assert [bool(t["experience"] and t["conversation"]) for t in threads] == [True] * INBOX
        return run

    with Scene(1000) as scene:
        scene.melange("threads")
        plain, ours = _medians(7, by_recipe, by_melange)
    holds = ours.requests <= 2 and ours.seconds * 10 <= plain.seconds
    yield Row("Inbox of 20, after a first sync", plain, ours, "2 requests, 10 times faster", holds)


def accept():
    def checked(accept_all):
        scene.forget()
        run = accept_all()
        for issue in scene.inbox:
            assert {"status:open", "status:accepted"} & {*issue.label_names} == {"status:accepted"}
            assert issue.comment_texts[2:] == ["**Accepted.**"]
            issue.comment_list.pop()
            issue.remove_labels("status:accepted")
            issue.add_labels("status:open")
        return run

    with Scene(1000) as scene:
        urls = [issue.url for issue in scene.inbox]
        plain, ours = _medians(
            3,
            lambda: checked(lambda: scene.time(*recipe.accept(scene.inbox))),
            lambda: checked(lambda: scene.melange("accept", *urls, "--yes")),
        )
    holds = ours.requests <= 10 and ours.seconds * 2 <= plain.seconds
    yield Row("Accept 20, no cache", plain, ours, "10 requests, twice as fast", holds)


def send():
    def checked(send_one):
        scene.forget()
        before = set(outbox)
        run = send_one()
        assert [len(outbox[number].label_names) for number in outbox.keys() - before] == [6]
        return run

    with Scene(1000) as scene:
        outbox, title = scene.hub.repos["acme/beacon"].issue_map, "Export stops early"
        plain, ours = _medians(
            5,
            lambda: checked(lambda: scene.time(*recipe.send(title))),
            lambda: checked(
                lambda: scene.melange("send", "atlas", title, "--impact=important", "--yes")
            ),
        )
    holds = ours.requests <= 2 and ours.seconds <= 1.5 * plain.seconds
    yield Row("Send, no cache", plain, ours, "2 requests, 1.5 times as long", holds)


def sync():
    def by_recipe():
        run = scene.time(*recipe.dashboard())
        assert run.outputs[0].count('"number"') == 1000
        return run

    with Scene(1000) as scene:
        plain, ours = _medians(7, by_recipe, lambda: _first_sync(scene, 1000))
    holds = ours.requests <= 12 and ours.seconds <= 1.5 * plain.seconds
    yield Row("First sync of 1,000", plain, ours, "12 requests, 1.5 times as long", holds)


def dashboard():
    for size, factor in ((200, 1.6), (10_000, 3.5)):
        with Scene(size) as scene:
            first = _first_sync(scene, size)
            plain, ours = _medians(15, lambda: scene.time(_IMPORTS), lambda: _dashboard(scene))
        holds = ours.requests == 0 and ours.seconds <= factor * plain.seconds
        target = f"no request, {factor} times the imports"
        yield Row(f"Dashboard of {size:,}, cached", plain, ours, target, holds)
    yield Row("First sync of 10,000", None, first, "complete, under 250 MB", first.megabytes < 250)


def brief():
    def briefed():
        run = scene.melange("brief")
        assert "Threads to triage" in run.outputs[0]
        return run

    def after_a_change():
        (scene.root / "beacon/.loa.config.yaml").touch()
        return briefed()

    with Scene(10_000) as scene:
        _first_sync(scene, 10_000)
        plain, anew, ours = _medians(15, lambda: scene.time(_IMPORTS), after_a_change, briefed)
    rows = ("Brief beside 10,000", ours, 1.5), ("The first brief after a change", anew, 1.7)
    for work, run, factor in rows:
        holds = run.requests == 0 and run.seconds <= factor * plain.seconds
        yield Row(work, plain, run, f"no request, {factor} times the imports", holds)


def _dashboard(scene):
    run = scene.melange("threads")
    assert "NEEDS TRIAGE" in run.outputs[0]
    return run


def _first_sync(scene, size):
    scene.forget()
    run = _dashboard(scene)
    assert len({thread["id"] for thread in scene.cached()}) == size
    return run


def _medians(rounds, *ways):
    """The median run of each way. They take turns, so that a busy spell slows both."""
    runs = zip(*([way() for way in ways] for _ in range(rounds)), strict=True)
    return [
        sorted(each)[rounds // 2]._replace(
            requests=max(run.requests for run in each), megabytes=max(run.megabytes for run in each)
        )
        for each in runs
    ]
