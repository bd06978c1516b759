"""What `doctor` says of the workflows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from melange import Finding, MelangeError, PluginContext
from melange.protocol import runs_melange_event
from melange.transport import RepositoryFiles

from .files import WORKFLOWS

_INIT = "melange init --install-from SOURCE"
_NEEDED_FOR = {
    "notify.yml": "what people do on GitHub itself is not announced",
    "resolve.yml": "merged pull requests resolve no thread until `melange reconcile`",
}


def check(context: PluginContext) -> Iterator[Finding]:
    local = {
        path: file.read_text(encoding="utf-8", errors="replace")
        for path in WORKFLOWS
        if (file := context.project / path).is_file()
    }
    # Only what is on the default branch runs.
    pushed = _pushed(context)
    live = local if pushed is None else pushed
    for path, template in WORKFLOWS.items():
        name, loss = path.rpartition("/")[2], _NEEDED_FOR[template]
        if runs_melange_event(live.get(path, "")):
            yield Finding("ok", f"{name} runs `melange event`")
        elif runs_melange_event(local.get(path, "")):
            message = f"This {name} is not on the default branch yet"
            yield Finding("warning", message, f"Commit and push {path}.")
        elif path in live or path in local:
            message = f"{name} is an older workflow, which does not run `melange event`"
            yield Finding("warning", message, f"Run `{_INIT}` at a terminal, and take its change.")
        else:
            yield Finding("warning", f"{name} is missing, so {loss}", f"Run `{_INIT}`.")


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
