"""The `melange` program: finds the command, runs it, and turns its end into an exit code."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import click

from melange import InvalidInput, MelangeError, NotApproved
from melange.permits import Permits

from .declaring import common_options
from .exits import Exit, exit_for
from .gate import is_agents_shell
from .menu import Menu
from .session import Session
from .streams import output_error
from .terminal import OutputLost

_IN_SANDBOX = (
    "This ran in Codex's sandbox, which has no network and cannot write Melange's folders. "
    "Ask to run it outside. After `melange init --agents codex`, reading and proposing run "
    "there unasked, if the command is alone on its line."
)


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
        code = dispatch(session, arguments)
        session.flush()
    if not (error := output_error()):
        return code
    # A reader that has gone, as with `| head`, is no news.
    if not isinstance(error, BrokenPipeError):
        session.warn(f"The output could not be written: {error.strerror}.")
    # A false failure would have a script run the command again, and so write twice.
    return code if session.writes and not session.dry_run else code or Exit.FAILED


def dispatch(session: Session, arguments: Sequence[str]) -> int:
    try:
        code = melange.main(arguments, "melange", standalone_mode=False, obj=session)
    except MelangeError as error:
        session.complain(error)
        if session.environ.get("CODEX_SANDBOX_NETWORK_DISABLED"):
            session.warn(_IN_SANDBOX)
        return exit_for(error)
    except click.Abort:
        session.complain(NotApproved("Cancelled."))
        return Exit.FAILED
    except click.ClickException as error:
        # Parsing may have failed before it reached `--json`.
        session.json = session.json or "--json" in arguments
        if session.json:
            session.complain(InvalidInput(error.format_message(), "See --help.", code="usage"))
        else:
            error.show()
        return error.exit_code
    finally:
        session.close()
    return code if isinstance(code, int) else session.exit_code
