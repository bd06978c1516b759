"""HTTP for plugins: proxies, certificates, redirects, limits and secrets are decided here."""

from ..addresses import on_this_machine
from .client import Client
from .reply import NoReply, Reply, attempts, parses_replies, read_time
from .signatures import check_signature

__all__ = [
    "Client",
    "NoReply",
    "Reply",
    "attempts",
    "check_signature",
    "on_this_machine",
    "parses_replies",
    "read_time",
]
