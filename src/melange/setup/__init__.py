"""Setting a construct up. `Melange.set_up` gives a `Setup`."""

from .changes import FileChange
from .guesses import check_source
from .setup import Setup

__all__ = ["FileChange", "Setup", "check_source"]
