"""The `claude` drafter: the user's own Claude Code, with no tools."""

from __future__ import annotations

from typing import TYPE_CHECKING

from melange import PluginContext, hookimpl

from .settings import ClaudeSettings as Settings

if TYPE_CHECKING:
    from melange.drafting import Drafter


@hookimpl
def melange_drafter(context: PluginContext) -> Drafter:
    from .headless import ClaudeCode

    return ClaudeCode(context.settings(Settings), context.environ)


@hookimpl
def melange_settings() -> type:
    return Settings
