"""`melange inbox`."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import click

from ..parameters import complete_thread, filter_options, handles_from, party_option
from ..session import DURATION, Session, command


@command(example='melange inbox --all --older-than 90d --ids | melange decline - -m "Too old."')
@click.option("--all", is_flag=True, help="Include nice-to-have threads.")
@click.option("--accepted", is_flag=True, help="List what you accepted and have not resolved.")
@click.option("--snoozed", is_flag=True, help="List what you have snoozed.")
@party_option("--from", "--construct", "from_")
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
        from ..views.inbox import inbox_lines

        session.draw(inbox_lines(found, session.client.identity.name, filters))
        waiting = (*found, *found.replies, *found.outcomes)
        only_lists = found.stale or filters["accepted"] or filters["snoozed"]
        if waiting and session.interactive and not only_lists:
            from ..triage import Triage

            Triage(session, drafter).run(waiting)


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
