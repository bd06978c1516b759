"""The real coding agents, each with an empty environment and home, and only loopback to reach."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from melange_agents import skills
from tests.agents import model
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


class Ran(NamedTuple):
    out: str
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
        return Ran(ran.stdout + ran.stderr, record.read_text())


@pytest.fixture
def desk(local):
    return Workstation(local)


@pytest.mark.parametrize("name", skills.NAMES)
def test_the_portable_skills_pass_the_agent_skills_validator(desk, name):
    validator = agent_tool("validator/bin/agentskills")
    subprocess.run([validator, "validate", desk.project / ".agents/skills" / name], check=True)
