"""The private store."""

import stat

import pytest

from melange.store.threads import Store
from tests.protocol.samples import ago, identity, issue, said


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "cache", identity(), "github.com")


def titles(store):
    with store.open() as stored:
        return [thread.title for thread in stored.summaries()]


def test_an_issue_comes_back_whole_by_a_name_in_any_case(store):
    kept = issue("to:beacon", body="### Evidence\n\nlogs", comments=(said("mira", "Any news?"),))
    with store.open() as stored:
        stored.put([kept], ago(minutes=1))
    with store.open() as stored:
        (detail,) = stored.details([issue(repo="ACME/Atlas").ref, issue(number=7).ref]).values()
    assert (detail.issue, detail.evidence, detail.reply_waiting) == (kept, "logs", True)


def test_a_slow_reader_cannot_put_back_an_older_state(store):
    for title, updated, read in (("first", 9, 8), ("newest", 5, 2), ("old", 9, 1), ("slow", 5, 3)):
        with store.open() as stored:
            stored.put([issue(title=title, updated_at=ago(minutes=updated))], ago(minutes=read))
    assert titles(store) == ["newest"]


def test_a_listing_proves_absent_only_what_was_read_before_it(store):
    with store.open() as stored:
        stored.put([issue(number=1), issue(number=2)], ago(minutes=9))
        stored.put([issue(number=3)], ago(minutes=1))
        assert stored.absent("acme/atlas", {1}, ago(minutes=5)) == [issue(number=2).ref]


def test_each_construct_and_forge_has_its_own_store_for_its_owners_eyes(store, tmp_path):
    with store.open() as stored:
        stored.put([issue()], ago(minutes=1))
    assert titles(Store(tmp_path / "cache", identity(), "github.com")) == ["Export stops early"]
    assert titles(Store(tmp_path / "cache", identity("atlas"), "github.com")) == []
    assert titles(Store(tmp_path / "cache", identity(), "git.example.org")) == []
    assert stat.S_IMODE((tmp_path / "cache").stat().st_mode) == 0o700


def test_a_damaged_store_is_rebuilt(local):
    local.send()
    local.open("beacon").inbox()
    (path,) = (local.root / "home/cache").glob("beacon-*.sqlite3")
    path.write_bytes(b"not a database" * 100)
    assert [thread.experience for thread in local.open("beacon").inbox()] == ["Export stops early"]


def test_the_feed_gives_what_changed_and_everything_once_the_store_is_rebuilt(store, tmp_path):
    def put(store, position, *issues):
        with store.open() as stored:
            stored.put(issues, ago(minutes=1))
            refs, position = stored.changes(position)
        return sorted(ref.number for ref in refs), position

    one, two, edited = issue(number=1), issue(number=2), issue(number=2, title="Edited")
    numbers, position = put(store, None, one, two)
    assert numbers == [1, 2]
    numbers, position = put(store, position, one, edited)
    assert numbers == [2]
    assert put(store, position)[0] == []
    rebuilt = Store(tmp_path / "other", identity(), "github.com")
    assert put(rebuilt, position, one, edited)[0] == [1, 2]
