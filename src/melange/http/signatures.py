"""Whether a webhook comes from the forge."""

from __future__ import annotations

import hmac
from collections.abc import Mapping

from ..errors import InvalidInput, Refused


def check_signature(headers: Mapping[str, str], body: bytes, secret: str) -> None:
    """Refuse a delivery of GitHub or Gitea unless it was signed with the webhook's secret.

    Args:
        headers: The request's, in any case.
        body: Its bytes, before they are parsed.
        secret: The one that the forge was given.

    Raises:
        Refused: With the code `bad_signature`.
        InvalidInput: The secret is empty, so anyone could sign.
    """
    if not secret:
        raise InvalidInput("The webhook's secret is empty.", "Give the forge and this the same.")
    given = {name.lower(): value for name, value in headers.items()}.get("x-hub-signature-256", "")
    wanted = f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"
    if not hmac.compare_digest(given.encode(errors="replace"), wanted.encode()):
        raise Refused("The webhook's signature is missing or wrong.", code="bad_signature")
