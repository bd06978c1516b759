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


def decide(name: str, expected: str, printed: str, *, private: bool) -> Decision:
    """The output comes from the operator's own systems, so only a private repository sees it."""
    gave = f"the rollout check {quoted(name)} gave"
    if printed == expected.strip():
        return decision("confirm", f"{gave} the expected output")
    shown = f"{quoted(printed)}, not {quoted(expected)}" if private else "unexpected output"
    return decision("escalate", f"{gave} {shown}")


def failed(name: str, why: str) -> Decision:
    return decision("escalate", f"the rollout check {quoted(name)} could not run: {why}")
