"""`melange propose`: any write, as far as its pending plan and no further."""

from __future__ import annotations

from copy import copy
from pathlib import Path

import click

from ..api import group
from ..declaring import session_option
from ..menu import ACTIONS
from ..session import Session
from . import actions
from .plans import undo
from .send import send


def _options() -> list[click.Parameter]:
    return [
        session_option("--by", "proposer", metavar="NAME", help="Who proposes it."),
        session_option("--ping", is_flag=True, help="Tell the operator that a plan is waiting."),
        session_option(
            "--export",
            "export_to",
            type=click.Path(dir_okay=False, path_type=Path),
            help="Write it to this file instead, for `approve --file` on another machine.",
        ),
        click.Option(["-y", "--yes"], is_flag=True, hidden=True, expose_value=False, callback=_no),
    ]


def _no(_: click.Context, __: click.Parameter, given: bool) -> None:
    if given:
        raise click.UsageError("`propose` takes no --yes: a person approves what is proposed.")


@group(example='melange propose accept atlas#42 -m "This week." --ping', params=_options())
def propose(session: Session) -> None:
    """Store a write as a pending plan, for a person to approve. It never writes."""
    session.proposer = session.proposer or "agent"
    session.yes = False
    session.never_ask()


for _write in (send, undo, *(getattr(actions, name) for name in ACTIONS)):
    _proposal = copy(_write)
    _proposal.params = [p for p in _write.params if p.name != "yes"] + _options()
    propose.add_command(_proposal)
