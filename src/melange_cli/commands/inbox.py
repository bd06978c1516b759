"""`melange inbox`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import click

from ..api import DURATION, command
from ..parameters import (
    comma_separated,
    complete_target,
    complete_thread,
    filter_options,
    handles_from,
)
from ..session import Session

if TYPE_CHECKING:
    from melange import Inbox


@command(example='melange inbox --all --older-than 90d --ids | melange decline - -m "Too old."')
@click.option("--all", is_flag=True, help="Include nice-to-have threads.")
@click.option("--accepted", is_flag=True, help="List what you accepted and have not resolved.")
@click.option("--snoozed", is_flag=True, help="List what you have snoozed.")
@click.option(
    "--from",
    "--construct",
    "from_",
    multiple=True,
    callback=comma_separated,
    metavar="A,B",
    shell_complete=complete_target,
    help="Only threads from these constructs.",
)
@filter_options
@click.option("--drafter", metavar="NAME", help="Word replies in triage with this drafter.")
def inbox(session: Session, ids: bool, drafter: str | None, **filters: Any) -> None:
    """List whatever is this construct's turn. At a terminal, go on to triage it."""
    found = session.client.inbox(**filters)
    session.vouch_for(found)
    session.warn_of_unfinished()
    if session.json:
        session.emit(found.to_json())
    elif ids:
        for thread in found:
            session.say(thread.id)
    else:
        _list(session, found, **filters)
        waiting = (*found, *found.replies, *found.outcomes)
        only_lists = found.stale or filters["accepted"] or filters["snoozed"]
        if waiting and session.interactive and not only_lists:
            from ..triage.loop import triage

            triage(session, waiting, drafter)


@command(example="melange snooze atlas#42 --for 3d", writes=True)
@click.argument("refs", nargs=-1, metavar="[REF]...", shell_complete=complete_thread)
@click.option("--for", "duration", type=DURATION, help="Bring them back after this long.")
@click.option("--cancel", is_flag=True, help="Bring them back now.")
def snooze(session: Session, refs: Sequence[str], duration: timedelta | None, cancel: bool) -> None:
    """Hide threads from your inbox until the other side acts. The forge is not told."""
    if cancel and duration is not None:
        raise click.UsageError("Give --for or --cancel, not both.")
    handles = handles_from(session, refs)
    if cancel:
        back = session.client.unsnooze(handles)
        session.emit({"cancelled": list(map(str, back))})
        lines = [f"✓ {ref.short} is back in your inbox." for ref in back]
    else:
        from ..views.inbox import until_when

        snoozes = session.client.snooze(handles, duration)
        session.emit({"snoozed": [each.to_json() for each in snoozes]})
        lines = [f"💤 Snoozed {each.ref.short} {until_when(each)}." for each in snoozes]
    session.say("\n".join(lines) or "Nothing was snoozed.")


def _list(session: Session, found: Inbox, **filters: Any) -> None:
    from ..views.inbox import inbox_lines

    if found or found.replies or found.outcomes or found.work:
        session.draw(inbox_lines(found, _title(session.client.identity.name, **filters)))
    else:
        session.say(_why_empty(found, **filters))
    if lines := [] if filters["snoozed"] else list(_what_else(found)):
        session.say("\n".join(("", *lines)), dim=True)


def _title(name: str, from_: Sequence[str], accepted: bool, snoozed: bool, **_: Any) -> str:
    kind = "💤 Snoozed by" if snoozed else "✅ Accepted by" if accepted else "📥 Inbox for"
    return f"{kind} {name}" + (f" (from: {', '.join(from_)})" if from_ else "")


def _why_empty(found: Inbox, from_: Sequence[str], **filters: Any) -> str:
    if not found.complete:
        return "Nothing is known to be waiting, but the forge could not confirm that."
    reasons = (
        (from_, f"No Issues from {', '.join(from_)}"),
        (
            filters["impact"] or filters["owner"] or filters["older_than"] is not None,
            "No Issues match.",
        ),
        (filters["snoozed"], "Nothing is snoozed."),
        (filters["accepted"], "Nothing is accepted and unresolved."),
        (found.pending, "No Issues to triage."),
    )
    zero = "✨ Inbox zero! No pending Melange Issues."
    return next((reason for holds, reason in reasons if holds), zero)


def _what_else(found: Inbox) -> Iterator[str]:
    from ..views.inbox import counted

    if found.pending:
        yield f"{counted(found.pending, 'plan')} waiting for approval: melange pending"
    if found.hidden:
        yield f"{counted(found.hidden, 'nice-to-have issue')} hidden; --all shows them."
    if found.snoozed:
        yield f"{found.snoozed} snoozed; --snoozed shows them."
