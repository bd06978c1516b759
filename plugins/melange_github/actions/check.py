"""What `doctor` says of the workflows."""

from __future__ import annotations

from collections.abc import Iterator

from melange import Finding, MelangeError, PluginContext

from ..transport import GitHub
from .faults import faults, is_from_a_release_that_repeats
from .files import WORKFLOWS, checked_out
from .runs import how_it_runs

_INIT = "melange init --install-from SOURCE"
_NEEDED_FOR = {
    "notify.yml": "what people do on GitHub itself is not announced",
    "resolve.yml": "merged pull requests resolve no thread until `melange reconcile`",
}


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
        found = list(faults(template, live.get(path, "")))
        if template == "notify.yml" and is_from_a_release_that_repeats(live.get(path, "")):
            message = (
                f"{name} is from an earlier release, so it posts again what clients have posted"
            )
            yield Finding("error", message, f"Run {init} at a terminal, and push its change.")
        elif not found:
            yield how_it_runs(github._api, repo, name)
        elif not any(faults(template, local.get(path, ""))):
            message = f"This {name} is not on the default branch yet"
            yield Finding("warning", message, f"Commit and push {path}.")
        elif path in live or path in local:
            cure = f"Run {init} at a terminal, and take its change."
            found = found if path in live else list(faults(template, local[path]))
            yield from (Finding("warning", f"{name} {fault}", cure) for fault in found)
        else:
            yield Finding("warning", f"{name} is missing, so {loss}", f"Run {init}.")
