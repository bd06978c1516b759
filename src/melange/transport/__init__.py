"""What a transport offers: it moves raw issues, and knows no rule of the protocol."""

from typing import TYPE_CHECKING

from ..lazy import names_of

if TYPE_CHECKING:
    from ..protocol.pull import (
        ChangedFile,
        Check,
        Labelling,
        Pull,
        PullDetail,
        Review,
        added_lines,
        sighting,
    )
    from .base import (
        Limits,
        Page,
        Repository,
        Role,
        Selection,
        Snapshot,
        Transport,
        Version,
        Written,
    )
    from .pulls import PullRequests
else:
    __getattr__ = names_of(__name__)

__all__ = [
    "ChangedFile",
    "Check",
    "Labelling",
    "Limits",
    "Page",
    "Pull",
    "PullDetail",
    "PullRequests",
    "Repository",
    "Review",
    "Role",
    "Selection",
    "Snapshot",
    "Transport",
    "Version",
    "Written",
    "added_lines",
    "sighting",
]


def __dir__() -> list[str]:
    return __all__
