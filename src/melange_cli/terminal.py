"""Output and prompts. Whatever passes through here is text, and cannot act on the terminal."""

from __future__ import annotations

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

from .streams import output_error

_MOST_CANDIDATES_SHOWN = 20
# Far past any forge's limit on a text, which the library names.
_LONGEST_INPUT = 1_000_000


class OutputLost(BaseException):
    """Ends a command whose output reaches nobody. Like Ctrl-C, it passes `except Exception`."""


class Terminal:
    def __init__(self) -> None:
        self.json = False
        #: Whether the command changes something, and so must go on even if nobody reads it.
        self.writes = False
        self.emitted: dict[str, Any] = {}
        self._has_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
        self._may_ask = True
        self._warned: set[str] = set()

    @property
    def interactive(self) -> bool:
        return self._has_terminal and self._may_ask and not self.json

    def never_ask(self) -> None:
        self._may_ask = False

    def say(self, text: str = "", **style: Any) -> None:
        self.draw([_styled(text, style)])

    def note(self, text: str = "", **style: Any) -> None:
        self.draw([_styled(text, style)], err=True)

    def warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            _echo(click.style(f"⚠ {harmless_line(text)}", fg="yellow"), err=True)

    def draw(self, lines: Iterable[str], *, err: bool = False) -> None:
        """Lines that carry their own styles, and whose text is already harmless."""
        if not self.json:
            _echo("\n".join(lines), err=err)
            if not (err or self.writes):
                _stop_if_unread()

    def emit(self, data: Mapping[str, Any]) -> None:
        self.emitted |= data

    def flush(self) -> None:
        if self.json and self.emitted:
            self.stream(self.emitted)
        self.emitted = {}
        _stop_if_unread()

    def stream(self, data: Mapping[str, Any]) -> None:
        """Print one line of JSON now."""
        text = json.dumps(data, ensure_ascii=False)
        # An agent must be able to read the text, and a terminal must not act on it.
        text = re.sub(r"[^ -~]", _escaped_unless_printable, text)
        self.write(text.replace("##[", r"##\u005b").encode() + b"\n")

    def write(self, data: bytes) -> None:
        """Print UTF-8 that is already harmless, whatever the terminal's encoding."""
        click.echo(_inert(data.decode()).encode(), nl=False)
        _stop_if_unread()

    def complain(self, error: MelangeError) -> None:
        self.emit({"error": error.to_json()})
        candidates = error.candidates if isinstance(error, Ambiguous) else ()
        self.note(f"✗ {error.message}", fg="red")
        for ref, title in candidates[:_MOST_CANDIDATES_SHOWN]:
            self.note(f"  {ref}  {harmless_line(title)}")
        if error.hint:
            self.note(error.hint)

    def ask(self, question: str, default: str | None = None) -> str:
        self._need_person(question)
        answer: str = click.prompt(
            harmless(question), default=default, show_default=bool(default), err=True
        )
        return answer.strip()

    def choose(
        self,
        question: str,
        choices: Sequence[str],
        default: str | None = None,
        *,
        keys: Mapping[str, str] | None = None,
    ) -> str:
        """`keys` gives choices a letter of their own, where several start alike."""
        self._need_person(question)
        _drop_typed_keys()
        while True:
            typed = click.prompt(
                harmless(question), default="", show_default=False, prompt_suffix=" ", err=True
            )
            typed = typed.strip().lower() or default or ""
            if (typed := (keys or {}).get(typed, typed)) in choices:
                return typed
            if typed and len(fits := [each for each in choices if each.startswith(typed)]) == 1:
                return fits[0]
            if (meant := _in_plain_words(typed)) in choices:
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

    def _need_person(self, question: str) -> None:
        if not self.interactive:
            raise click.UsageError(f"There is no terminal at which to ask: {question}")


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


def _stop_if_unread() -> None:
    if output_error():
        raise OutputLost


def _in_plain_words(typed: str) -> str:
    from melange.words import understand

    return {"confirm": "yes", "cancel": "no"}.get(understand(typed).kind, "")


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
