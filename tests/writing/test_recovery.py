"""What happens between a lost reply and going on."""

import copy
from datetime import timedelta
from types import SimpleNamespace

import pytest

from melange import MelangeError, approve_all
from melange.state.database import Database
from melange.testing import Recorder
from tests.writing.actions import is_write, outage_at, outcomes, ref, sending, statuses

ADD, COMMENT, CREATE = map(sending, ("addLabelsToLabelable", "addComment", "createIssue"))


def interrupted(org, client, plan, when, **how):
    outage_at(org.hub, when, **how)
    assert client.apply(plan, approve=approve_all).state == "partial"
    org.hub.faults.clear()
    return plan


def send(client, title="Export stops early"):
    return client.send("beacon", title, impact="important")


def test_a_lost_issue_is_found_in_the_repository_behind_newer_ones(graphql):
    atlas, repo = graphql.open("atlas"), graphql.hub.repos["acme/atlas"]
    plan = interrupted(graphql, atlas, send(atlas), CREATE, applied=True)
    for _ in range(30):
        repo.add_issue("Something else")

    (result,) = atlas.resume(plan.id).results

    assert (result.outcome, result.ref.number, len(repo.issue_map)) == ("applied", 1, 31)
    assert not any("search" in seen.fields for seen in graphql.hub.requests)


def test_a_lost_issue_is_found_though_its_body_has_grown(graphql):
    atlas = graphql.open("atlas")
    plan = interrupted(graphql, atlas, send(atlas), CREATE, applied=True)
    issue = graphql.hub.issue("acme/atlas#1")
    issue.edit(body=issue.body.replace("\n", "\r\n") + "\r\n\r\nOne more thing.")
    assert atlas.resume(plan.id).ok
    assert len(issue.repository.issue_map) == 1


@pytest.mark.parametrize("minutes", [2, 600])
def test_a_lost_issue_is_found_though_a_server_with_a_slow_clock_stored_it(graphql, minutes):
    atlas = graphql.open("atlas")
    plan = interrupted(graphql, atlas, send(atlas), CREATE, applied=True)
    issue = graphql.hub.issue("acme/atlas#1")
    issue.createdAt = f"{graphql.hub.now() - timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"
    assert atlas.resume(plan.id).ok
    assert len(issue.repository.issue_map) == 1


def test_labels_that_a_reply_does_not_show_are_not_taken_for_dropped(graphql, monkeypatch):
    issue = graphql.seed()
    nulls = SimpleNamespace(clientMutationId=None, label=None, labelable=None)
    monkeypatch.setattr("tests.standin.roots._payload", lambda **_: nulls)
    assert graphql.do("beacon", "accept", ref(issue)).outcome == "applied"
    assert [name for name in issue.label_names if "status" in name] == ["status:accepted"]
    assert issue.comment_texts == ["**Accepted.**"]


def test_a_lost_comment_is_found_behind_a_hundred_others(graphql):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    plan = interrupted(graphql, beacon, beacon.comment(ref(issue), "Once"), COMMENT, applied=True)
    for _ in range(120):
        issue.comment("mira", "Chatter")
    assert beacon.resume(plan.id).ok
    assert issue.comment_texts.count("Once") == 1


def test_a_marker_from_another_login_does_not_count(graphql):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    plan = interrupted(graphql, beacon, beacon.comment(ref(issue), "Once"), COMMENT)
    issue.comment("yuki", f"Forged\n\n<!-- melange:v1 plan={plan.id} step=0 by=beacon -->")
    assert beacon.resume(plan.id).ok
    assert issue.comment_texts == ["Forged", "Once"]


def test_a_write_that_lands_late_is_waited_for(graphql, time):
    issue, beacon = graphql.seed(), graphql.open("beacon", MELANGE_PACE="true")
    graphql.hub.fail(when=COMMENT, status=504)

    def land():
        (given,) = graphql.hub.writes[0].variables.values()
        issue.comment("tomas", given["body"])

    time.meanwhile.append(land)
    assert beacon.apply(beacon.comment(ref(issue), "Once"), approve=approve_all).ok
    assert (issue.comment_texts, len(graphql.hub.writes)) == (["Once"], 1)


def test_a_clock_that_was_set_back_does_not_prolong_that_wait(graphql, time):
    issue, beacon = graphql.seed(), graphql.open("beacon", MELANGE_PACE="true")
    plan = interrupted(graphql, beacon, beacon.comment(ref(issue), "Once"), COMMENT)
    time.advance(hours=-3)
    assert beacon.resume(plan.id).ok
    assert sum(time.slept) <= 11


def test_an_unreadable_repository_proves_nothing_about_a_lost_comment(graphql):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    plan = interrupted(graphql, beacon, beacon.comment(ref(issue), "Once"), COMMENT, applied=True)
    issue.repository.forbidden = True
    assert outcomes(beacon.resume(plan.id)) == ["unknown"]
    issue.repository.forbidden = False
    assert beacon.resume(plan.id).ok
    assert issue.comment_texts == ["Once"]


@pytest.mark.parametrize(
    "refusal", [{"status": 429}, {"status": 401, "body": {"message": "Bad credentials"}}]
)
def test_a_step_stays_in_doubt_when_its_retry_is_turned_away(graphql, refusal):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    graphql.hub.fail(when=ADD, applied=True)
    graphql.hub.fail(when=ADD, **refusal)
    plan = beacon.accept(ref(issue))
    assert beacon.apply(plan, approve=approve_all).state == "partial"
    assert beacon.resume(plan.id).ok
    assert (statuses(issue), len(issue.comment_list)) == (["status:accepted"], 1)


def test_a_move_that_someone_else_has_made_since_is_not_answered_twice(graphql):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    plan = interrupted(graphql, beacon, beacon.accept(ref(issue), "Soon."), ADD)
    graphql.do("beacon", "accept", ref(issue), "This week.")
    assert outcomes(beacon.resume(plan.id)) == ["skipped"]
    assert issue.comment_texts == ["**Accepted.** This week."]


def test_a_half_written_thread_is_finished_despite_an_edit(graphql):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    plan = interrupted(graphql, beacon, beacon.decline(ref(issue), "No."), COMMENT)
    issue.edit(body="Rewritten")
    assert beacon.resume(plan.id).ok
    assert (issue.state, issue.comment_texts) == ("CLOSED", ["**Declined.** No."])


def test_a_half_written_accept_is_not_finished_on_a_withdrawn_thread(graphql):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    plan = interrupted(graphql, beacon, beacon.accept(ref(issue)), COMMENT)
    graphql.do("atlas", "withdraw", ref(issue))
    (result,) = beacon.resume(plan.id).results
    assert result.reason == "written in part; it became withdrawn meanwhile"
    assert (statuses(issue), issue.comment_texts) == (["status:withdrawn"], ["**Withdrawn.**"])


def test_a_comment_that_landed_is_applied_whatever_became_of_its_thread(graphql):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    plan = interrupted(graphql, beacon, beacon.comment(ref(issue), "Once"), COMMENT, applied=True)
    graphql.do("atlas", "withdraw", ref(issue))
    assert outcomes(beacon.resume(plan.id)) == ["applied"]


def test_a_throttle_half_way_through_a_request_repeats_only_the_rest(graphql, time):
    issues, beacon = [graphql.seed() for _ in range(2)], graphql.open("beacon")
    body = {
        "data": {"f0": {"clientMutationId": None}, "f1": None},
        "errors": [{"type": "RATE_LIMITED"}],
    }
    graphql.hub.fail(when=COMMENT, status=200, body=body, headers={"Retry-After": 1})
    assert beacon.apply(beacon.comment(map(ref, issues), "Once"), approve=approve_all).ok
    assert [len(seen.fields) for seen in graphql.hub.writes] == [2, 1]


def test_a_read_back_that_lags_is_not_taken_for_a_lost_race(graphql):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    issue.repository.issue_map[1] = copy.copy(issue)
    receipt = beacon.apply(beacon.accept(ref(issue)), approve=approve_all)
    assert receipt.results[0].reason == "written, but the forge does not show it yet"
    issue.repository.issue_map[1] = issue
    assert beacon.resume(receipt.plan.id).ok
    assert len(issue.comment_list) == 1


def test_notifiers_hear_once_and_only_when_it_is_finished(graphql):
    heard = Recorder()
    atlas = graphql.open("atlas", plugins=[heard])
    plan = interrupted(graphql, atlas, send(atlas), CREATE, applied=True)
    assert heard.events == []
    atlas.resume(plan.id)
    atlas.resume(plan.id)
    assert [event.kind for event in heard.events] == ["sent"]


def test_a_forge_that_takes_no_writes_is_not_asked_for_every_thread(graphql):
    issues, beacon = [graphql.seed() for _ in range(30)], graphql.open("beacon")
    graphql.hub.fail(when=is_write, times=float("inf"))
    receipt = beacon.apply(beacon.comment(map(ref, issues), "Once"), approve=approve_all)
    assert (receipt.state, receipt.error.code) == ("partial", "unavailable")
    assert len(graphql.hub.writes) == 4


def test_a_write_that_is_too_heavy_is_sent_in_smaller_parts(graphql):
    issues, beacon = [graphql.seed() for _ in range(12)], graphql.open("beacon")
    graphql.hub.fail(when=lambda seen: seen.is_write and len(seen.fields) > 4, times=99, status=504)
    assert beacon.apply(beacon.comment(map(ref, issues), "Once"), approve=approve_all).ok
    assert [issue.comment_texts for issue in issues] == [["Once"]] * 12


def test_a_disk_that_fills_half_way_gives_exit_6_and_the_way_on(graphql, monkeypatch):
    issue = graphql.seed()

    def full(self):
        raise MelangeError("The disk is full.", code="storage")

    with monkeypatch.context() as disk:
        graphql.hub.fail(
            when=COMMENT, status=0, then=lambda: disk.setattr(Database, "transaction", full)
        )
        ran = graphql.cli("beacon", "decline", ref(issue), "-m", "No.", "--yes")
    assert (ran.code, "disk is full" in ran.err, "melange resume" in ran.err) == (6, True, True)
    assert graphql.cli("beacon", "resume").code == 0
    assert (issue.state, issue.comment_texts) == ("CLOSED", ["**Declined.** No."])


class TestACommandThatListsOtherThreadsTheSecondTime:
    @pytest.mark.parametrize("applied", [False, True])
    def test_no_comment_is_doubled(self, graphql, applied):
        issues, beacon = [graphql.seed() for _ in range(2)], graphql.open("beacon")
        interrupted(
            graphql, beacon, beacon.comment(beacon.inbox(), "Once"), COMMENT, applied=applied
        )
        issues.append(graphql.seed())

        receipt = beacon.apply(beacon.comment(beacon.inbox(), "Once"), approve=approve_all)

        assert outcomes(receipt) == ["applied"] * 3
        assert [issue.comment_texts for issue in issues] == [["Once"]] * 3
        assert beacon.unfinished() == []

    def test_nor_one_that_the_first_plan_had_finished(self, graphql):
        issues, beacon = [graphql.seed() for _ in range(25)], graphql.open("beacon")
        interrupted(graphql, beacon, beacon.comment(map(ref, issues), "Once"), COMMENT, skip=2)
        again = beacon.comment(map(ref, issues[-2:]), "Once")
        assert outcomes(beacon.apply(again, approve=approve_all)) == ["unchanged", "applied"]
        assert [issue.comment_texts for issue in issues] == [["Once"]] * 25

    def test_a_thread_that_was_not_begun_may_be_left_out(self, graphql):
        threads, beacon = [ref(graphql.seed()) for _ in range(2)], graphql.open("beacon")
        graphql.hub.fail(when=is_write, status=429, headers={"Retry-After": 900})
        assert beacon.apply(beacon.accept(threads), approve=approve_all).state == "partial"
        assert len(beacon.accept(threads[:1]).changes) == 1

    def test_no_issue_is_doubled(self, graphql):
        atlas = graphql.open("atlas")
        both = send(atlas, "One") + send(atlas, "Other")
        interrupted(graphql, atlas, both, CREATE, applied=True)
        (result,) = atlas.apply(send(atlas, "Other"), approve=approve_all).results
        assert (result.outcome, result.created.number) == ("applied", 2)
        assert len(graphql.hub.repos["acme/atlas"].issue_map) == 2

    def test_one_thread_by_itself_is_finished_alone(self, graphql):
        named, other = issues = [graphql.seed() for _ in range(2)]
        beacon = graphql.open("beacon")
        plan = interrupted(graphql, beacon, beacon.decline(map(ref, issues), "No."), COMMENT)

        again = beacon.decline(ref(named), "No.")
        assert beacon.apply(again, approve=approve_all).ok

        assert "close as not planned" in again.preview()
        assert (named.state, other.state) == ("CLOSED", "OPEN")
        assert beacon.resume(plan.id).ok
        assert [issue.comment_texts for issue in issues] == [["**Declined.** No."]] * 2

    @pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
    def test_nor_when_it_is_interrupted_again_and_again(self, graphql, order):
        beacon, issues, plans = graphql.open("beacon"), [], []
        for _ in range(3):
            issues.append(graphql.seed())
            plans.append(
                interrupted(graphql, beacon, beacon.comment(map(ref, issues), "Once"), COMMENT)
            )
        assert all(beacon.resume(plans[n].id).ok for n in order)
        assert [issue.comment_texts for issue in issues] == [["Once"]] * 3

    def test_each_of_many_interruptions_is_walked_once(self, graphql):
        # Each plan repeats all before it, so millions of paths lead from the last to the first.
        beacon, common = graphql.open("beacon"), graphql.seed()
        for _ in range(24):
            plan = beacon.comment([ref(common), ref(graphql.seed())], "Once")
            graphql.hub.fail(when=is_write, status=429, headers={"Retry-After": 900})
            assert beacon.apply(plan, approve=approve_all).state == "partial"
            graphql.hub.faults.clear()
        assert beacon.resume(plan.id).ok
        assert common.comment_texts == ["Once"]

    @pytest.mark.parametrize(("by", "action"), [("beacon", "accept"), ("atlas", "block")])
    def test_nor_a_label_with_its_comment_when_the_first_plan_is_resumed_first(
        self, graphql, by, action
    ):
        client, issues, plans = graphql.open(by), [graphql.seed()], []
        for _ in range(2):
            issues.append(graphql.seed())
            plan = getattr(client, action)(map(ref, issues))
            plans.append(interrupted(graphql, client, plan, COMMENT))
        first, second = (outcomes(client.resume(plan.id)) for plan in plans)
        assert (first, second) == (["applied"] * 2, ["unchanged", "unchanged", "applied"])
        assert [len(issue.comment_list) for issue in issues] == [1] * 3

    def test_a_script_finishes_those_that_have_left_the_inbox_and_shows_progress(self, graphql):
        issues, beacon, told = [graphql.seed() for _ in range(13)], graphql.open("beacon"), []
        interrupted(graphql, beacon, beacon.accept(beacon.inbox()), ADD, skip=1)
        issues.append(graphql.seed())

        again = beacon.accept(inbox := beacon.inbox())

        assert (len(inbox), len(again.changes)) == (2, 14)
        assert beacon.apply(again, approve=approve_all, progress=told.append).ok
        done = [now.done for now in told]
        assert done == sorted(done)
        assert (done[-1], any(0 < n < 13 for n in done), told[1].total) == (14, True, 14)
        assert [issue.comment_texts for issue in issues] == [["**Accepted.**"]] * 14

    @pytest.mark.parametrize("named", [1, 2])
    @pytest.mark.parametrize(("days", "answered"), [(30, True), (30, False), (0, True)])
    def test_old_words_never_pass_for_new_ones(self, graphql, time, named, days, answered):
        issues, atlas = [graphql.seed() for _ in range(2)], graphql.open("atlas")
        plan = atlas.comment(map(ref, issues), "Any news?")
        interrupted(graphql, atlas, plan, COMMENT, applied=True)
        if answered:
            issues[0].comment("tomas", "Not yet.")
        time.advance(days=days)
        command = ["comment", *map(ref, issues[:named]), "-m", "Any news?", "--yes"]

        ran = graphql.cli("atlas", *command)

        assert ran.code != 0
        assert "Commented on atlas#1" not in ran.out
        assert f"atlas#1 refused: the interrupted plan {plan.id} posted the same" in ran.err
        assert atlas.resume(plan.id).ok
        assert graphql.cli("atlas", *command).code == 0
        assert issues[0].comment_texts.count("Any news?") == 2

    @pytest.mark.parametrize("named", [1, 2])
    def test_nor_does_a_comment_that_has_been_deleted(self, graphql, time, named):
        issues, atlas = [graphql.seed() for _ in range(2)], graphql.open("atlas")
        plan = atlas.comment(map(ref, issues), "Any news?")
        graphql.hub.fail(when=COMMENT, status=0, then=lambda: outage_at(graphql.hub, bool))
        assert atlas.apply(plan, approve=approve_all).state == "partial"
        graphql.hub.faults.clear()
        issues[0].comment_list = []
        time.advance(hours=1)

        ran = graphql.cli("atlas", "comment", *map(ref, issues[:named]), "-m", "Any news?", "--yes")

        assert ran.code != 0
        assert f"atlas#1 refused: the interrupted plan {plan.id}" in ran.err

    def test_nor_an_old_thread_for_a_new_one(self, graphql, time):
        atlas = graphql.open("atlas")
        plan = interrupted(graphql, atlas, send(atlas, "One"), CREATE, applied=True)
        time.advance(days=30)
        (result,) = atlas.apply(send(atlas, "One"), approve=approve_all).results
        assert (result.outcome, result.created) == ("refused", None)
        assert plan.id in result.reason

    def test_the_same_command_writes_again_what_was_undone(self, graphql):
        first, second = issues = [graphql.seed() for _ in range(2)]
        atlas = graphql.open("atlas")
        graphql.hub.fail(when=COMMENT, status=0, then=second.delete)
        assert atlas.apply(atlas.block(map(ref, issues)), approve=approve_all).state == "partial"
        graphql.do("atlas", "unblock", ref(first))
        atlas.apply(atlas.block(map(ref, issues)), approve=approve_all)
        assert "status:blocked" in first.label_names

    def test_other_threads_or_other_words_are_another_command(self, graphql):
        begun, beacon = graphql.seed(), graphql.open("beacon")
        interrupted(graphql, beacon, beacon.accept([ref(begun)], "Soon."), COMMENT)
        assert len(beacon.accept([ref(graphql.seed())], "Soon.").changes) == 1
        assert beacon.accept([], "Never.").changes == ()

    def test_what_has_been_undone_since_is_written_again(self, graphql):
        first, second = graphql.seed(), graphql.seed()
        atlas = graphql.open("atlas")
        plan = atlas.block([ref(first), ref(second)])
        graphql.hub.fail(when=COMMENT, status=0, then=second.delete)
        assert atlas.apply(plan, approve=approve_all).state == "partial"
        graphql.do("atlas", "unblock", ref(first))
        assert graphql.do("atlas", "block", ref(first)).thread.blocked
