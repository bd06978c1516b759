"""Asks the forge what has become of the pull requests that threads wait for."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from attrs import evolve

from ..config.settings import Config
from ..errors import NotFound, RateLimited, Unavailable
from ..plans.change import Change, Verdict
from ..protocol import Move, Ref, ThreadDetail
from ..protocol.pull import Pull
from ..store.mirror import Mirror
from ..store.tracking import copies_of_tracking
from ..transport import PullRequests, Role, Transport
from .fixes import Fix, earliest_fix, fix_of, homes, is_resolvable, meanings, with_tracking
from .repairs import catch_up, resolution


class Reconciler:
    def __init__(self, config: Config, transport: Transport, mirror: Mirror) -> None:
        self._transport = transport
        self._mirror = mirror
        self._warn = config.warn

    def listed(self, *, whole: bool = False) -> list[ThreadDetail]:
        """Every thread of the organisation that may need a record."""
        self._warn(*self._mirror.sync(whole=whole).warnings)
        return self._mirror.unsettled()

    def changes(self) -> Iterator[Change]:
        """For each thread: its resolution, the labels that it lacks, or why its fix waits."""
        threads = self._with_links_afresh(self.listed(whole=True))
        fixes = self.fixes_and_tracking(threads)
        unwritable = self._only_read({thread.repo for thread in threads if catch_up(thread)})
        for thread in threads:
            fix, idle = fixes[thread.ref], Change(ref=thread.ref, title=thread.title)
            if fix.resolves:
                move = Move("resolve", pull=fix.pulls[-1] if fix.pulls else None)
                yield evolve(resolution(fix, signed=False), move=move)
            elif (labels := catch_up(thread)) and thread.repo.lower() in unwritable:
                waits = f"its labels wait for a triager of {thread.repo}"
                yield evolve(idle, verdict=Verdict("unchanged", waits))
            elif labels:
                yield labels
            elif fix.obstacle and thread.active:
                yield evolve(idle, move=Move("resolve"), verdict=Verdict("unchanged", fix.obstacle))

    def fixes_and_tracking(self, threads: Collection[ThreadDetail]) -> dict[Ref, Fix]:
        """As `fixes`, with what has become of the issues that accepted threads are tracked in."""
        fixes = self.fixes(threads, sweep=True)
        if tracked := [(t, t.tracking) for t in threads if t.tracking and t.status == "accepted"]:
            try:
                seen = self._transport.look((), {ref for _, ref in tracked})
            except Unavailable as failure:
                self._warn(f"Could not read the tracking issues: {failure.message}")
                return fixes
            self._warn(*copies_of_tracking(seen, self._transport))
            for thread, ref in tracked:
                fixes[thread.ref] = with_tracking(
                    fixes[thread.ref], seen.issues.get(ref), seen.login
                )
        return fixes

    def fixes_by(self, merged: Ref) -> dict[Ref, Fix]:
        """The fixes of the threads that this pull request closes, or that may link it."""
        if not (forge := self._transport.pull_requests):
            return {}
        if not (pull := forge.pulls([merged]).get(merged)):
            hint = "Give the workflow `pull-requests: read`, or check its token."
            raise NotFound(f"Cannot read the pull request {merged}.", hint)
        in_org = self._mirror.identity.in_org
        refs = [ref for ref in pull.closes or () if in_org(ref.repo) or ref.repo == merged.repo]
        refs += [thread.ref for thread in self.listed() if merged in self._named_by([thread])]
        # Afresh, since the merge closes issues a moment after it is listed.
        threads = self._mirror.look(refs, {ref.repo for ref in refs}).threads if refs else {}
        return self.fixes(threads.values(), [pull])

    def fix(self, thread: ThreadDetail) -> Fix:
        return self.fixes([thread])[thread.ref]

    def fixes(
        self, threads: Collection[ThreadDetail], merges: Sequence[Pull] = (), *, sweep: bool = False
    ) -> dict[Ref, Fix]:
        """For each thread, whether pull requests have resolved it.

        Unless `merges` are given, it looks for them in the constructs' repositories. A `sweep`
        goes on past what the forge fails on, where an event's run fails and can be run again.
        """
        forge, identity = self._transport.pull_requests, self._mirror.identity
        unfixed = {thread.ref: Fix(thread) for thread in threads}
        if not forge:
            return unfixed
        threads = [thread for thread in threads if is_resolvable(thread)]
        named = self._named_by(threads)
        pulls, failed = self._pulls(forge, named, sweep=sweep)
        likely = set() if merges else {r.lower() for t in threads for r in homes(t, identity)}
        asked = likely | {ref.repo for ref in named if ref not in pulls}
        readable = self._transport.look(repos=asked).repos if asked else {}
        if searched := sorted(likely & readable.keys()):
            merges = self._recent_merges(forge, searched, threads, sweep=sweep)
        found = {t.ref: fix_of(t, identity, merges, pulls, readable, failed) for t in threads}
        return unfixed | found

    def _pulls(
        self, forge: PullRequests, refs: Collection[Ref], *, sweep: bool
    ) -> tuple[dict[Ref, Pull], dict[Ref, str]]:
        """Those that were found, and why the forge failed on any other."""
        try:
            return dict(forge.pulls(refs) if refs else {}), {}
        except Unavailable as failure:
            self._survive(failure, sweep=sweep)
        pulls: dict[Ref, Pull] = {}
        failed: dict[Ref, str] = {}
        for ref in refs:
            try:
                pulls |= forge.pulls([ref])
            except Unavailable as failure:
                self._survive(failure, sweep=sweep)
                failed[ref] = failure.message.rstrip(".")
        return pulls, failed

    def _recent_merges(
        self,
        forge: PullRequests,
        repos: Collection[str],
        threads: Collection[ThreadDetail],
        *,
        sweep: bool,
    ) -> list[Pull]:
        """The merges in these repositories that may have closed one of the threads."""
        since = min(map(earliest_fix, threads))
        merged: dict[Ref, Pull] = {}
        for repo in repos:
            try:
                merged |= {pull.ref: pull for pull in forge.merged_pulls(repo, since)}
            except Unavailable as failure:
                self._survive(failure, sweep=sweep)
                self._warn(f"Could not read the merges in {repo}: {failure.message}")
        # Some forges say what a pull request closes only when asked about that one.
        numbers = [f"{sign}{thread.number}" for thread in threads for sign in ("#", "/issues/")]
        to_ask = [
            pull.ref
            for pull in merged.values()
            if pull.closes is None and any(n in f"{pull.title} {pull.body}" for n in numbers)
        ]
        asked, failed = self._pulls(forge, to_ask, sweep=sweep)
        self._warn(*(f"Could not read {ref}: {why}." for ref, why in failed.items()))
        return list((merged | asked).values())

    def _survive(self, failure: Unavailable, *, sweep: bool) -> None:
        """Raise, unless this is a sweep and the forge still answers other requests."""
        if not sweep or isinstance(failure, RateLimited):
            raise failure
        self._transport.look()

    def _with_links_afresh(self, threads: list[ThreadDetail]) -> list[ThreadDetail]:
        """Hiding or editing a comment need not move its thread's update time, so no sync tells."""
        if not (linking := [thread.ref for thread in threads if thread.links or thread.tracking]):
            return threads
        # A plan skips whatever the forge fails on.
        with suppress(Unavailable):
            self._mirror.look(linking, {ref.repo for ref in linking})
        return self._mirror.unsettled()

    def _only_read(self, repos: Collection[str]) -> set[str]:
        """Those in which this login may not label, lower-cased."""
        found = self._transport.look(repos=repos).repos if repos else {}
        return {name for name, r in found.items() if r.role is not None and r.role < Role.TRIAGE}

    def _named_by(self, threads: Collection[ThreadDetail]) -> set[Ref]:
        each = (meanings(link, t, self._mirror.identity) for t in threads for link in t.links)
        return {ref for refs in each for ref in refs}
