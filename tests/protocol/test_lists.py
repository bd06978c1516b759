"""The inbox's and the dashboard's rules."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from melange.protocol import Author, short_age
from melange.protocol.board import Filter, count, select_board
from melange.turns import turns
from tests.protocol.samples import ago, said, thread

ANY = Filter()


def received(number, *labels, **fields):
    return thread("to:beacon", *labels, number=number, **fields)


def sent(number, *labels, **fields):
    return thread(*labels, repo="acme/beacon", number=number, **fields)


def select_inbox(threads, only, **options):
    store = SimpleNamespace(ours=lambda _: threads, summaries=lambda among: [], asleep=set)
    found = turns(store, {}, only, **options)
    return found.threads, found.replies, found.hidden


def numbers(threads):
    return [each.number for each in threads]


def test_the_inbox_goes_by_impact_then_oldest_first():
    threads = [
        received(1, "impact:nice-to-have", created_at=ago(days=9)),
        received(2, created_at=ago(days=8)),
        received(3, "impact:important", created_at=ago(days=1)),
        received(4, "impact:important", created_at=ago(days=2)),
        received(5, "impact:game-changing"),
    ]
    assert numbers(select_inbox(threads, ANY, everything=True)[0]) == [5, 4, 3, 2, 1]


def test_the_inbox_holds_only_what_is_open_and_addressed_here():
    threads = [
        received(1),
        received(2, "status:accepted", "impact:nice-to-have"),
        received(3, "status:declined"),
        received(4, closed_at=ago(hours=1)),
        thread("to:beacon-os", number=5),
        thread("to:human", number=6),
        sent(7, "to:atlas"),
    ]
    assert select_inbox(threads, ANY) == ([threads[0]], [], 0)
    assert select_inbox(threads, ANY, accepted=True) == ([threads[1]], [], 0)


def test_nice_to_have_threads_are_counted_unless_blocked_answered_or_asked_for():
    threads = [
        received(1, "impact:nice-to-have"),
        received(2, "impact:nice-to-have", "status:blocked"),
        received(3, "impact:nice-to-have", comments=(said("mira", "Any news?"),)),
    ]
    assert select_inbox(threads, ANY) == ([threads[1]], [threads[2]], 1)
    assert select_inbox(threads, ANY, everything=True) == (threads, [], 0)
    assert select_inbox(threads, Filter(impacts=frozenset(["nice-to-have"]))) == (threads, [], 0)


def test_replies_are_the_other_threads_where_it_is_our_turn():
    theirs, ours = (said("mira", "Any news?"),), (said("tomas", "Soon."),)
    threads = [
        received(1, comments=theirs),
        received(2, "status:accepted", comments=theirs),
        received(3, "status:accepted", comments=theirs + ours),
        received(4, "status:resolved", comments=theirs),
        sent(5, "to:atlas", comments=theirs),
        sent(6, "to:atlas", comments=theirs + ours),
        sent(7, "to:human"),
        thread("to:ledger-api", number=8, comments=theirs),
    ]
    waiting, replies, _ = select_inbox(threads, ANY)
    assert (numbers(waiting), numbers(replies)) == ([1], [2, 5, 7])


@pytest.mark.parametrize(
    ("only", "kept"),
    [
        (Filter(parties=frozenset(["loa"])), [1]),
        (Filter(parties=frozenset(["loa-constructs", "kai"])), [2, 3]),
        (Filter(parties=frozenset(["ledger-api"])), []),
        (Filter(impacts=frozenset(["important"])), [1]),
        (Filter(older_than=timedelta(days=90)), [2]),
    ],
)
def test_filters_match_whole_names_and_believe_no_false_claim(only, kept):
    threads = [
        received(1, "from:loa", "impact:important"),
        received(2, "from:loa-constructs", created_at=ago(days=91)),
        received(3, "from:loa", author=Author("Kai", member=False)),
        received(4, "from:ledger-api"),
    ]
    assert numbers(select_inbox(threads, only)[0]) == kept


@pytest.mark.parametrize(
    ("found", "category"),
    [
        (sent(1, "to:human", "status:blocked", "status:withdrawn"), "resolved"),
        (sent(1, "to:human", "status:blocked", "status:accepted"), "awaiting_human"),
        (sent(1, "to:atlas", "status:blocked", "status:accepted"), "blocked"),
        (received(1, "status:blocked", "status:accepted"), "in_progress"),
        (thread("to:ledger-api", "status:accepted"), "in_progress"),
        (received(1, "status:blocked"), "needs_triage"),
        (sent(1, "to:beacon"), "needs_triage"),
        (sent(1, "to:nobody-we-know"), "awaiting_response"),
        (thread("to:human", "status:blocked"), "elsewhere"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_thread_has_the_first_category_that_fits(found, category):
    assert found.category == category


def test_a_thread_to_no_known_construct_is_not_deliverable():
    assert [sent(1, f"to:{to}").deliverable for to in ("atlas", "altas", "")] == [
        True,
        False,
        False,
    ]


BOARD = [
    thread("to:ledger-api", "status:accepted", "impact:game-changing", number=1),
    received(2, "status:accepted"),
    received(3, "status:blocked"),
    sent(4, "to:atlas", "status:blocked"),
    received(5, "status:resolved", closed_at=ago(days=6)),
    received(6, "status:declined", closed_at=ago(days=1)),
    received(7, "status:resolved", closed_at=ago(days=8)),
    received(8, "status:resolved", closed_at=ago(days=31)),
]


def test_the_dashboard_shows_our_own_first_and_a_week_of_finished_threads():
    assert numbers(select_board(BOARD, ANY)) == [4, 3, 2, 1, 6, 5]
    assert count(select_board(BOARD, ANY))._asdict() == {"active": 4, "blocked": 1, "resolved": 2}


def test_the_dashboard_narrows_to_what_we_wait_for_or_a_month_of_finished_threads():
    assert numbers(select_board(BOARD, ANY, blocked=True)) == [4]
    assert numbers(select_board(BOARD, ANY, resolved=True)) == [6, 5, 7]


def test_ages_change_unit_at_an_hour_a_day_and_a_week():
    ages = {-5: "0m", 59: "59m", 60: "1h", 1439: "23h", 1440: "1d", 10079: "6d", 10080: "1w"}
    assert {minutes: short_age(timedelta(minutes=minutes)) for minutes in ages} == ages
