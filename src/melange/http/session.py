"""An aiohttp session on its own event loop, so that its caller may be inside another."""

from __future__ import annotations

import asyncio
import os
import ssl
import threading
import weakref
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import CancelledError
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp

from ..addresses import on_this_machine
from .reply import NoReply, Reply

_TRUST = "If it comes from your own authority, set SSL_CERT_FILE to that authority's PEM file."
# All of these come before the first byte of a request is written.
_NEVER_SENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ClientHttpProxyError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.InvalidURL,
    aiohttp.NonHttpUrlClientError,
)

_Result = TypeVar("_Result")
_Send = Callable[[aiohttp.ClientSession, dict[str, Any]], Awaitable[object]]


class Session:
    def __init__(self, environ: Mapping[str, str], headers: Mapping[str, str]) -> None:
        self._environ = environ
        self._secret = headers.get("Authorization", "").rpartition(" ")[2].encode()
        opening = _open({"User-Agent": "melange", **headers}, _trusted(environ))
        self._loop = asyncio.new_event_loop()
        thread = threading.Thread(target=_serve, args=[self._loop], daemon=True)
        thread.start()
        self._http = self._run(opening)
        self.close = weakref.finalize(self, _stop, self._http, self._loop, thread)

    def exchange(self, url: str, send: _Send, seconds: float) -> Reply:
        try:
            return self._run(self._exchange(url, send, seconds))
        except CancelledError:
            raise NoReply("The client was closed during a request.") from None

    def _run(self, work: Coroutine[Any, Any, _Result]) -> _Result:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            # After Ctrl-C, nothing may go on sending in the background.
            future.cancel()

    async def _exchange(self, url: str, send: _Send, seconds: float) -> Reply:
        host, replies = urlsplit(url).netloc.rpartition("@")[2], []

        # Taken here, since a library such as gql drops a failure's status and body.
        async def keep(response: aiohttp.ClientResponse) -> None:
            replies.append(await self._read(response, host))

        # To aiohttp, no time at all means no limit.
        seconds = max(seconds, 0.001)
        options = {
            "raise_for_status": keep,
            "timeout": aiohttp.ClientTimeout(total=seconds, connect=seconds * 0.8),
            "allow_redirects": False,
            "proxy": proxy_for(url, self._environ),
        }
        try:
            await send(self._http, options)
        except Exception as error:  # noqa: BLE001  A library wraps aiohttp's errors in its own.
            if not replies:
                raise _no_reply(error, host, seconds) from None
        return replies[0]

    async def _read(self, response: aiohttp.ClientResponse, host: str) -> Reply:
        content = bytearray()
        try:
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > Reply.LARGEST:
                    raise NoReply(f"{host} sent more than {Reply.LARGEST >> 20} MB in one reply.")
        finally:
            response.release()
        if self._secret and not response.ok:
            content = content.replace(self._secret, b"[hidden]")
        headers = {name.lower(): value for name, value in response.headers.items()}
        return Reply(response.status, headers, bytes(content))


def proxy_for(url: str, environ: Mapping[str, str]) -> str | None:
    """aiohttp's own `trust_env` would also let ~/.netrc replace the token."""

    def variable(name: str) -> str:
        return environ.get(name) or environ.get(name.upper(), "")

    address = urlsplit(url)
    proxy = variable(f"{address.scheme}_proxy")
    host = address.netloc.rpartition("@")[2]
    if not proxy or proxy_bypass_environment(host, {"no": variable("no_proxy")}):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    return None if on_this_machine(url) and not on_this_machine(proxy) else proxy


def _no_reply(error: BaseException, host: str, seconds: float) -> NoReply:
    """Never in the error's own words, which may hold the address or a proxy's password."""
    while error.__cause__ and not isinstance(error, aiohttp.ClientError | TimeoutError | NoReply):
        error = error.__cause__
    sent = not isinstance(error, _NEVER_SENT)
    match error:
        case NoReply():
            return error
        case aiohttp.ClientConnectorCertificateError():
            why = getattr(error.certificate_error, "verify_message", "").rstrip(".")
            return NoReply(f"The certificate of {host} is not trusted: {why}.", _TRUST, sent=False)
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            hint = "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY."
            return NoReply(f"Could not reach {host} through the proxy.", hint, sent=False)
        case TimeoutError():
            return NoReply(f"{host} gave no answer in {seconds:g} s.", sent=sent, timed_out=True)
    return NoReply(f"Could not reach {host} ({type(error).__name__}).", sent=sent)


def _trusted(environ: Mapping[str, str]) -> ssl.SSLContext | bool:
    """OpenSSL itself reads the process's SSL_CERT_FILE, but `environ` may name another."""
    file = environ.get("SSL_CERT_FILE")
    if not file or file == os.environ.get("SSL_CERT_FILE"):
        return True
    try:
        return ssl.create_default_context(cafile=file)
    except OSError:
        raise NoReply(f"SSL_CERT_FILE names no PEM file: {file}", sent=False) from None


async def _open(headers: dict[str, str], trusted: ssl.SSLContext | bool) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        headers=headers,
        connector=aiohttp.TCPConnector(ssl=trusted),
        cookie_jar=aiohttp.DummyCookieJar(),
    )


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


def _stop(
    http: aiohttp.ClientSession, loop: asyncio.AbstractEventLoop, thread: threading.Thread
) -> None:
    async def finish() -> None:
        running = asyncio.all_tasks() - {asyncio.current_task()}
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await http.close()
        loop.stop()

    asyncio.run_coroutine_threadsafe(finish(), loop)
    # The garbage collector may call this on the loop's own thread.
    if thread is not threading.current_thread():
        thread.join()
