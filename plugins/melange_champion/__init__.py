"""The Champion: a deputy for the first pass. When in doubt it does nothing, and says so."""

from importlib import import_module
from typing import TYPE_CHECKING

from melange import hookimpl

if TYPE_CHECKING:
    from .champion import Champion
    from .item import Item
    from .report import Deed, Report
    from .settings import StandingApproval

__all__ = ["Champion", "Deed", "Item", "Report", "StandingApproval"]


@hookimpl
def melange_settings() -> type:
    from .settings import Settings

    return Settings


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:
    # Every plugin is imported on every write, so these load only when they are asked for.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = ".champion" if name == "Champion" else ".report"
        return getattr(import_module(module, __name__), name)
