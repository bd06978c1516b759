"""The `template` drafter: it sorts a note into fields by its labels and a few English cues."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

import melange
from melange import hookimpl
from melange.protocol import TEXT_FIELDS, Fences

_LABELS = {"why": "reasoning"} | {name: name for name in TEXT_FIELDS}
_LABEL = re.compile(rf"({'|'.join(_LABELS)}):\s+", re.IGNORECASE | re.ASCII)
_CUES = {
    "request": r"^(?:please|(?:could|can|would) you|(?:we|i) (?:need|want|would like))\b"
    r"|\bwould (?:help|be (?:great|nice|useful))\b",
    "reasoning": r"^(?:because|this|it|that) (?:blocks|costs|breaks|delays|matters)\b|^because\b",
    "evidence": r"^(?:see:? )?https?://|^(?:logs?|error|output|repro|steps):",
}
# A traceback is kept whole. Anything else ends with its sentence or its line.
_PIECE = re.compile(
    r"(?P<traceback>^Traceback \(.*(?:\n[ \t].*)*(?:\n.+)?)\s*"
    r"|\s*\S.*?(?:(?<!e\.g)(?<!i\.e)(?<!\d)[.!?](?=\s)|(?<=\d\d)[.!?](?=\s)|$)\s*",
    re.MULTILINE,
)


@hookimpl
def melange_drafter() -> melange.drafting.Drafter:
    return Template()


class Template:
    def __init__(self) -> None:
        self.traits = melange.drafting.Traits(destination=None, cost=0, ability=0)

    def write(self, job: melange.drafting.Job) -> dict[str, str]:
        """A label holds until the next label or blank line. A cue moves its own sentence alone."""
        texts, labelled = dict.fromkeys(job.fields, ""), None
        note = job.note.replace("\r\n", "\n").strip()
        for place, (piece, is_code) in enumerate(_pieces(note)):
            text = piece
            if (label := _LABEL.match(piece)) and (name := _LABELS[label[1].lower()]) in texts:
                labelled, text = name, piece[label.end() :]
            cued = "evidence" if is_code else _cued(text)
            # The opening sentence says what the matter is, whatever it sounds like.
            name = labelled or (cued if place and cued in texts else next(iter(texts)))
            # What stood between two pieces may have gone to another field.
            texts[name] += "\n" * (is_code and texts[name].endswith(" ")) + text
            if text.strip() and text[len(text.rstrip()) :].count("\n") > 1:
                labelled = None
        return texts


def _pieces(note: str) -> Iterator[tuple[str, bool]]:
    """Each with the white space after it, and whether it is code."""
    fences, lines = Fences(), re.split(r"(?<=\n)(?=.*\S)", note)
    for fenced, block in groupby(lines, lambda line: fences.is_code(line.rstrip())):
        if fenced:
            yield "".join(block), True
        else:
            yield from ((m[0], bool(m["traceback"])) for m in _PIECE.finditer("".join(block)))


def _cued(piece: str) -> str:
    return next((name for name, cue in _CUES.items() if re.search(cue, piece, re.IGNORECASE)), "")
