"""Which hosts may be reached without encryption."""

from __future__ import annotations

from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit


def on_this_machine(url: str) -> bool:
    """Whether an address names the loopback interface."""
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def is_exposed(url: str, environ: Mapping[str, str]) -> bool:
    """Whether it is `http://` to another machine, which the user has not put in `allow_http`."""
    address = urlsplit(url)
    allowed = environ.get("MELANGE_ALLOW_HTTP", "").lower().replace(",", " ").split()
    return address.scheme == "http" and not on_this_machine(url) and address.hostname not in allowed
