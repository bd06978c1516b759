"""Finding a thread by its number or its title."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .draft import read_title
from .refs import Ref, bare_number
from .thread import Thread

#: A thread, or `owner/repo#N`, `repo#N`, a URL, or a number or title that fits exactly one.
Handle = Thread | Ref | str | int


def matching(handle: str, threads: Sequence[Thread]) -> list[Thread]:
    """The threads with this number; or with this whole title; or else with these words in it."""
    if number := bare_number(handle):
        return [thread for thread in threads if thread.number == number]
    wanted = _folded(read_title(handle))
    # From the start of a word, or `all` would fit "Install fails".
    part = re.compile(rf"(?<![a-z0-9]){re.escape(wanted)}")
    partly = [thread for thread in threads if wanted and part.search(_folded(thread.title))]
    return [thread for thread in partly if _folded(thread.title) == wanted] or partly


def _folded(text: str) -> str:
    return " ".join(text.replace("\u2019", "'").casefold().split())
