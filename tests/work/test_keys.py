"""A send or a comment with a key lands once, from any machine."""

from itertools import count

import pytest
import yaml

from melange import InvalidInput, Unavailable, approve_all
from melange.protocol import Draft
from melange.protocol.marker import Marker
from tests.setup.company import configure
from tests.standin.faults import ALWAYS
from tests.work.support import BOT, publish

_machines = count()


def runner(org, name="atlas", **environ):
    """A client with no state of any kind."""
    return org.open(name, MELANGE_HOME=str(org.root / f"runner-{next(_machines)}"), **environ)


def plan_on(client, to="beacon", key="nightly"):
    return client.send(to, "The nightly run fails", impact="important", key=key)


def apply(client, plan):
    (result,) = client.apply(plan, approve=approve_all).results
    return result


def send(org, name="atlas", **how):
    client = runner(org, name)
    return apply(client, plan_on(client, **how))


def told(result):
    return result.outcome, result.ref.number


def note(org, name="atlas", key="run-7", **environ):
    client = runner(org, name, **environ)
    return apply(client, client.comment("atlas#1", "It failed again.", key=key)).outcome


@pytest.mark.parametrize(
    "deeds",
    [[], [("beacon", "accept")], [("beacon", "decline", "No.")]],
    ids=["open", "accepted", "declined"],
)
def test_a_repeat_writes_nothing_while_its_thread_stands(local, deeds):
    assert told(send(local)) == ("applied", 1)
    for name, action, *words in deeds:
        local.do(name, action, "atlas#1", *words)
    again = send(local)
    assert (told(again), again.thread.key) == (("unchanged", 1), "nightly")


@pytest.mark.parametrize(
    ("deeds", "ending"),
    [
        ([("beacon", "resolve")], "resolved"),
        ([("beacon", "resolve"), ("atlas", "verify")], "verified"),
        ([("atlas", "withdraw")], "withdrawn"),
    ],
)
def test_after_another_ending_a_new_thread_links_the_last(local, deeds, ending):
    for last in (1, 2):
        send(local)
        for name, action in deeds:
            local.do(name, action, f"atlas#{last}")
    new = send(local)
    assert told(new) == ("applied", 3)
    assert new.thread.evidence == f"Last sent as acme/atlas#2, which was {ending}."
    assert told(send(local)) == ("unchanged", 3)


def test_a_key_is_one_senders_for_one_first_receiver(local):
    send(local)
    local.do("beacon", "amend", "atlas#1", to="ledger-api")
    assert told(send(local)) == ("unchanged", 1)
    assert told(send(local, to="ledger-api")) == ("applied", 2)
    assert told(send(local, key="night")) == ("applied", 3)
    assert send(local, "ledger-api").outcome == "applied"


@pytest.mark.parametrize(
    ("ending", "outcome"), [(None, "unchanged"), ("decline", "unchanged"), ("resolve", "applied")]
)
def test_a_duplicate_counts_as_its_original_stands(local, ending, outcome):
    original = local.send(by="ledger-api")
    local.do("beacon", "duplicate", send(local).ref, of=original.ref)
    if ending:
        local.do("beacon", ending, original.ref, "So.")
    assert send(local).outcome == outcome


def test_a_follow_up_carries_the_key_on(local):
    send(local)
    local.do("beacon", "resolve", "atlas#1")
    local.do("atlas", "reopen", "atlas#1", "It still fails.")
    assert send(local).outcome == "unchanged"
    assert [(t.number, t.progress) for t in runner(local).threads(key="nightly")] == [(2, "silent")]
    local.do("beacon", "resolve", "atlas#2")
    assert told(send(local)) == ("applied", 3)


def test_one_client_never_goes_by_what_it_saw_before(local):
    client = runner(local)
    apply(client, plan_on(client))
    assert apply(client, plan_on(client)).outcome == "unchanged"
    local.do("beacon", "resolve", "atlas#1")
    assert told(apply(client, plan_on(client))) == ("applied", 2)


@pytest.mark.parametrize(
    ("login", "words", "outcome"),
    [("tomas", "/resolve", "applied"), ("eve", "/resolve", "unchanged")],
)
def test_a_fresh_runner_knows_an_ending_by_comment_alone(graphql, hub, login, words, outcome):
    publish(graphql)
    send(graphql)
    hub.issue("acme/atlas#1").comment(login, words)
    assert send(graphql).outcome == outcome


def test_an_issue_closed_by_hand_has_ended_whatever_its_label(graphql, hub):
    send(graphql)
    hub.issue("acme/atlas#1").close(by="tomas")
    assert told(send(graphql)) == ("applied", 2)


def test_a_listing_that_is_null_is_not_taken_for_an_empty_one(graphql, hub):
    send(graphql)
    listings = dict.fromkeys(("open", "closed", "newest"))
    null = {"data": {"f0": {"nameWithOwner": "acme/atlas", **listings}}}
    hub.fail(when=lambda seen: "newest:" in seen.query, status=200, body=null, times=ALWAYS)
    with pytest.raises(Unavailable, match="cannot read"):
        send(graphql)
    assert len(hub.repos["acme/atlas"].issue_map) == 1


def test_a_strangers_thread_holds_no_send_back(graphql, hub):
    draft = Draft(to="beacon", title="Mine", impact="important")
    marker = Marker("0123456789ab", 0, "atlas", key="nightly")
    body = marker.append_to(draft.issue_body("mira", "atlas"))
    hub.repos["acme/atlas"].add_issue(draft.issue_title(), body, ["melange", "status:open"], "eve")
    assert told(send(graphql)) == ("applied", 2)


@pytest.mark.parametrize(
    "edit",
    [lambda body: body.replace("key=nightly", "key=other"), lambda body: body.split("<!--")[0]],
    ids=["changed", "removed"],
)
def test_anothers_edit_of_a_threads_text_changes_no_key(graphql, hub, edit):
    send(graphql)
    issue = hub.issue("acme/atlas#1")
    issue.reword(edit(issue.body), by="tomas")
    assert runner(graphql, "beacon").thread("atlas#1").key == "nightly"
    assert told(send(graphql)) == ("unchanged", 1)
    assert told(send(graphql, key="other")) == ("applied", 2)


def test_a_plan_that_waited_yields_to_what_was_sent_meanwhile(local, time):
    waiting = runner(local)
    plan = plan_on(waiting)
    send(local)
    time.advance(minutes=1)
    late = apply(waiting, plan)
    assert (told(late), late.thread.number) == (("unchanged", 1), 1)


def race(org, time):
    time.move_to(time.now(), stopped=True)
    plans = [(client, plan_on(client)) for client in (runner(org), runner(org))]
    assert [apply(*each).outcome for each in plans] == ["applied", "applied"]
    time.advance(minutes=5)


def test_after_a_race_readers_show_one_and_the_loser_hides_no_later_thread(local, time):
    race(local, time)
    assert [thread.number for thread in local.open("beacon").inbox()] == [1]
    assert [thread.number for thread in runner(local).threads(key="nightly")] == [1]
    assert told(send(local)) == ("unchanged", 1)
    local.do("beacon", "resolve", "atlas#1")
    time.advance(minutes=5)
    assert told(send(local)) == ("applied", 3)
    assert [thread.number for thread in local.open("beacon").inbox()] == [3]
    assert told(send(local)) == ("unchanged", 3)


def test_the_loser_of_a_race_is_shown_by_its_number(local, time):
    race(local, time)
    shown = local.cli("beacon", "show", "2", "--json").json["thread"]
    assert shown["warnings"] == ["is a copy of atlas#1, which was posted twice"]


def test_a_copy_that_someone_answered_is_shown(local, time):
    race(local, time)
    local.do("beacon", "comment", "atlas#2", "Which night?")
    first, copy = local.open("beacon").inbox()
    assert (first.number, copy.warnings) == (1, ("is a copy of atlas#1, which was posted twice",))


@pytest.mark.parametrize(
    ("ending", "later", "listed"),
    [(("beacon", "resolve"), "verify", [2]), (("atlas", "withdraw"), "reopen", [1, 2])],
)
def test_what_is_done_to_an_ended_thread_hides_no_later_one(local, time, ending, later, listed):
    send(local)
    local.do(*ending, "atlas#1")
    time.advance(hours=1)
    send(local)
    time.advance(hours=1)
    local.do("atlas", later, "atlas#1")
    assert [thread.number for thread in local.open("beacon").inbox()] == listed


def use_a_roster(org):
    file = org.root / "atlas" / ".loa.config.yaml"
    content = yaml.safe_load(file.read_text())
    roster = {"melange": {"constructs": content["melange"].pop("constructs")}}
    org.hub.add_repo("acme/teams").files[file.name] = yaml.safe_dump(roster)
    content["melange"]["roster"] = "acme/teams"
    file.write_text(yaml.safe_dump(content))


def move_to_a_hub(org):
    use_a_roster(org)
    configure(org.root / "atlas", construct__hub="acme/teams")


def test_a_key_outlasts_a_move_to_a_hub(graphql, time):
    first = send(graphql).ref
    move_to_a_hub(graphql)
    assert send(graphql).outcome == "unchanged"
    graphql.do("beacon", "resolve", first)
    time.advance(minutes=5)
    second = send(graphql).ref
    graphql.do("beacon", "resolve", second)
    time.advance(minutes=5)
    assert second.repo == "acme/teams"
    assert send(graphql).thread.evidence == f"Last sent as {second}, which was resolved."


@pytest.mark.parametrize("to", ["beacon", ["beacon"]], ids=["send", "announcement"])
def test_a_key_outlasts_a_merger(graphql, to):
    first = send(graphql, "ledger-api", to=to).ref
    configure(graphql.root / "atlas", **{"melange__constructs__ledger-api": None})
    configure(graphql.root / "atlas", construct__formerly=["ledger-api", "never-had-a-repo"])
    repeat = send(graphql, to=to)
    assert (repeat.outcome, repeat.ref) == ("unchanged", first)


def test_a_key_needs_no_sight_of_the_senders_own_repository(graphql, hub):
    move_to_a_hub(graphql)
    del hub.repos["acme/atlas"]
    assert [send(graphql).outcome for _ in "12"] == ["applied", "unchanged"]


@pytest.mark.parametrize(
    ("set_up", "standing", "most"),
    [(publish, 0, 3), (use_a_roster, 0, 4), (use_a_roster, 250, 6), (move_to_a_hub, 0, 4)],
)
def test_a_fresh_runner_needs_few_requests(graphql, hub, time, set_up, standing, most):
    set_up(graphql)
    send(graphql, key="labels")
    for number in range(standing):
        graphql.seed(f"No. {number}")
    for number in range(120):
        ended = graphql.seed(f"Done {number}")
        ended.remove_labels("status:open")
        ended.add_labels("status:resolved")
        ended.close()
    time.move_to(time.now(), stopped=True)

    def requests(outcome):
        hub.requests.clear()
        result = send(graphql)
        assert result.outcome == outcome
        return len(hub.requests), result.ref

    (new, ref), (repeat, _) = requests("applied"), requests("unchanged")
    graphql.do("beacon", "resolve", ref)
    time.advance(minutes=5)
    assert max(new, repeat, requests("applied")[0]) <= most


def test_a_comment_lands_once_for_each_thread_key_and_construct(local):
    local.send()
    assert [note(local), note(local), note(local, key="run-8"), note(local, "beacon")] == [
        *("applied", "unchanged"),
        *("applied", "applied"),
    ]


def test_a_strangers_comment_holds_none_back(graphql):
    issue = graphql.seed()
    forged = Marker("0123456789ab", 0, "atlas", "comment", key="run-7").append_to("Mine.")
    for login in ("eve", "tomas"):
        issue.comment(login, forged)
    assert note(graphql) == "applied"


def test_a_login_that_nobody_lists_still_comments_once(graphql):
    graphql.seed()
    assert [note(graphql, GH_TOKEN=f"token-{BOT}") for _ in "12"] == ["applied", "unchanged"]


def test_a_comment_that_waited_or_raced_shows_once(graphql, hub):
    issue = graphql.seed()
    first, late, racing = ((c, c.comment(1, "Again.", key="k")) for c in map(runner, [graphql] * 3))
    hub.fail(when=lambda seen: seen.is_write, status=0, then=lambda: issue.comment("mira", body))
    body = Marker("0123456789ab", 0, "atlas", "comment", key="k").append_to("Again.")
    assert [apply(*each).outcome for each in (first, late, racing)] == [
        *("applied", "unchanged", "unchanged")
    ]
    assert (len(issue.comment_list), graphql.open("beacon").thread(1).comments) == (2, 1)


@pytest.mark.parametrize("key", ["a b", "ключ", "x -->", "100%", "a/b#1,c:d"])
def test_a_key_is_any_line_of_text(local, key):
    assert [send(local, key=key).outcome for _ in "12"] == ["applied", "unchanged"]
    assert [thread.key for thread in runner(local).threads(key=key)] == [key]


@pytest.mark.parametrize("key", ["", " a", "a\nb", "k" * 201])
def test_a_bad_key_is_refused(local, key):
    with pytest.raises(InvalidInput, match="key"):
        send(local, key=key)


def test_an_open_thread_stands_whatever_its_labels(graphql, hub):
    issue = hub.issue(str(send(graphql).ref))
    issue.remove_labels("status:open", by="tomas")
    warm = graphql.open("atlas")
    assert told(apply(warm, plan_on(warm))) == ("unchanged", 1)
    issue.close(by="tomas")
    assert told(apply(warm, plan_on(warm))) == ("applied", 2)


def test_a_thread_that_was_reopened_by_hand_stands_however_old(graphql, hub):
    ref = send(graphql).ref
    graphql.do("beacon", "resolve", ref)
    hub.issue(str(ref)).reopen("mira")
    for number in range(101):
        hub.repos[ref.repo].add_issue(f"No. {number}", "", ["melange", "status:resolved"]).close()
    assert told(send(graphql)) == ("unchanged", 1)


def test_plans_that_are_added_write_a_key_once(local):
    atlas = local.open("atlas")

    def outcomes(plans):
        return [each.outcome for each in atlas.apply(sum(plans), approve=approve_all).results]

    asked = [("beacon", "It fails"), ("beacon", "It fails again"), ("ledger-api", "It fails")]
    sends = [atlas.send(to, title, impact="important", key="nightly") for to, title in asked]
    notes = [("atlas#1", "Again"), ("atlas#1", "And again"), ("atlas#2", "Again")]
    assert outcomes(sends) == ["applied", "unchanged", "applied"]
    assert outcomes(atlas.comment(*each, key="7") for each in notes) == [
        *("applied", "unchanged", "applied")
    ]


@pytest.mark.parametrize("to", ["beacon", "all"])
def test_a_file_with_a_key_can_be_approved_twice(local, tmp_path, to):
    atlas, file = local.open("atlas"), tmp_path / "proposal.json"
    atlas.export_proposal(plan_on(atlas, to), file)
    for outcome in ("applied", "unchanged"):
        receipt = atlas.apply(atlas.import_proposal(file), approve=approve_all)
        assert {each.outcome for each in receipt.results} == {outcome}


def test_an_announcement_in_a_file_reaches_whom_another_machine_left_out(graphql, tmp_path):
    first, second, file = runner(graphql), runner(graphql), tmp_path / "proposal.json"
    first.export_proposal(plan_on(first, "beacon,ledger-api"), file)
    first.apply(first.import_proposal(file).without("beacon"), approve=approve_all)
    second.apply(second.import_proposal(file), approve=approve_all)
    assert sorted(each.to for each in second.threads(key="nightly")) == ["beacon", "ledger-api"]


def test_two_constructs_comments_with_one_key_are_both_shown(local):
    local.send()
    assert [note(local, name) for name in ("atlas", "beacon")] == ["applied"] * 2
    conversation = runner(local).thread("atlas#1").conversation
    assert [reply.construct for reply in conversation] == ["atlas", "beacon"]


def test_two_teams_that_merge_keep_both_their_threads_under_one_key(local):
    send(local, to="beacon")
    send(local, to="ledger-api")
    for name in ("atlas", "beacon"):
        configure(local.root / name, **{"melange__constructs__ledger-api": None})
        configure(local.root / name, melange__constructs__beacon__formerly=["ledger-api"])
    assert [thread.number for thread in runner(local, "beacon").inbox()] == [1, 2]


def test_a_repeat_says_where_a_forwarded_thread_is_now(local):
    send(local)
    local.do("beacon", "amend", "atlas#1", to="ledger-api")
    assert send(local).reason.endswith("to beacon under that key, and open, now with ledger-api")
