"""The notifier for Slack, Teams, e-mail, Matrix, phones and all else that Apprise reaches.

`worker.py` does the sending. No word of Apprise's own is passed on.
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from melange import (
    Channel,
    Delivery,
    Event,
    Finding,
    PluginContext,
    Retry,
    Thread,
    hookimpl,
    worded,
)
from melange.protocol import Construct

from .message import Message, about_events, plan_waiting, reminder
from .settings import Settings, channels

#: The schemes whose services show text as it is, and know no mentions.
_VERBATIM = ("mailto://", "mailtos://", "ntfy://", "ntfys://")
_NO_ANSWER: Any = ("unknown", "no answer came", 0)
_MISSING = "Apprise is not installed"
_INSTALL = "Install Melange with its extra `apprise`."


@hookimpl
def melange_settings() -> type:
    return Settings


@hookimpl
def melange_channels(context: PluginContext) -> list[Channel]:
    return channels(context)


@hookimpl
def melange_notify_many(
    events: Sequence[Event], context: PluginContext, channel: Channel
) -> Delivery | Retry:
    return _post(about_events(events), channel, context)


@hookimpl
def melange_plan_waiting(
    plan_id: str, proposed_by: str, context: PluginContext, channel: Channel
) -> Delivery | Retry:
    return _post(plan_waiting(context.identity.name, plan_id, proposed_by), channel, context)


@hookimpl
def melange_remind(
    construct: Construct, threads: Sequence[Thread], context: PluginContext, channel: Channel
) -> Delivery | Retry:
    return _post(reminder(construct.name, threads), channel, context)


@hookimpl
def melange_check(context: PluginContext) -> Iterator[Finding]:
    """It sends nothing. Nothing here stops a send, so nothing is an error."""
    if not (found := channels(context)):
        return
    if not find_spec("apprise"):
        yield Finding("warning", f"{_MISSING}, so its addresses hear nothing", _INSTALL)
        return
    if (usable := _work({"check": [each.address for each in found]}, context)) is None:
        yield Finding("warning", "Apprise does not start", _INSTALL)
        return
    for channel, is_usable in zip(found, usable, strict=True):
        if not is_usable:
            variable = f"MELANGE_APPRISE_{'ROUTES' if channel.construct else 'URLS'}"
            fix = f"Correct it by Apprise's manual, in {variable} or its setting."
            yield Finding("warning", f"{channel.name}: Apprise cannot use this address", fix)
        elif channel.construct and not context.identity.knows(channel.construct):
            fix = "Correct its name in melange.plugins.apprise.routes."
            yield Finding("warning", f"{channel.name}: there is no such construct", fix)
        else:
            yield Finding("ok", f"{channel.name} has a well-formed address")


def _post(message: Message, channel: Channel, context: PluginContext) -> Delivery | Retry:
    if not find_spec("apprise"):
        return worded(Retry(f"{_MISSING}. {_INSTALL}"), channel.name, message.about)
    title, body = message.texts(verbatim=channel.address.lower().startswith(_VERBATIM))
    job = {"send": {"address": channel.address, "title": title, "body": body}}
    state, reason, after = _work(job, context) or _NO_ANSWER
    answer = Retry(reason, after) if state == "retry" else Delivery(state, reason)
    return worded(answer, channel.name, message.about)


def _work(job: dict[str, Any], context: PluginContext) -> Any:
    """The worker's answer, or None if it gave none in time."""
    try:
        with context.measure("request"):
            ran = subprocess.run(
                # -P keeps the files beside the worker from hiding modules of the same name.
                [sys.executable, "-P", Path(__file__).with_name("worker.py")],
                input=json.dumps(job).encode(),
                capture_output=True,
                env=context.environ,
                timeout=context.settings(Settings).timeout,
                check=True,
            )
        return json.loads(ran.stdout)
    except (subprocess.SubprocessError, ValueError):
        return None
