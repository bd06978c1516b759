"""Whether a merged change works where it was deployed."""

from __future__ import annotations

import re
from datetime import timedelta

from ..verdicts import Decision, decision
from .markdown import quoted, said

DUE_AFTER = timedelta(hours=24)
GIVEN_UP_AFTER = timedelta(days=30)
MOST_IN_A_PASS = 3

_NAMING = re.compile(r"[-*_\s]{0,9}rollout[- ]check[*_]{0,2}:(.*)", re.IGNORECASE)


def named_check(body: str) -> str | None:
    """The name after `Rollout-Check:`. It is only ever looked up in the user's settings."""
    names = (match[1].strip("*_` \t") for line in said(body) if (match := _NAMING.match(line)))
    return next((name for name in names if name.lower() not in ("", "none", "n/a")), None)


def decide(name: str, expected: str, printed: str) -> Decision:
    gave = f"the rollout check {quoted(name)} gave {quoted(printed)}"
    if printed != expected.strip():
        return decision("escalate", f"{gave}, not {quoted(expected)}")
    return decision("confirm", f"{gave}, as expected")


def failed(name: str, why: str) -> Decision:
    return decision("escalate", f"the rollout check {quoted(name)} could not run: {why}")
