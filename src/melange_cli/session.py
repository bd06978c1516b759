"""What a command is given: its invocation, and the means to write and to run other commands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from melange import InvalidInput, MelangeError, NotApproved

from .exits import Exit, exit_for
from .invocation import Invocation

if TYPE_CHECKING:
    from melange import Plan, Receipt


class Session(Invocation):
    """`api.Session`, which says what each part does, and what only built-in commands need."""

    def run(self, plan: Plan) -> Receipt | None:
        from .writing.running import run

        self.writes = True
        return run(self, plan)

    def report(self, receipt: Receipt) -> None:
        """Say what became of a plan that was applied some other way, and set the exit code."""
        from .writing.reporting import report

        report(self, receipt)

    def invoke(self, *arguments: str) -> int:
        """Run another command as this construct, as if it were typed, and give its exit code."""
        other = Session(self.folder, self.environ)
        other.json, other.yes, other.dry_run = self.json, self.yes, self.dry_run
        other._may_ask = self._may_ask
        code = other.dispatch(click.get_current_context().find_root().command, arguments)
        self.writes |= other.writes
        self.emit(other.emitted)
        return code

    def dispatch(self, program: click.Command, arguments: Sequence[str]) -> int:
        """Run a command line, and turn its end into an exit code."""
        try:
            code = program.main(arguments, "melange", standalone_mode=False, obj=self)
        except MelangeError as error:
            self.complain(error)
            self.blame_any_sandbox()
            return exit_for(error)
        except click.Abort:
            self.complain(NotApproved("Cancelled."))
            return Exit.FAILED
        except click.ClickException as error:
            # Parsing may have failed before it reached `--json`.
            self.json = self.json or "--json" in arguments
            if self.json:
                self.complain(InvalidInput(error.format_message(), "See --help.", code="usage"))
            else:
                error.show()
            return error.exit_code
        finally:
            self.close()
        return code if isinstance(code, int) else self.exit_code
