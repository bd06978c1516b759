"""Output and prompts. Text cannot act on the terminal, and nothing makes printing fail."""

from __future__ import annotations

import codecs
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from melange import Ambiguous, InvalidInput, MelangeError
from melange.protocol import harmless, harmless_line

_COLOURS = {"✓": "green", "✗": "red", "⏰": "red", **dict.fromkeys("⚠…⏳🔗💬💭", "yellow")}
_YES_OR_NO = {"confirm": "yes", "cancel": "no"}
_MOST_CANDIDATES_SHOWN = 20
# Far past any forge's limit on a text, which the library names.
_LONGEST_INPUT = 1_000_000
# Each is as wide as what it stands for, so that the dashboard's frame stays straight.
_IN_ASCII = {
    **dict.fromkeys("╔╗╚╝╠╣├└✓", "+"),
    **dict.fromkeys("║│▌", "|"),
    **dict.fromkeys("─—·•", "-"),
    **dict(zip("═→←↩↑↓…⚠✗“”", '=><<^v.!x""', strict=True)),
    **dict(zip("🔴🟡🟢⚪💬", ("!!", "! ", ". ", "  ", ">>"), strict=True)),
}


class OutputLost(BaseException):
    """Ends a command whose output reaches nobody. Like Ctrl-C, it passes `except Exception`."""


class Terminal:
    def __init__(self) -> None:
        self.json = False
        #: Standard output, even while `sys.stdout` leads elsewhere.
        self.out = sys.stdout
        #: Whether the command changes something, and so must go on even if nobody reads it.
        self.writes = False
        self.emitted: dict[str, Any] = {}
        self._has_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
        self.may_ask = True
        self._warned: set[str] = set()

    @property
    def interactive(self) -> bool:
        return self._has_terminal and self.may_ask and not self.json

    def say(self, text: str = "", **style: Any) -> None:
        self.draw([_styled(text, style)])

    def note(self, text: str = "", **style: Any) -> None:
        self.draw([_styled(text, style)], err=True)

    def warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            _echo(coloured(f"⚠ {harmless_line(text)}"), err=True)

    def tell(self, line: str) -> None:
        """A line whose sign says whether it is a result or trouble."""
        if line.startswith("⚠ "):
            self.warn(line[2:])
        else:
            self.draw([coloured(harmless_line(line))], err=line.startswith(("✗", "…")))

    def draw(self, lines: Iterable[str], *, err: bool = False) -> None:
        """Lines that carry their own styles, and whose text is already harmless."""
        if not self.json:
            _echo("\n".join(lines), err=err)
            if not (err or self.writes):
                self._stop_if_unread()

    def emit(self, data: Mapping[str, Any]) -> None:
        self.emitted |= data

    def flush(self) -> None:
        if self.json and self.emitted:
            self.stream(self.emitted)
        self.emitted = {}
        self._stop_if_unread()

    def stream(self, data: Mapping[str, Any]) -> None:
        """Print one line of JSON now."""
        text = json.dumps(data, ensure_ascii=False)
        # An agent must be able to read the text, and a terminal must not act on it.
        text = re.sub(r"[^ -~]", _escaped_unless_printable, text)
        self.write(text.replace("##[", r"##\u005b").encode() + b"\n")

    def write(self, data: bytes) -> None:
        """Print UTF-8 that is already harmless, whatever the terminal's encoding."""
        click.echo(_inert(data.decode()).encode(), self.out, nl=False)
        self._stop_if_unread()

    def complain(self, error: MelangeError) -> None:
        self.emit({"error": error.to_json()})
        candidates = error.candidates if isinstance(error, Ambiguous) else ()
        self.note(f"✗ {error.message}", fg="red")
        for ref, title in candidates[:_MOST_CANDIDATES_SHOWN]:
            self.note(f"  {ref}  {harmless_line(title)}")
        if error.hint:
            self.note(error.hint)

    def ask(self, question: str, default: str | None = None) -> str:
        return self._prompt(question, default=default, show_default=bool(default))

    def choose(
        self,
        question: str,
        choices: Sequence[str],
        default: str | None = None,
        *,
        keys: Mapping[str, str] | None = None,
    ) -> str:
        """`keys` gives choices a letter of their own, where several start alike."""
        from melange.words import understand

        if self.interactive:
            _drop_typed_keys()
        while True:
            typed = self._prompt(question, default="", show_default=False, prompt_suffix=" ")
            typed = typed.lower() or default or ""
            if (typed := (keys or {}).get(typed, typed)) in choices:
                return typed
            if typed and len(fits := [each for each in choices if each.startswith(typed)]) == 1:
                return fits[0]
            if (meant := _YES_OR_NO.get(understand(typed).kind, "")) in choices:
                return meant
            self.note(f"Answer {', '.join(choices[:-1])} or {choices[-1]}.")

    def confirm(self, question: str, *, default: bool = False) -> bool:
        keys, usual = ("[Y/n]", "yes") if default else ("[y/N]", "no")
        return self.choose(f"{question} {keys}", ("yes", "no"), usual) == "yes"

    def read_input(self) -> str:
        """All of standard input. Answers then come from the controlling terminal, if any."""
        text = read_text("-")
        if sys.stderr.isatty() and not self._has_terminal:
            try:
                with open("/dev/tty", "rb") as tty:  # noqa: PTH123
                    # By descriptor, so that an editor gets it too.
                    os.dup2(tty.fileno(), 0)
            except OSError:
                return text
            self._has_terminal = True
        return text

    @property
    def output_error(self) -> OSError | None:
        """Why standard output did not all arrive: a closed pipe, say, or a full disk."""
        outlet = getattr(getattr(self.out, "buffer", None), "raw", None)
        return outlet.error if isinstance(outlet, _Outlet) else None

    def _stop_if_unread(self) -> None:
        if self.output_error:
            raise OutputLost

    def _prompt(self, question: str, **how: Any) -> str:
        if not self.interactive:
            raise click.UsageError(f"There is no terminal at which to ask: {question}")
        return str(click.prompt(harmless(question), err=True, **how)).strip()


def coloured(line: str) -> str:
    """In the colour of the sign that it starts with, if any."""
    return click.style(line, fg=colour) if (colour := colour_of(line)) else line


def colour_of(line: str) -> str | None:
    return _COLOURS.get(line[:1])


def read_text(file: str | Path) -> str:
    """A file's text, or standard input's for `-`."""
    name = "Standard input" if str(file) == "-" else file
    if str(file) == "-" and sys.stdin is None:
        raise InvalidInput("Standard input is closed, so `-` has nothing to read.")
    try:
        with click.open_file(file, encoding="utf-8-sig") as stream:
            text: str = stream.read(_LONGEST_INPUT + 1)
    except UnicodeDecodeError:
        text = "\0"
    except OSError as error:
        raise InvalidInput(f"{name} cannot be read: {error.strerror}.") from None
    if "\0" in text:
        raise InvalidInput(f"{name} is not UTF-8 text.", "Save it as UTF-8.")
    if len(text) > _LONGEST_INPUT:
        raise InvalidInput(f"{name} is past the limit of {_LONGEST_INPUT:,} characters.")
    return text


def _drop_typed_keys() -> None:
    """Keys that were typed before a question appeared are no answer to it."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def _escaped_unless_printable(match: re.Match[str]) -> str:
    visible = match[0].isprintable() and harmless(match[0]) == match[0]
    return match[0] if visible else json.dumps(match[0])[1:-1]


def _styled(text: str, style: Mapping[str, Any]) -> str:
    return click.style(harmless(text), **style) if style else harmless(text)


def _echo(text: str, *, err: bool) -> None:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo(_inert(text), err=err, color=False if plain else None)


def _inert(text: str) -> str:
    """A runner obeys `##[name]` anywhere in its log, and `::name::` where a line starts."""
    if "GITHUB_ACTIONS" not in os.environ and "GITHUB_EVENT_PATH" not in os.environ:
        return text
    return re.sub(r"(?m)^((?:[^\S\n]|\x1b\[\d+m)*)::", r"\1\\::", text).replace("##[", r"##\[")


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


def prepare_streams() -> None:
    codecs.register_error("melange", _nearest)
    sys.stdout, sys.stderr = _safe(sys.stdout), _safe(sys.stderr)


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
    import unicodedata

    kind = unicodedata.category(character)
    if kind in ("Mn", "Cf"):
        return ""
    width = 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
    unaccented = unicodedata.normalize("NFD", character)[0]
    other = unaccented if unaccented.isascii() else "*" if kind == "So" else "?"
    return _IN_ASCII.get(character, other.ljust(width))
