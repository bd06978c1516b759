"""Staying inside GitHub's limits, by the fake clock."""

from datetime import timedelta
from itertools import pairwise

import pytest

from melange import RateLimited, approve_all
from melange.plans.pace import Pace
from melange_github.transport import GitHub
from tests.writing.actions import is_write, outcomes, ref, sending

pytestmark = pytest.mark.usefixtures("time")

TOO_QUICKLY = {"errors": [{"type": "UNPROCESSABLE", "message": "was submitted too quickly"}]}
THROTTLES = {
    "429": {"status": 429},
    "403": {"status": 403, "body": {"message": "You have exceeded a secondary rate limit."}},
    "primary": {"status": 200, "body": {"errors": [{"type": "RATE_LIMITED"}]}},
    "too quickly": {"status": 200, "body": TOO_QUICKLY},
}


def paced(org, name="beacon"):
    return org.open(name, MELANGE_PACE="true")


def most_within(writes, seconds):
    times = [seen.at for seen in writes for field in seen.fields if field == "addComment"]
    span = timedelta(seconds=seconds)
    return max(sum(start <= at < start + span for at in times) for start in set(times))


def test_writes_are_small_spaced_and_within_the_minutes_budget(graphql):
    threads, beacon = [ref(graphql.seed()) for _ in range(90)], paced(graphql)
    assert beacon.apply(beacon.comment(threads, "Noted."), approve=approve_all).ok
    writes = graphql.hub.writes
    assert max(len(seen.fields) for seen in writes) == 12
    assert min(b.at - a.at for a, b in pairwise(writes)) >= timedelta(seconds=1)
    assert 60 < most_within(writes, 60) <= 80


def test_the_pause_holds_between_one_users_clients(graphql):
    thread = ref(graphql.seed())
    for text in ("One", "Other"):
        client = paced(graphql)
        client.apply(client.comment(thread, text), approve=approve_all)
    first, second = graphql.hub.writes
    assert second.at - first.at >= timedelta(seconds=1)


def test_no_step_travels_with_one_that_it_depends_on(graphql):
    threads, beacon = [ref(graphql.seed()) for _ in range(5)], paced(graphql)
    beacon.apply(beacon.decline(threads, "No."), approve=approve_all)
    for seen in graphql.hub.writes[1:]:
        inputs = seen.variables.values()
        issues = [i.get("labelableId") or i.get("subjectId") or i["issueId"] for i in inputs]
        assert len(issues) == len(set(issues)) == 5


def test_the_hours_budget_stops_a_plan_between_threads_until_it_is_free(graphql, time):
    issues, beacon = [graphql.seed() for _ in range(30)], paced(graphql)
    plan = beacon.decline(map(ref, issues), "No.")
    database = beacon._state
    earlier = Pace(database, f"{plan.forge} tomas", GitHub.limits, lambda seconds: None)
    for _ in range(10):
        earlier.take_turn(47)
    time.advance(minutes=2)

    receipt = beacon.apply(plan, approve=approve_all)

    assert outcomes(receipt) == ["applied"] * 24 + ["unknown"] * 6
    assert all("status:declined" not in issue.label_names for issue in issues[24:])
    assert isinstance(receipt.error, RateLimited)
    time.advance(seconds=(receipt.error.until - time.now()).total_seconds())
    assert beacon.resume(plan.id).ok


def test_a_short_retry_after_is_waited_out(github):
    issue, beacon, told = github.seed(), paced(github), []
    github.hub.fail(when=is_write, headers={"Retry-After": 7}, **THROTTLES["403"])
    plan = beacon.comment(ref(issue), "Once")
    assert beacon.apply(plan, approve=approve_all, progress=told.append).ok
    first, second = github.hub.writes
    assert second.at - first.at >= timedelta(seconds=7)
    assert max(progress.waiting for progress in told) == pytest.approx(7, abs=1)
    assert issue.comment_texts == ["Once"]


def test_so_is_one_on_reading_back(graphql):
    issue, beacon = graphql.seed(), paced(graphql)
    graphql.hub.fail(skip=3, status=429, headers={"Retry-After": 7})
    assert beacon.apply(beacon.comment(ref(issue), "Once"), approve=approve_all).ok
    assert graphql.hub.faults[0].fired


@pytest.mark.parametrize(
    ("github", "kind"),
    [("gh", "too quickly"), *(("graphql", kind) for kind in THROTTLES)],
    indirect=["github"],
)
def test_a_long_one_stops_as_partial_and_keeps_the_text(github, time, kind):
    issue, beacon = github.seed(), paced(github)
    github.hub.fail(when=is_write, headers={"Retry-After": 900}, **THROTTLES[kind])

    receipt = beacon.apply(beacon.comment(ref(issue), "Once"), approve=approve_all)

    assert (receipt.state, time.slept) == ("partial", [])
    assert (receipt.error.until - time.now()).total_seconds() == pytest.approx(900, abs=30)
    assert beacon.resume(receipt.plan.id).ok
    assert issue.comment_texts == ["Once"]


def test_a_spent_quota_gives_the_time_of_its_reset(graphql, time):
    issue, beacon = graphql.seed(), paced(graphql)
    reset = int(time.now().timestamp()) + 1200
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset}
    graphql.hub.fail(when=is_write, headers=headers, **THROTTLES["primary"])
    receipt = beacon.apply(beacon.comment(ref(issue), "Once"), approve=approve_all)
    assert receipt.error.until.timestamp() == pytest.approx(reset, abs=30)


def test_short_ones_without_end_stop_it_too(graphql):
    issue, beacon = graphql.seed(), paced(graphql)
    graphql.hub.fail(when=is_write, times=float("inf"), status=429, headers={"Retry-After": 1})
    assert beacon.apply(beacon.comment(ref(issue), "Once"), approve=approve_all).state == "partial"
    assert len(graphql.hub.writes) == 4


def test_the_command_exits_6_with_the_time_and_the_way_to_resume(graphql):
    issue = graphql.seed()
    graphql.hub.fail(when=sending("addComment"), status=429, headers={"Retry-After": 900})

    ran = graphql.cli("beacon", "accept", ref(issue), "--yes")

    (entry,) = graphql.cli("beacon", "log", "--json").json["plans"]
    assert (ran.code, entry["state"]) == (6, "partial")
    assert "Try again after" in ran.err
    assert f"melange resume {entry['id']}" in ran.err
    assert graphql.cli("beacon", "resume").code == 0
    assert "applied" in (log := graphql.cli("beacon", "log").out)
    assert "approved by tomas (--yes)" in log
