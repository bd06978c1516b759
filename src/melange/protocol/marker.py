"""The hidden last line that ties an issue or comment to the step that wrote it."""

from __future__ import annotations

import re

from attrs import evolve, frozen

from .markdown import normalise

# The action rides on the plan's id, since released clients allow no further field.
_MARKER = re.compile(
    r"<!-- melange:v1 plan=(\w+?)(?:_([a-z]+))? step=(\d{1,9}) by=([\w-]+) -->",
)

#: No marker adds more characters than this to a text.
MARKER_ROOM = 110
#: In place of an action: `melange event` wrote the comment, to record what others did.
RECORD = "record"
#: Each stands for an action whose comment ties the thread to another issue.
_TIES = {"accept": "track", "decline": "duplicate"}


@frozen
class Marker:
    plan: str
    step: int
    construct: str
    #: Which action wrote the post. Released clients and plugins' own steps name none.
    action: str | None = None
    #: Whether that action names a tracking issue or an original.
    ties: bool = False

    def __str__(self) -> str:
        suffix = _TIES[self.action] if self.action and self.ties else self.action
        plan = f"{self.plan}_{suffix}" if suffix else self.plan
        return f"<!-- melange:v1 plan={plan} step={self.step} by={self.construct} -->"

    def append_to(self, text: str) -> str:
        return f"{text}\n\n{self}"

    def is_in(self, text: str) -> bool:
        """Whether a text bears it anywhere, also as a released client wrote it for this step."""
        return str(self) in text or str(evolve(self, action=None)) in text


def bears_step(text: str, plan: str, step: int) -> bool:
    """Whether a text has that step's marker anywhere, whatever action or construct it names."""
    return bool(re.search(rf"<!-- melange:v1 plan={plan}(_[a-z]+)? step={step} ", text))


def split_marker(text: str) -> tuple[str, Marker | None]:
    """A text without its marker, and the marker. One quoted further up is only text."""
    text = normalise(text)
    rest, _, last_line = text.rpartition("\n")
    if match := _MARKER.fullmatch(last_line):
        tying = next((action for action, name in _TIES.items() if name == match[2]), None)
        marker = Marker(match[1], int(match[3]), match[4], tying or match[2], ties=bool(tying))
        return rest.rstrip(), marker
    return text, None
