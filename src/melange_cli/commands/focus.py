"""The commands on the thread in hand: `show`, `open` and `close`."""

from __future__ import annotations

import click

from .. import wording
from ..parameters import complete_thread
from ..session import Session, command
from ..views.card import card


@command(example="melange show atlas#42")
@click.argument("words", nargs=-1, metavar="[REF]", shell_complete=complete_thread)
def show(session: Session, words: tuple[str, ...]) -> None:
    """Show a thread and its conversation."""
    listing = session.client.show(" ".join(words) or session.client.focused())
    session.vouch_for(listing)
    data = listing.to_json()
    session.emit({"thread": data.pop("threads")[0], **data})
    session.draw(card(listing[0]))


@command("open", example="melange open export stops early", writes=True)
@click.argument("words", nargs=-1, required=True, metavar="HANDLE", shell_complete=complete_thread)
def open_(session: Session, words: tuple[str, ...]) -> None:
    """Focus on a thread, so that other commands need no reference."""
    thread = session.client.focus(" ".join(words))
    session.emit({"focus": thread.id, "title": thread.title})
    session.say(wording.entered(thread))
    for warning in thread.warnings:
        session.warn(warning)


@command(example="melange close", writes=True)
def close(session: Session) -> None:
    """Leave the thread in focus. The issue itself is not touched."""
    if click.get_current_context().args:
        raise click.UsageError(
            "`close` only leaves the thread in focus, and takes no reference. "
            "To end a thread, use `melange resolve`, `decline` or `withdraw`."
        )
    left = session.client.unfocus()
    session.emit({"focus": None, "left": left and str(left)})
    session.say(wording.left(left))


# So that a reference gets the cure above, and not click's bare refusal.
close.allow_extra_args = True
