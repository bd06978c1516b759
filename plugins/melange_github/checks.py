"""The checks of a pull request's head."""

from __future__ import annotations

from collections.abc import Iterable

from melange.transport import Check

from .api import Data
from .fragments import NEXT_PAGE

FIELD = f"""statusCheckRollup {{ contexts(first: 100, after: %s) {{ {NEXT_PAGE} nodes {{
  ... on CheckRun {{ name conclusion databaseId
    checkSuite {{ id workflowRun {{ event workflow {{ id }} }} }}
  }}
  ... on StatusContext {{ name: context state }}
}} }} }}"""
_CURE = (
    "Reading checks takes a classic token, or an app or a workflow with `checks: read` and "
    "`statuses: read`. A fine-grained token cannot."
)


def latest(runs: Iterable[Data]) -> tuple[Check, ...]:
    """GitHub also lists the runs that a later one has superseded."""
    in_order = sorted(runs, key=lambda run: run.get("databaseId") or 0)
    return tuple(map(_check, {_identity(run): run for run in in_order}.values()))


def problem(errors: Iterable[Data]) -> str | None:
    """Why the checks cannot be judged, given the errors of the request that asked for them."""
    for error in errors:
        path = error.get("path") or ()
        if "statusCheckRollup" in path and "workflowRun" not in path:
            said = str(error.get("message")).rstrip(".")
            return f"{said}. {_CURE}" if error.get("type") == "FORBIDDEN" else f"{said}."
    return None


def _identity(run: Data) -> tuple[object, ...]:
    """Two workflows, or two events, may each have a job of one name, and both must pass."""
    suite = run.get("checkSuite") or {}
    if of := suite.get("workflowRun"):
        return run["name"], of["workflow"]["id"], of["event"]
    return run["name"], suite.get("id")


def _check(node: Data) -> Check:
    match node.get("conclusion") or node.get("state"):
        case "SUCCESS":
            return Check(node["name"], "passed")
        case "NEUTRAL" | "SKIPPED":
            return Check(node["name"], "skipped")
        case None | "PENDING" | "EXPECTED":
            return Check(node["name"], "pending")
    return Check(node["name"], "failed")
