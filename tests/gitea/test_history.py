"""Files' versions on the real server, and the stamp that tells of a new one."""

from datetime import UTC, datetime

import pytest

from melange.transport import Selection
from melange_gitea import history

BEACON, FILE = "acme/beacon", "team.yaml"
PLACE = (BEACON, FILE)


def day(number):
    return datetime(2020, 1, number, tzinfo=UTC)


def dated(number):
    return {"dates": dict.fromkeys(("author", "committer"), day(number).isoformat())}


def versions(gitea, known=()):
    return gitea.open("beacon").transport.versions({PLACE: known})[PLACE]


def told(versions):
    return [(version.text, version.at) for version in versions]


def test_a_commit_counts_from_its_date_and_never_before_the_last(gitea):
    assert versions(gitea) == []
    for number, text in (2, "one"), (1, "backdated"), (3, None), (4, "\0binary"):
        gitea.commit(BEACON, {FILE: text}, **dated(number))
    expected = [("one", day(2)), ("backdated", day(2)), (None, day(3)), ("\0", day(4))]
    assert told(versions(gitea)) == expected


@pytest.mark.parametrize("how", ["merge", "squash", "rebase", "rebase-merge", "fast-forward-only"])
def test_a_pull_request_counts_once_from_its_merge(gitea, how, monkeypatch):
    monkeypatch.setattr(history, "PAGE_SIZE", 2)
    gitea.commit(BEACON, {FILE: "first"}, **dated(1))
    known = versions(gitea)
    gitea.commit(BEACON, {FILE: "direct"}, **dated(2))
    gitea.commit(BEACON, {FILE: "draft"}, new_branch="change", **dated(3))
    gitea.commit(BEACON, {FILE: "agreed"}, branch="change", **dated(4))
    gitea.commit(BEACON, {"other": "text"}, branch="change", **dated(5))
    if how != "fast-forward-only":
        gitea.commit(BEACON, {"meanwhile": "text"}, **dated(6))
    ref = gitea.propose(BEACON, "change")
    gitea.merge(ref, how=how)
    gitea.call("DELETE", f"/repos/{BEACON}/branches/change")
    gitea.commit(BEACON, {"later": "text"})

    merged_at = datetime.fromisoformat(gitea.pull(ref)["merged_at"])
    expected = [("first", day(1)), ("direct", day(2)), ("agreed", merged_at)]
    assert told(versions(gitea)) == told(versions(gitea, known)) == expected


def test_a_file_changed_on_both_branches_has_the_merged_text(gitea):
    middle = "-\n" * 9
    gitea.commit(BEACON, {FILE: f"a\n{middle}b\n"}, **dated(1))
    gitea.commit(BEACON, {FILE: f"A\n{middle}b\n"}, new_branch="change", **dated(2))
    gitea.commit(BEACON, {FILE: f"a\n{middle}B\n"}, **dated(3))
    known = versions(gitea)
    gitea.merge(gitea.propose(BEACON, "change"))
    found = versions(gitea)
    assert [version.text.replace(middle, "").split() for version in found] == [
        ["a", "b"],
        ["a", "B"],
        ["A", "B"],
    ]
    assert versions(gitea, known) == found


def test_known_versions_are_not_fetched_again(gitea, relay):
    for number in 1, 2, 3:
        gitea.commit(BEACON, {FILE: str(number)}, **dated(number))
    known = versions(gitea)
    relay.requests.clear()
    assert (versions(gitea, known), len(relay.requests)) == (known, 1)
    new = gitea.commit(BEACON, {FILE: "4"}, **dated(4))
    assert told(versions(gitea, known)) == [(str(n), day(n)) for n in (1, 2, 3, 4)]
    assert all(new in path for _, path in relay.requests[2:])


def test_what_is_hidden_is_left_out_and_what_never_was_has_no_versions(gitea):
    gitea.add_repo("acme/secret", private=True)
    for repo in BEACON, "acme/secret":
        gitea.commit(repo, {"other": "text"})
    wanted = {(repo, FILE): () for repo in (BEACON, "acme/secret", "acme/gone")}
    forge = gitea.open("beacon", **gitea.signed_in("stranger")).transport
    assert forge.versions(wanted) == {PLACE: []}


def test_a_stamp_takes_no_request_and_needs_no_issues(gitea, relay):
    def scan(*files):
        relay.requests.clear()
        selection = Selection("acme", "melange", {BEACON: day(1)}, files=files)
        (page,) = gitea.open("beacon").transport.scan(selection)
        return page.files_stamp, len(relay.requests)

    gitea.call("PATCH", f"/repos/{BEACON}", {"has_issues": False})
    before, requests = scan(FILE)
    assert requests == scan()[1]
    gitea.publish(BEACON, {FILE: "one"})
    assert scan(FILE)[0] != before
