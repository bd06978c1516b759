"""Pull requests and files, on the real server."""

from datetime import UTC, datetime, timedelta

import pytest

from melange import Unavailable
from melange.protocol import Ref
from melange.steps import AddLabels, CreateLabel, Merge, PostComment
from melange.testing.contract import _next_second
from melange.transport import (
    ChangedFile,
    Check,
)
from melange_gitea import pulls
from melange_gitea.diffs import read_diff
from tests.gitea.process import wait_until

BEACON, CONFIG = "acme/beacon", ".loa.config.yaml"


@pytest.fixture
def transport(gitea):
    return gitea.open("beacon").transport


def write(transport, step):
    transport.look([step.repo])
    (written,) = transport.write([step])
    return written


def test_gitea_itself_says_what_a_pull_request_closes(gitea, transport):
    told, fixed, later = (gitea.seed(title) for title in ("Told", "Fixed", "Later"))
    near = gitea.seed("Near", repo=BEACON)
    body = f"Discloses {told}. Fixes {fixed}. Closes #{near.number}. Fixes acme/gone#1 ../..#1"
    ref = gitea.open_pull(body=body)
    gitea.comment(ref, f"Resolves {later}", by="tomas")
    missing = Ref(BEACON, 99)

    (pull,) = transport.pull_requests.pulls([ref, near, missing]).values()
    assert (pull.state, pull.into_default, pull.head) == ("open", True, gitea.head(ref))
    assert pull.closes == (fixed, near, later)
    assert [(p.ref, p.has_approval) for p in transport.pull_requests.open_pulls(BEACON)] == [
        (ref, False)
    ]

    gitea.merge(ref)
    assert [issue["state"] for issue in gitea.issues()] == ["closed", "closed", "open"]
    merged = transport.pull_requests.pulls([ref])[ref]
    assert (merged.state, merged.closes) == ("merged", pull.closes)
    merged_at = merged.merged_at
    assert abs(merged_at - datetime.now(UTC)) < timedelta(minutes=5)
    assert [p.ref for p in transport.pull_requests.merged_pulls(BEACON, merged_at)] == [ref]
    assert (
        list(transport.pull_requests.merged_pulls(BEACON, merged_at + timedelta(seconds=1))) == []
    )
    assert list(transport.pull_requests.open_pulls(BEACON)) == []


def test_a_merge_that_is_dated_after_its_last_change_is_listed(gitea, transport, monkeypatch):
    gitea.merge(ref := gitea.open_pull())
    # A busy Gitea does this to some merges.
    late = timedelta(seconds=2)
    monkeypatch.setattr(pulls, "read_time", lambda text: datetime.fromisoformat(text) + late)
    merged_at = transport.pull_requests.pulls([ref])[ref].merged_at
    assert [pull.ref for pull in transport.pull_requests.merged_pulls(BEACON, merged_at)] == [ref]


def test_a_repository_without_commits_has_none_but_a_missing_one_fails(transport):
    assert list(transport.pull_requests.open_pulls(BEACON)) == []
    with pytest.raises(Unavailable, match="404"):
        list(transport.pull_requests.open_pulls("acme/gone"))


def test_the_detail_has_reviews_checks_and_who_labelled_which_head(gitea, transport):
    ref = gitea.open_pull(base="next", files={"a.py": "one\n"})
    first = gitea.head(ref)
    gitea.label(ref, "early", by="mira")
    note = {"path": "a.py", "body": "Why?", "new_position": 1}
    review = {"event": "REQUEST_CHANGES", "body": "No", "commit_id": first, "comments": [note]}
    gitea.call("POST", f"/repos/{BEACON}/pulls/1/reviews", review, by="mira")
    gitea.call("POST", f"/repos/{BEACON}/pulls/1/requested_reviewers", {"reviewers": ["yuki"]})
    gitea.set_status(ref, "failure", "only-before")
    head = gitea.push(ref, {"a.py": "two\n"})
    gitea.review(ref, "COMMENT", by="stranger")
    gitea.review(ref, by="mira")
    for number in range(51):
        gitea.set_status(ref, "pending", f"part {number % 2}")
    gitea.set_status(ref, "success", "part 0")
    gitea.set_status(ref, "warning", "lint")
    assert write(transport, CreateLabel(BEACON, "late", "EDEDED")).state == "done"
    assert write(transport, AddLabels(ref, ("late",))).state == "done"
    assert write(transport, PostComment(ref, "Seen")).state == "done"

    detail = transport.pull_requests.pull_detail(ref)
    assert (detail.pull.head, detail.pull.into_default, detail.conflicts) == (head, False, False)
    assert [(r.author.login, r.author.member, r.state, r.commit) for r in detail.reviews] == [
        ("mira", True, "changes_requested", first),
        ("stranger", False, "commented", head),
        ("mira", True, "approved", head),
    ]
    assert detail.reviews[0].notes == ("Why?",)
    checks = {Check("part 0", "passed"), Check("part 1", "pending"), Check("lint", "failed")}
    assert set(detail.checks) == checks
    assert [(each.label, each.author.login, each.after_head) for each in detail.labellings] == [
        ("early", "mira", False),
        ("late", "tomas", True),
    ]
    snapshot = transport.look(issues=[ref])
    assert (snapshot.issues, snapshot.pulls) == ({}, {ref: detail.issue})
    assert [comment.body for comment in detail.issue.comments] == ["Seen"]
    assert transport.pull_requests.pull_detail(Ref(BEACON, 99)) is None


def test_a_label_counts_for_a_head_that_came_with_several_commits(gitea, transport):
    gitea.commit(BEACON, {"README.md": "Notes"})
    gitea.commit(BEACON, {"a": "a"}, new_branch="one")
    # A push to the head's own branch may enter the timeline late, after the label.
    gitea.commit(BEACON, {"b": "b"}, branch="one", new_branch="two")
    gitea.call("POST", f"/repos/{BEACON}/pulls", {"title": "Two", "head": "two", "base": "main"})
    gitea.label(Ref(BEACON, 1), "ready")
    assert transport.pull_requests.pull_detail(Ref(BEACON, 1)).labellings[0].after_head


def test_changed_files_are_those_of_the_head_that_was_read(gitea, transport):
    gitea.commit(BEACON, {"old": "line\n" * 9, "edited": "a\nb\n", "gone": "-- x\n"})
    odd = 'a b/é "q".txt'
    files = {odd: "++ x\r\ndiff --git a b\n", "edited": "a\nc\n", "gone": None, "image": "\0"}
    ref = gitea.open_pull(files=files | {"old": None, "new": "line\n" * 9})
    detail = transport.pull_requests.pull_detail(ref)
    assert transport.pull_requests.changed_files(detail) == [
        ChangedFile(path=odd, additions=2, added_lines=((1, "++ x"), (2, "diff --git a b"))),
        ChangedFile(path="edited", additions=1, deletions=1, added_lines=((2, "c"),)),
        ChangedFile(path="gone", deletions=1),
        ChangedFile(path="image"),
        ChangedFile(path="new", old_path="old"),
    ]
    gitea.push(ref, {"more": "x"})
    assert transport.pull_requests.changed_files(detail) is None


def test_a_name_that_git_escapes_is_read_back():
    diff = b'diff --git "a/\\303\\251\\tx" "b/\\303\\251\\tx"\nold mode 100644\nnew mode 100755\n'
    assert read_diff(diff) == [ChangedFile(path="é\tx")]


def test_only_the_given_head_is_merged_and_twice_is_as_once(gitea, transport):
    ref = gitea.open_pull()
    old, head = gitea.head(ref), gitea.push(ref, {"more": "x"})
    gitea.wait_until_mergeable(ref)
    assert write(transport, Merge(ref, old)).state == "refused"
    assert write(transport, Merge(ref, "")).state == "refused"
    gitea.join("nadia", "triage")
    triager = gitea.open("beacon", **gitea.signed_in("nadia")).transport
    assert "not allowed to merge" in write(triager, Merge(ref, head)).reason
    assert not gitea.pull(ref)["merged"]

    assert write(transport, Merge(ref, head)).state == "done"
    assert transport.files([(BEACON, "more")]) == {(BEACON, "more"): "x"}
    after = gitea.commit(BEACON, {"after": "x"}, branch=gitea.pull(ref)["head"]["ref"])
    states = [write(transport, Merge(ref, each)).state for each in (head, old, after)]
    assert states == ["done", "refused", "refused"]


def test_a_push_just_before_the_merge_request_stops_it(gitea, relay):
    ref = gitea.open_pull()
    gitea.wait_until_mergeable(ref)

    def push_first(method, path, forward):
        if path.endswith("/merge"):
            gitea.push(ref, {"unreviewed": "x"})
            gitea.wait_until_mergeable(ref)
        return forward()

    relay.rule = push_first
    written = write(gitea.open("beacon").transport, Merge(ref, gitea.head(ref)))
    assert (written.state, len(relay.writes)) == ("refused", 1)
    assert not gitea.pull(ref)["merged"]


def test_a_conflict_or_a_draft_is_not_merged(gitea, transport, monkeypatch):
    monkeypatch.setattr(pulls, "_PAUSES_FOR_CONFLICT_CHECK", [0])
    ref = gitea.open_pull(title="WIP: Later", files={"a": "mine"})
    detail = transport.pull_requests.pull_detail(ref)
    assert (detail.pull.draft, detail.conflicts) == (True, None)
    assert "Work in progress" in write(transport, Merge(ref, detail.pull.head)).reason

    gitea.commit(BEACON, {"a": "theirs"})
    gitea.call("PATCH", f"/repos/{BEACON}/pulls/1", {"title": "Now"})
    wait_until(lambda: not gitea.pull(ref)["mergeable"])
    assert transport.pull_requests.pull_detail(ref).conflicts
    assert "has conflicts" in write(transport, Merge(ref, detail.pull.head)).reason


def test_files_are_text_on_the_default_branch(gitea, transport):
    gitea.commit(BEACON, {"docs/a b.md": "é\r\n", "empty": "", "image": "\0"})
    paths = ("docs/a b.md", "empty", "image", "docs", "missing")
    wanted = [(BEACON, path) for path in paths] + [("acme/atlas", "x"), ("acme/gone", "x")]
    assert transport.files(wanted) == {(BEACON, "docs/a b.md"): "é\r\n", (BEACON, "empty"): ""}
    gitea.call("PATCH", "/repos/acme/atlas", {"archived": True})
    assert transport.repositories("acme") == [BEACON, "acme/ledger-api"]


def only_reads_atlas(gitea, login):
    gitea.join(login, "read")
    gitea.call("PUT", f"/repos/{BEACON}/collaborators/{login}", {"permission": "write"})


def test_the_text_says_what_it_closes_where_gitea_would_not_close_it(gitea, transport):
    only_reads_atlas(gitea, "tomas")
    titled, fixed, linked, quoted, denied, partly, said, late = (gitea.seed() for _ in range(8))
    body = (
        f"Fixes {fixed}. Closes: {gitea.issue(linked)['html_url']}\n\n```\nFixes {quoted}\n```\n"
        f"This does not fix {denied}. Addresses {partly}. Fixes acme/atlas#99"
    )
    ref = gitea.open_pull(title=f"Resolve {titled}", body=body)
    gitea.comment(ref, f"Fixes {said}", by="stranger")
    assert transport.pull_requests.pulls([ref])[ref].closes == (titled, fixed, linked)

    gitea.merge(ref)
    _next_second(transport)
    gitea.call("PATCH", f"/repos/{BEACON}/pulls/1", {"body": f"{body}. Fixes {late}"}, by="tomas")
    assert transport.pull_requests.pulls([ref])[ref].closes == (titled, fixed, linked)


@pytest.mark.parametrize(("runner", "by_address"), [("atlas", True), ("beacon", False)])
def test_reconcile_resolves_what_a_reader_of_the_thread_has_fixed(gitea, runner, by_address):
    only_reads_atlas(gitea, "tomas")
    gitea.commit("acme/atlas", {CONFIG: (gitea.root / "atlas" / CONFIG).read_text()})
    ref = gitea.seed()
    named = gitea.issue(ref)["html_url"] if by_address else ref
    gitea.merge(gitea.open_pull(body=f"Fixes {named}"))
    assert gitea.issue(ref)["state"] == "open"
    ran = gitea.cli(runner, "reconcile", "--yes")
    assert (ran.code, gitea.open("atlas").thread(ref).status) == (0, "resolved"), ran
    assert gitea.comments(ref)[0]["body"].startswith("Resolved via acme/beacon#1")
