"""The `melange` program: finds the command, runs it, and turns its end into an exit code."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import click

from melange.permits import Permits

from .declaring import common_options
from .exits import Exit
from .gate import is_agents_shell
from .menu import Menu
from .session import Session
from .streams import output_error
from .terminal import OutputLost


@click.group(
    cls=Menu, params=common_options(), context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="melange-protocol", message="melange %(version)s")
def melange() -> None:
    """Structured feedback between constructs. Agents draft; people approve."""


def run(arguments: Sequence[str]) -> int:
    session = Session()
    if is_agents_shell(session.environ):
        # Some give their shell a terminal, at which the agent could answer.
        session.never_ask()
        session.unasked = not Permits(session.environ).use(arguments)
    code: int = Exit.FAILED
    with suppress(OutputLost):
        code = session.dispatch(melange, arguments)
        session.flush()
    if not (error := output_error()):
        return code
    # A reader that has gone, as with `| head`, is no news.
    if not isinstance(error, BrokenPipeError):
        session.warn(f"The output could not be written: {error.strerror}.")
    # A false failure would have a script run the command again, and so write twice.
    return code if session.writes and not session.dry_run else code or Exit.FAILED
