"""The commands about this installation: `doctor`, `config`, `plugins` and `completion`."""

from __future__ import annotations

import tempfile
from textwrap import indent

import click
from click.shell_completion import get_completion_class

from melange import ConfigError, Melange

from ..invocation import Exit
from ..session import Session, command

_MARKS = {"ok": ("✓", "green"), "warning": ("⚠", "yellow"), "error": ("✗", "red")}


@command(example="melange doctor")
def doctor(session: Session) -> None:
    """Check the set-up, and say how to fix what is wrong."""
    findings = Melange.doctor(session.folder, environ=session.environ)
    for level, message, fix in findings:
        mark, colour = ("?", None) if message.startswith("Cannot tell") else _MARKS[level]
        session.say(mark + indent(message, "  ")[1:], fg=colour)
        if fix:
            session.say(indent(fix, "  "))
    levels = [finding.level for finding in findings]
    session.emit({"ok": "error" not in levels, "findings": [each._asdict() for each in findings]})
    session.say(f"\nErrors: {levels.count('error')}    Warnings: {levels.count('warning')}")
    if "error" in levels:
        session.exit_code = Exit.FAILED


@command(example="melange config")
@click.option("--agree", is_flag=True, help="Accept where the project overrides your settings.")
def config(session: Session, agree: bool) -> None:
    """Show each setting, and where it came from."""
    if agree:
        # With a client of its own, since the session's starts by warning of them.
        with Melange.open(session.folder, environ=session.environ) as other:
            for key, value, _ in other.agree_to_project():
                session.note(f"✓ Agreed: {key} is {value} in this project", fg="green")
    client = session.client
    identity, settings = client.identity, client.settings()
    keys = ("name", "operator", "repo", "org")
    shared = {key: repo for key in ("hub", "roster") if (repo := getattr(identity, key))}
    construct = {key: getattr(identity, key) for key in keys} | shared
    rows = [s._replace(value=_plain(s.value)) for s in settings]
    session.emit({"construct": construct, "settings": [row._asdict() for row in rows]})
    more = "".join(f", {key} {repo}" for key, repo in shared.items())
    session.say(f"{identity.name}: {identity.repo}, in {identity.org}{more}\n", bold=True)
    width = max(len(row.key) for row in rows)
    for key, value, source in rows:
        shown = "-" if value in (None, "", []) else value
        origin = "" if source == "default" else f"  (from {source})"
        session.say(f"{key:<{width}}  {shown}{origin}", dim=not origin)


@command(example="melange plugins")
def plugins(session: Session) -> None:
    """List the installed plugins, their hooks, and any that failed to load."""
    try:
        found = session.client.plugins()
    except ConfigError as error:
        if error.code != "no_identity":
            raise
        from melange.testing import Sandbox

        # What is installed does not depend on the construct, so any will do.
        with tempfile.TemporaryDirectory() as folder, Sandbox(folder).open("atlas") as client:
            found = client.plugins()
    session.emit({"plugins": [plugin._asdict() for plugin in found]})
    name_width = max(len(plugin.name) for plugin in found)
    source_width = max(len(plugin.source) for plugin in found)
    for name, source, hooks, problem in found:
        about = f"✗ {problem}" if problem else ", ".join(hooks)
        line = f"{name:<{name_width}}  {source:<{source_width}}  {about}"
        session.say(line, fg="red" if problem else None)


@command(example='eval "$(melange completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(session: Session, shell: str) -> None:
    """Print the script that completes commands, constructs and threads in a shell."""
    root = click.get_current_context().find_root().command
    if completer := get_completion_class(shell):
        script = completer(root, {}, "melange", "_MELANGE_COMPLETE").source()
        session.emit({"script": script})
        session.say(script)


def _plain(value: object) -> object:
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | dict | None) else str(value)
