"""Keeps the private store and the cache in step with the forge."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from .. import clock
from ..config.settings import Config
from ..protocol import Issue, Ref, Thread, ThreadDetail
from ..protocol.labels import MELANGE, has_label
from ..protocol.reading import logins_in_doubt
from ..transport import Page, Role, Snapshot, Transport
from .export import Cache, Cached
from .threads import Changes, Position, Store, Stored

# A forge may list a change some time after the moment that it stamps on it.
_OVERLAP = timedelta(minutes=5)
# Only a whole listing shows what has gone, or what changed without a new update time.
_FULL_PASS_EVERY = timedelta(hours=6)


class View(NamedTuple):
    """One look at the forge, and the threads among the issues that it found."""

    snapshot: Snapshot
    threads: Mapping[Ref, ThreadDetail]


class Mirror:
    def __init__(self, config: Config, transport: Transport, cache: Cache) -> None:
        self._config = config
        self._identity = config.identity
        self._transport = transport
        self._cache = cache
        self._store = Store(config.folders.cache, config.identity, transport.forge)

    def sync(self, *, full: bool = False) -> Cached:
        """Bring in what changed. If the forge fails on the way, nothing stored changes."""
        started = clock.now()
        with self._store.open() as stored:
            cursors, full_pass_at = stored.position()
            repos = (*self._named_repos(), *stored.repos())
        if not full_pass_at or not timedelta(0) <= started - full_pass_at < _FULL_PASS_EVERY:
            full = True
        followed = {repo: None if full else cursors.get(repo) for repo in repos}
        pages = self._scan(followed)
        if astray := self._astray(pages, followed):
            followed |= dict.fromkeys(astray)
            pages = self._scan(followed)

        issues = [issue for page in pages.values() for issue in page.issues]
        people = self._look_up_people(issues, afresh=full)
        unread = {repo: page.problem for repo, page in sorted(pages.items()) if page.problem}
        with self._store.open() as stored:
            stored.learn(people)
            stored.put(issues, started)
            for repo in pages.keys() - unread:
                cursors[repo] = pages[repo].at - _OVERLAP
                if not followed.get(repo):
                    stored.drop(stored.absent(repo, _numbers(pages[repo]), started))
            stored.move_to(Position(cursors, started if full else full_pass_at))
            threads = stored.summaries()
            if unread and (earlier := self._cache.load(started)):
                # The cache may know more of an unreadable repository than a new store does.
                kept = [thread for thread in earlier.threads if thread.repo.lower() in unread]
                threads = _merged(kept, threads)
            warnings = tuple(f"Could not read {repo}: {why}" for repo, why in unread.items())
            return self._publish(Cached(threads, started, warnings))

    def look(self, refs: Collection[Ref] = (), repos: Collection[str] = ()) -> View:
        """Read these issues and repositories afresh, and keep what that shows."""
        started = clock.now()
        snapshot = self._transport.look(repos, refs)
        found = {r: i for r, i in snapshot.issues.items() if has_label(i.labels, MELANGE)}
        # In a repository that cannot be read, a missing issue proves nothing.
        gone = [
            ref
            for ref in refs
            if ref.repo.lower() in snapshot.repos and (ref not in found or found[ref].ref != ref)
        ]
        threads = self.keep(found.values(), started, gone) if refs else {}
        return View(snapshot, {ref: threads[issue.ref] for ref, issue in found.items()})

    def keep(
        self, issues: Collection[Issue], read_at: datetime, gone: Collection[Ref] = ()
    ) -> dict[Ref, ThreadDetail]:
        """Store issues that were just read or written, and give them back as threads."""
        people = self._look_up_people(issues)
        listed = [issue for issue in issues if self._identity.in_org(issue.ref.repo)]
        with self._store.open() as stored:
            stored.learn(people)
            stored.drop(gone)
            stored.put(listed, read_at)
            self._update_cache(stored, [issue.ref for issue in listed], gone)
            return {issue.ref: stored.read(issue) for issue in issues}

    def changes(self, position: str | None) -> Changes:
        """The stored threads that changed after a position that this gave earlier.

        With no position, or one from a store that has since been rebuilt, that is all of them.
        """
        with self._store.open() as stored:
            return stored.changes(position)

    def details(self, refs: Iterable[Ref]) -> dict[Ref, ThreadDetail]:
        with self._store.open() as stored:
            return stored.details(refs)

    def texts(self) -> list[tuple[Ref, str, list[str]]] | None:
        """Each stored issue's body and comments. None if the store has never been filled."""
        with self._store.open() as stored:
            return list(stored.texts()) if stored.position().full_pass_at else None

    def last_known(self) -> Cached | None:
        """The best that is stored, for when the forge cannot be asked."""
        cached = self._cache.load(clock.now())
        if cached and cached.synced_at:
            return cached
        with self._store.open() as stored:
            if synced_at := stored.position().full_pass_at:
                return Cached(stored.summaries(), synced_at)
        return cached if cached and cached.threads else None

    def _named_repos(self) -> list[str]:
        repos = (self._identity.repo_of(name) for name in self._identity.constructs)
        return [repo.lower() for repo in repos if repo and self._identity.in_org(repo)]

    def _scan(self, since: Mapping[str, datetime | None]) -> dict[str, Page]:
        """Each repository's listing as one page: what changed, or all if it has no cursor."""
        parts = defaultdict(list)
        for page in self._transport.scan(self._identity.org, MELANGE, since):
            if self._identity.in_org(page.repo):
                parts[page.repo.lower()].append(page)
        return {repo: _joined(pages) for repo, pages in parts.items()}

    def _astray(self, pages: Mapping[str, Page], since: Mapping[str, datetime | None]) -> list[str]:
        """Repositories whose listed changes cannot be all, and so need listing whole."""
        with self._store.open() as stored:
            return [
                repo
                for repo, page in pages.items()
                if (cursor := since.get(repo))
                and not page.problem
                and _missed_a_change(page, cursor, stored.updates(repo))
            ]

    def _look_up_people(
        self, issues: Iterable[Issue], *, afresh: bool = False
    ) -> dict[tuple[str, str], bool]:
        """Who has triage rights. Whomever the forge says nothing of is asked about again."""
        people = {(i.ref.repo.lower(), login) for i in issues for login in logins_in_doubt(i)}
        if people and not afresh:
            with self._store.open() as stored:
                people -= stored.people.keys()
        roles = self._transport.roles(people) if people else {}
        return {person: role >= Role.TRIAGE for person, role in roles.items()}

    def _update_cache(self, stored: Stored, changed: Iterable[Ref], gone: Collection[Ref]) -> None:
        cached = self._cache.load(clock.now()) or Cached((), None)
        kept = [thread for thread in cached.threads if thread.ref not in gone]
        threads = _merged(kept, stored.summaries(changed))
        if threads != cached.threads:
            self._publish(cached._replace(threads=threads))

    def _publish(self, cached: Cached) -> Cached:
        """Call it with the store open: that keeps two processes from losing an update."""
        try:
            self._cache.save(cached)
        except OSError as error:
            self._config.warnings.append(f"Could not write {self._cache.path}: {error}")
        return cached


def _joined(pages: Sequence[Page]) -> Page:
    return Page(
        repo=pages[0].repo,
        at=min(page.at for page in pages),
        issues=[i for page in pages for i in page.issues if has_label(i.labels, MELANGE)],
        total=pages[-1].total,
        problem=next((page.problem for page in pages if page.problem), None),
        latest=pages[0].latest,
    )


def _missed_a_change(page: Page, since: datetime, held: Mapping[int, float]) -> bool:
    miscounted = page.total not in (None, len(held.keys() | _numbers(page)))
    # It was listed later than the overlap allows, or the forge's servers disagree on the time.
    stepped_over = any(
        at < since and at.timestamp() > held.get(number, 0) for number, at in page.latest.items()
    )
    return miscounted or stepped_over


def _numbers(page: Page) -> set[int]:
    return {issue.ref.number for issue in page.issues}


def _merged(older: Iterable[Thread], newer: Iterable[Thread]) -> list[Thread]:
    return list({thread.ref: thread for thread in (*older, *newer)}.values())
