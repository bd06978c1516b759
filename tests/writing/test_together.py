"""Several processes, and several people, at once."""

import json
from concurrent.futures import ThreadPoolExecutor

from melange import approve_all
from tests.org import finish
from tests.writing.actions import Trial, outage_at, ref, sending, statuses


def test_sends_in_parallel_all_reach_the_cache(graphql):
    titles = ["One", "Two", "Three"]
    sends = [
        graphql.start("atlas", "send", "beacon", title, "--impact", "important", "--yes")
        for title in titles
    ]
    assert [finish(process).code for process in sends] == [0] * 3
    cached = json.loads(graphql.cache_file("atlas").read_text())["threads"]
    assert sorted(thread["title"] for thread in cached) == sorted(titles)
    assert len(graphql.hub.repos["acme/atlas"].issue_map) == 3


def test_two_resumes_apply_a_plan_once(graphql):
    trial = Trial(graphql, "bulk")
    outage_at(graphql.hub, sending("addComment"))
    plan = trial.run(graphql.open("beacon")).plan
    graphql.hub.faults.clear()
    # Slow replies keep the first at work until the second has started.
    graphql.hub.latency = 0.1

    resumes = [graphql.start("beacon", "resume", plan.id) for _ in range(2)]

    assert [finish(process).code for process in resumes] == [0, 0]
    trial.assert_done_once()


def test_threads_that_apply_one_plan_write_it_once(graphql):
    trial, beacon = Trial(graphql, "bulk"), graphql.open("beacon")
    plan = trial.plan(beacon)
    with ThreadPoolExecutor(4) as pool:
        receipts = list(pool.map(lambda _: beacon.apply(plan, approve=approve_all), range(4)))
    assert all(receipt.ok for receipt in receipts)
    trial.assert_done_once()


def test_a_label_that_someone_adds_meanwhile_stays(graphql):
    issue = graphql.seed()
    meanwhile = sending("addLabelsToLabelable")
    graphql.hub.fail(when=meanwhile, status=0, then=lambda: issue.add_labels("security"))
    assert graphql.do("beacon", "accept", ref(issue)).outcome == "applied"
    assert "security" in issue.label_names


def test_a_label_that_someone_creates_meanwhile_counts_as_created(graphql):
    issue = graphql.seed()
    create = issue.repository.ensure_label
    graphql.hub.fail(when=sending("createLabel"), status=0, then=lambda: create("status:accepted"))
    assert graphql.do("beacon", "accept", ref(issue)).outcome == "applied"
    assert statuses(issue) == ["status:accepted"]


def test_of_two_writers_the_one_that_lost_says_so(graphql):
    issue, beacon, withdrawn = graphql.seed(), graphql.open("beacon"), []

    def withdraw_at_the_first_write(progress):
        if graphql.hub.writes and not withdrawn:
            withdrawn.append(graphql.do("atlas", "withdraw", ref(issue)))

    plan = beacon.accept(ref(issue))
    receipt = beacon.apply(plan, approve=approve_all, progress=withdraw_at_the_first_write)

    assert withdrawn[0].outcome == "applied"
    assert receipt.results[0].outcome == "skipped"
    assert "another change won: it became withdrawn" in receipt.results[0].reason
    assert {graphql.open(n).thread(ref(issue)).status for n in ("atlas", "beacon")} == {"withdrawn"}
