"""The settings of the drafters that ask a model."""

from attrs import field, frozen


@frozen
class ClaudeSettings:
    program: str = "claude"
    #: Empty leaves the choice to the program.
    model: str = ""
    timeout: float = 120
    consent: str = ""


@frozen
class ServerSettings:
    #: The API's root. This is where `llama-server` listens unless told otherwise.
    url: str = "http://127.0.0.1:8080/v1"
    model: str = "default"
    token: str = field(default="", repr=False)
    timeout: float = 120
    max_tokens: int = 1024
    ability: int = 2
    budget: int = 6000
    consent: str = ""
