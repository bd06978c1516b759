"""What the contract leaves to a transport, and every bundled one does."""

from datetime import timedelta

from melange.steps import Close, PostComment, Reopen
from melange.testing.contract import ATLAS, BEACON, _after, _create, _listed, _next_second, _pages
from melange.transport import Role


class Thrift:
    def test_it_tells_roles(self, transport):
        snapshot = transport.look([ATLAS])
        person = (ATLAS, snapshot.login)
        assert snapshot.repos[ATLAS].role == transport.roles([person])[person] == Role.WRITE

    def test_it_lists_no_more_than_it_must(self, transport):
        idle, finished, late = (_create(transport, "melange").ref for _ in range(3))
        elsewhere = _create(transport, "melange", repo=BEACON).ref
        for ref in finished, elsewhere:
            _after(transport, ref, Close(ref, "completed"))
        recent = _next_second(transport)
        _after(transport, late, Close(late, "completed"))
        pages = _pages(transport, recent=recent)
        assert [issue.ref for page in pages for issue in page.issues] == [idle, late]
        # Its own time comes before `recent`.
        pages = _pages(transport, since=recent, recent=recent - timedelta(days=1))
        assert [i.ref for page in pages for i in page.issues if i.ref.repo == ATLAS] == [late]
        assert [i.ref for i in _listed(transport, recent + timedelta(minutes=1))] == [elsewhere]

    def test_only_closed_issues_count_as_mentions(self, transport):
        original = _create(transport, "melange").ref
        # Gitea's times are in seconds, and an issue that seems untouched is not read.
        _next_second(transport)
        near = _create(transport, body=f"As in #{original.number}.").ref
        far, other = (_create(transport, repo=BEACON).ref for _ in range(2))
        _after(transport, far, PostComment(far, f"Duplicate of {original}"))
        _after(transport, other, PostComment(other, f"As in #{original.number}."))
        assert _after(transport, original).mentioned_by == ()
        for ref in near, far, other:
            _after(transport, ref, Close(ref, "not_planned"))
        assert _after(transport, original).mentioned_by == (near, far)
        assert _after(transport, near, Reopen(near)).state_reason == "reopened"
        assert [issue.mentioned_by for issue in _listed(transport)] == [(far,)]
