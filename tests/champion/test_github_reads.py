"""The optional transport interfaces on GitHub."""

import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from melange import Change, NotFound, Ref, Unavailable, approve_all
from melange.steps import AddLabels, Merge, PostComment
from melange.transport import (
    added_lines,
)

BEACON = "acme/beacon"


@pytest.fixture
def repo(hub):
    return lambda: hub.repos[BEACON]


def test_pulls_are_read_in_one_request_with_what_they_close(github, repo):
    thread = github.seed()
    repo().add_pull("Fix", "Fixes acme/atlas#1, and see #2").merge()
    repo().add_pull("Backport", "Fixes acme/atlas#1", base="v1").close()
    repo().add_issue("No pull request")
    forge = github.open("beacon").transport

    found = forge.pull_requests.pulls(
        [*(Ref(BEACON, n) for n in (1, 2, 3, 4)), Ref("acme/gone", 1)]
    )

    assert len(github.hub.requests) == 1
    assert {ref.number: (p.state, p.into_default, p.closes) for ref, p in found.items()} == {
        1: ("merged", True, (Ref("acme/atlas", 1),)),
        2: ("closed", False, ()),
    }
    assert found[Ref(BEACON, 1)].merged_at
    assert thread.state == "CLOSED"


def test_files_of_several_repositories_take_one_request(github, repo):
    repo().files["a b/c.yml"] = "on: push\n"
    github.hub.repos["acme/atlas"].isArchived = True
    forge = github.open("beacon").transport
    wanted = [(name, "a b/c.yml") for name in (BEACON, "acme/atlas", "acme/gone")]

    assert forge.files(wanted) == {(BEACON, "a b/c.yml"): "on: push\n"}
    assert len(github.hub.requests) == 1
    assert forge.repositories("acme") == [BEACON, "acme/ledger-api"]


def test_a_failure_is_never_an_empty_answer(graphql):
    forge = graphql.open("beacon").transport
    with pytest.raises(NotFound):
        forge.repositories("nobody")
    with pytest.raises(Unavailable):
        list(forge.pull_requests.open_pulls("acme/gone"))


def test_details_hold_every_page(graphql, repo):
    pull = repo().add_pull("Busy")
    for n in range(120):
        pull.review("mira", "COMMENTED").comment("yuki", f"Note {n}")
        pull.check_run("FAILURE" if n == 119 else "SUCCESS", f"check {n}")
    pull.review("yuki", "PENDING").review("yuki", "CHANGES_REQUESTED", "No", ["This line"])

    detail = graphql.open("beacon").transport.pull_requests.pull_detail(Ref(BEACON, 1))

    assert (len(detail.reviews), len(detail.issue.comments), len(detail.checks)) == (121, 120, 120)
    assert detail.checks[-1].state == "failed"
    last = detail.reviews[-1]
    assert (last.state, last.commit, last.notes) == (
        "changes_requested",
        pull.headRefOid,
        ("This line",),
    )


def test_a_diff_is_of_the_head_that_was_read(github, repo):
    repo().files.update({"old.py": "a\n", "kept.py": "a\nb\n"})
    pull = repo().add_pull("Move", changes={"kept.py": "a\n++ new\nb\n"})
    pull.push(renames={"new.py": "old.py"})
    forge = github.open("beacon").transport
    detail = forge.pull_requests.pull_detail(Ref(BEACON, 1))
    pull.push({"later.py": "x\n"})

    kept, moved = forge.pull_requests.changed_files(detail)

    assert (kept.added_lines, moved.old_path) == (((2, "++ new"),), "old.py")
    pull.push({f"{n}.py": "x\n" for n in range(300)})
    assert (
        forge.pull_requests.changed_files(forge.pull_requests.pull_detail(Ref(BEACON, 1))) is None
    )


def test_a_lost_reply_doubles_nothing_on_a_pull_request(github, repo):
    pull, ref = repo().add_pull("Fix"), Ref(BEACON, 1)
    for field in ("addComment", "mergePullRequest"):
        github.hub.fail(when=lambda seen, field=field: field in seen.fields, applied=True)
    client = github.open("beacon")
    steps = (AddLabels(ref, ("ship",)), PostComment(ref, "Going in."), Merge(ref, pull.headRefOid))

    receipt = client.apply(client.compose([Change(ref=ref, steps=steps)]), approve=approve_all)

    assert receipt.ok
    assert (pull.state, pull.label_names, pull.comment_texts) == ("MERGED", ["ship"], ["Going in."])


@given(*[st.lists(st.sampled_from(["a", "", "+b", "++ c", "@@ d", "-e", "f\x0cg"]))] * 2)
def test_added_lines_are_where_the_new_file_has_them(old, new):
    patch = list(difflib.unified_diff(old, new, lineterm=""))
    added = added_lines("\n".join(patch))
    assert all(new[number - 1] == text for number, text in added)
    assert len(added) == sum(line.startswith("+") for line in patch[2:])


def test_only_a_checks_latest_run_counts(graphql, repo):
    pull = repo().add_pull("Fix").check_run("CANCELLED").check_run("SUCCESS")
    pull.check_run("SUCCESS", "lint").check_run(None, "lint")
    # These are other checks of one name, so no later success hides their failure.
    pull.check_run("FAILURE", "docs", workflow="Site").check_run("FAILURE", "docs", event="push")
    pull.check_run("SUCCESS", "docs")
    checks = graphql.open("beacon").transport.pull_requests.pull_detail(Ref(BEACON, 1)).checks
    assert [(check.name, check.state) for check in checks] == [
        ("tests", "passed"),
        ("lint", "pending"),
        *(("docs", state) for state in ("failed", "failed", "passed")),
    ]


def test_checks_that_the_token_cannot_read_are_reported_with_the_cure(github, repo):
    repo().add_pull("Fix").status().check_run("FAILURE", "lint")
    repo().checks_forbidden = True
    detail = github.open("beacon").transport.pull_requests.pull_detail(Ref(BEACON, 1))
    assert (detail.pull.title, detail.checks) == ("Fix", ())
    assert "Resource not accessible by personal access token" in detail.checks_problem
    assert "classic token" in detail.checks_problem
