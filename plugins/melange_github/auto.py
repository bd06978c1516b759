"""The `auto` transport: `gh` if it is installed and no setting gives a token, or else `graphql`."""

from __future__ import annotations

from melange import PluginContext, hookimpl
from melange.transport import Transport

from .gh import NO_GH, GhWire
from .graphql import GraphQLWire, token_setting
from .transport import GitHub


@hookimpl
def melange_transport(context: PluginContext) -> Transport:
    gh = GhWire(context)
    no_way = (
        NO_GH,
        "Then run `gh auth login`. Or set GH_TOKEN or GITHUB_TOKEN instead. "
        "To do without GitHub, set MELANGE_TRANSPORT to `local` or `gitea`.",
    )
    return GitHub(gh if gh.program and not token_setting(context) else GraphQLWire(context, no_way))
