"""`melange threads`."""

from __future__ import annotations

import sys
from typing import Any, get_args

import click

from melange import MelangeError, Thread
from melange.protocol import Stage

from ..api import command
from ..parameters import filter_options, party_options, some_of
from ..session import Session
from ..views.dashboard import Dashboard
from ..views.progress import progress_lines

_KEYS = "[T]riage  [B]locked  [R]esolved  [1-9] select  [O]pen  [Q]uit"


@command(example="melange threads --mine")
@click.option("--mine", is_flag=True, help="Only threads from or to this construct.")
@click.option("--blocked", is_flag=True, help="Only those it sent and is waiting on.")
@click.option("--resolved", is_flag=True, help="Only those finished in the last 30 days.")
@click.option("--all", "everything", is_flag=True, help="Do not cut long sections.")
@click.option("--sync", is_flag=True, help="List everything anew, whatever is cached.")
@click.option("--key", help="Show how far each receiver has come with this key.")
@click.option(
    "--progress",
    multiple=True,
    callback=some_of,
    metavar="A,B",
    help=f"Only these: {', '.join(get_args(Stage))}.",
)
@click.option("--overdue", is_flag=True, help="Only those that are overdue.")
@party_options
@filter_options
def threads(session: Session, everything: bool, ids: bool, **filters: Any) -> None:
    """Show the organisation's threads on one dashboard."""
    if session.json or ids:
        board = session.client.threads(**filters)
        session.vouch_for(board)
        session.emit(board.to_json() if session.json else {})
        for thread in board if ids else ():
            session.say(thread.id)
        return
    # Behind a pipe, the keys belong to the pager.
    keys = session.interactive and sys.stdout.isatty()
    numbered = _draw(session, filters, everything=everything, keys=keys)
    if keys and numbered:
        _follow_keys(session, numbered, filters | {"sync": False}, everything=everything)


def _draw(
    session: Session, filters: dict[str, Any], *, everything: bool, keys: bool
) -> list[Thread]:
    board = session.client.threads(**filters)
    session.vouch_for(board)
    if not board:
        narrowed = any(filters[name] for name in ("to", "from_", "owner", "overdue", "progress"))
        none = "No threads with that key" if filters["key"] else "No active Melange threads"
        none = "No matching threads" if narrowed else none
        session.say(none + ("" if board.complete else " are known."))
        return []
    if filters["key"]:
        session.draw(progress_lines(board))
        return []
    days = 30 if filters["resolved"] else 7
    dashboard = Dashboard(
        board, session.client.identity.name, days, everything=everything, keys=keys
    )
    session.draw(dashboard.lines)
    return dashboard.numbered


def _follow_keys(
    session: Session, numbered: list[Thread], filters: dict[str, Any], *, everything: bool
) -> None:
    selected = None
    while (key := _key(session)) != "q":
        try:
            if key == "t":
                session.invoke("inbox")
                numbered = _draw(session, filters, everything=everything, keys=True)
            elif key == "r":
                only = filters | {"resolved": True, "blocked": False}
                numbered = _draw(session, only, everything=everything, keys=True) or numbered
            elif key == "b":
                _blocked_in_detail(session)
            elif key == "o" and selected:
                _open_in_browser(session, selected)
            elif key == "o":
                session.note("Select a thread first, with its number.")
            elif int(key) <= len(numbered):
                selected = numbered[int(key) - 1]
                session.invoke("show", selected.id)
        except MelangeError as error:
            session.complain(error)


def _key(session: Session) -> str:
    session.note(_KEYS, dim=True)
    try:
        while (key := click.getchar()[:1].lower() or "q") not in tuple("tbroq123456789"):
            pass
    except (KeyboardInterrupt, EOFError):
        return "q"
    return key


def _blocked_in_detail(session: Session) -> None:
    blocked = session.client.threads(blocked=True)
    if not blocked:
        session.say("Nothing is blocked.")
    for thread in blocked:
        session.invoke("show", thread.id)


def _open_in_browser(session: Session, thread: Thread) -> None:
    session.say(thread.url)
    # The cache lies in the project, so its addresses must not name a file or a program.
    if thread.url.startswith(("https://", "http://")):
        import webbrowser

        webbrowser.open(thread.url)
