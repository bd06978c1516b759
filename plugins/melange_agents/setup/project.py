"""A project beside what its agents need: the files for `init`, and the findings for `doctor`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from melange import ConfigError, Finding, PluginContext, SetupFile, how_to_install
from melange.files import find_program, read_file

from .. import skills
from .agents import AGENTS, Agent, Part
from .editing import SettingsFile


def setup_files(wanted: frozenset[str], context: PluginContext) -> list[SetupFile]:
    agents = [agent for agent in AGENTS if agent.name in wanted]
    files: dict[str, SettingsFile] = {}
    for agent in agents:
        for part in _parts(agent):
            files[part.path] = part.add(files.get(part.path) or _read(context.project, part.path))
    for finding in _obstacles(agents, context):
        context.warn(f"{finding.message}. {finding.fix}")
    return [SetupFile(file.path, file.text) for file in files.values()]


def check(context: PluginContext) -> Iterator[Finding]:
    """Nothing, where no agent is set up for Melange."""
    project = context.project
    agents = [a for a in AGENTS if any(_names_melange(project / path) for path in a.own_files)]
    for agent in agents:
        fix = f"Run `melange init --agents {agent.name}` at a terminal."
        try:
            faults = [fault for part in _parts(agent) if (fault := _fault(project, part))]
        except ConfigError as error:
            faults, fix = [error.message.removesuffix(".")], "Correct that file."
        yield from (Finding("warning", f"{agent.title}: {fault}", fix) for fault in faults)
        if not faults:
            yield Finding("ok", f"{agent.title} is set up")
    yield from _obstacles(agents, context)
    servers = {part.path for agent in AGENTS for part in agent.parts if part.needs_extra}
    for path in () if find_spec("mcp") else sorted(servers):
        if _names_melange(project / path, rb'"melange"'):
            message = f"{path} names the MCP server, but the `mcp` extra is not installed"
            yield Finding("warning", message, how_to_install("mcp"))


def _parts(agent: Agent) -> list[Part]:
    return [part for part in agent.parts if find_spec("mcp") or not part.needs_extra]


def _fault(project: Path, part: Part) -> str | None:
    found = _read(project, part.path)
    if _plain(part.add(found).text) == _plain(found.text):
        return None
    if part.called:
        return f"{part.path} lacks {part.called}"
    return f"{part.path} {'differs from this version of it' if found.text else 'is missing'}"


def _obstacles(agents: Sequence[Agent], context: PluginContext) -> Iterator[Finding]:
    """What no file of Melange's can put right."""
    if agents and not find_program("melange", context.environ):
        titles = " and ".join(agent.title for agent in agents)
        message = f"`melange` is not on PATH, so {titles} will not find it"
        yield Finding("warning", message, "Add its folder to PATH.")
    folders = {"": context.project}
    if home := context.environ.get("HOME") or context.environ.get("USERPROFILE"):
        folders["~/"] = Path(home)
    ours = {part.path for agent in agents for part in agent.parts}
    for command in dict.fromkeys(command for agent in agents for command in agent.commands):
        for name in skills.NAMES:
            for start, folder in folders.items():
                path = command.format(name)
                if start + path not in ours and _is_anothers(folder / path):
                    message = f"The `{name}` skill would shadow {start}{path}, or be hidden by it"
                    yield Finding("warning", message, "Give that command another name.")


def _is_anothers(command: Path) -> bool:
    return command.is_file() and not (command.name == "SKILL.md" and _names_melange(command))


def _names_melange(path: Path, pattern: bytes = rb"melange[ :]") -> bool:
    """By default, as a command: a folder may have that name too."""
    with suppress(OSError):
        return bool(re.search(pattern, read_file(path)))
    return False


def _read(project: Path, path: str) -> SettingsFile:
    try:
        return SettingsFile(path, read_file(project / path).decode())
    except FileNotFoundError:
        return SettingsFile(path, "")
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None


def _plain(text: str) -> str:
    """Without what a checkout or an editor on Windows adds."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
