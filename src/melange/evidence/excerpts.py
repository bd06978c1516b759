"""Reads lines of a file, and refuses those that must not be sent."""

from __future__ import annotations

import os
import re
from pathlib import Path

from attrs import frozen

from ..errors import InvalidInput, Refused
from ..files import read_file
from ..protocol import credential_in, harmless

_LARGEST = 50_000_000
_RANGE = re.compile(r"(.+):([0-9]{1,9})(-[0-9]{0,9})?", re.DOTALL)
_COLOURS = re.compile(r"\x1b\[[0-9;?]{0,60}[A-Za-z]")
# What these hold has no shape by which it could be known.
_HOLDS_SECRETS = re.compile(
    r"\.env(?:\.(?!example|sample|template).*)?|\.(?:netrc|pgpass|npmrc|pypirc|git-credentials)"
)


@frozen(kw_only=True)
class Excerpt:
    path: Path
    #: All of the file, with LF between its lines.
    content: str
    #: The first and last line that were asked for; None for all.
    lines: tuple[int, int] | None
    #: Those lines, without colours, and with nothing invisible in them.
    text: str


def read_excerpt(given: str | os.PathLike[str]) -> Excerpt:
    """Read `PATH`, `PATH:LINE`, `PATH:FROM-` or `PATH:FROM-TO`."""
    name = os.path.expanduser(given)  # noqa: PTH111
    ranged = None if os.path.lexists(name) else _RANGE.fullmatch(name)
    path = Path(ranged[1] if ranged else name)
    content = _content(path)
    every = content.removesuffix("\n").split("\n")
    first, last = _bounds(ranged, path, len(every)) if ranged else (1, len(every))
    text = _COLOURS.sub("", "\n".join(every[first - 1 : last]))
    if not text.strip():
        raise InvalidInput(f"{name} is empty.")
    _refuse_credentials(path, "\n".join(every[: first - 1]), text, first)
    lines = (first, last) if ranged else None
    return Excerpt(path=path, content=content, lines=lines, text=harmless(text))


def as_text(data: bytes) -> str:
    """Empty unless it is UTF-8 text."""
    try:
        return "" if b"\0" in data else data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        return ""


def _content(path: Path) -> str:
    try:
        data = read_file(path, _LARGEST, pipe=True)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    real = path.resolve()
    if ".git" in real.parts or any(_HOLDS_SECRETS.fullmatch(each.name) for each in (path, real)):
        hint = "Copy what is safe to share into another file."
        raise Refused(f"{path} is a file that holds credentials.", hint, code="credential")
    if not (content := as_text(data)) and data:
        hint = "Save a log as UTF-8. Attach any other file on the forge's page."
        raise InvalidInput(f"{path} is binary, or is not UTF-8 text.", hint)
    return content


def _bounds(ranged: re.Match[str], path: Path, total: int) -> tuple[int, int]:
    first = int(ranged[2])
    last = int(ranged[3][1:] or total) if ranged[3] else first
    if not 1 <= first <= min(last, total):
        message = f"{ranged[0]} names no lines: {path.name} has lines 1 to {total:,}."
        raise InvalidInput(message, "Write PATH:FROM-TO, as in export.log:10-40.")
    return first, min(last, total)


def _refuse_credentials(path: Path, before: str, text: str, first: int) -> None:
    """Before any cut, which could leave a credential too short to be known."""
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
