"""HTTP for plugins: proxies, certificates, redirects, limits and secrets are decided here."""

from typing import TYPE_CHECKING

from ..lazy import names_of

if TYPE_CHECKING:
    from ..addresses import on_this_machine
    from .client import Client
    from .reply import NoReply, Reply, attempts, read_time
    from .shapes import parses_replies
    from .signatures import check_signature

    # For the bundled transports, and no part of the public names.
    from .threads import side_by_side as side_by_side
else:
    __getattr__ = names_of(__name__)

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


def __dir__() -> list[str]:
    return __all__
