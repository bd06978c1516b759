"""What `doctor` says of Discord. Nothing here stops a send, so nothing is an error."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from melange import Finding, MelangeError, PluginContext
from melange.protocol import runs_melange_event

from .settings import VARIABLE, Settings
from .webhook import call

_WORKFLOW = ".github/workflows/melange-notify.yml"


def check(context: PluginContext) -> Iterator[Finding]:
    settings = context.settings(Settings)
    identity = context.identity
    silent = sorted(c.name for c in identity.constructs.values() if not c.discord_id)
    if settings.webhook:
        yield _probed(context)
    elif settings.sender == "auto" and len(silent) == len(identity.constructs):
        # Nothing says that this team uses Discord.
        return
    elif settings.sender == "workflow" or (settings.sender == "auto" and _has_workflow(context)):
        yield Finding(
            "ok",
            f"Discord is left to the workflow in {identity.threads_repo}, "
            f"which needs the secret {VARIABLE}",
        )
    else:
        yield Finding(
            "warning",
            "Discord has no webhook, so nobody is pinged there",
            f"Set {VARIABLE} to a channel's webhook address.",
        )
        return
    if silent:
        yield Finding(
            "warning",
            f"No Discord id is known for {', '.join(silent)}",
            "Run `melange init`, or set discord_id under melange.constructs.",
        )


def _probed(context: PluginContext) -> Finding:
    if not (reason := call(None, context).message):
        return Finding("ok", "Discord knows the webhook")
    return Finding(
        "warning",
        f"The Discord webhook does not work: {reason}",
        f"Copy its address from the channel's Integrations settings into {VARIABLE}.",
    )


def _has_workflow(context: PluginContext) -> bool:
    transport = context.client.transport
    if transport.holds_files:
        with suppress(MelangeError):
            found = transport.files([(context.identity.threads_repo, _WORKFLOW)])
            return any(map(runs_melange_event, found.values()))
    return False
