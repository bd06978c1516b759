"""The index that finds the threads most like a text, in a time that history hardly adds to."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate, chain
from typing import NamedTuple

from ..protocol import TEXT_FIELDS, Draft, Issue, read_body
from ..protocol.draft import read_title
from ..protocol.similarity import TITLE_WEIGHT, cosine, rarity, stems, weigh

# The index proposes this many threads, by the text's rarest stems, and each is then scored in full.
_PROPOSED = 100
_MOST_STEMS = 60
# How many entries of the index it reads for that.
_MOST_READ = 10_000
# SQLite limits the values in one statement.
_AT_ONCE = 900


class Stems(NamedTuple):
    """Those of a title and of its text, with spaces between. Replies are no part of a request."""

    title: str
    text: str

    @classmethod
    def of(cls, subject: Issue | Draft) -> Stems:
        if isinstance(subject, Draft):
            title, texts = subject.title, [*subject.texts.values()]
        else:
            title, body = read_title(subject.title), read_body(subject.body)
            texts = [*(body[name] for name in TEXT_FIELDS), body.extra]
        return cls(" ".join(stems(title)), " ".join(chain.from_iterable(map(stems, texts))))

    @property
    def distinct(self) -> set[str]:
        return {*self.title.split(), *self.text.split()}

    def weights(self) -> dict[str, float]:
        return weigh(self.title.split(), self.text.split())


class StemIndex:
    """Each thread's stems, under the thread's row, and how many threads have each."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._uncounted: Counter[str] = Counter()

    @property
    def last_row(self) -> int:
        """Rows are added in order, so those after it are not here yet."""
        found = self._db.execute("SELECT rowid FROM stems ORDER BY rowid DESC LIMIT 1").fetchone()
        return int(found[0]) if found else 0

    def get(self, row: int) -> Stems:
        found = self._db.execute("SELECT * FROM stems WHERE rowid = ?", [row]).fetchone()
        return Stems(*found or ("", ""))

    def add(self, row: int, each: Stems) -> None:
        self._db.execute("INSERT INTO stems (rowid, title, text) VALUES (?, ?, ?)", (row, *each))
        self._uncounted.update(each.distinct)

    def remove(self, row: int) -> None:
        self._uncounted.subtract(self.get(row).distinct)
        self._db.execute("DELETE FROM stems WHERE rowid = ?", [row])

    def count(self) -> None:
        """Bring the counts up to date, which is far quicker for many threads at once."""
        changes = [(stem, n) for stem in sorted(self._uncounted) if (n := self._uncounted[stem])]
        if changes:
            self._db.executemany(
                """INSERT INTO stem_counts VALUES (?, ?)
                ON CONFLICT (stem) DO UPDATE SET threads = threads + excluded.threads""",
                changes,
            )
        self._uncounted.clear()

    def closest(self, wanted: Stems, limit: int) -> list[tuple[float, int]]:
        """Scores and rows, best first: `limit` at least, if so many share a rare stem with it."""
        self.count()
        (total,) = self._db.execute("SELECT count(*) FROM threads").fetchone()
        ours = wanted.weights()
        counts = self._counts(ours)
        proposed = {
            row: self.get(row).weights() for row in self._propose(ours, counts, total, limit)
        }
        counts |= self._counts(set().union(*proposed.values()) - counts.keys())
        rarities = {stem: rarity(count, total) for stem, count in counts.items()}

        def scaled(weights: Mapping[str, float]) -> dict[str, float]:
            return {stem: weight * rarities[stem] for stem, weight in weights.items()}

        ours = scaled(ours)
        scores = ((cosine(ours, scaled(theirs)), row) for row, theirs in proposed.items())
        return sorted(scores, reverse=True)

    def _propose(
        self, weights: Mapping[str, float], counts: Mapping[str, int], total: int, limit: int
    ) -> list[int]:
        held = [stem for stem in weights if counts[stem] > 0]
        held.sort(key=lambda stem: -weights[stem] * rarity(counts[stem], total) ** 2)
        read = accumulate(counts[stem] for stem in held[:_MOST_STEMS])
        asked = held[: sum(so_far <= _MOST_READ for so_far in read) or 1]
        if not asked:
            return []
        rows = self._db.execute(
            f"SELECT rowid FROM stems(?) ORDER BY bm25(stems, {TITLE_WEIGHT}, 1) LIMIT ?",
            (" OR ".join(f'"{stem}"' for stem in asked), min(total, max(limit, _PROPOSED))),
        )
        return [row for (row,) in rows]

    def _counts(self, wanted: Iterable[str]) -> dict[str, int]:
        counts = dict.fromkeys(wanted, 0)
        names = list(counts)
        for start in range(0, len(names), _AT_ONCE):
            some = names[start : start + _AT_ONCE]
            query = f"SELECT * FROM stem_counts WHERE stem IN ({', '.join('?' * len(some))})"
            counts.update(self._db.execute(query, some))
        return counts
