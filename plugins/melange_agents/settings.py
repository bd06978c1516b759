"""`melange.plugins.agents`."""

from attrs import frozen


@frozen
class Settings:
    #: Whether an MCP client may put a plan to its person, whose yes then approves it.
    approve_in_chat: bool = False
