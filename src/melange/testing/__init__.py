"""What authors of plugins and scripts test with.

pytest finds the fixtures `melange_sandbox` and `melange_clock` by itself. The transport contract
is in `melange.testing.contract`, which needs pytest.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .clock import Clock
    from .sandbox import Recorder, Sandbox

__all__ = ["Clock", "Recorder", "Sandbox"]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:
    # pytest imports this package in every run, whether or not a test uses Melange.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(".clock" if name == "Clock" else ".sandbox", __name__), name)
