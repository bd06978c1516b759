"""GitHub Actions: the issue form and the workflows that `init` writes and `doctor` checks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from melange import Finding, PluginContext, SetupFile, hookimpl

if TYPE_CHECKING:
    from ..transport import GitHub


@hookimpl
def melange_setup_files(
    wanted: frozenset[str], install_from: str | None, context: PluginContext
) -> Iterator[SetupFile]:
    if "workflows" in wanted and (_github(context) or (install_from and _runs_none(context))):
        from .files import checkout_root, issue_form, workflows

        # The constructs in subfolders share one form.
        shared = checkout_root(context.project) != context.project
        own = context.identity.is_construct and not shared
        yield issue_form(context.identity.name if own else "your-construct")
        yield from workflows(install_from, context.client.transport.forge) if install_from else ()


@hookimpl
def melange_check(context: PluginContext) -> Iterator[Finding]:
    if github := _github(context):
        from .check import check

        yield from check(context, github)


def _github(context: PluginContext) -> GitHub | None:
    from ..transport import GitHub

    transport = context.client.transport
    return transport if isinstance(transport, GitHub) else None


def _runs_none(context: PluginContext) -> bool:
    """A forge that holds the project's files, as Gitea does, would run the workflows and fail."""
    return not context.client.transport.holds_files
