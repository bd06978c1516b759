"""Talks to a webhook. Its address is its key, so no message made here holds any part of it."""

from __future__ import annotations

import re
from typing import Any, Literal
from weakref import WeakSet

from attrs import field, frozen

import melange
from melange import PROJECT_MAY_SET, Delivery, Melange, PluginContext, Retry
from melange.http import Client, NoReply, Reply

from .message import Message

VARIABLE = "MELANGE_DISCORD_WEBHOOK"
_UNKNOWN_WEBHOOK, _FORUM_NEEDS_THREAD = 10015, 220001
_GONE = Retry("Discord does not know the webhook (HTTP 404)")
_SHORTEST_REST, _LONGEST_REST = 0.1, 86_400
# Discord bans those who keep calling a deleted webhook, so these clients have stopped.
_LOST_THEIR_WEBHOOK: WeakSet[Melange] = WeakSet()


def _trimmed(pasted: str) -> str:
    return pasted.strip()


@frozen
class Settings:
    webhook: str = field(default="", repr=False, converter=_trimmed)
    #: With `workflow`, this client leaves what it does to a workflow or the poller.
    sender: Literal["auto", "client", "workflow"] = field(default="auto", metadata=PROJECT_MAY_SET)
    #: Seconds for one message. Keep it under `plugin_timeout`.
    timeout: float = 12


def call(message: Message | None, context: PluginContext) -> Delivery | Retry:
    """Post a message or, with none, ask if the webhook exists. The answer is the bare reason."""
    settings = context.settings(Settings)
    if not re.match(r"https?://(\w|\[[\w:.]+\])\S*$", settings.webhook, re.IGNORECASE):
        return Retry(f"{VARIABLE} is not a web address")
    if context.client in _LOST_THEIR_WEBHOOK:
        return _GONE
    agent = f"DiscordBot (urn:melange-protocol, {melange.__version__})"
    method = "POST" if message else "GET"
    try:
        with Client(context.environ, {"User-Agent": agent}) as http:
            url = _address(settings.webhook)
            reply = http.request(method, url, json=message, timeout=settings.timeout)
    except NoReply as error:
        reason = f"{error.message} {error.hint}".strip()
        return Delivery("unknown", reason) if error.sent else Retry(reason)
    if _field(reply, "code") == _UNKNOWN_WEBHOOK:
        _LOST_THEIR_WEBHOOK.add(context.client)
    return _judged(reply)


def _address(webhook: str) -> str:
    """With no version, Discord would answer as version 6 does, and count rests in milliseconds."""
    path, _, query = webhook.partition("#")[0].partition("?")
    path = re.sub(r"/api(/v\d+)?/webhooks/", "/api/v10/webhooks/", path, count=1)
    kept = [part for part in query.split("&") if part and not part.startswith("wait=")]
    # Without `wait`, Discord says yes even to a message that it then drops.
    return f"{path}?{'&'.join([*kept, 'wait=true'])}"


def _judged(reply: Reply) -> Delivery | Retry:
    status, code = reply.status, _field(reply, "code")
    if status == 200 and _field(reply, "id"):
        return Delivery("sent", "")
    if status == 404:
        return _GONE
    if status == 429:
        rest = _rest(reply)
        return Retry(f"Discord's rate limit lasts {rest:g} s more", rest)
    if code == _FORUM_NEEDS_THREAD:
        return Retry(f"the channel is a forum, so {VARIABLE} must end in ?thread_id=ID")
    if not 300 <= status < 500 or status == 408:
        return Delivery("unknown", f"Discord did not confirm it (HTTP {status})")
    detail = f", code {code}" if isinstance(code, int) else ""
    reason = f"Discord refused it (HTTP {status}{detail})"
    # A message that is itself refused would only hold up those behind it.
    return Delivery("failed", reason) if status in (400, 413) else Retry(reason)


def _rest(reply: Reply) -> float:
    asked = _field(reply, "retry_after")
    if not (isinstance(asked, int | float) and 0 <= asked <= _LONGEST_REST):
        asked = 1 if reply.retry_after is None else reply.retry_after
    return float(max(asked, _SHORTEST_REST))


def _field(reply: Reply, name: str) -> Any:
    return reply.json.get(name) if isinstance(reply.json, dict) else None
