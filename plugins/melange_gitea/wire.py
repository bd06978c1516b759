"""How one request travels: with the token, to the configured address alone."""

from __future__ import annotations

from urllib.parse import SplitResult, urlsplit

from melange import ConfigError, NotSignedIn, PluginContext
from melange.http import Client, Reply

SIGN_IN = (
    "Set MELANGE_GITEA_TOKEN to a token with the scopes "
    "write:issue, read:repository, read:organization and read:user. "
    "Merging takes write:repository."
)
_SECONDS_TO_READ, _SECONDS_TO_WRITE = 20, 60


class Wire:
    def __init__(self, url: str, token: str, context: PluginContext) -> None:
        self._address = _checked(url.strip())
        self._token = token.strip()
        self._context = context
        self._http = Client(context.environ, {"Authorization": f"token {self._token}"})
        #: The server as people name it, such as `git.example.com`.
        self.host = self._address.netloc.lower() + self._address.path

    def send(self, method: str, path: str, body: object = None) -> Reply:
        """Raises `NoReply` if no whole reply comes."""
        if not self._token:
            raise NotSignedIn(f"No token for {self.host}.", SIGN_IN)
        if not (self._token.isascii() and self._token.isprintable()):
            raise NotSignedIn("The token holds characters that no token has.", SIGN_IN)
        url = f"{self._address.geturl()}/api/v1{path}"
        timeout = _SECONDS_TO_READ if method == "GET" else _SECONDS_TO_WRITE
        with self._context.measure("request") as facts:
            facts["method"] = method
            reply = self._http.request(method, url, json=body, timeout=timeout)
            facts["status"] = reply.status
        return reply

    def close(self) -> None:
        self._http.close()


def _checked(url: str) -> SplitResult:
    """The error never repeats the address, which may hold a password."""
    try:
        address = urlsplit(url.rstrip("/").removesuffix("/api/v1"))
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable or any(mark in url for mark in "@?# "):
        raise ConfigError(
            "melange.plugins.gitea.url is not the address of a server.",
            "Give it as https://git.example.com, with no login or query.",
        )
    return address
