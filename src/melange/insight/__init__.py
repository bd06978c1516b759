"""What `blockers`, `search`, `similar` and `overview` give back."""

from ..protocol.blocking import Wait
from .blockers import Blockers
from .overview import Overview
from .records import csv_rows
from .search import Match, Matches
from .similar import Similar

__all__ = ["Blockers", "Match", "Matches", "Overview", "Similar", "Wait", "csv_rows"]
