"""The embedded forge. Every repository exists, and everyone may read and write it."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from melange import Database, clock, steps
from melange.protocol import MELANGE, Issue, Ref
from melange.steps import Step
from melange.transport import (
    Limits,
    Page,
    Repository,
    Role,
    Selection,
    Snapshot,
    Transport,
    Written,
)

from .tables import MIGRATIONS, select_issues, transaction

_REPOS = "SELECT lower(repo) FROM issues UNION SELECT lower(repo) FROM labels"
_NAMED = "repo = ? AND number = ?"
_LABELLED = "EXISTS (SELECT 1 FROM labelled WHERE issue = id AND name = ?)"
_CHANGED = f"FROM issues WHERE repo = ? AND {_LABELLED} AND updated_at >= ?"
_SELECTED = f"""SELECT id FROM issues WHERE repo = ? AND {_LABELLED}
    AND (updated_at >= ? OR (? AND closed_at IS NULL)) ORDER BY +id"""
_ADD_LABEL = "INSERT OR IGNORE INTO labelled VALUES (?, ?, ?)"
_ONE_LABEL = "FROM labelled WHERE issue = ? AND name = ?"
_CLOSE = """UPDATE issues SET closed_at = ?, state_reason = ?
    WHERE id = ? AND state_reason IS NOT ?"""
_REOPEN = """UPDATE issues SET closed_at = NULL, state_reason = 'reopened'
    WHERE id = ? AND closed_at IS NOT NULL"""
_MENTION = re.compile(r"(?<![\w./-])([\w.-]+/[\w.-]+)?#([0-9]{1,9})\b")
_NOTE_MENTION = (
    f"INSERT OR IGNORE INTO mentions SELECT id, ? FROM issues WHERE {_NAMED} AND id != ?"
)
_PAGE = 200


class LocalForge(Transport):
    limits = Limits(steps_per_write=100)

    def __init__(self, path: Path, login: str, backdate: timedelta) -> None:
        self.forge = f"local:{path}"
        self._file = Database(path, MIGRATIONS)
        self._login = login
        self._backdate = backdate.total_seconds()

    def close(self) -> None:
        self._file.close()

    def look(self, repos: Collection[str] = (), issues: Collection[Ref] = ()) -> Snapshot:
        with transaction(self._file) as db:
            there = {
                repo.lower(): Repository(repo, _labels(db, repo), Role.WRITE, visibility="public")
                for repo in repos
            }
            found = {r: i for r in issues for i in select_issues(db, _NAMED, r.repo, r.number)}
        return Snapshot(self._login, clock.now(), there, found)

    def scan(self, selection: Selection) -> Iterator[Page]:
        """No label here is ever renamed or deleted, so a page needs no stamp."""
        at, owner, label, since = clock.now(), selection.owner, selection.label, selection.since
        with transaction(self._file) as db:
            held = [name for (name,) in db.execute(_REPOS)]
        owned = dict.fromkeys(name for name in held if name.startswith(f"{owner.lower()}/"))
        for repo, start in (owned | {r.lower(): t for r, t in since.items()}).items():
            changed = start or selection.recent
            with transaction(self._file) as db:
                values = (repo, label, changed.timestamp() if changed else 0, not start)
                ids = [row for (row,) in db.execute(_SELECTED, values)]
                (total,) = db.execute(f"SELECT count(*) {_CHANGED}", (repo, label, 0)).fetchone()
            for first in range(0, len(ids) or 1, _PAGE):
                page = ids[first : first + _PAGE]
                with transaction(self._file) as db:
                    issues = select_issues(db, f"id IN ({', '.join('?' * len(page))})", *page)
                yield Page(repo, at, issues, total)

    def counts_since(self, repo: str, label: str, times: Sequence[datetime]) -> Sequence[int]:
        with transaction(self._file) as db:
            query = f"SELECT count(*) {_CHANGED}"
            return [db.execute(query, (repo, label, t.timestamp())).fetchone()[0] for t in times]

    def newest(self, repo: str, since: datetime) -> Iterator[Issue]:
        start = int(since.timestamp() - self._backdate)
        with transaction(self._file) as db:
            return iter(select_issues(db, "repo = ? AND created_at >= ?", repo, start))

    def open_issues(self, repo: str, label: str) -> Iterator[Issue]:
        with transaction(self._file) as db:
            condition = f"repo = ? AND closed_at IS NULL AND {_LABELLED}"
            return iter(select_issues(db, condition, repo, label))

    def containing(
        self, repos: Sequence[str], text: str, labels: Sequence[str], lately: Sequence[str] = ()
    ) -> Sequence[Issue]:
        names = (*labels, *lately)
        searched = f"closed_at IS NULL AND {_LABELLED}{f' OR {_LABELLED}' * len(names)}"
        condition = f"repo = ? AND instr(body, ?) AND ({searched})"
        with transaction(self._file) as db:
            found = (select_issues(db, condition, repo, text, MELANGE, *names) for repo in repos)
            return [issue for issues in found for issue in issues]

    def roles(self, people: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], Role]:
        return dict.fromkeys(people, Role.WRITE)

    def write(self, steps: Sequence[Step]) -> Sequence[Written]:
        with transaction(self._file, write=True) as db:
            return [self._write(db, step) for step in steps]

    def _write(self, db: sqlite3.Connection, step: Step) -> Written:
        if isinstance(step, steps.Merge):
            return Written("refused", "the local forge has no pull requests")
        if isinstance(step, steps.CreateLabel):
            row = (step.repo, step.name, step.color, step.description)
            db.execute("INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?)", row)
            return Written("done")
        if isinstance(step, steps.CreateIssue | steps.AddLabels):
            known = {name.lower() for name in _labels(db, step.repo)}
            if lacking := [name for name in step.labels if name.lower() not in known]:
                return Written("refused", f"{step.repo} has no label {lacking[0]}")
        if isinstance(step, steps.CreateIssue):
            return Written("done", issue=self._create(db, step))
        found = db.execute(f"SELECT id FROM issues WHERE {_NAMED}", (step.repo, step.issue.number))
        if not (issue := found.fetchone()):
            return Written("refused", f"there is no {step.issue}")
        self._change(db, issue["id"], step)
        return Written("done")

    def _create(self, db: sqlite3.Connection, step: steps.CreateIssue) -> Issue:
        created = db.execute(
            """INSERT INTO issues (repo, number, title, body, author, created_at)
            SELECT ?, coalesce(max(number), 0) + 1, ?, ?, ?, ? FROM issues WHERE repo = ?""",
            (step.repo, step.title, step.body, self._login, self._now(), step.repo),
        ).lastrowid
        self._change(db, created or 0, step)
        return select_issues(db, "id = ?", created)[0]

    def _change(self, db: sqlite3.Connection, issue: int, step: Step) -> None:
        now = self._now()
        rows = [
            (issue, kind, self._login, now, text) for kind, text in _apply(db, issue, step, now)
        ]
        db.executemany("INSERT INTO timeline VALUES (NULL, ?, ?, ?, ?, ?)", rows)
        if isinstance(step, steps.CreateIssue | steps.PostComment):
            named = ((repo or step.repo, int(n)) for repo, n in _MENTION.findall(step.body))
            db.executemany(_NOTE_MENTION, ((issue, *each, issue) for each in named))
        # Never backdated, or a sync would step over the change.
        updated_at = clock.now().timestamp()
        db.execute("UPDATE issues SET updated_at = ? WHERE id = ?", (updated_at, issue))

    def _now(self) -> float:
        return clock.now().timestamp() - self._backdate


def _apply(db: sqlite3.Connection, issue: int, step: Step, now: float) -> Iterator[tuple[str, str]]:
    """Change the issue, and give the kind and text of an entry for whatever really changed."""
    match step:
        case steps.CreateIssue() | steps.AddLabels():
            for name in step.labels:
                if db.execute(_ADD_LABEL, (issue, name, now)).rowcount:
                    yield "labelled", name
        case steps.RemoveLabels():
            for name in step.labels:
                if held := db.execute(f"SELECT name {_ONE_LABEL}", (issue, name)).fetchone():
                    db.execute(f"DELETE {_ONE_LABEL}", (issue, name))
                    yield "unlabelled", held["name"]
        case steps.PostComment():
            yield "comment", step.body
        case steps.Close() if db.execute(_CLOSE, (now, step.reason, issue, step.reason)).rowcount:
            yield "closed", step.reason
        case steps.Reopen() if db.execute(_REOPEN, [issue]).rowcount:
            yield "reopened", ""


def _labels(db: sqlite3.Connection, repo: str) -> frozenset[str]:
    return frozenset(
        name for (name,) in db.execute("SELECT name FROM labels WHERE repo = ?", [repo])
    )
