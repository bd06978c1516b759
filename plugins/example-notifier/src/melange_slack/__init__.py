"""Posts Melange events to a Slack-style incoming webhook."""

from __future__ import annotations

import html
from collections.abc import Iterator
from typing import get_args

from attrs import field, frozen

from melange import (
    PROJECT_MAY_SET,
    Channel,
    Delivery,
    Event,
    Finding,
    PluginContext,
    Retry,
    hookimpl,
)
from melange.protocol import IMPACT_EMOJI, EventKind, harmless_line


@frozen
class Settings:
    """`melange.plugins.slack`, or variables such as `MELANGE_SLACK_WEBHOOK`."""

    webhook: str = field(default="", repr=False)
    #: The kinds of event to post, of those that are worth a message.
    kinds: tuple[str, ...] = field(default=get_args(EventKind), metadata=PROJECT_MAY_SET)
    #: The Slack member id to mention for each construct.
    members: dict[str, str] = field(factory=dict, metadata=PROJECT_MAY_SET)


@hookimpl
def melange_settings() -> type:
    return Settings


@hookimpl
def melange_channels(context: PluginContext) -> Iterator[Channel]:
    """Melange then offers each event once, however many clients and workflows see it."""
    if webhook := context.settings(Settings).webhook.strip():
        yield Channel(name="Slack", address=webhook)


@hookimpl
def melange_notify(event: Event, context: PluginContext) -> Delivery | Retry | None:
    settings = context.settings(Settings)
    if event.kind not in settings.kinds:
        return None
    member = settings.members.get(event.recipient.name) if event.recipient else None
    return _post(settings.webhook.strip(), _text(event, member), context)


@hookimpl
def melange_check(context: PluginContext) -> Iterator[Finding]:
    settings = context.settings(Settings)
    if unknown := sorted(set(settings.kinds) - set(get_args(EventKind))):
        fix = f"Choose melange.plugins.slack.kinds from {', '.join(get_args(EventKind))}."
        yield Finding("warning", f"Slack waits for unknown events: {', '.join(unknown)}", fix)
    if settings.webhook:
        yield Finding("ok", "Slack has a webhook")
    else:
        yield Finding("warning", "Slack has no webhook", "Set MELANGE_SLACK_WEBHOOK.")


def _text(event: Event, member: str | None) -> str:
    thread = event.thread
    name = thread.ref.short
    link = f"<{thread.url}|{name}>" if thread.url.startswith("http") else name
    lines = [
        f"{IMPACT_EMOJI[thread.impact]} {link} {event.kind}: {_plain(thread.title)}",
        f"{_plain(thread.from_)} → {_plain(thread.to or 'nobody')}"
        + (f" <@{member}>" if member and member.isalnum() else ""),
        f"> {_plain(event.text)}" if event.text else "",
    ]
    return "\n".join(filter(None, lines))


def _plain(text: str) -> str:
    """Slack's mentions and links start with `<`; look-alike servers also act on a bare `@`."""
    return html.escape(harmless_line(text)[:300], quote=False).replace("@", "@\u200b")


def _post(address: str, text: str, context: PluginContext) -> Delivery | Retry:
    """`Retry` is only for what certainly did not arrive. No message holds the address."""
    # Every plugin is imported on every write, so slow imports wait until they are needed.
    from melange.http import Client, NoReply

    doubt = Delivery("unknown", "Slack did not confirm the notification")
    try:
        with Client(context.environ) as http:
            reply = http.request("POST", address, json={"text": text}, timeout=10)
    except NoReply as error:
        return doubt if error.sent else Retry(f"Slack notification failed: {error.message}")
    failure = f"Slack notification failed: HTTP {reply.status}"
    if reply.status == 429:
        return Retry(failure, after=reply.retry_after or 1)
    if 300 <= reply.status < 500:
        return Delivery("failed", failure)
    return Delivery("sent", "Slack notification sent") if reply.status == 200 else doubt
