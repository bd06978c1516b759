"""What every transport must do, as pytest tests.

Subclass `TransportContract` and give it a `transport` fixture. Its login can write to the
empty repositories `acme/atlas`, `acme/beacon` and `stranger/x`.

No transport can make a pull request or a commit, so the tests that read those need the fixtures
`open_pull` and `commit_files` as well. A test skips if it lacks its fixture, or if the transport
has no pull requests or no files.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta

import pytest

from ..protocol import Issue, Ref
from ..steps import (
    AddLabels,
    Close,
    CreateIssue,
    CreateLabel,
    Merge,
    PostComment,
    RemoveLabels,
    Reopen,
    Step,
)
from ..transport import PullRequests, Role, Selection, Transport, Written

ATLAS, BEACON, STRANGER = "acme/atlas", "acme/beacon", "stranger/x"
_AWKWARD = '日本語 🙂 "quoted" \\n $org @file {x} \'; DROP TABLE issues; --\n\n\tindented <b>'
_FIX = {"export.py": "one\ntwo\n"}

_OpenPull = Callable[[str, str, Mapping[str, str]], Ref]
_CommitFiles = Callable[[str, Mapping[str, str]], object]


def _pull_requests(transport: Transport) -> PullRequests:
    return transport.pull_requests or pytest.skip("The transport has no pull requests.")


def _with_files(transport: Transport) -> Transport:
    return transport if transport.holds_files else pytest.skip("The transport holds no files.")


def _write(transport: Transport, steps: Sequence[Step]) -> list[Written]:
    size = transport.limits.steps_per_write
    batches = (steps[start : start + size] for start in range(0, len(steps), size))
    results = [written for batch in batches for written in transport.write(batch)]
    assert [written.state for written in results] == ["done"] * len(steps), results
    return results


def _create(
    transport: Transport, *labels: str, repo: str = ATLAS, count: int = 1, body: str = "Text"
) -> Issue:
    """Create issues, and give the last."""
    transport.look([repo])
    _write(transport, [CreateLabel(repo, name, "7B68EE") for name in labels])
    issue = _write(transport, [CreateIssue(repo, "Title", body, labels)] * count)[-1].issue
    assert issue is not None
    return issue


def _after(transport: Transport, ref: Ref, *steps: Step) -> Issue:
    """The issue, after each step has been sent on its own."""
    transport.look([ref.repo], [ref])
    for step in steps:
        _write(transport, [step])
    return transport.look(issues=[ref]).issues[ref]


def _listed(transport: Transport, since: datetime | None = None) -> list[Issue]:
    pages = list(transport.scan(Selection("acme", "melange", {ATLAS: since})))
    assert not [page.problem for page in pages if page.problem]
    assert ATLAS in {page.repo.lower() for page in pages}
    return [issue for page in pages for issue in page.issues]


class TransportContract:
    @pytest.fixture
    def open_pull(self) -> _OpenPull:
        """Override this with `open_pull(title, body, files)`, which returns a `Ref`.

        It opens a pull request into the default branch of `acme/beacon` that adds the files,
        given as text by path, and returns once the forge is ready to merge it.
        """
        return lambda *_: pytest.skip("The subclass has no `open_pull` fixture.")

    @pytest.fixture
    def commit_files(self) -> _CommitFiles:
        """Override this with `commit_files(repo, files)`, which adds to the default branch."""
        return lambda *_: pytest.skip("The subclass has no `commit_files` fixture.")

    def test_it_knows_the_login_its_rights_and_the_time(self, transport: Transport) -> None:
        snapshot = transport.look(["ACME/Atlas"])
        assert snapshot.repos[ATLAS].role == Role.WRITE
        assert snapshot.repos[ATLAS].labels == frozenset()
        assert abs(snapshot.at - datetime.now(UTC)) < timedelta(minutes=1)
        person = (ATLAS, snapshot.login)
        assert transport.roles([person]) == {person: Role.WRITE}

    def test_an_issue_reads_back_as_it_was_written(self, transport: Transport) -> None:
        created = _create(transport, "melange", "to:beacon", body=_AWKWARD)
        snapshot = transport.look(issues=[created.ref])
        for issue in (created, snapshot.issues[created.ref]):
            assert (issue.title, issue.body) == ("Title", _AWKWARD)
            assert sorted(issue.labels) == ["melange", "to:beacon"]
            assert (issue.author.login, issue.author.member) == (snapshot.login, True)
            assert issue.closed_at is None
            assert Ref.parse(issue.url) == issue.ref

    def test_a_missing_issue_is_left_out(self, transport: Transport) -> None:
        there = _create(transport, "melange").ref
        assert list(transport.look(issues=[Ref(ATLAS, 999), there]).issues) == [there]

    def test_a_label_is_created_once_whatever_its_case(self, transport: Transport) -> None:
        _create(transport, "Melange")
        assert _create(transport, "melange").labels[0].lower() == "melange"
        assert transport.look([ATLAS]).repos[ATLAS].labels == {"Melange"}

    def test_labels_change_by_name_and_twice_is_as_once(self, transport: Transport) -> None:
        ref = _create(transport, "melange", "bug", "status:open").ref
        add = AddLabels(ref, ("status:accepted",))
        remove = RemoveLabels(ref, ("Status:Open", "never-existed"))
        create = CreateLabel(ATLAS, "status:accepted", "0E8A16")
        issue = _after(transport, ref, create, add, add, remove, remove)
        assert sorted(issue.labels) == ["bug", "melange", "status:accepted"]
        assert issue.labelled_at["status:accepted"] >= issue.created_at

    def test_an_unknown_label_is_refused_not_dropped(self, transport: Transport) -> None:
        ref = _create(transport, "melange").ref
        transport.look([ATLAS], [ref])
        assert [w.state for w in transport.write([AddLabels(ref, ("absent",))])] == ["refused"]

    def test_every_comment_is_read_in_order(self, transport: Transport) -> None:
        ref = _create(transport, "melange").ref
        transport.look([ATLAS], [ref])
        texts = [_AWKWARD, *(f"Reply {n}" for n in range(104))]
        _write(transport, [PostComment(ref, text) for text in texts])
        assert [comment.body for comment in _after(transport, ref).comments] == texts
        (listed,) = _listed(transport)
        assert [comment.body for comment in listed.comments] == texts

    def test_it_closes_and_reopens(self, transport: Transport) -> None:
        ref = _create(transport, "melange").ref
        close = Close(ref, "not_planned")
        closed = _after(transport, ref, close, close)
        assert closed.closed_at is not None
        assert closed.state_reason in ("not_planned", None)
        assert [issue.ref for issue in _listed(transport)] == [ref]
        reopened = _after(transport, ref, Reopen(ref), Reopen(ref))
        assert (reopened.closed_at, reopened.state_reason) == (None, "reopened")

    def test_a_scan_has_this_owners_labelled_issues_only(self, transport: Transport) -> None:
        wanted = {_create(transport, "melange", repo=repo).ref for repo in (ATLAS, BEACON)}
        _create(transport, "to:beacon")
        _create(transport, "melange", repo=STRANGER)
        assert {issue.ref for issue in _listed(transport)} == wanted

    def test_a_scan_is_empty_where_the_label_does_not_exist(self, transport: Transport) -> None:
        _create(transport, "bug")
        assert _listed(transport) == []

    def test_a_scan_passes_any_page_size(self, transport: Transport) -> None:
        _create(transport, "melange", count=130)
        assert sorted(issue.ref.number for issue in _listed(transport)) == list(range(1, 131))

    def test_a_scan_since_a_time_includes_that_time(self, transport: Transport) -> None:
        issue = _after(transport, _create(transport, "melange").ref)
        assert [each.ref for each in _listed(transport, issue.updated_at)] == [issue.ref]
        assert _listed(transport, issue.updated_at + timedelta(minutes=1)) == []

    def test_the_newest_issues_need_no_label(self, transport: Transport) -> None:
        last = _create(transport, count=60)
        assert len(list(transport.newest(ATLAS, last.created_at - timedelta(minutes=5)))) == 60

    def test_a_queue_has_the_open_labelled_issues(self, transport: Transport) -> None:
        waiting, closed = _create(transport, "Ready").ref, _create(transport, "Ready").ref
        _after(transport, closed, Close(closed, "completed"))
        _create(transport, "bug")
        assert [issue.ref for issue in transport.open_issues(ATLAS, "ready")] == [waiting]
        assert list(transport.open_issues(ATLAS, "absent")) == []

    def test_a_pull_request_reads_back_as_it_was_opened(
        self, transport: Transport, open_pull: _OpenPull
    ) -> None:
        forge = _pull_requests(transport)
        ref = open_pull("Fix the export", _AWKWARD, _FIX)
        detail = forge.pull_detail(ref)
        assert detail is not None
        for pull in (forge.pulls([ref])[ref], *forge.open_pulls(BEACON), detail.pull):
            assert (pull.ref, pull.title, pull.body) == (ref, "Fix the export", _AWKWARD)
            assert (pull.state, pull.merged_at, pull.draft) == ("open", None, False)
            assert (pull.head, pull.into_default) == (detail.pull.head, True)
            assert Ref.parse(pull.url) == ref
        assert (detail.conflicts, detail.reviews, detail.checks) == (False, (), ())
        assert detail.base != detail.pull.head

    def test_pull_requests_and_issues_never_pass_for_each_other(
        self, transport: Transport, open_pull: _OpenPull
    ) -> None:
        forge = _pull_requests(transport)
        issue = _create(transport, "melange", repo=BEACON)
        ref, missing = open_pull("Fix", "", _FIX), Ref(BEACON, 999)
        snapshot = transport.look([BEACON], [issue.ref, ref, missing])
        assert (list(snapshot.issues), list(snapshot.pulls)) == ([issue.ref], [ref])
        assert list(forge.pulls([issue.ref, ref, missing])) == [ref]
        assert forge.pull_detail(issue.ref) is None
        assert forge.pull_detail(missing) is None
        _write(transport, [AddLabels(ref, ("melange",))])
        assert [each.ref for each in _listed(transport)] == [issue.ref]
        assert [each.ref for each in transport.newest(BEACON, issue.created_at)] == [issue.ref]

    def test_a_pull_request_takes_labels_and_comments(
        self, transport: Transport, open_pull: _OpenPull
    ) -> None:
        forge = _pull_requests(transport)
        ref = open_pull("Fix", "", _FIX)
        login = transport.look([BEACON], [ref]).login
        _write(transport, [CreateLabel(BEACON, name, "0E8A16") for name in ("ready", "stale")])
        _write(transport, [AddLabels(ref, ("ready", "stale")), PostComment(ref, _AWKWARD)])
        _write(transport, [RemoveLabels(ref, ("stale",))])
        detail = forge.pull_detail(ref)
        assert detail is not None
        assert detail.pull.labels == detail.issue.labels == ("ready",)
        assert [comment.body for comment in detail.issue.comments] == [_AWKWARD]
        assert ("ready", login) in [(each.label, each.author.login) for each in detail.labellings]

    def test_a_pull_requests_files_come_with_their_new_lines(
        self, transport: Transport, open_pull: _OpenPull
    ) -> None:
        forge = _pull_requests(transport)
        detail = forge.pull_detail(open_pull("Fix", "", _FIX | {"日本 語/a b.md": "++ b/x\n"}))
        assert detail is not None
        files = forge.changed_files(detail) or ()
        assert {f.path: (f.additions, f.deletions, f.added_lines) for f in files} == {
            "export.py": (2, 0, ((1, "one"), (2, "two"))),
            "日本 語/a b.md": (1, 0, ((1, "++ b/x"),)),
        }

    def test_a_pull_request_is_merged_and_twice_is_as_once(
        self, transport: Transport, open_pull: _OpenPull
    ) -> None:
        forge = _pull_requests(transport)
        ref, other = open_pull("Fix", "", _FIX), open_pull("Other", "", {"other.py": "one\n"})
        transport.look([BEACON], [ref])
        merge = Merge(ref, forge.pulls([ref])[ref].head)
        for _ in range(2):
            _write(transport, [merge])
        pull = forge.pulls([ref])[ref]
        assert (pull.state, pull.head) == ("merged", merge.head)
        assert pull.merged_at is not None
        assert [each.ref for each in forge.open_pulls(BEACON)] == [other]
        assert [each.ref for each in forge.merged_pulls(BEACON, pull.merged_at)] == [ref]
        assert list(forge.merged_pulls(BEACON, pull.merged_at + timedelta(minutes=1))) == []

    def test_a_pull_request_is_not_merged_at_another_head(
        self, transport: Transport, open_pull: _OpenPull
    ) -> None:
        forge = _pull_requests(transport)
        ref = open_pull("Fix", "", _FIX)
        transport.look([BEACON], [ref])
        assert [w.state for w in transport.write([Merge(ref, "a" * 40)])] == ["refused"]
        assert forge.pulls([ref])[ref].state == "open"

    def test_files_are_read_whole_and_missing_ones_left_out(
        self, transport: Transport, commit_files: _CommitFiles
    ) -> None:
        forge = _with_files(transport)
        texts = {".loa.config.yaml": "name: atlas\r\n", "日本 語/a #1.md": _AWKWARD}
        commit_files(ATLAS, texts)
        absent = [
            (ATLAS, "absent"),
            (ATLAS, "日本 語"),
            (BEACON, "README"),
            ("acme/gone", "README"),
        ]
        there = {(ATLAS, path): text for path, text in texts.items()}
        assert forge.files([*absent, *there]) == there

    def test_files_are_offered_for_this_owners_repositories_only(
        self, transport: Transport
    ) -> None:
        names = {name.lower() for name in _with_files(transport).repositories("acme")}
        assert names >= {ATLAS, BEACON}
        assert STRANGER not in names
