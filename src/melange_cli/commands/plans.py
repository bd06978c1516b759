"""The commands on stored plans, from `propose` to `undo` and `log`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

import click

from melange import Entry, MelangeError, NotApproved, Refused
from melange.protocol import harmless_line

from ..approving import without, write
from ..invocation import Exit, exit_for
from ..parameters import complete_plan, complete_written, limit_option
from ..receipts import report_notifications
from ..session import Session, command, group, session_option, write_options
from ..wording import EMPTY, gist, proposal
from . import actions
from .send import send

_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...", shell_complete=complete_plan)


@command(example="melange pending")
def pending(session: Session) -> None:
    """List the plans that wait for a person. At a terminal, go through them."""
    entries, unfinished = session.client.pending(), session.client.unfinished()
    session.emit({"plans": _json(entries), "unfinished": _json(unfinished)})
    for entry in entries:
        session.say(f"{entry.plan.id}  {harmless_line(gist(entry.plan))}  ({proposal(entry)})")
    if not entries:
        session.say(EMPTY["pending"])
    session.warn_of_unfinished()
    report_notifications(session, session.client.undelivered(), "undelivered")
    if session.interactive:
        _each(session, entries, _decide)


@command(example="melange approve 24f92cb2f6ab")
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=complete_plan)
@click.option(
    "--file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Instead of an ID, a proposal from `propose --export`.",
)
@click.option(
    "--skip", multiple=True, metavar="REF", help="Leave out this thread or receiver. Repeatable."
)
@write_options
def approve(
    session: Session, ids: tuple[str, ...], file: Path | None, skip: tuple[str, ...]
) -> None:
    """Show pending plans, and apply those that you agree to."""
    if bool(ids) == bool(file):
        raise click.UsageError("Give the ID of a pending plan, or else --file.")
    if paths := [each for each in ids if Path(each).suffix]:
        raise click.UsageError(f"{paths[0]!r} is no plan's ID. Give a proposal with --file.")
    if skip and ids[1:]:
        raise click.UsageError("--skip takes one plan at a time.")
    if file:
        session.run(without(session.client.import_proposal(file), skip))
        session.emit({"plans": [session.emitted["plan"]]})
    else:
        _each(session, _entries(session, ids), partial(_approve, skip=skip))


@command(example="melange reject 24f92cb2f6ab -m 'Ask ledger-api instead.'", writes=True)
@_ids
@click.option("-m", "--message", default="", help="Why, for the agent that proposed it.")
def reject(session: Session, ids: tuple[str, ...], message: str) -> None:
    """Drop pending plans, or give up on unfinished ones."""
    entries = _entries(session, ids)
    session.emit({"plans": _json([_reject(session, entry, message) for entry in entries])})


@command(example="melange resume")
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=complete_plan)
@write_options
def resume(session: Session, ids: tuple[str, ...]) -> None:
    """Finish interrupted plans, on the approval that they have, and deliver waiting pings."""
    entries = _entries(session, ids) or session.client.unfinished()
    _each(session, entries, _approve if session.dry_run else _resume)
    if not entries:
        session.say("No plan is unfinished.")
        notes = session.client.undelivered() if session.dry_run else session.client.deliver()
        session.emit({"plan": None})
        report_notifications(session, notes)


@command(example="melange undo 24f92cb2f6ab")
@click.argument("plan", shell_complete=complete_written)
@write_options
def undo(session: Session, plan: str) -> None:
    """Put back what a plan did, where nobody has changed that since. `log` lists the plans."""
    session.run(session.client.undo(plan))


@command(example="melange log -n 5")
@limit_option(20)
def log(session: Session, limit: int) -> None:
    """Show who proposed and approved what, newest first."""
    entries = session.client.log(limit)
    session.emit({"plans": _json(entries)})
    for entry in entries:
        time = (entry.approved_at or entry.proposed_at).astimezone()
        what = harmless_line(gist(entry.plan))
        session.say(f"{time:%Y-%m-%d %H:%M}  {entry.plan.id}  {entry.state:<8}  {what}")
        story = [f"proposed by {entry.proposed_by}"]
        if entry.approval:
            story += [f"approved by {entry.approved_by} ({entry.approval.how})"]
        outcomes = Counter(verdict.outcome for verdict in entry.verdicts.values())
        story += [f"{count} {outcome}" for outcome, count in outcomes.items()]
        story += [f"{entry.state}: {entry.reason}"] if entry.reason else []
        session.say(f"{'':18}{harmless_line(', '.join(story))}", dim=True)
    if not entries:
        session.say("No plans yet.")


def _each(
    session: Session, entries: Sequence[Entry], handle: Callable[[Session, Entry], object]
) -> None:
    """One failure stops no other plan, but Ctrl-C does. `--json` gets the threads of them all."""
    codes = set()
    gathered: dict[str, list[Any]] = {"plans": [], "threads": [], "notifications": []}
    for entry in entries:
        session.exit_code, stopped = Exit.DONE, False
        session.emit({"plan": entry.to_json(), "threads": [], "notifications": []})
        try:
            handle(session, entry)
        except MelangeError as error:
            session.complain(error)
            session.exit_code = exit_for(error)
        except click.exceptions.Exit:
            stopped = True
        codes.add(session.exit_code)
        gathered["plans"].append(session.emitted["plan"])
        gathered["threads"] += session.emitted["threads"]
        gathered["notifications"] += session.emitted["notifications"]
        if stopped:
            break
    session.emit(gathered)
    session.exit_code = Exit.PARTIAL if len(codes) > 1 else max(codes, default=Exit.DONE)


def _approve(session: Session, entry: Entry, skip: Sequence[str] = ()) -> None:
    if entry.state == "pending":
        session.note(f"\nPlan {proposal(entry)}", bold=True)
    session.run(without(entry.plan, skip))


def _resume(session: Session, entry: Entry) -> None:
    write(session, entry.plan, partial(session.client.resume, entry.plan.id))


def _decide(session: Session, entry: Entry) -> None:
    try:
        _approve(session, entry)
    except NotApproved:
        question = "Nothing was written. [K]eep it waiting / [R]eject it / [Q]uit:"
        choice = session.choose(question, ("keep", "reject", "quit"), "keep")
        if choice == "reject":
            _reject(session, entry)
        if choice == "quit":
            raise click.exceptions.Exit from None


def _reject(session: Session, entry: Entry, reason: str = "") -> Entry:
    if entry.state == "partial" and session.unasked:
        raise Refused(
            f"Plan {entry.plan.id} is approved and half written, so an agent may not drop it.",
            "Its person can `resume` it, or `reject` it at their own terminal.",
        )
    rejected = session.client.reject(entry.plan.id, reason)
    written = "What it had written stays." if entry.state == "partial" else "Nothing was written."
    session.say(f"Rejected {entry.plan.id}. {written}")
    return rejected


def _entries(session: Session, ids: Sequence[str]) -> list[Entry]:
    entries = map(session.client.entry, ids)
    return list({entry.plan.id: entry for entry in entries}.values())


def _json(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    return [entry.to_json() for entry in entries]


def _proposing_options() -> list[click.Parameter]:
    return [
        session_option("--by", "proposer", metavar="NAME", help="Who proposes it."),
        session_option("--ping", is_flag=True, help="Tell the operator that a plan is waiting."),
        session_option(
            "--export",
            "export_to",
            type=click.Path(dir_okay=False, path_type=Path),
            help="Write it to this file instead, for `approve --file` on another machine.",
        ),
        click.Option(["-y", "--yes"], is_flag=True, hidden=True, expose_value=False, callback=_no),
    ]


def _no(_: click.Context, __: click.Parameter, given: bool) -> None:
    if given:
        raise click.UsageError("`propose` takes no --yes: a person approves what is proposed.")


@group(
    example='melange propose accept atlas#42 -m "This week." --ping', params=_proposing_options()
)
def propose(session: Session) -> None:
    """Store a write as a pending plan, for a person to approve. It never writes."""
    session.proposer = session.proposer or "agent"
    session.yes = False
    session.may_ask = False


for _write in (send, undo, *(c for c in vars(actions).values() if isinstance(c, click.Command))):
    _copy = copy(_write)
    _copy.params = [p for p in _write.params if p.name != "yes"] + _proposing_options()
    propose.add_command(_copy)
