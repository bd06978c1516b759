"""What a draft, a move and their texts must be, whatever the forge holds."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from ..errors import InvalidInput, Refused
from ..protocol import IMPACTS, INTENTS, Action, Draft, Move
from ..protocol.marker import LONGEST_KEY, MARKER_ROOM, encoded
from ..protocol.refs import LOGIN
from ..protocol.text import credential_in
from ..steps import CreateIssue, PostComment, Step, labels_applied_by
from ..transport import Limits
from .change import Change

# The most characters in the line that names a tracking issue or an original.
_TIE_LINE = 200


def check_draft(draft: Draft, limits: Limits) -> None:
    _check_choice("impact", draft.impact, IMPACTS)
    _check_choice("intent", draft.intent, INTENTS)
    if not draft.title:
        raise InvalidInput("A thread needs a message or a title.")
    _check_key(draft.key)
    check_texts({**draft.texts, "title": draft.title, "key": draft.key or ""}, limits)


def check_move(move: Move, limits: Limits) -> None:
    _check_choice("action", move.action, get_args(Action))
    if move.owner == "none":
        hint = "Name another, or `melange undo` the plan that named this one."
        raise InvalidInput("`assign` cannot take a thread's owner away.", hint)
    _check_fit(move)
    _check_key(move.key)
    if not (move.text or move.of) and move.action in ("decline", "comment"):
        needed = "reason" if move.action == "decline" else "message"
        raise InvalidInput(f"A {move.action} needs a {needed}.")
    if move.to == "":
        raise InvalidInput("The new addressee is empty.", "Name one, or leave it out.")
    if move.action == "amend" and not (move.to or move.impact or move.deadline):
        raise InvalidInput("Amending needs a new addressee or a new impact, or a deadline.")
    if move.impact:
        _check_choice("impact", move.impact, IMPACTS)
    room = limits.body - _TIE_LINE * bool(move.tracks or move.of)
    check_texts({"message": move.text, "key": move.key or ""}, limits._replace(body=room))


def _check_fit(move: Move) -> None:
    if move.pull and move.action != "resolve":
        raise InvalidInput("Only `resolve` takes a pull request.")
    if (move.to or move.impact) and move.action != "amend":
        raise InvalidInput("Only `amend` takes a new addressee or a new impact.")
    if move.deadline and move.action not in ("accept", "amend"):
        raise InvalidInput("Only `accept` and `amend` take a deadline.")
    if (move.action == "undo") != bool(move.undoes):
        raise InvalidInput("An undo puts back a whole plan.", "Give `undo` the plan's id.")
    if move.key is not None and move.action != "comment":
        raise InvalidInput("Only `comment` takes a key.")
    if (move.action == "assign") != bool(re.fullmatch(LOGIN, move.owner or "")):
        raise InvalidInput("`assign` needs a login, such as kim, and nothing else takes one.")
    if move.tracks and move.action != "accept":
        raise InvalidInput("Only `accept` tracks work.")
    if move.track and move.tracked_in:
        raise InvalidInput("Either open a tracking issue or name one, not both.")
    if move.of and move.action != "decline":
        raise InvalidInput("Only a decline names an original.")


def _check_key(key: str | None) -> None:
    if key is None:
        return
    if not key or key != key.strip() or not key.isprintable():
        raise InvalidInput("A key is text on one line, with no space at either end.")
    if len(encoded(key)) > LONGEST_KEY:
        hint = "A space or a sign counts as three, and other scripts' letters as more."
        message = f"The key is past the limit of {LONGEST_KEY} characters."
        raise InvalidInput(message, hint, code="too_long")


def _check_choice(name: str, value: str | None, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InvalidInput(f"`{value}` is not an {name}.", f"Use one of: {', '.join(choices)}.")


def check_texts(texts: Mapping[str, str], limits: Limits) -> None:
    """Refuse a field that cannot be posted, naming the field and never its value."""
    for name, text in texts.items():
        _check_length(name, len(text), limits.body)
        if kind := credential_in(text):
            raise Refused(
                f"The {name} holds what looks like {kind}.",
                "Take it out, and replace the credential if it is real.",
                code="credential",
            )
        if "\0" in text or text != text.encode(errors="replace").decode():
            raise InvalidInput(f"The {name} is not UTF-8 text.")


def check_steps(steps: Iterable[Step], limits: Limits) -> None:
    for step in steps:
        for label in labels_applied_by(step):
            _check_length("label", len(label), limits.label)
        if isinstance(step, CreateIssue):
            _check_length("title", limits.title_length(step.title), limits.title)
            check_texts({"title": step.title}, limits)
        if isinstance(step, CreateIssue | PostComment):
            name = "body" if isinstance(step, CreateIssue) else "comment"
            _check_length(name, len(step.body), limits.body, reserved=MARKER_ROOM)
            check_texts({name: step.body}, limits)


def check_secrets(change: Change, secrets: Mapping[str, str]) -> None:
    """Refuse a post that holds one of these, naming its setting and never its value."""
    texts = [getattr(step, name, "") for step in change.steps for name in ("title", "body")]
    texts += [asked.key or "" for asked in (change.draft, change.move) if asked]
    for secret, setting in secrets.items():
        if any(secret in text for text in texts):
            hint = "Take it out, or quote only the lines without it."
            raise Refused(f"The text holds a secret from {setting}.", hint, code="credential")


def _check_length(name: str, length: int, limit: int, reserved: int = 0) -> None:
    if length + reserved > limit:
        marker = f", of which Melange's marker takes {reserved}" if reserved else ""
        raise Refused(
            f"The {name} counts as {length:,} characters; the forge's limit is {limit:,}{marker}.",
            "Shorten it, or link to the long part.",
            code="too_long",
        )
