"""`melange.plugins.apprise`, and the channel that each address in it is."""

import re
from collections import Counter
from functools import partial
from typing import Any, Literal

from attrs import field, frozen

from melange import PROJECT_MAY_SET, Channel, ConfigError, PluginContext
from melange.protocol import HUMAN

from .message import DIGEST


@frozen
class Settings:
    #: The addresses that hear of everything: a list, or text with spaces or commas between them.
    urls: Any = field(default="", repr=False)
    #: By construct, the addresses that hear only what is meant for it.
    routes: dict[str, Any] = field(factory=dict, repr=False)
    #: With `workflow`, this client leaves what it does to a workflow or the poller.
    sender: Literal["auto", "client", "workflow"] = field(default="auto", metadata=PROJECT_MAY_SET)
    #: Seconds for one message. Keep it under `plugin_timeout`.
    timeout: float = 15


def channels(context: PluginContext) -> list[Channel]:
    """Each address is a channel of its own, so that one's failure repeats nothing at another."""
    settings, own = context.settings(Settings), context.identity.name
    everyone = _listed(settings.urls, "urls")
    routes = {_construct(name): _listed(each, "routes") for name, each in settings.routes.items()}
    wanted: list[tuple[str | None, str]] = [(None, address) for address in everyone]
    for name, listed in routes.items():
        told_anyway = [*everyone, *(routes.get(own, ()) if name == HUMAN else ())]
        wanted += [(name, address) for address in listed if address not in told_anyway]
    shared = partial(Channel, sender=settings.sender, digest=DIGEST)
    found, named = [], Counter[str]()
    for construct, address in wanted:
        # Only the scheme is no secret.
        scheme = re.match(r"([A-Za-z0-9]{1,20})://", address)
        name = f"Apprise {scheme[1].lower() if scheme else 'address'}"
        name += f" for {construct}" if construct else ""
        named[name] += 1
        name += f" ({named[name]})" if named[name] > 1 else ""
        found.append(shared(name=name, address=address, construct=construct))
    return found


def _listed(given: Any, key: str) -> list[str]:
    """An address may itself hold commas and spaces, so only a new scheme starts the next."""
    texts = given if isinstance(given, list | tuple) else [given or ""]
    if not all(isinstance(text, str) for text in texts):
        raise ConfigError(f"melange.plugins.apprise.{key} must hold addresses, or lists of them.")
    parts = (part for text in texts for part in re.split(r"[\s,](?=[\w+-]{1,30}://)", text))
    return list(dict.fromkeys(filter(None, (part.strip(", \t\r\n") for part in parts))))


def _construct(key: str) -> str:
    """A key of another shape may be an address in the wrong place, so it is never shown."""
    if not re.fullmatch(r"[a-z0-9-]{1,45}", name := key.strip().lower()):
        raise ConfigError("Each key of melange.plugins.apprise.routes must be a construct's name.")
    return name
