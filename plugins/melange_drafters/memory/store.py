"""One construct's memory, in SQLite with a full-text index."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from attrs import field, frozen

from melange import Database, InvalidInput, NotFound, Thread, clock
from melange.protocol import harmless_line, likeness, shortened, telling_words

# AUTOINCREMENT: the number of a forgotten entry must never come to mean another.
_MIGRATIONS = [
    """
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL,
        url TEXT UNIQUE, thread TEXT, title TEXT, outcome TEXT, pinned INTEGER NOT NULL DEFAULT 0,
        weight REAL NOT NULL DEFAULT 1, created_at REAL NOT NULL, used_at REAL NOT NULL);
    CREATE VIRTUAL TABLE search USING fts5(subject, rest, tokenize = 'porter unicode61')
    """
]
_NOTE = "SELECT id FROM entries WHERE url IS NULL AND text = :text"
_LONGEST_NOTE = 1000
_MOST_WORDS = 40
#: The `likeness` that a decision's title must have.
_SIMILAR = 0.6
_HALF_LIFE = timedelta(days=90)
_ARCHIVED_BELOW = 0.25
_LONGEST_REASON = 200


@frozen(kw_only=True)
class Entry:
    """A note that the operator stated, or their latest decision on a thread."""

    #: Its number in `melange memory`.
    id: int
    #: The note, or the reason that was given with the decision.
    text: str
    #: The address of the thread that was decided. It is empty for a note, like the next three.
    url: str
    #: That thread's reference.
    thread: str
    #: Its title, which may be anybody's text.
    title: str
    #: What was decided.
    outcome: str
    #: Whether it never fades, and goes to every draft.
    pinned: bool
    #: When it was stored.
    created_at: datetime
    #: One to begin with, and one more for each day on which it was of use.
    weight: float = field(eq=False)

    @property
    def stated(self) -> bool:
        """Whether it is a note, in the operator's own words."""
        return not self.url

    @property
    def archived(self) -> bool:
        """Whether it has faded too far to be recalled. A search still finds it."""
        return self.weight < _ARCHIVED_BELOW

    @property
    def verdict(self) -> str:
        """Such as `declined: out of scope`."""
        reason = shortened(harmless_line(self.text), _LONGEST_REASON)
        return f"{self.outcome}: {reason}" if reason else self.outcome

    @property
    def line(self) -> str:
        """The entry on one line, safe to print."""
        if self.stated:
            return harmless_line(self.text)
        return f'{self.thread} "{harmless_line(self.title)}", {self.verdict}'


class Memory:
    """One construct's notes and decisions, kept in the user's state folder."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def remember(self, text: str) -> Entry:
        """Keep a note until it is forgotten. The same note again is the same entry."""
        text = text.encode(errors="replace").decode().strip()
        if not 0 < len(text) <= _LONGEST_NOTE:
            raise InvalidInput(f"A note has 1 to {_LONGEST_NOTE} characters, not {len(text)}.")
        with self._transaction() as db:
            db.execute(
                "INSERT INTO entries (text, created_at, used_at) SELECT :text, :now, :now"
                f" WHERE NOT EXISTS ({_NOTE})",
                {"text": text, "now": clock.now().timestamp()},
            )
            (number,) = db.execute(_NOTE, {"text": text}).fetchone()
            _index(db, number, text, "")
            return _entry(db, number)

    def record(self, thread: Thread, reason: str) -> None:
        """Keep a decision, in place of an earlier one on that thread."""
        values = {"url": thread.url, "thread": thread.ref.short, "title": thread.title}
        with self._transaction() as db:
            db.execute(
                "INSERT INTO entries (text, url, thread, title, outcome, created_at, used_at)"
                " VALUES (:text, :url, :thread, :title, :outcome, :now, :now)"
                " ON CONFLICT (url) DO UPDATE SET text = :text, title = :title, outcome = :outcome,"
                " weight = max(weight, 1), used_at = :now",
                values | {"text": reason, "outcome": thread.status, "now": clock.now().timestamp()},
            )
            (number,) = db.execute("SELECT id FROM entries WHERE url = :url", values).fetchone()
            _index(db, number, thread.title, f"{thread.ref.short} {thread.status} {reason}")

    def entries(self, *, archived: bool = False) -> list[Entry]:
        """Those in use, or else those in the archive, newest first."""
        with self._transaction() as db:
            found = map(_read, db.execute("SELECT * FROM entries ORDER BY id DESC"))
            return [entry for entry in found if entry.archived == archived]

    def search(self, text: str) -> list[Entry]:
        """The entries that hold every word, archived ones too, best first."""
        query = " ".join(f'"{word}"*' for word in telling_words(text)[:_MOST_WORDS]) or '""'
        with self._transaction() as db:
            found = db.execute("SELECT rowid FROM search(?) ORDER BY rank", [query]).fetchall()
            return [_entry(db, number) for (number,) in found]

    def recall(self, title: str, *, limit: int, but: str | None = None) -> list[Entry]:
        """What bears on a thread of this title, `but` the one at that URL. They gain weight."""
        wanted = telling_words(title)[:_MOST_WORDS]
        with self._transaction() as db:
            shared = Counter(
                number
                for word in wanted
                for (number,) in db.execute("SELECT rowid FROM search(?)", [f'subject:"{word}"'])
            )
            scores = {}
            for number, count in shared.items():
                entry = _entry(db, number)
                if entry.url != but and (fit := _fit(entry, count, title)):
                    # A closer match always wins; weight decides between equals.
                    scores[entry] = (entry.stated, fit, entry.weight, entry.id)
            best = sorted(scores, key=scores.__getitem__, reverse=True)[:limit]
            # Once a day at most, so that looking at one card ten times is one use.
            now, day = clock.now().timestamp(), timedelta(days=1).total_seconds()
            db.executemany(
                "UPDATE entries SET weight = ?, used_at = ? WHERE id = ? AND used_at < ?",
                [(each.weight + 1, now, each.id, now - day) for each in best],
            )
            return best

    def pin(self, number: int, *, pinned: bool = True) -> Entry:
        """A pinned entry never fades, leaves the archive, and goes with every draft."""
        with self._transaction() as db:
            entry = _entry(db, number)
            if entry.pinned != pinned:
                db.execute(
                    "UPDATE entries SET pinned = ?, weight = ?, used_at = ? WHERE id = ?",
                    [pinned, max(entry.weight, 1), clock.now().timestamp(), number],
                )
            return _entry(db, number)

    def forget(self, *numbers: int) -> list[Entry]:
        """Delete these entries, or none if one is unknown. Nothing else ever deletes one."""
        with self._transaction() as db:
            entries = [_entry(db, number) for number in dict.fromkeys(numbers)]
            for entry in entries:
                db.execute("DELETE FROM entries WHERE id = ?", [entry.id])
                db.execute("DELETE FROM search WHERE rowid = ?", [entry.id])
            # Until it is rewritten, the index keeps the words.
            db.execute("INSERT INTO search (search) VALUES ('optimize')")
            return entries

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with Database(self.path, _MIGRATIONS).transaction() as db:
            db.execute("PRAGMA secure_delete = ON")
            yield db


def _entry(db: sqlite3.Connection, number: int) -> Entry:
    # As text, since a number that a user types may be too large for SQLite.
    if row := db.execute("SELECT * FROM entries WHERE id = ?", [str(number)]).fetchone():
        return _read(row)
    raise NotFound(f"Memory has no entry {number}.", "`melange memory` lists them.")


def _read(row: sqlite3.Row) -> Entry:
    unused_for = clock.now() - datetime.fromtimestamp(row["used_at"], UTC)
    half_lives = max(0, unused_for / _HALF_LIFE) if row["url"] and not row["pinned"] else 0
    return Entry(
        id=row["id"],
        **{name: row[name] or "" for name in ("text", "url", "thread", "title", "outcome")},
        pinned=bool(row["pinned"]),
        created_at=datetime.fromtimestamp(row["created_at"], UTC),
        weight=row["weight"] * 0.5**half_lives,
    )


def _index(db: sqlite3.Connection, number: int, subject: str, rest: str) -> None:
    db.execute(
        "INSERT OR REPLACE INTO search (rowid, subject, rest) VALUES (?, ?, ?)",
        [number, " ".join(telling_words(subject)), " ".join(telling_words(rest))],
    )


def _fit(entry: Entry, shared_words: int, title: str) -> float:
    """How well an entry fits a title: zero if too little to mention."""
    if entry.stated:
        return shared_words
    score = likeness(title, entry.title)
    return score if score >= _SIMILAR and not entry.archived else 0
