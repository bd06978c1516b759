"""What every transport must do, as pytest tests.

Subclass `TransportContract` and give it a `transport` fixture. Its login can write to the
empty repositories `acme/atlas`, `acme/beacon` and `stranger/x`.

No transport can make a pull request or a commit, so the tests that read those need the fixtures
`open_pull` and `commit_files` as well. A test skips if it lacks its fixture, or if the transport
has no pull requests or no files. A transport may list more than it must, and leave out whatever
its interface calls optional.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest

from .. import clock
from ..protocol import Comment, Issue, Ref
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
from ..transport import Page, PullRequests, Role, Selection, Transport, Written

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


def _pages(
    transport: Transport, since: datetime | None = None, recent: datetime | None = None
) -> list[Page]:
    pages = list(
        transport.scan(Selection("acme", "melange", {ATLAS: since}, recent, ["to:beacon"]))
    )
    assert not [page.problem for page in pages if page.problem]
    assert ATLAS in {page.repo.lower() for page in pages}
    return pages


def _listed(transport: Transport, since: datetime | None = None) -> list[Issue]:
    return [issue for page in _pages(transport, since) for issue in page.issues]


def _next_second(transport: Transport) -> datetime:
    """Wait for a time later than all before it, even on a forge that keeps whole seconds."""
    later = transport.look().at.replace(microsecond=0) + timedelta(seconds=1)
    for _ in range(20):
        if transport.look().at >= later:
            return later
        clock.sleep(0.25)
    pytest.fail("The forge's clock, in `Snapshot.at`, stands still.")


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
        """Override this with `commit_files(repo, files)`, which commits to the default branch.

        It returns once a scan can tell.
        """
        return lambda *_: pytest.skip("The subclass has no `commit_files` fixture.")

    def test_it_knows_the_login_its_rights_and_the_time(self, transport: Transport) -> None:
        snapshot = transport.look(["ACME/Atlas"])
        assert snapshot.repos[ATLAS].role in (Role.WRITE, None)
        assert snapshot.repos[ATLAS].labels == frozenset()
        assert abs(snapshot.at - datetime.now(UTC)) < timedelta(minutes=1)
        person = (ATLAS, snapshot.login)
        assert transport.roles([person]) in ({person: Role.WRITE}, {})

    def test_an_issue_reads_back_as_it_was_written(self, transport: Transport) -> None:
        created = _create(transport, "melange", "to:beacon", body=_AWKWARD)
        snapshot = transport.look(issues=[created.ref])
        for issue in (created, snapshot.issues[created.ref]):
            assert (issue.title, issue.body) == ("Title", _AWKWARD)
            assert sorted(issue.labels) == ["melange", "to:beacon"]
            assert (issue.author.login, issue.author.member) == (snapshot.login, True)
            assert issue.closed_at is None
            assert (issue.ref, issue.url) == (created.ref, created.url)

    def test_each_issue_has_an_address_of_its_own(self, transport: Transport) -> None:
        urls = {_create(transport, repo=repo).url for repo in (ATLAS, ATLAS, BEACON)}
        assert len(urls) == 3
        assert all(urlsplit(url).scheme for url in urls)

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
        (listed,) = _listed(transport)
        hinted = transport.look_with((), [ref], files=[(ATLAS, "absent")], mentions=False)
        for issue in _after(transport, ref), listed, hinted.issues[ref]:
            assert [comment.body for comment in issue.comments] == texts

    def test_it_closes_and_reopens(self, transport: Transport) -> None:
        ref = _create(transport, "melange").ref
        close = Close(ref, "not_planned")
        closed = _after(transport, ref, close, close)
        assert closed.closed_at is not None
        assert closed.state_reason in ("not_planned", None)
        assert [issue.ref for issue in _listed(transport)] == [ref]
        reopened = _after(transport, ref, Reopen(ref), Reopen(ref))
        assert reopened.closed_at is None
        assert reopened.state_reason in ("reopened", None)

    def test_a_timeline_says_who_did_what_and_when(self, transport: Transport) -> None:
        ref = _create(transport, "melange").ref
        start, login = _next_second(transport), transport.look().login
        add, remove = AddLabels(ref, ("Stale",)), RemoveLabels(ref, ("Stale",))
        close, reopen = Close(ref, "not_planned"), Reopen(ref)
        _after(transport, ref, CreateLabel(ATLAS, "Stale", "EDEDED"), add, add)
        _after(transport, ref, PostComment(ref, "One"), close, close, reopen, reopen)
        looked = _after(transport, ref, PostComment(ref, "Two"), remove, Close(ref, "completed"))
        end = transport.look().at + timedelta(seconds=1)
        for issue in (looked, *_listed(transport)):
            # The labels that it was opened with may be in it too.
            entries = [each for each in issue.timeline if each.created_at >= start]
            told = [e.body if isinstance(e, Comment) else f"{e.kind} {e.label}" for e in entries]
            story = "labelled Stale, One, closed, reopened, Two, unlabelled Stale, closed"
            assert ", ".join(map(str.strip, told)) == story
            actors = [e.author if isinstance(e, Comment) else e.actor for e in entries]
            assert [actor and actor.login for actor in actors] == [login] * len(entries)
            times = [*(each.created_at for each in issue.timeline), end]
            assert times == sorted(times)
            closings = [each for each in issue.activities if each.kind == "closed"]
            assert [each.reason for each in closings] in (["not_planned", "completed"], [None] * 2)
            assert not any(each.by_merge for each in closings)

    def test_an_entry_keeps_its_time(self, transport: Transport) -> None:
        ref = _create(transport, "melange").ref
        early = _after(transport, ref, PostComment(ref, "One"), Close(ref, "completed")).timeline
        _next_second(transport)
        assert _after(transport, ref, Reopen(ref)).timeline[:-1] == early

    def test_a_reply_a_closing_and_a_reopening_are_changes(self, transport: Transport) -> None:
        replied, closed, reopened = (_create(transport, "melange").ref for _ in range(3))
        _after(transport, reopened, Close(reopened, "completed"))
        start = _next_second(transport)
        for step in PostComment(replied, "Any news?"), Close(closed, "completed"), Reopen(reopened):
            issue = _after(transport, step.issue, step)
            assert issue.updated_at >= start, f"{type(step).__name__} left `updated_at` alone"
            listed = {each.ref: each for each in _listed(transport, start)}
            assert issue.ref in listed, f"A scan does not take {type(step).__name__} for a change"
            assert listed[issue.ref].timeline == issue.timeline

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

    def test_a_scan_of_what_is_recent_has_all_that_is_active(self, transport: Transport) -> None:
        idle, finished, late = (_create(transport, "melange").ref for _ in range(3))
        elsewhere = _create(transport, "melange", repo=BEACON).ref
        _next_second(transport)
        _after(transport, finished, PostComment(finished, f"See {idle}"))
        for ref in finished, elsewhere:
            _after(transport, ref, Close(ref, "not_planned"))
        recent = _next_second(transport)
        _after(transport, late, Close(late, "completed"))
        pages = _pages(transport, recent=recent)
        listed = {issue.ref: issue for page in pages for issue in page.issues}
        assert listed.keys() >= {idle, late}
        # What it leaves out, the client must be able to miss, and to find.
        totals = {page.repo.lower(): page.total for page in pages}
        assert finished in listed or (totals[ATLAS], listed[idle].mentioned_by) == (3, (finished,))
        assert elsewhere in listed or totals.get(BEACON) == 1

    def test_counts_are_of_all_that_have_the_label(self, transport: Transport) -> None:
        closed = _create(transport, "melange", count=2)
        _after(transport, closed.ref, Close(closed.ref, "completed"))
        _create(transport, "bug")
        times = [closed.created_at - timedelta(hours=1), closed.created_at + timedelta(hours=1)]
        for since in None, *times:
            assert {p.total for p in _pages(transport, since) if p.repo.lower() == ATLAS} <= {
                2,
                None,
            }
        assert list(transport.counts_since(ATLAS, "melange", times)) in ([2, 0], [])

    def test_a_label_stamp_changes_only_with_a_watched_label(self, transport: Transport) -> None:
        def stamp() -> str:
            (one,) = {page.label_stamp for page in _pages(transport) if page.repo.lower() == ATLAS}
            return one

        _create(transport, "melange")
        before = stamp()
        _create(transport, "melange")
        assert stamp() == before
        _create(transport, "melange", "to:beacon")
        assert stamp() != before or not before

    def test_the_newest_issues_need_no_label(self, transport: Transport) -> None:
        last = _create(transport, count=60)
        assert len(list(transport.newest(ATLAS, last.created_at - timedelta(minutes=5)))) == 60

    def test_a_queue_has_the_open_labelled_issues(self, transport: Transport) -> None:
        waiting, closed = _create(transport, "Ready").ref, _create(transport, "Ready").ref
        _after(transport, closed, Close(closed, "completed"))
        _create(transport, "bug")
        assert [issue.ref for issue in transport.open_issues(ATLAS, "ready")] == [waiting]
        assert list(transport.open_issues(ATLAS, "absent")) == []
        labels = [(ref, list(names)) for ref, names in transport.open_labels([ATLAS], "Ready")]
        assert labels == [(waiting, ["Ready"])]

    def test_a_text_is_found_among_the_issues_with_some_labels(self, transport: Transport) -> None:
        def numbers(labels: Sequence[str], lately: Sequence[str] = ()) -> list[int]:
            return sorted(i.ref.number for i in transport.containing([ATLAS], "Te", labels, lately))

        _, _, both, _, _ = (
            _create(transport, *labels).ref
            for labels in (["One"], ["two"], ["One", "two"], ["bug"], ["One"])
        )
        _create(transport, "One", body="Other words")
        _create(transport, "One", repo=BEACON)
        closed = _after(transport, both, PostComment(both, "Done"), Close(both, "completed"))
        assert numbers(["one", "two", "absent"]) == numbers(["two"], ["one"]) == [1, 2, 3, 5]
        assert numbers(["absent"]) == numbers([]) == []
        assert closed.timeline in [i.timeline for i in transport.containing([ATLAS], "Te", ["two"])]
        thread = _create(transport, "melange")
        assert numbers(["absent"]) == [thread.ref.number], "Every open thread is searched"
        found = transport.containing([ATLAS, f"{ATLAS}-gone", BEACON], "Te", ["one"])
        assert [issue.ref.repo for issue in found].count(BEACON) == 1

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
            assert pull.url == detail.issue.url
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

    def test_files_have_versions_oldest_first(
        self, transport: Transport, commit_files: _CommitFiles
    ) -> None:
        forge, place, absent = _with_files(transport), (ATLAS, "日本 語/a #1.md"), (ATLAS, "absent")
        commit_files(ATLAS, {place[1]: "One"})
        known = forge.versions({place: ()})[place]
        commit_files(ATLAS, {place[1]: _AWKWARD})
        found = forge.versions({place: (), absent: ()})
        # A forge that keeps no history has only the present version.
        assert [each.text for each in found[place]] in (["One", _AWKWARD], [_AWKWARD])
        assert found[place][0].at <= found[place][-1].at <= forge.look().at + timedelta(seconds=1)
        assert not found[absent]
        for held in known, found[place]:
            assert list(forge.versions({place: held})[place]) == list(found[place])

    def test_files_have_a_stamp_even_where_there_are_no_threads(
        self, transport: Transport, commit_files: _CommitFiles
    ) -> None:
        def stamp() -> str:
            pages = forge.scan(Selection("acme", "melange", {ATLAS: None}, files=["team.yaml"]))
            (one,) = {page.files_stamp for page in pages if page.repo.lower() == ATLAS}
            return one

        forge = _with_files(transport)
        commit_files(ATLAS, {"team.yaml": "One"})
        before = stamp()
        assert stamp() == before
        commit_files(ATLAS, {"team.yaml": "Two"})
        assert stamp() != before or not before

    def test_files_are_offered_for_this_owners_repositories_only(
        self, transport: Transport
    ) -> None:
        names = {name.lower() for name in _with_files(transport).repositories("acme")}
        assert names >= {ATLAS, BEACON}
        assert STRANGER not in names
