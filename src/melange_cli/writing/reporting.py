"""Says what became of a plan."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterable

from melange import Notification, NotSignedIn, Receipt, Result
from melange.protocol import harmless_line

from ..exits import Exit
from ..invocation import Invocation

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
    session.emit(receipt.to_json())
    unfinished = [result for result in receipt.results if result.outcome == "unknown"]
    for result in receipt.results:
        if result.outcome == "applied":
            _applied(session, result)
        elif result.outcome == "unchanged":
            session.say(f"• {_name(result)}: {result.reason or 'unchanged'}. Nothing was written.")
        elif result.outcome != "unknown":
            session.note(f"✗ {_name(result)} {result.outcome}: {_why(result)}", fg="red")
    for result in unfinished[:_MOST_UNFINISHED_SHOWN]:
        session.note(f"… {_name(result)}: {_why(result)}", fg="yellow")
    report_notifications(session, receipt.notifications)
    _sum_up(session, receipt)
    if receipt.error:
        session.complain(receipt.error)
    if receipt.state == "partial":
        session.warn(f"The plan is not finished. To go on: melange resume {receipt.plan.id}")
    elif receipt.state == "pending":
        session.warn(f"Its text is kept. To try again: melange approve {receipt.plan.id}")
    session.exit_code = _exit_code(receipt)


def _sum_up(session: Invocation, receipt: Receipt) -> None:
    if len(receipt.results) > 1:
        counts = Counter(result.outcome.replace("unknown", "left") for result in receipt.results)
        session.say(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    drafts = (result.change.draft for result in receipt.results)
    for key in {draft.key for draft in drafts if draft and draft.announced and draft.key}:
        session.say(f"To see who has answered: melange threads --key {shlex.quote(key)}")


def report_notifications(session: Invocation, notifications: Iterable[Notification]) -> None:
    for (state, message), count in Counter((n.state, n.message) for n in notifications).items():
        text = harmless_line(message) + (f" ({count} times)" if count > 1 else "")
        if state == "sent":
            session.say(f"✓ {text}", fg="green")
        elif state == "skipped":
            session.say(f"• {text}")
        else:
            session.warn(text)


def _applied(session: Invocation, result: Result) -> None:
    action, new = result.change.action, result.created
    if result.change.ref or not new:
        title = harmless_line(result.change.title)
        named = ": ".join(filter(None, (result.ref.short if result.ref else "", title)))
        merged = any(step.kind == "merge" for step in result.change.steps)
        done = "Merged" if merged else _DONE.get(action, "Updated" if result.ref else "Done:")
        move = result.change.move
        if move and move.of and result.ref:
            done, named = "Closed", f"{result.ref.short} as a duplicate of {move.of.short}: {title}"
        if move and move.owner and result.ref:
            named = f"{result.ref.short} to {move.owner}: {title}"
        how = f" ({_why(result)})" if result.reason else ""
        session.say(f"✓ {done} {named}{how}" if named else f"✓ Done{how}", fg="green")
        if move and move.tracks and result.thread and result.thread.tracked_in:
            session.say(f"✓ Tracked in {result.thread.tracked_in}", fg="green")
    if new:
        whose = f" for {new.to}" if result.change.draft and result.change.draft.announced else ""
        session.say(f"✓ Created{whose}: {new.url}", fg="green")
    if (thread := new or result.thread) and thread.blocked and action in ("send", "block"):
        session.say(f"✓ Marked as BLOCKED - waiting on {thread.to}", fg="green")


def _name(result: Result) -> str:
    return result.ref.short if result.ref else f'"{harmless_line(result.change.title)}"'


def _why(result: Result) -> str:
    return harmless_line(result.reason)


def _exit_code(receipt: Receipt) -> Exit:
    if isinstance(receipt.error, NotSignedIn):
        return Exit.NOT_SIGNED_IN
    if receipt.ok and receipt.state != "partial":
        return Exit.DONE
    none_went = all(result.outcome in ("skipped", "refused") for result in receipt.results)
    return Exit.FAILED if none_went else Exit.PARTIAL
