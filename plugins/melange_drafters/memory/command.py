"""`melange remember` and `melange memory`."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import click

from melange_cli.api import Session, command, group

from . import open_memory
from .store import Entry, Memory


@command(example='melange remember "Exports are frozen until March."', writes=True)
@click.argument("text", nargs=-1, required=True)
def remember(session: Session, text: tuple[str, ...]) -> None:
    """Keep a note for this construct's triage cards and drafts."""
    _show(session, [_memory(session).remember(" ".join(text))], "✓ Remembered ")


@group(example="melange memory search export", invoke_without_command=True)
def memory(session: Session) -> None:
    """List, search, pin and forget this construct's notes and decisions."""
    context = click.get_current_context()
    if not context.invoked_subcommand:
        context.invoke(list_)


@command("list", example="melange memory list --archived")
@click.option("--archived", is_flag=True, help="List the decisions that have faded instead.")
def list_(session: Session, archived: bool) -> None:
    """List what is remembered, newest first."""
    entries, faded = (_memory(session).entries(archived=each) for each in (archived, True))
    _show(session, entries)
    if faded and not archived:
        session.note(f"{len(faded)} archived; `melange memory list --archived` shows them.")
    elif not entries:
        session.note(f"Nothing is {'archived' if archived else 'remembered yet'}.")


@command(example="melange memory search export")
@click.argument("words", nargs=-1, required=True)
def search(session: Session, words: tuple[str, ...]) -> None:
    """Find the entries that hold every word, archived ones too."""
    _show(session, entries := _memory(session).search(" ".join(words)))
    if not entries:
        session.note("Nothing fits.")


@command(example="melange memory pin 3", writes=True)
@click.argument("number", type=int)
def pin(session: Session, number: int) -> None:
    """Keep an entry from fading, and give it to every draft."""
    _show(session, [_memory(session).pin(number)], "✓ Pinned ")


@command(example="melange memory unpin 3", writes=True)
@click.argument("number", type=int)
def unpin(session: Session, number: int) -> None:
    """Take the pin off an entry."""
    _show(session, [_memory(session).pin(number, pinned=False)], "✓ Unpinned ")


@command(example="melange memory forget 3 4", writes=True)
@click.argument("numbers", type=int, nargs=-1, required=True)
def forget(session: Session, numbers: tuple[int, ...]) -> None:
    """Delete entries for good."""
    _show(session, _memory(session).forget(*numbers), "✓ Forgot ")


for _member in (list_, search, pin, unpin, forget):
    memory.add_command(_member)


def _memory(session: Session) -> Memory:
    return open_memory(session.client.context("memory"))


def _show(session: Session, entries: Sequence[Entry], lead: str = "") -> None:
    session.emit({"entries": [_to_json(entry) for entry in entries]})
    for entry in entries:
        mark = " [pinned]" if entry.pinned else " [archived]" if entry.archived else ""
        number = f"{lead}{entry.id}" if lead else f"{entry.id:>4}"
        session.say(f"{number}{mark}: {entry.line}")


def _to_json(entry: Entry) -> dict[str, object]:
    return attrs.asdict(entry) | {
        "created_at": f"{entry.created_at:%Y-%m-%dT%H:%M:%SZ}",
        "weight": round(entry.weight, 2),
        "stated": entry.stated,
        "archived": entry.archived,
    }
