"""Full-text search: which of the threads that the index offers fit, and how well."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, NamedTuple

from attrs import frozen

from ..errors import InvalidInput
from ..listings import Listing
from ..protocol import Ref, Thread, ThreadDetail, harmless_line
from ..store.fulltext import BETWEEN, Place, own_words, plain
from ..store.store import Text

_TITLE_WEIGHT = 3
_LEAD, _EXCERPT = 30, 120


class Match(NamedTuple):
    """A thread that a search found, and where the words are in it."""

    #: The thread's summary.
    thread: Thread
    #: Where the words fit best.
    place: Place
    #: One line from that place, safe to print.
    excerpt: str
    #: The start and end of each of the words in `excerpt`.
    spans: tuple[tuple[int, int], ...]


@frozen(kw_only=True)
class Matches(Listing[Thread]):
    """The threads that hold all the words, best first, with one of `matches` for each."""

    #: Where the words are, in the order of the threads.
    matches: tuple[Match, ...]
    #: How many threads hold the words, listed or not.
    total: int

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        data = super().to_json()
        for entry, match in zip(data["threads"], self.matches, strict=True):
            entry |= {"place": match.place, "excerpt": match.excerpt}
        return {**data, "total": self.total}


class Query:
    """Words and "quoted phrases", all of them required. No other character is syntax.

    A word may be part of a longer one: that finds `CsvExporter`, and text that has no spaces.
    """

    def __init__(self, words: str) -> None:
        terms = [phrase or word for phrase, word in re.findall(r'"([^"]+)"|(\S+)', plain(words))]
        shapes = [r"\s+".join(map(re.escape, term.split())) for term in terms if term.strip()]
        if not shapes:
            raise InvalidInput("A search needs at least one word.")
        self.words = [word for term in terms for word in term.split()]
        self._terms = [re.compile(shape) for shape in shapes]
        self._whole_words = [re.compile(rf"(?<!\w){shape}(?!\w)") for shape in shapes]

    def fits(self, folded: str) -> bool:
        return all(term.search(folded) for term in self._terms)

    def score(self, folded: str) -> int:
        """One point for each term in the text, and another if it is there as a whole word."""
        pairs = zip(self._terms, self._whole_words, strict=True)
        return sum(1 + bool(whole.search(folded)) for term, whole in pairs if term.search(folded))

    def spans(self, text: str) -> tuple[tuple[int, int], ...]:
        """Where the terms stand in the text as written, whose length folding may change."""
        pieces = [plain(character) for character in text]
        folded, ends = "".join(pieces), list(accumulate(map(len, pieces)))
        found = sorted(match.span() for term in self._terms for match in term.finditer(folded))
        return tuple((bisect_right(ends, i), bisect_right(ends, j - 1) + 1) for i, j in found)

    def excerpt(self, text: str) -> str:
        """One line of the text, from a little before the first term."""
        line = " ".join(text.split())
        first = min(self.spans(line), default=(0, 0))[0]
        start = 0 if first <= _LEAD else line.find(" ", first - _LEAD, first) + 1 or first - _LEAD
        end = start + _EXCERPT
        return f"{'…' * (start > 0)}{line[start:end]}{'…' * (end < len(line))}"


def ranked(query: Query, texts: Iterable[Text]) -> list[Ref]:
    """Best first; of equally good ones, the unfinished, then the most recently changed."""
    ranks = []
    for ref, text, active, updated_at in texts:
        if query.fits(text):
            score = _TITLE_WEIGHT * query.score(text.partition(BETWEEN)[0]) + query.score(text)
            ranks.append((-score, not active, -updated_at, ref))
    return [rank[-1] for rank in sorted(ranks)]


def match(query: Query, thread: Thread, detail: ThreadDetail | None) -> Match:
    place, text = max(own_words(detail or thread), key=lambda pair: query.score(plain(pair[1])))
    excerpt = harmless_line(query.excerpt(text))
    return Match(thread, place, excerpt, query.spans(excerpt))
