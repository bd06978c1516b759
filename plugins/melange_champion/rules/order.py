"""The order of work."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TypeVar

from melange.protocol import IMPACTS, Issue, has_label
from melange.transport import Pull

_MERGES_IN_A_ROW = 10
_OTHERS_BETWEEN = 3
# An unknown impact comes after important, as in the inbox.
_RANKS = ("game-changing", "important", None, "nice-to-have")
_Item = TypeVar("_Item")


def urgency(listed: Issue | Pull, impact: str | None = None) -> tuple[int, datetime, int]:
    """By impact, then oldest first. The impact is read from its labels unless it is given."""
    labelled = (each for each in IMPACTS if has_label(listed.labels, f"impact:{each}"))
    return _RANKS.index(impact or next(labelled, None)), listed.created_at, listed.ref.number


def taking_turns(merges: Sequence[_Item], others: Sequence[_Item]) -> Iterator[_Item]:
    """Merges first, but with a few other items after every ten, so that none starves."""
    while len(merges) > _MERGES_IN_A_ROW:
        yield from (*merges[:_MERGES_IN_A_ROW], *others[:_OTHERS_BETWEEN])
        merges, others = merges[_MERGES_IN_A_ROW:], others[_OTHERS_BETWEEN:]
    yield from (*merges, *others)
