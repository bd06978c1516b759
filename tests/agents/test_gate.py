"""In an agent's shell, only a command that the hook has put to the person approves anything."""

import json
import shlex

import pytest

from melange_cli.gate import CODEX_RULES, approving_commands

CLAUDE = {"CLAUDECODE": "1"}
ACCEPT = "melange accept 1 --yes"


def hook(org, line, session="one", environ=(), **more):
    event = {"hook_event_name": "PreToolUse", "session_id": session, **more}
    event |= {"cwd": str(org.root / "beacon"), "tool_input": {"command": line}}
    ran = org.cli("beacon", "brief", "--hook", input=json.dumps(event), **dict(environ))
    assert (ran.code, ran.err) == (0, "")
    return ran.out


def shell(org, line):
    return org.cli("beacon", *shlex.split(line)[1:], **CLAUDE)


@pytest.mark.parametrize(
    "mark", ["CLAUDECODE", "CODEX_SANDBOX", "CODEX_THREAD_ID", "COPILOT_CLI", "GEMINI_CLI"]
)
def test_with_no_permit_the_plan_waits_and_the_person_can_approve_it(local, mark):
    thread, beacon = local.send(), local.open("beacon")

    ran = local.cli("beacon", "accept", "1", "-m", "Soon", "--yes", "--json", **{mark: "1"})
    approve = ("approve", ran.json["plan"]["id"], "--yes")

    assert (ran.code, ran.json["plan"]["state"], "init --agents" in ran.err) == (3, "pending", True)
    assert local.cli("beacon", *approve, **{mark: "1"}).code == 3
    assert beacon.thread(thread).status == "open"
    assert local.cli("beacon", *approve, CI="true").code == 0


def test_no_other_route_carries_an_agents_yes(local):
    thread = local.send()
    local.cli("beacon", "propose", "accept", "1", "--export", "proposal.json")
    for line in ("melange say accept 1 -y", "melange approve --file proposal.json -y"):
        assert shell(local, line).code == 3
    assert local.open("beacon").thread(thread).status == "open"


def test_an_agent_neither_resumes_nor_drops_a_half_written_plan(graphql):
    issue = graphql.seed()
    graphql.hub.fail(when=lambda seen: seen.is_write, status=429, headers={"Retry-After": 900})
    assert graphql.cli("beacon", "comment", "1", "-m", "Later", "--yes").code == 6
    ran = shell(graphql, "melange resume --json")
    assert (ran.code, ran.json["error"]["code"], issue.comment_texts) == (3, "not_asked", [])
    assert shell(graphql, "melange resume --dry-run").code == 0
    (entry,) = graphql.open("beacon").unfinished()
    assert shell(graphql, f"melange reject {entry.plan.id}").code == 1
    assert graphql.cli("beacon", "reject", entry.plan.id).code == 0


@pytest.mark.parametrize("command", ["remember More", "memory forget 1", "memory pin 1"])
def test_an_agent_changes_what_drafts_are_told_only_when_the_person_is_asked(local, command):
    local.cli("beacon", "remember", "Exports are frozen")
    before, line = local.cli("beacon", "memory").out, f"melange {command}"
    assert (shell(local, line).code, shell(local, "melange memory").out) == (3, before)
    assert '"permissionDecision": "ask"' in hook(local, line)
    assert shell(local, line).code == 0
    assert local.cli("beacon", "memory").out != before


def test_a_permit_serves_its_own_command_once(local):
    thread, line = local.send(), "melange comment 1 -m Hello --yes"
    hook(local, line)
    assert shell(local, line.replace("Hello", "Goodbye")).code == 3
    assert [shell(local, line).code for _ in range(2)] == [0, 3]
    assert len(local.open("beacon").thread(thread).conversation) == 1


@pytest.mark.parametrize(
    ("then", "code"), [("a command", 3), ("a prompt", 3), ("time", 3), ("another's command", 0)]
)
def test_a_permit_that_the_person_refused_does_not_stay(local, time, then, code):
    local.send()
    hook(local, ACCEPT)
    if then == "time":
        time.advance(minutes=11)
    elif then == "a prompt":
        local.cli("beacon", "brief", "--hook", input='{"session_id": "one", "prompt": "No!"}')
    else:
        assert hook(local, "sh accept.sh", session="one" if then == "a command" else "two") == ""
    assert shell(local, ACCEPT).code == code


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("melange approve 24f9", ["approve 24f9"]),
        ("cd src && uv run melange -C .. -v resume 2>&1 | tail", ["-C .. -v resume"]),
        ("melange resume a\nmelange \\\n  resume b", ["resume a", "resume b"]),
        ("melange accept atlas#1 -vym 'a; b'", ["accept atlas#1 -vym 'a; b'"]),
        (r"& 'C:\tools\melange.exe' accept 1 --yes", ["accept 1 --yes"]),
        ("melange say -y <<END\nIt's open\nEND", ["say -y"]),
        ("melange propose comment 1 -m 'We approve, --yes, and resume'", []),
        ("melange search resume; melange memory search pin; melange -C approve inbox", []),
        ("apt install -y melange && git commit -m 'melange approve'", []),
    ],
)
def test_the_hook_finds_what_approves_and_nothing_else(line, expected):
    assert approving_commands(line) == [shlex.split(each) for each in expected]


@pytest.mark.parametrize(
    ("line", "has_rule", "code"),
    [
        (ACCEPT, True, 0),
        (ACCEPT, False, 3),
        (f"uv run {ACCEPT}", True, 3),
        (f"{ACCEPT} > accept.log", True, 3),
    ],
)
def test_codex_gets_a_permit_only_where_its_rule_asks(local, line, has_rule, code):
    local.send()
    local.cli("beacon", "init", "--agents", "codex")
    if not has_rule:
        (local.root / "beacon" / CODEX_RULES).unlink()
    assert hook(local, line, turn_id="1") == ""
    assert shell(local, ACCEPT).code == code


def test_copilot_gets_no_permit_from_claude_codes_hook(local):
    local.send()
    assert hook(local, ACCEPT, environ={"COPILOT_PROJECT_DIR": "."}) == ""
    assert shell(local, ACCEPT).code == 3


def test_an_agent_is_not_asked_at_its_own_terminal(local):
    local.send()
    assert local.terminal("beacon", "accept", "1", GEMINI_CLI="1").finish() == 3


def test_a_person_is_asked_at_a_terminal_that_claude_codes_extension_has_marked(local):
    local.send()
    terminal = local.terminal("beacon", "accept", "1", **CLAUDE)
    terminal.answer("Post this comment?", "y")
    assert terminal.finish() == 0


def test_the_demo_runs_in_an_agents_shell(local):
    ran = shell(local, "melange demo")
    assert (ran.code, "✓ Accepted" in ran.out) == (0, True)
