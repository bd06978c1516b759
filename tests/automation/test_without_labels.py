"""A receiver who may only read and comment, from the command line or from a browser."""

import random
from itertools import product

import pytest

from melange import approve_all
from melange.protocol import HOW_TO_ANSWER, history_of
from melange.steps import PostComment
from tests.automation.actions import BOT, MIRA, YUKI
from tests.sweep import swept

CONFIG = ".loa.config.yaml"
NAMES = ("atlas", "beacon", "ledger-api")


def published(org):
    return (org.root / "atlas" / CONFIG).read_text()


def read_only(org):
    """atlas's repository, with its configuration committed, where tomas may only read."""
    repo = org.hub.repos["acme/atlas"]
    repo.roles["tomas"], repo.files[CONFIG] = "READ", published(org)
    return repo


def statuses(org):
    return {org.open(name).everything(sync=True)[0].status for name in NAMES}


def story(client, ref="atlas#1"):
    return [(each.id, each.kind, each.actor, each.text) for each in history_of(client.thread(ref))]


def test_a_reader_accepts_and_resolves_and_the_labels_follow(graphql):
    repo, issue = read_only(graphql), graphql.seed(block=True)
    graphql.hub.repos["acme/beacon"].add_pull("Page the export").merge()
    preview = graphql.cli("beacon", "accept", "atlas#1", "--dry-run").out
    assert ("comment:" in preview, "add status:" in preview) == (True, False)
    ran = graphql.cli("beacon", "accept", "atlas#1", "-m", "This week.", "--yes")
    assert (ran.code, "labels follow" in ran.out, statuses(graphql)) == (0, True, {"accepted"})
    assert graphql.do("beacon", "accept", "atlas#1").outcome == "unchanged"
    assert graphql.do("beacon", "resolve", "atlas#1", pr=1).outcome == "applied"
    (outcome,) = graphql.open("atlas").inbox().outcomes
    assert (outcome.resolution_pr, outcome.blocked, issue.state) == ("acme/beacon#1", False, "OPEN")

    ran = graphql.cli("beacon", "reconcile", "--yes")
    assert (ran.code, "labels wait for a triager of acme/atlas" in ran.out) == (0, True)

    before = story(graphql.open("atlas"))
    assert graphql.cli("ledger-api", "reconcile", "--yes").code == 0
    labels = [name for name in issue.label_names if name.startswith(("status", "resolution"))]
    assert (labels, issue.state) == (["resolution:PR#1", "status:resolved"], "CLOSED")
    assert (len(issue.comment_list), story(graphql.open("atlas"))) == (2, before)
    assert not graphql.open("atlas").reconcile().steps
    del repo.files[CONFIG]
    assert statuses(graphql) == {"resolved"}


@swept(("labelled_first", "lifted"), product([False, True], repeat=2), 2)
def test_a_reader_who_reopens_a_duplicate_brings_its_block_back(graphql, labelled_first, lifted):
    read_only(graphql)
    graphql.seed("The original")
    copy = graphql.seed("The copy", block=True)
    assert graphql.do("beacon", "duplicate", "atlas#2", of="atlas#1").outcome == "applied"
    if labelled_first:
        assert graphql.cli("ledger-api", "reconcile", "--yes").code == 0
    if lifted:
        assert graphql.do("atlas", "unblock", "atlas#2").outcome == "applied"
    reopened = graphql.do("beacon", "reopen", "atlas#2")
    assert (reopened.outcome, reopened.thread.blocked) == ("applied", not lifted)

    before = story(graphql.open("atlas"), "atlas#2")
    assert graphql.cli("ledger-api", "reconcile", "--yes").code == 0
    assert (copy.state, "status:blocked" in copy.label_names) == ("OPEN", not lifted)
    assert story(graphql.open("atlas"), "atlas#2") == before

    undone = graphql.do("beacon", "undo", graphql.open("beacon").log()[0].plan.id).thread
    assert (undone.duplicate_of, bool(undone.carried_block_at)) == ("acme/atlas#1", not lifted)
    assert graphql.do("beacon", "reopen", "atlas#2").thread.blocked == (not lifted)


def test_on_gitea(gitea):
    gitea.commit("acme/atlas", {CONFIG: published(gitea)})
    gitea.join("tomas", "read")
    first, second = gitea.send("One").ref, gitea.send("Two").ref
    assert gitea.cli("beacon", "decline", first, "-m", "Not ours.", "--yes").code == 0
    gitea.comment(second, "/decline No", by="yuki")
    gitea.comment(second, "/accept", by="tomas")
    for name in NAMES:
        assert [t.status for t in gitea.open(name).everything()] == ["declined", "accepted"]
    assert gitea.cli("atlas", "reconcile", "--yes").code == 0
    assert (gitea.issue(first)["state"], len(gitea.comments(first))) == ("closed", 1)
    assert "status:accepted" in gitea.labels(second)
    assert gitea.do("beacon", "reopen", first).thread.status == "open"
    assert gitea.cli("atlas", "reconcile", "--yes").code == 0
    assert (gitea.issue(first)["state"], gitea.open("atlas").thread(first).status) == ("open",) * 2


def test_on_the_local_forge(local):
    ref = local.send().ref
    local.open("ledger-api").transport.write([PostComment(ref, "/resolve")])
    local.open("beacon").transport.write([PostComment(ref, "/accept")])
    assert statuses(local) == {"accepted"}
    assert local.cli("atlas", "reconcile", "--yes").code == 0
    assert "status:accepted" in local.open("atlas").thread(ref).issue.labels


@pytest.mark.parametrize(
    ("config", "cure"),
    [
        (None, "melange.constructs.beacon.operators"),
        (
            "melange: {constructs: {beacon: {operators: [kai]}}}",
            "on the default branch of acme/atlas",
        ),
        ("melange: [", "cannot be read"),
    ],
)
def test_what_would_not_count_is_refused_beforehand(graphql, config, cure):
    repo, issue = read_only(graphql), graphql.seed()
    repo.files[CONFIG] = config
    ran = graphql.cli("beacon", "accept", "atlas#1", "--yes")
    assert (ran.code, cure in ran.err, issue.comment_list) == (1, True, [])


def test_a_roster_names_the_operators_too(graphql):
    repo, issue = read_only(graphql), graphql.seed()
    repo.files[CONFIG] = "melange: {roster: acme/ledger-api}"
    roster = "melange: {constructs: {beacon: {operators: [kai]}}}"
    graphql.hub.repos["acme/ledger-api"].files[CONFIG] = roster
    issue.comment("tomas", "/resolve")
    issue.comment("kai", "/accept")
    assert statuses(graphql) == {"accepted"}
    assert "This did not count: tomas is not" in graphql.cli("beacon", "show", "atlas#1").out


def test_a_reader_who_cannot_check_says_unconfirmed_and_asks_again(graphql, time):
    repo, issue, atlas = read_only(graphql), graphql.seed(), graphql.open("atlas")
    issue.comment("tomas", "/accept")
    time.advance(hours=1)
    repo.contents_forbidden = True
    (thread,) = atlas.inbox().replies
    assert (thread.status, "unconfirmed" in thread.warnings[0]) == ("open", True)
    repo.contents_forbidden = False
    assert [(t.status, t.warnings) for t in atlas.everything(sync=True)] == [("accepted", ())]


def test_the_configuration_is_read_once(graphql, time):
    read_only(graphql)
    issue, beacon = graphql.seed(), graphql.open("beacon")

    def requests():
        before = len(graphql.hub.requests)
        beacon.inbox()
        return len(graphql.hub.requests) - before

    assert (requests(), requests()) == (2, 1)
    comment = issue.comment("tomas", "/accept")
    assert requests() == 1
    time.advance(hours=1)
    requests()
    assert (requests(), len(beacon.inbox())) == (1, 0)
    comment.isMinimized = True
    time.advance(hours=7)
    assert len(beacon.inbox()) == 1


def test_a_triager_leaves_out_the_label_that_they_may_not_create(graphql):
    repo, issue = read_only(graphql), graphql.seed()
    repo.roles["tomas"] = "TRIAGE"
    repo.ensure_label("status:resolved")
    graphql.hub.repos["acme/beacon"].add_pull("Page the export").merge()
    result = graphql.do("beacon", "resolve", "atlas#1", pr=1)
    assert (issue.state, result.thread.resolution_pr) == ("CLOSED", "acme/beacon#1")
    assert "resolution:PR#1" in result.change.warnings[0]


def test_the_thread_and_its_ping_say_how_to_answer(actions):
    thread = actions.org.send()
    actions.run("mira")
    assert (thread.issue.body.startswith(HOW_TO_ANSWER), thread.extra) == (True, "")
    assert HOW_TO_ANSWER in actions.discord.messages[0].fields.values()
    assert "###" not in actions.org.open("atlas").send("beacon", "Hi", impact="important").preview()


@swept(
    ("text", "token_starts_workflows"),
    product(["/accept", "/decline Not ours", "/resolve"], [False, True]),
    3,
)
def test_the_workflow_announces_a_command_once_and_labels(
    actions, issue, text, token_starts_workflows
):
    read_only(actions.org)
    actions.login = "mira" if token_starts_workflows else BOT
    issue.comment("tomas", text)
    assert (actions.run(), actions.schedule()) == ([MIRA], [])
    (status,) = statuses(actions.org)
    assert status.startswith(text[1:7])
    assert (f"status:{status}" in issue.label_names, len(issue.comment_list)) == (True, 1)
    assert (issue.state == "OPEN") == (status == "accepted")


def test_the_schedule_labels_what_a_lost_run_left(actions, issue, time):
    read_only(actions.org)
    issue.comment("tomas", "/resolve")
    actions.fired()
    time.advance(days=9)
    assert (actions.schedule(), issue.state, len(issue.comment_list)) == ([], "CLOSED", 1)


@pytest.mark.parametrize(
    ("login", "text", "why"),
    [("yuki", "/accept", "not among beacon's operators"), ("tomas", "/decline", "needs a reason")],
)
def test_the_workflow_explains_once_what_did_not_count(actions, issue, login, text, why):
    read_only(actions.org)
    issue.comment(login, text)
    events = actions.fired()
    actions.run(events=events * 2)
    _, explanation = issue.comment_texts
    assert explanation.startswith(f"@{login} Your `{text}` did not count")
    assert (why in explanation, statuses(actions.org)) == (True, {"open"})


def test_with_no_workflow_the_inbox_says_what_did_not_count(graphql):
    read_only(graphql)
    issue = graphql.seed()
    issue.comment("tomas", "/decline")
    for name in "atlas", "beacon":
        assert "⚠ tomas's comment did not count: it needs a" in graphql.cli(name, "inbox").out
    issue.comment("tomas", "On second thoughts, which export?")
    assert "did not count" not in graphql.cli("beacon", "inbox").out


@swept(("reconcile_first", "pause"), product([False, True], [0, 600]), 2)
def test_one_ping_in_all(actions, issue, time, reconcile_first, pause):
    read_only(org := actions.org)
    beacon = org.open("beacon", MELANGE_DISCORD_WEBHOOK=actions.discord.url)
    for move, pinged in (("accept", MIRA), ("amend", YUKI)):
        options = {"to": "ledger-api"} if move == "amend" else {}
        beacon.apply(getattr(beacon, move)("atlas#1", **options), approve=approve_all)
        time.advance(seconds=pause)
        if reconcile_first:
            org.cli("atlas", "reconcile", "--yes", MELANGE_DISCORD_WEBHOOK=actions.discord.url)
        assert actions.run("mira") == [pinged]
        time.advance(minutes=1)
    assert {"to:ledger-api", "status:open"} <= set(issue.label_names)


@swept("seed", range(6), 1)
def test_late_labels_change_no_story(graphql, time, seed):
    """One thread gets each action with its labels. Its twin's come whenever they come."""
    chance, repo = random.Random(seed), read_only(graphql)
    graphql.seed(), graphql.seed()
    clients = {name: graphql.open(name) for name in NAMES}
    deeds = {
        "atlas": ["withdraw", "reopen", "verify", "block", "amend"],
        "beacon": ["accept", "accept", "decline", "resolve", "reopen", "amend"],
    }
    for _ in range(14):
        time.advance(seconds=chance.choice([2, 30, 900]))
        name = chance.choice(["atlas", "beacon", "beacon"])
        client, deed, seen = clients[name], chance.choice(deeds[name]), []
        if deed == "reopen" and client.thread("atlas#1").status == "resolved":
            continue
        change = {"impact": chance.choice(["important", "game-changing"])}
        change = chance.choice([change, {"to": chance.choice(["beacon", "beacon", "ledger-api"])}])
        for ref, role in (("atlas#1", "WRITE"), ("atlas#2", "READ")):
            repo.roles["tomas"] = role
            plan = getattr(client, deed)(ref, "Because.", **change if deed == "amend" else {})
            (result,) = client.apply(plan, approve=approve_all).results
            thread = clients["ledger-api"].thread(ref)
            told = [each[1:] for each in story(clients["ledger-api"], ref)]
            seen.append((result.outcome, thread.status, thread.to, thread.blocked, told))
        assert seen[0] == seen[1]
        if chance.random() < 0.3:
            time.advance(seconds=chance.choice([1, 900]))
            assert clients["atlas"].apply(clients["atlas"].reconcile(), approve=approve_all).ok
            assert repo.issue_map[1].label_names == repo.issue_map[2].label_names
            assert repo.issue_map[1].state == repo.issue_map[2].state
