"""The notifier for Slack, Teams, e-mail, Matrix, phones and all else that Apprise reaches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from melange import Channel, Delivery, Event, Finding, PluginContext, Retry, Thread, hookimpl
from melange.protocol import Construct

from .settings import Settings, addresses


@hookimpl
def melange_settings() -> type:
    return Settings


@hookimpl
def melange_channels(context: PluginContext) -> list[Channel]:
    return list(addresses(context))


@hookimpl
def melange_notify_many(
    events: Sequence[Event], context: PluginContext, channel: Channel
) -> Delivery | Retry:
    from .message import about_events
    from .posting import post

    return post(about_events(events), channel, context)


@hookimpl
def melange_plan_waiting(
    plan_id: str, proposed_by: str, context: PluginContext, channel: Channel
) -> Delivery | Retry:
    from .message import plan_waiting
    from .posting import post

    return post(plan_waiting(context.identity.name, plan_id, proposed_by), channel, context)


@hookimpl
def melange_remind(
    construct: Construct, threads: Sequence[Thread], context: PluginContext, channel: Channel
) -> Delivery | Retry:
    from .message import reminder
    from .posting import post

    return post(reminder(construct.name, threads), channel, context)


@hookimpl
def melange_check(context: PluginContext) -> Iterator[Finding]:
    from .posting import check

    return check(context)
