"""A program that does one job with Apprise: JSON comes on standard input, and goes to its output.

Apprise and the libraries under it log whole addresses, and cannot be interrupted. In a process of
their own they reach nobody's log, and end when their time is up.

Apprise says only that a message failed. To learn whether it may have arrived all the same, which
decides if it is tried again, this watches the HTTP replies and the errors that Apprise handles.
It also stops whatever would leave this machine unencrypted.
"""

from __future__ import annotations

import json
import logging
import os
import smtplib
import socket
import ssl
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from typing import Any, Literal, NamedTuple

import apprise
import requests
from urllib3.exceptions import ConnectTimeoutError

from melange.addresses import is_exposed, on_this_machine

_UNREACHED = (ConnectionRefusedError, ConnectTimeoutError, socket.gaierror)
_MAIL_REFUSED = (
    smtplib.SMTPResponseException,
    smtplib.SMTPRecipientsRefused,
    smtplib.SMTPNotSupportedError,
)
# These use no HTTP, and have TLS in their secure form. `smpps://` and `aprs://` only look so.
_WITH_TLS = ("mailtos", "deltachats", "mqtts", "ircs", "xmpps", "amqps")
_USUAL_REST, _LONGEST_REST = 5, 86_400


class Outcome(NamedTuple):
    state: Literal["sent", "retry", "failed", "unknown"]
    reason: str = ""
    #: Seconds for which the service asked to be left alone.
    after: float = 0


_UNCONFIRMED = Outcome("unknown", "the service did not confirm it")
_PARTLY = Outcome("unknown", "only part of it went through")
_UNENCRYPTED = Outcome(
    "retry",
    "it would travel unencrypted. Use the scheme's secure form, such as ntfys://, "
    "or add its host to melange.allow_http in your own config.yaml",
)


class ExposedError(requests.ConnectionError):
    """Apprise handles it as any other request that failed."""


class Witness(logging.Handler):
    """Notes how each exchange with the service ended."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: list[Outcome] = []
        self._in_request = False
        self._has_looked_up = False

    def watch(self, *, has_tls: bool) -> None:
        send = requests.adapters.HTTPAdapter.send

        def watched(adapter: Any, request: Any, **options: Any) -> requests.Response:
            # Only here is it known where an address leads: `ntfy://topic` goes by HTTPS.
            self._check(request.url)
            if on_this_machine(request.url):
                # A proxy would take it off this machine.
                options["proxies"] = {}
            self._in_request = True
            try:
                reply = send(adapter, request, **options)
            finally:
                self._in_request = False
            self.seen.append(_of_reply(reply))
            return reply

        requests.adapters.HTTPAdapter.send = watched  # type: ignore[assignment]
        logger = logging.getLogger("apprise")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(self)
        if not has_tls:
            sys.addaudithook(self._audit)

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        """Any other use of the network counts as plain, whichever library makes it."""
        if event == "socket.getaddrinfo" and not self._in_request:
            host, self._has_looked_up = details[0], True
        elif event in ("socket.connect", "socket.sendto") and isinstance(details[1], tuple):
            # After a look-up this is only the number of a name that has been checked.
            host = None if self._in_request or self._has_looked_up else details[1][0]
        else:
            return
        if host:
            self._check(f"http://[{host}]" if ":" in str(host) else f"http://{host}")

    def _check(self, url: str) -> None:
        if is_exposed(url, os.environ):
            self.seen.append(_UNENCRYPTED)
            raise ExposedError

    def emit(self, record: logging.LogRecord) -> None:
        """Apprise logs each success as INFO, and each error while it handles that error."""
        error = sys.exception()
        if record.levelno == logging.INFO:
            self.seen.append(_PARTLY)
        elif isinstance(error, OSError) and not isinstance(error, requests.JSONDecodeError):
            self.seen.append(_of_error(error))

    def failure(self) -> Outcome:
        doubts = [outcome for outcome in self.seen if outcome.state == "unknown"]
        return (doubts or self.seen or [_UNCONFIRMED])[-1]


def _of_reply(reply: requests.Response) -> Outcome:
    status = reply.status_code
    if status < 400:
        return _PARTLY
    if status == 429:
        rest: float = _USUAL_REST
        with suppress(ValueError):
            rest = min(max(1, float(reply.headers.get("Retry-After", ""))), _LONGEST_REST)
        return Outcome("retry", f"its rate limit lasts {rest:g} s more", rest)
    if status == 408 or status >= 500:
        return Outcome("unknown", f"{_UNCONFIRMED.reason} (HTTP {status})")
    # A message that is itself refused would only hold up those behind it.
    state: Literal["failed", "retry"] = "failed" if status in (400, 413) else "retry"
    return Outcome(state, f"the service refused it (HTTP {status})")


def _of_error(error: BaseException) -> Outcome:
    for cause in _causes(error):
        if isinstance(cause, ExposedError):
            return _UNENCRYPTED
        if isinstance(cause, _UNREACHED):
            return Outcome("retry", "the service cannot be reached")
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Outcome("retry", "the service's certificate is not trusted")
        if isinstance(cause, _MAIL_REFUSED):
            return Outcome("retry", "the mail server refused it")
    return _UNCONFIRMED


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__context__


def _service(address: str) -> apprise.NotifyBase | None:
    # Apprise's own icons would have each reader's phone call a third party.
    asset = apprise.AppriseAsset(
        app_id="Melange", app_desc="Melange", image_url_mask="", image_url_logo=""
    )
    service = apprise.Apprise.instantiate(address, asset=asset)
    return service if service is not None and service.enabled else None


def _has_tls(service: Any) -> bool:
    """Whether all that it sends by other means than HTTP is encrypted."""
    if service.secure_protocol == "nostr":
        return all(relay.startswith("wss://") for relay in service.relays)
    is_secure = service.secure and getattr(service, "secure_mode", None) != "insecure"
    return is_secure and service.secure_protocol in _WITH_TLS


def _send(address: str, title: str, body: str) -> Outcome:
    if (service := _service(address)) is None:
        return Outcome("retry", "Apprise cannot use its address")
    if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
        service.overflow_mode = apprise.OverflowMode.SPLIT
    witness = Witness()
    witness.watch(has_tls=_has_tls(service))
    # `Apprise.notify` would obey an address's `retry`, and repeat a message whose reply was lost.
    try:
        sent = service.notify(body=body, title=title, body_format=apprise.NotifyFormat.TEXT)
    except ExposedError:
        # Not every service handles a refused connection.
        sent = False
    return Outcome("sent") if sent else witness.failure()


def main() -> None:
    job = json.load(sys.stdin)
    with redirect_stdout(sys.stderr):
        if "send" in job:
            answer: object = _send(**job["send"])
        else:
            answer = [_service(address) is not None for address in job["check"]]
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
