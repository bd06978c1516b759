"""Nothing is written unless a person, or `--yes`, approves it."""

import pytest

SEND = ("send", "beacon", "Export stops early", "--impact", "important")


@pytest.mark.parametrize("piped", ["", "y\n", "yes\nyes\n", "\n\n"])
def test_with_no_terminal_the_plan_waits(graphql, piped):
    ran = graphql.cli("atlas", *SEND, input=piped)
    (entry,) = graphql.open("atlas").pending()
    assert ran.code == 3
    assert f"melange approve {entry.plan.id}" in ran.out
    assert graphql.cli("atlas", "approve", entry.plan.id, input=piped).code == 3
    assert graphql.cli("atlas", "resume", entry.plan.id).code == 1
    assert graphql.hub.writes == []


def test_the_same_command_finds_its_pending_plan(local):
    first, second = (local.cli("atlas", *SEND, "--json").json["plan"] for _ in range(2))
    assert (first["state"], first["id"]) == ("pending", second["id"])
    applied = local.cli("atlas", *SEND, "--yes", "--json").json["plan"]
    assert (applied["state"], applied["id"]) == ("applied", first["id"])
    assert local.cli("atlas", "pending", "--json").json["plans"] == []


def test_a_dry_run_neither_writes_nor_stores(graphql):
    ran = graphql.cli("atlas", *SEND, "--dry-run", "--yes", "--json")
    assert (ran.code, ran.json["plan"]["state"]) == (0, "preview")
    assert ran.json["plan"]["steps"][-1]["kind"] == "create_issue"
    assert (graphql.hub.writes, graphql.open("atlas").log()) == ([], [])


def test_a_dry_run_does_not_resume(graphql):
    issue = graphql.seed()
    graphql.hub.fail(when=lambda seen: seen.is_write, status=429, headers={"Retry-After": 900})
    assert graphql.cli("beacon", "comment", "1", "-m", "Later", "--yes").code == 6
    ran = graphql.cli("beacon", "resume", "--dry-run")
    assert (ran.code, "│ Later" in ran.out, issue.comment_texts) == (0, True, [])


@pytest.mark.parametrize(
    "arguments",
    [["propose", *SEND, "--yes"], ["propose", "-y", *SEND], ["propose", "approve", "a"]],
)
def test_propose_cannot_approve(graphql, arguments):
    assert graphql.cli("atlas", *arguments).code == 2
    assert graphql.hub.writes == []


def test_a_proposal_is_approved_once_and_logged(local):
    proposed = local.cli("atlas", "propose", *SEND, "--by", "claude", "--json")
    plan = proposed.json["plan"]["id"]
    assert (proposed.code, proposed.json["plan"]["state"]) == (0, "pending")
    assert "proposed by claude" in local.cli("atlas", "pending").out
    first, again = (local.cli("atlas", "approve", plan[:6], "--yes") for _ in range(2))
    assert (first.code, "proposed by claude" in first.err) == (0, True)
    already = f"• atlas#1: plan {plan} has written it already. Nothing was written.\n"
    assert (again.code, again.out) == (0, already)
    assert len(local.open("beacon").inbox()) == 1
    assert "proposed by claude, approved by mira (--yes)" in local.cli("atlas", "log").out


def test_a_rejected_plan_cannot_be_approved(local):
    plan = local.cli("atlas", "propose", *SEND, "--json").json["plan"]["id"]
    assert local.cli("atlas", "reject", plan).code == 0
    assert local.cli("atlas", "approve", plan, "--yes").code == 1
    assert len(local.open("beacon").inbox()) == 0


def test_one_approve_takes_several_plans(local):
    ids = [
        local.cli("beacon", "propose", "accept", local.send(title).id, "--json").json["plan"]["id"]
        for title in ("One", "Two")
    ]
    ran = local.cli("beacon", "approve", *ids, "--yes", "--json")
    assert [(t["title"], t["outcome"]) for t in ran.json["threads"]] == [
        ("One", "applied"),
        ("Two", "applied"),
    ]
    assert (ran.code, [plan["id"] for plan in ran.json["plans"]]) == (0, ids)


def test_a_thread_edited_while_its_plan_waits_is_skipped(graphql):
    edited, _ = graphql.seed("One"), graphql.seed("Two")
    plan = graphql.cli("beacon", "accept", "1", "2", "--json").json["plan"]["id"]
    edited.edit(body="Something else entirely")
    ran = graphql.cli("beacon", "approve", plan, "--yes", "--json")
    assert [thread["outcome"] for thread in ran.json["threads"]] == ["skipped", "applied"]
    assert (ran.code, edited.comment_texts) == (6, [])


def test_what_needs_no_write_needs_no_approval(local):
    local.do("beacon", "accept", local.send().ref)
    again = local.cli("beacon", "accept", "1")
    assert (again.code, again.out) == (
        0,
        "• atlas#1: already accepted, and tomas has it. Nothing was written.\n",
    )
    refused = local.cli("atlas", "accept", "1")
    assert (refused.code, "only its receiver" in refused.err) == (1, True)
    assert local.open("beacon").pending() == []


def test_a_refused_proposal_does_not_look_written(local):
    ran = local.cli("beacon", "propose", "verify", local.send().id, "--json")
    assert (ran.code, ran.json["plan"]["state"]) == (1, "preview")
    assert ran.json["threads"][0]["outcome"] == "refused"


def test_a_pending_plan_names_the_drafter_that_wrote_it(local):
    local.cli("atlas", "propose", *SEND, "--drafter", "template")
    assert "proposed by agent with the template drafter" in local.cli("atlas", "pending").out


@pytest.mark.parametrize("command", ["pending", "approve {plan}", "say accept 1"])
def test_keys_typed_before_a_preview_do_not_answer_it(local, command):
    thread, beacon = local.send(), local.open("beacon")
    plan = beacon.propose(beacon.accept(thread)).plan
    terminal = local.terminal("beacon", *command.format(plan=plan.id).split())
    terminal.child.send("\ny\ny")
    terminal.answer("Post this comment?", "n")
    if command == "pending":
        terminal.answer("[K]eep it waiting")
    terminal.finish()
    assert beacon.thread(thread).status == "open"


def test_keys_typed_ahead_in_triage_do_not_approve(local):
    thread = local.send()
    terminal = local.terminal("beacon", "inbox")
    terminal.answer("[Q]uit:", "a\ny")
    terminal.answer("Post this comment?", "n")
    terminal.answer("[Q]uit:", "q")
    assert terminal.finish() == 0
    assert local.open("beacon").thread(thread).status == "open"
