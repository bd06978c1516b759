"""Shows a plan, gets it approved or leaves it pending, and applies it."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from melange import (
    Approval,
    Change,
    InvalidInput,
    MelangeError,
    NotApproved,
    NotFound,
    Plan,
    Progress,
    Receipt,
)

from .invocation import Exit, Invocation
from .receipts import report, report_notifications
from .terminal import colour_of
from .texts import edited, empty_fields, filled, is_editable
from .wording import CANCELLED


def run(session: Invocation, plan: Plan) -> Receipt | None:
    client = session.client
    if session.export_to and plan.steps and not session.dry_run:
        _export(session, plan, session.export_to)
        return None
    shown = original = client.would_apply(plan)
    if (refused := shown.refusal) or session.dry_run:
        _show(session, shown, "preview")
        if refused:
            raise refused
        session.note("\nDry run. Nothing was written.")
        return None
    if not shown.steps or _state(session, shown) == "applied":
        # With nothing to write, there is nothing to approve.
        report(session, receipt := client.apply(plan, approve=lambda _: False))
        if session.proposer:
            # Nothing was stored, and an agent must not take it for written.
            session.emit({"plan": {**plan.to_json(), "state": "preview"}})
        return receipt
    if not (session.yes or session.interactive):
        _leave_pending(session, shown)
        return None
    while revise := _REVISIONS.get(answer := _ask(session, shown)):
        plan = revise(session, shown)
        shown = client.would_apply(plan)
    if answer == "no":
        raise NotApproved(CANCELLED)
    _reject_if_edited(session, original, shown)
    approval = Approval(shown.digest, "--yes" if session.yes else "prompt")
    return write(session, shown, partial(client.apply, plan, approve=lambda _: approval))


def without(plan: Plan, refs: Sequence[str]) -> Plan:
    if not (rest := plan.without(refs)).changes:
        hint = "Skip fewer threads. `melange reject` drops a waiting plan."
        raise InvalidInput("That leaves out the whole plan.", hint)
    return rest


def _reject_if_edited(session: Invocation, original: Plan, approved: Plan) -> None:
    if earlier := {original.id, *original.replaces} - {approved.id, *approved.replaces}:
        for name in earlier & {entry.plan.id for entry in session.client.pending()}:
            session.client.reject(name, f"Edited, and approved as plan {approved.id}.")


def write(session: Invocation, plan: Plan, writing: Callable[..., Receipt]) -> Receipt:
    """Apply or resume it. After Ctrl-C, say how far it came, and end the command."""
    try:
        with _progress_bar(session) as progress:
            receipt = writing(progress=progress)
    except KeyboardInterrupt:
        if (state := _state(session, plan)) not in ("partial", "applied"):
            raise
        session.note("\nStopped.")
        receipt = session.client.receipt(plan.id)
        if (state, receipt.state) == ("partial", "applied"):
            # All of it is written, so this only closes its entry and tells the notifiers.
            receipt = session.client.resume(plan.id)
        report(session, receipt)
        raise click.exceptions.Exit(session.exit_code) from None
    except MelangeError:
        if state := _state(session, plan):
            known = session.emitted.get("plan", {})
            session.emit({"plan": known | plan.to_json() | {"state": state}})
        raise
    report(session, receipt)
    return receipt


def _ask(session: Invocation, plan: Plan) -> str:
    """Show the plan, and give the answer: yes, no, edit, skip or fill."""
    # One may say that a policy has not looked at this plan.
    session.warn_of_client()
    session.draw([*map(preview_line, plan.preview().split("\n")), ""], err=True)
    if begun := _state(session, plan) == "partial":
        session.note("This plan was interrupted. Only what is left of it will be written.")
    if session.yes:
        return "yes"
    choices = ["yes", "no", "edit"] if is_editable(plan) and not begun else ["yes", "no"]
    keys = "/".join(("Y", "n", *choices[2:]))
    written = [change for change in plan.changes if change.steps]
    if len(written) > 1 and not begun:
        session.note("Answer s to skip some of these threads.")
        choices.append("skip")
    if "edit" in choices and (empty := empty_fields(plan)):
        session.note(f"Still empty: {', '.join(empty)}. Answer f to fill them in.")
        choices.append("fill")
    try:
        return session.choose(f"{_question(written)} [{keys}]", choices, "yes")
    except click.Abort:
        session.note()
        return "no"


def _trimmed(session: Invocation, plan: Plan) -> Plan:
    try:
        return without(plan, session.ask("Threads to leave out").replace(",", " ").split())
    except InvalidInput as error:
        session.complain(error)
        return plan


_REVISIONS = {"edit": edited, "fill": filled, "skip": _trimmed}


def _question(changes: Sequence[Change]) -> str:
    actions = {change.action for change in changes}
    if actions == {"send"}:
        return f"Create these {len(changes)} Issues?" if changes[1:] else "Create this Issue?"
    if actions & {"send", "write", "undo"} or any(c.move and c.move.track for c in changes):
        return "Apply this plan?"
    return "Post this decline?" if actions == {"decline"} else "Post this comment?"


def _proposer(session: Invocation) -> str:
    by = session.proposer or "cli"
    if drafter := session.emitted.get("draft", {}).get("drafter"):
        by += f" with the {drafter} drafter"
    return by


def _export(session: Invocation, plan: Plan, path: Path) -> None:
    _show(session, session.client.export_proposal(plan, path, by=_proposer(session)), "pending")
    command = f"melange approve --file {shlex.quote(str(path))}"
    session.say(f"\nNothing was written. To approve it, here or elsewhere: {command}")
    if session.ping:
        session.warn("Nobody was pinged: a ping names a stored plan, and this one is in a file.")


def _leave_pending(session: Invocation, plan: Plan) -> None:
    entry = session.client.propose(plan, by=_proposer(session))
    plan = entry.plan
    if entry.state == "partial":
        report(session, session.client.receipt(plan.id))
        return
    _show(session, plan, "pending")
    session.say(f"\nNothing was written. To approve it: melange approve {plan.id}")
    if session.ping:
        report_notifications(session, session.client.ping(entry))
    session.exit_code = Exit.DONE if session.proposer else Exit.WAITING_FOR_APPROVAL


def _show(session: Invocation, plan: Plan, state: str) -> None:
    threads = [change.to_json() for change in plan.changes]
    data = {**plan.to_json(), "state": state}
    session.emit({"plan": data, "threads": threads, "notifications": []})
    session.draw(map(preview_line, plan.preview().split("\n")))


def _state(session: Invocation, plan: Plan) -> str | None:
    with suppress(NotFound):
        return session.client.entry(plan.id).state
    return None


@contextmanager
def _progress_bar(session: Invocation) -> Iterator[Callable[[Progress], None]]:
    make = partial(click.progressbar, label="Applying", file=sys.stderr, show_pos=True)
    with ExitStack() as stack:
        bars: list[Any] = []

        def progress(now: Progress) -> None:
            if now.waiting > 5:
                session.warn("Waiting for the forge, which limits writes or is slow to answer.")
            if now.total > 1 and sys.stderr.isatty() and not session.json:
                if not bars:
                    bars.append(stack.enter_context(make(length=now.total)))
                bars[0].update(now.done - bars[0].pos)

        yield progress


def preview_line(line: str, part_of: str = "") -> str:
    """Styled so that the plan's own words stand out."""
    if line.startswith("  │"):
        return click.style("  │", dim=True) + line[3:]
    colour = colour_of(part_of or line.lstrip())
    if line.startswith(" "):
        return click.style(line, fg=colour or "cyan")
    return click.style(line, fg=colour, bold=True) if line else ""
