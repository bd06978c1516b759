"""A Gitea that pages its timelines, and drops hidden events after paging."""

import pytest

from melange import approve_all
from tests.gitea.relay import Reply, page_timelines


@pytest.fixture
def long_thread(gitea, relay):
    ref = gitea.seed()
    for number in range(60):
        gitea.comment(ref, f"Reply {number}", by="mira")
    relay.rule = page_timelines
    return ref


def test_every_reply_is_read_and_one_whose_answer_was_lost_lands_once(gitea, relay, long_thread):
    beacon = gitea.open("beacon")
    assert beacon.thread(long_thread).comments == 60

    def lose_the_first_answer(method, path, forward):
        reply = page_timelines(method, path, forward)
        return Reply(502) if method == "POST" and len(relay.writes) == 1 else reply

    relay.rule = lose_the_first_answer
    assert beacon.apply(beacon.comment(long_thread, "Noted."), approve=approve_all).ok
    assert len(gitea.comments(long_thread)) == 61


def test_a_page_of_hidden_events_hides_no_later_reply(gitea, relay, long_thread):
    def hide_a_page(method, path, forward):
        start, _, page = path.partition("/timeline?limit=50&page=")
        if page == "2":
            return Reply(200, b"null")
        later = page and int(page) > 2
        return forward(f"{start}/timeline?limit=50&page={int(page) - 1}" if later else path)

    relay.rule = hide_a_page
    assert gitea.open("beacon").thread(long_thread).comments == 60


def test_a_pull_request_closes_a_long_thread(gitea, long_thread):
    pull = gitea.open_pull(body=f"Fixes {long_thread}")
    assert gitea.open("beacon").transport.pull_requests.pulls([pull])[pull].closes == (long_thread,)
