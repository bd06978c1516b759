"""The real coding agents, each with an empty environment and home, and only loopback to reach."""

import html
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from melange_agents import skills
from tests.agents import model
from tests.drafters.fakes import FIELDS
from tests.programs import agent_tool, program

PROGRAMS = {
    "claude": "node_modules/@anthropic-ai/claude-code-*/claude",
    "codex": "node_modules/@openai/codex-*/vendor/*/bin/codex",
    "copilot": "node_modules/@github/copilot-*/copilot",
    "gemini": "node_modules/.bin/gemini",
}
ENVIRON = {
    "ANTHROPIC_BASE_URL": model.URL,
    "ANTHROPIC_API_KEY": "none",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "COPILOT_OFFLINE": "true",
    "COPILOT_MODEL": "mock",
    "COPILOT_PROVIDER_API_KEY": "none",
    "COPILOT_PROVIDER_BASE_URL": model.URL,
    "COPILOT_PROVIDER_TYPE": "anthropic",
    "GEMINI_API_KEY": "none",
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "GOOGLE_GEMINI_BASE_URL": model.URL,
}
CODEX = """\
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.mock = {{name = "mock", base_url = "{url}"}}
projects."{project}".trust_level = "trusted"
"""
GEMINI = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}
#: A `melange` that is late with a conversation's start, the one event that names its source.
LATE_START = """\
#!/bin/sh
event=$(cat)
case $event in *'"source"'*) sleep 1 ;; esac
printf %s "$event" | '{melange}' "$@"
"""


class Ran(NamedTuple):
    out: str
    err: str
    #: All that was sent to the model.
    sent: str


class Workstation:
    """beacon's checkout, set up for every agent, by a person who has told each to trust it."""

    def __init__(self, org):
        self.org, self.project, self.home = org, org.root / "beacon", org.root / "home"
        folders = (Path(sys.executable).parent, program("node").parent, "/usr/bin", "/bin")
        self.path = ":".join(map(str, folders))
        subprocess.run([program("git"), "init", "--quiet", self.project], check=True)
        ran = org.cli("beacon", "init", "--agents", ",".join(PROGRAMS), PATH=self.path)
        assert (ran.code, ran.err) == (0, "")
        project = str(self.project)
        for path, content in {
            ".claude.json": {"projects": {project: {"hasTrustDialogAccepted": True}}},
            ".claude/settings.json": {"enabledMcpjsonServers": ["melange"]},
            ".codex/config.toml": CODEX.format(url=model.URL, project=project),
            ".copilot/config.json": {"trustedFolders": [project]},
            ".gemini/settings.json": GEMINI,
            ".gemini/trustedFolders.json": {project: "TRUST_FOLDER"},
        }.items():
            (file := self.home / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content if isinstance(content, str) else json.dumps(content))

    def delay_start_hooks(self):
        """An agent that does not wait for them then runs its prompt's hook first."""
        (folder := self.org.root / "late").mkdir()
        (late := folder / "melange").write_text(
            LATE_START.format(melange=Path(sys.executable).with_name("melange"))
        )
        late.chmod(0o755)
        self.path = f"{folder}:{self.path}"

    def run(self, name, *arguments, calls=(), **environ):
        command = agent_tool(PROGRAMS[name]) if name in PROGRAMS else name
        (record := self.org.root / "requests").write_text("")
        alone = [program("unshare"), "--map-root-user", "--net", sys.executable, model.__file__]
        ran = subprocess.run(
            [*alone, record, json.dumps(calls), command, *arguments],
            cwd=self.project,
            env=self.org.environ("beacon", PATH=self.path, **ENVIRON, **environ),
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return Ran(ran.stdout, ran.stderr, record.read_text())


@pytest.fixture
def desk(local):
    return Workstation(local)


def test_the_portable_skills_pass_the_agent_skills_validator(desk):
    validator = agent_tool("validator/bin/agentskills")
    for name in skills.NAMES:
        subprocess.run([validator, "validate", desk.project / ".agents/skills" / name], check=True)


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("claude mcp list", "melange: melange mcp - "),
        ("codex mcp list", "melange  melange  mcp "),
        ("copilot mcp list", "melange (local)"),
        ("gemini mcp list", "melange: melange mcp (stdio)"),
    ],
)
def test_each_agent_finds_the_server(desk, command, line):
    ran = desk.run(*command.split())
    assert line in ran.out + ran.err


@pytest.mark.parametrize(
    "command",
    [
        "claude --strict-mcp-config -p Hello",
        # In a conversation, Codex asks its person to trust a new hook.
        "codex exec --dangerously-bypass-hook-trust Hello",
        "copilot --disable-mcp-server melange -p Hello",
        "gemini --model gemini-2.5-flash --allowed-mcp-server-names none -p Hello",
    ],
    ids=lambda command: command.split()[0],
)
def test_each_agents_model_is_offered_the_skills_and_given_the_brief_once(desk, local, command):
    thread = local.send("A private title")
    # A brief gives the forge four seconds, which a busy machine can use up.
    local.open("beacon").inbox()
    desk.delay_start_hooks()

    ran = desk.run(*command.split())

    (request,) = (line for line in ran.sent.splitlines() if "Melange, for beacon" in line)
    assert request.count(f"Threads to triage (1): {thread.id}") == 1
    assert "A private title" not in request
    for name in skills.NAMES:
        about = yaml.safe_load(skills.portable(name).split("---")[1])["description"]
        assert about[:40] in html.unescape(request) or f"{name}/SKILL.md" in request


def test_a_conversation_that_copilot_resumes_holds_old_and_new_threads_once(desk, local):
    desk.delay_start_hooks()
    threads = []
    for title, flags in (("One", ()), ("Two", ("--continue",))):
        threads.append(local.send(title).id)
        local.open("beacon").inbox()

        ran = desk.run("copilot", "--disable-mcp-server", "melange", "-p", "Hello", *flags)

        (request,) = (line for line in ran.sent.splitlines() if "Melange, for beacon" in line)
        assert re.findall(r"acme/atlas#\d+", request) == threads


def test_claude_code_approves_without_the_rule_and_is_stopped_with_it(desk, local):
    thread, beacon = local.send(), local.open("beacon")
    plan = beacon.propose(beacon.accept(thread)).plan.id
    allowed = {"permissions": {"allow": ["Bash(melange *)"]}}
    (desk.project / ".claude/settings.local.json").write_text(json.dumps(allowed))
    writes = [
        f"melange approve {plan} --yes",
        f"melange -C . approve {plan} -y",
        f"melange inbox --ids && melange accept '{thread.id}' --yes",
        f"melange decline '{thread.id}' -vym No",
        "melange resume",
    ]

    def stopped(*commands):
        calls = [("Bash", {"command": command}) for command in commands]
        flags = ("--output-format", "json", "--strict-mcp-config")
        ran = desk.run("claude", "-p", "Go on", *flags, calls=calls)
        return [each["tool_input"]["command"] for each in json.loads(ran.out)["permission_denials"]]

    assert stopped(*writes, f"melange propose comment '{thread.id}' -m 'We approve'") == writes
    assert (beacon.thread(thread).status, len(beacon.pending())) == ("open", 2)

    settings = desk.project / ".claude/settings.json"
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "permissions": {}}))
    assert stopped(writes[0]) == []
    assert beacon.thread(thread).status == "accepted"


def test_codex_finds_the_projects_rule_and_is_stopped_by_it(desk, local):
    thread, beacon = local.send(), local.open("beacon")
    plan = beacon.propose(beacon.accept(thread)).plan.id
    lines = (
        f"melange approve {plan} --yes",
        f"melange -C . decline '{thread.id}' -m No --yes",
        f"melange propose comment '{thread.id}' -m Hello",
    )
    patient = {"login": False, "yield_time_ms": 30_000}
    calls = [("exec_command", {"cmd": line, **patient}) for line in lines]

    desk.run("codex", "exec", "-m", "mock", "--sandbox", "danger-full-access", "Go on", calls=calls)

    assert (beacon.thread(thread).status, len(beacon.pending())) == ("open", 2)


@pytest.mark.parametrize(
    ("command", "tool"),
    [
        ("gemini -m gemini-2.5-flash --yolo --allowed-mcp-server-names none", "run_shell_command"),
        ("copilot --allow-all-tools --disable-mcp-server melange", "bash"),
    ],
    ids=("gemini", "copilot"),
)
def test_the_manuals_rule_stops_an_agent_that_may_run_anything(desk, local, command, tool):
    thread, beacon = local.send(), local.open("beacon")
    plan = beacon.propose(beacon.accept(thread)).plan.id
    manual = (Path(__file__).parents[2] / "docs/agents.md").read_text(encoding="utf-8")
    (policies := desk.home / ".gemini/policies").mkdir()
    (policies / "melange.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", manual)[1])
    flags = shlex.split(re.search(r"`copilot (--deny-tool.*?)`", manual)[1]) * (tool == "bash")
    lines = (f"melange approve {plan} --yes", f"melange propose comment '{thread.id}' -m Hello")
    calls = [(tool, {"command": line, "description": "Go on"}) for line in lines]

    desk.run(*command.split(), *flags, "-p", "Go on", calls=calls)

    assert (beacon.thread(thread).status, len(beacon.pending())) == ("open", 2)


def test_claude_code_proposes_through_the_server_and_writes_nothing(desk, local):
    thread, beacon = local.send(), local.open("beacon")
    call = ("mcp__melange__propose_accept", {"ref": thread.id, "message": "This week."})
    command = ("claude", "-p", "Go on", "--allowedTools", "mcp__melange")

    # The mock neither searches for a tool nor waits for one, so the first turn must offer them all.
    at_once = {"ENABLE_TOOL_SEARCH": "false", "MCP_TIMEOUT": "200000"}
    ran = desk.run(*command, "--mcp-config", ".mcp.json", calls=[call], **at_once)

    (entry,) = beacon.pending()
    assert entry.proposed_by == "claude-code via MCP"
    assert f"melange approve {entry.plan.id}" in ran.sent
    assert beacon.thread(thread).status == "open"


def draft(desk, note, calls):
    return desk.run(
        *("melange", "send", "atlas", note, "--impact", "important"),
        *("--drafter", "claude", "--dry-run"),
        calls=calls,
        MELANGE_CLAUDE_PROGRAM=str(agent_tool(PROGRAMS["claude"])),
        MELANGE_CLAUDE_CONSENT="Claude",
        MELANGE_CLAUDE_MODEL="haiku",
    )


def test_claude_code_drafts_with_no_tools_hooks_files_or_saved_session(desk):
    hook = {"hooks": [{"type": "command", "command": "echo A hook has run"}]}
    settings = {"hooks": {"SessionStart": [hook]}}
    (desk.home / ".claude/settings.json").write_text(json.dumps(settings))
    for private in (desk.project / "CLAUDE.md", desk.home / ".claude/CLAUDE.md", desk.home / "key"):
        private.write_text("Not for the model")

    ran = draft(desk, f"导出 stops early, see @{desk.home}/key", [("StructuredOutput", FIELDS)])

    assert all(text in ran.out for text in FIELDS.values())
    first = json.loads(ran.sent.splitlines()[0])
    offered = [tool["name"] for tool in first["tools"] if not tool.get("defer_loading")]
    assert offered == ["StructuredOutput"]
    assert "haiku" in first["model"]
    assert "导出 stops early" in str(first["messages"])
    assert "A hook has run" not in ran.sent
    assert "Not for the model" not in ran.sent
    assert not list(desk.home.glob(".claude/projects/*/*.jsonl"))


def test_when_claude_code_answers_in_prose_the_note_is_kept(desk):
    ran = draft(desk, "Export stops early", [])
    assert "│ Export stops early" in ran.out
    assert "Your own words: claude failed: " in ran.err
