"""`threads.json`: what is written, what older tools wrote, and what is thrown away."""

import json
import shutil
import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from melange.protocol import IMPACTS, INTENTS, Ref, Thread
from melange.protocol.board import select_board
from melange.protocol.inbox import Filter
from melange.protocol.labels import STATUSES
from melange.store.export import Export, Synced
from melange.store.summaries import read_summary, summary_json
from tests.protocol.samples import NOW, ago, construct_names, identity, refs, thread, times

MINIMAL = {
    "id": "acme/atlas#42",
    "repo": "acme/atlas",
    "number": 42,
    "title": "Export stops early",
    "from": "mira@atlas",
    "to": "beacon",
    "impact": "important",
    "intent": "request",
    "status": "accepted",
    "created_at": "2026-01-22T10:00:00Z",
    "updated_at": "2026-01-22T11:00:00Z",
    "accepted_at": "2026-01-22T11:00:00Z",
    "resolution_pr": "acme/beacon#7",
    "blocked": True,
    "direction": "sent",
    "comments": 3,
}
FILE = {
    "$schema": "threads-v1",
    "last_sync": "2026-01-23T12:00:00Z",
    "construct": "atlas",
    "threads": [MINIMAL],
    "blocked": [
        {"id": "acme/atlas#42", "blocked_at": "2026-01-22T10:30:00Z", "waiting_on": "beacon"}
    ],
}

any_text = st.text(st.characters(exclude_categories=()), max_size=12)
threads = st.builds(
    Thread,
    ref=refs,
    url=st.text(min_size=1, max_size=5),
    title=any_text,
    from_=any_text,
    sender=st.sampled_from([None, "atlas", "beacon"]),
    to=st.none() | construct_names,
    impact=st.sampled_from([None, *IMPACTS]),
    intent=st.sampled_from(INTENTS),
    status=st.sampled_from(STATUSES),
    **dict.fromkeys(["created_at", "updated_at"], times),
    **dict.fromkeys(["accepted_at", "resolved_at", "blocked_at"], st.none() | times),
    resolution_pr=st.none() | refs.map(str),
    comments=st.integers(0, 999),
    last_reply_by=st.sampled_from([None, "sender", "receiver", "other"]),
    outside=st.booleans(),
    deliverable=st.booleans(),
    text_hash=st.none() | st.just("0a1b"),
    warnings=st.lists(any_text, max_size=2).map(tuple),
    viewer=st.just("atlas"),
    as_of=st.just(NOW),
).map(lambda each: each if each.active else evolve(each, blocked_at=None))


def cache_in(folder):
    return Export(Path(folder), identity("atlas"), "github.com")


@pytest.fixture
def cache(tmp_path):
    return cache_in(tmp_path)


def load(cache, content):
    cache.path.parent.mkdir(parents=True, exist_ok=True)
    cache.path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return cache.load(NOW)


def save(cache, threads, synced):
    cache.save((json.dumps(summary_json(each)).encode() for each in threads), threads, synced)


def only_thread(cache, **changes):
    (found,), _ = load(cache, FILE | {"blocked": [], "threads": [MINIMAL | changes]})
    return found


@settings(max_examples=40)
@given(st.lists(threads, max_size=3, unique_by=lambda t: t.ref), st.none() | times, any_text)
def test_what_is_saved_loads_the_same(saved, synced_at, warning):
    with tempfile.TemporaryDirectory() as folder:
        save(cache_in(folder), saved, Synced(synced_at, (warning,)))
        assert cache_in(folder).load(NOW) == (saved, (synced_at, (warning,)))


def test_a_file_with_only_the_protocols_keys_opens_and_is_written_back_with_them(cache):
    save(cache, *load(cache, FILE))
    written = json.loads(cache.path.read_bytes())
    written["threads"] = [{key: entry[key] for key in MINIMAL} for entry in written["threads"]]
    assert {key: written[key] for key in FILE} == FILE


def test_older_spellings_are_understood(cache):
    waiting = only_thread(cache, status="blocked", blocked=False)
    assert (waiting.status, waiting.category) == ("open", "blocked")
    assert only_thread(cache, **{"from": "mira"}).direction == "sent"
    assert only_thread(cache, impact="unknown", intent=None).impact is None
    assert only_thread(cache, created_at="2026-03-10T14:00:00.000+02:00").age == timedelta(0)
    assert load(cache, FILE | {"last_sync": None, "construct": None, "threads": []}) == (
        [],
        (None, ()),
    )
    assert load(cache, b"\xef\xbb\xbf" + json.dumps(FILE).encode()) == load(cache, FILE)


def test_the_second_schema_opens(cache):
    times = {"resolved_at": "2026-03-09T12:00:00Z", "verified_at": None}
    entry = MINIMAL | times | {"status": "resolved", "resolution_pr": 7, "pending_review": True}
    content = FILE | {"$schema": "threads-v2", "threads": [entry], "pending_review": []}
    (found,), _ = load(cache, content)
    assert (found.resolution_pr, found.resolved_at) == ("acme/atlas#7", ago(days=1))
    assert not found.blocked


UNUSABLE = {
    "empty": b"",
    "cut short": json.dumps(FILE).encode()[:-40],
    "binary": bytes(range(256)),
    "nested": b"[" * 100_000,
    "a list": [],
    "a later schema": FILE | {"$schema": "threads-v3"},
    "another construct": FILE | {"construct": "beacon"},
    "another organisation": FILE | {"org": "north-star"},
    "another organisation's threads": FILE | {"threads": [MINIMAL | {"repo": "north-star/a"}]},
    "another forge": FILE | {"forge": "git.example.org"},
    "no repository": FILE | {"org": "acme", "threads": [MINIMAL | {"repo": "atlas"}]},
    "an unknown status": FILE | {"threads": [MINIMAL | {"status": "pondering"}]},
}


@pytest.mark.parametrize("content", UNUSABLE.values(), ids=UNUSABLE)
def test_a_corrupt_or_foreign_file_is_no_cache(cache, content):
    assert load(cache, content) is None


def test_no_odd_value_gets_past_loading_to_break_a_reader(cache):
    entry = summary_json(read_summary(MINIMAL, "atlas", NOW))
    odd = [None, True, -1, float("inf"), "", "x", "0001-01-01T00:00:00+09:00", [], [[]], {"a": 1}]
    loaded = [load(cache, FILE | {"threads": [entry | {k: v}]}) for k in entry for v in odd]
    opened = [cached[0] for cached in loaded if cached]
    assert 0 < len(opened) < len(loaded)
    for (found,) in opened:
        assert select_board([found], Filter(frozenset(["beacon"]))) in ([found], [])
        assert {found} == {read_summary(json.loads(json.dumps(found.to_json())), "atlas", NOW)}


def test_it_is_read_only_when_the_store_has_nothing_and_trusted_only_if_recent(local, time):
    local.send()
    path = local.cache_file("beacon")
    local.open("beacon").threads()
    emptied = json.loads(path.read_bytes()) | {"threads": []}
    for minutes, listed in ((0, 0), (4, 0), (6, 1), (-1, 1)):
        shutil.rmtree(local.root / "home/cache")
        last_sync = (time.now() - timedelta(minutes=minutes)).isoformat()
        path.write_text(json.dumps(emptied | {"last_sync": last_sync}))
        assert len(local.open("beacon").threads()) == listed, minutes
    for content in "{", json.dumps(emptied):
        path.write_text(content)
        assert [found.ref for found in local.open("beacon").threads()] == [Ref("acme/atlas", 1)]
        assert len(json.loads(path.read_bytes())["threads"]) == 1


def test_it_is_written_only_when_something_changed(local):
    sent, beacon, path = local.send(), local.open("beacon"), local.cache_file("beacon")
    beacon.inbox()
    before = path.stat().st_mtime_ns
    beacon.inbox(), beacon.threads(sync=True), beacon.show(sent)
    assert path.stat().st_mtime_ns == before
    local.do("beacon", "accept", sent)
    assert json.loads(path.read_bytes())["threads"][0]["status"] == "accepted"


def test_a_link_to_a_device_or_a_huge_file_is_not_read(cache):
    cache.path.parent.mkdir(parents=True)
    cache.path.symlink_to("/dev/zero")
    assert cache.load(NOW) is None
    cache.path.unlink()
    with cache.path.open("wb") as file:
        file.truncate(2**36)
    assert cache.load(NOW) is None


@pytest.mark.parametrize(
    "how",
    [
        "init",
        "update-index --index-version 4",
        "update-index --split-index",
        "update-index --skip-worktree beacon/grimoires/loa/melange/threads.json",
        "init --separate-git-dir elsewhere",
    ],
)
def test_it_is_not_written_while_git_tracks_it(local, how):
    def git(line):
        environ = {"HOME": str(local.root), "GIT_CONFIG_NOSYSTEM": "1"}
        command = [shutil.which("git"), *line.split()]
        subprocess.run(command, cwd=local.root, env=environ, check=True, capture_output=True)

    local.open("beacon").inbox()
    path = local.cache_file("beacon")
    before = path.read_bytes()
    lookalike = local.root / "atlas" / path.relative_to(local.root)
    lookalike.parent.mkdir(parents=True)
    lookalike.touch()
    for line in "init", "add --force atlas beacon", how:
        git(line)
    local.send()

    ran = local.cli("beacon", "inbox")

    assert (ran.code, "Export stops early" in ran.out, path.read_bytes()) == (0, True, before)
    assert "git rm --cached grimoires/loa/melange/threads.json" in ran.err
    git(f"update-index --no-split-index --force-remove {path.relative_to(local.root)}")
    assert "git rm" not in local.cli("beacon", "inbox").err
    assert b"Export stops early" in path.read_bytes()


def test_the_folder_ignores_itself_and_holds_no_body(cache):
    save(cache, [thread(body="### Evidence\n\nprivate log")], Synced(NOW))
    files = {path.name: path.read_text() for path in cache.path.parent.iterdir()}
    assert files.keys() == {".gitignore", "threads.json"}
    assert files[".gitignore"] == "*\n"
    assert "private log" not in files["threads.json"]


def test_a_link_in_a_clone_cannot_send_the_cache_elsewhere(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "project/grimoires").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(PermissionError):
        save(cache_in(tmp_path / "project"), [], Synced(NOW))
    assert not list((tmp_path / "elsewhere").iterdir())
