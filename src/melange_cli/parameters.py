"""Arguments and options that several commands take."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import click

from melange import InvalidInput, Melange, MelangeError, Ref
from melange.protocol import IMPACTS, harmless_line

from .session import DURATION, Session
from .terminal import read_text

_Function = TypeVar("_Function", bound=Callable[..., Any])

_MOST_HANDLES = 50_000

IMPACT = click.Choice(IMPACTS, case_sensitive=False)


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[_Function], _Function]:
    def decorate(function: _Function) -> _Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def list_option(*names: str, metavar: str = "A,B", **more: Any) -> Callable[[_Function], _Function]:
    """It takes several values with commas between, and may be repeated."""

    def split(_: click.Context, __: click.Parameter, values: Sequence[str]) -> list[str]:
        parts = [part.strip().lower() for part in ",".join(values).split(",") if part.strip()]
        if values and not parts:
            # An unset variable in a script must not widen a filter to every thread.
            raise click.BadParameter("It is empty.")
        return parts

    return click.option(*names, multiple=True, callback=split, metavar=metavar, **more)


def limit_option(default: int) -> Callable[[_Function], _Function]:
    about = f"The most to list. Default: {default}."
    return click.option(
        "-n", "--limit", type=click.IntRange(1, 10**6), default=default, metavar="N", help=about
    )


def party_option(*names: str) -> Callable[[_Function], _Function]:
    about = f"Only threads {names[0].removeprefix('--')} these constructs."
    return list_option(*names, shell_complete=complete_target, help=about)


def _completing(
    offer: Callable[[Melange], Iterable[tuple[str, str]]],
) -> Callable[[click.Context, click.Parameter, str], list[Any]]:
    def complete(context: click.Context, _: click.Parameter, typed: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        try:
            # Not the session's client, which would print its warnings over the typed line.
            with Melange.open(context.ensure_object(Session).folder) as client:
                offers = list(offer(client))
        except MelangeError:
            return []
        return [
            CompletionItem(value, help=harmless_line(about))
            for value, about in offers
            if value.startswith(typed)
        ]

    return complete


complete_target = _completing(lambda m: ((name, "") for name in m.identity.targets))
complete_thread = _completing(
    lambda m: (
        (t.ref.short, t.title)
        for t in m.everything(max_age=timedelta.max, finished_within=timedelta(0))
    )
)
complete_plan = _completing(lambda m: ((e.plan.id, e.state) for e in m.pending() + m.unfinished()))
complete_written = _completing(lambda m: ((e.plan.id, e.state) for e in m.log() if e.approval))

deadline_option = click.option(
    "--deadline", metavar="DATE", help="The day by which it should be resolved, as 2027-03-01."
)
party_options = stacked(party_option("--to"), party_option("--from", "from_"))
filter_options = stacked(
    click.option("--owner", metavar="LOGIN|me|none", help="Only threads that this person has."),
    list_option("--impact", help=f"Only these: {', '.join(IMPACTS)}."),
    click.option("--older-than", type=DURATION, help="Only threads older than this, such as 90d."),
    click.option("--ids", is_flag=True, help="Print only references, one a line."),
)
message_file_option = click.option(
    "--message-file",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    help="Read the message from a UTF-8 file, or from standard input with -.",
)


def read_message(message: str | None, file: Path | None) -> str:
    if file is None:
        return message or ""
    if message is not None:
        raise click.UsageError("Give the message or --message-file, not both.")
    return read_text(file)


def handles_from(session: Session, given: Sequence[str]) -> list[str | Ref]:
    """The threads named on the line, on standard input for `-`, or else the one in focus."""
    if not given:
        return [session.client.focused()]
    handles: list[str | Ref] = [handle for handle in given if handle != "-"]
    for line in session.read_input().splitlines() if "-" in given else ():
        # A line holds references or numbers, or else one title.
        words = line.split()
        named = all(word.removeprefix("#").isdecimal() or Ref.parse(word, "any") for word in words)
        handles += words if named else [line.strip()]
        if len(handles) > _MOST_HANDLES:
            raise InvalidInput(f"Standard input is past the limit of {_MOST_HANDLES:,} references.")
    return handles
