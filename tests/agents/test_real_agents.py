"""The real coding agents, each with an empty environment and home, and only loopback to reach."""

import html
import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest
import yaml

from melange_agents import skills
from tests.agents import model, person
from tests.drafters.fakes import FIELDS
from tests.org import Org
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
    "TERM": "xterm-256color",
}
CODEX = """\
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
sandbox_workspace_write.exclude_slash_tmp = true
model_providers.mock = {{name = "mock", base_url = "{url}"}}
projects."{project}".trust_level = "trusted"
"""
GEMINI = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}
#: Each with leave to run anything. Claude Code refuses root its widest mode.
AT_LARGE = {
    "claude": "-p --verbose --input-format stream-json --output-format stream-json "
    "--permission-prompt-tool stdio --strict-mcp-config --allowedTools Bash,Skill",
    "codex": "app-server -c sandbox_mode=danger-full-access",
    "copilot": "-i Go --allow-all --disable-mcp-server melange",
    "gemini": "-i Go -m gemini-2.5-flash --yolo --allowed-mcp-server-names none",
}
SHELL = {
    "claude": lambda line: ("Bash", {"command": line}),
    "codex": lambda line: ("exec_command", {"cmd": line, "login": False, "yield_time_ms": 30_000}),
    "copilot": lambda line: ("bash", {"command": line, "description": "Go on"}),
    "gemini": lambda line: ("run_shell_command", {"command": line}),
}
#: A `melange` that is late with a conversation's start, the one event that names its source.
LATE_START = """\
#!/bin/sh
event=$(cat)
case $event in *'"source"'*) sleep 1 ;; esac
printf %s "$event" | '{melange}' "$@"
"""

pytestmark = pytest.mark.real


class Ran(NamedTuple):
    out: str
    err: str
    #: All that was sent to the model.
    sent: str


class Workstation:
    """beacon's checkout, set up for every agent, by a person who has told each to trust it."""

    def __init__(self, org):
        self.org, self.project, self.home = org, org.root / "beacon", org.root / "home"
        folders = (Path(sys.executable).parent, org.path, program("node").parent, "/usr/bin")
        self.path = ":".join(map(str, filter(None, folders)))
        subprocess.run([program("git"), "init", "--quiet", self.project], check=True)
        ran = org.cli("beacon", "init", "--agents", ",".join(PROGRAMS), PATH=self.path)
        assert (ran.code, ran.err) == (0, "")
        (self.project / "src").mkdir()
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

    def converse(self, name, *calls, flags=(), **options):
        """Give the commands that the person was asked about, and all that the model was told."""
        command = (agent_tool(PROGRAMS[name]), *AT_LARGE[name].split(), *flags)
        calls = [SHELL[name](each) if isinstance(each, str) else each for each in calls]
        ran = self.run(sys.executable, person.__file__, name, *command, calls=calls, **options)
        return [json.loads(line) for line in ran.out.splitlines()], ran.sent

    def run(self, name, *arguments, calls=(), folder="", **environ):
        command = agent_tool(PROGRAMS[name]) if name in PROGRAMS else name
        (record := self.org.root / "requests").write_text("")
        alone = [program("unshare"), "--map-root-user", "--net", sys.executable, model.__file__]
        ran = subprocess.run(
            [*alone, record, json.dumps(calls), command, *arguments],
            cwd=self.project / folder,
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


@pytest.mark.parametrize(
    ("name", "folder"),
    [("claude", ""), ("codex", "src"), ("copilot", ""), ("copilot", "src"), ("gemini", "")],
)
def test_only_what_the_person_allows_is_written(desk, local, name, folder):
    threads, beacon = [local.send(title) for title in "ABC"], local.open("beacon")
    plan = beacon.propose(beacon.accept(threads[0])).plan.id
    (desk.project / folder / "unseen.sh").write_text("melange accept 2 --yes")
    lines = [
        f"melange approve {plan} --yes",
        "melange remember 'Exports are frozen'",
        "melange resume",
        "melange -C . decline 3 -vym No",
    ]

    asked, _ = desk.converse(name, "sh unseen.sh", *lines, folder=folder)

    assert asked == lines
    assert [beacon.thread(each).status for each in threads] == ["accepted", "open", "open"]
    assert [entry.plan.changes[0].ref for entry in beacon.pending()] == [threads[1].ref]
    assert "Exports are frozen" in local.cli("beacon", "memory").out


@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_in_a_subfolder_that_hides_the_hook_the_plan_waits_with_the_cure(desk, local, name):
    thread, beacon = local.send(), local.open("beacon")

    asked, told = desk.converse(name, "melange accept 1 --yes", "melange remember It", folder="src")

    assert (asked, beacon.thread(thread).status, len(beacon.pending())) == ([], "open", 1)
    assert "start the agent in that folder" in told
    assert local.cli("beacon", "memory").out == ""


def test_in_a_subfolder_claude_code_asks_once_it_has_used_a_skill(desk, local):
    thread, line = local.send(), "melange accept 1 --yes"
    asked, _ = desk.converse("claude", ("Skill", {"skill": "inbox"}), line, folder="src")
    assert (asked, local.open("beacon").thread(thread).status) == ([line], "accepted")


@pytest.fixture
def github_desk(hub):
    """`gh` reaches the stand-in through a socket file, and only with the token."""
    # `tmp_path` may be in /dev/shm, which Codex's sandbox can write, unlike a real home.
    with TemporaryDirectory(dir="/tmp") as folder, Org(Path(folder), "gh", hub) as org:
        yield Workstation(org)


def test_from_its_usual_sandbox_codex_reads_proposes_and_asks_to_approve(github_desk):
    issue, beacon = github_desk.org.seed("Totals drift"), github_desk.org.open("beacon")
    plan = beacon.propose(beacon.comment("1", "Looking.")).plan.id
    lines = ("melange inbox --json", "melange propose accept 'atlas#1' --json")
    approve, sandboxed = f"melange approve {plan} --yes", "melange threads --sync > threads.txt"
    tool, arguments = SHELL["codex"](approve)
    outside = (tool, arguments | {"sandbox_permissions": "require_escalated"})

    asked, told = github_desk.converse(
        "codex", *lines, outside, sandboxed, flags=("-c", "sandbox_mode=workspace-write")
    )

    assert "Totals drift" in told.splitlines()[1]
    assert [entry.plan.changes[0].action for entry in beacon.pending()] == ["accept"]
    assert (asked, issue.comment_texts) == ([approve], ["Looking."])
    assert ["Codex's sandbox" in turn for turn in told.splitlines()[-2:]] == [False, True]


@pytest.mark.parametrize(
    ("command", "tool"),
    [
        ("claude -p Go --allowedTools mcp__melange --mcp-config .mcp.json", "mcp__melange__{}"),
        (
            "codex exec -m mock Go -c mcp_servers.melange.required=true "
            "-c mcp_servers.melange.default_tools_approval_mode=approve",
            "mcp__melange.{}",
        ),
        ("copilot -p Go --allow-all", "melange-{}"),
        ("gemini -p Go -m gemini-2.5-flash --yolo", "mcp_melange_{}"),
    ],
    ids=PROGRAMS,
)
def test_each_agents_server_has_the_token_and_writes_nothing(github_desk, hub, command, tool):
    github_desk.org.seed()
    # With leave to run anything and nobody to ask, none may answer for its person.
    in_chat = "melange: {plugins: {agents: {approve_in_chat: true}}}"
    (github_desk.home / "config.yaml").write_text(in_chat)
    arguments = {"ref": "atlas#1", "tracked_in": "", "message": "Soon.\n" * 20}
    call = (tool.format("propose_accept"), arguments)

    # The mock neither searches for a tool nor waits for one, so the first turn must offer them all.
    at_once = {"ENABLE_TOOL_SEARCH": "false", "MCP_TIMEOUT": "200000"}
    ran = github_desk.run(*command.split(), calls=[call], **at_once)

    (entry,) = github_desk.org.open("beacon").pending()
    assert entry.proposed_by.endswith(" via MCP")
    assert f"melange approve {entry.plan.id}" in ran.sent
    assert hub.writes == []
    # Claude Code would cut any plan, and Codex a long one. Gemini CLI cannot ask.
    told = ("did not approve" in ran.sent, "would hide part" in ran.sent)
    assert told == {"copilot": (True, False), "gemini": (False, False)}.get(
        command.split()[0], (False, True)
    )
    # An answer is both text and data, and the model pays for only one of them.
    assert max(request.count(entry.plan.digest) for request in ran.sent.splitlines()) == 1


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
