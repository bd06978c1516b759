"""Leaving threads out of a plan, and planning for many at little cost."""

import pytest

from melange import InvalidInput, Refused, approve_all


@pytest.fixture
def beacon(local):
    for title in ("One", "Two", "Three"):
        local.send(title)
    return local.open("beacon")


def commented(client):
    return {thread.number: thread.comments for thread in client.everything(sync=True)}


@pytest.mark.parametrize(
    "named",
    ["acme/atlas#2", "Atlas#2", "2", ["atlas#2"], "https://example.test/acme/atlas/issues/2"],
)
def test_a_thread_is_left_out_by_any_of_its_names(beacon, named):
    plan = beacon.comment(beacon.inbox(), "Any news?")
    assert [change.ref.number for change in plan.without(named).changes] == [1, 3]
    assert plan.without(named).id == plan.without(beacon.inbox()[1]).id != plan.id


def test_a_name_that_is_not_in_the_plan_is_refused(beacon):
    with pytest.raises(InvalidInput, match="atlas#9 is not in plan"):
        beacon.accept(beacon.inbox()).without("atlas#9")


def test_a_receiver_is_left_out_of_an_announcement(beacon):
    plan = beacon.send("all", "The v1 API ends", impact="important").without("atlas")
    assert [r.created.to for r in beacon.apply(plan, approve=approve_all).results] == ["ledger-api"]


def test_approving_part_of_a_plan_replaces_it_and_lands_once(local, beacon):
    name = beacon.propose(beacon.comment(beacon.inbox(), "Any news?")).plan.id
    approve = ("beacon", "approve", name, "--yes")

    assert local.cli(*approve, "--skip", "atlas#2").code == 0
    assert (beacon.entry(name).state, beacon.pending()) == ("replaced", [])

    assert local.cli(*approve, "--skip", "atlas#2").code == 0
    assert "was replaced" in local.cli(*approve).err
    assert "is replaced" in local.cli(*approve, "--skip", "atlas#1").err
    assert commented(beacon) == {1: 1, 2: 0, 3: 1}


def test_a_plan_that_was_applied_meanwhile_is_not_trimmed_and_doubled(beacon):
    plan = beacon.propose(beacon.comment(beacon.inbox(), "Any news?")).plan
    trimmed = plan.without("atlas#1")
    beacon.apply(plan, approve=approve_all)
    with pytest.raises(Refused, match="is applied"):
        beacon.apply(trimmed, approve=approve_all)
    assert commented(beacon) == {1: 1, 2: 1, 3: 1}


@pytest.mark.parametrize("is_pending", [False, True])
def test_a_trimmed_file_is_not_doubled_by_another_machine(local, beacon, tmp_path, is_pending):
    file = tmp_path / "proposal.json"
    beacon.export_proposal(beacon.comment(beacon.inbox(), "Any news?"), file)
    approve = ("beacon", "approve", "--file", file)
    if is_pending:
        assert local.cli(*approve).code == 3

    assert local.cli(*approve, "--skip", "atlas#1", "--yes").code == 0
    assert (commented(beacon), beacon.pending()) == ({1: 0, 2: 1, 3: 1}, [])

    assert local.cli(*approve, "--yes", MELANGE_HOME=str(tmp_path / "elsewhere")).code == 0
    assert commented(beacon) == {1: 1, 2: 1, 3: 1}


def test_a_person_skips_a_thread_while_going_through_what_is_pending(local, beacon):
    name = beacon.propose(beacon.accept(beacon.inbox())).plan.id
    terminal = local.terminal("beacon", "pending")
    for answer in ("atlas#7", "1, 3"):
        terminal.answer("skip]", "s")
        terminal.answer("Threads to leave out", answer)
    terminal.answer("Post this comment?", "y")
    assert terminal.finish() == 0
    assert ([t.number for t in beacon.inbox()], beacon.entry(name).state) == ([1, 3], "replaced")


def test_a_preview_says_when_an_hour_will_not_do(graphql):
    for _ in range(6):
        graphql.seed()
    beacon = graphql.open("beacon", MELANGE_PACE="true")
    beacon.transport.limits = beacon.transport.limits._replace(creation_budgets=((5, 3600),))
    threads = beacon.inbox()
    assert "an hour" not in beacon.comment(threads[:5], "Hello").preview()
    summed = beacon.would_apply(sum(beacon.comment(each, each.id) for each in threads))
    assert "⚠ It makes 6 posts, and the forge takes 5 an hour." in summed.preview()


def test_other_words_for_each_of_100_listed_threads_take_two_requests(graphql, hub):
    repos = [hub.add_repo(f"acme/service-{number}").nameWithOwner for number in range(20)]
    issues = [graphql.seed(repo=repo) for repo in repos * 5]
    beacon = graphql.open("beacon")
    threads = beacon.inbox()
    hub.requests.clear()

    plans = [beacon.decline(each, f"Not {each.id}.") for each in threads]

    assert (len(plans), len(hub.requests)) == (100, 2)
    issues[-1].comment("mira", "It now stops all exports.")
    last = next(each for each in plans if str(each.changes[0].ref) == "acme/service-19#5")
    (result,) = beacon.apply(last, approve=approve_all).results
    assert (result.outcome, result.thread.status) == ("skipped", "open")
