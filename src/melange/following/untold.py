"""Which entries of a thread's history a watcher has still to tell. Pure rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

from attrs import evolve

from ..protocol import Happening, ThreadDetail, history_of
from ..protocol.history import Position, differences, is_news, is_recorded


def untold(thread: ThreadDetail, position: Position | None) -> Iterator[tuple[Happening, Position]]:
    """Each entry after a position, and where the watcher stands once it has told that."""
    sent, *history = history_of(thread)
    if position is None:
        position = Position(**sent.effect)
        yield sent, position
    for happening in _after(position, history):
        changes, position = position.is_changed_by(happening), position.after(happening)
        if changes or (happening.kind == "commented" and is_news(happening)):
            yield happening, position
        elif happening.reply and not happening.reply.bookkeeping:
            # An action that was told from its label leaves only its words to tell.
            yield evolve(happening, kind="commented"), position
    # The watcher may remember a state that has left no trace on the forge.
    for happening in differences(position, thread):
        position = position.after(happening)
        yield happening, position


def _after(position: Position, history: Sequence[Happening]) -> list[Happening]:
    rest = history[_heard(position, history) :]
    # A position does not count changes by hand, so one was told if the position shows it, or
    # shows what replaced it.
    early = list(takewhile(lambda h: not (h.reply and h.effect), rest))
    # A workflow's record comes after the change, which may have been told by then.
    record = next(filter(is_recorded, rest[len(early) : len(early) + 1]), None)
    shown = _shown(position, record) if record else set()
    told = set()
    for happening in reversed([h for h in early if not h.reply]):
        shown |= _shown(position, happening)
        if happening.effect.keys() <= shown:
            told.add(happening.id)
    return [happening for happening in rest if happening.id not in told]


def _shown(position: Position, happening: Happening) -> set[str]:
    """Which of its effects the position has already."""
    return {key for key, value in happening.effect.items() if getattr(position, key) == value}


def _heard(position: Position, history: Sequence[Happening]) -> int:
    """How many entries there are, up to the last comment that was told."""
    if position.heard_at is None:
        return 0
    comments = [(each.reply.created_at, n) for n, each in enumerate(history, 1) if each.reply]
    earlier = [n for at, n in comments if at < position.heard_at]
    tied = [n for at, n in comments if at == position.heard_at]
    return max(earlier + tied[: position.heard], default=0)
