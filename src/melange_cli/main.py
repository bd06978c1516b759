"""The `melange` program: which commands there are, and running one. Only that one is imported."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

import click

from melange import MelangeError

from .invocation import Exit
from .session import Session, common_options
from .terminal import OutputLost

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

#: Each has a module of its own name.
_EVERY_DAY = {
    "send": "Send feedback to another construct",
    "inbox": "Triage what was sent to you",
    "threads": "See every thread on one dashboard",
}
#: The other commands as the help lists them, and under each heading by their module.
_FAMILIES = {
    "Answer": {"actions": "accept decline comment resolve duplicate assign", "inbox": "snooze"},
    "Follow up": {"actions": "block unblock amend withdraw verify reopen"},
    "Read": {"brief": "brief", "focus": "show", "insight": "search similar constructs blockers"},
    "Track": {"follow": "wait watch", "report": "report export"},
    "Focus": {"focus": "open close", "say": "say"},
    "Plans": {"plans": "propose pending approve reject resume undo log"},
    "Automate": {"automation": "event reconcile remind"},
    "Set up": {"demo": "demo", "init": "init", "installation": "doctor config plugins completion"},
}
_BUILT_IN = {name: name for name in _EVERY_DAY} | {
    name: module
    for family in _FAMILIES.values()
    for module, names in family.items()
    for name in names.split()
}

_AGENTS_MARKS = ("CODEX_SANDBOX", "CODEX_THREAD_ID", "COPILOT_CLI", "GEMINI_CLI")
#: What people type for a command that goes by another name.
_MEANT = {
    "forward": "amend REF --to NAME",
    "ask": "send NAME --intent ask",
    "help": "--help",
    "sync": "threads --sync",
    "triage": "inbox",
    **dict.fromkeys(("reply", "answer"), "comment REF -m TEXT"),
    **dict.fromkeys(("list", "ls", "status", "dashboard"), "threads"),
}


class _Menu(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*_BUILT_IN, *_from_plugins().names})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if module := _BUILT_IN.get(cmd_name):
            declared = vars(import_module(f".commands.{module}", __package__)).values()
            return next(c for c in declared if isinstance(c, click.Command) and c.name == cmd_name)
        for entry in _from_plugins().select(name=cmd_name):
            try:
                loaded: click.Command = entry.load()
            except Exception as error:
                if ctx.resilient_parsing:
                    return None
                message = f"The plugin command `{cmd_name}` could not be loaded: {error}"
                raise MelangeError(message, code="plugin") from error
            return loaded
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if not (ctx.resilient_parsing or name.startswith("-") or self.get_command(ctx, name)):
            from difflib import get_close_matches

            near = get_close_matches(name.lower(), self.list_commands(ctx), 1, cutoff=0.7)
            if meant := _MEANT.get(name) or "".join(near):
                ctx.fail(f"No such command {name!r}. Did you mean `melange {meant}`?")
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        families = {title: " ".join(each.values()).split() for title, each in _FAMILIES.items()}
        families["Plugins"] = sorted(_from_plugins().names - _BUILT_IN.keys())
        rest = [(f"{title}:", ", ".join(names)) for title, names in families.items() if names]
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_dl([*_EVERY_DAY.items(), *rest])
        click.Command.format_options(self, ctx, formatter)


def _from_plugins() -> EntryPoints:
    from importlib.metadata import entry_points

    return entry_points(group="melange.commands")


@click.group(
    cls=_Menu, params=common_options(), context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="melange-protocol", message="melange %(version)s")
def melange() -> None:
    """Structured feedback between constructs. Agents draft; people approve."""


def run(arguments: Sequence[str]) -> int:
    session = Session()
    # Claude Code's editor extension marks the person's terminal too. Its own shell has none.
    marks = _AGENTS_MARKS if sys.stderr.isatty() else (*_AGENTS_MARKS, "CLAUDECODE")
    if any(map(session.environ.get, marks)):
        from melange.permits import Permits

        # Some agents give their shell a terminal, at which they could answer.
        session.may_ask = False
        session.unasked = not Permits(session.environ).use(arguments)
    code: int = Exit.FAILED
    with suppress(OutputLost):
        code = session.dispatch(melange, arguments)
        session.flush()
    if not (error := session.output_error):
        return code
    # A reader that has gone, as with `| head`, is no news.
    if not isinstance(error, BrokenPipeError):
        session.warn(f"The output could not be written: {error.strerror}.")
    # A false failure would have a script run the command again, and so write twice.
    return code if session.writes and not session.dry_run else code or Exit.FAILED
