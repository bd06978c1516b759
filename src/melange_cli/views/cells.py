"""Fitting text to a terminal's cells."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain

from rich.cells import cell_len, chop_cells, set_cell_size

from melange.protocol import harmless, harmless_line

# Terminals disagree on how wide these make an emoji: joiners, presentation selectors, skin tones.
_DISPUTED = re.compile("[\u200d\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]")
_NARROWEST = 30


def window(widest: int) -> int:
    return max(_NARROWEST, min(widest, shutil.get_terminal_size((widest, 24)).columns))


def plain(text: str) -> str:
    """One harmless line, equally wide on every terminal."""
    return _DISPUTED.sub("", harmless_line(text))


def cut(text: str, width: int, end: str = "") -> str:
    """At most `width` cells, with `end` kept."""
    if cell_len(text + end) <= width:
        return text + end
    return f"{set_cell_size(text, max(0, width - 1 - cell_len(end))).rstrip()}…{end}"


def packed(parts: Iterable[str], gap: str, width: int) -> list[str]:
    """As many whole parts on each line as fit. One that is wider than a line is broken."""
    lines: list[str] = []
    pieces = ([each] if 0 < cell_len(each) <= width else chop_cells(each, width) for each in parts)
    for part in chain.from_iterable(pieces):
        if lines and cell_len(lines[-1] + gap + part) <= width:
            lines[-1] += gap + part
        else:
            lines.append(part)
    return lines


def wrapped(text: str, width: int) -> Iterator[str]:
    from rich.console import Console
    from rich.text import Text

    for line in harmless(text).expandtabs(4).split("\n"):
        fits = cell_len(line) <= width
        # However narrow the window, a line must have room for a wide character.
        for piece in [line] if fits else Text(line).wrap(Console(), max(2, width)):
            yield str(piece).rstrip()
