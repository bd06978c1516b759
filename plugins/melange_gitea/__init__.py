"""The `gitea` transport: a self-hosted Gitea server, over its REST API."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import field, frozen

from melange import PluginContext, SetupFile, hookimpl
from melange.transport import Transport


@frozen
class Settings:
    """A project's file may set neither: it must not choose where the token goes."""

    url: str
    token: str = field(default="", repr=False)


@hookimpl
def melange_transport(context: PluginContext) -> Transport:
    from .api import Api
    from .transport import Gitea

    settings = context.settings(Settings)
    return Gitea(Api(settings.url, settings.token, context))


@hookimpl
def melange_setup_files(wanted: frozenset[str], context: PluginContext) -> Iterator[SetupFile]:
    from importlib.resources import files

    from .transport import Gitea

    if "workflows" in wanted and isinstance(context.client.transport, Gitea):
        form = files(__name__).joinpath("form.yml").read_text(encoding="utf-8")
        yield SetupFile(".gitea/ISSUE_TEMPLATE/melange.yml", form)


@hookimpl
def melange_settings() -> type:
    return Settings
