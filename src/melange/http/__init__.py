"""HTTP for plugins: proxies, certificates, redirects, limits and secrets are decided here."""

from .client import Client
from .reply import NoReply, Reply

__all__ = ["Client", "NoReply", "Reply"]
