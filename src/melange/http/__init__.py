"""HTTP for plugins: proxies, certificates, redirects, limits and secrets are decided here."""

from ..addresses import on_this_machine
from .client import Client
from .parsing import attempts, parses_replies, read_time
from .reply import NoReply, Reply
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
