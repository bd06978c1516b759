"""Ways in for an agent: skills, hooks and an MCP server. Only a person approves a plan."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import frozen

from melange import Finding, PluginContext, SetupFile, hookimpl


@frozen
class Settings:
    """`melange.plugins.agents`."""

    #: Whether an MCP client may put a plan to its person, whose yes then approves it.
    approve_in_chat: bool = False


@hookimpl
def melange_settings() -> type:
    return Settings


@hookimpl
def melange_setup_files(wanted: frozenset[str], context: PluginContext) -> list[SetupFile]:
    from .setup.project import setup_files

    return setup_files(wanted, context)


@hookimpl
def melange_check(context: PluginContext) -> Iterator[Finding]:
    from .setup.project import check

    return check(context)
