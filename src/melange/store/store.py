"""The store: raw issues in, folded rows out. It is a copy of the forge, and can be rebuilt."""

from __future__ import annotations

import json
import math
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from attrs import asdict, evolve

from ..errors import MelangeError
from ..protocol import Identity, Issue, Ref, Thread, ThreadDetail
from ..protocol.copies import (
    beside_copies,
    is_idle,
    keys_of_marker,
    matter_of,
    parties_as_sent,
    post_key,
    was_active,
)
from ..protocol.fold import fold
from ..protocol.labels import has_label
from ..protocol.places import name_now, reads
from ..protocol.reach import counts, in_archive
from ..protocol.snooze import KeptSnooze
from ..protocol.thread import TURN_LASTS
from ..protocol.ties import as_duplicate, as_original, original_of, rests_on_tracking, tied_at
from ..protocol.waking import hides
from ..state.database import Database
from .directories import READERS_OWN, Versions
from .file import removed_if_damaged, seal, unseal
from .fulltext import plain, searched_text, trigram_query
from .issues import dump_issue, load_issue
from .rows import ONE, Rows
from .stems import StemIndex, Stems
from .summaries import summary_json

_UNSETTLED = "id IN (SELECT id FROM threads INDEXED BY to_settle WHERE unsettled)"
# How far the forge's clock may run ahead of this machine's before its stamps are doubted.
_MOST_SKEW = timedelta(days=1)
# SQLite limits the depth of an expression.
_MOST_WORDS = 20
# Indexing would slow a first sync, so it waits for this many threads. A search reads through
# them in a few milliseconds, and the first look for similar threads indexes them in a second.
MOST_UNINDEXED = 2000

_Value = TypeVar("_Value")


class Text(NamedTuple):
    """A thread's `searched_text`, and what ranks it beside others that fit as well."""

    ref: Ref
    text: str
    active: bool
    updated_at: float


class Store(Rows):
    """The rows, with the issues that they are folded from.

    A row is folded from its issue and from facts: someone's role, a repository's directory, another
    thread. `uses` holds which, so a row is folded anew whenever one of them changes.
    """

    def __init__(self, db: sqlite3.Connection, identity: Identity) -> None:
        super().__init__(db, identity)
        self._stems = StemIndex(db)
        self._stale: set[int] = set()
        self._versions: dict[str, Versions] = {}
        #: The facts that this transaction's threads were folded from.
        self.used: set[str] = set()

    @classmethod
    @contextmanager
    def open(
        cls, database: Database, identity: Identity, *, write: bool = False
    ) -> Iterator[Store]:
        with removed_if_damaged(database):
            if not write:
                with database.reading() as db:
                    if (store := cls(db, identity)).are_current:
                        yield store
                        return
            with database.transaction() as db:
                if not (store := cls(db, identity)).are_current:
                    store._fold_all()
                    store.note("rules", store._rules)
                yield store
                store.settle()

    @classmethod
    def aside(
        cls, database: Database, identity: Identity, read: Callable[[Store], _Value]
    ) -> Callable[[], _Value | None]:
        """One read, for a thread beside a sync. It gives None if the store is outdated or unsound.

        The file is opened now, and that thread never makes, locks or removes it under the sync.
        """
        with suppress(MelangeError, UnicodeDecodeError), ExitStack() as stack:
            store = cls(stack.enter_context(database.reading()), identity)
            if store.are_current:
                opened = stack.pop_all()

                def later() -> _Value | None:
                    with suppress(MelangeError, UnicodeDecodeError), opened:
                        return read(store)
                    return None

                return later
        return lambda: None

    # Threads

    def foreign(self, finished_within: timedelta) -> list[ThreadDetail]:
        """The active or lately finished ones under another owner that lists leave out."""
        issues = self._issues("hidden AND finished_at >= ?", self._ago(finished_within))
        return [thread for thread in map(self.read, issues) if not self._is_idle_copy(thread)]

    def titled(self, part: str) -> list[Thread]:
        """At least those with this in their title."""
        narrow = "SELECT id FROM threads INDEXED BY by_handle WHERE instr(title, ?)"
        return self._summaries(f"id IN ({narrow})", _title(part))

    def unsettled(self) -> list[ThreadDetail]:
        """The active ones, and those whose end is not fully written down, if they can change."""
        threads = map(self.read, self._issues(_UNSETTLED))
        return [t for t in threads if not t.archived and counts(t, self._identity)]

    def details(self, refs: Iterable[Ref]) -> dict[Ref, ThreadDetail]:
        """Leaving out those that are not stored."""
        issues = (issue for ref in refs for issue in self._issues(ONE, ref.repo, ref.number))
        return {issue.ref: self.read(issue) for issue in issues}

    def detailed(self, threads: Sequence[Thread]) -> tuple[ThreadDetail, ...]:
        """Each with its text, which is empty for one that has gone since it was listed."""
        details = self.details(thread.ref for thread in threads)
        return tuple(
            details.get(t.ref) or ThreadDetail(**asdict(t, recurse=False)) for t in threads
        )

    def asleep(self, snoozes: Iterable[KeptSnooze]) -> set[Ref]:
        by_ref = {snooze.ref: snooze for snooze in snoozes}
        return {ref for ref, thread in self.details(by_ref).items() if hides(by_ref[ref], thread)}

    def texts(self, words: Sequence[str]) -> Iterator[Text]:
        """At least those that hold all these plain words, whole or as parts of longer ones."""
        scanned = [("instr(text, ?)", word) for word in words[:_MOST_WORDS]]
        matched = [("texts MATCH ?", query)] if (query := trigram_query(words)) else []
        for table, tests in (("new_texts", scanned), ("texts", scanned + matched)):
            rows = self._db.execute(
                f"""SELECT repo, number, text, finished_at, updated_at
                FROM {table} CROSS JOIN threads ON threads.id = {table}.rowid
                WHERE {" AND ".join(test for test, _ in tests)} AND NOT hidden""",
                [value for _, value in tests],
            )
            for repo, number, text, finished_at, updated_at in rows:
                yield Text(Ref(repo, number), text, finished_at == math.inf, updated_at)

    @property
    def has_all_stems(self) -> bool:
        query = "SELECT 1 FROM issues WHERE id > ?"
        return not self._db.execute(query, [self._stems.last_row]).fetchone()

    def most_like(self, stems: Stems, limit: int) -> list[tuple[Thread, float]]:
        """Each with its score, best first. Unless it `has_all_stems`, this writes."""
        self._index_stems()
        best = self._stems.closest(stems, limit)[:limit]
        return [(t, score) for score, row in best for t in self._summaries("id = ?", row)]

    # Facts

    def note(self, name: str, value: object) -> None:
        if value != self.fact(name):
            self._versions.pop(name, None)
            if not self._changes_no_side(name, value):
                self._outdate_users(name)
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", (name, seal(json.dumps(value))))

    def _changes_no_side(self, name: str, value: object) -> bool:
        """A repository that turns out to publish nothing differs only for its commands."""
        kind, _, repo = name.partition(" ")
        is_empty = kind == "directory" and value in ([], READERS_OWN)
        return is_empty and self.fact(name) is None and not self.fact(f"commands {repo}")

    def mark_archived(self, states: Mapping[str, bool]) -> None:
        for repo, archived in states.items():
            if archived != (repo in self.archived):
                self.archived ^= {repo}
                self.note("archived", sorted(self.archived))
                self._outdate("repo = ?", repo)

    # Issues in

    def put(self, issues: Iterable[Issue], read_at: datetime) -> list[ThreadDetail]:
        """Keep each issue, unless a later state of it is stored.

        It gives those that are new, or that have changed after a long rest.
        """
        query = f"""SELECT id, updated_at, read_at, issue, labels IS NULL
            FROM threads JOIN issues USING (id) WHERE {ONE}"""
        read, new = read_at.timestamp(), []
        for issue in (each for each in issues if reads(self._identity, each.ref.repo)):
            held = self._db.execute(query, (issue.ref.repo, issue.ref.number)).fetchone()
            if held and self._is_later(held, issue, read):
                continue
            sealed = seal(dump_issue(issue))
            if held and held[3] == sealed:
                self._db.execute("UPDATE threads SET read_at = ? WHERE id = ?", (read, held[0]))
                uses = self._db.execute("SELECT fact FROM uses WHERE thread = ?", [held[0]])
                self.used.update(fact for (fact,) in uses)
                continue
            if held:
                self._delete("id = ?", held[0])
            thread = self._insert(issue, sealed, read)
            rested = held and held[4] and held[1] < self._ago(TURN_LASTS)
            new += [thread] if rested or not held else []
        return new

    def drop(self, refs: Iterable[Ref]) -> None:
        for ref in refs:
            self._delete(ONE, ref.repo, ref.number)

    def drop_repo(self, repo: str) -> None:
        self._delete("repo = ?", repo)

    def settle(self) -> None:
        """Fold anew every row whose facts have changed, and those that this changes in turn."""
        query = """SELECT summary, hidden, read_at, issue FROM threads JOIN issues USING (id)
            WHERE id = ?"""
        while self._stale:
            row = self._stale.pop()
            for summary, hidden, read_at, sealed in self._db.execute(query, [row]).fetchall():
                issue = load_issue(unseal(sealed))
                thread, uses = self._fold(issue)
                if (summary, hidden) == (_summary(thread), self.is_hidden(thread)):
                    # Its conversation and history may read differently all the same.
                    self._db.execute(
                        "UPDATE threads SET revision = ? WHERE id = ?", (self._revision, row)
                    )
                    self._note_uses(row, uses)
                else:
                    self._delete("id = ?", row)
                    self._insert(issue, sealed, read_at)
        self._update_indexes()

    # Rows out

    def read(self, issue: Issue) -> ThreadDetail:
        return self._fold(issue)[0]

    def _fold(self, issue: Issue) -> tuple[ThreadDetail, set[str]]:
        repo = issue.ref.repo.lower()
        uses = {name := f"directory {repo}"}

        def use(fact: str) -> Any:
            uses.add(fact)
            return self.fact(fact)

        def find(ref: Ref) -> Thread | None:
            if ref == issue.ref:
                return thread  # Duplicates may form a circle, and its own row may be gone.
            uses.add(f"thread {_key(ref)}")
            return next(iter(self._summaries(ONE, ref.repo, ref.number)), None)

        if name not in self._versions:
            self._versions[name] = Versions(self.fact(name), self._identity)
        directory = self._versions[name].directory(
            lambda: uses.add(f"commands {repo}"), lambda login: use(f"triager {repo} {login}")
        )
        thread = fold(issue, self._identity, self._now, directory)
        thread = in_archive(thread) if repo in self.archived else thread
        if thread.original:
            copy: Thread = thread
            named = find(thread.original)
            is_older = named and named.created_at <= tied_at(thread)
            thread = as_duplicate(thread, original_of(copy, find) if is_older else None)
        elif not thread.follow_up and (before := self._leading_to(thread.ref)):
            uses.update(f"thread {_key(each.ref)}" for each in before)
            thread = as_original(thread, [each for each in before if each.duplicate_of])
        if (tracking := thread.tracking) and rests_on_tracking(thread):
            tie, created_at = use(f"tracking {_key(tracking)}") or (None, 0)
            is_older = created_at <= tied_at(thread).timestamp()
            thread = evolve(thread, tie=tie if is_older else "unreadable")
        self.used |= uses
        return beside_copies(thread, self._copies(thread)), uses

    def _insert(self, issue: Issue, sealed: bytes, read_at: float) -> ThreadDetail:
        thread, uses = self._fold(issue)
        tidy = issue.closed_at and has_label(issue.labels, f"status:{thread.status}")
        original = _key(thread.continues_in) if thread.continues_in else None
        post, matter = post_key(issue), matter_of(thread)
        # Before it is there itself, so that it does not outdate itself.
        self._outdate_relatives(issue.ref, original, post, matter)
        row = self._db.execute(
            "INSERT INTO threads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                thread.repo,
                thread.number,
                thread.updated_at.timestamp(),
                read_at,
                None if issue.closed_at else "\n".join(issue.labels),
                post,
                self._revision,
                thread.resolved_at.timestamp() if thread.resolved_at else math.inf,
                bool(thread.active or not tidy or thread.caught_up),
                self.is_hidden(thread),
                _news_until(thread) if thread.direction or thread.followed else None,
                original,
                matter,
                bool(thread.original) and (thread.tie == "dropped" or thread.returned),
                _title(thread.title),
                _summary(thread),
            ),
        ).lastrowid
        self._db.execute("INSERT INTO issues VALUES (?, ?)", (row, sealed))
        self._db.execute("INSERT INTO new_texts VALUES (?, ?)", (row, searched_text(thread)))
        self._note_uses(row, uses)
        return thread

    def _update_indexes(self) -> None:
        (waiting,) = self._db.execute("SELECT count(*) FROM new_texts").fetchone()
        if is_due := waiting > MOST_UNINDEXED:
            self._db.execute("INSERT INTO texts (rowid, text) SELECT * FROM new_texts")
            self._db.execute("DELETE FROM new_texts")
        # Once begun, the stems are kept up, so that no later look has to wait for a writer.
        if is_due or self._stems.last_row:
            self._index_stems()
        self._stems.count()

    def _index_stems(self) -> None:
        query = "SELECT id, issue FROM issues WHERE id > ? ORDER BY id"
        for row, issue in self._db.execute(query, [self._stems.last_row]):
            self._stems.add(row, Stems.of(load_issue(unseal(issue))))

    def _note_uses(self, row: int | None, uses: set[str]) -> None:
        self._db.execute("DELETE FROM uses WHERE thread = ?", [row])
        self._db.executemany("INSERT INTO uses VALUES (?, ?)", [(row, fact) for fact in uses])
        wanted = [[fact] for fact in uses if not fact.startswith("thread ")]
        self._db.executemany("INSERT OR IGNORE INTO facts VALUES (?, NULL)", wanted)

    def _delete(self, where: str, *values: object) -> None:
        query = f"SELECT id, repo, number, original, post, matter FROM threads WHERE {where}"
        for row, repo, number, original, post, matter in self._db.execute(query, values).fetchall():
            self._stems.remove(row)
            for table in ("threads", "issues", "new_texts", "texts"):
                self._db.execute(f"DELETE FROM {table} WHERE rowid = ?", [row])
            self._db.execute("DELETE FROM uses WHERE thread = ?", [row])
            self._stale.discard(row)
            self._outdate_relatives(Ref(repo, number), original, post, matter)
            self.note("revision", self._revision)

    def _outdate_relatives(
        self, ref: Ref, original: str | None, post: str | None, matter: str | None
    ) -> None:
        """Originals and their duplicates tell of each other, and so do the copies of one post."""
        self._outdate_users(f"thread {_key(ref)}")
        if original and (named := Ref.parse(original)):
            self._outdate_users(f"thread {original}")
            self._outdate(ONE, named.repo, named.number)
        if post:
            self._outdate("post BETWEEN ? AND ?", *keys_of_marker(post))
        if matter:
            self._outdate("matter = ?", matter)

    def _outdate_users(self, fact: str) -> None:
        rows = self._db.execute("SELECT thread FROM uses WHERE fact = ?", [fact])
        self._stale.update(row for (row,) in rows)

    def _outdate(self, where: str, *values: object) -> None:
        rows = self._db.execute(f"SELECT id FROM threads WHERE {where}", values)
        self._stale.update(row for (row,) in rows)

    def _fold_all(self) -> None:
        """As the identity and the rules now are."""
        if not self.fact("id"):
            self.note("id", self._db.execute("SELECT hex(randomblob(8))").fetchone()[0])
            self.note("revision", 0)
        for repo in self.repos():
            if (name := name_now(self._identity, repo)) != repo:
                self._copy(repo, name)
            if name != repo or not reads(self._identity, repo):
                self.drop_repo(repo)
        self._outdate("1")
        self.settle()

    def _copy(self, repo: str, name: str) -> None:
        """Store a repository's issues under its new name too."""
        query = "SELECT id, read_at FROM threads WHERE repo = ?"
        for row, read_at in self._db.execute(query, [repo]).fetchall():
            (issue,) = self._issues("id = ?", row)
            url = issue.url.replace(f"/{issue.ref.repo}/", f"/{name}/")
            moved = evolve(issue, ref=Ref(name, issue.ref.number), url=url)
            self.put([moved], datetime.fromtimestamp(read_at, UTC))

    def _is_later(self, held: Sequence[Any], issue: Issue, read: float) -> bool:
        _, updated_at, read_at, sealed, _ = held
        if (updated_at, read_at) <= (issue.updated_at.timestamp(), read):
            return False
        # A repository's name can pass to another, whose issue of that number may be older.
        replaced = read_at <= read and load_issue(unseal(sealed)).id != issue.id
        # What was stored while a clock ran fast must not outrank all that is read later.
        past = read_at <= self._now.timestamp() and updated_at <= self._ago(-_MOST_SKEW)
        return past and not replaced

    def _is_idle_copy(self, thread: ThreadDetail) -> bool:
        copies = self._copies(thread) if is_idle(thread) else {}
        return any(same for number, same in copies.items() if number < thread.number)

    def is_hidden(self, thread: ThreadDetail) -> bool:
        if self._is_idle_copy(thread):
            return True
        author = thread.repo.lower(), thread.from_.lower()
        only_reads = thread.outside and self.fact(f"triager {' '.join(author)}") is False
        return not counts(thread, self._identity, [author] if only_reads else ())

    def _copies(self, thread: ThreadDetail) -> dict[int, bool]:
        """The other issues in its repository with its marker or key, and if each is the same."""
        if not (issue := thread.issue) or not (post := post_key(issue)):
            return {}
        query = """SELECT number, post FROM threads
            WHERE post BETWEEN ? AND ? AND +repo = ? AND number != ?"""
        rows = self._db.execute(query, (*keys_of_marker(post), issue.ref.repo, issue.ref.number))
        copies = {number: other == post for number, other in rows}
        return copies | dict.fromkeys(self._raced(thread, issue), True)

    def _raced(self, thread: ThreadDetail, own: Issue) -> Iterator[int]:
        """The numbers of the listed threads that stood under its key when it was sent."""
        where = "matter = ? AND +repo = ? AND +number < ? AND +finished_at > ? AND NOT hidden"
        values = (matter_of(thread), thread.repo, thread.number, thread.created_at.timestamp())
        for issue in list(self._issues(where, *values)) if thread.key else ():
            is_alike = parties_as_sent(issue) == parties_as_sent(own)
            if is_alike and was_active(self.read(issue), thread.created_at):
                yield issue.ref.number

    def _leading_to(self, original: Ref) -> list[Thread]:
        """Its duplicates and the thread that it follows up, and theirs."""
        found: dict[Ref, Thread] = {}
        queue = [original]
        for ref in queue:
            for copy in self._summaries("original = ?", _key(ref)):
                if copy.ref != original and copy.ref not in found:
                    found[copy.ref] = copy
                    queue.append(copy.ref)
        return list(found.values())

    @cached_property
    def _revision(self) -> int:
        """The number that this transaction's changes share."""
        revision: int = self.fact("revision") + 1
        self.note("revision", revision)
        return revision

    def _issues(self, where: str, *values: object) -> Iterator[Issue]:
        query = f"SELECT issue FROM threads JOIN issues USING (id) WHERE {where}"
        return (load_issue(unseal(issue)) for (issue,) in self._db.execute(query, values))


def _key(ref: Ref) -> str:
    return str(ref).lower()


def _news_until(thread: Thread) -> float:
    if thread.active or thread.returned or (thread.duplicate_of and thread.tie == "open"):
        return math.inf
    return max(
        at.timestamp() for at in (thread.resolved_at, thread.heard_at, thread.created_at) if at
    )


def _title(text: str) -> str:
    return " ".join(plain(text).split())


def _summary(thread: Thread) -> bytes:
    return seal(json.dumps(summary_json(thread)))
