"""How a request travels, which is all that the two GitHub transports differ in, and where to.

A project's file may name a host, but only the user can sign in there.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from melange import NotSignedIn

if TYPE_CHECKING:
    from melange import PluginContext
    from melange.http import Reply

_USUAL = "github.com"


class Wire(ABC):
    context: PluginContext
    #: The forge as people name it, such as `github.com`.
    host: str
    #: How to mend a bad login.
    sign_in: str

    @abstractmethod
    def post(self, query: str, variables: Mapping[str, Any], timeout: float) -> Reply:
        """Send a request once. Raises `NoReply` if no reply comes."""

    @abstractmethod
    def get(self, path: str, timeout: float) -> Reply:
        """The same for a read of the REST API. `path` is quoted, and has no leading slash."""

    def get_ready(self, *, and_another: bool = False) -> None:  # noqa: B027 - it is only a hint
        """One more request is about to come, and perhaps one after that."""

    @abstractmethod
    def close(self) -> None: ...


def users_host(environ: Mapping[str, str]) -> str:
    """The one host for which the tokens in the environment are meant."""
    return (environ.get("GH_HOST") or _USUAL).lower()


def other_host(environ: Mapping[str, str]) -> str | None:
    """The project's host, if those tokens are not meant for it."""
    host = environ.get("MELANGE_HOST", "").lower()
    return host if host not in ("", users_host(environ)) else None


def is_hosted(host: str) -> bool:
    """Whether GitHub itself runs it, unlike an Enterprise Server."""
    return host == _USUAL or host.endswith(".ghe.com")


def not_signed_in(host: str) -> NotSignedIn:
    return NotSignedIn(
        f"This project is on {host}, where you have not signed in. Nothing was sent.",
        f"Run `gh auth login --hostname {host}`, or set GH_HOST={host} and a token for it. "
        f"If its threads are elsewhere, set MELANGE_HOST={_USUAL} or MELANGE_TRANSPORT=gitea.",
    )
