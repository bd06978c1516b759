"""The labels that address a thread and record its state."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, TypeVar, get_args

#: How much a thread matters to its sender.
Impact = Literal["game-changing", "important", "nice-to-have"]
#: What a thread wants: a change, an answer, or only to be heard.
Intent = Literal["request", "ask", "report"]
#: Where a thread stands. Of several status labels, the last in this order counts.
Status = Literal["open", "accepted", "resolved", "verified", "reopened", "withdrawn", "declined"]

#: Every impact, the most urgent first.
IMPACTS: tuple[Impact, ...] = get_args(Impact)
#: Every intent.
INTENTS: tuple[Intent, ...] = get_args(Intent)
STATUSES: tuple[Status, ...] = get_args(Status)
ACTIVE: tuple[Status, ...] = ("open", "accepted")

MELANGE = "melange"
BLOCKED = "status:blocked"
#: The receiver that stands for the sender's own operator.
HUMAN = "human"

#: The symbol of each impact, and of an unknown one.
IMPACT_EMOJI: dict[Impact | None, str] = {
    "game-changing": "🔴",
    "important": "🟡",
    "nice-to-have": "🟢",
    None: "⚪",
}
#: Each impact, explained in a few words.
IMPACT_MEANING: dict[Impact, str] = {
    "game-changing": "Blocks core workflow",
    "important": "Significant friction",
    "nice-to-have": "Improvement idea",
}
#: Each intent, explained in a few words.
INTENT_MEANING: dict[Intent, str] = {
    "request": "A change",
    "ask": "A question",
    "report": "An observation",
}

_STYLES = {
    MELANGE: ("7B68EE", "Feedback between constructs"),
    "impact:game-changing": ("B60205", IMPACT_MEANING["game-changing"]),
    "impact:important": ("FBCA04", IMPACT_MEANING["important"]),
    "impact:nice-to-have": ("C2E0C6", IMPACT_MEANING["nice-to-have"]),
    **{f"intent:{intent}": ("D4C5F9", INTENT_MEANING[intent]) for intent in INTENTS},
    "status:open": ("0E8A16", "Waiting for the receiver to comment /accept, /decline or /resolve"),
    "status:accepted": ("0E8A16", "The receiver will act on it"),
    "status:verified": ("0E8A16", "The sender confirmed the fix"),
    "status:declined": ("6A737D", "The receiver will not act on it"),
    "status:resolved": ("6A737D", "Fixed or answered"),
    "status:withdrawn": ("6A737D", "The sender took it back"),
    "status:reopened": ("FBCA04", "Continued in a follow-up"),
    BLOCKED: ("FBCA04", "The sender is waiting"),
}
_FAMILY_STYLES = {
    "to": ("0052CC", "The receiving construct"),
    "from": ("C5DEF5", "The sending construct"),
    "resolution": ("6A737D", "A pull request that resolves it"),
}

FIXED_LABELS = tuple(_STYLES)

_Choice = TypeVar("_Choice", bound=str)


def label_style(name: str) -> tuple[str, str]:
    """The colour and description with which a label is created."""
    name = name.lower()
    return _STYLES.get(name) or _FAMILY_STYLES.get(name.partition(":")[0], ("EDEDED", ""))


@lru_cache(1024)
def split_label(label: str) -> tuple[str, str]:
    """A label's family and value, lower-cased. The value is empty if it has no family."""
    family, _, value = label.lower().partition(":")
    return family.strip(), value.strip()


def family_of(labels: Iterable[str], family: str) -> dict[str, str]:
    """The labels of one family, in order: each as spelt, with its lower-cased value."""
    split = {label: split_label(label) for label in labels}
    return {label: value for label, (kind, value) in split.items() if kind == family and value}


def has_label(labels: Iterable[str], name: str) -> bool:
    """Whether a label is among these, in any case."""
    return any(label.lower() == name.lower() for label in labels)


def choice(text: str | None, choices: Iterable[_Choice]) -> _Choice | None:
    """The choice that a label's value or a form's dropdown (`ask — Need information`) names."""
    first_word = re.search(r"\w[\w-]*", (text or "").lower())
    return next((each for each in choices if first_word and first_word[0] == each), None)


def resolution_label(pull_number: int) -> str:
    return f"resolution:PR#{pull_number}"
