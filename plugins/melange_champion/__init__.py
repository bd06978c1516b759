"""The Champion: a deputy for the first pass. When in doubt it does nothing, and says so."""

from typing import TYPE_CHECKING

from melange import hookimpl
from melange.lazy import names_of

if TYPE_CHECKING:
    from .champion import Champion
    from .report import Deed, Report
    from .settings import StandingApproval
    from .verdicts import Item
else:
    # Every plugin is imported on every write, so these load only when they are asked for.
    __getattr__ = names_of(__name__)

__all__ = ["Champion", "Deed", "Item", "Report", "StandingApproval"]


@hookimpl
def melange_settings() -> type:
    from .settings import Settings

    return Settings


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
