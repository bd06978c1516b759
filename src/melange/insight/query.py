"""The words of a search, and where they stand in a text."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate

from ..errors import InvalidInput
from ..store.fulltext import plain

_LEAD, _EXCERPT = 30, 120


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
