"""The `local` drafter: a model behind any OpenAI-compatible server."""

from __future__ import annotations

from typing import TYPE_CHECKING

from melange import PluginContext, hookimpl

from .settings import ServerSettings as Settings

if TYPE_CHECKING:
    from melange.drafting import Drafter


@hookimpl
def melange_drafter(context: PluginContext) -> Drafter:
    from .chat import ChatServer

    return ChatServer(context.settings(Settings), context.environ)


@hookimpl
def melange_settings() -> type:
    return Settings
