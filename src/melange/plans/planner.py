"""From what someone wants to a plan. It reads the forge, and writes nothing."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial, reduce
from operator import add

from attrs import define, evolve

from ..config.settings import Config
from ..errors import InvalidInput, Refused
from ..protocol import (
    HOW_TO_ANSWER,
    Draft,
    Identity,
    Move,
    Ref,
    Standstill,
    ThreadDetail,
    Transition,
    transition,
)
from ..protocol.labels import ACTIVE, has_label
from ..protocol.lifecycle import catching_up, not_entitled
from ..protocol.ownership import other_owners
from ..protocol.places import ref_now
from ..protocol.reach import Origin, counts
from ..protocol.refs import bare_number
from ..protocol.wording import with_deadline
from ..references import meanings
from ..steps import CreateIssue, RemoveLabels, Step
from ..store.mirror import Mirror, View
from ..transport import Snapshot, Transport
from .approval import Review
from .change import Change, State, Verdict, doubted, renamed, set_by, steps_on, values_of
from .journal import Journal
from .plan import Plan
from .preconditions import absence, departure
from .receivers import Receivers, past
from .reruns import named_by, with_half_written
from .rights import TO_PUBLISH, Rights, described, exposure_by, without_roles
from .ties import Tracking, check_fix, with_original
from .validation import check_draft, check_move, check_secrets
from .written import Earlier, earlier_sends, written_as

_ACCEPTED_AGAIN = ("accept", "accepted", False)
_WHY_IT_STAYS = {
    "send": "a thread cannot be unsent, but `melange withdraw` takes it back",
    "comment": "a comment stays",
    "write": "only an action on a thread can be put back",
}


@define(slots=False)
class Planner:
    _config: Config
    _transport: Transport
    _mirror: Mirror
    _journal: Journal
    _secrets: Callable[[], Mapping[str, str]]
    _review: Review
    _check_rights: bool

    @cached_property
    def receivers(self) -> Receivers:
        return Receivers(self._config, self._transport, self._mirror)

    @property
    def _identity(self) -> Identity:
        return self._mirror.identity

    def send(
        self,
        drafts: Sequence[Draft],
        sources: tuple[str, ...],
        *,
        allow_unknown: bool,
        publish: bool,
    ) -> Plan:
        """They differ only in their receivers. `sources` are where their evidence comes from."""
        for each in drafts:
            self.receivers.check(each.to, allow_unknown=allow_unknown)
        drafts = [*dict.fromkeys(evolve(d, to=self._identity.successor(d.to)) for d in drafts)]
        check_draft(drafts[0], self._transport.limits)
        earlier = earlier_sends(drafts, self._mirror)
        repo = self._identity.threads_repo
        snapshot = self._view(repos={repo, *described(sources)}).snapshot
        self._config.check_construct()
        if repo != self._identity.threads_repo:
            # The look has shown that it has another name.
            return self.send(drafts, sources, allow_unknown=allow_unknown, publish=publish)
        changes = [self._sending(each, earlier.get(each.to), snapshot) for each in drafts]
        changes = [evolve(each, sources=sources, publish=publish) for each in changes]
        plan = self._checked(sorted(changes, key=lambda each: bool(each.steps)), snapshot)
        for change in plan.changes:
            if change.verdict and change.verdict.outcome == "refused":
                key = "hub" if self._identity.hub else "repo"
                hint = f"Check construct.{key}, or ask an admin of {repo}."
                raise Refused(f"Cannot send: {change.verdict.reason}.", hint, code="no_rights")
            if not publish and (reason := exposure_by(change, snapshot)):
                hint = f"Leave the file out. If you mean to share it, {TO_PUBLISH}."
                raise Refused(f"Cannot send the evidence: {reason}.", hint, code="private_text")
        return plan

    def _sending(self, draft: Draft, earlier: Earlier | None, snapshot: Snapshot) -> Change:
        last = earlier.thread if earlier else None
        if earlier and last and earlier.verdict:
            return Change(ref=last.ref, title=last.title, draft=draft, verdict=earlier.verdict)
        if reason := past(draft.deadline, draft.to, self._identity):
            raise InvalidInput(f"Cannot send: {reason}.", code="past_deadline")
        identity, repo = self._identity, self._identity.threads_repo
        origin = Origin(identity.name, repo, snapshot.login)
        warnings = list(self.receivers.doubts(draft.to, origin, snapshot))
        if repo != (was := self._config.identity.threads_repo) and not identity.in_org(repo):
            warnings.append(f"{was} is now {repo}, outside {identity.org}")
        if not draft.announced:
            warnings += other_owners(identity, draft.to, draft.evidence)
        warnings += filter(None, [self._config.doubt_in_hub(snapshot.login, self._transport)])
        again = f"\n\nLast sent as {last.ref}, which was {last.status}." if last else ""
        step = self._create(evolve(draft, evidence=draft.evidence + again), snapshot)
        return Change(title=draft.title, draft=draft, steps=(step,), warnings=tuple(warnings))

    def move(
        self,
        seen: Mapping[Ref, State | None],
        move: Move,
        *,
        allow_unknown: bool,
        listed: bool,
        publish: bool,
    ) -> Plan:
        """`seen` holds each thread as the caller last saw it, where they did."""
        check_move(move, self._transport.limits)
        if move.to:
            self.receivers.check(move.to, allow_unknown=allow_unknown)
        move = evolve(move, to=move.to and self._identity.successor(move.to))
        seen, view = self._look(seen, move)
        if self._roster_has_changed(view, move):
            for repo in {thread.repo for thread in view.threads.values()}:
                self._mirror.directory_of(repo)
            return self.move(seen, move, allow_unknown=True, listed=listed, publish=publish)
        self._config.check_construct()
        move = evolve(move, owner=view.snapshot.login) if move.owner == "me" else move
        if move.action in ("verify", "withdraw") and (own := _own_copies(seen, view)) != seen:
            seen, view = self._look(own, move)
        move = with_original(move, view, self._mirror)
        tracking = Tracking(move, view, self._mirror, self._transport, publish=publish)
        changes = [self._moved(ref, state, move, view, tracking) for ref, state in seen.items()]
        if move.pull and any(change.steps for change in changes):
            doubt = check_fix(move.pull, self._transport, view.snapshot)
            changes = [doubted(change, doubt) if change.steps else change for change in changes]
        plan = self._checked(changes, view.snapshot)
        unfinished = self._journal.unfinished_like(plan)
        return with_half_written(plan, move, unfinished, self._identity, listed=listed)

    def undo(self, plan_id: str) -> Plan:
        by_plan: dict[str, dict[Ref, None]] = {}
        stays, tasks = [], self._journal.written_by(plan_id)
        acted_on = {task.change.ref for task in tasks if task.change.ref and task.change.move}
        threads = self._view(acted_on).threads if acted_on else {}
        for task in tasks:
            change = task.change
            if why := _WHY_IT_STAYS.get(change.action):
                left = Change(ref=change.ref or task.created, title=change.title, move=Move("undo"))
                stays.append(doubted(left, Verdict("refused", why)))
            elif change.ref:
                for name in written_as(task, threads.get(change.ref)):
                    by_plan.setdefault(name, {})[change.ref] = None
        move = partial(self.move, allow_unknown=True, listed=False, publish=False)
        parts = [move(refs, Move("undo", undoes=by)) for by, refs in by_plan.items()]
        stays = [each for each in stays if not any(each.ref in refs for refs in by_plan.values())]
        return reduce(add, [*parts, self.compose(stays)] if stays else parts)

    def revise(self, plan: Plan, wording: Draft | str) -> Plan:
        if plan.exported_at:
            # Other words would be another plan, beside which the file could land too.
            raise InvalidInput("A proposal from a file cannot be reworded.", "Write your own.")
        publish = all(change.publish for change in plan.changes if change.assumes or change.draft)
        if isinstance(wording, Draft):
            old = [change.draft for change in plan.changes if change.draft]
            if len(old) < len(plan.changes) or len({evolve(each, to="") for each in old}) != 1:
                raise InvalidInput("Only a plan with one send, and no more, takes a new draft.")
            new = evolve(wording, key=wording.key or old[0].key, announced=old[0].announced)
            new = evolve(new, deadline=new.deadline or old[0].deadline)
            drafts = [evolve(new, to=each.to) for each in old] if new.announced else [new]
            return self.send(drafts, plan.changes[0].sources, allow_unknown=True, publish=publish)
        moves = {change.move for change in plan.changes}
        if len(moves) != 1 or not (move := moves.pop()):
            raise InvalidInput("Only a plan with one action and one message can be reworded.")
        if move.undoes:
            raise InvalidInput("An undo has no message.", "Add a comment after it.")
        seen = {change.ref: change.assumes for change in plan.changes if change.ref}
        move = evolve(move, text=wording)
        return self.move(seen, move, allow_unknown=True, listed=False, publish=publish)

    def outside_ref(self, named: str | int | Ref, kind: str) -> Ref:
        """A pull request or an ordinary issue. A bare number is in this construct's repository."""
        if number := bare_number(str(named)):
            return Ref(self._identity.repo, number)
        if refs := meanings(str(named), self._identity, self._transport):
            return refs[0]
        raise InvalidInput(f"`{named}` names no {kind}.", "Use 7, repo#7 or its URL.")

    def compose(self, changes: Sequence[Change]) -> Plan:
        repos = {step.repo for change in changes for step in change.steps}
        repos |= described(source for change in changes for source in change.sources)
        # Whether a move could be a comment alone depends on its thread.
        refs = [change.ref for change in changes if change.ref and change.move and change.steps]
        return self._checked(changes, self._view(refs, repos).snapshot)

    def _view(
        self, refs: Collection[Ref] = (), repos: Collection[str] = (), *, listed: bool = False
    ) -> View:
        view = (self._mirror.look_at_listed if listed else self._mirror.look)(refs, repos)
        return view if self._check_rights else View(without_roles(view.snapshot), view.threads)

    def _look(
        self, seen: Mapping[Ref, State | None], move: Move
    ) -> tuple[Mapping[Ref, State | None], View]:
        """Each thread once: under its present name, unless an unfinished plan knows another.

        Only by that name is a command that is run again recognised, and not doubled.
        """
        numbers = {ref.number for ref in seen}
        changes = (c for entry in self._journal.entries("partial") for c in entry.plan.changes)
        alike = [change for change in changes if change.ref and change.ref.number in numbers]
        begun = [change.ref for change in alike if change.ref]
        tied = [ref for ref in (move.of, move.tracked_in) if ref]
        repos = {ref.repo for ref in (*seen, *begun, *tied, move.pull) if ref}
        repos |= {ref.repo for c in alike if c.move for ref in named_by(c.move).values()}
        repos |= {self._identity.repo} if move.track else set()
        one_listed = len(seen) == 1 and all(seen.values()) and not (tied or begun)
        view = self._view([*seen, *tied], repos, listed=one_listed)
        now = partial(ref_now, self._identity)
        as_begun = {now(ref): ref for ref in begun}
        named = {as_begun.get(now(ref), now(ref)): state for ref, state in seen.items()}
        if named.keys() - seen.keys():
            view = self._view([*named, *tied], repos | {ref.repo for ref in named})
        return named, view

    def _roster_has_changed(self, view: View, move: Move) -> bool:
        """Asked only before a refusal: a merger may have made the thread ours a moment ago."""
        before = self._config.identity
        if any(not_entitled(thread, move.action) for thread in view.threads.values()):
            self._config.read_roster(self._transport)
        return self._config.identity != before

    def _moved(
        self, ref: Ref, seen: State | None, move: Move, view: View, tracking: Tracking
    ) -> Change:
        if not (thread := view.threads.get(ref)) or not counts(thread, self._identity):
            return Change(ref=ref, move=move, verdict=absence(ref, view.snapshot))
        new_deadline = move.deadline not in (None, thread.deadline)
        if new_deadline and (move.action, thread.status, move.tracks) == _ACCEPTED_AGAIN:
            move = evolve(move, action="amend")
        state, seen = State.of(thread, move), renamed(seen, self._identity.successor)
        if seen and seen.replies is not None:
            state = evolve(state, replies=seen.replies)
        change = Change(
            ref=ref,
            title=thread.title,
            move=move,
            assumes=state,
            leaves=state,
            warnings=thread.warnings,
            publish=tracking.publish,
        )
        fitted = tracking.move_for(thread) if move.track else move
        result = transition(thread, fitted, view.snapshot.login)
        already_so = isinstance(result, Standstill) and result.outcome == "unchanged"
        if seen and not already_so and (reason := departure(seen, thread)):
            return evolve(change, verdict=Verdict("skipped", reason))
        if isinstance(result, Standstill):
            return evolve(change, verdict=_verdict(result, move, thread))
        if result.back:
            return self._undone(change, thread, result, view.snapshot)
        if reason := past(move.deadline, move.to or thread.to, self._identity):
            return evolve(change, verdict=Verdict("refused", reason))
        if move.tracks and (refusal := tracking.refusal(thread)):
            return evolve(change, verdict=refusal)
        doubts = self._doubts_of_move(move, thread, view.snapshot)
        opened = [tracking.issue_for(thread)] if result.track else []
        return evolve(
            change,
            warnings=(*change.warnings, *doubts, *tracking.warnings(thread, fitted)),
            steps=(*opened, *self._steps(thread, result, view.snapshot)),
            sources=(ref.repo,) if opened and tracking.copies(thread) else (),
            leaves=evolve(state, status=result.status, to=result.to, replies=None, **set_by(move)),
        )

    def _doubts_of_move(self, move: Move, thread: ThreadDetail, seen: Snapshot) -> Iterable[str]:
        if move.to:
            sender, issue = thread.sender, thread.issue
            origin = Origin(sender, thread.repo, issue.author.login) if sender and issue else None
            yield from self.receivers.doubts(move.to, origin, seen)
        team = self._identity.construct(self._identity.name)
        if move.owner and team.operators and not team.has_operator(move.owner):
            yield f"{move.owner} is not among the operators of {team.name}"

    def _undone(
        self, change: Change, thread: ThreadDetail, result: Transition, snapshot: Snapshot
    ) -> Change:
        state = State.of(thread)
        # A duplicate's block, an original's deadline and the owner follow from the rest too.
        shown = {"impact", *(["blocked"] if result.status in ACTIVE else [])}
        shown |= set() if thread.followers else {"deadline"}
        back = {name: value for name, value in result.back.items() if name in shown}
        # A half-written plan leaves the old labels on, and only adding them anew is recorded.
        issue = thread.caught_up or thread.issue
        left_on = tuple(name for name in result.add if issue and has_label(issue.labels, name))
        first = [RemoveLabels(thread.ref, left_on)] if left_on else []
        return evolve(
            change,
            assumes=evolve(state, **values_of(thread, result.back)),
            leaves=evolve(state, status=result.status, to=result.to, **back),
            warnings=(*change.warnings, *result.stays),
            steps=(*first, *self._steps(thread, result, snapshot)),
        )

    def _steps(
        self, thread: ThreadDetail, result: Transition, snapshot: Snapshot
    ) -> Iterable[Step]:
        if result.follow_up:
            yield self._create(result.follow_up, snapshot, thread.repo)
        if behind := catching_up(thread) if result.add or result.remove else None:
            yield from steps_on(thread.ref, behind)
        yield from steps_on(thread.ref, result)

    def _create(self, draft: Draft, snapshot: Snapshot, repo: str | None = None) -> CreateIssue:
        name = self._identity.name
        body = draft.issue_body(self._config.signature(snapshot.login), name)
        body = f"{with_deadline(HOW_TO_ANSWER, draft.deadline)}\n\n{body}"
        repo = repo or self._identity.threads_repo
        return CreateIssue(repo, draft.issue_title(), body, draft.issue_labels(name))

    def _checked(self, changes: Iterable[Change], snapshot: Snapshot) -> Plan:
        checked, secrets = [], self._secrets()
        rights = Rights(self._mirror, snapshot, self._transport.limits)
        for change in changes:
            check_secrets(change, secrets)
            fitted = rights.fit(change)
            if change.publish and (exposed := exposure_by(fitted, snapshot)):
                fitted = doubted(fitted, f"{exposed}, and this publishes its text")
            checked.append(fitted)
        plan = Plan(
            forge=self._transport.forge,
            construct=self._identity.name,
            login=snapshot.login,
            changes=tuple(checked),
        )
        return self._review.of(plan)


def _verdict(result: Standstill, move: Move, thread: ThreadDetail) -> Verdict:
    """Nothing fails where the result holds already, so words could be dropped unseen."""
    posted = not move.text or move.key or any(move.text in r.text for r in thread.conversation)
    if posted or result.outcome != "unchanged":
        return Verdict(result.outcome, result.reason)
    return Verdict("unchanged", f"{result.reason}. To post the message, use `melange comment`")


def _own_copies(seen: Mapping[Ref, State | None], view: View) -> dict[Ref, State | None]:
    """Whoever follows an original, and names that, means their own duplicate."""
    meant: dict[Ref, State | None] = {}
    for ref, state in seen.items():
        thread = view.threads.get(ref)
        follows = thread.followers if thread and not thread.sent else ()
        ids = (each.id for each in follows if thread and each.sender == thread.viewer)
        meant |= dict.fromkeys(filter(None, map(Ref.parse, ids))) or {ref: state}
    return meant
