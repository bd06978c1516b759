"""What `doctor` says of the workflows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from melange import Finding, MelangeError, PluginContext
from melange.transport import RepositoryFiles

from .faults import faults
from .files import WORKFLOWS, checked_out

_INIT = "melange init --install-from SOURCE"
_NEEDED_FOR = {
    "notify.yml": "what people do on GitHub itself is not announced",
    "resolve.yml": "merged pull requests resolve no thread until `melange reconcile`",
}


def check(context: PluginContext) -> Iterator[Finding]:
    repo = context.identity.threads_repo
    is_here = repo.lower() == context.identity.repo.lower()
    local = checked_out(context.project) if is_here else {}
    # Only what is on the default branch runs.
    pushed = _pushed(context)
    if pushed is None and not is_here:
        return
    live = local if pushed is None else pushed
    init = f"`{_INIT}`" if is_here else f"`{_INIT}` in {repo}"
    for path, template in WORKFLOWS.items():
        name, loss = path.rpartition("/")[2], _NEEDED_FOR[template]
        found = list(faults(template, live.get(path, "")))
        if not found:
            yield Finding("ok", f"{name} runs `melange event`")
        elif not any(faults(template, local.get(path, ""))):
            message = f"This {name} is not on the default branch yet"
            yield Finding("warning", message, f"Commit and push {path}.")
        elif path in live or path in local:
            cure = f"Run {init} at a terminal, and take its change."
            found = found if path in live else list(faults(template, local[path]))
            yield from (Finding("warning", f"{name} {fault}", cure) for fault in found)
        else:
            yield Finding("warning", f"{name} is missing, so {loss}", f"Run {init}.")


def _pushed(context: PluginContext) -> Mapping[str, str] | None:
    """None if the forge cannot be asked, which is another check's finding."""
    transport, repo = context.client.transport, context.identity.threads_repo
    if not isinstance(transport, RepositoryFiles):
        return None
    try:
        found = transport.files([(repo, path) for path in WORKFLOWS])
    except MelangeError:
        return None
    return {path: text for (_, path), text in found.items()}
