"""What `doctor` says of the workflows: of their text, which may be edited, and of their runs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import yaml

from melange import Finding, InvalidInput, MelangeError, PluginContext, clock
from melange.http import read_time
from melange.protocol import runs_melange_event
from melange.setup import check_source

from ..api import Api
from ..transport import GitHub
from .files import WORKFLOWS, checked_out

_INIT = "melange init --install-from SOURCE"
_NEEDED_FOR = {
    "notify.yml": "what people do on GitHub itself is not announced",
    "resolve.yml": "merged pull requests resolve no thread until `melange reconcile`",
}
#: For each template, its triggers and what is lost without them.
_TRIGGERS = {
    "notify.yml": {
        "issues: opened": "new threads are not announced",
        "issues: labeled": "answers and blocks are not announced",
        "issues: reopened": "reopening in the browser is not recorded",
        "issues: assigned": "a new assignee is not announced",
        "issue_comment: created": "comments are not announced or acted on",
    },
    "resolve.yml": {
        "issues: closed": "closing in the browser is recorded late",
        "push": "a merge here resolves its threads late",
        "schedule": "fixes and tracked work in other repositories resolve no thread",
    },
}
_FAILED = ("failure", "startup_failure", "timed_out")
_LONGEST_QUEUE = timedelta(minutes=30)


def check(context: PluginContext, github: GitHub) -> Iterator[Finding]:
    if not (context.identity.is_construct or context.identity.hub):
        # A mere roster holds no threads.
        return
    repo = context.identity.threads_repo
    try:
        # Only what is on the default branch runs.
        pushed = github.files([(repo, path) for path in WORKFLOWS])
    except MelangeError:
        # That the forge cannot be asked is another check's finding.
        return
    live = {path: text for (_, path), text in pushed.items()}
    is_here = repo.lower() == context.identity.repo.lower()
    local = checked_out(context.project) if is_here else {}
    init = f"`{_INIT}`" if is_here else f"`{_INIT}` in {repo}"
    for path, template in WORKFLOWS.items():
        name, loss = path.rpartition("/")[2], _NEEDED_FOR[template]
        found = list(_faults(template, live.get(path, "")))
        if template == "notify.yml" and _is_from_a_release_that_repeats(live.get(path, "")):
            message = (
                f"{name} is from an earlier release, so it posts again what clients have posted"
            )
            yield Finding("error", message, f"Run {init} at a terminal, and push its change.")
        elif not found:
            yield _how_it_runs(github.api, repo, name)
        elif not any(_faults(template, local.get(path, ""))):
            message = f"This {name} is not on the default branch yet"
            yield Finding("warning", message, f"Commit and push {path}.")
        elif path in live or path in local:
            cure = f"Run {init} at a terminal, and take its change."
            found = found if path in live else list(_faults(template, local[path]))
            yield from (Finding("warning", f"{name} {fault}", cure) for fault in found)
        else:
            yield Finding("warning", f"{name} is missing, so {loss}", f"Run {init}.")


def _how_it_runs(api: Api, repo: str, name: str) -> Finding:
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


def _is_from_a_release_that_repeats(text: str) -> bool:
    """Whether a notify workflow installs a version that posts what a marker has claimed."""
    pinned = re.search(r"@(b4a35ee|f658598)", text)
    return bool(pinned or ("DISCORD_WEBHOOK" in text and "melange:v'" not in text))


def _faults(template: str, text: str) -> Iterator[str]:
    """Each continues a sentence that starts with the file's name."""
    if not runs_melange_event(text):
        yield "does not run `melange event`"
        return
    try:
        # This loader keeps `on` as a word, where others read it as true.
        workflow = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        yield "is not valid YAML, so GitHub does not run it"
        return
    on = _mapping(_mapping(workflow).get("on"))
    for source in _sources(workflow):
        try:
            check_source(source)
        except InvalidInput as error:
            yield f"installs Melange unsafely. {error.message.rstrip('.')}"
    for trigger, loss in _TRIGGERS[template].items():
        if not _fires(on, trigger):
            yield f"lacks the trigger `{trigger}`, so {loss}"


def _sources(workflow: object) -> Iterator[str]:
    for job in _mapping(_mapping(workflow).get("jobs")).values():
        for step in _mapping(job).get("steps") or ():
            source = _mapping(_mapping(step).get("env")).get("INSTALL_FROM")
            # What an expression of the owner's gives cannot be told here.
            if isinstance(source, str) and "${{" not in source:
                yield source


def _fires(on: dict[str, Any], trigger: str) -> bool:
    event, _, action = trigger.partition(": ")
    types = _mapping(_mapping(on.get(event)).get("types"))
    return event in on and (not types or action in types)


def _mapping(value: object) -> dict[str, Any]:
    """GitHub takes one name, or a list of names, in place of a mapping."""
    if isinstance(value, dict):
        return dict(value)
    names = value if isinstance(value, list) else [value]
    return dict.fromkeys(name for name in names if name and isinstance(name, str))
