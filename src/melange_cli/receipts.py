"""Says what became of a plan. Each line starts with a sign, which says how it went."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from melange import Notification, NotSignedIn, Receipt, Result

from .invocation import Exit, Invocation

_DONE = {
    "accept": "Accepted",
    "decline": "Declined",
    "comment": "Commented on",
    "resolve": "Resolved",
    "block": "Blocked",
    "unblock": "Unblocked",
    "amend": "Amended",
    "withdraw": "Withdrew",
    "verify": "Verified",
    "reopen": "Reopened",
    "assign": "Assigned",
    "undo": "Put back",
}
_MOST_UNFINISHED_SHOWN = 10


def report(session: Invocation, receipt: Receipt) -> None:
    """It sets the exit code too."""
    session.emit(receipt.to_json())
    for line in receipt_lines(receipt):
        session.tell(line)
    if len(receipt.results) > 1:
        session.say(tally(receipt))
    drafts = (result.change.draft for result in receipt.results)
    for key in {draft.key for draft in drafts if draft and draft.announced and draft.key}:
        session.say(f"To see who has answered: melange threads --key {shlex.quote(key)}")
    if receipt.error:
        session.complain(receipt.error)
    if receipt.state == "partial":
        session.warn(f"The plan is not finished. To go on: melange resume {receipt.plan.id}")
    elif receipt.state == "pending":
        session.warn(f"Its text is kept. To try again: melange approve {receipt.plan.id}")
    session.exit_code = _exit_code(receipt)


def report_notifications(
    session: Invocation, notifications: Sequence[Notification], key: str = "notifications"
) -> None:
    session.emit({key: [each._asdict() for each in notifications]})
    for line in _notification_lines(notifications):
        session.tell(line)


def receipt_lines(receipt: Receipt) -> Iterator[str]:
    unfinished = []
    for result in receipt.results:
        name = result.ref.short if result.ref else f'"{result.change.title}"'
        if result.outcome == "applied":
            yield from _applied(result)
        elif result.outcome == "unchanged":
            yield f"• {name}: {result.reason or 'unchanged'}. Nothing was written."
        elif result.outcome == "unknown":
            unfinished.append(f"… {name}: {result.reason}")
        else:
            yield f"✗ {name} {result.outcome}: {result.reason}"
    yield from unfinished[:_MOST_UNFINISHED_SHOWN]
    yield from _notification_lines(receipt.notifications)


def tally(receipt: Receipt) -> str:
    counts = Counter(result.outcome.replace("unknown", "left") for result in receipt.results)
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.items())


def _notification_lines(notifications: Sequence[Notification]) -> Iterator[str]:
    for (state, message), count in Counter((n.state, n.message) for n in notifications).items():
        sign = {"sent": "✓", "skipped": "•"}.get(state, "⚠")
        yield f"{sign} {message}" + (f" ({count} times)" if count > 1 else "")


def _applied(result: Result) -> Iterator[str]:
    change, new = result.change, result.created
    if change.ref or not new:
        yield f"✓ {_deed(result)}" + (f" ({result.reason})" if result.reason else "")
    if change.move and change.move.tracks and result.thread and result.thread.tracked_in:
        yield f"✓ Tracked in {result.thread.tracked_in}"
    if new:
        whose = f" for {new.to}" if change.draft and change.draft.announced else ""
        yield f"✓ Created{whose}: {new.url}"
    if (thread := new or result.thread) and thread.blocked and change.action in ("send", "block"):
        yield f"✓ Marked as BLOCKED - waiting on {thread.to}"


def _deed(result: Result) -> str:
    change, move = result.change, result.change.move
    if not result.ref:
        deed = "Done"
    elif move and move.of:
        deed = f"Closed {result.ref.short} as a duplicate of {move.of.short}"
    elif any(step.kind == "merge" for step in change.steps):
        deed = f"Merged {result.ref.short}"
    else:
        deed = f"{_DONE.get(change.action, 'Updated')} {result.ref.short}"
        deed += f" to {move.owner}" if move and move.owner else ""
    return f"{deed}: {change.title}" if change.title else deed


def _exit_code(receipt: Receipt) -> Exit:
    if isinstance(receipt.error, NotSignedIn):
        return Exit.NOT_SIGNED_IN
    if receipt.ok and receipt.state != "partial":
        return Exit.DONE
    none_went = all(result.outcome in ("skipped", "refused") for result in receipt.results)
    return Exit.FAILED if none_went else Exit.PARTIAL
