"""The standard streams, made safe: no character and no lost reader makes printing fail."""

from __future__ import annotations

import codecs
import io
import os
import sys
import unicodedata
from typing import Any

# Each is as wide as what it stands for, so that the dashboard's frame stays straight.
_IN_ASCII = {
    **dict.fromkeys("╔╗╚╝╠╣├└✓", "+"),
    **dict.fromkeys("║│▌", "|"),
    **dict.fromkeys("─—·•", "-"),
    **dict(zip("═→←↩↑↓…⚠✗“”", '=><<^v.!x""', strict=True)),
    **dict(zip("🔴🟡🟢⚪💬", ("!!", "! ", ". ", "  ", ">>"), strict=True)),
}


class _Outlet(io.FileIO):
    """Keeps its first error instead of raising it, which could stop a plan half way."""

    error: OSError | None = None

    def write(self, data: Any, /) -> int:
        if not self.error:
            try:
                return super().write(data)
            except OSError as error:
                self.error = error
        return len(data)


def prepare() -> None:
    codecs.register_error("melange", _nearest)
    sys.stdout, sys.stderr = _safe(sys.stdout), _safe(sys.stderr)


def output_error() -> OSError | None:
    """Why standard output did not all arrive: a closed pipe, say, or a full disk."""
    outlet = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return outlet.error if isinstance(outlet, _Outlet) else None


def _safe(stream: Any) -> Any:
    if stream is None:
        # It was closed from the start. Writing to a file that is open for reading fails alike.
        descriptor, encoding = os.open(os.devnull, os.O_RDONLY), "utf-8"
    elif stream.isatty():
        stream.reconfigure(errors="melange")
        return stream
    else:
        descriptor, encoding = stream.fileno(), stream.encoding
    outlet = io.BufferedWriter(_Outlet(descriptor, "w", closefd=False))
    return io.TextIOWrapper(outlet, encoding, "melange", line_buffering=True)


def _nearest(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_in_ascii, error.object[error.start : error.end])), error.end


def _in_ascii(character: str) -> str:
    kind = unicodedata.category(character)
    if kind in ("Mn", "Cf"):
        return ""
    width = 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
    unaccented = unicodedata.normalize("NFD", character)[0]
    other = unaccented if unaccented.isascii() else "*" if kind == "So" else "?"
    return _IN_ASCII.get(character, other.ljust(width))
