"""Files' versions on GitHub, and the stamp that tells of a new one."""

from datetime import timedelta

import pytest

from melange import Unavailable
from melange.transport import Selection
from tests.standin.faults import ALWAYS
from tests.standin.price import price

ATLAS, BEACON, FILE = "acme/atlas", "acme/beacon", "team.yaml"
PLACE = (ATLAS, FILE)
DAY = timedelta(days=1)


@pytest.fixture
def forge(graphql, time):
    return graphql.open("beacon").transport


@pytest.fixture
def files(hub):
    return hub.repos[ATLAS].files


def told(forge, known=()):
    return [(version.text, version.at) for version in forge.versions({PLACE: known})[PLACE]]


def test_a_version_starts_at_its_merge_and_never_before_the_last(forge, hub, files):
    now = hub.now().replace(microsecond=0)
    files.commit({FILE: "first"}, at=now - 9 * DAY)
    files.merge((now - 8 * DAY, {FILE: "draft"}), (now - 7 * DAY, {FILE: "agreed"}))
    files.commit({FILE: "backdated"}, at=now - 6 * DAY)
    files["other"] = "text"
    del files[FILE]
    files[FILE] = "\0binary"
    later = [(text, now) for text in ("agreed", "backdated", None, "\0")]
    assert told(forge) == [("first", now - 9 * DAY), *later]


def test_a_merge_into_another_branch_dates_nothing(forge, hub, files):
    then = hub.now().replace(microsecond=0) - DAY
    release = hub.repos[ATLAS].add_pull("Release", base="release").merge()
    upstream = hub.repos[BEACON].add_pull("From the fork").merge()
    files.commit({FILE: "one"}, then, [release, upstream, hub.repos[ATLAS].add_pull("Open")])
    assert told(forge) == [("one", then)]


def test_a_token_kept_from_pull_requests_gets_the_commits_dates(forge, hub, files):
    then = hub.now().replace(microsecond=0) - DAY
    files.merge((then, {FILE: "one"}))
    hub.repos[ATLAS].pulls_forbidden = True
    assert told(forge) == [("one", then)]


def test_many_files_take_one_request_and_hidden_ones_are_left_out(forge, hub):
    repos = [hub.add_repo(f"acme/team-{number}") for number in range(90)]
    for repo in repos:
        repo.files[FILE] = repo.nameWithOwner
    repos[0].contents_forbidden = repos[1].forbidden = True
    names = [ATLAS, "acme/gone", *(repo.nameWithOwner for repo in repos)]
    hub.requests.clear()
    found = forge.versions({(name, FILE): () for name in names})
    texts = {name: [each.text for each in versions] for (name, _), versions in found.items()}
    assert texts == {ATLAS: []} | {name: [name] for name in names[4:]}
    (seen,) = hub.requests
    assert price(seen.query, seen.variables).points <= 11


def test_a_long_history_is_paged_once(forge, hub, files):
    for number in range(230):
        files[FILE] = str(number)
    hub.requests.clear()
    known = forge.versions({PLACE: ()})[PLACE]
    assert ([each.text for each in known], len(hub.requests)) == (list(map(str, range(230))), 3)
    files[FILE] = "new"
    assert [text for text, _ in told(forge, known)] == [*map(str, range(230)), "new"]
    assert len(hub.requests) == 4


def test_a_forced_push_takes_known_versions_away(forge, files):
    files[FILE], files[FILE] = "one", "two"
    known = forge.versions({PLACE: ()})[PLACE]
    files.commits.pop()
    files[FILE] = "three"
    assert [text for text, _ in told(forge, known)] == ["one", "three"]


def test_a_heavy_history_is_read_in_smaller_pages_and_an_outage_raises(forge, hub, files):
    for number in range(40):
        files[FILE] = str(number)
    hub.fail(when=lambda seen: price(seen.query, seen.variables).nodes > 150, times=ALWAYS)
    assert [text for text, _ in told(forge)] == list(map(str, range(40)))
    hub.fail(times=ALWAYS)
    with pytest.raises(Unavailable):
        told(forge)


def test_stamps_cost_nothing_and_need_no_right_to_contents(forge, hub, files):
    def scan(*paths):
        hub.requests.clear()
        since = dict.fromkeys((ATLAS, BEACON, "stranger/roster"), hub.now() - DAY)
        pages = list(forge.scan(Selection("acme", "melange", since, files=paths)))
        assert not any(page.problem for page in pages)
        costs = [price(seen.query, seen.variables).points for seen in hub.requests]
        return {page.repo: page for page in pages}, costs

    roster = hub.add_repo("stranger/roster")
    hub.repos[BEACON].add_issue("Title", labels=["melange"])
    hub.repos[BEACON].contents_forbidden = True
    before, costs = scan(FILE)
    assert (costs, len(costs), len(before[BEACON].issues)) == (scan()[1], 1, 1)
    files["other"] = roster.files[FILE] = "text"
    after, _ = scan(FILE)
    changed = [name for name in before if before[name].files_stamp != after[name].files_stamp]
    assert changed == ["stranger/roster"]


def test_a_look_brings_versions_along_and_never_fails_for_them(forge, hub, files):
    def look():
        hub.requests.clear()
        seen = forge.look_with([ATLAS], (), files=[PLACE, (BEACON, FILE)])
        assert list(seen.repos) == [ATLAS]
        return seen.versions, len(hub.requests)

    files[FILE], files[FILE] = "one", "two"
    hub.repos[BEACON].contents_forbidden = True
    whole = forge.versions({PLACE: ()})
    assert look() == (whole, 1)
    for number in range(100):
        files[FILE] = str(number)
    assert look() == ({}, 1)
    hub.fail(when=lambda seen: "history" in seen.query, times=ALWAYS)
    assert look() == ({}, 2)
