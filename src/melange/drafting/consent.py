"""The gate that text passes before it leaves this machine."""

from __future__ import annotations

from collections.abc import Callable

from attrs import frozen

from ..config.settings import Config
from ..protocol.text import credential_in
from .job import Job

#: Asks the user a question, and tells whether they said yes.
Ask = Callable[[str], bool]

_REFUSED = "refused"


@frozen
class _Settings:
    #: The destination that the user allowed, so that another address asks again.
    consent: str = ""


def withheld(
    config: Config, plugin: str, destination: str, job: Job, ask: Ask | None, *, ask_again: bool
) -> str | None:
    """Why the job may not go there, if it may not. Either answer is kept."""
    texts = (*job.texts, *(each.text for each in job.memory))
    if kind := credential_in("\n".join(texts)):
        return f"was not asked, as the text holds {kind}"
    answer = config.section(_Settings, plugin).consent
    if answer != destination and ask is not None and (answer != _REFUSED or ask_again):
        question = f"Send your notes, thread text and memory to {destination}, now and in future?"
        answer = destination if ask(question) else _REFUSED
        config.save(("plugins", plugin, "consent"), answer)
    return None if answer == destination else f"lacks your consent to send text to {destination}"
