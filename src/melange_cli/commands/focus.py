"""`melange open` and `melange close`."""

from __future__ import annotations

import click

from melange.protocol import harmless_line

from ..api import command
from ..parameters import complete_thread
from ..session import Session


@command("open", example="melange open export stops early", writes=True)
@click.argument("words", nargs=-1, required=True, metavar="HANDLE", shell_complete=complete_thread)
def open_(session: Session, words: tuple[str, ...]) -> None:
    """Focus on a thread, so that other commands need no reference."""
    thread = session.client.focus(" ".join(words))
    session.emit({"focus": thread.id, "title": thread.title})
    session.say(f"You're in {thread.ref.short}: {harmless_line(thread.title)}")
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
    if left:
        session.say(f"Left {left.short}. The issue itself stays open, if it was.")
    else:
        session.say("Nothing is open.")


# So that a reference gets the cure above, and not click's bare refusal.
close.allow_extra_args = True
