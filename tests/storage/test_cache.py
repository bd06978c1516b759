"""`threads.json`: what is written, when, and where it must not be."""

import json
import shutil
import subprocess

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from melange.protocol import IMPACTS, INTENTS, Thread
from melange.protocol.labels import STATUSES
from melange.store.summaries import read_summary, summary_json
from tests.protocol.samples import NOW, construct_names, refs, times
from tests.sweep import examples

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


@examples(15, 40)
@given(threads)
def test_a_summary_is_stored_whole(saved):
    assert read_summary(json.loads(json.dumps(summary_json(saved))), "atlas", NOW) == saved


@pytest.mark.parametrize("content", ["{", '{"$schema": "threads-v1", "threads": []}'])
def test_it_is_never_read_and_is_put_right(local, content):
    local.send()
    path = local.cache_file("beacon")
    local.open("beacon").threads()
    path.write_text(content)
    assert [found.number for found in local.open("beacon").threads()] == [1]
    assert len(json.loads(path.read_bytes())["threads"]) == 1


def test_it_is_written_only_when_something_changed(local):
    sent, beacon, path = local.send(), local.open("beacon"), local.cache_file("beacon")
    beacon.threads()
    before = path.stat().st_mtime_ns
    beacon.inbox(), beacon.threads(sync=True), beacon.show(sent)
    assert path.stat().st_mtime_ns == before
    local.do("beacon", "accept", sent)
    assert json.loads(path.read_bytes())["threads"][0]["status"] == "accepted"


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


def test_the_folder_ignores_itself_and_holds_no_body(local):
    local.send(evidence="private log")
    local.open("beacon").inbox()
    files = {path.name: path.read_text() for path in local.cache_file("beacon").parent.iterdir()}
    assert files.keys() == {".gitignore", "threads.json"}
    assert files[".gitignore"] == "*\n"
    assert "private log" not in files["threads.json"]


def test_a_link_in_a_clone_cannot_send_the_cache_elsewhere(local):
    local.send()
    (local.root / "elsewhere").mkdir()
    (local.root / "beacon/grimoires").symlink_to(local.root / "elsewhere")
    assert "leads outside the project" in local.cli("beacon", "inbox").err
    assert not list((local.root / "elsewhere").iterdir())
