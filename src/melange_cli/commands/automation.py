"""`melange event`, `melange reconcile` and `melange remind`."""

from __future__ import annotations

import click

from melange import Handled
from melange.protocol import harmless_line, lateness

from ..invocation import Exit
from ..receipts import report, report_notifications
from ..session import SECONDS, Session, command, write_options
from ..wording import OVERDUE


@command(example="melange event --poll", writes=True)
@click.option("--poll", is_flag=True, help="Do the workflows' job where there are none, for ever.")
@click.option("--once", is_flag=True, help="With --poll, end after one round.")
@click.option("--interval", type=SECONDS, help="Between rounds. Default: 60.")
def event(session: Session, poll: bool, once: bool, interval: float | None) -> None:
    """Record and announce what people did on the forge.

    In a workflow, it takes one event from GITHUB_EVENT_NAME and GITHUB_EVENT_PATH. It needs no
    --yes, since it only records what people did.
    """
    if not poll and (once or interval is not None):
        raise click.UsageError("--once and --interval go with --poll.")
    seconds = 60 if interval is None else interval
    client = session.client
    for handled in (
        client.poll(once=once, interval=seconds, trouble=session.warn)
        if poll
        else [client.handle_event()]
    ):
        _tell(session, handled, polling=poll)
        if poll and not once:
            _go_on(session, handled)
        elif handled.error:
            raise handled.error
        elif not (handled.receipt or handled.events):
            session.say("Nothing to do.")


def _go_on(session: Session, handled: Handled) -> None:
    """The next round tries again whatever this one could not write."""
    session.warn_of_client()
    if error := handled.error:
        session.warn(f"{error.message} {error.hint}".strip())
    session.flush()


def _tell(session: Session, handled: Handled, *, polling: bool) -> None:
    if handled.receipt:
        session.say(f"{handled.receipt.plan.preview()}\n")
        report(session, handled.receipt)
        if handled.receipt.state == "partial" and not polling:
            session.warn("On a runner, which keeps no plan, run the workflow again instead.")
    for each in handled.events:
        session.say(f"• {each.thread.ref.short}: {each.kind}")
    report_notifications(session, handled.notifications)
    for note in handled.notes:
        session.warn(note)
    session.emit(handled.to_json())


@command(example="melange reconcile --dry-run")
@write_options
def reconcile(session: Session) -> None:
    """Resolve threads whose fix or tracking issue is done, and add missing labels."""
    plan = session.client.reconcile()
    session.run(plan)
    if not plan.changes and not session.dry_run:
        session.say("No thread waits for a pull request.")


@command(example="melange remind", writes=True)
@click.option("--dry-run", is_flag=True, help="List the overdue threads, and remind nobody.")
def remind(session: Session, dry_run: bool) -> None:
    """Send each construct a digest of its overdue threads, at most once a day."""
    client = session.client
    notes = [] if dry_run else client.remind()
    # `overdue=True` would ask the forge again.
    board = client.threads()
    overdue = [thread for thread in board if thread.overdue]
    session.emit({"overdue": [thread.id for thread in overdue]})
    for thread in overdue:
        late = lateness(thread).removeprefix("Waiting ")
        line = f'{thread.ref.short} → {thread.to} ({late}) "{thread.title}"'
        session.say(f"{OVERDUE}: {harmless_line(line)}")
    if not overdue:
        session.say("Nothing is overdue." if board.complete else "No overdue thread is known.")
    report_notifications(session, notes)
    session.vouch_for(board)
    if any(note.state in ("failed", "unknown") for note in notes):
        session.exit_code = Exit.FAILED
