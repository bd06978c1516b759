"""How each action's comment opens, for writing it and for knowing it again."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import date

from .refs import LOGIN, Ref

TRACKED_IN = "Tracked in"
DUPLICATE_OF = "Duplicate of"
RESOLVED_VIA = "Resolved via "
# Straight after `via`, a reference would be taken for a pull request's.
VIA_TRACKING = f"{RESOLVED_VIA}its tracking issue, "
FOLLOW_UP = "↩️ Follow-up created:"
#: The last line of a comment that `melange event` writes.
RECORDED = "_Recorded by `melange event`._"
#: Tells whoever reads a thread or its ping how to answer without Melange.
HOW_TO_ANSWER = "To answer, comment `/accept`, `/decline REASON` or `/resolve`."

_AMENDED = "**Amended:**"
_ASSIGNED = "**Assigned:**"
_DEADLINE = "**Deadline:**"
_UNDONE = "**Undone:**"
_PUT_BACK = r"[a-z]+ `[\w.\[\]-]+`"
_CHANGE = r"(?:to|impact|deadline) `[\w-]+`"


def opening(status: str) -> str:
    return f"**{status.capitalize()}.**"


def amended(changed: Mapping[str, str]) -> str:
    return f"{_AMENDED} {', '.join(f'{family} `{value}`' for family, value in changed.items())}."


def undone(back: Mapping[str, object]) -> str:
    words: dict[object, str] = {True: "yes", False: "no", "": "-"}
    each = (f"{name} `{words.get(value, value)}`" for name, value in back.items())
    return f"{_UNDONE} back to {', '.join(each)}."


def put_back(text: str) -> dict[str, object]:
    """What `undone` was given."""
    named = re.findall(r"(\w+) `([^`]+)`", text) if split_opening(text)[0] == "undo" else []
    return {name: v == "yes" if name == "blocked" else v.removeprefix("-") for name, v in named}


def assigned(login: str) -> str:
    return f"{_ASSIGNED} @{login}."


def with_deadline(text: str, deadline: date | None) -> str:
    """For people on the forge's page. The marker is what counts."""
    return f"{text}\n\n{_DEADLINE} {deadline}".lstrip() if deadline else text


def without_preamble(body: str) -> str:
    """A thread's body, less what a send puts before its fields."""
    rest = body.removeprefix(f"{HOW_TO_ANSWER}\n")
    return re.sub(rf"\A\n?(?:{re.escape(_DEADLINE)} [\d-]{{10}}\n\n)?", "", rest)


def with_words(first_words: str, text: str) -> str:
    """An action's comment: its opening, then the person's words, if any."""
    # Words may follow on the same line; a list or a fence needs its own.
    gap = " " if text[:1].isalpha() else "\n\n"
    return f"{first_words}{gap}{text}".rstrip()


#: Each group is named for an action. A match ends where the person's own words begin.
_OPENING = "|".join(
    f"(?P<{action}>{pattern})"
    for action, pattern in {
        "accept": re.escape(opening("accepted")),
        "decline": re.escape(opening("declined")),
        "resolve": f"{re.escape(opening('resolved'))}|(?={RESOLVED_VIA})",
        "withdraw": re.escape(opening("withdrawn")),
        "verify": re.escape(opening("verified")),
        "reopen": f"{re.escape(opening('reopened'))}|(?={FOLLOW_UP} )",
        "block": re.escape(opening("blocked")),
        "unblock": re.escape(opening("unblocked")),
        "amend": rf"{re.escape(_AMENDED)} {_CHANGE}(?:, {_CHANGE})*\.",
        "assign": rf"{re.escape(_ASSIGNED)} @{LOGIN}\.",
        "undo": rf"{re.escape(_UNDONE)} back to {_PUT_BACK}(?:, {_PUT_BACK})*\.",
    }.items()
)


def split_opening(text: str) -> tuple[str | None, str]:
    """The action that a text opens like, if any, and the words after that."""
    match = re.match(_OPENING, text)
    return (match.lastgroup, text[match.end() :].strip()) if match else (None, text)


def from_opening(text: str, action: str) -> str:
    """An action's comment, less the words that an edit has put before its opening."""
    starts = (each.start() for each in re.finditer(_OPENING, text) if each.lastgroup == action)
    return text[next(starts, 0) :]


def split_command(text: str) -> tuple[str | None, str]:
    """The action that a person typed at the start of a text, if any, and the words after that."""
    # People copy it from `HOW_TO_ANSWER` with its backticks.
    bare = re.sub(r"\A`(/[^`\n]+)`", r"\1", text)
    match = re.match(r"(?ai:/(accept|assign|decline|resolve))[.,:!]?(?!\S)", bare)
    return (match[1].lower(), bare[match.end() :].strip()) if match else (None, text)


def split_login(text: str) -> tuple[str | None, str]:
    match = re.match(rf"@?({LOGIN})[.,:!]?(?!\S)", text)
    return (match[1], text[match.end() :].strip()) if match else (None, text)


def split_tie(text: str) -> tuple[str, Ref | None]:
    """The person's words, and the tracking issue or original that the last such line names."""
    words = split_opening(text)[1]
    lines = re.finditer(rf"(?m)(?:^|(?<=\*\* ))(?:{TRACKED_IN}|{DUPLICATE_OF}) (\S+#[0-9]+)", words)
    if not (last := max(lines, key=re.Match.start, default=None)):
        return words, None
    return (words[: last.start()] + words[last.end() :]).strip(), Ref.parse(last[1])


def amendments(text: str) -> dict[str, str]:
    """The new `to` and `impact` that an amendment's opening names."""
    return dict(re.findall(r"(to|impact) `([\w-]+)`", text.partition("`.")[0] + "`"))


def is_only_an_opening(text: str) -> bool:
    action, words = split_opening(text)
    automatic = rf"|{re.escape(_DEADLINE)} \S+|{FOLLOW_UP} \S+"
    return bool(action and re.fullmatch(automatic, words))
