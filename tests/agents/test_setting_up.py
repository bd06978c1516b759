"""`init --agents` and `doctor`, as far as this plugin gives their files and findings."""

import json
import sys
import tomllib
from pathlib import Path

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from melange import Melange
from melange_agents import skills
from melange_agents.setup.editing import SettingsFile
from melange_cli.main import melange
from tests.agents.rules import covers

EVERY = "claude,codex,gemini,copilot"
SETTINGS = ".claude/settings.json"
ENTRY = {"command": "melange", "args": ["mcp"]}
SKILLS = [f".claude/skills/{name}/SKILL.md" for name in sorted(skills.NAMES)]
OTHERS = '{\r\n\t"mcpServers": {\r\n\t\t"db": { "command": "db", "é": 1.10 }\r\n\t}\r\n}'


class Project:
    def __init__(self, org):
        self.org, self.folder = org, org.root / "atlas"
        self.servers = self.folder / ".mcp.json"
        self.path = str(Path(sys.executable).parent)

    def init(self, *arguments, agents=None):
        chosen = ["--agents", agents] if agents else ["--claude"]
        return self.org.cli("atlas", "init", *chosen, *arguments, PATH=self.path)

    def read(self, path):
        return (self.folder / path).read_bytes().decode()

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(text.encode())

    def findings(self, level="warning"):
        found = Melange.doctor(self.folder, environ=self.org.environ("atlas", PATH=self.path))
        words = (*EVERY.split(","), "mcp", "shadow")
        ours = (f for f in found if any(word in f.message.lower() for word in words))
        ours = (f for f in ours if not f.message.startswith("Signed in"))
        return [finding.message for finding in ours if finding.level == level]


@pytest.fixture
def project(local):
    return Project(local)


def with_server(text):
    return SettingsFile(".mcp.json", text).with_value(("mcpServers", "melange"), ENTRY).text


def without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)


def test_init_adds_the_skills_and_the_server_and_doctor_finds_them(project):
    assert project.findings("ok") == project.findings() == []

    ran = project.init("--json")

    assert (ran.code, ran.err) == (0, "")
    assert [f["path"] for f in ran.json["files"] if f["written"]] == [
        SETTINGS,
        *SKILLS,
        ".mcp.json",
    ]
    assert (
        project.servers.read_text()
        == json.dumps({"mcpServers": {"melange": ENTRY}}, indent=2) + "\n"
    )
    assert (project.findings("ok"), project.findings()) == (["Claude Code is set up"], [])
    assert "Nothing was changed" in project.init(agents="claude").out


@pytest.mark.parametrize("agent", ["codex", "gemini", "copilot"])
def test_each_agent_gets_its_own_files_and_no_others(project, agent):
    ran = project.init("--json", agents=agent)

    own = {".github", ".mcp.json"} if agent == "copilot" else {f".{agent}"}
    assert (ran.code, ran.err) == (0, "")
    assert {f["path"].split("/")[0] for f in ran.json["files"] if f["written"]} == {".agents", *own}
    assert (len(project.findings("ok")), project.findings()) == (1, [])


def test_copilots_hooks_are_not_taken_for_githubs_form(project):
    assert "workflows" not in project.init(agents="copilot").out


def test_an_unknown_agent_is_refused_with_the_known_ones(project):
    ran = project.init(agents="claude,cursor")
    assert ran.code == 2
    assert "no agent `cursor`" in ran.err
    assert "codex, gemini" in ran.err
    assert not (project.folder / ".claude").exists()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_line_of_the_agents_settings_is_kept(project, line_end):
    hook = {"hooks": [{"type": "command", "command": "echo é"}]}
    hooks = {"hooks": {"SessionStart": [hook], "Stop": []}}
    theirs = {
        SETTINGS: json.dumps({**hooks, "permissions": {"ask": ["Bash(rm *)"]}}, indent="\t"),
        ".codex/hooks.json": json.dumps(hooks, indent=4),
        ".codex/config.toml": '# mine\n[mcp_servers.db]\ncommand = "db" # no last line end',
        ".gemini/settings.json": '/* { */ {\n  // "hooks": 1,\n  "url": "https://x/*"\n}',
    }
    for path, text in theirs.items():
        project.write(path, text.replace("\n", line_end))

    assert project.init(agents=EVERY).code == 0

    for path, text in theirs.items():
        lines = iter(project.read(path).split(line_end))
        assert all(line in lines for line in text.split("\n")), path
        assert "\n" not in project.read(path).replace(line_end, "")
    claude = json.loads(project.read(SETTINGS))
    assert claude["hooks"]["SessionStart"][1:] == [hook]
    assert claude["permissions"]["ask"][-1] == "Bash(rm *)"
    servers = tomllib.loads(project.read(".codex/config.toml"))["mcp_servers"]
    assert [server["command"] for server in servers.values()] == ["db", "melange"]
    assert (len(project.findings("ok")), project.findings()) == (4, [])
    assert "Nothing was changed" in project.init(agents=EVERY).out


def test_a_hook_that_was_changed_is_not_added_again(project):
    project.init()
    project.write(SETTINGS, project.read(SETTINGS).replace('"melange b', '"uv run melange b'))
    assert "Nothing was changed" in project.init().out


@pytest.mark.parametrize(
    ("agent", "path"),
    [
        ("claude", ".claude/commands/send.md"),
        ("claude", "~/.claude/skills/inbox/SKILL.md"),
        ("codex", ".codex/skills/send/SKILL.md"),
        ("gemini", ".gemini/commands/threads.toml"),
        ("copilot", ".claude/skills/send/SKILL.md"),
    ],
)
def test_a_command_of_a_skills_name_is_kept_and_named(project, agent, path):
    project.write(place := path.replace("~", "../home"), "Send the newsletter.")

    ran = project.init(agents=agent)

    assert ran.code == 0
    assert f"would shadow {path}" in ran.err
    assert project.read(place) == "Send the newsletter."
    assert ["would shadow" in finding for finding in project.findings()] == [True]


def test_other_servers_keep_every_byte(project):
    project.write(".mcp.json", "\ufeff" + OTHERS)

    assert project.init().code == 0

    added = '"melange": {|\t"command": "melange",|\t"args": [|\t\t"mcp"|\t]|},|'
    expected = OTHERS.replace('"db": {', added.replace("|", "\r\n\t\t") + '"db": {')
    assert project.servers.read_bytes().decode() == "\ufeff" + expected


@pytest.mark.parametrize(
    ("agent", "path", "text"),
    [
        ("codex", ".codex/config.toml", '[mcp_servers.melange]\ncommand = "uv"\n'),
        (
            "codex",
            ".codex/config.toml",
            '[mcp_servers.melange] # ours\r\ncommand = "uv"\r\nenv_vars = ["MINE"]\r\n[a]\r\n',
        ),
        (
            "gemini",
            ".gemini/settings.json",
            '{"mcpServers": {"melange": {"command": "uv", "args": ["melange mcp"]}}}',
        ),
    ],
)
def test_a_server_that_lacks_the_token_is_named_and_given_it(project, agent, path, text):
    project.init(agents=agent)
    project.write(path, text)
    assert any("the variables that it needs" in each for each in project.findings())

    assert (project.init(agents=agent).code, project.findings()) == (0, [])

    if agent == "codex":
        server = tomllib.loads(project.read(path))["mcp_servers"]["melange"]
        assert ("MINE" in server["env_vars"]) == ("MINE" in text)
        assert {"MELANGE_HOST", "MELANGE_ALLOW_HTTP"} <= {*server["env_vars"]}
    else:
        server = json.loads(project.read(path))["mcpServers"]["melange"]
    assert server["command"] == "uv"
    assert {"GH_TOKEN", "MELANGE_GITEA_TOKEN"} <= {*server.get("env_vars", server.get("env"))}


def test_an_entry_of_ones_own_is_kept():
    text = '{"mcpServers": {"melange": {"command": "uv", "args": ["run", "melange", "mcp"]}}}'
    assert with_server(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\ufeff",
        " \r\n",
        "{ }",
        '{"mcp\\u0053ervers":{}}',
        '{"mcpServers":{},"mcpServers":{\n}}',
    ],
)
def test_unusual_files_get_the_server(text):
    assert json.loads(with_server(text).lstrip("\ufeff")) == {"mcpServers": {"melange": ENTRY}}


WORDS = st.sampled_from(["mcpServers", '"mcpServers": {', "}", ",", "\\", "é", ""])
VALUES = st.recursive(
    WORDS | st.none(), lambda v: st.lists(v) | st.dictionaries(WORDS, v), max_leaves=4
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=3)


@settings(max_examples=40)
@given(OBJECTS, st.none() | OBJECTS, st.sampled_from([None, 0, 4, "\t"]), st.booleans())
def test_the_entry_is_one_insertion_into_any_layout(content, servers, indent, windows):
    content.pop("mcpServers", None)
    content |= {} if servers is None else {"mcpServers": servers}
    before = json.dumps(content, indent=indent, ensure_ascii=False, sort_keys=True)
    before = before.replace("\n", "\r\n") if windows else before

    after = with_server(before)

    assert json.loads(after) == content | {"mcpServers": {"melange": ENTRY, **(servers or {})}}
    assert any(
        after.startswith(before[:at]) and after.endswith(before[at:]) for at in range(len(before))
    )
    assert "\r\n" not in before or "\n" not in after.replace("\r\n", "")


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        (".mcp.json", b'{\n"token": "hunter2" // mine\n}', "line 2, is not JSON"),
        (".mcp.json", b"[]", "must hold a JSON object"),
        (".mcp.json", b'{"mcpServers": null}', "must be an object"),
        (".mcp.json", OTHERS.encode("utf-16"), "not UTF-8"),
        (".mcp.json", b" " * 1_000_001, "larger than"),
        (".mcp.json", b"[" * 100_000, "nested too deeply"),
        (SETTINGS, b'{"permissions": {"ask": "hunter2"}}', "`permissions.ask` in"),
        (".codex/config.toml", b"a = 1\ntoken = hunter2\n", "line 2, is not TOML"),
        (".codex/config.toml", b"[mcp_servers.melange]\nenv_vars = 1", "`env_vars` as a list"),
        (".codex/config.toml", b"mcp_servers = {db = {}}", "[mcp_servers.NAME] tables"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_added_to_is_named_and_kept(project, path, content, cause):
    project.write(path, "")
    (project.folder / path).write_bytes(content)

    ran = project.init("--yes", agents=EVERY)

    assert ran.code == 1
    assert cause in ran.err
    assert "hunter2" not in ran.err
    assert (project.folder / path).read_bytes() == content


def test_without_the_extra_there_are_skills_and_a_way_to_get_it(project, monkeypatch):
    without_the_extra(monkeypatch)

    written = [f["path"] for f in project.init("--json").json["files"] if f["written"]]
    assert written == [SETTINGS, *SKILLS]
    ran = project.org.cli("atlas", "mcp")

    assert (ran.code, ran.out) == (2, "")
    assert "pip install '.[mcp]'" in ran.err


def test_doctor_names_what_would_keep_claude_code_from_working(project, monkeypatch):
    project.init()
    inbox, send, threads = (
        project.folder / f".claude/skills/{name}/SKILL.md" for name in ("inbox", "send", "threads")
    )
    inbox.unlink()
    send.write_bytes(send.read_bytes() + b"More.")
    threads.write_bytes(b"\xef\xbb\xbf" + threads.read_bytes().replace(b"\n", b"\r\n"))
    project.path = ""
    without_the_extra(monkeypatch)

    assert project.findings() == [
        "Claude Code: .claude/skills/send/SKILL.md differs from this version of it",
        "Claude Code: .claude/skills/inbox/SKILL.md is missing",
        "`melange` is not on PATH, so Claude Code will not find it",
        ".mcp.json names the MCP server, but the `mcp` extra is not installed",
    ]


def test_doctor_leaves_another_tools_files_alone(project):
    project.write(".claude/skills/send/SKILL.md", "Send the newsletter.")
    project.write(".mcp.json", "{broken")
    assert project.findings() == []


@pytest.mark.parametrize("lost", ["Bash(melange approve *)", "PowerShell(*melange* --yes*)"])
def test_doctor_warns_when_a_rule_that_asks_is_missing_and_init_adds_it(project, lost):
    project.init()
    project.write(SETTINGS, project.read(SETTINGS).replace(lost, "Read"))

    (warning,) = project.findings()

    assert f"{SETTINGS} lacks the rule that asks you before `melange approve`" in warning
    assert project.init().code == 0
    assert project.findings() == []


def test_doctor_warns_of_a_project_that_only_allows_melange(project):
    project.write(".claude/settings.local.json", '{"permissions": {"allow": ["Bash(melange:*)"]}}')
    assert any("asks you before `melange approve`" in each for each in project.findings())


def test_claude_codes_rules_ask_before_a_write_and_only_then(project):
    project.init()
    rules = json.loads(project.read(SETTINGS))["permissions"]["ask"]
    for command, asks in [
        ("melange approve 24f9", True),
        ("melange resume", True),
        ("melange remember Frozen", True),
        ("melange -C ../atlas resume", True),
        ("melange accept 1 --yes --json", True),
        ("melange accept 1 -ym Fine", True),
        ("uv run melange send beacon Hello -y", True),
        (".venv/bin/melange.exe approve 24f9 --yes", True),
        ("melange propose comment 1 -m 'We approve, and resume on Monday'", False),
        ("melange inbox --json", False),
        ("apt install -y melange", False),
    ]:
        for shell in ("Bash", "PowerShell"):
            assert any(covers(rule, command, shell) for rule in rules) == asks, (shell, command)


def test_codexs_rule_names_every_command_that_takes_yes(project):
    def takes_yes(command):
        members = getattr(command, "commands", {}).values()
        own = any(option.name == "yes" and not option.hidden for option in command.params)
        return own or any(map(takes_yes, members))

    project.init(agents="codex")
    rule = project.read(".codex/rules/melange.rules")

    every = melange.list_commands(click.Context(melange))
    writing = [name for name in every if takes_yes(melange.get_command(None, name))]
    assert "approve" in writing
    assert [name for name in writing if f'"{name}"' not in rule] == [], "Add it to `_WRITING`"
