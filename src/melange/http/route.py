"""Which way a request goes, and whether it may."""

from __future__ import annotations

from collections.abc import Mapping
from urllib.parse import urlsplit

from ..addresses import is_exposed, on_this_machine
from .reply import NoReply


def check_address(url: str, environ: Mapping[str, str]) -> None:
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


def proxy_for(url: str, environ: Mapping[str, str]) -> str | None:
    """aiohttp's own `trust_env` would also let ~/.netrc replace the token."""
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    def variable(name: str) -> str:
        return environ.get(name) or environ.get(name.upper(), "")

    address = urlsplit(url)
    proxy = variable(f"{address.scheme}_proxy")
    host = address.netloc.rpartition("@")[2]
    if not proxy or proxy_bypass_environment(host, {"no": variable("no_proxy")}):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    return None if on_this_machine(url) and not on_this_machine(proxy) else proxy
