"""Ways in for an agent: skills, hooks and an MCP server. Only a person approves a plan."""

from __future__ import annotations

from collections.abc import Iterator

from melange import Finding, PluginContext, SetupFile, hookimpl

from .settings import Settings


@hookimpl
def melange_settings() -> type:
    return Settings


@hookimpl
def melange_setup_files(wanted: frozenset[str], context: PluginContext) -> list[SetupFile]:
    from .setup.agents import AGENTS
    from .setup.project import setup_files

    return setup_files([agent for agent in AGENTS if agent.name in wanted], context)


@hookimpl
def melange_check(context: PluginContext) -> Iterator[Finding]:
    from .setup.project import check

    return check(context)
