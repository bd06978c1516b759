"""`melange doctor`."""

from __future__ import annotations

from textwrap import indent

from melange import Melange

from ..api import command
from ..invocation import Exit
from ..session import Session

_MARKS = {"ok": ("✓", "green"), "warning": ("⚠", "yellow"), "error": ("✗", "red")}


@command(example="melange doctor")
def doctor(session: Session) -> None:
    """Check the set-up, and say how to fix what is wrong."""
    findings = Melange.doctor(session.folder, environ=session.environ)
    for level, message, fix in findings:
        mark, colour = ("?", None) if message.startswith("Cannot tell") else _MARKS[level]
        session.say(mark + indent(message, "  ")[1:], fg=colour)
        if fix:
            session.say(indent(fix, "  "))
    levels = [finding.level for finding in findings]
    session.emit({"ok": "error" not in levels, "findings": [each._asdict() for each in findings]})
    session.say(f"\nErrors: {levels.count('error')}    Warnings: {levels.count('warning')}")
    if "error" in levels:
        session.exit_code = Exit.FAILED
