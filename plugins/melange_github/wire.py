"""How a request travels, which is all that the two GitHub transports differ in."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from melange import PluginContext
    from melange.http import Reply


class Wire(Protocol):
    @property
    def context(self) -> PluginContext: ...

    @property
    def host(self) -> str:
        """The forge as people name it, such as `github.com`."""

    @property
    def sign_in(self) -> str:
        """How to mend a bad login."""

    def post(self, query: str, variables: Mapping[str, Any], timeout: float) -> Reply:
        """Send a request once. Raises `NoReply` if no reply comes."""

    def get(self, path: str, timeout: float) -> Reply:
        """The same for a read of the REST API. `path` is quoted, and has no leading slash."""

    def get_ready(self) -> None: ...

    def close(self) -> None: ...
