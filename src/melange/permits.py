"""Single-use notes that an agent has been made to ask its person about a command."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta

from . import clock
from .config.folders import Folders, private

# A permit is left before the person answers, so one that they refused must not lie about.
_GOOD_FOR = timedelta(minutes=10)


class Permits:
    """Each is a file that is named for its command and conversation, and holds its end."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._folder = Folders.find(environ).state / "permits"

    def leave(self, conversation: str, arguments: Sequence[str]) -> None:
        private(self._folder.parent)
        file = private(self._folder) / f"{_command(arguments)}-{_digest(conversation)}"
        file.write_text(str((clock.now() + _GOOD_FOR).timestamp()), encoding="ascii")

    def withdraw(self, conversation: str) -> None:
        for file in self._folder.glob(f"*-{_digest(conversation)}"):
            file.unlink(missing_ok=True)

    def use(self, arguments: Sequence[str]) -> bool:
        """Whether there was one for this command. Only the process that removes it has it."""
        for file in self._folder.glob(f"{_command(arguments)}-*"):
            with suppress(OSError, ValueError):
                end = file.read_text(encoding="ascii")
                file.unlink()
                if clock.now().timestamp() < float(end):
                    return True
        return False


def _command(arguments: Sequence[str]) -> str:
    # Shells disagree on which quotes and backslashes reach the program.
    return _digest(re.sub(r"""['"\\]""", "", "\0".join(arguments)))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
