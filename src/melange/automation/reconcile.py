"""Asks the forge what has become of the pull requests and the issues that threads wait for."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from attrs import evolve, frozen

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


@frozen
class Reconciler:
    """If the forge fails, an event's run fails too and can be run again. A sweep goes on."""

    _config: Config
    _transport: Transport
    _mirror: Mirror

    def listed(self, *, whole: bool = False) -> list[ThreadDetail]:
        """Every thread of the organisation that may need a record."""
        self._config.warn(*self._mirror.sync(whole=whole).warnings)
        return self._mirror.unsettled()

    def changes(self) -> Iterator[Change]:
        """For each thread: its resolution, the labels that it lacks, or why its fix waits."""
        threads = self.listed(whole=True)
        if linking := [thread.ref for thread in threads if thread.links or thread.tracking]:
            # Hiding or editing a comment need not move its thread's update time, so no sync tells.
            with suppress(Unavailable):
                self._mirror.look(linking, {ref.repo for ref in linking})
            threads = self._mirror.unsettled()
        roles = self._roles_in({thread.repo for thread in threads if catch_up(thread)})
        for fix in self.sweep(threads):
            thread = fix.thread
            labels, idle = catch_up(thread), Change(ref=thread.ref, title=thread.title)
            if fix.resolves:
                move = Move("resolve", pull=fix.pulls[-1] if fix.pulls else None)
                yield evolve(resolution(fix, signed=False), move=move)
            elif labels and roles.get(thread.repo.lower()) in (Role.NONE, Role.READ):
                waits = f"its labels wait for a triager of {thread.repo}"
                yield evolve(idle, verdict=Verdict("unchanged", waits))
            elif labels:
                yield labels
            elif fix.obstacle:
                yield evolve(idle, move=Move("resolve"), verdict=Verdict("unchanged", fix.obstacle))

    def fixes_by(self, merged: Ref) -> list[Fix]:
        """The fixes of the threads that this pull request closes, or that may link it."""
        if not (forge := self._transport.pull_requests):
            return []
        if not (pull := forge.pulls([merged]).get(merged)):
            hint = "Give the workflow `pull-requests: read`, or check its token."
            raise NotFound(f"Cannot read the pull request {merged}.", hint)
        in_org = self._mirror.identity.in_org
        refs = [ref for ref in pull.closes or () if in_org(ref.repo) or ref.repo == merged.repo]
        refs += [thread.ref for thread in self.listed() if merged in self._named_by([thread])]
        # Afresh, since the merge closes issues a moment after it is listed.
        threads = self._mirror.look(refs, {ref.repo for ref in refs}).threads if refs else {}
        return self.fixes(threads.values(), [pull])

    def sweep(self, threads: Collection[ThreadDetail]) -> list[Fix]:
        """As `fixes`, with what has become of the issues that accepted threads are tracked in."""
        fixes = self.fixes(threads, sweep=True)
        if not (tracking := {t.tracking for t in threads if t.tracking and t.status == "accepted"}):
            return fixes
        try:
            seen = self._transport.look((), tracking)
        except Unavailable as failure:
            self._config.warn(f"Could not read the tracking issues: {failure.message}")
            return fixes
        self._config.warn(*copies_of_tracking(seen, self._transport))
        return [with_tracking(fix, seen) for fix in fixes]

    def fixes(
        self, threads: Collection[ThreadDetail], merges: Sequence[Pull] = (), *, sweep: bool = False
    ) -> list[Fix]:
        """One for each thread. Without `merges`, it looks in the constructs' repositories."""
        identity, resolvable = self._mirror.identity, [*filter(is_resolvable, threads)]
        if not (resolvable and (forge := self._transport.pull_requests)):
            return [Fix(thread) for thread in threads]
        named = self._named_by(resolvable)
        pulls, failed = self._pulls(forge, named, sweep=sweep)
        likely = set() if merges else {r.lower() for t in resolvable for r in homes(t, identity)}
        readable = self._roles_in(likely | {ref.repo for ref in named - pulls.keys()})
        hidden = {
            ref: f"cannot read {ref.repo}, where #{ref.number} may be its fix"
            for ref in named - pulls.keys()
            if ref.repo.lower() not in readable
        }
        answers: dict[Ref, Pull | str] = {**pulls, **hidden}
        answers |= {ref: f"could not read {ref}: {why.rstrip('.')}" for ref, why in failed.items()}
        recent, whole = self._merges_in(forge, likely & readable.keys(), resolvable, sweep=sweep)
        found = {}
        for thread in resolvable:
            fix = fix_of(thread, identity, merges or recent, answers)
            in_doubt = not (whole and self._named_by([thread]).isdisjoint(failed))
            found[thread.ref] = fix._replace(in_doubt=in_doubt)
        return [found.get(thread.ref, Fix(thread)) for thread in threads]

    def _pulls(
        self, forge: PullRequests, refs: Collection[Ref], *, sweep: bool
    ) -> tuple[dict[Ref, Pull], dict[Ref, str]]:
        """Those that were found, and why the forge failed on any other."""
        try:
            return dict(forge.pulls(refs) if refs else {}), {}
        except Unavailable as failure:
            self._survive(failure, sweep=sweep)
        pulls: dict[Ref, Pull] = {}
        failed = {}
        for ref in refs:
            try:
                pulls |= forge.pulls([ref])
            except Unavailable as failure:
                self._survive(failure, sweep=sweep)
                failed[ref] = failure.message
        return pulls, failed

    def _merges_in(
        self,
        forge: PullRequests,
        repos: Iterable[str],
        threads: Collection[ThreadDetail],
        *,
        sweep: bool,
    ) -> tuple[list[Pull], bool]:
        """Those that may have closed one of the threads, and whether all could be read."""
        since = min(map(earliest_fix, threads))
        merged: dict[Ref, Pull] = {}
        gaps = []
        for repo in sorted(repos):
            try:
                merged |= {pull.ref: pull for pull in forge.merged_pulls(repo, since)}
            except Unavailable as failure:
                self._survive(failure, sweep=sweep)
                gaps.append(f"Could not read the merges in {repo}: {failure.message}")
        # Some forges say what a pull request closes only when asked about that one.
        numbers = [f"{sign}{thread.number}" for thread in threads for sign in ("#", "/issues/")]
        to_ask = [
            pull.ref
            for pull in merged.values()
            if pull.closes is None and any(n in f"{pull.title} {pull.body}" for n in numbers)
        ]
        asked, failed = self._pulls(forge, to_ask, sweep=sweep)
        gaps += [f"Could not read {ref}: {why}" for ref, why in failed.items()]
        self._config.warn(*gaps)
        return list((merged | asked).values()), not gaps

    def _survive(self, failure: Unavailable, *, sweep: bool) -> None:
        """Raise, unless this is a sweep and the forge still answers other requests."""
        if not sweep or isinstance(failure, RateLimited):
            raise failure
        self._transport.look()

    def _roles_in(self, repos: Collection[str]) -> dict[str, Role | None]:
        """In those that this login can read, by lower-cased name."""
        found = self._transport.look(repos).repos if repos else {}
        return {name: repo.role for name, repo in found.items()}

    def _named_by(self, threads: Collection[ThreadDetail]) -> set[Ref]:
        each = (meanings(link, t, self._mirror.identity) for t in threads for link in t.links)
        return {ref for refs in each for ref in refs}
