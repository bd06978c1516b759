"""The poller does the workflows' job, once, whatever happens to it or to the forge."""

from unittest.mock import patch

import pytest

from melange import Refused, Unavailable, approve_all
from melange.following.bookmark import Bookmark
from melange.following.polling import WORKFLOW
from melange.notifications.dispatcher import Dispatch
from tests.places.teams import HUB, Channels, Teams
from tests.standin.faults import ALWAYS


@pytest.fixture
def teams(graphql, time, discord):
    """Only the poller, in the hub's own checkout, has the webhook."""
    teams = Teams(graphql, time)
    teams.environs["lena"] = {"MELANGE_DISCORD_WEBHOOK": discord.url}
    teams.restart("lena")
    return teams


@pytest.fixture
def heard(teams, discord):
    """The heading of each new message, and whom it pings."""

    def heard():
        new, discord.messages = discord.messages, []
        return [
            (m.embed["author"]["name"].lstrip("⏰✅🚫🎉💬↩️🔁✏ "), *teams.pinged(m)) for m in new
        ]

    return heard


def test_what_is_done_in_the_browser_is_labelled_and_announced(teams, heard):
    ref = teams.form("ivo", "dune")
    issue = teams.forge.issue(ref)
    teams.poll()
    assert {"from:comet", "to:dune", "impact:important"} <= {*issue.label_names}
    assert heard() == [("New thread", "dune")]
    for deed, label, message in [
        (lambda: issue.comment("dana", "`/accept`"), "accepted", ("Accepted by dana", "comet")),
        (lambda: issue.close(by="dana"), "resolved", ("Resolved by dana", "comet")),
        (lambda: issue.reopen(by="ivo"), "open", ("Reopened by ivo", "dune")),
        (lambda: issue.close("NOT_PLANNED", "ivo"), "withdrawn", ("Withdrawn by ivo", "dune")),
    ]:
        deed()
        teams.poll()
        assert [name for name in issue.label_names if "status" in name] == [f"status:{label}"]
        assert heard() == [message]
    assert (teams.poll().receipt, heard()) == (None, [])


def test_a_command_in_vain_is_explained_once(teams):
    ref = teams.send("ivo", "dune")
    teams.write("eli", ref, "/accept")
    teams.poll()
    teams.poll()
    _, explanation = teams.forge.issue(ref).comment_texts
    assert explanation.startswith("@eli Your `/accept` did not count: eli is not among dune's")


def test_a_command_in_vain_on_a_finished_thread_is_explained_once(teams):
    ref = teams.send("ivo", "dune")
    teams.do("dana", "resolve", ref)
    teams.poll()
    teams.write("eli", ref, "/decline Not ours")
    teams.poll()
    teams.poll()
    assert sum("did not count" in text for text in teams.forge.issue(ref).comment_texts) == 1


def test_the_other_side_hears_of_each_turn_of_events(teams, heard):
    ref = teams.send("ivo", "dune")
    teams.poll()
    heard()
    for login, action, options, messages in [
        ("ivo", "amend", {"impact": "game-changing"}, [("Now game-changing by ivo", "dune")]),
        ("ivo", "amend", {"impact": "important"}, []),
        ("ivo", "withdraw", {}, [("Withdrawn by ivo", "dune")]),
        ("ivo", "reopen", {}, [("Reopened by ivo", "dune")]),
    ]:
        teams.do(login, action, ref, **options)
        teams.poll()
        assert heard() == messages
    teams.forge.issue(ref).assign("dana")
    teams.poll()
    assert heard() == [("Assigned to dana by dana", "comet")]


def test_a_duplicate_is_called_so_and_its_return_is_one_ping(teams, heard):
    original, copy = teams.send("ivo", "dune"), teams.send("eli", "dune", "Rows", block=True)
    teams.poll()
    heard()
    teams.do("dana", "duplicate", copy, of=original)
    teams.poll()
    assert heard() == [("Duplicate by dana", "elm")]
    teams.do("ivo", "withdraw", original)
    teams.poll()
    heard()
    assert teams.do("dana", "accept", copy).thread.blocked
    teams.poll()
    assert heard() == [("Accepted by dana", "elm")]


def test_an_action_that_reconcile_labels_is_announced_once(teams, heard, discord):
    ref = teams.send("ivo", "dune")
    teams.poll()
    heard()
    teams.write("dana", ref, "/accept")
    teams.environs["eli"] = {"MELANGE_DISCORD_WEBHOOK": discord.url}
    assert teams.do("eli", "reconcile").thread.status == "accepted"
    teams.poll()
    assert heard() == [("Accepted by dana", "comet")]


def test_a_label_waits_for_the_comment_that_may_claim_it(teams, heard, discord):
    ref = teams.send("ivo", "dune")
    teams.poll()
    heard()
    teams.environs["dana"] = {"MELANGE_DISCORD_WEBHOOK": discord.url}
    dana, issue = teams.client("dana"), teams.forge.issue(ref)
    plan = dana.accept(ref)

    def between_steps(progress):
        if "status:accepted" in issue.label_names and not issue.comment_list:
            rounds.extend(teams.keeper().poll(once=True))

    rounds = []
    dana.apply(plan, approve=approve_all, progress=between_steps)
    teams.time.advance(minutes=5)
    teams.poll()
    assert (bool(rounds), heard()) == (True, [("Accepted by dana", "comet")])


def test_it_rides_out_an_outage_and_says_so_once(teams, heard):
    troubles = []
    rounds = teams.keeper().poll(trouble=troubles.append)
    next(rounds)
    teams.form("ivo", "dune")
    fault = teams.forge.fail(times=ALWAYS)
    teams.time.meanwhile += [*[lambda: None] * 20, lambda: setattr(fault, "times", 0)]
    assert [event.kind for event in next(rounds).events] == ["sent"]
    assert (len(troubles), heard()) == (1, [("New thread", "dune")])
    assert teams.time.slept.count(60) > 2


def test_one_round_raises_in_an_outage_and_the_next_process_catches_up(teams, heard):
    teams.send("ivo", "dune")
    fault = teams.forge.fail(times=ALWAYS)
    with pytest.raises(Unavailable):
        teams.poll()
    fault.times = 0
    teams.restart("lena")
    teams.time.advance(days=3)
    teams.poll()
    assert heard() == [("New thread", "dune")]


def test_it_announces_what_it_cannot_label_and_labels_later(teams, heard):
    ref = teams.form("ivo", "dune")
    fault = teams.forge.fail(when=lambda seen: seen.is_write, times=ALWAYS)
    list(teams.keeper().poll(once=True))
    fault.times = 0
    teams.poll()
    assert (heard(), "to:dune" in teams.forge.issue(ref).label_names) == (
        [("New thread", "dune")],
        True,
    )
    assert teams.keeper().unfinished() == teams.keeper().pending() == []


def test_what_a_channel_cannot_take_waits_for_a_later_round(teams, heard, discord):
    teams.send("ivo", "dune")
    discord.fail(429, {"retry_after": 120})
    teams.poll()
    assert heard() == []
    teams.poll()
    assert heard() == [("New thread", "dune")]


@pytest.mark.parametrize(
    "at", [(Dispatch, "queue"), (Bookmark, "save"), (Dispatch, "deliver")], ids=lambda at: at[1]
)
def test_one_that_is_killed_loses_and_doubles_nothing(teams, heard, at):
    teams.send("ivo", "dune")
    with patch.object(*at, side_effect=SystemExit), pytest.raises(SystemExit):
        teams.poll()
    teams.restart("lena")
    assert heard() == []
    teams.poll()
    teams.poll()
    assert heard() == [("New thread", "dune")]


def test_a_second_copy_is_refused_and_the_first_goes_on(teams):
    rounds = teams.keeper().poll()
    next(rounds)
    with pytest.raises(Refused, match="The poller is already running"):
        teams.poll()
    teams.send("ivo", "dune")
    assert [event.kind for event in next(rounds).events] == ["sent"]


def test_a_repository_that_has_the_workflow_is_left_alone(teams, heard, graphql):
    rounds = teams.keeper().poll()
    next(rounds)
    teams.repo.files[WORKFLOW] = "jobs:\n  notify:\n    steps:\n      - run: melange event\n"
    teams.change(fir=["fay"])
    teams.form("ivo", "dune")
    teams.time.advance(days=8)
    writes = len(teams.forge.writes)
    assert (next(rounds).events, heard(), len(teams.forge.writes)) == ((), [], writes)
    elsewhere = graphql.seed(to="dune")
    assert [event.thread.url for event in next(rounds).events] == [elsewhere.url]


def test_it_reminds_once_a_working_day_in_the_receivers_morning(teams, heard, time):
    teams.change(dune={"timezone": "Asia/Tokyo"})
    teams.send("ivo", "dune", impact="game-changing")
    teams.poll()
    heard()
    time.move_to(time.now().replace(minute=0), stopped=True)
    reminded = []
    for _ in range(7 * 24 // 3):
        time.advance(hours=3)
        teams.restart("lena")
        list(teams.keeper().poll(once=True))
        reminded += [(f"{time.now():%a %H}", *message) for message in heard()]
    # In UTC, nine hours behind Tokyo, where it fell due on Tuesday evening.
    times = ["Wed 01", "Thu 01", "Fri 01", "Mon 01"]
    assert reminded == [(at, "Overdue for dune (1)", "dune") for at in times]


@pytest.mark.parametrize("by", ["poller", "schedule"])
def test_a_new_name_on_the_roster_gets_its_labels(teams, by):
    teams.change(fir=["fay"])
    if by == "poller":
        teams.poll()
    else:
        teams.keeper().handle_event("push", {})
    assert teams.thread(teams.send("fay", "dune")).sender == "fir"
    assert teams.thread(teams.send("dana", "fir")).to == "fir"


def test_a_former_names_address_hears_for_its_successor(teams):
    heard = {}
    teams.plugins["lena"] = teams.plugins["ivo"] = [Channels(heard, "pager", construct="dune")]
    teams.change(dune=None, elm={"formerly": ["dune"]})
    teams.send("ivo", "elm", impact="game-changing")
    teams.time.advance(days=2)
    teams.poll()
    event, reminded = heard["pager"]
    assert (event.kind, reminded.name) == ("sent", "elm")


def test_an_outsiders_remark_is_no_news(teams, heard):
    teams.write("stranger", teams.send("ivo", "dune"), "+1")
    teams.poll()
    assert heard() == [("New thread", "dune")]


def test_the_command_says_what_it_did(teams):
    teams.form("ivo", "dune")
    ran = teams.cli("lena", "event", "--poll", "--once", "--json")
    assert (ran.code, ran.err) == (0, "")
    assert ran.json["events"] == [{"kind": "sent", "thread": f"{HUB}#1"}]
    assert teams.cli("lena", "event", "--poll", "--once") == (0, "Nothing to do.\n", "")
    for flags in ["--once"], ["--poll", "--interval", "0"]:
        assert teams.cli("lena", "event", *flags).code == 2
