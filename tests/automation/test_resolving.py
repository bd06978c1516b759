"""Resolution by pull request, through `melange event` and `reconcile`."""

from functools import partial
from itertools import product

import pytest

from melange import approve_all
from melange.testing import Recorder
from tests.automation.actions import MIRA
from tests.sweep import swept


def statuses(issue):
    return [name for name in issue.label_names if name.startswith(("status:", "resolution:"))]


def reconcile(actions, name="ledger-api", plugins=()):
    client = actions.org.open(name, plugins)
    results = client.apply(client.reconcile(), approve=approve_all).results
    return [result.reason or result.outcome for result in results]


@swept(("login", "order"), product(["github-actions[bot]", "mira"], [1, -1]), 2)
def test_a_merge_and_the_closing_it_causes_resolve_once(actions, issue, beacon, login, order):
    actions.login = login
    beacon.add_pull("Page the export", "Fixes acme/atlas#1").merge()
    events = actions.fired()[::order]
    assert actions.run(events=events) == [MIRA]
    assert statuses(issue) == ["resolution:PR#1", "status:resolved"]
    assert issue.comment_texts == ["Resolved via acme/beacon#1\n\n_Recorded by `melange event`._"]
    written = len(actions.hub.writes)
    assert actions.run(events=events) == []
    assert len(actions.hub.writes) == written


def test_a_merge_whose_number_is_only_beside_the_pull_request(actions, issue, beacon):
    actions.login = "mira"
    beacon.add_pull("Page the export", "Fixes acme/atlas#1").merge()
    name, payload = actions.happened()[-2]
    actions.run(events=[(name, payload | {"number": 1, "pull_request": {"merged": True}})])
    assert statuses(issue) == ["resolution:PR#1", "status:resolved"]


def test_only_the_forges_own_closing_references_count(actions):
    four, five, six = (actions.org.seed(title) for title in ("Four", "Five", "Six"))
    actions.fired()
    four.repository.add_pull("Fix", "Discloses #1. Fixes #2.").merge()
    backport = four.repository.add_pull("Backport", "Fixes #3", base="release").merge()
    # GitHub also lists an issue that was linked by hand, whatever the branch.
    backport.closes = lambda: [six]
    four.repository.add_pull("Abandoned", "Fixes #3").close()
    actions.run()
    assert statuses(five) == ["resolution:PR#4", "status:resolved"]
    assert statuses(four) == statuses(six) == ["status:open"]


@pytest.mark.parametrize("private", [False, True])
def test_a_token_that_cannot_reach_the_thread_leaves_it_to_its_own_workflow(
    actions, issue, beacon, private
):
    actions.private = private
    beacon.add_pull("Page the export", "Fixes acme/atlas#1").merge()
    closed, merged = actions.fired()
    assert actions.run(events=[merged]) == []
    assert actions.run(events=[closed]) == [MIRA]


def test_a_link_is_labelled_and_resolves_when_all_have_merged(actions, issue, beacon):
    first, second = beacon.add_pull("Page"), beacon.add_pull("Test")
    issue.comment("tomas", "Fixed in beacon#1 and beacon#2")
    assert actions.run() == [MIRA]
    assert statuses(issue)[:2] == ["resolution:PR#1", "resolution:PR#2"]
    first.merge()
    assert actions.run() == []
    assert reconcile(actions) == ["acme/beacon#2 is not merged yet"]
    second.merge()
    assert (actions.run(), actions.schedule()) == ([], [MIRA])
    assert (issue.stateReason, statuses(issue)[2:]) == ("COMPLETED", ["status:resolved"])


def test_a_link_to_what_has_merged_resolves_at_once_with_one_message(actions, issue, beacon):
    beacon.add_pull("Page").merge()
    issue.comment("tomas", "Resolved via #1")
    commented = actions.fired()[:1]
    assert actions.run(events=commented * 2) == [MIRA]
    assert actions.org.open("atlas").thread("atlas#1").resolution_pr == "acme/beacon#1"
    assert issue.state == "CLOSED"


def test_closing_with_a_comment_is_resolved_by_just_one_of_its_two_runs(actions, issue, beacon):
    beacon.add_pull("Page").merge()
    issue.comment("tomas", "Resolved via beacon#1")
    issue.close()
    commented, closed, _ = actions.fired()
    assert (actions.run(events=[commented]), len(issue.comment_list)) == ([], 1)
    assert (actions.run(events=[closed]), len(issue.comment_list)) == ([MIRA], 2)


def test_a_link_to_an_abandoned_pull_request_resolves_nothing(actions, issue, beacon):
    beacon.add_pull("Page").close()
    issue.comment("tomas", "Fixed in beacon#1")
    assert reconcile(actions) == ["acme/beacon#1 was closed without merging"]


def test_a_run_that_another_overtakes_is_silent_and_no_failure(actions, issue):
    def reads_thread(seen):
        return "timelineItems" in seen.query

    issue.close()
    overtake = partial(issue.add_labels, "status:resolved")
    actions.hub.fail(when=reads_thread, skip=1, status=0, then=overtake)
    ran = actions.deliver(*actions.fired()[0])
    assert (ran.code, actions.pings(), actions.hub.writes) == (0, [], [])
    assert "Left acme/atlas#1 to others" in ran.err


def test_a_private_member_is_honoured_and_a_reader_is_not(actions, issue, beacon):
    beacon.add_pull("Page").merge()
    actions.hub.private_members.add("tomas")
    issue.repository.roles["reader"] = "READ"
    issue.comment("reader", "Resolved via beacon#1")
    actions.run()
    assert statuses(issue) == ["status:blocked", "status:open"]
    issue.comment("tomas", "Resolved via beacon#1")
    actions.run()
    assert statuses(issue) == ["resolution:PR#1", "status:resolved"]


def test_a_bare_number_must_fit_just_one_repository(actions, issue, beacon):
    for repo in (issue.repository, beacon, beacon):
        repo.add_pull("Fix").merge()
    issue.comment("tomas", "Resolved via #2")
    assert "may mean acme/atlas#2 or acme/beacon#2" in reconcile(actions)[0]
    beacon.forbidden = True
    assert "cannot read acme/beacon" in reconcile(actions)[0]
    beacon.forbidden = False
    issue.comment("tomas", "Sorry: resolved via beacon#2")
    assert reconcile(actions) == ["applied"]


def test_a_link_that_a_listing_no_longer_holds_still_counts(actions, issue, beacon):
    beacon.add_pull("Page").merge()
    for text in ["Fixed in beacon#1", *["Still talking"] * 25]:
        issue.comment("tomas", text)
    assert reconcile(actions) == ["applied"]


@pytest.mark.parametrize(("name", "action"), [("beacon", "decline"), ("atlas", "withdraw")])
def test_what_was_turned_down_never_becomes_resolved(actions, issue, beacon, name, action):
    issue.comment("tomas", "Fixed in beacon#1")
    status = actions.org.do(name, action, "atlas#1", "No.").thread.status
    beacon.add_pull("Page", "Fixes acme/atlas#1").merge()
    actions.run()
    actions.schedule()
    assert (reconcile(actions), statuses(issue)) == ([], [f"status:{status}"])


@pytest.mark.parametrize(
    ("why", "status"), [("COMPLETED", "resolved"), ("NOT_PLANNED", "declined")]
)
def test_closing_and_reopening_by_hand_are_recorded(actions, issue, why, status):
    for _ in range(2):
        issue.close(why)
        assert actions.run() == [MIRA]
        assert statuses(issue) == [f"status:{status}"]
        issue.reopen()
        actions.run()
        assert statuses(issue) == ["status:open"]
    assert not actions.org.open("beacon").thread("atlas#1").reply_waiting


def test_a_fix_that_did_not_work_does_not_resolve_it_again(actions, issue, beacon, time):
    beacon.add_pull("Page", "Fixes acme/atlas#1").merge()
    actions.run()
    time.advance(hours=1)
    issue.reopen()
    actions.run()
    assert actions.schedule() == []
    assert issue.state == "OPEN"
    issue.comment("tomas", "Fixed in beacon#2")
    beacon.add_pull("Page properly").merge()
    assert reconcile(actions) == ["applied"]


def test_the_schedule_makes_up_for_lost_runs_in_its_own_repository(actions, beacon, time):
    long_ago = actions.org.seed("Closed long ago")
    long_ago.close()
    time.advance(days=8)
    linked, closed = actions.org.seed("Linked"), actions.org.seed("Closed")
    theirs = actions.org.seed("Theirs", repo="acme/ledger-api")
    beacon.add_pull("Page").merge()
    for each in (linked, theirs):
        each.comment("tomas", "Fixed in beacon#1")
    closed.close("NOT_PLANNED")
    actions.fired()
    # Both come in one digest.
    assert actions.schedule() == [MIRA]
    assert [statuses(each)[-1] for each in (long_ago, linked, closed, theirs)] == [
        f"status:{status}" for status in ("open", "resolved", "declined", "open")
    ]
    assert actions.schedule() == []


def test_the_schedule_finishes_what_a_failed_run_began(actions, issue, beacon, time):
    beacon.add_pull("Page").merge()
    issue.comment("tomas", "Fixed in beacon#1")
    issue.add_labels("status:resolved", "resolution:PR#1")
    actions.fired()
    assert actions.schedule() == []
    time.advance(hours=1)
    assert actions.schedule() == [MIRA]
    assert (issue.state, statuses(issue)[1:]) == ("CLOSED", ["status:resolved"])


@pytest.mark.parametrize(("failures", "code", "comments"), [(1, 0, 1), (99, 6, 0)])
def test_a_run_that_fails_half_way_still_announces_once(actions, issue, failures, code, comments):
    issue.close()
    (closed,) = actions.fired()
    actions.hub.fail(when=lambda seen: "addComment" in seen.query, status=500, times=failures)
    assert (actions.deliver(*closed).code, actions.pings()) == (code, [MIRA])
    actions.hub.faults.clear()
    assert actions.run(events=[closed]) + actions.schedule() == []
    assert (statuses(issue), len(issue.comment_list)) == (["status:resolved"], comments)


def test_a_run_that_could_not_label_leaves_the_word_to_the_next(actions, issue):
    issue.close()
    (closed,) = actions.fired()
    actions.hub.fail(when=lambda seen: "addLabels" in seen.query, status=500, times=99)
    assert (actions.deliver(*closed).code, actions.pings()) == (6, [])
    actions.hub.faults.clear()
    assert actions.schedule() == [MIRA]


def test_reconcile_tells_the_notifiers_and_waits_for_approval(actions, issue, beacon):
    beacon.add_pull("Page", "Fixes acme/atlas#1").merge()
    waiting = actions.org.cli("atlas", "reconcile", "--json")
    assert (waiting.code, actions.hub.writes) == (3, [])
    heard = Recorder()
    assert reconcile(actions, plugins=[heard]) == ["applied"]
    assert [(event.kind, event.recipient.name) for event in heard.events] == [("resolved", "atlas")]
    # The plan that waited is out of date now, though the thread read as resolved all along.
    actions.org.cli("atlas", "approve", waiting.json["plan"]["id"], "--yes")
    assert issue.comment_texts == ["Resolved via acme/beacon#1"]


def test_a_forge_without_pull_requests_has_nothing_to_reconcile(local):
    merge = {"action": "closed", "pull_request": {"number": 1, "merged": True}}
    merge["repository"] = {"full_name": "acme/atlas"}
    assert local.open("atlas").handle_event("pull_request", merge).receipt is None
    local.do("beacon", "comment", local.send().id, "Fixed in beacon#1")
    assert local.cli("atlas", "reconcile")[:2] == (0, "No thread waits for a pull request.\n")


@pytest.mark.parametrize("reads", ["by its number", "in any way"])
def test_a_pull_request_that_the_forge_fails_on_holds_no_other_thread(graphql, reads):
    held, fixed = graphql.seed("Held"), graphql.seed("Fixed")
    for issue, repo in ((held, "ledger-api"), (fixed, "beacon")):
        graphql.hub.repos[f"acme/{repo}"].add_pull("Page the export").merge()
        issue.comment("tomas", f"Fixed in acme/{repo}#1")

    def reads_it(seen):
        field = "pullRequest(" if reads == "by its number" else "pullRequest"
        return field in seen.query and "ledger-api" in seen.variables.values()

    fault = graphql.hub.fail(when=reads_it, times=float("inf"), status=500)
    ran = graphql.cli("beacon", "reconcile", "--yes")
    assert (held.state, fixed.state) == ("OPEN", "CLOSED"), ran
    assert "atlas#1: could not read acme/ledger-api#1" in ran.out

    fault.times = 0
    assert (graphql.cli("beacon", "reconcile", "--yes").code, held.state) == (0, "CLOSED")


@pytest.mark.parametrize("then", ["run again", "schedule"])
@pytest.mark.parametrize("field", ["pullRequests(", "pullRequest("])
def test_a_passing_failure_costs_no_closing_its_pull_request(actions, issue, beacon, field, then):
    linked = field == "pullRequest("
    beacon.add_pull("Page the export", "" if linked else "Fixes acme/atlas#1").merge()
    if linked:
        issue.comment("tomas", "Fixed in acme/beacon#1")
        issue.close()
    (closing,) = (e for e in actions.fired() if e[0] == "issues")
    fault = actions.hub.fail(when=lambda seen: field in seen.query, times=float("inf"))
    assert actions.deliver(*closing).code == 1
    assert (actions.schedule(), actions.hub.writes) == ([], [])

    fault.times = 0
    assert (actions.schedule() if then == "schedule" else actions.run(events=[closing])) == [MIRA]
    assert issue.comment_texts[-1].startswith("Resolved via acme/beacon#1")


def test_a_lasting_failure_holds_a_closing_for_a_day(actions, issue, time):
    issue.close()
    actions.hub.fail(when=lambda seen: "pullRequests(" in seen.query, times=float("inf"))
    time.advance(hours=25)
    ran = actions.deliver("schedule", {"repository": {"name": "atlas"}})
    assert (ran.code, actions.pings(), statuses(issue)) == (0, [MIRA], ["status:resolved"])
    assert "Could not read the merges in acme/beacon" in ran.err


def test_a_merge_that_is_listed_twice_is_named_once(graphql, monkeypatch):
    issue, client = graphql.seed(), graphql.open("atlas")
    graphql.hub.repos["acme/beacon"].add_pull("Page", "Fixes acme/atlas#1").merge()
    forge = type(client.transport.pull_requests)
    listed = forge.merged_pulls
    monkeypatch.setattr(forge, "merged_pulls", lambda *asked: [*listed(*asked)] * 2)
    client.apply(client.reconcile(), approve=approve_all)
    assert issue.comment_texts == ["Resolved via acme/beacon#1"]


def test_a_label_that_catches_up_is_called_an_update(graphql):
    repo = graphql.hub.repos["acme/atlas"]
    repo.roles["tomas"] = "READ"
    repo.files[".loa.config.yaml"] = (graphql.root / "atlas/.loa.config.yaml").read_text()
    graphql.seed().comment("tomas", "/accept")
    assert "Update acme/atlas#1" in graphql.open("atlas").reconcile().preview()
    assert "✓ Updated atlas#1" in graphql.cli("atlas", "reconcile", "--yes").out
