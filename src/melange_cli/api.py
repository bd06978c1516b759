"""All that a plugin's command needs. It is named in the entry-point group `melange.commands`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import melange

from .session import DURATION, command, group, write_options

__all__ = ["DURATION", "Session", "command", "group", "write_options"]


class Session(Protocol):
    """One run of a command. Whatever it prints is text, and cannot act on the terminal."""

    #: Where to look for the construct: `-C`, or the working folder.
    folder: Path
    environ: Mapping[str, str]
    #: Whether `--json` was given. Then standard output holds only what is emitted.
    json: bool
    exit_code: int

    @property
    def client(self) -> melange.Melange:
        """Opened on first use, and closed when the command ends."""

    def run(self, plan: melange.Plan) -> melange.Receipt | None:
        """Show a plan, get it approved or leave it pending, apply it, and say what happened.

        It honours `--yes`, `--dry-run` and `--json`, and sets the exit code. It gives None if
        the plan was only shown or stored, and raises `NotApproved` if the person says no.
        """

    def say(self, text: str = "", **style: Any) -> None:
        """A result, on standard output. `style` is as for `click.style`."""

    def note(self, text: str = "", **style: Any) -> None:
        """Talk that is no result, on standard error."""

    def warn(self, text: str) -> None:
        """On standard error, once, and with `--json` too."""

    def vouch_for(self, listing: melange.Listing[Any]) -> None:
        """Warn of whatever a listing may lack."""

    def complain(self, error: melange.MelangeError) -> None:
        """Show an error, without ending the command."""

    def emit(self, data: Mapping[str, Any]) -> None:
        """Add keys to the one object that `--json` prints at the end, even after a failure."""

    def flush(self) -> None:
        """Print that object now and start another, for a command that has no end."""

    @property
    def interactive(self) -> bool:
        """Whether a person is there to be asked."""

    def ask(self, question: str, default: str | None = None) -> str:
        """One line of text. With no default, it insists on an answer."""

    def choose(self, question: str, choices: Sequence[str], default: str | None = None) -> str:
        """One of the choices, typed whole or by its start. The question should name them."""

    def confirm(self, question: str, *, default: bool = False) -> bool:
        """Yes or no."""


if TYPE_CHECKING:
    from . import session

    # Has the type checker hold the real session to this contract.
    _: type[Session] = session.Session
