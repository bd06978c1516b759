"""The hidden last line that ties an issue or comment to the step that wrote it."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date
from urllib.parse import quote, unquote

from attrs import field, frozen

from .markdown import Fences, normalise
from .refs import LOGIN, Ref

# Version 2 adds facts, each as `name=value`. A reader passes over those that it does not know.
_MARKER = re.compile(
    r"<!-- melange:v[12] plan=(\w+?)(?:_([a-z]+))? step=(\d{1,9}) by=([\w-]+)"
    r"((?: [a-z]+=[^\s>]+)*) -->"
)

#: No marker adds more characters than this to a text.
MARKER_ROOM = 500
#: The most characters that a key takes in a marker, and the most claims that one holds.
LONGEST_KEY, MOST_CLAIMS = 200, 24
#: In place of an action: `melange event` wrote the comment, to record what others did.
RECORD = "record"
#: Each stands for an action whose comment ties the thread to another issue.
_TIES = {"accept": "track", "decline": "duplicate"}


@frozen
class Marker:
    plan: str
    step: int
    construct: str
    #: Which action wrote the post. The first release and plugins' own steps name none.
    action: str | None = None
    #: Whether that action names a tracking issue or an original.
    ties: bool = False
    #: That issue. In version 1, only the comment's last line names it.
    tie: Ref | None = None
    key: str | None = None
    owner: str | None = None
    deadline: date | None = None
    #: The plan that it puts back.
    undoes: str | None = None
    #: The destinations that its writer posts it to, so that nobody else does.
    claims: tuple[str, ...] = field(default=(), eq=False)

    def __str__(self) -> str:
        suffix = _TIES[self.action] if self.action and self.ties else self.action
        plan = f"{self.plan}_{suffix}" if suffix else self.plan
        facts = {"tie": self.tie, "key": self.key, "owner": self.owner, "deadline": self.deadline}
        given = (facts | {"undoes": self.undoes, "told": ",".join(self.claims)}).items()
        more = "".join(f" {name}={encoded(str(value))}" for name, value in given if value)
        version = 2 if more else 1
        return f"<!-- melange:v{version} plan={plan} step={self.step} by={self.construct}{more} -->"

    def append_to(self, text: str) -> str:
        return f"{text}\n\n{self}"


def encoded(value: str) -> str:
    return quote(value, safe="/#,:")


def bears_step(text: str, plan: str, step: int) -> bool:
    """Whether a text has that step's marker anywhere: a person may have added to it since."""
    return bool(re.search(rf"<!-- melange:v[12] plan={plan}(_[a-z]+)? step={step} ", text))


def split_marker(text: str) -> tuple[str, Marker | None]:
    """A text without its marker, and the marker. One quoted further up is only text."""
    text = normalise(text)
    rest, _, last_line = text.rpartition("\n")
    match = _MARKER.fullmatch(last_line)
    return (rest.rstrip(), _read(match)) if match else (text, None)


def split_edited_marker(text: str) -> tuple[str, Marker | None]:
    """As `split_marker`, where words may have been added after it. Code and quotes hold none."""
    if (unedited := split_marker(text))[1] or "<!-- melange:v" not in text:
        return unedited
    lines, fences = normalise(text).split("\n"), Fences()
    starts = [_MARKER.match(line) if not fences.is_code(line) else None for line in lines]
    for place, match in reversed(list(enumerate(starts))):
        if match:
            after = "\n".join((lines[place][match.end() :], *lines[place + 1 :]))
            before = "\n".join(lines[:place])
            return f"{before.rstrip()}\n\n{after.strip()}".strip(), _read(match)
    return unedited


def _read(match: re.Match[str]) -> Marker:
    plan, suffix, step, construct, more = match.groups()
    facts = {name: unquote(value) for name, value in (f.split("=", 1) for f in more.split())}
    tying = next((action for action, name in _TIES.items() if name == suffix), None)
    deadline = None
    with suppress(KeyError, ValueError):
        deadline = date.fromisoformat(facts["deadline"])
    return Marker(
        plan,
        int(step),
        construct,
        tying or suffix,
        bool(tying),
        Ref.parse(facts["tie"]) if tying and "tie" in facts else None,
        facts.get("key"),
        facts["owner"] if re.fullmatch(LOGIN, facts.get("owner", "")) else None,
        deadline,
        facts.get("undoes"),
        tuple(filter(None, facts.get("told", "").split(","))),
    )
