"""Where each agent looks for skills, servers, hooks and rules, and what Melange puts there."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, get_args

from attrs import evolve

from melange.protocol import Action
from melange_cli.gate import AT_ONCE, CODEX_RULES

from .. import skills
from .editing import SettingsFile

_SERVER = {"command": "melange", "args": ["mcp"]}
# Gemini CLI hides from a server the variables that look secret, and Codex all that are not named.
_SECRETS = (
    *("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
    *("MELANGE_GITEA_TOKEN", "MELANGE_APPRISE_URLS", "SSL_CERT_FILE"),
)
_VARIABLES = (
    *_SECRETS,
    *("GH_HOST", "GH_CONFIG_DIR", "GITHUB_API_URL", "GITHUB_GRAPHQL_URL", "MELANGE_GITEA_URL"),
    *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"),
    *("MELANGE_DISCORD_WEBHOOK", "MELANGE_OPERATOR", "MELANGE_TRANSPORT"),
    *("MELANGE_HOST", "MELANGE_ALLOW_HTTP"),
    *("MELANGE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"),
    # The way to the keyring that holds `gh`'s login.
    "DBUS_SESSION_BUS_ADDRESS",
)
_HOOK_SECONDS = 10

# Claude Code promises to heed these in every mode, which it does not for a hook.
# `*` is any text. Options may come before the command, and a path or `uv run` before the program.
_ASK_BEFORE = (
    *(f"melange {command} *" for command in ("approve", *AT_ONCE)),
    *(f"melange -* {command}*" for command in ("approve", *AT_ONCE)),
    *("*melange* --yes*", "*melange * -y*", "*melange * -vy*"),
)
# Codex matches only how a command starts, so its rule names each one that can write.
_WRITING = (
    *("approve", "resume", "send", *get_args(Action)),
    *("champion", "duplicate", "init", "memory", "reconcile", "remember", "say"),
    *("-C", "--json", "-v", "--verbose"),
)
# Its sandbox has no network and no state folder, and what a rule allows runs outside it.
_HARMLESS = (
    *("blockers", "brief", "constructs", "inbox", "log", "pending", "search", "show", "similar"),
    *("threads", "propose", "reject", "wait"),
)
_CODEX_RULE = f"""\
prefix_rule(
    pattern = ["melange", {json.dumps(_WRITING)}],
    decision = "prompt",
    justification = "This can write to other teams in your name.",
)
prefix_rule(
    pattern = ["melange", {json.dumps(_HARMLESS)}],
    decision = "allow",
    justification = "This only reads threads, or keeps a plan for you to approve.",
)
"""
_THE_RULE = "the rule that asks you before `melange approve`, `resume` and `--yes`"


class Part(NamedTuple):
    """One thing that an agent needs in one file."""

    path: str
    #: Gives the file with this part in it, and so the same file if it has it.
    add: Callable[[SettingsFile], SettingsFile]
    #: What to call it. Empty if the whole file is Melange's.
    called: str = ""
    needs_extra: bool = False


class Agent(NamedTuple):
    name: str
    title: str
    #: Files that only this agent reads. It is in use if one of them names Melange.
    own_files: Sequence[str]
    parts: Sequence[Part]
    #: Where else it finds a command of a skill's name, in the project or the home folder.
    commands: Sequence[str]


def _whole(path: str, content: Callable[[], str], called: str = "") -> Part:
    return Part(path, lambda file: evolve(file, text=content()), called)


def _skills(folder: str, render: Callable[[str], str]) -> list[Part]:
    return [_whole(f"{folder}/{name}/SKILL.md", partial(render, name)) for name in skills.NAMES]


def _server(path: str) -> Part:
    def add(file: SettingsFile) -> SettingsFile:
        if path.endswith(".toml"):
            file = file.with_table("mcp_servers", "melange", _SERVER)
            return file.with_table_items("mcp_servers", "melange", "env_vars", _VARIABLES)
        file = file.with_value(("mcpServers", "melange"), _SERVER)
        for name in reversed(_SECRETS) if path.startswith(".gemini/") else ():
            file = file.with_value(("mcpServers", "melange", "env", name), f"${{{name}:-}}")
        return file

    return Part(path, add, "the MCP server, or the variables that it needs", needs_extra=True)


def _hooks(path: str, events: Mapping[str, str], hook: Mapping[str, object], **top: object) -> Part:
    """`events` gives each one's tools, if it is about a tool."""

    def add(file: SettingsFile) -> SettingsFile:
        for event, tools in reversed(list(events.items())):
            entry = {"matcher": tools, **hook} if tools else hook
            # One that was changed, say to `uv run melange brief --hook`, is still the hook.
            if "melange brief" not in str(file.items(("hooks", event))):
                file = file.with_items(("hooks", event), [entry])
        for key, value in top.items():
            file = file.with_value((key,), value)
        return file

    return Part(path, add, "the hooks that give the brief, and ask you before an approval")


def _command(timeout: int) -> Mapping[str, object]:
    return {"hooks": [{"type": "command", "command": skills.HOOK, "timeout": timeout}]}


def _with_ask_rules(file: SettingsFile) -> SettingsFile:
    rules = [f"{shell}({command})" for shell in ("Bash", "PowerShell") for command in _ASK_BEFORE]
    return file.with_items(("permissions", "ask"), rules)


_CLAUDE_SKILLS = _skills(".claude/skills", skills.for_claude)
_PORTABLE_SKILLS = _skills(".agents/skills", skills.portable)
_EVENTS = {"SessionStart": "", "UserPromptSubmit": "", "PreToolUse": skills.SHELLS}

AGENTS = (
    Agent(
        "claude",
        "Claude Code",
        own_files=(
            *(skill.path for skill in _CLAUDE_SKILLS),
            *(".claude/settings.json", ".claude/settings.local.json"),
        ),
        parts=(
            *_CLAUDE_SKILLS,
            _server(".mcp.json"),
            _hooks(".claude/settings.json", _EVENTS, _command(_HOOK_SECONDS)),
            Part(".claude/settings.json", _with_ask_rules, _THE_RULE),
        ),
        commands=(".claude/commands/{}.md", ".claude/skills/{}/SKILL.md"),
    ),
    Agent(
        "codex",
        "Codex",
        own_files=(".codex/hooks.json", CODEX_RULES),
        parts=(
            *_PORTABLE_SKILLS,
            _server(".codex/config.toml"),
            _hooks(".codex/hooks.json", _EVENTS, _command(_HOOK_SECONDS)),
            _whole(CODEX_RULES, lambda: _CODEX_RULE, _THE_RULE),
        ),
        commands=(".codex/skills/{}/SKILL.md", ".agents/skills/{}/SKILL.md"),
    ),
    Agent(
        "gemini",
        "Gemini CLI",
        own_files=(".gemini/settings.json",),
        parts=(
            *_PORTABLE_SKILLS,
            _server(".gemini/settings.json"),
            _hooks(
                ".gemini/settings.json",
                {"SessionStart": "", "BeforeAgent": "", "BeforeTool": "run_shell_command"},
                _command(_HOOK_SECONDS * 1000),
            ),
        ),
        commands=(
            ".gemini/commands/{}.toml",
            ".gemini/skills/{}/SKILL.md",
            ".agents/skills/{}/SKILL.md",
        ),
    ),
    Agent(
        "copilot",
        "Copilot CLI",
        own_files=(".github/hooks/melange.json",),
        parts=(
            *_PORTABLE_SKILLS,
            _server(".mcp.json"),
            _hooks(
                ".github/hooks/melange.json",
                # Its start hook would race with the first prompt's, and both would speak.
                {"userPromptSubmitted": "", "preToolUse": "bash|powershell"},
                {
                    "type": "command",
                    "bash": skills.HOOK,
                    "powershell": skills.HOOK,
                    "timeoutSec": _HOOK_SECONDS,
                },
                version=1,
            ),
        ),
        commands=(
            ".github/skills/{}/SKILL.md",
            ".copilot/skills/{}/SKILL.md",
            ".agents/skills/{}/SKILL.md",
            ".claude/skills/{}/SKILL.md",
            ".claude/commands/{}.md",
        ),
    ),
)
