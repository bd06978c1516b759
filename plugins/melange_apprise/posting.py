"""Runs `worker.py`, and words what came of it. No word of Apprise's own is passed on."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from melange import Channel, Delivery, Finding, PluginContext, Retry

from .message import Message
from .settings import Settings, addresses

#: The schemes whose services show text as it is, and know no mentions.
_VERBATIM = ("mailto://", "mailtos://", "ntfy://", "ntfys://")
_MISSING = "Apprise is not installed"
_INSTALL = "Install Melange with its extra `apprise`."


def post(message: Message, channel: Channel, context: PluginContext) -> Delivery | Retry:
    failed = f"{channel.name} notification failed"
    if not find_spec("apprise"):
        return Retry(f"{failed}: {_MISSING}. {_INSTALL}")
    address = addresses(context)[channel]
    title, body = message.texts(verbatim=address.lower().startswith(_VERBATIM))
    match _work({"send": {"address": address, "title": title, "body": body}}, context):
        case ["sent", _, _]:
            return Delivery("sent", f"{channel.name} notification sent ({message.about})")
        case ["retry", reason, after]:
            return Retry(f"{failed}: {reason}", after)
        case ["failed", reason, _]:
            return Delivery("failed", f"{failed}: {reason}")
        case outcome:
            doubt = f"{channel.name} notification may have failed, and is not repeated"
            return Delivery("unknown", f"{doubt}: {outcome[1] if outcome else 'no answer came'}")


def check(context: PluginContext) -> Iterator[Finding]:
    """It sends nothing. Nothing here stops a send, so nothing is an error."""
    if not (found := addresses(context)):
        return
    if not find_spec("apprise"):
        yield Finding("warning", f"{_MISSING}, so its addresses hear nothing", _INSTALL)
        return
    if (usable := _work({"check": list(found.values())}, context)) is None:
        yield Finding("warning", "Apprise does not start", _INSTALL)
        return
    for channel, is_usable in zip(found, usable, strict=True):
        if not is_usable:
            fix = f"Correct it by Apprise's manual, in {channel.variable} or its setting."
            yield Finding("warning", f"{channel.name}: Apprise cannot use this address", fix)
        elif channel.construct and not context.identity.knows(channel.construct):
            fix = "Correct its name in melange.plugins.apprise.routes."
            yield Finding("warning", f"{channel.name}: there is no such construct", fix)
        else:
            yield Finding("ok", f"{channel.name} has a well-formed address")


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
