"""The store: every issue, and what is derived from each. It can always be rebuilt."""

from __future__ import annotations

import hashlib
import json
import math
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property, wraps
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, TypeVar

import attrs

from .. import clock
from ..protocol import Identity, Issue, Ref, Thread, ThreadDetail, Tie, read_thread
from ..protocol.commands import Operators
from ..protocol.copies import beside_copies, is_idle, keys_of_marker, post_key
from ..protocol.labels import has_label
from ..protocol.places import name_now, reads
from ..protocol.reach import counts, in_archive
from ..state.database import Damaged, Database
from .fulltext import fold, searched_text, trigram_query
from .issues import dump_issue, load_issue
from .operators import Checked
from .schema import MIGRATIONS, seal, unseal
from .stems import StemIndex, Stems
from .summaries import read_summary, summary_json
from .ties import Ties, key

# How far the forge's clock may run ahead of this machine's before its stamps are doubted.
_MOST_SKEW = timedelta(days=1)
# SQLite limits the depth of an expression.
_MOST_WORDS = 20

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def rebuilding(call: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """A damaged store removes itself, so a call that meets one starts again on a new one."""

    @wraps(call)
    def again(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        try:
            return call(*arguments, **options)
        except Damaged:
            return call(*arguments, **options)

    return again


class Store:
    """One file for each forge, organisation and construct."""

    def __init__(self, folder: Path, identity: Identity, forge: str) -> None:
        key = hashlib.sha256(ascii((forge, identity.org.lower())).encode()).hexdigest()[:16]
        path = folder / f"{identity.name}-{key}.sqlite3"
        self._database = Database(path, MIGRATIONS, durable=False)
        self._identity = identity
        self._derivation = zlib.crc32(ascii(identity).encode(), _rules())
        if not path.exists():
            # Earlier versions left a store for each state of the configuration.
            for old in folder.glob(f"{identity.name}-{'[0-9a-f]' * 16}-v[0-9].sqlite3"):
                old.unlink(missing_ok=True)

    @contextmanager
    def reading(self) -> Iterator[Stored]:
        with self._using(self._database.reading()) as stored:
            if stored.fact("derivation") == self._derivation:
                yield stored
                return
        with self.writing() as stored:
            yield stored

    @contextmanager
    def writing(self) -> Iterator[Stored]:
        with self._using(self._database.transaction()) as stored:
            if stored.fact("derivation") != self._derivation:
                stored.derive_all()
                stored.note("derivation", self._derivation)
            yield stored
            stored.derive_relatives()
            stored.stems.count()

    @contextmanager
    def _using(self, transaction: AbstractContextManager[sqlite3.Connection]) -> Iterator[Stored]:
        path = self._database.path
        try:
            with transaction as db:
                db.row_factory, db.text_factory = None, bytes.decode
                yield Stored(db, self._identity)
        except (Damaged, UnicodeDecodeError) as error:
            for suffix in ("", "-wal", "-shm"):
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            hint = "It has been removed. Run the command again to rebuild it."
            raise Damaged(f"{path} is damaged.", hint) from error


class Changes(NamedTuple):
    """The threads that changed after some position, and the position to ask from next."""

    refs: list[Ref]
    position: str


class Text(NamedTuple):
    """A thread's `searched_text`, and what ranks it beside others that fit as well."""

    ref: Ref
    text: str
    active: bool
    updated_at: float


class Stored:
    """The store's content, within one transaction. Lists come by repository and number."""

    def __init__(self, db: sqlite3.Connection, identity: Identity) -> None:
        self._db = db
        self._identity = identity
        self._now = clock.now()
        self.stems = StemIndex(db)
        #: The originals and duplicates of what this transaction has changed.
        self._relatives: set[Ref] = set()

    # Threads

    def summaries(
        self, finished_within: timedelta | None = None, among: Iterable[Ref] | None = None
    ) -> list[Thread]:
        """All of them, or the active ones and those that finished lately; or only some of those."""
        where, values = "1", []
        if finished_within is not None:
            where = "finished_at >= ?"
            values = [self._now.timestamp() - finished_within.total_seconds()]
        if among is None:
            return self._summaries(where, *values)
        where += " AND repo = ? AND number = ?"
        return [t for ref in among for t in self._summaries(where, *values, ref.repo, ref.number)]

    def ours(self, finished_within: timedelta) -> list[Thread]:
        """As `summaries`, without those that are only between other constructs."""
        since = self._now.timestamp() - finished_within.total_seconds()
        return self._summaries("ours AND finished_at >= ?", since)

    def adrift(self) -> list[Thread]:
        """The duplicates whose original was withdrawn, or is lost to their receiver."""
        return self._summaries("id IN (SELECT id FROM threads INDEXED BY to_rejoin WHERE adrift)")

    def tracking_issues(self) -> list[Ref]:
        """Those of the threads that this construct has accepted, and not finished."""
        query = "SELECT DISTINCT tracking FROM threads WHERE tracking IS NOT NULL"
        return [ref for (text,) in self._db.execute(query) if (ref := Ref.parse(text))]

    def repos_of_originals(self) -> set[str]:
        """Where the duplicates say that their originals are, lower-cased."""
        query = "SELECT DISTINCT original FROM threads WHERE original IS NOT NULL"
        return {text.partition("#")[0] for (text,) in self._db.execute(query)}

    def refs(self) -> list[Ref]:
        query = "SELECT repo, number FROM threads WHERE NOT folded ORDER BY repo, number"
        return [Ref(*row) for row in self._db.execute(query)]

    def numbered(self, number: int) -> list[Thread]:
        return self._summaries("number = ?", number)

    def titled(self, part: str) -> list[Thread]:
        """At least those with this in their title."""
        narrow = "SELECT id FROM threads INDEXED BY by_handle WHERE instr(title, ?)"
        return self._summaries(f"id IN ({narrow})", _title(part))

    def unsettled(self) -> list[ThreadDetail]:
        """The active ones, and those whose end is not fully written down, if they can change."""
        threads = map(self.read, (*self.active_issues(), *self._issues("untidy")))
        return [t for t in threads if not t.archived and counts(t, self._identity)]

    def details(self, refs: Iterable[Ref]) -> dict[Ref, ThreadDetail]:
        """Leaving out those of which no issue is stored."""
        where = "repo = ? AND number = ?"
        issues = (issue for ref in refs for issue in self._issues(where, ref.repo, ref.number))
        return {issue.ref: self.read(issue) for issue in issues}

    def detailed(self, threads: Sequence[Thread]) -> tuple[ThreadDetail, ...]:
        """Each with its text, which is empty where only a summary is stored."""
        details = self.details(thread.ref for thread in threads)
        return tuple(
            details.get(thread.ref) or ThreadDetail(**attrs.asdict(thread, recurse=False))
            for thread in threads
        )

    def texts(self, words: Sequence[str]) -> Iterator[Text]:
        """At least those that hold all these folded words, whole or as parts of longer ones."""
        conditions = {"instr(text, ?)": words[:_MOST_WORDS]}
        if query := trigram_query(words):
            conditions["texts MATCH ?"] = [query]
        rows = self._db.execute(
            f"""SELECT repo, number, text, finished_at, updated_at
            FROM texts CROSS JOIN threads ON id = texts.rowid
            WHERE {" AND ".join(test for test, values in conditions.items() for _ in values)}
            AND NOT folded""",
            [value for values in conditions.values() for value in values],
        )
        for repo, number, text, finished_at, updated_at in rows:
            yield Text(Ref(repo, number), text, finished_at == math.inf, updated_at)

    def most_like(self, stems: Stems, limit: int) -> list[tuple[Thread, float]]:
        """Each with its score, best first."""
        best = self.stems.closest(stems, limit)[:limit]
        return [(t, score) for score, row in best for t in self._summaries("id = ?", row)]

    def summaries_as_json(self) -> Iterator[bytes]:
        query = "SELECT summary FROM threads WHERE NOT folded ORDER BY repo, number"
        rows = self._db.execute(query)
        return (unseal(summary) for (summary,) in rows)

    def read(self, issue: Issue) -> ThreadDetail:
        operators = self._operators.get(issue.ref.repo.lower())
        thread = read_thread(issue, self._identity, self._now, *self._by_rights, operators)
        thread = in_archive(thread) if issue.ref.repo.lower() in self.archived else thread
        thread = self._ties.added_to(thread)
        return beside_copies(thread, self._copies(issue.ref, post_key(issue)))

    @property
    def empty(self) -> bool:
        return not self._db.execute("SELECT 1 FROM threads LIMIT 1").fetchone()

    # What changed

    @property
    def position(self) -> str:
        """It is another whenever a thread has changed or gone, or the store was rebuilt."""
        return f"{self.fact('id')}:{self.fact('revision')}"

    def changes(self, position: str | None) -> Changes:
        store, _, revision = (position or "").partition(":")
        after = int(revision) if store == self.fact("id") else -1
        query = """SELECT repo, number FROM threads
            WHERE revision > ? AND read_at NOT NULL AND NOT folded"""
        refs = [Ref(*row) for row in self._db.execute(query, [after])]
        return Changes(sorted(refs), self.position)

    # What a sync compares with the forge

    def repos(self) -> dict[str, int]:
        """How many threads each repository has, by lower-cased name."""
        return dict(self._db.execute("SELECT lower(repo), count(*) FROM threads GROUP BY repo"))

    def newest_update(self, repo: str) -> float | None:
        query = "SELECT max(updated_at) FROM threads WHERE repo = ?"
        newest: float | None = self._db.execute(query, [repo]).fetchone()[0]
        return newest

    def updated_at(self, ref: Ref) -> float:
        """Zero for a thread that is not stored."""
        query = "SELECT total(updated_at) FROM threads WHERE repo = ? AND number = ?"
        return float(self._db.execute(query, (ref.repo, ref.number)).fetchone()[0])

    def updates(self, repo: str) -> list[tuple[float, int]]:
        """The update time and number of each of a repository's threads, oldest first."""
        query = "SELECT updated_at, number FROM threads WHERE repo = ? ORDER BY updated_at"
        return self._db.execute(query, [repo]).fetchall()

    def open_labels(self, repo: str) -> dict[Ref, set[str]]:
        query = """SELECT repo, number, labels FROM threads INDEXED BY still_open
            WHERE repo = ? AND labels IS NOT NULL"""
        rows = self._db.execute(query, [repo])
        return {Ref(name, number): set(labels.split("\n")) for name, number, labels in rows}

    def active_issues(self) -> Iterator[Issue]:
        return self._issues("finished_at = ?", math.inf)

    def active_summaries(self) -> list[Ref]:
        """The active threads of which only `put_summaries` has told."""
        query = """SELECT repo, number FROM threads INDEXED BY imported
            WHERE read_at IS NULL AND finished_at = ?"""
        return [Ref(*row) for row in self._db.execute(query, [math.inf])]

    def waiting(self, *, unchecked: bool = False) -> list[Ref]:
        """Those with a comment that may be ahead of the labels; or only where that is unknown."""
        refs = [ref for each in self.fact("waiting") or () if self.updated_at(ref := Ref(*each))]
        return [r for r in refs if not unchecked or self._operators.get(r.repo.lower()) is None]

    def absent(self, repo: str, listed: set[int], listed_at: datetime) -> list[Ref]:
        """The stored issues that a whole listing lacks, though they were read before it."""
        rows = self._db.execute(
            "SELECT number FROM threads WHERE repo = ? AND read_at NOT BETWEEN ? AND ?",
            (repo, listed_at.timestamp(), self._now.timestamp()),
        )
        return [Ref(repo, number) for (number,) in rows if number not in listed]

    @cached_property
    def people(self) -> dict[tuple[str, str], bool]:
        """Whether each `(repository, login)` that was looked up has triage rights."""
        return {(r, login): bool(t) for r, login, t in self._db.execute("SELECT * FROM people")}

    @cached_property
    def archived(self) -> set[str]:
        """The lower-cased names of the archived repositories."""
        return set(self.fact("archived") or ())

    def fact(self, name: str) -> Any:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row and json.loads(unseal(row[0]))

    # Writing

    def note(self, name: str, value: object) -> None:
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", (name, seal(json.dumps(value))))

    def learn(self, people: Mapping[tuple[str, str], bool]) -> None:
        """Keep who has triage rights, and read again the threads that this may change."""
        if not people:
            return
        before = dict(self.people)
        self.people |= people
        vars(self).pop("_by_rights", None)
        rows = [(*person, triager) for person, triager in people.items()]
        self._db.executemany("REPLACE INTO people VALUES (?, ?, ?)", rows)
        named = "repo = ? AND instr(lower(substr(issue, 5)), ?)"
        for repo, login, triager in rows:
            if triager != before.get((repo, login), False):
                self._derive(named, repo, json.dumps(login))
            elif (repo, login) not in before:
                self._derive(f"labels NOT NULL AND {named}", repo, json.dumps(login))

    def learn_tracking(self, ties: Mapping[Ref, Tie]) -> None:
        """Keep how all the `tracking_issues` stand, and read their threads again."""
        before, now = self._ties.tracking, {key(ref): tie for ref, tie in ties.items()}
        if now != before:
            self.note("tracking", now)
            self._ties = self._ties._replace(tracking=now)
            self._derive("tracking IS NOT NULL")

    def derive_relatives(self) -> None:
        """Originals and their duplicates tell of each other, so a change to one shows in all."""
        while self._relatives:
            relatives, self._relatives = self._relatives, set()
            for ref in relatives:
                self._derive("repo = ? AND number = ?", ref.repo, ref.number)

    def mark_archived(self, states: Mapping[str, bool]) -> None:
        """Archiving changes no issue, so the repository's threads are read again."""
        for repo, archived in states.items():
            if archived != (repo in self.archived):
                self.archived ^= {repo}
                self.note("archived", sorted(self.archived))
                self._derive("repo = ?", repo)

    def learn_operators(self, checked: Checked) -> None:
        """Keep who speaks for each construct, and read again the threads that wait for that."""
        before = self.waiting()
        waits = {**dict.fromkeys(before, True), **checked.waits}
        waiting = [ref for ref in waits if waits[ref]]
        if waiting != before:
            self.note("waiting", [(ref.repo, ref.number) for ref in waiting])
        known = self._operators
        changed = {repo: new for repo, new in checked.operators.items() if new != known.get(repo)}
        if changed:
            self.note("operators", known | changed)
            self._operators = known | changed
        for ref in waiting:
            if ref.repo.lower() in changed:
                self._derive("repo = ? AND number = ?", ref.repo, ref.number)

    def put(self, issues: Iterable[Issue], read_at: datetime) -> None:
        """Keep each issue, unless a later state of it is stored or its repository is not read."""
        query = """SELECT id, updated_at, read_at, issue FROM threads JOIN issues USING (id)
            WHERE repo = ? AND number = ?"""
        read = read_at.timestamp()
        for issue in (each for each in issues if reads(self._identity, each.ref.repo)):
            held = self._db.execute(query, (issue.ref.repo, issue.ref.number)).fetchone()
            if held and self._is_later(held, issue, read):
                continue
            sealed = seal(dump_issue(issue))
            if held and held[3] == sealed:
                self._db.execute("UPDATE threads SET read_at = ? WHERE id = ?", (read, held[0]))
            else:
                row = self._insert(self.read(issue), read)
                self._db.execute("INSERT INTO issues VALUES (?, ?)", (row, sealed))
                if (post := post_key(issue)) and self._copies(issue.ref, post):
                    self._derive("post BETWEEN ? AND ?", *keys_of_marker(post))

    def _is_later(self, held: sqlite3.Row, issue: Issue, read: float) -> bool:
        row, updated_at, read_at, _ = held
        if (updated_at, read_at) <= (issue.updated_at.timestamp(), read):
            return False
        # A repository's name can pass to another, whose issue of that number may be older.
        replaced = read_at <= read and next(self._issues("id = ?", row)).id != issue.id
        return self._past(updated_at, read_at) and not replaced

    def put_summaries(self, threads: Iterable[Thread]) -> None:
        """They stand in for their issues until the forge has been read."""
        for thread in threads:
            self._insert(thread, None)

    def drop(self, refs: Iterable[Ref]) -> None:
        query = "SELECT post FROM threads WHERE repo = ? AND number = ? AND post NOT NULL"
        for ref in refs:
            posts = self._db.execute(query, (ref.repo, ref.number)).fetchall()
            self._delete("repo = ? AND number = ?", ref.repo, ref.number)
            for (post,) in posts:
                self._derive("post BETWEEN ? AND ?", *keys_of_marker(post))

    def drop_repo(self, repo: str) -> None:
        self._delete("repo = ?", repo)

    def drop_summaries(self, but: Iterable[str]) -> None:
        """Drop what `put_summaries` left, except in these repositories."""
        query = "SELECT DISTINCT lower(repo) FROM threads INDEXED BY imported WHERE read_at IS NULL"
        for repo in {repo for (repo,) in self._db.execute(query)} - set(but):
            self._delete("repo = ? AND read_at IS NULL", repo)

    def derive_all(self) -> None:
        """Read every stored issue again, as the identity and the rules now are."""
        if not self.fact("id"):
            self.note("id", self._db.execute("SELECT hex(randomblob(8))").fetchone()[0])
            self.note("revision", 0)
        for repo in self.repos():
            if (name := name_now(self._identity, repo)) != repo:
                self._copy(repo, name)
            if name != repo or not reads(self._identity, repo):
                self.drop_repo(repo)
        self._derive("1")

    def _copy(self, repo: str, name: str) -> None:
        """Store a repository's issues under its new name too."""
        query = "SELECT id, read_at FROM threads WHERE repo = ? AND read_at NOT NULL"
        for row, read_at in self._db.execute(query, [repo]).fetchall():
            (issue,) = self._issues("id = ?", row)
            url = issue.url.replace(f"/{issue.ref.repo}/", f"/{name}/")
            moved = attrs.evolve(issue, ref=Ref(name, issue.ref.number), url=url)
            self.put([moved], datetime.fromtimestamp(read_at, UTC))

    def _derive(self, where: str, *values: object) -> None:
        query = f"SELECT id FROM threads JOIN issues USING (id) WHERE {where}"
        for (row,) in self._db.execute(query, values).fetchall():
            *before, read_at, sealed = self._db.execute(
                """SELECT summary, text, folded, read_at, issue FROM threads JOIN issues USING (id)
                JOIN texts ON texts.rowid = id WHERE id = ?""",
                [row],
            ).fetchone()
            thread = self.read(load_issue(unseal(sealed).decode()))
            folded = self._is_folded(thread)
            derived = [_summary(thread), searched_text(thread), folded, Stems.of(thread)]
            if [*before, self.stems.get(row)] != derived:
                new = self._insert(thread, read_at)
                self._db.execute("INSERT INTO issues VALUES (?, ?)", (new, sealed))

    def _insert(self, thread: Thread, read_at: float | None) -> int | None:
        issue = thread.issue if isinstance(thread, ThreadDetail) else None
        tidy = not issue or (issue.closed_at and has_label(issue.labels, f"status:{thread.status}"))
        folded = isinstance(thread, ThreadDetail) and self._is_folded(thread)
        tracking = thread.tracking
        self._delete("repo = ? AND number = ?", thread.repo, thread.number)
        row = self._db.execute(
            "INSERT INTO threads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                thread.repo,
                thread.number,
                thread.updated_at.timestamp(),
                read_at,
                self._revision,
                "\n".join(issue.labels) if issue and not issue.closed_at else None,
                math.inf
                if thread.active
                else (thread.resolved_at or thread.updated_at).timestamp(),
                not (thread.active or tidy),
                _title(thread.title),
                _summary(thread),
                post_key(issue) if issue else None,
                folded,
                key(thread.original) if thread.original else None,
                bool(thread.duplicate_of) and (thread.tie == "dropped" or thread.returned),
                key(tracking) if tracking and thread.active and thread.received else None,
                bool(thread.direction or thread.followed),
            ),
        ).lastrowid
        self._relatives.update(self._ties.relatives(thread.ref, thread.original))
        self._db.execute(
            "INSERT INTO texts (rowid, text) VALUES (?, ?)", (row, searched_text(thread))
        )
        self.stems.add(row, Stems.of(thread))
        return row

    def _is_folded(self, thread: ThreadDetail) -> bool:
        """Whether lists leave it out. It is stored all the same, so that counts add up."""
        copies = self._copies(thread.ref, post_key(thread.issue) if thread.issue else None)
        is_idle_copy = any(copies[n] for n in copies if n < thread.number) and is_idle(thread)
        return is_idle_copy or not counts(thread, self._identity, self._by_rights[1])

    def _copies(self, ref: Ref, post: str | None) -> dict[int, bool]:
        """The other issues in its repository with its marker, and if each is the same post."""
        query = """SELECT number, post FROM threads
            WHERE post BETWEEN ? AND ? AND +repo = ? AND number != ?"""
        if not post:
            return {}
        rows = self._db.execute(query, (*keys_of_marker(post), ref.repo, ref.number))
        return {number: other == post for number, other in rows}

    def _delete(self, where: str, *values: object) -> None:
        # Asked first: a DELETE, even of nothing, makes the full-text index write out its buffer.
        query = f"SELECT id, repo, number, original FROM threads WHERE {where}"
        if rows := self._db.execute(query, values).fetchall():
            for row, repo, number, original in rows:
                self.stems.remove(row)
                self._relatives.update(
                    self._ties.relatives(Ref(repo, number), Ref.parse(original or ""))
                )
            self._db.execute(f"DELETE FROM threads WHERE {where}", values)
            self.note("revision", self._revision)

    @cached_property
    def _revision(self) -> int:
        """The number that this transaction's changes share."""
        revision: int = self.fact("revision") + 1
        self.note("revision", revision)
        return revision

    def _past(self, updated_at: float, read_at: float) -> bool:
        """What was stored while a clock ran fast must not outrank all that is read later."""
        return (
            read_at <= self._now.timestamp() and updated_at <= (self._now + _MOST_SKEW).timestamp()
        )

    def _summaries(self, where: str, *values: object) -> list[Thread]:
        # The `+` keeps SQLite from walking every row just to have them in order.
        query = f"""SELECT summary FROM threads WHERE ({where}) AND NOT folded
            ORDER BY +repo COLLATE NOCASE, number"""
        joined = b",".join(unseal(summary) for (summary,) in self._db.execute(query, values))
        entries = json.loads(b"[%b]" % joined)
        return [read_summary(entry, self._identity.name, self._now) for entry in entries]

    def _issues(self, where: str, *values: object) -> Iterator[Issue]:
        query = f"SELECT issue FROM threads JOIN issues USING (id) WHERE {where}"
        return (load_issue(unseal(issue).decode()) for (issue,) in self._db.execute(query, values))

    @cached_property
    def _ties(self) -> Ties:
        return Ties(self._summaries, self.fact("tracking") or {})

    @cached_property
    def _operators(self) -> dict[str, Operators | None]:
        return self.fact("operators") or {}

    @cached_property
    def _by_rights(self) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
        """Who is known to have triage rights, and who to lack them."""
        triagers = {person for person, triager in self.people.items() if triager}
        return triagers, self.people.keys() - triagers


@cache
def _rules() -> int:
    """A checksum of the code that derives a row, so that no change to it can be overlooked."""
    here = Path(__file__).parent
    sources = sorted([*here.glob("*.py"), *(here.parent / "protocol").glob("*.py")])
    return zlib.crc32(b"".join(path.read_bytes() for path in sources))


def _title(text: str) -> str:
    return " ".join(fold(text).split())


def _summary(thread: Thread) -> bytes:
    return seal(json.dumps(summary_json(thread)))
