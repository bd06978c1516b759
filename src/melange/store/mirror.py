"""Keeps the store, and its export, in step with the forge."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from .. import clock
from ..config.folders import PROJECT_FILE
from ..config.settings import Config
from ..errors import MelangeError, Unavailable
from ..protocol import Identity, Issue, Ref, ThreadDetail
from ..protocol.marker import encoded
from ..protocol.places import name_now, named_repos, reads
from ..protocol.snooze import promised
from ..protocol.ties import original_of
from ..state.attention import Snoozes
from ..state.state import UserState
from ..transport import Snapshot, Transport
from .cache import Cache
from .directories import Versions
from .file import rebuilding
from .looks import names_in, relatives, sort_out
from .questions import Inquiry, worth_asking
from .rows import Synced
from .store import Store
from .sync import COMPARE_LABELS_EVERY, RenamedError, Sync

# Too short for anyone to have read a preview, and no longer than one slow request.
_A_MOMENT = timedelta(seconds=1)
# A sync starts again when it meets a new name: an owner's, then a repository's.
_MOST_RESTARTS = 3
# From planning a keyed send to writing it, where nobody is asked in between.
_KEYS_STAND = timedelta(seconds=5)
_A_RUN = timedelta(seconds=10)
_MOST_REPOS = 50
_LOGIN_STANDS = timedelta(hours=6).total_seconds()


class View(NamedTuple):
    """One look at the forge, and the threads among the issues that it found."""

    snapshot: Snapshot
    threads: Mapping[Ref, ThreadDetail]


class Feed(NamedTuple):
    """The threads that changed after some position, and the position to ask from next."""

    threads: list[ThreadDetail]
    position: str
    #: The forge's timestamp up to which the last sync listed what it could read.
    listed_to: float | None


@rebuilding
class Mirror:
    """Every call that asks the forge keeps what it shows, and leaves the export current."""

    def __init__(
        self, config: Config, transport: Transport, state: UserState, cache: Cache
    ) -> None:
        self._config = config
        self._transport = transport
        self._cache, self._file, self.store = cache, cache.file, cache.store
        self._state = state
        self._last_look: dict[frozenset[str], tuple[datetime, View]] = {}
        #: The issues that mention a thread, and have been looked at for that.
        self._mentions: set[Ref] = set()
        self._login: str | None = None
        #: When the last of a run of plans was made, and its repositories. Any request ends it.
        self._run: tuple[datetime, Snapshot] | None = None
        #: The last search for a key: from when to when it serves, for what, and what it found.
        self._last_search: tuple[datetime, datetime, object, Sequence[Issue]] | None = None

    @property
    def identity(self) -> Identity:
        return self._cache.identity

    def learn_roster(self) -> None:
        """Read the roster if there is one, and no copy of it since the last periodic pass."""
        self._config.read_roster(self._transport, COMPARE_LABELS_EVERY)

    def sync(self, *, whole: bool = False, full: bool = False) -> Synced:
        """Bring in what changed. If the forge fails, what it had given is kept.

        Long-finished threads come only with `whole`. With `full`, everything is read again.
        """
        with self._config.meter.measure("sync") as facts:
            began = clock.now() - timedelta.resolution
            self._run = None
            if full:
                self._config.read_roster(self._transport)
            self.learn_roster()
            for _ in range(_MOST_RESTARTS + 1):
                sync = Sync(self._config, self.identity, self._transport, self._file)
                try:
                    synced = sync.run(self._promised, whole=whole, full=full)
                    if sync.doubts_roster:
                        self._config.read_roster(self._transport)
                    elif sync.is_first:
                        # It has no stamp by which to tell whether an older copy still holds.
                        self._config.read_roster(self._transport, clock.now() - began)
                    facts["threads"] = sync.threads
                    return synced
                except RenamedError:
                    before = self.identity
                    self._state.learn_names(sync.names)
                    self._tell_of_departures(before, sync.names)
                finally:
                    self._cache.export()
        raise Unavailable("Repositories kept changing their names while they were read.")

    def _promised(self) -> list[Ref]:
        # An inbox warns of snoozes that cannot be read.
        with suppress(MelangeError):
            return promised(Snoozes(self._state).all(), clock.now())
        return []

    def look(self, refs: Collection[Ref] = (), repos: Collection[str] = ()) -> View:
        """Read these issues and repositories afresh, and keep what that shows.

        A duplicate and its original take their standing from each other, so both are read.
        """
        view = last = self._look(refs, repos)
        seen = set(refs)
        while more := self._relatives(last.threads.values()) - seen:
            last = self._look(more, {ref.repo for ref in more})
            seen |= more
        if last is view:
            return view
        self._mentions |= seen
        anew = self.details([thread.ref for thread in view.threads.values()])
        return view._replace(threads={r: anew.get(t.ref, t) for r, t in view.threads.items()})

    def look_at_listed(self, refs: Collection[Ref], repos: Collection[str]) -> View:
        """As `look`, for a script that plans for one listed thread after another.

        After the first, the store answers. Writing reads each thread again in any case.
        """
        at, snapshot = self._run or (None, None)
        threads = self.details(refs)
        if not (snapshot and clock.is_recent(at, _A_RUN) and threads.keys() == {*refs}):
            view = self.look(refs, repos)
            self._run = clock.now(), view.snapshot
            return view
        if {repo.lower() for repo in repos} - snapshot.repos.keys():
            with self.store() as store:
                busy = sorted({thread.repo for thread in store.ours(timedelta(0))})
            snapshot = self.look((), {*repos, *busy[:_MOST_REPOS]}).snapshot
        self._run = clock.now(), snapshot
        issues = {ref: thread.issue for ref, thread in threads.items() if thread.issue}
        return View(snapshot._replace(issues=issues), threads)

    def _relatives(self, threads: Collection[ThreadDetail]) -> set[Ref]:
        originals = {thread.continues_in for thread in threads if thread.continues_in}
        if named := {ref for t in threads for ref in relatives(t)} - originals - self._mentions:
            with self.store() as store:
                named = {r for r in named if not store.is_closed(r)}
        return {ref for ref in originals | named if reads(self.identity, ref.repo)}

    def _look(self, refs: Collection[Ref], repos: Collection[str]) -> View:
        self.learn_roster()
        started, self._run = clock.now(), None
        # An old name in the configuration may have been given to a new repository.
        former = named_repos(self._config.identity) - named_repos(self.identity)
        files = [(repo, PROJECT_FILE) for repo in self._without_directory(refs)]
        snapshot = self._transport.look_with({*repos, *former}, refs, files=files)
        self._follow(snapshot)
        self._login = snapshot.login
        found, gone = sort_out(snapshot, refs)
        threads = self.keep(found.values(), started, gone, snapshot) if refs else {}
        # What seems to be a false claim is true if that construct's repository was renamed.
        homes = _claimed_homes(threads.values(), self.identity) - snapshot.repos.keys()
        if homes and self._follow(self._transport.look(homes)):
            threads = self.keep(found.values(), started)
        view = View(snapshot, {ref: threads[issue.ref] for ref, issue in found.items()})
        self._last_look = {} if refs else {frozenset(repos): (clock.now(), view)}
        return view

    def _without_directory(self, refs: Collection[Ref]) -> list[str]:
        if not (refs and self._transport.holds_files):
            return []
        with self.store() as store:
            facts = worth_asking({f"directory {ref.repo.lower()}" for ref in refs}, store)
        return sorted(fact.removeprefix("directory ") for fact in facts)

    def sent_under(
        self, key: str, labels: tuple[str, ...], lately: tuple[str, ...] = (), *, again: bool
    ) -> list[ThreadDetail]:
        """Its own threads with a key, oldest first, once the forge has been searched for it.

        With `again`, a search of a moment ago serves once more.
        """
        at, until, asked, issues = self._last_search or (None, None, None, ())
        if not (again and at and until and asked == (key, labels) and at <= clock.now() < until):
            at, repos = clock.now(), _ever_filed_in(self.identity)
            issues = self._transport.containing(repos, f" key={encoded(key)} ", labels, lately)
            self._last_search = at, clock.now() + _KEYS_STAND, (key, labels), issues
        wanted = {each.ref: each for each in issues}
        with self.store(write=True) as store:
            store.put(wanted.values(), at)
            store.settle()
            facts = worth_asking(store.used, store)
        # Only an action by comment, or a doubt of someone's rights, is worth more requests.
        if any(fact.startswith(("commands ", "triager ")) for fact in facts):
            Inquiry(self._transport, self.identity, self._file).settle(facts)
        with self.store() as store:
            own = [thread for _, thread in store.keyed(key) if thread.sent]
            own.sort(key=lambda thread: (thread.created_at, thread.ref))
            threads = [*store.detailed(own)]
        # What is stored as open or with such a label, and was not listed, has changed or is new.
        unlisted = (t.issue for t in threads if t.issue and t.ref not in wanted)
        if refs := [i.ref for i in unlisted if not i.closed_at or {*labels} & {*i.labels}]:
            self.look(refs, {ref.repo for ref in refs})
            return list(self.details([thread.ref for thread in threads]).values())
        return threads

    def directory_of(self, repo: str) -> Versions:
        """Read afresh. If the forge fails, what is stored serves."""
        fact = f"directory {repo.lower()}"
        Inquiry(self._transport, self.identity, self._file).settle({fact})
        with self.store() as store:
            return Versions(store.fact(fact), self.identity)

    def login(self) -> str:
        """Who is signed in. The forge is asked only if the store has not heard lately."""
        with self.store() as store:
            login, at = store.fact("login") or (None, 0)
        if login and not self._login and 0 <= clock.now().timestamp() - at < _LOGIN_STANDS:
            return str(login)
        self._login = self._login or self._transport.look().login
        with self.store(write=True) as store:
            store.note("login", [self._login, clock.now().timestamp()])
        return self._login

    def look_again(self, refs: Collection[Ref], repos: Collection[str]) -> View:
        """As `look`, but repositories that were read a moment ago serve once more."""
        at, view = self._last_look.pop(frozenset(repos), (None, None))
        if refs or not (view and clock.is_recent(at, _A_MOMENT)):
            view = self.look(refs, repos)
        self._last_look = {}
        return view

    def keep(
        self,
        issues: Collection[Issue],
        read_at: datetime,
        gone: Collection[Ref] = (),
        snapshot: Snapshot | None = None,
        *,
        asking: bool = True,
    ) -> dict[Ref, ThreadDetail]:
        """Store issues that were just read or written, and give them back as threads.

        Without `asking`, the facts that they want are left to the next sync.
        """
        with self.store(write=True) as store:
            store.drop(gone)
            store.mark_archived(_archived(snapshot) if snapshot else {})
            store.put(issues, read_at)
            store.settle()
            threads = {issue.ref: store.read(issue) for issue in issues}
            wanted = worth_asking(store.used, store)
        if wanted and asking:
            at_hand = snapshot.versions if snapshot else {}
            Inquiry(self._transport, self.identity, self._file, at_hand=at_hand).settle(wanted)
            with self.store() as store:
                threads = {issue.ref: store.read(issue) for issue in issues}
        self._cache.export()
        return threads

    def _follow(self, snapshot: Snapshot) -> bool:
        """Learn the names that a look shows. True if any is news."""
        before, names = self.identity, names_in(snapshot)
        if not self._state.learn_names(names):
            return False
        if any(before.in_org(old) and not before.in_org(name) for old, name in names.items()):
            # Only a listing tells a renamed organisation from a transfer.
            with suppress(Unavailable):
                self.sync()
        self._tell_of_departures(before, names)
        return True

    def _tell_of_departures(self, before: Identity, names: Mapping[str, str]) -> None:
        now = self.identity
        for old, name in names.items():
            if "/" in old and reads(before, name_now(before, old)) and not reads(now, name):
                lost = "so its threads are no longer read"
                self._config.warn(f"{old} is now {name}, outside {now.org}, {lost}.")

    def changes(self, position: str | None) -> Feed | None:
        """The stored threads that changed after a position that this gave earlier.

        With no position, or one from a store that has since been rebuilt, that is all of them.
        It is None while another process has yet to ask who some of their authors are.
        """
        with self._filled() as store:
            if store.unanswered():
                return None
            refs, position = store.changes(position)
            return Feed([*store.details(refs).values()], position, store.fact("listed_to"))

    def unsettled(self) -> list[ThreadDetail]:
        """The stored threads that are active, or whose end is not fully written down."""
        with self._filled() as store:
            return store.unsettled()

    def _filled(self) -> AbstractContextManager[Store]:
        """The store after a sync. It may have been found damaged since, and be empty."""
        with self.store() as store:
            synced_at = store.last_sync.synced_at
        if not synced_at:
            self.sync(whole=True)
        return self.store()

    def as_listed(self, threads: Collection[ThreadDetail]) -> list[ThreadDetail]:
        """Those that lists would show, each at its latest: a read can lag behind an earlier one."""
        with self.store() as store:
            stored = store.details(thread.ref for thread in threads)
            latest = (stored.get(thread.ref, thread) for thread in threads)
            return [thread for thread in latest if not store.is_hidden(thread)]

    def original_of(self, copy: ThreadDetail) -> ThreadDetail | None:
        """From the store: the end of a chain of duplicates, if it can be read."""
        return original_of(copy, lambda ref: self.details([ref]).get(ref))

    def details(self, refs: Collection[Ref]) -> dict[Ref, ThreadDetail]:
        with self.store() as store:
            return store.details(refs)


def _ever_filed_in(identity: Identity) -> list[str]:
    """Before a move to a hub, or a merger, too. A predecessor has no entry left to say where."""
    guessed = (f"{identity.org}/{old}" for old in identity.construct(identity.name).formerly)
    return [*dict.fromkeys((identity.threads_repo, identity.repo, *guessed))]


def _archived(snapshot: Snapshot) -> dict[str, bool]:
    """A repository that shows an issue and takes none is archived."""
    showing = {ref.repo.lower() for ref in snapshot.issues} & snapshot.repos.keys()
    return {r.name.lower(): not r.takes_issues for r in map(snapshot.repos.__getitem__, showing)}


def _claimed_homes(threads: Iterable[ThreadDetail], identity: Identity) -> set[str]:
    claimed = (identity.construct(t.from_name) for t in threads if not (t.sender or t.outside))
    return {repo.lower() for each in claimed for repo in (each.repo, each.hub) if repo}
