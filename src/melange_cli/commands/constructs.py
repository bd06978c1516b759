"""`melange constructs`."""

from __future__ import annotations

import click

from melange.protocol import harmless_line

from ..api import command
from ..session import Session


@command(example='melange constructs\nmelange constructs src/export/csv.py "totals drift"')
@click.argument("words", nargs=-1, metavar="[TEXT]")
def constructs(session: Session, words: tuple[str, ...]) -> None:
    """List who there is and what each owns; with a path, package or sentence, likeliest first."""
    text = " ".join(words).strip()
    found = session.client.constructs(text)
    session.emit({"constructs": [each._asdict() for each in found]})
    for name, description, owns, operators, reason in found:
        who = f" ({', '.join(operators)})" if operators else ""
        own = ", this construct" if name == session.client.identity.name else ""
        session.say(harmless_line(f"{name}{who}{own}"), bold=bool(reason) or not text)
        for line in (description, owns and f"Owns: {', '.join(owns)}", reason and f"Why: {reason}"):
            if line:
                session.say(f"   {harmless_line(line)}")
    if not found:
        session.say("No construct is listed. `melange init` finds them.")
    elif text and not found[0].reason:
        session.note("Nothing points to any of them, so they are in order of name.")
