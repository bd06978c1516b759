"""From the store to a report: what counts for which construct, impact and week."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import chain

from .. import clock
from ..listings import Listing
from ..protocol import HUMAN, IMPACTS, Identity, Ref, Thread, ThreadDetail
from ..protocol.blocking import Wait, cycles, waits
from ..protocol.board import Filter, by_receiver
from ..protocol.copies import matter_of
from ..protocol.places import constructs_in, ref_now
from ..store.store import Store
from .figures import Figures, Mark, Workload, blocks_of, figures_of, marks_of, response_of
from .layout import moment_of
from .report import Announcement, LeftOut, Report
from .views import pairs_in, receiver_of

_WEEK = timedelta(weeks=1)
_NO_IMPACT = "no impact"
# These tell how things stand at either end of the period, and happen in no week.
_STOCK = ("open_at_start", "open", "overdue")


class Tally:
    """One thread's text is in memory at a time, and each is read once."""

    def __init__(self, store: Store, identity: Identity, period: timedelta, only: Filter) -> None:
        self._store, self._identity, self._only = store, identity, only
        self._now = clock.now()
        self._since = self._now - period
        recent = store.summaries(finished_within=period)
        # A duplicate's sender waits on, however long ago it was closed.
        copies = filter(None, (Ref.parse(each.id) for t in recent for each in t.followers))
        self._foreign = store.foreign(finished_within=period)
        between_teams = filter(self._is_between_teams, self._foreign)
        found = (*recent, *store.summaries(among=copies), *store.returned(), *between_teams)
        self._known = sorted({t.ref: t for t in found}.values(), key=lambda thread: thread.ref)

        self._by_receiver: dict[str, list[Mark]] = defaultdict(list)
        self._by_impact: dict[str, list[Mark]] = defaultdict(list)
        self._by_week: dict[date, list[Mark]] = defaultdict(list)
        #: The threads that count, each with the time at which its receiver was last asked.
        self._counted: dict[Thread, datetime] = {}
        for thread in filter(only._replace(receivers=frozenset()).keeps, self._known):
            self._add(thread, *store.detailed([thread]))

    def report(self, origin: Listing[Thread], moved: Iterable[str]) -> Report:
        """`moved` tells of each repository that has left the organisation."""
        identity, only = self._identity, self._only
        listed = filter(self._is_wanted, (each.name for each in identity.listed))
        names = sorted({*listed, *self._by_receiver})
        impacts = [*IMPACTS, *self._by_impact.keys() & {_NO_IMPACT}]
        first = min(self._by_week, default=_monday(self._now))
        mondays = (first + n * _WEEK for n in range((_monday(self._now) - first) // _WEEK + 1))

        still_open = [thread for thread in self._known if thread.awaited]
        blocks = list(filter(self._keeps_wait, waits(still_open)))
        pairs = {(wait.waiter, wait.waiting_on) for wait in blocks}
        waiting = {wait.thread: wait.since for wait in reversed(blocks)}
        waiting |= {
            t: at for t, at in self._counted.items() if t.active and not t.first_response_at
        }
        longest_first = sorted(waiting, key=lambda thread: (waiting[thread], thread.ref))
        overdue = {each: late for each in self._counted if (late := each.overdue_since)}
        return Report(
            since=self._since,
            until=self._now,
            to=tuple(sorted(only.receivers)),
            from_=tuple(sorted(only.senders)),
            respond_within=identity.respond_within,
            constructs=tuple(figures_of(Workload, self._by_receiver[n], name=n) for n in names),
            impacts=tuple(figures_of(Workload, self._by_impact[i], name=i) for i in impacts),
            total=figures_of(Workload, chain(*self._by_receiver.values()), name=identity.org),
            weeks={monday: figures_of(Figures, self._by_week[monday]) for monday in mondays},
            threads=tuple(longest_first),
            waiting_since=tuple(waiting[each] for each in longest_first),
            overdue=tuple(sorted(overdue, key=overdue.__getitem__)),
            announcements=tuple(self._announcements()),
            waits=tuple(blocks),
            cycles=tuple(ring for ring in cycles(still_open) if pairs & pairs_in(ring)),
            left_out=(*self._unread(origin, moved), *self._unplaced(), *self._uncounted()),
            synced_at=origin.synced_at,
            failure=origin.failure,
            warnings=origin.warnings,
        )

    def _add(self, summary: Thread, thread: ThreadDetail) -> None:
        marks = list(marks_of(thread, self._since))
        if marks and self._is_wanted(marks[0].receiver):
            self._counted[summary] = response_of(thread)[0]
        for block in blocks_of(thread, self._find):
            marks += _week_by_week(block, self._since, self._now)
        for mark in (each for each in marks if self._is_wanted(each.receiver)):
            self._by_receiver[mark.receiver].append(mark)
            self._by_impact[thread.impact or _NO_IMPACT].append(mark)
            if mark.kind not in _STOCK:
                # The forge's clock may be ahead of ours.
                self._by_week[_monday(min(mark.at, self._now))].append(mark)

    def _find(self, ref: Ref) -> ThreadDetail | None:
        return next(iter(self._store.details([ref_now(self._identity, ref)]).values()), None)

    def _is_wanted(self, receiver: str) -> bool:
        """By the row, since a block also counts against a thread's earlier receiver."""
        name = HUMAN if receiver.startswith(f"{HUMAN} at ") else receiver
        return not self._only.receivers or name in self._only.receivers

    def _keeps_wait(self, wait: Wait) -> bool:
        by_sender = not self._only.senders or wait.waiter in self._only.senders
        return by_sender and self._is_wanted(receiver_of(wait.thread, wait.waiting_on))

    def _is_between_teams(self, thread: Thread) -> bool:
        """Only its receiver lists it, but it counts alike for every reader."""
        senders = constructs_in(self._identity, thread.repo)
        return thread.sender in senders and self._identity.knows(thread.to)

    def _announcements(self) -> Iterator[Announcement]:
        oldest_first = sorted(self._counted, key=lambda thread: thread.created_at)
        keys = dict.fromkeys((t.sender, t.key) for t in oldest_first if t.sender and t.key)
        foreign = [(matter_of(t) or "", t) for t in self._foreign if self._is_between_teams(t)]
        for sender, key in keys:
            keyed = chain(self._store.keyed(key), foreign)
            sent = [(matter, t) for matter, t in keyed if (t.sender, t.key) == (sender, key)]
            if len(dict(sent)) > 1:
                title = min((t for _, t in sent), key=lambda t: (t.created_at, t.ref)).title
                latest = [(matter, self._store.followed_up(t)) for matter, t in sent]
                yield Announcement(sender, key, title, tuple(by_receiver(latest, self._only)))

    def _unread(self, origin: Listing[Thread], moved: Iterable[str]) -> Iterator[LeftOut]:
        if origin.failure:
            after = f"after {moment_of(origin.synced_at)} UTC" if origin.synced_at else "lately"
            why = "The forge could not be asked, so these are stored figures"
            yield LeftOut(f"Whatever happened {after}", why)
        held = self._store.repos()
        for repo, problem in sorted((self._store.fact("problems") or {}).items()):
            stored = ". Its threads count as they were last read" if held.get(repo) else ""
            yield LeftOut(repo, f"It could not be read: {problem.rstrip('.')}{stored}")
        yield from (LeftOut("A repository that has moved", each) for each in moved)

    def _unplaced(self) -> Iterator[LeftOut]:
        """A forge says nothing of a hidden repository unless it is asked for by name."""
        identity, repos = self._identity, self._store.repos()
        answering = (t.to for t in self._known if t.to and t.first_response_at)
        seen = {HUMAN, identity.name, *(thread.sender for thread in self._known)}
        for name in sorted({*(each.name for each in identity.listed), *answering} - seen):
            has_own_repo = f"{identity.org}/{name}".lower() in repos
            placed = has_own_repo or identity.construct(name).threads_repo
            if not placed and name in (self._only.senders or [name]):
                why = "None was seen, and it may file where you cannot look"
                yield LeftOut(f"Threads from {name}", f"{why}. Set melange.constructs.{name}.repo")

    def _uncounted(self) -> Iterator[LeftOut]:
        strangers = (each for each in self._foreign if not self._is_between_teams(each))
        counts = Counter(each.repo for each in strangers if self._only.keeps(each))
        for repo, count in sorted(counts.items()):
            why = "Under another owner, only threads between known constructs count"
            yield LeftOut(f"{count:,} of the threads in {repo}", why)
        for thread in self._counted:
            if thread.duplicate_of and thread.tie == "unreadable":
                why = f"It is the original of {thread.id}, and cannot be read"
                yield LeftOut(thread.duplicate_of, why)


def _week_by_week(block: Mark, since: datetime, now: datetime) -> Iterator[Mark]:
    """What of a block lies in the period, cut at each Monday."""
    start, end = max(block.at, since), min(block.at + block.length, now)
    while start < end:
        stop = min(end, datetime.combine(_monday(start) + _WEEK, time(), UTC))
        yield block._replace(at=start, length=stop - start)
        start = stop


def _monday(at: datetime) -> date:
    day = at.astimezone(UTC).date()
    return day - timedelta(day.weekday())
