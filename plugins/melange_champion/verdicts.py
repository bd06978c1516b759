"""Verdicts, and the hidden line by which a comment remembers one."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

Verdict = Literal[
    "merge", "hold", "promote", "revise", "block", "escalate", "rework", "park", "confirm"
]

OPERATOR_HOLD = "hold:operator"
_HOLDS = {OPERATOR_HOLD, "hold:frozen"}
# Alone on its line, so that one which is quoted, by a person or by the Champion, is only text.
_MARK = re.compile(r"^<!-- champion:v1 verdict=([a-z]+) hash=([0-9a-f]{16}) -->\r?$", re.MULTILINE)


class Decision(NamedTuple):
    verdict: Verdict
    reasons: tuple[str, ...]


class Mark(NamedTuple):
    """A verdict that was given, and the hash of what it was given on."""

    verdict: str
    hash: str

    def __str__(self) -> str:
        return f"<!-- champion:v1 verdict={self.verdict} hash={self.hash} -->"


def decision(verdict: Verdict, *reasons: str) -> Decision:
    return Decision(verdict, reasons)


def mark_in(comment: str) -> Mark | None:
    match = _MARK.search(comment)
    return Mark(match[1], match[2]) if match else None


def hash_of(*texts: str) -> str:
    plain = [text.replace("\r\n", "\n").strip() for text in texts]
    return hashlib.sha256(json.dumps(plain).encode()).hexdigest()[:16]


def is_held(labels: Iterable[str]) -> bool:
    return any(label.lower() in _HOLDS for label in labels)
