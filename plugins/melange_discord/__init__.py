"""The Discord notifier. Melange decides what a channel hears; this words it and posts it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from melange import Channel, Delivery, Event, Finding, PluginContext, Retry, hookimpl

from .settings import Settings


@hookimpl
def melange_settings() -> type:
    return Settings


@hookimpl
def melange_channels(context: PluginContext) -> Iterator[Channel]:
    settings = context.settings(Settings)
    if settings.webhook:
        from .message import DIGEST

        yield Channel(name="Discord", variable="", sender=settings.sender, digest=DIGEST)


@hookimpl
def melange_notify_many(events: Sequence[Event], context: PluginContext) -> Delivery | Retry:
    from .message import about, message_for
    from .webhook import post

    return post(message_for(events), about(events), context)


@hookimpl
def melange_plan_waiting(plan_id: str, proposed_by: str, context: PluginContext) -> Delivery | None:
    if not context.settings(Settings).webhook:
        return None
    from .message import plan_waiting
    from .webhook import post_now

    identity = context.identity
    ping = identity.human_discord_id or identity.construct(identity.name).discord_id
    message = plan_waiting(identity.name, plan_id, proposed_by, ping)
    return post_now(message, "a plan is waiting", context)


@hookimpl
def melange_check(context: PluginContext) -> Iterator[Finding]:
    from .check import check

    return check(context)
