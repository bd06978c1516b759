"""A thread that is not sent yet, and the issue that it becomes."""

from __future__ import annotations

import re
from datetime import date
from typing import Any

from attrs import field, frozen

from .body import TEXT_FIELDS, write_body
from .labels import BLOCKED, MELANGE, Impact, Intent
from .markdown import normalise

_TITLE_LENGTH = 80
_PREFIXES = re.compile(r"(?:\[melange\]\s*(?:(?:request|ask|report):\s*)?)?", re.IGNORECASE)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _name(text: str) -> str:
    return text.strip().lower()


@frozen(kw_only=True)
class Draft:
    """A thread that is not sent yet."""

    #: The receiving construct, or `human`.
    to: str = field(converter=_name)
    #: One line, without the `[Melange]` prefix.
    title: str = field(converter=_one_line)
    #: How much it matters. It cannot be sent without one.
    impact: Impact | None
    #: Whether it wants a change, asks a question or reports something.
    intent: Intent = "request"
    #: What the sender is experiencing.
    experience: str = field(default="", converter=normalise)
    #: What shows it.
    evidence: str = field(default="", converter=normalise)
    #: What would help.
    request: str = field(default="", converter=normalise)
    #: Why the sender chose this impact.
    reasoning: str = field(default="", converter=normalise)
    #: Whether the sender is waiting on it.
    block: bool = False
    #: Whether it continues a resolved thread.
    follow_up: bool = False
    #: The sender's own name for the matter, by which a repeat is known from any machine.
    key: str | None = None
    #: The day by which it should be resolved.
    deadline: date | None = None
    #: Whether it is part of an announcement, which reaches each receiver only once, ever.
    announced: bool = False

    @classmethod
    def from_message(
        cls, message: str, *, title: str = "", experience: str = "", **fields: Any
    ) -> Draft:
        """The message is the experience and gives the title, unless those are given."""
        message, experience = message.strip(), experience.strip()
        title = title.strip() or title_from(message or experience)
        # A message that says more than the title is kept, even beside an experience.
        said = "" if experience and message == title else message
        return cls(title=title, experience=f"{said}\n\n{experience}", **fields)

    @property
    def texts(self) -> dict[str, str]:
        """The four text fields, by name."""
        return {name: getattr(self, name) for name in TEXT_FIELDS}

    def issue_title(self) -> str:
        """The issue's title, with its prefix."""
        kind = "Follow-up" if self.follow_up else self.intent.capitalize()
        return f"[Melange] {kind}: {self.title}"

    def issue_body(self, operator: str, construct: str) -> str:
        """The issue's body, as that sender would file it."""
        routing = {"to": self.to, "from": f"{operator}@{construct}", "intent": self.intent}
        return write_body({**routing, "impact": self.impact or "", **self.texts})

    def issue_labels(self, construct: str) -> tuple[str, ...]:
        """The labels that the issue is created with."""
        return (
            MELANGE,
            "status:open",
            f"to:{self.to}",
            f"from:{construct}",
            *([f"impact:{self.impact}"] if self.impact else []),
            f"intent:{self.intent}",
            *([BLOCKED] if self.block else []),
        )


def title_from(message: str) -> str:
    """A message's first line, cut at a word to 80 characters."""
    line = _one_line(normalise(message).partition("\n")[0])
    if len(line) <= _TITLE_LENGTH:
        return line
    return line[: _TITLE_LENGTH + 1].rpartition(" ")[0] or line[:_TITLE_LENGTH]


def read_title(issue_title: str) -> str:
    """A thread's own title: without `[Melange] ` and the intent."""
    title = issue_title.strip()
    return _PREFIXES.sub("", title, count=1) or title
