"""How each action's comment opens, for writing it and for knowing it again."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .refs import Ref

TRACKED_IN = "Tracked in"
DUPLICATE_OF = "Duplicate of"
RESOLVED_VIA = "Resolved via "
FOLLOW_UP = "↩️ Follow-up created:"
#: The last line of a comment that `melange event` writes.
RECORDED = "_Recorded by `melange event`._"
#: Tells whoever reads a thread or its ping how to answer without Melange.
HOW_TO_ANSWER = "To answer, comment `/accept`, `/decline REASON` or `/resolve`."

_AMENDED = "**Amended:**"
_NAME = r"`[\w-]+`"


def opening(status: str) -> str:
    return f"**{status.capitalize()}.**"


def amended(changed: Mapping[str, str]) -> str:
    return f"{_AMENDED} {', '.join(f'{family} `{value}`' for family, value in changed.items())}."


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
        "amend": rf"{re.escape(_AMENDED)} (?:to {_NAME}(?:, impact {_NAME})?|impact {_NAME})\.",
    }.items()
)


def split_opening(text: str) -> tuple[str | None, str]:
    """The action that a text opens like, if any, and the words after that."""
    match = re.match(_OPENING, text)
    return (match.lastgroup, text[match.end() :].strip()) if match else (None, text)


def split_command(text: str) -> tuple[str | None, str]:
    """The action that a person typed at the start of a text, if any, and the words after that."""
    match = re.match(r"(?ai:/(accept|decline|resolve))[.,:!]?(?!\S)", text)
    return (match[1].lower(), text[match.end() :].strip()) if match else (None, text)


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
    return bool(action and (not words or re.fullmatch(rf"{FOLLOW_UP} \S+", text)))
