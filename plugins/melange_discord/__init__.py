"""The Discord notifier. Melange decides what a channel hears; this words it and posts it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from melange import (
    Channel,
    Delivery,
    Event,
    Finding,
    MelangeError,
    PluginContext,
    Retry,
    Thread,
    hookimpl,
    worded,
)
from melange.protocol import Construct, runs_melange_event

from .message import DIGEST, about, message_for, plan_waiting, reminder
from .webhook import VARIABLE, Settings, call

_WORKFLOW = ".github/workflows/melange-notify.yml"


@hookimpl
def melange_settings() -> type:
    return Settings


@hookimpl
def melange_channels(context: PluginContext) -> Iterator[Channel]:
    settings = context.settings(Settings)
    if settings.webhook:
        # One webhook has several hosts, and versions of the API.
        address = settings.webhook.rpartition("/webhooks/")[2].rstrip("/")
        yield Channel(name="Discord", address=address, sender=settings.sender, digest=DIGEST)


@hookimpl
def melange_notify_many(events: Sequence[Event], context: PluginContext) -> Delivery | Retry:
    return worded(call(message_for(events), context), "Discord", about(events))


@hookimpl
def melange_plan_waiting(
    plan_id: str, proposed_by: str, context: PluginContext
) -> Delivery | Retry:
    identity = context.identity
    ping = identity.human_discord_id or identity.construct(identity.name).discord_id
    message = plan_waiting(identity.name, plan_id, proposed_by, ping)
    return worded(call(message, context), "Discord", "a plan is waiting")


@hookimpl
def melange_remind(
    construct: Construct, threads: Sequence[Thread], context: PluginContext
) -> Delivery | Retry:
    answer = call(reminder(construct, threads), context)
    return worded(answer, "Discord", f"a reminder for {construct.name}")


@hookimpl
def melange_check(context: PluginContext) -> Iterator[Finding]:
    """Nothing here stops a send, so nothing is an error."""
    settings, identity = context.settings(Settings), context.identity
    silent = sorted(c.name for c in identity.constructs.values() if not c.discord_id)
    if settings.webhook and (reason := call(None, context).message):
        fix = f"Copy its address from the channel's Integrations settings into {VARIABLE}."
        yield Finding("warning", f"The Discord webhook does not work: {reason}", fix)
    elif settings.webhook:
        yield Finding("ok", "Discord knows the webhook")
    elif settings.sender == "auto" and len(silent) == len(identity.constructs):
        # Nothing says that this team uses Discord.
        return
    elif settings.sender == "workflow" or (settings.sender == "auto" and _has_workflow(context)):
        yield Finding(
            "ok", f"Discord is left to the workflows or the poller, which need {VARIABLE}"
        )
    else:
        fix = (
            f"Set {VARIABLE} to a channel's webhook address. If the poller posts for you, "
            "set plugins.discord.sender to `workflow`."
        )
        yield Finding("warning", "Discord has no webhook, so nobody is pinged there", fix)
        return
    if silent:
        fix = "Run `melange init`, or set discord_id under melange.constructs."
        yield Finding("warning", f"No Discord id is known for {', '.join(silent)}", fix)


def _has_workflow(context: PluginContext) -> bool:
    transport = context.client.transport
    if transport.holds_files:
        with suppress(MelangeError):
            found = transport.files([(context.identity.threads_repo, _WORKFLOW)])
            return any(map(runs_melange_event, found.values()))
    return False
