"""`melange blockers`, `search`, `similar` and `constructs`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import click
from click import style

from melange import Listing, Thread
from melange.insight import Blockers, Match
from melange.protocol import IMPACT_EMOJI, harmless_line, ring_warning, short_age

from .. import wording
from ..parameters import limit_option, message_file_option, read_message
from ..session import Session, command
from ..views.cells import cut, plain, window

_WIDEST = 130
_WORTH_MENTIONING = timedelta(minutes=5)
_JUST_NOW = timedelta(seconds=5)
_MOST_RINGS = 10

_sync_option = click.option("--sync", is_flag=True, help="First ask the forge what has changed.")


@command(example="melange blockers --mermaid")
@click.option("--mermaid", is_flag=True, help="Print the graph as a Mermaid flowchart.")
@_sync_option
def blockers(session: Session, mermaid: bool, sync: bool) -> None:
    """Show who waits on whom, for how long, and whose turn it is."""
    found = session.client.blockers(sync=sync)
    session.emit(found.to_json() if session.json else {})
    if mermaid:
        session.emit({"mermaid": found.mermaid()})
        session.say(found.mermaid())
    elif found:
        session.draw(_waits(found))
    else:
        session.say(wording.EMPTY["blockers"] if found.complete else "No blocked thread is known.")
    _date(session, found)


@command(example="melange search export '\"row 500\"'")
@click.argument("words", nargs=-1, required=True)
@limit_option(20)
@_sync_option
def search(session: Session, words: tuple[str, ...], limit: int, sync: bool) -> None:
    """Find the threads whose title, body and replies hold all the words."""
    found = session.client.search(" ".join(words), limit=limit, sync=sync)
    session.emit(found.to_json())
    for match in found.matches:
        session.draw(_match(match))
    if not found:
        session.say(f"No thread holds: {harmless_line(' '.join(words))}")
    elif more := found.total - len(found):
        session.say(f"… and {more:,} more; --limit {found.total} shows them.", dim=True)
    _date(session, found)


@command(example='melange similar "Export stops at row 500"')
@click.argument("words", nargs=-1, metavar="[TEXT|REF]")
@limit_option(5)
@message_file_option
@_sync_option
def similar(
    session: Session, words: tuple[str, ...], limit: int, message_file: Path | None, sync: bool
) -> None:
    """Find the threads that are most like a text, or like another thread."""
    text = read_message(" ".join(words) or None, message_file)
    found = session.client.similar(text, limit=limit, sync=sync)
    session.emit(found.to_json())
    for thread, score in zip(found, found.scores, strict=True):
        session.draw(_thread(thread, f"{score:.0%} alike"))
    if not found:
        session.say("No thread is like it.")
    _date(session, found)


def _date(session: Session, found: Listing[Any]) -> None:
    session.vouch_for(found)
    # To find nothing is the answer that a little age most often makes wrong.
    if not found.stale and found.age and found.age > (_WORTH_MENTIONING if found else _JUST_NOW):
        age = short_age(found.age) if found.age.total_seconds() >= 60 else f"{found.age.seconds}s"
        session.note(f"As of {age} ago; --sync asks the forge.", dim=True)


def _waits(found: Blockers) -> Iterator[str]:
    pairs: dict[str, list[str]] = {}
    for wait in found.waits:
        lines = pairs.setdefault(f"⏳ {wording.who_waits(wait)}", [])
        facts = f"Waiting {short_age(wait.duration)} • {wait.turn}'s turn"
        lines += [f"   {_headline(wait.thread, 3)}", style(f"      {plain(facts)}", dim=True)]
    for index, (heading, lines) in enumerate(pairs.items()):
        yield from [""] if index else []
        yield from (style(plain(heading), bold=True), *lines)
    if found.cycles:
        yield ""
    for ring in found.cycles[:_MOST_RINGS]:
        yield style(plain(f"⚠ {ring_warning(ring)}"), fg="yellow")
    if more := found.cycles[_MOST_RINGS:]:
        yield f"… and {len(more):,} more rings; --json lists them."


def _match(match: Match) -> Iterator[str]:
    excerpt = cut(match.excerpt, window(_WIDEST) - len("   │ "))
    quote = "" if match.place == "title" else "".join(_highlighted(excerpt, match.spans))
    return _thread(match.thread, short_age(match.thread.age), quote)


def _thread(thread: Thread, fact: str, quote: str = "") -> Iterator[str]:
    yield _headline(thread, 0)
    state = f"duplicate of {thread.original.short}" if thread.original else thread.status
    facts = f"{wording.route(thread)} • {state}"
    yield style(f"   {plain(facts)} • {fact}", dim=True)
    if quote:
        yield f"   │ {quote}"
    for warning in thread.warnings:
        yield style(f"   ⚠ {plain(warning)}", fg="yellow")


def _highlighted(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[str]:
    done = 0
    for start, end in spans:
        yield text[done:start] + style(text[max(done, start) : end], bold=True, fg="cyan")
        done = max(done, end)
    yield text[done:]


def _headline(thread: Thread, indent: int) -> str:
    line = plain(f'{IMPACT_EMOJI[thread.impact]} {thread.ref.short} "{thread.title}')
    return cut(line, window(_WIDEST) - indent, '"')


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
