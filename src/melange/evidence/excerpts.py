"""Reads lines of a file, and refuses those that must not be sent."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile

import webencodings
from attrs import define, frozen

from ..errors import InvalidInput, Refused
from ..files import read_pieces
from ..protocol import credential_in, harmless

_LARGEST = 50_000_000
# In characters, at each end. It is far more than an issue takes, so that a credential which
# reaches into the quoted part is seen whole.
_KEPT = 100_000
_RANGE = re.compile(r"(.+):([0-9]{1,9})(-[0-9]{0,9})?", re.DOTALL)
_COLOURS = re.compile(r"\x1b\[[0-9;?]{0,60}[A-Za-z]")
_TO_LINE_START = re.compile(r"\x1b\[[01]?G")
_REDRAWN = re.compile(r"^.*\r(?=[^\r\n])", re.MULTILINE)
# What these hold has no shape by which it could be known.
_HOLDS_SECRETS = re.compile(
    r"(?!.*(?:example|sample|template))(?:.*\.env|\.env\..*)"
    r"|\.(?:envrc|netrc|pgpass|npmrc|pypirc|git-credentials)"
)


@frozen(kw_only=True)
class Excerpt:
    path: Path
    #: The first and last line that were asked for; None for all.
    lines: tuple[int, int] | None
    #: Those lines as a terminal showed them, with nothing invisible. Of a long text, its two ends.
    text: str
    #: What lay between those ends.
    skipped_characters: int
    skipped_lines: int


@define
class _Ends:
    """The start and the end of a text that arrives in pieces."""

    head: str = ""
    tail: str = ""
    characters: int = 0
    newlines: int = 0

    def add(self, piece: str) -> None:
        room = _KEPT - len(self.head)
        self.head += piece[:room]
        self.tail = (self.tail + piece[room:])[-_KEPT:]
        self.characters += len(piece)
        self.newlines += piece.count("\n")

    @property
    def text(self) -> str:
        return self.head + self.tail


def read_excerpt(given: str | os.PathLike[str]) -> Excerpt:
    """Read `PATH`, `PATH:LINE`, `PATH:FROM-` or `PATH:FROM-TO`."""
    name = os.path.expanduser(given)  # noqa: PTH111
    ranged = None if os.path.lexists(name) else _RANGE.fullmatch(name)
    path = Path(ranged[1] if ranged else name)
    first, last = _bounds(ranged) if ranged else (1, sys.maxsize)
    before, wanted, total = _read_lines(path, first, last)
    if ranged and not 1 <= first <= min(last, total):
        message = f"{name} names no lines: {path.name} has lines 1 to {total:,}."
        raise InvalidInput(message, "Write PATH:FROM-TO, as in export.log:10-40.")
    if not wanted.text.strip():
        raise InvalidInput(f"{name} is empty.")
    skipped_lines = wanted.newlines - wanted.text.count("\n")
    _refuse_credentials(path, before.text, wanted.head, first)
    _refuse_credentials(path, "", wanted.text, first + skipped_lines)
    return Excerpt(
        path=path,
        lines=(first, min(last, total)) if ranged else None,
        text=harmless(wanted.text.removesuffix("\n")),
        skipped_characters=wanted.characters - len(wanted.text),
        skipped_lines=skipped_lines,
    )


def _bounds(ranged: re.Match[str]) -> tuple[int, int]:
    first = int(ranged[2])
    return first, int(ranged[3][1:] or sys.maxsize) if ranged[3] else first


def _read_lines(path: Path, first: int, last: int) -> tuple[_Ends, _Ends, int]:
    """What comes before those lines, the lines, and how many the file has."""
    before, wanted = _Ends(), _Ends()
    number = total = 1
    for piece in filter(None, _as_shown(path)):
        start, end = _after(piece, first - number), _after(piece, last + 1 - number)
        before.add(piece[:start])
        wanted.add(piece[start:end])
        number += piece.count("\n")
        total = number - piece.endswith("\n")
    return before, wanted, total


def _after(text: str, lines: int) -> int:
    """Where the rest of a text starts, after so many lines."""
    if lines > len(text) or lines > text.count("\n"):
        return len(text)
    return len(text) - len(text.split("\n", max(lines, 0))[-1])


def _as_shown(path: Path) -> Iterator[str]:
    """The file without colours, and with only the last drawing of each line."""
    unfinished = ""
    for piece in _with_line_feeds(_decoded(path)):
        text = _COLOURS.sub("", _TO_LINE_START.sub("\r", unfinished + piece))
        if "\r" in text:
            text = _REDRAWN.sub("", text)
        # The last line waits for the next piece, which may redraw it.
        end = max(text.rfind("\n") + 1, len(text) - _KEPT)
        unfinished = text[end:]
        yield text[:end].replace("\r", "")
    yield unfinished.replace("\r", "")


def _with_line_feeds(pieces: Iterator[str]) -> Iterator[str]:
    """In a file with no line feed at all, a carriage return ends a line and redraws nothing."""
    # A pipe cannot be read twice, so what is in doubt is held until a line feed or the end.
    with SpooledTemporaryFile(10 * _KEPT, "w+", encoding="utf-8", newline="") as held:
        meaning = "\n"
        for piece in pieces:
            held.write(piece)
            if "\n" in piece:
                meaning = "\r"
                break
        held.seek(0)
        while text := held.read(_KEPT):
            yield text.replace("\r", meaning)
    yield from pieces


def _decoded(path: Path) -> Iterator[str]:
    try:
        pieces, _ = webencodings.iter_decode(read_pieces(path, _LARGEST, pipe=True), "utf-8")
        real = path.resolve()
        if ".git" in real.parts or any(_HOLDS_SECRETS.fullmatch(p.name) for p in (path, real)):
            hint = "Copy what is safe to share into another file."
            raise Refused(f"{path} is a file that holds credentials.", hint, code="credential")
        for piece in pieces:
            if "\0" in piece:
                raise InvalidInput(f"{path} is binary.", "Attach it on the forge's page.")
            yield piece
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None


def _refuse_credentials(path: Path, before: str, text: str, first: int) -> None:
    _, begin, block = before.rpartition("-----BEGIN")
    # A range may start inside a private key, which is known only by its first line.
    opening = "" if "-----END" in block else begin + block.partition("\n")[0]
    if kind := (begin and credential_in(opening)) or credential_in(text):
        numbered = enumerate(text.split("\n"), first)
        number = next((number for number, line in numbered if credential_in(line)), first)
        raise Refused(
            f"Line {number} of {path} holds what looks like {kind}.",
            "Name lines without it, as PATH:FROM-TO, and replace the credential if it is real.",
            code="credential",
        )
