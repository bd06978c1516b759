"""`melange threads`."""

from __future__ import annotations

from typing import Any, get_args

import click

from melange.protocol import Stage

from ..parameters import filter_options, list_option, party_options
from ..session import Session, command


@command(example="melange threads --mine")
@click.option("--mine", is_flag=True, help="Only threads from or to this construct.")
@click.option("--blocked", is_flag=True, help="Only those it sent and is waiting on.")
@click.option("--resolved", is_flag=True, help="Only those finished in the last 30 days.")
@click.option("--all", "everything", is_flag=True, help="Do not cut long sections.")
@click.option("--sync", is_flag=True, help="List everything anew, whatever is cached.")
@click.option("--key", help="Show how far each receiver has come with this key.")
@list_option("--progress", help=f"Only these: {', '.join(get_args(Stage))}.")
@click.option("--overdue", is_flag=True, help="Only those that are overdue.")
@party_options
@filter_options
def threads(session: Session, everything: bool, ids: bool, **filters: Any) -> None:
    """Show the organisation's threads on one dashboard."""
    if not (session.json or ids):
        from ..views.dashboard import Dashboard

        Dashboard(session, everything=everything).run(filters)
        return
    session.vouch_for(board := session.client.threads(**filters))
    if session.json:
        session.emit(board.to_json())
    elif board:
        session.say("\n".join(thread.id for thread in board))
