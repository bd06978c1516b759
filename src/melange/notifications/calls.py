"""What the outbox, pings and reminders share: whom to call, and what an answer means."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from ..hooks import Channel, Delivery, Retry
from ..plugins import Answer, Plugins
from .channels import address_of, digest
from .outbox import Destination

#: Seconds for which `resume` and `remind` wait for a service that asks for time.
PATIENCE = 65
#: How often in a row a service is called that keeps asking for time.
MOST_TRIES = 20


class Notification(NamedTuple):
    """A notifier's `Delivery`, as a receipt reports it."""

    #: The notifier's name.
    plugin: str
    #: The id of the thread that it was about.
    thread: str
    #: `failed` is certainly not delivered, and `unknown` may have been.
    state: Literal["sent", "skipped", "failed", "unknown"]
    #: The notifier's own words.
    message: str


def destinations(
    plugins: Plugins, names: Iterable[str], environ: Mapping[str, str]
) -> tuple[dict[Destination, Channel | None], list[Notification]]:
    """These plugins' channels, and a note for each plugin that could not name its own."""
    declared = {answer.plugin: answer for answer in plugins.channels()}
    found: dict[Destination, Channel | None] = {}
    notes = []
    for plugin in names:
        if plugin not in declared:
            found[Destination(plugin, "", "")] = None
        elif declared[plugin].problem:
            notes.append(Notification(plugin, "", "failed", declared[plugin].complaint))
        else:
            for each in declared[plugin].items:
                named = digest(address_of(plugin, each, environ), each.construct)
                found[Destination(plugin, each.name, named)] = each
    return found, notes


def retry_in(answer: Answer[Delivery | Retry]) -> Retry | None:
    only = answer.items[0] if len(answer.items) == 1 else None
    return only if isinstance(only, Retry) else None


def deliveries(answer: Answer[Delivery | Retry]) -> list[Delivery]:
    if answer.problem:
        return [Delivery("unknown" if answer.hung else "failed", answer.complaint)]
    return [Delivery("failed", i.message) if isinstance(i, Retry) else i for i in answer.items]
