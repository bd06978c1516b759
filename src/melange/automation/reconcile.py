"""Asks the forge what has become of the pull requests and the issues that threads wait for."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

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
    """What the forge fails on holds up only the threads that wait for it."""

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
        for fix in self.fixes(threads):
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

    def fixes(self, threads: Collection[ThreadDetail], merges: Sequence[Pull] = ()) -> list[Fix]:
        """One for each thread. Without `merges`, it looks in the constructs' repositories."""
        found, identity = {}, self._mirror.identity
        resolvable = [thread for thread in threads if is_resolvable(thread)]
        if resolvable and (forge := self._transport.pull_requests):
            named = self._named_by(resolvable)
            pulls = self._pulls(forge, named)
            likely = (
                set() if merges else {r.lower() for t in resolvable for r in homes(t, identity)}
            )
            readable = self._roles_in(likely | {ref.repo for ref in named - pulls.keys()})
            for ref in named - pulls.keys():
                if ref.repo.lower() not in readable:
                    pulls[ref] = f"cannot read {ref.repo}, where #{ref.number} may be its fix"
            merges = merges or self._merges_in(forge, likely & readable.keys(), resolvable)
            found = {thread.ref: fix_of(thread, identity, merges, pulls) for thread in resolvable}
        fixes = [found.get(thread.ref, Fix(thread)) for thread in threads]
        if tracking := {t.tracking for t in threads if t.tracking and t.status == "accepted"}:
            with self._without("the tracking issues"):
                seen = self._transport.look((), tracking)
                self._config.warn(*copies_of_tracking(seen, self._transport))
                return [with_tracking(fix, seen) for fix in fixes]
        return fixes

    def _pulls(self, forge: PullRequests, refs: Collection[Ref]) -> dict[Ref, Pull | str]:
        """Each that was found, and why the forge failed on any other."""
        try:
            return dict(forge.pulls(refs) if refs else {})
        except Unavailable as failure:
            self._survive(failure)
            if len(refs) == 1:
                return {ref: f"could not read {ref}: {failure.message.rstrip('.')}" for ref in refs}
        return {ref: pull for ref in refs for pull in self._pulls(forge, [ref]).values()}

    def _merges_in(
        self, forge: PullRequests, repos: Iterable[str], threads: Collection[ThreadDetail]
    ) -> list[Pull]:
        """Those that may have closed one of the threads."""
        since = min(map(earliest_fix, threads))
        numbers = [f"{sign}{thread.number}" for thread in threads for sign in ("#", "/issues/")]
        merges = []
        for repo in sorted(repos):
            with self._without(f"the merges in {repo}"):
                for pull in forge.merged_pulls(repo, since):
                    # Some forges say what a pull request closes only when asked about that one.
                    if pull.closes is not None:
                        merges.append(pull)
                    elif any(number in f"{pull.title} {pull.body}" for number in numbers):
                        with self._without(str(pull.ref)):
                            merges += forge.pulls([pull.ref]).values()
        return merges

    @contextmanager
    def _without(self, what: str) -> Iterator[None]:
        """Warn, and go on, if the forge fails on what the block reads."""
        try:
            yield
        except Unavailable as failure:
            self._survive(failure)
            self._config.warn(f"Could not read {what}: {failure.message}")

    def _survive(self, failure: Unavailable) -> None:
        """Raise, unless the forge still answers other requests."""
        if isinstance(failure, RateLimited):
            raise failure
        self._transport.look()

    def _roles_in(self, repos: Collection[str]) -> dict[str, Role | None]:
        """In those that this login can read, by lower-cased name."""
        found = self._transport.look(repos).repos if repos else {}
        return {name: repo.role for name, repo in found.items()}

    def _named_by(self, threads: Collection[ThreadDetail]) -> set[Ref]:
        each = (meanings(link, t, self._mirror.identity) for t in threads for link in t.links)
        return {ref for refs in each for ref in refs}
