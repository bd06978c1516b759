"""GitHub Actions: the issue form and the workflows that `init` writes and `doctor` checks."""

from __future__ import annotations

from collections.abc import Iterator

from melange import Finding, PluginContext, SetupFile, hookimpl
from melange.transport import RepositoryFiles


@hookimpl
def melange_setup_files(
    wanted: frozenset[str], install_from: str | None, context: PluginContext
) -> Iterator[SetupFile]:
    if "workflows" in wanted and (_on_github(context) or (install_from and _runs_none(context))):
        from .files import checkout_root, issue_form, source_of_outdated, workflows

        # The constructs in subfolders share one form.
        shared = checkout_root(context.project) != context.project
        yield issue_form("your-construct" if shared else context.identity.name)
        if not install_from and (install_from := source_of_outdated(context.project)):
            context.warn(
                f"The new workflows still install {install_from}. If that is an older Melange "
                "than this one, give another with --install-from."
            )
        yield from workflows(install_from) if install_from else ()


@hookimpl
def melange_check(context: PluginContext) -> Iterator[Finding]:
    if _on_github(context):
        from .check import check

        yield from check(context)


def _on_github(context: PluginContext) -> bool:
    from ..transport import GitHub

    return isinstance(context.client.transport, GitHub)


def _runs_none(context: PluginContext) -> bool:
    """A forge that holds the project's files, as Gitea does, would run the workflows and fail."""
    return not isinstance(context.client.transport, RepositoryFiles)
