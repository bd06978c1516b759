"""Bulk triage, from a script and from a shell."""

import os
import signal
import threading

import pytest

from melange import approve_all
from tests.org import finish
from tests.writing.actions import Trial, outage_at, outcomes, ref, sending, statuses


def test_plans_add_up_and_are_approved_once(graphql):
    wanted, unwanted, done = issues = [graphql.seed() for _ in range(3)]
    elsewhere = graphql.seed(to="ledger-api")
    done.add_labels("status:accepted")
    beacon, shown = graphql.open("beacon"), []
    plan = sum(
        [
            beacon.accept(map(ref, (wanted, done, elsewhere))),
            beacon.comment(ref(wanted), "Which version?"),
            beacon.decline(ref(unwanted), "No."),
        ]
    )

    receipt = beacon.apply(plan, approve=lambda plan: shown.append(plan) or True)

    assert shown == [plan]
    assert outcomes(receipt) == ["applied", "unchanged", "refused", "applied", "applied"]
    assert [issue.comment_texts for issue in issues] == [
        ["**Accepted.**", "Which version?"],
        ["**Declined.** No."],
        [],
    ]


def test_progress_rises_to_the_total(graphql):
    threads, beacon, told = [ref(graphql.seed()) for _ in range(30)], graphql.open("beacon"), []
    beacon.apply(beacon.accept(threads), approve=approve_all, progress=told.append)
    done = [progress.done for progress in told]
    assert done == sorted(done)
    assert sorted(set(done)) == [0, 12, 24, 30]
    assert {progress.total for progress in told} == {30}


def test_a_keyboard_interrupt_leaves_a_plan_that_resumes(graphql):
    trial, beacon = Trial(graphql, "bulk"), graphql.open("beacon")

    def interrupt(progress):
        if len(graphql.hub.writes) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        beacon.apply(trial.plan(beacon), approve=approve_all, progress=interrupt)
    (entry,) = beacon.unfinished()
    assert outcomes(beacon.receipt(entry.plan.id)) == ["unknown"] * 3
    assert beacon.resume(entry.plan.id).ok
    trial.assert_done_once()


def test_ctrl_c_during_a_request_stops_cleanly_and_says_how_to_go_on(github):
    trial, over = Trial(github, "bulk"), threading.Event()

    def press_ctrl_c():
        os.killpg(process.pid, signal.SIGINT)
        over.wait(60)

    github.hub.fail(when=sending("addComment"), applied=True, then=press_ctrl_c)
    process = github.start("beacon", *trial.command)
    ran = finish(process)
    over.set()

    (entry,) = github.open("beacon").unfinished()
    assert ran.code == 6
    assert ran.err.endswith(f"melange resume {entry.plan.id}\n")
    assert github.cli("beacon", "resume").code == 0
    trial.assert_done_once()


@pytest.mark.parametrize(
    ("threads", "when"), [(3, "removeLabelsFromLabelable"), (26, "closeIssue")]
)
def test_the_pipeline_run_again_finishes_what_has_left_the_inbox(graphql, threads, when):
    issues = [graphql.seed() for _ in range(threads)]

    def pipeline():
        listed = graphql.cli("beacon", "inbox", "--ids")
        ran = graphql.cli("beacon", "decline", "-", "-m", "No.", "--yes", input=listed.out)
        return ran._replace(err=listed.err + ran.err)

    outage_at(graphql.hub, sending(when))
    assert pipeline().code == 6
    graphql.hub.faults.clear()

    again = pipeline()

    assert (again.code, "A plan was interrupted" in again.err) == (0, True)
    assert again.out.endswith(f"{threads} applied\n")
    assert graphql.open("beacon").unfinished() == []
    assert {(i.state, *statuses(i), *i.comment_texts) for i in issues} == {
        ("CLOSED", "status:declined", "**Declined.** No.")
    }


def test_ctrl_c_ends_the_command_and_not_just_one_of_its_plans(local):
    threads, beacon = [local.send() for _ in range(2)], local.open("beacon")
    first, second = (beacon.propose(beacon.accept(thread)).plan.id for thread in threads)

    with local.sandbox.failing(KeyboardInterrupt(), writes_only=True):
        ran = local.cli("beacon", "approve", first, second, "--yes", "--json")

    assert (ran.code, [plan["id"] for plan in ran.json["plans"]]) == (6, [first])
    assert [entry.state for entry in beacon.log()] == ["pending", "partial"]


def test_the_preview_says_once_what_many_threads_get(local):
    threads, beacon = [local.send(title) for title in ("One", "Two", "Six")], local.open("beacon")
    plan = beacon.comment(threads[:2], "Soon.") + beacon.comment(threads[2], "Never.")
    assert plan.preview().split("\n")[3:] == [
        'Comment acme/atlas#1: "One"',
        'Comment acme/atlas#2: "Two"',
        "  each of these 2:",
        "  comment:",
        "  │ Soon.",
        "",
        'Comment acme/atlas#3: "Six"',
        "  comment:",
        "  │ Never.",
    ]


def test_accepting_twenty_takes_at_most_ten_requests(graphql):
    repos = ("acme/atlas", "acme/ledger-api")
    threads = [ref(graphql.seed(repo=repo)) for repo in repos for _ in range(10)]
    assert graphql.cli("beacon", "accept", *threads, "--yes").code == 0
    assert len(graphql.hub.requests) <= 10


def test_a_send_takes_two_requests_once_its_labels_exist(graphql):
    graphql.seed()
    assert (
        graphql.cli("atlas", "send", "beacon", "Slow", "--impact", "important", "--yes").code == 0
    )
    assert len(graphql.hub.requests) == 2
