"""The contract passes honest transports, and fails those that would hide something."""

from datetime import timedelta

import pytest
from attrs import evolve

from melange.protocol import Activity
from melange.testing.contract import TransportContract
from melange_local.forge import LocalForge
from tests.transports.skips import PULLS, must_skip


class Altered(LocalForge):
    """The local forge, with each issue and page changed on its way out."""

    def __init__(self, folder, issue=lambda issue: issue, page=lambda page: page):
        super().__init__(folder / "forge.sqlite3", "mira", timedelta(0))
        self._issue, self._page = issue, page

    def look(self, repos=(), issues=()):
        seen = super().look(repos, issues)
        return seen._replace(issues={ref: self._issue(i) for ref, i in seen.issues.items()})

    def scan(self, selection):
        for page in super().scan(selection):
            yield self._page(page._replace(issues=list(map(self._issue, page.issues))))

    def write(self, steps):
        return [w._replace(issue=w.issue and self._issue(w.issue)) for w in super().write(steps)]


@must_skip(*PULLS, "test_files")
class TestOtherAddresses(TransportContract):
    @pytest.fixture
    def transport(self, tmp_path, time):
        def moved(issue):
            path = f"group/{issue.ref.repo}/-/issues/{issue.ref.number}"
            return evolve(issue, url=f"https://forge.example/{path}")

        return Altered(tmp_path, moved)


def replies_move_nothing(issue):
    return evolve(issue, updated_at=max(e.created_at for e in (issue, *issue.activities)))


def with_timeline(change):
    return lambda issue: evolve(issue, timeline=tuple(change(issue)))


def with_activities(change):
    def entries(issue):
        return (change(issue, e) if isinstance(e, Activity) else e for e in issue.timeline)

    return with_timeline(entries)


def unless_replied_to(page):
    return page._replace(issues=[issue for issue in page.issues if not issue.comments])


CHANGES = TransportContract.test_a_reply_a_closing_and_a_reopening_are_changes
TIMELINE = TransportContract.test_a_timeline_says_who_did_what_and_when
RECENT = TransportContract.test_a_scan_of_what_is_recent_has_all_that_is_active
FAULTS = {
    "a reply leaves updated_at alone": (CHANGES, {"issue": replies_move_nothing}),
    "a scan misses a reply": (CHANGES, {"page": unless_replied_to}),
    "comments only": (TIMELINE, {"issue": with_timeline(lambda i: i.comments)}),
    "comments first": (TIMELINE, {"issue": with_timeline(lambda i: i.comments + i.activities)}),
    "no actors": (TIMELINE, {"issue": with_activities(lambda _, e: evolve(e, actor=None))}),
    "times are guessed": (
        TransportContract.test_an_entry_keeps_its_time,
        {"issue": with_activities(lambda i, e: evolve(e, created_at=i.updated_at))},
    ),
    "no mentions": (RECENT, {"issue": lambda issue: evolve(issue, mentioned_by=())}),
    "no total": (RECENT, {"page": lambda page: page._replace(total=None)}),
    "the total is of what is listed": (
        TransportContract.test_counts_are_of_all_that_have_the_label,
        {"page": lambda page: page._replace(total=len(page.issues))},
    ),
    "a stamp that never changes": (
        TransportContract.test_a_label_stamp_changes_only_with_a_watched_label,
        {"page": lambda page: page._replace(label_stamp="1")},
    ),
    "one address for all": (
        TransportContract.test_each_issue_has_an_address_of_its_own,
        {"issue": lambda issue: evolve(issue, url="https://forge.example/issues")},
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_it_fails_a_transport_with_a_fault(tmp_path, time, fault):
    test, how = FAULTS[fault]
    with pytest.raises(AssertionError):
        test(TransportContract(), Altered(tmp_path, **how))
