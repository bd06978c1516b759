"""The text that a search looks through, and the index's part in finding it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal

from ..protocol import TEXT_FIELDS, Thread, ThreadDetail
from ..protocol.marker import split_marker
from ..protocol.similarity import without_accents

Place = Literal["title", "body", "reply"]

#: No space, so that a phrase cannot run from one field or reply into the next.
BETWEEN = "\x01"

# SQLite's text ends at a NUL, and has no place for half of a surrogate pair.
_UNSTORABLE = "[\0\x01\ud800-\udfff]"
# More would narrow the search no further.
_MOST_TRIGRAMS = 40


def plain(text: str) -> str:
    """The text without what a person searching ignores: case, accents, width, curly quotes."""
    if text.isascii():
        return text.lower().replace("\0", "\ufffd").replace(BETWEEN, "\ufffd")
    bare = without_accents(unicodedata.normalize("NFKD", text)).casefold()
    bare = re.sub(_UNSTORABLE, "\ufffd", bare)
    return bare.replace("\u2019", "'").replace("\u201c", '"').replace("\u201d", '"')


def own_words(thread: Thread) -> Iterator[tuple[Place, str]]:
    """Without the headings, routing fields and hidden markers, which every thread has."""
    yield "title", thread.title
    if isinstance(thread, ThreadDetail) and thread.issue:
        yield from (("body", getattr(thread, name)) for name in (*TEXT_FIELDS, "extra"))
        yield from (
            ("reply", split_marker(c.body)[0]) for c in thread.issue.comments if not c.hidden
        )


def searched_text(thread: Thread) -> str:
    """Its own words, made plain, with the title first."""
    return BETWEEN.join(plain(text) for _, text in own_words(thread))


def trigram_query(words: Iterable[str]) -> str:
    """An FTS5 query that fits every text with all these words. Empty if they are too short."""
    trigrams = dict.fromkeys(word[i : i + 3] for word in words for i in range(len(word) - 2))
    quoted = ['"{}"'.format(each.replace('"', '""')) for each in trigrams]
    return " AND ".join(quoted[:_MOST_TRIGRAMS])
