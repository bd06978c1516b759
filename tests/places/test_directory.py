"""People and teams change, and what they did earlier stands, for every reader."""

from datetime import timedelta

import pytest
import yaml

from melange import approve_all
from tests.places.teams import HUB, deeds, read, story
from tests.setup.company import CONFIG, configure
from tests.standin.faults import ALWAYS


def leave(teams, login, **entries):
    del teams.repo.roles[login]
    teams.change(**entries)


def test_a_successor_has_the_thread_of_whom_they_replace(teams):
    ref = teams.send("ivo", "dune", block=True)
    teams.do("dana", "comment", ref, "Which format?")
    leave(teams, "ivo", comet=["kim"])
    assert teams.turns("kim") == {ref: "reply"}
    assert (teams.thread(ref).sender, teams.thread(ref).warnings) == ("comet", ())
    assert teams.do("kim", "withdraw", ref).thread.status == "withdrawn"


def test_what_a_reader_did_stands_once_they_are_off_the_list(teams):
    teams.repo.roles["dana"] = "READ"
    fixed, tracked, forwarded, copy = refs = [
        teams.send("ivo", "dune", f"Matter {n}", block=n == 0) for n in range(4)
    ]
    teams.do("dana", "resolve", fixed)
    teams.do("dana", "accept", tracked, track=True)
    teams.do("dana", "amend", forwarded, to="elm")
    teams.do("dana", "duplicate", copy, of=tracked)
    before = [story(teams.thread(ref)) for ref in refs]
    leave(teams, "dana", dune=["kim"])
    after = [teams.thread(ref) for ref in refs]
    assert list(map(story, after)) == before
    assert [(t.status, t.to, t.blocked, t.tracked_in, t.duplicate_of) for t in after] == [
        ("resolved", "dune", False, None, None),
        ("accepted", "dune", False, "acme/dune#1", None),
        ("open", "elm", False, None, None),
        ("declined", "dune", False, None, tracked),
    ]


def test_a_reader_can_reopen_what_a_former_teammate_declined_by_a_comment(teams):
    teams.repo.roles |= {"dana": "READ", "kim": "READ"}
    ref = teams.send("ivo", "dune")
    teams.do("dana", "decline", ref, "Not ours.")
    leave(teams, "dana", dune=["kim"])
    assert teams.do("kim", "reopen", ref).thread.status == "open"


def test_a_reader_can_answer_while_the_version_before_a_broken_one_is_in_force(teams, time):
    teams.repo.roles["dana"] = "READ"
    ref = teams.send("ivo", "dune")
    teams.repo.files[CONFIG] = "melange: ["
    time.advance(minutes=5)
    assert teams.do("dana", "accept", ref).thread.status == "accepted"


def test_nothing_changes_when_both_sides_leave_the_organisation(teams):
    original, copy = teams.send("ivo", "dune"), teams.form("ivo", "dune")
    teams.do("dana", "accept", original, track=True)
    teams.do("dana", "duplicate", copy, of=original)
    waiting = teams.send("ivo", "dune", "Totals drift")
    before = {ref: story(teams.thread(ref)) for ref in (original, copy, waiting)}
    leave(teams, "ivo", comet=["kim"])
    leave(teams, "dana", dune=["dee"])
    assert {ref: story(teams.thread(ref)) for ref in before} == before
    assert {each["sender"] for each in before.values()} == {"comet"}
    assert teams.turns("dee") == {waiting: "triage"}


def test_a_command_counts_only_while_its_author_is_listed(teams):
    early, timely, late = refs = [teams.send("ivo", "dune", f"Matter {n}") for n in range(3)]
    teams.repo.roles["kim"] = "READ"
    teams.write("kim", early, "/accept")
    teams.change(dune=["dana", "kim"])
    teams.write("kim", timely, "`/accept`")
    teams.change(dune=["dana"])
    teams.write("kim", late, "/accept")
    assert [teams.thread(ref).status for ref in refs] == ["open", "accepted", "open"]


def test_a_pull_request_counts_from_its_merge_and_only_as_it_ended(teams, time):
    ref, text = teams.send("ivo", "dune"), teams.roster_text
    teams.repo.roles |= {"kim": "READ", "mal": "READ"}
    drafted = time.now() - timedelta(minutes=1)
    teams.write("kim", ref, "/decline Too early")
    commits = [(drafted, {CONFIG: text.replace("dana", login)}) for login in ("mal", "kim")]
    teams.repo.files.merge(*commits)
    time.advance(minutes=5)
    teams.write("mal", ref, "/decline Never listed")
    teams.write("kim", ref, "/accept")
    assert read(teams.keeper())[ref].status == "accepted"


@pytest.mark.parametrize("login", ["boss", "ci"])
def test_someone_on_no_list_gives_no_response_and_stops_no_reminder(teams, time, login):
    ref = teams.send("ivo", "dune")
    teams.repo.roles[login] = "WRITE"
    teams.write(login, ref, "Any update?")
    time.advance(days=8)
    thread = teams.thread(ref)
    assert (thread.first_response_at, thread.progress, thread.overdue) == (None, "silent", True)
    assert teams.turns("ivo") == {ref: "reply"}
    assert teams.client("ivo").wait(ref, timeout=0).answer[0].text == "Any update?"


def test_a_forwarding_is_the_deed_of_who_forwarded(teams):
    ref = teams.send("ivo", "dune")
    teams.do("dana", "amend", ref, "Yours, I think.", to="elm")
    thread = teams.thread(ref)
    assert deeds(thread)[1:] == [("readdressed", "dana", "other", "dune")]
    assert (thread.last_reply_by, thread.first_response_at) == ("other", None)


def test_a_role_that_was_taken_away_is_not_acted_on(graphql, time):
    issue, beacon = graphql.seed(), graphql.hub.repos["acme/beacon"]
    pull = beacon.add_pull("Fix the export")
    issue.repository.roles["kai"] = "TRIAGE"
    issue.comment("kai", f"Fixed in acme/beacon#{pull.number}")
    early = graphql.open("atlas")
    assert early.everything()[0].resolution_pr == "acme/beacon#1"
    time.advance(minutes=30)
    issue.repository.roles["kai"] = "READ"
    pull.merge("MERGE")
    late = graphql.open("beacon")
    assert [change for change in early.reconcile().changes if change.steps] == []
    assert early.everything()[0].resolution_pr is late.everything()[0].resolution_pr is None


def test_one_person_may_run_a_construct_that_lists_nobody(teams):
    teams.change(fir=[])
    teams.poll()
    ref = teams.send("ivo", "fir")
    teams.apply(teams.client("eli", "fir"), "comment", ref, "On it.")
    assert deeds(teams.thread(ref))[1:] == [("commented", "eli", "receiver", "fir")]


# Teams


def test_a_renamed_team_keeps_its_threads(teams):
    received, sent = teams.send("ivo", "dune"), teams.send("dana", "comet", "Totals drift")
    teams.do("dana", "comment", received, "Which format?")
    teams.do("ivo", "comment", sent, "Which month?")
    answered = teams.thread(received).first_response_at
    teams.change(dune=None, sand={"operators": ["dana"], "formerly": ["dune"]})
    assert teams.turns("dana") == {received: "triage", sent: "reply"}
    teams.do("dana", "accept", received)
    teams.do("dana", "withdraw", sent)
    thread = teams.thread(received)
    assert (thread.to, thread.first_response_at, thread.owner) == ("sand", answered, "dana")
    assert [deed[2:] for deed in deeds(thread)[1:]] == [("receiver", "sand")] * 2
    assert deeds(teams.thread(sent))[-1] == ("withdrawn", "dana", "sender", "sand")

    teams.poll()
    assert "to:sand" in teams.forge.issue(teams.send("ivo", "dune", "Again")).label_names


def test_giving_a_thread_the_new_names_label_is_no_forwarding(teams):
    ref = teams.send("ivo", "dune")
    teams.do("dana", "accept", ref)
    teams.change(dune=None, sand={"operators": ["dana"], "formerly": ["dune"]})
    before = story(teams.thread(ref))
    teams.forge.issue(ref).add_labels("to:sand", by="lena")
    teams.forge.issue(ref).remove_labels("to:dune", by="lena")
    assert story(teams.thread(ref)) == before


def test_teams_that_merge_were_still_two_before(teams):
    between, forwarded = teams.send("eli", "dune"), teams.send("ivo", "dune", "Totals drift")
    teams.write("eli", between, "Any update?")
    teams.write("dana", between, "Which format?")
    teams.do("dana", "amend", forwarded, to="elm")
    teams.write("dana", forwarded, "/decline Not ours")
    before = [teams.thread(ref) for ref in (between, forwarded)]
    both = {"operators": ["dana", "eli"], "formerly": ["dune", "elm"]}
    teams.change(dune=None, elm=None, sand=both)
    for was in before:
        now = teams.thread(was.id)
        assert [deed[:3] for deed in deeds(now)] == [deed[:3] for deed in deeds(was)]
        assert (now.status, now.to) == ("open", "sand")
        assert (now.first_response_at, now.due_at) == (was.first_response_at, was.due_at)
    teams.do("eli", "accept", between)
    teams.write("dana", forwarded, "/accept")
    assert (teams.turns("dana"), teams.thread(forwarded).status) == ({}, "accepted")


def test_a_dissolved_teams_successor_speaks_for_it_only_from_then_on(teams):
    ref = teams.send("ivo", "dune")
    teams.write("eli", ref, "/decline We would not")
    teams.change(dune=None, elm={"formerly": ["dune"]})
    teams.write("dana", ref, "/resolve")
    teams.write("ivo", ref, "/resolve")
    assert (teams.thread(ref).progress, teams.turns("eli")) == ("silent", {ref: "triage"})
    teams.write("eli", ref, "/accept")
    teams.change(elm=None, comet={"operators": ["ivo", "eli"], "formerly": ["dune", "elm"]})
    assert [kind for kind, *_ in deeds(teams.thread(ref))[1:]] == ["commented"] * 3 + ["accepted"]


def test_a_thread_to_a_name_that_nobody_has_is_its_senders_turn(teams):
    ref = teams.send("ivo", "dune")
    assert teams.turns("ivo") == {}
    teams.change(dune=None)
    assert teams.turns("ivo") == {ref: "reply"}
    teams.do("ivo", "amend", ref, to="elm")
    assert (teams.turns("ivo"), teams.turns("eli")) == ({}, {ref: "triage"})


def test_a_leftover_entry_in_a_teams_own_file_does_not_outlive_its_name(graphql, time):
    hub, roster = graphql.hub, graphql.hub.add_repo("acme/roster")
    entry = {"repo": "acme/beacon", "operators": ["tomas"]}
    roster.files[CONFIG] = yaml.safe_dump({"melange": {"constructs": {"beacon": entry}}})
    configure(graphql.root / "atlas", melange__roster="acme/roster")
    hub.repos["acme/atlas"].files[CONFIG] = (graphql.root / "atlas" / CONFIG).read_text()
    issues = [graphql.seed(f"Matter {n}") for n in range(3)]
    issues[0].comment("tomas", "/accept")
    time.advance(hours=1)
    successor = {"light": entry | {"operators": ["kim"], "formerly": ["beacon"]}}
    roster.files[CONFIG] = yaml.safe_dump({"melange": {"constructs": successor}})
    time.advance(hours=1)
    issues[1].comment("tomas", "/accept")
    issues[2].comment("kim", "/accept")
    atlas = graphql.open("atlas")
    found = [(thread.to, thread.status) for thread in atlas.everything()]
    assert found == [("light", "accepted"), ("light", "open"), ("light", "accepted")]
    assert atlas.warnings == []


# Reading the versions


def test_a_warm_inbox_is_one_request_and_notices_the_roster(teams):
    ref, client = teams.send("ivo", "dune"), teams.client("eli")
    teams.write("dana", ref, "/accept")

    def inbox():
        before = len(teams.forge.requests)
        work = [thread.id for thread in client.inbox().work]
        teams.time.advance(minutes=10)
        return work, len(teams.forge.requests) - before

    inbox()
    assert inbox() == ([], 1)
    teams.change(dune=None, elm={"formerly": ["dune"]})
    assert inbox()[0] == [ref]
    assert inbox() == ([ref], 1)


def test_a_first_inbox_notices_a_roster_that_changed_since_a_send(teams):
    ref = teams.send("ivo", "dune")
    teams.send("eli", "comet", "Totals drift")
    teams.change(dune=None, elm={"formerly": ["dune"]})
    assert teams.turns("eli") == {ref: "triage"}


@pytest.mark.parametrize("broken", ["melange: [", "melange: {constructs: {dune: 7}}", "\0"])
def test_a_broken_version_leaves_the_one_before_in_force(teams, time, broken):
    waiting, taken = teams.send("ivo", "dune"), teams.send("ivo", "dune", "Totals drift")
    teams.change(dune=None, sand={"operators": ["dana"], "formerly": ["dune"]})
    teams.turns("dana")
    teams.repo.files[CONFIG] = broken
    time.advance(minutes=5)
    teams.write("dana", taken, "/accept")
    for client in teams.client("dana"), teams.client("dana", machine="new"):
        inbox = client.inbox()
        assert ([t.id for t in inbox], [t.id for t in inbox.work]) == ([waiting], [taken])
        assert any(HUB in warning for warning in client.warnings)

    teams.change()
    teams.restart("dana")
    assert teams.thread(taken).status == "accepted"
    teams.restart("dana")
    assert (teams.turns("dana"), teams.client("dana").warnings) == ({waiting: "triage"}, [])


def test_a_version_that_the_forge_fails_on_is_warned_of_and_asked_for_again(teams):
    ref, ivo = teams.send("ivo", "dune"), teams.client("ivo")
    ivo.inbox()
    teams.change(dune=["kim"])
    teams.write("kim", ref, "/accept")
    fault = teams.forge.fail(when=lambda seen: "associatedPull" in seen.query, times=ALWAYS)
    assert read(ivo)[ref].status == "open"
    assert any("An earlier one says who is who" in warning for warning in ivo.warnings)
    fault.times = 0
    assert read(ivo)[ref].status == "accepted"


def test_a_reader_who_may_not_read_the_files_is_warned_and_has_every_thread(teams):
    ref = teams.send("ivo", "dune")
    teams.repo.contents_forbidden = True
    dana = teams.client("dana")
    assert [thread.id for thread in dana.inbox()] == [ref]
    assert any(HUB in warning for warning in dana.warnings)
    assert dana.apply(dana.accept(ref), approve=approve_all).ok


@pytest.mark.parametrize("login", ["dana", "lena"])
def test_only_its_own_people_answer_for_a_constructs_human(teams, login):
    ref = teams.send("ivo", "human")
    teams.write(login, ref, "Any update?")
    assert teams.thread(ref).first_response_at is None
    teams.write("ivo", ref, "Take the second.")
    assert [reply.side for reply in teams.thread(ref).conversation] == ["other", "receiver"]


def test_a_question_for_a_human_has_its_follow_up(teams):
    ref = teams.send("ivo", "human")
    teams.do("ivo", "resolve", ref)
    again = teams.do("ivo", "reopen", ref, "That did not work.")
    assert again.thread.follow_up == again.created.id


def test_what_a_team_had_accepted_is_back_with_its_sender_when_nobody_succeeds_it(teams):
    ref = teams.send("ivo", "dune")
    teams.do("dana", "accept", ref)
    assert teams.turns("ivo") == {}
    teams.change(dune=None)
    assert teams.turns("ivo") == {ref: "reply"}
    teams.do("ivo", "amend", ref, to="elm")
    assert teams.turns("ivo") == {}


def test_what_people_did_under_an_earlier_login_stays_their_teams(teams):
    ref = teams.send("ivo", "dune")
    teams.write("dana", ref, "/accept")
    teams.write("dana", ref, "Which format?")
    for team, old in {"comet": "ivo", "dune": "dana"}.items():
        teams.forge.actor(old).login = new = f"{old}-k"
        teams.change(**{team: {"operators": [new], "renamed_logins": {old.title(): new}}})
    thread = teams.thread(ref)
    assert (thread.sender, thread.status, thread.warnings) == ("comet", "accepted", ())
    assert teams.turns("ivo-k") == {ref: "reply"}


def test_a_plan_that_waits_outlasts_a_new_name_for_its_receiver(teams):
    asked, forwarded = teams.send("ivo", "elm"), teams.send("ivo", "dune", "Totals drift")
    comet = teams.client("ivo")
    waiting = comet.propose(comet.comment(asked, "Any news?") + comet.amend(forwarded, to="elm"))
    teams.change(elm=None, oak={"operators": ["eli"], "formerly": ["elm"]})
    comet.inbox()
    results = comet.apply(waiting.plan, approve=approve_all).results
    assert [(each.outcome, each.thread.to) for each in results] == [("applied", "oak")] * 2


def test_a_key_lands_once_from_someone_who_is_listed_for_another_team(teams):
    ref = teams.send("ivo", "dune")
    for name, outcome in [("elm", "applied"), ("elm", "unchanged"), ("comet", "applied")]:
        receipt = teams.apply(teams.client("ivo", name), "comment", ref, "Again.", key="run-7")
        assert [each.outcome for each in receipt.results] == [outcome]
    assert teams.thread(ref).comments == 2


def test_a_keyed_send_that_waits_knows_its_thread_under_a_new_name(teams):
    comet = teams.client("ivo")
    waiting = comet.propose(comet.send("dune", "It fails", impact="important", key="nightly"))
    elsewhere = teams.client("ivo", machine="-ci")
    teams.apply(elsewhere, "send", "dune", "It fails", impact="important", key="nightly")
    teams.change(dune=None, sand={"operators": ["dana"], "formerly": ["dune"]})
    comet.inbox()
    (result,) = comet.apply(waiting.plan, approve=approve_all).results
    assert (result.outcome, len(teams.repo.issue_map)) == ("unchanged", 1)


def test_in_a_hub_a_label_makes_nobody_the_sender(teams):
    ref = teams.send("ivo", "dune")
    teams.apply(teams.client("lena", "comet"), "block", ref, "They are waiting.")
    assert deeds(teams.thread(ref))[-1] == ("blocked", "lena", "other", None)


@pytest.mark.parametrize("action", ["accept", "duplicate"])
def test_a_successor_can_answer_a_moment_after_a_merger(teams, action):
    theirs, own = teams.send("ivo", "dune"), teams.send("ivo", "elm", "Totals drift")
    teams.turns("eli")
    listed = teams.client("eli").thread(theirs)
    teams.change(dune=None, elm={"formerly": ["dune"]})
    if action == "accept":
        assert teams.do("eli", "accept", listed).thread.owner == "eli"
    else:
        assert teams.do("eli", "duplicate", own, of=theirs).thread.duplicate_of == theirs


@pytest.mark.parametrize("action", ["send", "comment"])
def test_a_file_outlasts_a_new_name_for_its_receiver(teams, tmp_path, action):
    ref, comet, file = teams.send("ivo", "dune"), teams.client("ivo"), tmp_path / "proposal.json"
    plans = {
        "send": comet.send("dune", "Totals drift", impact="important"),
        "comment": comet.comment(ref, "Any news?"),
    }
    comet.export_proposal(plans[action], file)
    teams.change(dune=None, sand={"operators": ["dana"], "formerly": ["dune"]})
    teams.poll()
    teams.time.advance(hours=7)
    (result,) = comet.apply(comet.import_proposal(file), approve=approve_all).results
    assert (result.outcome, result.thread.to) == ("applied", "sand")
    assert ("to:sand" in result.thread.issue.labels) == (action == "send")


def test_whoever_takes_an_old_login_does_not_pass_their_say_to_its_last_holder(teams):
    teams.change(dune={"operators": ["dana-k"], "renamed_logins": {"dana": "dana-k"}})
    teams.change(dune=["dana"])
    ref = teams.send("ivo", "dune")
    teams.write("dana-k", ref, "/decline I have left")
    teams.write("dana", ref, "/accept")
    assert teams.thread(ref).status == "accepted"
