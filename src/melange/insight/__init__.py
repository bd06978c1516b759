"""What `blockers`, `search`, `similar`, `overview` and `report` give back."""

from typing import TYPE_CHECKING

from ..lazy import names_of

if TYPE_CHECKING:
    from ..protocol.blocking import Wait
    from .figures import Figures, Workload
    from .records import csv_rows
    from .report import Announcement, LeftOut, Report
    from .search import Match, Matches
    from .views import Blockers, Overview, Similar
else:
    __getattr__ = names_of(__name__)

__all__ = [
    "Announcement",
    "Blockers",
    "Figures",
    "LeftOut",
    "Match",
    "Matches",
    "Overview",
    "Report",
    "Similar",
    "Wait",
    "Workload",
    "csv_rows",
]


def __dir__() -> list[str]:
    return __all__
