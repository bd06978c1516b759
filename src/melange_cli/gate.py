"""In an agent's shell, only a command that its person was asked about may approve anything.

The agent's hook forces the question, and leaves a permit for that one command. So wherever the
hook is missing, or does not recognise the command, nothing is approved.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from melange import NotApproved

from .invocation import Invocation

#: The commands that take effect with no `--yes`: on a plan, or on what later drafts are told.
AT_ONCE = ("resume", "remember", "memory pin", "memory unpin", "memory forget")
CODEX_RULES = ".codex/rules/melange.rules"
_NOT_ASKED = "This is an agent's shell, and nothing shows that its person was asked."
_CURE = (
    "They can run the command at their own terminal. To be asked here, they run "
    "`melange init --agents NAME`, start the agent in that folder and trust its hooks, "
    "and the agent writes the command out in full, by itself."
)

_OPERATORS = "();<>|&\n"
_PROGRAM = re.compile(r"(.*[/\\])?melange(\.exe)?")
_YES = re.compile(r"--yes|-v*y.*", re.DOTALL)
# Codex holds a line against its rules only if the shell would expand nothing in it.
_PLAIN_LINE = re.compile(r"""melange( +([A-Za-z0-9_./:,-]+|'[^']*'|"[^"$`\\]*"))+""")


def withhold_approval(session: Invocation, command: str) -> None:
    """From a command that has no permit."""
    if command in AT_ONCE:
        raise NotApproved(f"{_NOT_ASKED} Nothing was done.", _CURE, code="not_asked")
    if session.yes:
        session.yes = False
        session.warn(f"{_NOT_ASKED} So --yes approves nothing. {_CURE}")


def approving_commands(line: str) -> list[list[str]]:
    """The arguments of each `melange` in a shell's line that the person must be asked about."""
    found = []
    for words in _simple_commands(line):
        starts = (at for at, word in enumerate(words, 1) if _PROGRAM.fullmatch(word))
        if _approves(arguments := words[next(starts, len(words)) :]):
            found.append(arguments)
    return found


def codex_asks(line: str, folder: Path) -> bool:
    """Whether the project's rules have Codex ask about this line, since its hooks cannot."""
    if not _PLAIN_LINE.fullmatch(line := line.strip()):
        return False
    command = f'"{line.split()[1]}"'.encode()
    files = (each / CODEX_RULES for each in (folder, *folder.parents))
    return any(file.is_file() and command in file.read_bytes() for file in files)


def _approves(arguments: Sequence[str]) -> bool:
    after = zip(("", *arguments), arguments, strict=False)
    names = [word for before, word in after if before != "-C" and not word.startswith("-")]
    commands = {" ".join(names[:1]), " ".join(names[:2])}
    return bool(commands & {"approve", *AT_ONCE}) or any(map(_YES.fullmatch, arguments))


def _simple_commands(line: str) -> Iterator[list[str]]:
    # A line that goes on is one line, and the 2 of `2>&1` is no argument.
    line = re.sub(r"\\\n|(?<= )\d(?=>)", "", line)
    lexer = shlex.shlex(line, posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    # An apostrophe in a here-document looks like a quotation that never ends.
    with suppress(ValueError):
        words.extend(lexer)
    for is_operator, run in groupby(words, lambda word: bool(word) and not word.strip(_OPERATORS)):
        if not is_operator:
            yield list(run)
