"""The setting `respond_within`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..errors import ConfigError
from ..protocol import IMPACTS
from ..protocol.identity import RESPOND_WITHIN

_NAMES = (*IMPACTS, "blocked")
_MOST_DAYS = 1000


def working_days(given: Mapping[str, Any]) -> dict[str, float]:
    """The defaults, changed by what is given. None takes a deadline away."""
    if unknown := sorted(given.keys() - _NAMES):
        hint = f"Use {', '.join(_NAMES)}."
        raise ConfigError(f"melange.respond_within has no `{unknown[0]}`.", hint)
    merged = {**RESPOND_WITHIN, **given}
    return {name: _days(name, days) for name, days in merged.items() if days is not None}


def _days(name: str, given: Any) -> float:
    with suppress(TypeError, ValueError):
        if 0 <= (days := float(given)) <= _MOST_DAYS:
            return days
    raise ConfigError(
        f"melange.respond_within.{name} must be from 0 to {_MOST_DAYS:,} working days.",
        "Use `null` for no deadline.",
    )
