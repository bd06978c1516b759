"""HTTP for plugins: proxies, certificates, redirects, limits and secrets are decided here."""

from .client import Client
from .reading import attempts, parses_replies, read_time
from .reply import NoReply, Reply
from .route import on_this_machine

__all__ = [
    "Client",
    "NoReply",
    "Reply",
    "attempts",
    "on_this_machine",
    "parses_replies",
    "read_time",
]
