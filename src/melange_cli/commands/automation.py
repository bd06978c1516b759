"""`melange event` and `melange reconcile`."""

from __future__ import annotations

from ..api import command, write_options
from ..session import Session
from ..writing.reporting import report_notifications


@command(example="melange event", writes=True)
def event(session: Session) -> None:
    """Record and announce one GitHub Actions event.

    It reads GITHUB_EVENT_NAME and GITHUB_EVENT_PATH. It needs no --yes, since it only records
    what people did.
    """
    handled = session.client.handle_event()
    if handled.receipt:
        session.say(f"{handled.receipt.plan.preview()}\n")
        session.report(handled.receipt)
        if handled.receipt.state == "partial":
            session.warn("On a runner, which keeps no plan, run the workflow again instead.")
    for each in handled.events:
        session.say(f"• {each.thread.ref.short}: {each.kind}")
    report_notifications(session, handled.notifications)
    for note in handled.notes:
        session.warn(note)
    session.emit(handled.to_json())
    if handled.error:
        raise handled.error
    if not (handled.receipt or handled.events):
        session.say("Nothing to do.")


@command(example="melange reconcile --dry-run")
@write_options
def reconcile(session: Session) -> None:
    """Resolve the threads whose pull requests have merged."""
    plan = session.client.reconcile()
    session.run(plan)
    if not plan.changes and not session.dry_run:
        session.say("No thread waits for a pull request.")
