"""One pass over the forge: what it fetches, and how it notices what has gone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from attrs import define, field

from .. import clock
from ..cancelling import in_thread
from ..config.settings import Config
from ..errors import Unavailable
from ..protocol import Identity, Issue, Ref
from ..protocol.draft import read_title
from ..protocol.labels import MELANGE, has_label
from ..protocol.places import name_now, named_repos, reads
from ..protocol.ties import tracking_tie
from ..transport import Page, Selection, Snapshot, Transport
from .export import Synced
from .operators import check_commands
from .people import Person, people_in_doubt, triagers_among, unknown_people
from .renames import departures
from .summaries import read_time
from .threads import Store, Stored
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
_LEFT_OUT = "its listing leaves out threads that exist"


def last_sync(stored: Stored) -> Synced:
    at, warnings = stored.fact("synced") or (None, ())
    return Synced(read_time(at), tuple(warnings))


def has_text(stored: Stored) -> bool:
    """Whether a sync has filled the store, which may else hold only summaries from the export."""
    return bool(stored.fact("compared_at"))


@define
class _Listed:
    """What one listing of a repository gave, apart from the issues themselves."""

    since: datetime | None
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

    @property
    def safe_time(self) -> datetime:
        """All that changed before this was listed. A proxy's clock may be fast, or this one."""
        return min(self.first.at, self.started) - _OVERLAP


class RenamedError(Exception):
    """A sync has met a name that its identity does not know."""


class Sync:
    """One pass: list what changed, then find what the listing cannot show."""

    def __init__(
        self, config: Config, identity: Identity, transport: Transport, store: Store
    ) -> None:
        self._config = config
        self._identity = identity
        self._transport = transport
        self._store = store
        self._listed: dict[str, _Listed] = {}
        #: Why each of these repositories may be incomplete.
        self._problems: dict[str, str] = {}
        #: What the forge calls each repository or owner, by the name that was asked for.
        self.names: dict[str, str] = {}
        self._missing: set[str] = set()
        #: Whose roles were looked up, and whether to ask even about those that the store knows.
        self._asked: set[Person] = set()
        self._afresh = False
        #: Whether the user has asked to give up what seems to have gone.
        self._forget = False
        #: The issues whose comments were checked for actions.
        self._checked: set[Ref] = set()
        self.threads = 0
        #: Whether a new thread's sender is unknown or in doubt: the roster may know better.
        self.met_strangers = False

    def run(self, *, full: bool) -> Synced:
        started = clock.now()
        with self._store.reading() as stored:
            compared_at, cursors = read_time(stored.fact("compared_at")), _cursors(stored, started)
            # A summary from the export is no reason to read a repository.
            earlier = {*cursors, *(stored.repos() if compared_at else ())}
        due = not (compared_at and timedelta(0) <= started - compared_at < COMPARE_LABELS_EVERY)
        self._afresh, self._forget = full or due, full
        repos = {*self._named_repos(), *(r for r in earlier if reads(self._identity, r))}
        # These need not exist: old names, and where a hub's constructs used to file.
        optional = named_repos(self._config.identity) - named_repos(self._identity)
        optional = (optional | (named_repos(self._identity) if self._afresh else set())) - repos
        listed = (*sorted(repos), *sorted(optional))
        self._list({repo: None if full else cursors.get(repo) for repo in listed})
        self._settle_missing(optional)
        with self._store.reading() as stored:
            unlisted = [
                ref for ref in stored.active_summaries() if ref.repo.lower() in self._listed
            ]
        self._look_at(unlisted, if_there=_LEFT_OUT)
        with self._store.writing() as stored:
            stored.drop_summaries(but=self._problems)

        self._compare_open(self._followed() if due else self._miscounted())
        for repo in self._miscounted():
            self._find_deleted(repo)
        uncounted = [r for r in self._followed() if due and self._listed[r].total is None]
        if astray := {*uncounted, *self._miscounted(), *self._stepped_over()}:
            self._list({r: None if r in astray else self._cursor(r) for r in self._listed})
        for repo, listing in self._listed.items():
            if not listing.since:
                self._check_absent(repo, listing)
        if due:
            with self._store.reading() as stored:
                people = people_in_doubt(stored.active_issues(), self._identity) - self._asked
            self._keep((), started, people)
        # Hiding a comment, or changing who operates a construct, moves no thread's update time.
        with self._store.reading() as stored:
            waiting = stored.waiting(unchecked=not self._afresh)
        self._look_at(ref for ref in waiting if ref not in self._checked)
        self._look_at_tracking_issues()
        if self._afresh:
            self._look_for_originals()

        unread = (f"Could not read {repo}: {why}" for repo, why in sorted(self._problems.items()))
        synced = Synced(started, (*unread, *departures(self._config.identity, self._identity)))
        with self._store.writing() as stored:
            held = stored.repos()
            self.threads = sum(held.values())
            read = self._listed.keys() - self._problems.keys()
            cursors |= {repo: _next_cursor(stored, repo, self._listed[repo]) for repo in read}
            kept = {*held, *self._named_repos()}
            stored.note("cursors", {r: at.isoformat() for r, at in cursors.items() if r in kept})
            stored.note("resume", {})
            if full or due:
                stored.note("compared_at", started.isoformat())
            note_sync(stored, synced)
        return synced

    def _named_repos(self) -> list[str]:
        repos = (construct.threads_repo for construct in self._identity.constructs.values())
        return [repo.lower() for repo in (self._identity.threads_repo, *repos) if repo]

    def _settle_missing(self, optional: Collection[str]) -> None:
        """A deleted repository looks like a hidden one, so only the user can give it up."""
        for repo in self._missing:
            with self._store.writing() as stored:
                held = stored.repos().get(repo, 0)
                if self._forget:
                    stored.drop_repo(repo)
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

    def _check_names(self) -> None:
        for old, name in self.names.items():
            if name_now(self._identity, old).lower() != name.lower():
                raise RenamedError

    def _cursor(self, repo: str) -> datetime | None:
        return self._listed[repo].since if repo in self._problems else self._listed[repo].safe_time

    def _list(self, since: Mapping[str, datetime | None]) -> None:
        started = clock.now()
        listing: dict[str, _Listed] = {}
        pages: list[Page] = []
        archived: dict[str, bool] = {}
        storing: Future[None] | None = None

        def take_pages() -> Callable[[], None]:
            """Ask the forge what is needed to read them, and give the work that stores them."""
            # This raises as often as it is asked, so no later batch steps over a failed one.
            if storing:
                storing.result()
            batch, pages[:] = list(pages), []
            store = self._prepare([issue for page in batch for issue in page.issues], started)
            for page in batch:
                repo, first = page.repo.lower(), page._replace(issues=())
                listing.setdefault(repo, _Listed(since.get(repo), started, first)).add(page)
                if page.problem:
                    self._problems.setdefault(repo, page.problem)

            def work() -> None:
                store()
                if any(page.issues for page in batch):
                    self._note_progress(listing)

            return work

        try:
            for page in self._transport.scan(Selection(self._identity.org, MELANGE, since)):
                self._locate(page, archived)
                if reads(self._identity, page.repo):
                    threads = [i for i in page.issues if has_label(i.labels, MELANGE)]
                    pages.append(page._replace(issues=threads))
                if page.issues and sum(len(each.issues) for each in pages) > _ISSUES_IN_MEMORY:
                    # Storing a batch takes about as long as fetching the next.
                    storing = in_thread(take_pages(), None)
        finally:
            take_pages()()
        self._check_names()
        self._mark_archived(archived)
        # A second listing that is not whole adds to the first, and does not stand in for it.
        self._listed = listing | self._listed | {r: x for r, x in listing.items() if not x.since}

    def _mark_archived(self, archived: Mapping[str, bool]) -> None:
        with self._store.reading() as stored:
            changed = stored.archived.intersection(archived) != {r for r in archived if archived[r]}
        if changed:
            with self._store.writing() as stored:
                stored.mark_archived(archived)

    def _locate(self, page: Page, archived: dict[str, bool]) -> None:
        repo = page.repo.lower()
        if page.missing:
            self._missing |= {repo} if reads(self._identity, repo) else set()
        elif page.issues or page.renamed_to or page.total:
            name = self.names[repo] = page.renamed_to or page.repo
            archived[name.lower()] = page.archived
        if "/" not in repo:
            # The owner was renamed, and the scan is about to fail.
            self._check_names()

    def _note_progress(self, listing: Mapping[str, _Listed]) -> None:
        """Where a first listing can go on if it is cut short.

        One that comes oldest first still lacks only issues that were created, and so updated,
        later. Should the order have been chance, the repository's count gives that away.
        """
        with self._store.writing() as stored:
            finished, resume = stored.fact("cursors") or {}, stored.fact("resume") or {}
            for repo in listing.keys() - finished.keys() - self._problems.keys():
                listed = listing[repo]
                if listed.last_created and listed.oldest_first and listed.total is not None:
                    resume[repo] = min(listed.last_created, listed.safe_time).isoformat()
            stored.note("resume", resume)

    def _keep(
        self, issues: Sequence[Issue], read_at: datetime, also: Iterable[Person] = ()
    ) -> None:
        self._prepare(issues, read_at, also)()

    def _prepare(
        self, issues: Sequence[Issue], read_at: datetime, also: Iterable[Person] = ()
    ) -> Callable[[], None]:
        """Ask the forge about their authors, and give the work that stores them."""
        if issues and self._identity.roster and not self.met_strangers:
            self.met_strangers = _has_strangers(issues, self._store, self._identity)
        checked = check_commands(issues, self._identity, self._transport)
        self._checked |= checked.waits.keys()
        people = {*people_in_doubt(issues, self._identity), *checked.people, *also} - self._asked
        self._asked |= people
        told = triagers_among(
            self._transport, people if self._afresh else unknown_people(self._store, people)
        )

        def store() -> None:
            if issues or told:
                with self._store.writing() as stored:
                    stored.learn(told)
                    stored.learn_operators(checked)
                    stored.put(issues, read_at)

        return store

    def _look_at_tracking_issues(self) -> None:
        """They are no threads, so no listing shows them."""
        with self._store.reading() as stored:
            refs = stored.tracking_issues()
        if not refs:
            return
        try:
            seen = self._transport.look((), refs)
        except Unavailable as failure:
            self._problems["the tracking issues"] = failure.message
        else:
            with self._store.writing() as stored:
                stored.learn_tracking({ref: tracking_tie(seen.issues.get(ref)) for ref in refs})
            if self._afresh:
                self._config.warn(*copies_of_tracking(seen, self._transport))

    def _look_for_originals(self) -> None:
        """A duplicate may name its original by an old name, which no configuration still has."""
        with self._store.reading() as stored:
            unknown = stored.repos_of_originals() - stored.repos().keys()
        if unknown:
            # Under a former owner, only its present name shows that it is one of ours.
            names = names_in(self._transport.look(unknown)).items()
            self.names |= {
                old: now for old, now in names if any(reads(self._identity, r) for r in (old, now))
            }
            self._check_names()

    def _followed(self) -> list[str]:
        """The repositories of which only the changes were listed, with no trouble so far."""
        return [r for r, listed in self._listed.items() if listed.since and r not in self._problems]

    def _miscounted(self) -> list[str]:
        with self._store.reading() as stored:
            held = stored.repos()
        return [r for r in self._followed() if self._listed[r].total not in (None, held.get(r, 0))]

    def _stepped_over(self) -> list[str]:
        """Where a change was listed later than the overlap allows, or stamped by a slow clock."""
        with self._store.reading() as stored:
            return [
                repo
                for repo in self._followed()
                for number, at in self._listed[repo].first.latest.items()
                if at < (self._listed[repo].since or at)
                and at.timestamp() > stored.updated_at(Ref(repo, number))
            ]

    def _compare_open(self, repos: Iterable[str]) -> None:
        with self._store.reading() as stored:
            held = {r: stored.open_labels(r) for r in repos if self._listed[r].total is not None}
        asked = [repo for repo, labels in held.items() if labels]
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
        with self._store.reading() as stored:
            updates = stored.updates(repo)
        if not 0 < len(updates) - (self._listed[repo].total or 0) <= _AT_ONCE:
            return
        self._look_at(Ref(repo, n) for n in _suspects(self._transport, repo, updates))

    def _check_absent(self, repo: str, listed: _Listed) -> None:
        with self._store.reading() as stored:
            absent = stored.absent(repo, listed.numbers, listed.started)
        self._look_at(absent, if_there=_LEFT_OUT)

    def _look_at(self, refs: Iterable[Ref], if_there: str = "") -> None:
        """Nothing is dropped on a listing's word: each of these is asked for by its number."""
        left = list(refs)
        while left := [ref for ref in left if ref.repo.lower() not in self._problems]:
            some, left, started = left[:_AT_ONCE], left[_AT_ONCE:], clock.now()
            repos = {ref.repo.lower() for ref in some}
            snapshot = self._transport.look(repos, some)
            self.names |= names_in(snapshot)
            self._check_names()
            found, gone = sort_out(snapshot, some)
            self._keep(list(found.values()), started)
            with self._store.writing() as stored:
                stored.drop(gone)
            for ref in some:
                repo = ref.repo.lower()
                if why := snapshot.why_unread(ref):
                    self._problems[repo] = why
                elif _lost_label(snapshot, ref):
                    self._settle_lost_label(snapshot, ref)
                elif if_there and ref not in gone:
                    self._problems[repo] = if_there

    def _settle_lost_label(self, snapshot: Snapshot, ref: Ref) -> None:
        repo, lost = ref.repo.lower(), f"has lost its `{MELANGE}` label"
        if not _has_the_label(snapshot, ref):
            self._problems[repo] = f"it {lost}. Rename that back"
        elif not self._forget:
            cure = "Add it again, or drop such threads with `melange threads --sync`"
            self._problems.setdefault(repo, f"#{ref.number} {lost}. {cure}")
        else:
            with self._store.writing() as stored:
                stored.drop([ref])
            self._config.warn(f"{ref} {lost}, so it was dropped.")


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


def names_in(snapshot: Snapshot) -> dict[str, str]:
    return {asked: repo.name for asked, repo in snapshot.repos.items()}


def sort_out(snapshot: Snapshot, refs: Iterable[Ref]) -> tuple[dict[Ref, Issue], list[Ref]]:
    """The threads that a look found, and the references that it shows to be no thread."""
    found = {r: i for r, i in snapshot.issues.items() if has_label(i.labels, MELANGE)}
    gone = [
        ref
        for ref in refs
        if not snapshot.why_unread(ref)
        and (ref not in found or found[ref].ref != ref)
        and not _lost_label(snapshot, ref)
    ]
    return found, gone


def _lost_label(snapshot: Snapshot, ref: Ref) -> bool:
    """Whether the issue is there, and its label was renamed or deleted, and not taken off it."""
    issue = snapshot.issues.get(ref)
    if not issue or issue.ref != ref or has_label(issue.labels, MELANGE):
        return False
    # In a repository that was made again, this is some other issue.
    is_titled = read_title(issue.title) != issue.title
    if not _has_the_label(snapshot, ref):
        return is_titled or bool(issue.labels)
    # The next send makes a new label of that name, which this issue's history never mentions.
    never_had_it = bool(issue.labelled_at) and MELANGE not in issue.labelled_at
    return is_titled and never_had_it and not issue.closed_at


def _has_the_label(snapshot: Snapshot, ref: Ref) -> bool:
    return has_label(snapshot.repos[ref.repo.lower()].labels, MELANGE)


def _cursors(stored: Stored, now: datetime) -> dict[str, datetime]:
    """From when to list each repository. One in the future was set by a clock that ran fast."""
    texts = (stored.fact("resume") or {}) | (stored.fact("cursors") or {})
    return {repo: at for repo, text in texts.items() if (at := datetime.fromisoformat(text)) <= now}


def _next_cursor(stored: Stored, repo: str, listed: _Listed) -> datetime:
    # The forge's own stamps need no clock to be right: whatever comes next is later than them.
    newest = stored.newest_update(repo)
    after_newest = datetime.fromtimestamp(int(newest) + 1, UTC) if newest else listed.safe_time
    return min(listed.safe_time, after_newest)


def note_sync(stored: Stored, synced: Synced) -> None:
    stored.note("synced", [synced.synced_at and synced.synced_at.isoformat(), synced.warnings])


def _has_strangers(issues: Iterable[Issue], store: Store, identity: Identity) -> bool:
    with store.reading() as stored:
        new = (stored.read(issue) for issue in issues if not stored.updated_at(issue.ref))
        return any(not identity.knows(thread.sender) for thread in new)
