"""What `blockers`, `search`, `similar`, `overview` and `report` give back."""

from ..protocol.blocking import Wait
from .blockers import Blockers
from .figures import Figures, Workload
from .overview import Overview
from .records import csv_rows
from .report import Report
from .search import Match, Matches
from .similar import Similar

__all__ = [
    "Blockers",
    "Figures",
    "Match",
    "Matches",
    "Overview",
    "Report",
    "Similar",
    "Wait",
    "Workload",
    "csv_rows",
]
