"""`melange.plugins.discord`."""

from typing import Literal

from attrs import field, frozen

from melange import PROJECT_MAY_SET

VARIABLE = "MELANGE_DISCORD_WEBHOOK"


def _trimmed(pasted: str) -> str:
    return pasted.strip()


@frozen
class Settings:
    webhook: str = field(default="", repr=False, converter=_trimmed)
    #: With `workflow`, this client leaves what it does to a workflow or the poller.
    sender: Literal["auto", "client", "workflow"] = field(default="auto", metadata=PROJECT_MAY_SET)
    #: Seconds for one message. Keep it under `plugin_timeout`.
    timeout: float = 12
