"""Cuts what a job quotes down to what its drafter takes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from ..protocol import Reply
from . import Job, Recollection

_CUT = " […]"
_SHORT_REPLY = 200
#: What a reply's author, side and date take up.
_BYLINE = 80


def size(job: Job) -> int:
    """The characters that count against a budget."""
    return sum(map(len, job.quoted.values())) + _spoken(job.replies) + _remembered(job.memory)


def within(job: Job, budget: int) -> Job:
    """Memory gets up to a quarter. Texts and replies halve the rest, unless one needs less."""
    if size(job) <= budget:
        return job
    memory = tuple(_most_relevant(job.memory, budget // 4))
    room = budget - _remembered(memory)
    quoted = _shared(job.quoted, max(room // 2, room - _spoken(job.replies)))
    room -= sum(map(len, quoted.values()))
    replies = tuple(_newest_first(job.replies, room))[::-1]
    return evolve(job, memory=memory, quoted=quoted, replies=replies)


def _most_relevant(memory: Sequence[Recollection], room: int) -> Iterator[Recollection]:
    # Whole or not at all: half a note can say the opposite.
    for each in memory:
        if len(each.text) <= room:
            room -= len(each.text)
            yield each


def _shared(texts: Mapping[str, str], room: int) -> dict[str, str]:
    """Short texts stay whole, and the long ones share what they leave."""
    kept = {}
    for done, name in enumerate(sorted(texts, key=lambda name: len(texts[name]))):
        kept[name] = _cut(texts[name], room // (len(texts) - done))
        room -= len(kept[name])
    return {name: kept[name] for name in texts}


def _newest_first(replies: Sequence[Reply], room: int) -> Iterator[Reply]:
    """Recent replies whole, older ones shortened, and the oldest dropped."""
    whole = True
    for age, reply in enumerate(reversed(replies)):
        room -= _BYLINE
        # Whole replies leave room for the gist of a few before them.
        reserved = min(_spoken(replies[: -age - 1][-3:]), 3 * (_SHORT_REPLY + _BYLINE))
        if age == 0:
            text = _cut(reply.text, room)
        elif whole and len(reply.text) <= room - reserved:
            text = reply.text
        else:
            whole, text = False, _cut(reply.text, _SHORT_REPLY)
        if len(text) > room or (reply.text and not text):
            return
        room -= len(text)
        yield evolve(reply, text=text)


def _cut(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    return text[: room - len(_CUT)] + _CUT if room > len(_CUT) else ""


def _spoken(replies: Sequence[Reply]) -> int:
    return sum(len(reply.text) + _BYLINE for reply in replies)


def _remembered(memory: Sequence[Recollection]) -> int:
    return sum(len(each.text) for each in memory)
