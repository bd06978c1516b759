"""Melange: structured feedback between constructs, as labelled issues.

Start at `Melange.open`. `melange.hooks.Hooks` has what a plugin may implement.
"""

from typing import TYPE_CHECKING

from .lazy import names_of

if TYPE_CHECKING:
    from . import aio as aio
    from . import drafting as drafting
    from . import files as files
    from . import insight as insight
    from . import protocol as protocol
    from . import setup as setup
    from . import steps as steps
    from . import transport as transport
    from . import words as words
    from .aio import AsyncMelange
    from .automation.workflow import Handled
    from .brief import Brief
    from .brief_cache import read_brief
    from .client import Melange
    from .config.layers import PROJECT_MAY_SET, SettingInfo
    from .errors import (
        Ambiguous,
        ConfigError,
        InvalidInput,
        MelangeError,
        NotApproved,
        NotFound,
        NotSignedIn,
        RateLimited,
        Refused,
        Unavailable,
    )
    from .errors import how_to_install as how_to_install
    from .following.waiting import Until, Waited
    from .following.watching import Update
    from .hooks import (
        Channel,
        Delivery,
        Finding,
        Objection,
        PluginContext,
        Retry,
        SetupFile,
        hookimpl,
    )
    from .hooks import worded as worded
    from .inbox import Inbox
    from .listings import Board, Listing
    from .notifications.calls import Notification
    from .plans.approval import Approval, Approver, approve_all
    from .plans.change import Change, Outcome, State, Verdict
    from .plans.plan import Plan
    from .plans.receipt import Entry, OnProgress, Progress, Receipt, Result
    from .plans.states import PlanState
    from .plugins import PluginInfo
    from .protocol import Event, Ref, Thread, ThreadDetail
    from .protocol.handles import Handle
    from .state.database import Database as Database

    __version__: str

__all__ = [
    "PROJECT_MAY_SET",
    "Ambiguous",
    "Approval",
    "Approver",
    "AsyncMelange",
    "Board",
    "Brief",
    "Change",
    "Channel",
    "ConfigError",
    "Delivery",
    "Entry",
    "Event",
    "Finding",
    "Handle",
    "Handled",
    "Inbox",
    "InvalidInput",
    "Listing",
    "Melange",
    "MelangeError",
    "NotApproved",
    "NotFound",
    "NotSignedIn",
    "Notification",
    "Objection",
    "OnProgress",
    "Outcome",
    "Plan",
    "PlanState",
    "PluginContext",
    "PluginInfo",
    "Progress",
    "RateLimited",
    "Receipt",
    "Ref",
    "Refused",
    "Result",
    "Retry",
    "SettingInfo",
    "SetupFile",
    "State",
    "Thread",
    "ThreadDetail",
    "Unavailable",
    "Until",
    "Update",
    "Verdict",
    "Waited",
    "approve_all",
    "hookimpl",
    "read_brief",
]

_find = names_of(__name__)
_MODULES = (
    "aio",
    "clock",
    "drafting",
    "files",
    "http",
    "insight",
    "protocol",
    "setup",
    "steps",
    "testing",
    "transport",
    "words",
)


def __dir__() -> list[str]:
    special = (name for name in globals() if name.startswith("__"))
    return sorted({*__all__, *_MODULES, *special, "__version__"})


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            from importlib.metadata import version

            return version("melange-protocol")
        return _find(name)
