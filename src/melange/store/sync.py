"""One pass over the forge: what it fetches, and how it notices what has gone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from attrs import define, field

from .. import clock
from ..cancelling import in_thread
from ..config.folders import PROJECT_FILE
from ..config.settings import Config
from ..protocol import Identity, Issue, Ref
from ..protocol.labels import MELANGE, has_label
from ..protocol.places import name_now, named_repos, reads
from ..protocol.thread import TURN_LASTS
from ..state.database import Damaged, Database
from ..transport import Page, Selection, Snapshot, Transport
from .looks import has_the_label, lost_label, names_in, relatives, sort_out
from .questions import Inquiry, outdated_directories, worth_asking
from .renames import departures
from .rows import Synced, places_of
from .store import Store
from .summaries import read_time
from .tracking import copies_of_tracking

if TYPE_CHECKING:
    from concurrent.futures import Future

# A forge may list a change some time after the moment that it stamps on it.
_OVERLAP = timedelta(minutes=5)
# A label can change, or be renamed, with no new update time.
COMPARE_LABELS_EVERY = timedelta(hours=6)
# Storing starts past this many. It is less than a request can bring, since few come back full.
_ISSUES_IN_MEMORY = 100
# How many issues to look at, or counts to ask for, in one go.
_AT_ONCE = 60
# So many files are watched in each repository. Any others are read again with the periodic pass.
_MOST_PATHS = 20
_LEFT_OUT = "its listing leaves out threads that exist"


@define
class _Listed:
    """What one listing of a repository gave, apart from the issues themselves."""

    since: datetime | None
    #: Where it was asked only for what is open, or changed from then on.
    recent: datetime | None
    started: datetime
    first: Page
    total: int | None = None
    numbers: set[int] = field(factory=set)
    last_created: datetime | None = None
    oldest_first: bool = True

    def add(self, page: Page) -> None:
        self.total = page.total
        for issue in page.issues:
            self.numbers.add(issue.ref.number)
            self.oldest_first &= issue.created_at >= (self.last_created or issue.created_at)
            self.last_created = issue.created_at

    def is_for(self, issue: Issue) -> bool:
        return not (self.recent and issue.closed_at and issue.updated_at < self.recent)

    @property
    def safe_time(self) -> datetime:
        """All that changed before this was listed. A proxy's clock may be fast, or this one."""
        return min(self.first.at, self.started) - _OVERLAP


class RenamedError(Exception):
    """A sync has met a name that its identity does not know."""


class Sync:
    """One pass: list what changed, then find what the listing cannot show."""

    def __init__(
        self, config: Config, identity: Identity, transport: Transport, file: Database
    ) -> None:
        self._config = config
        self._identity = identity
        self._transport = transport
        self._file = file
        self._listed: dict[str, _Listed] = {}
        #: How many long-finished threads were left on the forge, where any may have been.
        self._unread: dict[str, int] = {}
        #: Why each of these repositories may be incomplete.
        self._problems: dict[str, str] = {}
        #: What the forge calls each repository or owner, by the name that was asked for.
        self.names: dict[str, str] = {}
        self._missing: set[str] = set()
        #: Whether the user has asked to give up what seems to have gone.
        self._forget = False
        #: Whether it may leave long-finished threads on the forge.
        self._partial = False
        #: The facts that the fetched threads rest on.
        self._used: set[str] = set()
        self._fetched: set[Ref] = set()
        #: What each stored directory was read from, and how each repository's files stand now.
        self._sources: Mapping[str, Any] = {}
        self._file_stamps: dict[str, str] = {}
        self._prepared = False
        self.threads = 0
        #: Whether the roster has changed, or may know a new thread's sender.
        self.doubts_roster = False
        self.is_first = False

    def run(self, needed: Callable[[], Collection[Ref]], *, whole: bool, full: bool) -> Synced:
        """With `whole` it leaves no thread unread, and with `full` it reads them all again.

        A new store gets the `needed` threads in any case.
        """
        started, self._forget = clock.now(), full
        with self._open() as store:
            compared_at, stamps = read_time(store.fact("compared_at")), store.fact("stamps") or {}
            cursors, unread = _times(store, "cursors", started), store.fact("unread") or {}
            resume = _times(store, "resume", started)
            built = store.fact("id")
            earlier = {*cursors, *store.repos()}
            self._sources, roster_stamp = store.fact("sources") or {}, store.fact("roster")
        whole, self.is_first = whole or full, compared_at is None
        if self.is_first and self._transport.holds_files:
            # For the directories.
            self._transport.get_ready()
        self._partial = not whole
        if not whole:
            since, self._unread = cursors, dict(unread)
        else:
            since = {} if full else {r: at for r, at in cursors.items() if r not in unread} | resume
        due = full or not clock.is_recent(compared_at, COMPARE_LABELS_EVERY)
        repos = {*self._named_repos(), *(r for r in earlier if reads(self._identity, r))}
        # These need not exist: old names, and where a hub's constructs used to file.
        optional = named_repos(self._config.identity) - named_repos(self._identity)
        optional |= named_repos(self._identity) if due else set()
        roster = (self._identity.roster or "").lower()
        in_use = (each for repo, each in self._sources.items() if reads(self._identity, repo))
        rosters = {roster, *(repo for each in in_use for repo in each["stamps"])}
        optional = (optional | rosters) - {"", *repos}
        self._list({r: since.get(r) for r in (*sorted(repos), *sorted(optional))}, whole=whole)
        self._settle_missing(optional)
        # What is stored already will not lead to the old duplicates of a repository found late.
        late = set() if self.is_first else self._unread.keys() - unread.keys()
        self._find_what_was_not_listed(stamps, late, due=due)
        self._look_at_relatives(needed() if self.is_first and self._unread else ())
        self._ask_about_facts(due=due)
        if due:
            self._look_for_originals()
        now_stamp = self._file_stamps.get(roster)
        self.doubts_roster |= roster_stamp not in (None, now_stamp)

        lost = (f"Could not read {repo}: {why}" for repo, why in sorted(self._problems.items()))
        synced = Synced(started, (*lost, *departures(self._config.identity, self._identity)))
        with self._open(write=True) as store:
            if store.fact("id") != built:
                raise Damaged("It was started anew meanwhile, and lacks what did not change.")
            self._note_positions(store, cursors, unread, stamps)
            if due:
                store.note("compared_at", started.isoformat())
            store.note("synced", [started.isoformat(), synced.warnings])
            store.note("problems", self._problems)
            store.note("roster", now_stamp)
            store.note("places", places_of(self._identity))
        return synced

    def _open(self, *, write: bool = False) -> AbstractContextManager[Store]:
        return Store.open(self._file, self._identity, write=write)

    @property
    def _paths(self) -> list[str]:
        others = {path for each in self._sources.values() for path in each["paths"]}
        return [PROJECT_FILE, *sorted(others - {PROJECT_FILE})][:_MOST_PATHS]

    def _inquiry(self) -> Inquiry:
        return Inquiry(self._transport, self._identity, self._file, self._file_stamps)

    def _named_repos(self) -> list[str]:
        repos = (construct.threads_repo for construct in self._identity.constructs.values())
        return [repo.lower() for repo in (self._identity.threads_repo, *repos) if repo]

    def _note_positions(
        self,
        store: Store,
        cursors: dict[str, datetime],
        unread: Mapping[str, int],
        stamps: dict[str, str],
    ) -> None:
        held = store.repos()
        self.threads = sum(held.values())
        read = {r: each for r, each in self._listed.items() if r not in self._problems}
        cursors |= {repo: _next_cursor(store, repo, each) for repo, each in read.items()}
        stamps |= {repo: each.first.label_stamp for repo, each in read.items()}
        left = {repo: count for repo, count in unread.items() if repo in self._problems}
        for repo in self._unread.keys() & read.keys():
            left[repo] = (read[repo].total or 0) - held.get(repo, 0)
        kept = {*held, *left, *self._named_repos()}
        store.note("cursors", {r: at.isoformat() for r, at in cursors.items() if r in kept})
        store.note("stamps", {repo: stamp for repo, stamp in stamps.items() if repo in kept})
        store.note("unread", left)
        times = (each.safe_time.timestamp() for each in self._listed.values())
        store.note("listed_to", min(times, default=None))
        store.note("resume", {r: at for r, at in (store.fact("resume") or {}).items() if r in left})

    # Listing

    def _list(self, since: Mapping[str, datetime | None], *, whole: bool) -> None:
        started, name = clock.now(), self._identity.name
        recent = None if whole else started - TURN_LASTS - timedelta(days=1)
        watched = (f"to:{name}", f"from:{name}")
        listing: dict[str, _Listed] = {}
        pages: list[Page] = []
        storing: Future[None] | None = None

        def store(batch: Sequence[Page]) -> None:
            for page in batch:
                repo, first = page.repo.lower(), page._replace(issues=())
                listing.setdefault(repo, _Listed(since.get(repo), recent, started, first)).add(page)
                if page.problem:
                    self._problems.setdefault(repo, page.problem)
            if issues := [issue for page in batch for issue in page.issues]:
                self._keep(issues, started, resumable=listing if whole else {})

        try:
            selection = Selection(self._identity.org, MELANGE, since, recent, watched, self._paths)
            # Mentions only lead to duplicates that were left unread.
            for page in self._transport.scan(selection._replace(mentions=bool(self._unread))):
                self._locate(page)
                if reads(self._identity, page.repo):
                    threads = [i for i in page.issues if has_label(i.labels, MELANGE)]
                    pages.append(page._replace(issues=threads))
                if page.issues and sum(len(each.issues) for each in pages) > _ISSUES_IN_MEMORY:
                    self._prepare_for_many()
                    # Storing a batch takes about as long as fetching the next.
                    storing = _after(storing, partial(store, pages))
                    pages = []
            if storing:
                # There is time for this while the last batches are stored.
                self._ask_for_directories(set(self.names))
        finally:
            # This raises as often as it is asked, so no later batch steps over a failed one.
            if storing:
                storing.result()
            store(pages)
        self._check_names()
        self._take_stock(listing)

    def _take_stock(self, listing: Mapping[str, _Listed]) -> None:
        fresh = {repo: each for repo, each in listing.items() if not each.since}
        # A second listing of changes adds to the first, and does not stand in for it.
        self._listed = {**listing, **self._listed, **fresh}
        for repo, each in fresh.items():
            if each.recent and each.total != len(each.numbers):
                self._unread[repo] = 0
            else:
                self._unread.pop(repo, None)
        sound = (each.first for each in listing.values() if not each.first.problem)
        archived = {(page.renamed_to or page.repo).lower(): page.archived for page in sound}
        with self._open() as store:
            changed = store.archived.intersection(archived) != {r for r in archived if archived[r]}
        if changed:
            with self._open(write=True) as store:
                store.mark_archived(archived)

    def _locate(self, page: Page) -> None:
        repo = page.repo.lower()
        if page.files_stamp or not page.problem:
            self._file_stamps.setdefault(repo, page.files_stamp)
        if page.missing and reads(self._identity, repo):
            self._missing.add(repo)
        elif page.renamed_to or page.issues or page.total:
            self.names[repo] = page.renamed_to or page.repo
        if "/" not in repo:
            # The owner was renamed, and the scan is about to fail.
            self._check_names()

    def _check_names(self) -> None:
        for old, name in self.names.items():
            if name_now(self._identity, old).lower() != name.lower():
                raise RenamedError

    def _keep(
        self, issues: Sequence[Issue], read_at: datetime, resumable: Mapping[str, _Listed]
    ) -> None:
        self._prepare({issue.ref.repo.lower() for issue in issues})
        with self._open(write=True) as store:
            new = store.put(issues, read_at)
            if self.is_first:
                # One that was cut short, or a write, has stored some without their relatives.
                new += store.details({i.ref for i in issues} - {t.ref for t in new}).values()
            self._used |= store.used
            self._note_progress(store, resumable)
            if self._partial and (named := {ref for thread in new for ref in relatives(thread)}):
                # Noted with the threads, which are not new to the next sync if this one fails.
                _note_relatives(store, _relatives(store) | named)
        self._fetched.update(issue.ref for issue in issues if not issue.closed_at)
        self.doubts_roster |= any(not self._identity.knows(thread.sender) for thread in new)

    def _prepare(self, repos: set[str]) -> None:
        """Have the directories first, or each thread would be folded twice."""
        if repos - self._sources.keys() and not self._prepared:
            # Most threads are in the constructs' repositories, so one request may serve for all.
            self._prepared = True
            self._ask_for_directories({*repos, *self._named_repos()})

    def _prepare_for_many(self) -> None:
        """Between two requests of a first listing, and for every repository that it has met."""
        if self.is_first and not self._prepared:
            # For the request after the directories.
            self._transport.get_ready()
            self._prepare(set(self.names))

    def _ask_for_directories(self, repos: set[str]) -> None:
        ours = (r for r in repos if r in self._file_stamps and reads(self._identity, r))
        with self._open() as store:
            wanted = worth_asking({f"directory {repo}" for repo in ours}, store)
        self._inquiry().settle(wanted)

    def _note_progress(self, store: Store, listing: Mapping[str, _Listed]) -> None:
        """Where a listing of everything can go on if it is cut short.

        One that comes oldest first still lacks only issues that were created, and so updated,
        later. Should the order have been chance, the repository's count gives that away.
        """
        finished = (store.fact("cursors") or {}).keys() - (store.fact("unread") or {}).keys()
        resume = store.fact("resume") or {}
        for repo in listing.keys() - finished - self._problems.keys():
            listed = listing[repo]
            if listed.last_created and listed.oldest_first and listed.total is not None:
                resume[repo] = min(listed.last_created, listed.safe_time).isoformat()
        store.note("resume", resume)

    def _settle_missing(self, optional: Collection[str]) -> None:
        """A deleted repository looks like a hidden one, so only the user can give it up."""
        for repo in self._missing:
            with self._open(write=True) as store:
                held = store.repos().get(repo, 0)
                if self._forget:
                    store.drop_repo(repo)
            if held and self._forget:
                self._config.warn(f"{repo} has gone, so its threads were dropped.")
            why = self._problems[repo].rstrip(".")
            if repo in self._named_repos():
                self._problems[repo] = f"{why}. Ask for access, or correct the configuration"
            elif held and not self._forget:
                self._problems[repo] = f"{why}. If it was deleted, run `melange threads --sync`"
            else:
                del self._problems[repo], self._listed[repo]
        for repo in self._problems.keys() & optional:
            del self._problems[repo], self._listed[repo]

    # What a listing of changes cannot show

    def _find_what_was_not_listed(
        self, stamps: Mapping[str, str], late: set[str], *, due: bool
    ) -> None:
        followed = {repo: self._listed[repo] for repo in self._followed()}
        relabelled = (r for r, each in followed.items() if each.first.label_stamp != stamps.get(r))
        self._compare_open(followed if due else {*self._miscounted(), *relabelled})
        for repo in self._miscounted() - self._unread.keys():
            self._find_deleted(repo)
        uncounted = (repo for repo, each in followed.items() if due and each.total is None)
        astray = {*uncounted, *self._miscounted(), *self._stepped_over()}
        whole_ones = (astray - self._unread.keys()) | (late - self._problems.keys())
        again = {True: whole_ones, False: astray - whole_ones}
        for whole, repos in again.items():
            if repos:
                since = {r: None if r in repos else self._cursor(r) for r in self._listed}
                self._list(since, whole=whole)
        for repo, listed in self._listed.items():
            if not listed.since:
                with self._open() as store:
                    held = store.read_before(repo, listed.started, listed.recent)
                self._look_at((r for r in held if r.number not in listed.numbers), listed)

    def _cursor(self, repo: str) -> datetime | None:
        return self._listed[repo].since if repo in self._problems else self._listed[repo].safe_time

    def _followed(self) -> list[str]:
        """The repositories of which only the changes were listed, with no trouble so far."""
        return [r for r, listed in self._listed.items() if listed.since and r not in self._problems]

    def _miscounted(self) -> set[str]:
        with self._open() as store:
            held = store.repos()
        expected = {r: held.get(r, 0) + self._unread.get(r, 0) for r in self._followed()}
        return {r for r, count in expected.items() if self._listed[r].total not in (None, count)}

    def _stepped_over(self) -> list[str]:
        """Where a change was listed later than the overlap allows, or stamped by a slow clock."""
        with self._open() as store:
            return [
                repo
                for repo in self._followed()
                for listed in [self._listed[repo]]
                for number, at in listed.first.latest.items()
                if at < (listed.since or at)
                if repo not in self._unread or clock.is_recent(at, TURN_LASTS)
                if at.timestamp() > store.updated_at(Ref(repo, number))
            ]

    def _compare_open(self, repos: Iterable[str]) -> None:
        with self._open() as store:
            held = {r: store.open_labels(r) for r in repos if self._listed[r].total is not None}
        asked = sorted(repo for repo, labels in held.items() if labels)
        told: dict[str, dict[Ref, set[str]]] = defaultdict(dict)
        for ref, labels in self._transport.open_labels(asked, MELANGE) if asked else ():
            told[ref.repo.lower()][ref] = set(labels)
        self._look_at(
            ref
            for repo in asked
            for ref in sorted(held[repo].keys() | told[repo].keys())
            if held[repo].get(ref) != told[repo].get(ref)
        )

    def _find_deleted(self, repo: str) -> None:
        """Narrow down which finished threads have gone, by counting those updated since a time."""
        with self._open() as store:
            updates = store.updates(repo)
        if 0 < len(updates) - (self._listed[repo].total or 0) <= _AT_ONCE:
            self._look_at(Ref(repo, n) for n in _suspects(self._transport, repo, updates))

    def _look_at_relatives(self, others: Collection[Ref]) -> None:
        """An open thread's duplicates may have been closed long ago."""
        seen: set[Ref] = set()
        while True:
            with self._open() as store:
                wanted = {*others, *_relatives(store)} - seen
                unstored = [ref for ref in sorted(wanted) if not store.updated_at(ref)]
            if not wanted:
                break
            seen |= wanted
            unread = (ref for ref in unstored if ref.repo.lower() in self._unread)
            self._look_at(unread, were_threads=False)
        if done := {ref for ref in seen if ref.repo.lower() not in self._problems}:
            with self._open(write=True) as store:
                _note_relatives(store, _relatives(store) - done)

    def _ask_about_facts(self, *, due: bool) -> None:
        """A hidden comment, or a new directory, role or tracked state, moves no update time."""
        with self._open() as store:
            users, sources = store.used_lately(), store.fact("sources") or {}
            wanted = store.unanswered() | outdated_directories(sources, self._file_stamps)
            lasting = (fact for fact in users if not fact.startswith("commands "))
            fetched = (fact for fact in self._used if not fact.startswith("commands "))
            wanted |= worth_asking({*lasting, *fetched}, store)
        if due:
            commanded = {r for fact, refs in users.items() if "commands " in fact for r in refs}
            self._look_at(sorted(commanded - self._fetched))
            wanted |= {fact for fact in (*users, *self._used) if fact.startswith("triager ")}
            unwatched = (r for r, each in sources.items() if {*each["paths"]} - {*self._paths})
            wanted |= {f"directory {repo}" for repo in (sources if self._forget else unwatched)}
        inquiry = self._inquiry()
        inquiry.settle(wanted)
        with self._open() as store:
            for repo, each in (store.fact("sources") or {}).items():
                if each["problem"] and f"directory {repo}" in users:
                    earlier = "An earlier one" if store.fact(f"directory {repo}") else "Your own"
                    trouble = f"The configuration of {repo} cannot be used: {each['problem']}"
                    self._config.warn(f"{trouble.rstrip('.')}. {earlier} says who is who there.")
        if inquiry.problem:
            self._problems["the tracking issues"] = inquiry.problem
        if due and inquiry.tracking:
            self._config.warn(*copies_of_tracking(inquiry.tracking, self._transport))

    def _look_for_originals(self) -> None:
        """A duplicate may name its original by an old name, which no configuration still has."""
        with self._open() as store:
            unknown = store.repos_of_originals() - store.repos().keys()
        if unknown:
            # Under a former owner, only its present name shows that it is one of ours.
            names = names_in(self._transport.look(unknown)).items()
            self.names |= {
                old: now for old, now in names if any(reads(self._identity, r) for r in (old, now))
            }
            self._check_names()

    def _look_at(
        self, refs: Iterable[Ref], absent_from: _Listed | None = None, *, were_threads: bool = True
    ) -> None:
        """Nothing is dropped on a listing's word: each of these is asked for by its number."""
        left = list(refs)
        while left := [ref for ref in left if ref.repo.lower() not in self._problems]:
            some, left, started = left[:_AT_ONCE], left[_AT_ONCE:], clock.now()
            repos = {ref.repo.lower() for ref in some}
            snapshot = self._transport.look_with(repos, some, mentions=bool(self._unread))
            self.names |= names_in(snapshot)
            self._check_names()
            found, gone = sort_out(snapshot, some)
            self._keep(list(found.values()), started, {})
            with self._open(write=True) as store:
                store.drop(gone)
            for ref in some:
                repo = ref.repo.lower()
                if why := snapshot.why_unread(ref):
                    self._problems[repo] = why
                elif were_threads and lost_label(snapshot, ref):
                    self._settle_lost_label(snapshot, ref)
                elif absent_from and ref not in gone and absent_from.is_for(found[ref]):
                    self._problems[repo] = _LEFT_OUT

    def _settle_lost_label(self, snapshot: Snapshot, ref: Ref) -> None:
        repo, lost = ref.repo.lower(), f"has lost its `{MELANGE}` label"
        if not has_the_label(snapshot, ref):
            self._problems[repo] = f"it {lost}. Rename that back"
        elif not self._forget:
            cure = "Add it again, or drop such threads with `melange threads --sync`"
            self._problems.setdefault(repo, f"#{ref.number} {lost}. {cure}")
        else:
            with self._open(write=True) as store:
                store.drop([ref])
            self._config.warn(f"{ref} {lost}, so it was dropped.")


def _after(earlier: Future[None] | None, work: Callable[[], None]) -> Future[None]:
    if earlier:
        earlier.result()
    return in_thread(work, None)


def _suspects(forge: Transport, repo: str, updates: Sequence[tuple[float, int]]) -> Iterator[int]:
    """The numbers in each short run of `updates` that has more threads than the forge counts."""
    if len(updates) <= _AT_ONCE:
        yield from (number for _, number in updates)
        return
    # Forges count in whole seconds.
    cuts = sorted({int(at) for at, _ in updates[:: len(updates) // (_AT_ONCE - 1) + 1]})
    cuts.append(int(updates[-1][0]) + 1)
    counts = forge.counts_since(repo, MELANGE, [datetime.fromtimestamp(c, UTC) for c in cuts])
    for start, end, since_start, since_end in zip(cuts, cuts[1:], counts, counts[1:], strict=False):
        run = [update for update in updates if start <= update[0] < end]
        # A run that would not split is left to a whole listing.
        if since_start - since_end < len(run) < len(updates):
            yield from _suspects(forge, repo, run)


def _relatives(store: Store) -> set[Ref]:
    """The issues that stored threads name, and that no sync has looked for yet."""
    return {Ref(*each) for each in store.fact("relatives") or ()}


def _note_relatives(store: Store, refs: Iterable[Ref]) -> None:
    store.note("relatives", [[ref.repo, ref.number] for ref in sorted(refs)])


def _times(store: Store, fact: str, now: datetime) -> dict[str, datetime]:
    """From when to list each repository. One in the future was set by a clock that ran fast."""
    texts = store.fact(fact) or {}
    return {repo: at for repo, text in texts.items() if (at := datetime.fromisoformat(text)) <= now}


def _next_cursor(store: Store, repo: str, listed: _Listed) -> datetime:
    # The forge's own stamps need no clock to be right: whatever comes next is later than them.
    newest = store.newest_update(repo)
    after_newest = datetime.fromtimestamp(int(newest) + 1, UTC) if newest else listed.safe_time
    return min(listed.safe_time, after_newest)
