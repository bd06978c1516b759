"""The client. Making one is cheap: aiohttp is imported for the first request."""

from __future__ import annotations

import threading
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from ..addresses import is_exposed
from .reply import NoReply, Reply

if TYPE_CHECKING:
    from .session import Session


class Client:
    """Sends requests from any thread, also one that runs an event loop.

    It follows no redirect and keeps no cookie. Close it, or use it in a `with` block.

    Args:
        environ: Where `HTTPS_PROXY`, `HTTP_PROXY`, `NO_PROXY`, `SSL_CERT_FILE` and
            `MELANGE_ALLOW_HTTP` are read. A plugin passes `context.environ`.
        headers: Sent with every request. If a failure's body repeats the credential in
            `Authorization`, it is hidden there.
    """

    def __init__(self, environ: Mapping[str, str], headers: Mapping[str, str] | None = None):
        self._environ = environ
        self._headers = headers or {}
        self._session: Session | None = None
        self._opening = threading.Lock()

    def request(self, method: str, url: str, *, json: object = None, timeout: float = 10) -> Reply:
        """Send a request. A POST or a PATCH is never sent twice.

        Args:
            method: Such as `POST`.
            url: An `https` address, or an `http` one on this machine or in `allow_http`.
            json: The body, if there is one.
            timeout: The seconds that the whole exchange may take.

        Raises:
            NoReply: The address was refused, no whole reply came, or it was larger than
                `Reply.LARGEST`.
        """
        return self.exchange(
            url, lambda session, how: session.request(method, url, json=json, **how), timeout
        )

    def exchange(
        self, url: str, send: Callable[[Any, dict[str, Any]], Awaitable[object]], timeout: float
    ) -> Reply:
        """As `request`, for a library such as gql that calls aiohttp itself.

        Args:
            url: Where the request goes.
            send: Makes it, with this `aiohttp.ClientSession` and these keyword arguments.
            timeout: The seconds that the whole exchange may take.

        Raises:
            NoReply: As for `request`.
        """
        _check_address(url, self._environ)
        with self._opening:
            if not (session := self._session):
                from .session import Session

                session = self._session = Session(self._environ, self._headers)
        return session.exchange(url, send, timeout)

    def close(self) -> None:
        """Close its connections. A later request opens new ones."""
        with self._opening:
            if self._session:
                self._session.close()
            self._session = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _check_address(url: str, environ: Mapping[str, str]) -> None:
    """Any request may hold a token, a webhook's key or a thread's text."""
    try:
        address = urlsplit(url)
        host, _ = address.hostname, address.port
    except ValueError:
        host = None
    if not host or address.scheme not in ("http", "https"):
        raise NoReply("The address is not a web address.", sent=False)
    if is_exposed(url, environ):
        raise NoReply(
            f"Nothing was sent to {host}, since http:// would carry it unencrypted.",
            f"Use https://. If you trust the network, add {host} to melange.allow_http in your "
            "own config.yaml, or to MELANGE_ALLOW_HTTP.",
            sent=False,
        )
