"""Full-text search: which of the threads that the index offers fit, and how well."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from attrs import frozen

from ..listings import Listing
from ..protocol import Ref, Thread, ThreadDetail, harmless_line
from ..store.fulltext import BETWEEN, Place, own_words, plain
from ..store.store import Text
from .query import Query

_TITLE_WEIGHT = 3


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
