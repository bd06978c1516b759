"""Whether a workflow that looks right also works, by how its runs went."""

from __future__ import annotations

from datetime import timedelta

from melange import Finding, clock
from melange.http import read_time

from ..api import Api

_FAILED = ("failure", "startup_failure", "timed_out")
_LONGEST_QUEUE = timedelta(minutes=30)


def how_it_runs(api: Api, repo: str, name: str) -> Finding:
    address = f"repos/{repo}/actions/workflows/{name}"
    workflow = api.get(address)
    # Most events start a run that is skipped.
    listed = workflow and api.get(f"{address}/runs?per_page=50")
    if not listed:
        why = "Actions is off, or this login may not read it"
        return Finding("ok", f"Cannot tell whether {name} runs: {why}")
    if workflow["state"] != "active":
        return Finding("warning", f"{name} is turned off", f"Turn it on under Actions in {repo}.")
    for run in listed["workflow_runs"]:
        if run["conclusion"] == "success":
            break
        if run["conclusion"] in _FAILED:
            return Finding(
                "warning",
                f"The last run of {name} failed: {run['html_url']}",
                "Read its log. If Melange's source is private, set the secret "
                "MELANGE_SOURCE_TOKEN to a token that reads it.",
            )
        waited = clock.now() - read_time(run["run_started_at"])
        if run["status"] == "queued" and waited > _LONGEST_QUEUE:
            return Finding(
                "warning",
                f"No runner takes the jobs of {name}: {run['html_url']}",
                "Set the variable MELANGE_RUNNER to the label of a Linux runner of yours.",
            )
    return Finding("ok", f"{name} runs `melange event`")
