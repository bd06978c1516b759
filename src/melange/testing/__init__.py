"""What authors of plugins and scripts test with.

pytest finds the fixtures `melange_sandbox` and `melange_clock` by itself. The transport contract
is in `melange.testing.contract`, which needs pytest.
"""

from typing import TYPE_CHECKING

from ..lazy import names_of

if TYPE_CHECKING:
    from .clock import Clock
    from .sandbox import Recorder, Sandbox
else:
    # pytest imports this package in every run, whether or not a test uses Melange.
    __getattr__ = names_of(__name__)

__all__ = ["Clock", "Recorder", "Sandbox"]


def __dir__() -> list[str]:
    return __all__
