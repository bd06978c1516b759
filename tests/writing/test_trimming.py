"""Leaving threads out of a plan, and planning for many at little cost."""

import pytest

from melange import InvalidInput, Refused, approve_all


@pytest.fixture
def beacon(local):
    atlas = local.open("atlas")
    sends = (atlas.send("beacon", title, impact="important") for title in ("One", "Two", "Three"))
    atlas.apply(sum(sends), approve=approve_all)
    return local.open("beacon")


def commented(client):
    return {thread.number: thread.comments for thread in client.everything(sync=True)}


def test_a_thread_is_left_out_by_any_of_its_names(beacon):
    plan = beacon.comment(inbox := beacon.inbox(), "Any news?")
    url = "https://example.test/acme/atlas/issues/2"
    for named in ("acme/atlas#2", "Atlas#2", "2", ["atlas#2"], url):
        assert [change.ref.number for change in plan.without(named).changes] == [1, 3], named
        assert plan.without(named).id == plan.without(inbox[1]).id != plan.id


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


def test_a_trimmed_plan_keeps_its_proposer_and_the_first_leads_to_it(local, beacon):
    name = beacon.propose(beacon.accept(beacon.inbox()), by="scout").plan.id
    ran = local.cli("beacon", "approve", name, "--skip", "2", "--yes", "--json")
    rest = ran.json["plan"]["id"]

    assert beacon.entry(rest).proposed_by == "scout"
    for command in (("undo", name), ("approve", name), ("wait", "--plan", name), ("log",)):
        ran = local.cli("beacon", *command)
        assert f"Plan {rest} was approved in its place." in ran.out + ran.err


@pytest.mark.parametrize(("skip", "comments"), [((), 1), (("--skip", "3"), 0)])
def test_a_trimmed_plan_that_waits_cannot_double_what_is_approved_instead(
    local, beacon, skip, comments
):
    name = beacon.propose(beacon.comment(beacon.inbox(), "Any news?")).plan.id
    waiting = local.cli("beacon", "approve", name, "--skip", "2", "--json").json["plan"]["id"]

    assert local.cli("beacon", "approve", name, *skip, "--yes").code == 0

    assert "was replaced" in local.cli("beacon", "approve", waiting, "--yes").err
    assert commented(beacon) == {1: 1, 2: 1, 3: comments}


def test_halves_that_share_no_thread_are_approved_apart(beacon):
    plan = beacon.comment(beacon.inbox(), "Any news?")
    for half in [beacon.propose(plan.without(refs)) for refs in (["1"], ["2", "3"])]:
        assert beacon.apply(half.plan, approve=approve_all).ok
    assert commented(beacon) == {1: 1, 2: 1, 3: 1}


def test_a_plan_that_is_trimmed_and_then_edited_waits_no_longer(local, beacon):
    name = beacon.propose(beacon.comment(beacon.inbox(), "Any news?")).plan.id
    editor = "/bin/sed -i s/news/progress/"
    terminal = local.terminal("beacon", "approve", name, "--skip", "2", EDITOR=editor)
    terminal.answer("[Y/n/edit]", "e")
    terminal.answer("[Y/n/edit]", "y")
    assert terminal.finish() == 0
    assert (commented(beacon), beacon.pending()) == ({1: 1, 2: 0, 3: 1}, [])


def test_skipping_every_thread_is_an_error_and_the_plan_still_waits(local, beacon):
    entry = beacon.propose(beacon.accept(beacon.inbox()))
    ran = local.cli("beacon", "approve", entry.plan.id, *(f"--skip={n}" for n in (1, 2, 3)), "-y")
    assert (ran.code, "melange reject" in ran.err, beacon.pending()) == (2, True, [entry])


def test_a_plan_that_was_applied_meanwhile_is_not_trimmed_and_doubled(beacon):
    plan = beacon.propose(beacon.comment(beacon.inbox(), "Any news?")).plan
    trimmed = plan.without("atlas#1")
    beacon.apply(plan, approve=approve_all)
    with pytest.raises(Refused, match="is applied"):
        beacon.apply(trimmed, approve=approve_all)
    assert commented(beacon) == {1: 1, 2: 1, 3: 1}


def test_the_whole_does_not_double_its_part(beacon):
    plan = beacon.comment(beacon.inbox(), "Any news?")
    beacon.apply(plan.without("atlas#1"), approve=approve_all)
    with pytest.raises(Refused, match="in the place of"):
        beacon.apply(plan, approve=approve_all)
    assert commented(beacon) == {1: 0, 2: 1, 3: 1}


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
        terminal.answer("[Y/n/edit]", "s")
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


def test_a_trimmed_plan_replaces_its_source_though_its_like_waits_too(beacon):
    whole = beacon.propose(beacon.comment(["atlas#1", "atlas#2"], "Any news?")).plan
    beacon.propose(beacon.comment("atlas#1", "Any news?"))
    beacon.apply(whole.without("atlas#2"), approve=approve_all)
    assert (beacon.pending(), commented(beacon)) == ([], {1: 1, 2: 0, 3: 0})


def test_plans_that_are_approved_as_a_sum_wait_no_longer(beacon):
    *first, last = (beacon.propose(beacon.comment(t, f"{t.title}?")).plan for t in beacon.inbox())
    beacon.apply(sum(first), approve=approve_all)
    assert [entry.plan.id for entry in beacon.pending()] == [last.id]
    with pytest.raises(Refused, match="was replaced"):
        beacon.apply(first[0], approve=approve_all)
    assert commented(beacon) == {1: 1, 2: 1, 3: 0}
