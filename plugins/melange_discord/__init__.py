"""The Discord notifier. Melange decides what a channel hears; this words it and posts it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from melange import Channel, Delivery, Event, Finding, PluginContext, Retry, Thread, hookimpl
from melange.protocol import Construct

from .settings import Settings


@hookimpl
def melange_settings() -> type:
    return Settings


@hookimpl
def melange_channels(context: PluginContext) -> Iterator[Channel]:
    settings = context.settings(Settings)
    if settings.webhook:
        from .message import DIGEST

        # One webhook has several hosts, and versions of the API.
        address = settings.webhook.rpartition("/webhooks/")[2].rstrip("/")
        yield Channel(name="Discord", address=address, sender=settings.sender, digest=DIGEST)


@hookimpl
def melange_notify_many(events: Sequence[Event], context: PluginContext) -> Delivery | Retry:
    from .message import about, message_for
    from .webhook import post

    return post(message_for(events), about(events), context)


@hookimpl
def melange_plan_waiting(
    plan_id: str, proposed_by: str, context: PluginContext
) -> Delivery | Retry:
    from .message import plan_waiting
    from .webhook import post

    identity = context.identity
    ping = identity.human_discord_id or identity.construct(identity.name).discord_id
    message = plan_waiting(identity.name, plan_id, proposed_by, ping)
    return post(message, "a plan is waiting", context)


@hookimpl
def melange_remind(
    construct: Construct, threads: Sequence[Thread], context: PluginContext
) -> Delivery | Retry:
    from .message import reminder
    from .webhook import post

    return post(reminder(construct, threads), f"a reminder for {construct.name}", context)


@hookimpl
def melange_check(context: PluginContext) -> Iterator[Finding]:
    from .check import check

    return check(context)
