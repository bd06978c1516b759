"""Keeps the store, and its export, in step with the forge."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from .. import clock
from ..config.settings import Config
from ..errors import Unavailable
from ..protocol import Identity, Issue, Ref, ThreadDetail
from ..protocol.places import name_now, named_repos, reads, with_renames
from ..protocol.ties import original_of
from ..state.renames import Renames
from ..transport import Snapshot, Transport
from .export import Export, Synced
from .operators import check_commands
from .people import people_in_doubt, triagers_among, unknown_people
from .sync import COMPARE_LABELS_EVERY, RenamedError, Sync, last_sync, names_in, note_sync, sort_out
from .threads import Changes, Store, Stored, rebuilding

# Too short for anyone to have read a preview, and no longer than one slow request.
_A_MOMENT = timedelta(seconds=1)
# A sync starts again when it meets a new name: an owner's, then a repository's.
_MOST_RESTARTS = 3


class View(NamedTuple):
    """One look at the forge, and the threads among the issues that it found."""

    snapshot: Snapshot
    threads: Mapping[Ref, ThreadDetail]


class Mirror:
    """Every call that asks the forge keeps what it shows, and leaves the export current."""

    def __init__(self, config: Config, transport: Transport) -> None:
        self._config = config
        self._transport = transport
        self._export = Export(config.project, config.identity, transport.forge)
        self._store: tuple[Identity, Store] | None = None
        self._renames = Renames(config.folders.state)
        self._last_look: dict[frozenset[str], tuple[datetime, View]] = {}
        self._start_from_export()

    @property
    def identity(self) -> Identity:
        """As the forge now names things. It changes with the roster too, so keep no copy."""
        configured, renamed = self._config.identity, self._renames.on(self._transport.forge)
        return with_renames(configured, renamed) if renamed else configured

    @property
    def store(self) -> Store:
        identity = self.identity
        if not self._store or self._store[0] != identity:
            folder = self._config.folders.cache
            self._store = identity, Store(folder, identity, self._transport.forge)
        return self._store[1]

    def learn_roster(self) -> None:
        """Read the roster if there is one, and no copy of it since the last periodic pass."""
        self._config.read_roster(self._transport, COMPARE_LABELS_EVERY)

    @rebuilding
    def sync(self, *, full: bool = False) -> Synced:
        """Bring in what changed, or everything. If the forge fails, what it had given is kept."""
        with self._config.meter.measure("sync") as facts:
            if full:
                self._config.read_roster(self._transport)
            self.learn_roster()
            for _ in range(_MOST_RESTARTS + 1):
                sync = Sync(self._config, self.identity, self._transport, self.store)
                try:
                    synced = sync.run(full=full)
                    if sync.met_strangers:
                        self._config.read_roster(self._transport)
                    facts["threads"] = sync.threads
                    return synced
                except RenamedError:
                    before = self.identity
                    self._renames.learn(self._transport.forge, sync.names)
                    self._tell_of_departures(before, sync.names)
                finally:
                    self.export()
        raise Unavailable("Repositories kept changing their names while they were read.")

    def look(self, refs: Collection[Ref] = (), repos: Collection[str] = ()) -> View:
        """Read these issues and repositories afresh, and keep what that shows.

        A duplicate takes its standing from its original, so that is read too.
        """
        view = last = self._look(refs, repos)
        seen = set(refs)
        while (
            more := {
                original
                for thread in last.threads.values()
                if (original := thread.original) and reads(self.identity, original.repo)
            }
            - seen
        ):
            last = self._look(more, {ref.repo for ref in more})
            seen |= more
        if last is view:
            return view
        anew = self.details(thread.ref for thread in view.threads.values())
        return view._replace(threads={r: anew.get(t.ref, t) for r, t in view.threads.items()})

    def _look(self, refs: Collection[Ref], repos: Collection[str]) -> View:
        self.learn_roster()
        started = clock.now()
        # An old name in the configuration may have been given to a new repository.
        former = named_repos(self._config.identity) - named_repos(self.identity)
        snapshot = self._transport.look({*repos, *former}, refs)
        self._follow(snapshot)
        found, gone = sort_out(snapshot, refs)
        threads = self.keep(found.values(), started, gone, _archived(snapshot)) if refs else {}
        # What seems to be a false claim is true if that construct's repository was renamed.
        homes = _claimed_homes(threads.values(), self.identity) - snapshot.repos.keys()
        if homes and self._follow(self._transport.look(homes)):
            threads = self.keep(found.values(), started)
        view = View(snapshot, {ref: threads[issue.ref] for ref, issue in found.items()})
        self._last_look = {} if refs else {frozenset(repos): (clock.now(), view)}
        return view

    def look_again(self, refs: Collection[Ref], repos: Collection[str]) -> View:
        """As `look`, but repositories that were read a moment ago serve once more."""
        at, view = self._last_look.pop(frozenset(repos), (None, None))
        if refs or not (at and view and timedelta(0) <= clock.now() - at < _A_MOMENT):
            view = self.look(refs, repos)
        self._last_look = {}
        return view

    @rebuilding
    def keep(
        self,
        issues: Collection[Issue],
        read_at: datetime,
        gone: Collection[Ref] = (),
        archived: Mapping[str, bool] | None = None,
    ) -> dict[Ref, ThreadDetail]:
        """Store issues that were just read or written, and give them back as threads."""
        checked = check_commands(issues, self.identity, self._transport)
        in_doubt = people_in_doubt(issues, self.identity) | checked.people
        people = triagers_among(self._transport, unknown_people(self.store, in_doubt))
        with self.store.writing() as stored:
            stored.learn(people)
            stored.learn_operators(checked)
            stored.drop(gone)
            stored.mark_archived(archived or {})
            stored.put(issues, read_at)
            threads = {issue.ref: stored.read(issue) for issue in issues}
        self.export()
        return threads

    def only_reads(self, repo: str, login: str) -> bool:
        """Whether the forge says that they lack triage rights."""
        person = (repo.lower(), login.lower())
        return not triagers_among(self._transport, [person]).get(person, True)

    def _follow(self, snapshot: Snapshot) -> bool:
        """Learn the names that a look shows. True if any is news."""
        before, names = self.identity, names_in(snapshot)
        if not self._renames.learn(self._transport.forge, names):
            return False
        if any(before.in_org(old) and not before.in_org(name) for old, name in names.items()):
            # Only a listing tells a renamed organisation from a transfer.
            with suppress(Unavailable):
                self.sync()
        self._tell_of_departures(before, names)
        return True

    def _tell_of_departures(self, before: Identity, names: Mapping[str, str]) -> None:
        now = self.identity
        self._config.warnings += [
            f"{old} is now {name}, outside {now.org}, so its threads are no longer read."
            for old, name in names.items()
            if "/" in old and reads(before, name_now(before, old)) and not reads(now, name)
        ]

    @rebuilding
    def changes(self, position: str | None) -> Changes:
        """The stored threads that changed after a position that this gave earlier.

        With no position, or one from a store that has since been rebuilt, that is all of them.
        """
        with self.store.reading() as stored:
            return stored.changes(position)

    @rebuilding
    def unsettled(self) -> list[ThreadDetail]:
        """The stored threads that are active, or whose end is not fully written down."""
        with self.store.reading() as stored:
            return stored.unsettled()

    def original_of(self, copy: ThreadDetail) -> ThreadDetail | None:
        """From the store: the end of a chain of duplicates, if it can be read."""
        return original_of(copy, lambda ref: self.details([ref]).get(ref))

    def details(self, refs: Iterable[Ref]) -> dict[Ref, ThreadDetail]:
        return self._details(list(refs))

    @rebuilding
    def _details(self, refs: Sequence[Ref]) -> dict[Ref, ThreadDetail]:
        with self.store.reading() as stored:
            return stored.details(refs)

    def export(self) -> None:
        """Write `threads.json`, unless it is as the store last left it and nothing has changed."""
        with self.store.reading() as stored:
            if stored.fact(self._export_key) == self._export_state(stored):
                return
            if stored.empty and not last_sync(stored).synced_at:
                return
        # Under the store's lock, so that of two processes the later state is written last.
        with self.store.writing() as stored:
            try:
                active = stored.summaries(timedelta(0))
                self._export.save(stored.summaries_as_json(), active, last_sync(stored))
            except OSError as error:
                self._config.warn(f"Could not write {self._export.path}: {error.strerror}.")
            else:
                stored.note(self._export_key, self._export_state(stored))

    @property
    def _export_key(self) -> str:
        # Several clones of one construct share the store.
        return f"export {self._export.path!a}"

    def _export_state(self, stored: Stored) -> list[object]:
        synced_at, warnings = last_sync(stored)
        return [stored.position, bool(synced_at), list(warnings), self._export.stamp()]

    @rebuilding
    def _start_from_export(self) -> None:
        with self.store.reading() as stored:
            if stored.fact("revision") or stored.fact("synced"):
                return
        if loaded := self._export.load(clock.now()):
            with self.store.writing() as stored:
                if stored.empty:
                    stored.put_summaries(loaded[0])
                    note_sync(stored, loaded[1])
                    stored.note(self._export_key, self._export_state(stored))


def _archived(snapshot: Snapshot) -> dict[str, bool]:
    """A repository that shows an issue and takes none is archived."""
    showing = {ref.repo.lower() for ref in snapshot.issues} & snapshot.repos.keys()
    return {r.name.lower(): not r.takes_issues for r in map(snapshot.repos.__getitem__, showing)}


def _claimed_homes(threads: Iterable[ThreadDetail], identity: Identity) -> set[str]:
    claimed = (identity.construct(t.from_name) for t in threads if not (t.sender or t.outside))
    return {repo.lower() for each in claimed for repo in (each.repo, each.hub) if repo}
