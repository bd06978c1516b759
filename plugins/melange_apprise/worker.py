"""A program that does one job with Apprise: JSON comes on standard input, and goes to its output.

Apprise and the libraries under it log whole addresses, and cannot be interrupted. In a process of
their own they reach nobody's log, and end when their time is up.

Apprise says only that a message failed. To learn whether it may have arrived all the same, which
decides if it is tried again, this watches the HTTP replies and the errors that Apprise handles.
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

from melange.addresses import is_exposed

_UNREACHED = (ConnectionRefusedError, ConnectTimeoutError, socket.gaierror)
_MAIL_REFUSED = (
    smtplib.SMTPResponseException,
    smtplib.SMTPRecipientsRefused,
    smtplib.SMTPNotSupportedError,
)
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

    def watch(self) -> None:
        send = requests.adapters.HTTPAdapter.send

        def watched(adapter: Any, request: Any, **options: Any) -> requests.Response:
            # Only here is it known where an address leads: `ntfy://topic` goes by HTTPS.
            if is_exposed(request.url, os.environ):
                raise ExposedError
            reply = send(adapter, request, **options)
            self.seen.append(_of_reply(reply))
            return reply

        requests.adapters.HTTPAdapter.send = watched  # type: ignore[assignment]
        logger = logging.getLogger("apprise")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(self)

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


def _exposes_password(service: Any) -> bool:
    """Mail is no HTTP request, so the witness would not see it leave."""
    is_plain = getattr(service, "secure_mode", None) == "insecure" and bool(service.password)
    return is_plain and is_exposed(
        f"http://{getattr(service, 'smtp_host', service.host)}", os.environ
    )


def _send(address: str, title: str, body: str) -> Outcome:
    if (service := _service(address)) is None:
        return Outcome("retry", "Apprise cannot use its address")
    if _exposes_password(service):
        return _UNENCRYPTED
    if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
        service.overflow_mode = apprise.OverflowMode.SPLIT
    witness = Witness()
    witness.watch()
    # `Apprise.notify` would obey an address's `retry`, and repeat a message whose reply was lost.
    sent = service.notify(body=body, title=title, body_format=apprise.NotifyFormat.TEXT)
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
