"""Carries a proposal to another machine, where it is planned again under that login."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from functools import partial, reduce
from operator import add
from pathlib import Path

from attrs import evolve

from .. import clock
from ..config.settings import Config
from ..errors import InvalidInput, Refused
from ..protocol import Ref, ThreadDetail, harmless_line
from ..protocol.places import name_now, ref_now
from ..store.mirror import Mirror
from ..transport import Transport
from .change import Change, State, Verdict, mark_of
from .markers import Search
from .plan import Plan
from .planner import Planner
from .preconditions import departure
from .proposal import Proposal, Request, Seen, read, write
from .replies import showing
from .states import PENDING_FOR
from .task import tasks_of

# Two machines' clocks differ a little. A later date would put off the expiry.
_MOST_AHEAD = timedelta(hours=1)


class Exchange:
    def __init__(
        self,
        config: Config,
        transport: Transport,
        mirror: Mirror,
        planner: Planner,
        find: Callable[[Iterable[Ref]], list[Ref]],
    ) -> None:
        self._find = find
        self._config = config
        self._transport = transport
        self._mirror = mirror
        self._planner = planner

    def export(self, plan: Plan, path: Path, by: str) -> Plan:
        if not plan.steps:
            hint = "The plan's preview says why."
            raise Refused("There is nothing to write.", hint, code="nothing_to_write")
        commands = _by_command(change for change in plan.changes if change.steps)
        proposal = Proposal(
            forge=plan.forge,
            org=self._config.identity.org,
            construct=plan.construct,
            by=harmless_line(by),
            at=clock.now().replace(microsecond=0),
            requests=tuple(map(_request, commands)),
        )
        if (replaced := write(proposal, path)) and replaced != proposal.id:
            self._config.warn(f"{path} held the proposal {replaced}, which is replaced.")
        idle = [change for change in plan.changes if not change.steps]
        changes = tuple(change for each in (*commands, idle) for change in each)
        return _of(proposal, evolve(plan, changes=changes))

    def plan(self, path: Path) -> Plan:
        proposal = read(path)
        self._check(proposal)
        plan = _of(proposal, reduce(add, map(self._plan, proposal.requests)))
        threads = self._mirror.details([change.ref for change in plan.changes if change.ref])
        search, changes = Search(self._transport, self._mirror, proposal.at), []
        for task in tasks_of(plan, {}, {}):
            found = search.elsewhere(
                task, threads.get(task.change.ref) if task.change.ref else None
            )
            if isinstance(found, Verdict):
                changes.append(_without_steps(task.change, found))
            else:
                changes.append(_as_proposed(task.change, threads, plan))
        return evolve(plan, changes=tuple(changes))

    def _check(self, proposal: Proposal) -> None:
        identity, forge = self._mirror.identity, self._transport.forge
        theirs = f"{proposal.org}/{proposal.construct}"
        ours = identity.in_org(name_now(identity, proposal.org))
        if not ours or (proposal.forge, proposal.construct.lower()) != (forge, identity.name):
            raise Refused(
                f"The proposal is for {harmless_line(f'{theirs} on {proposal.forge}')[:300]}, "
                f"but this is {identity.org}/{identity.name} on {forge}.",
                "Approve it in that construct's folder.",
                code="wrong_forge",
            )
        age, dated = clock.now() - proposal.at, f"It is dated {proposal.at:%Y-%m-%d %H:%M %Z}"
        if age > PENDING_FOR:
            message = f"The proposal has expired. {dated}, and lasts {PENDING_FOR.days} days."
            raise Refused(message, "Have it proposed again.", code="expired")
        if -age > _MOST_AHEAD:
            message = f"The proposal is from the future. {dated}."
            raise InvalidInput(message, "Check both machines' clocks.", code="bad_proposal")

    def _plan(self, request: Request) -> Plan:
        if request.send:
            drafts = [evolve(request.send, to=to) for to in (request.send.to, *request.also_to)]
            return self._planner.send(
                drafts, request.sources, allow_unknown=False, publish=request.publish
            )
        assert request.move
        refs = self._find(each.ref for each in request.threads)
        states = (
            State(t.status, t.to, t.text_hash, impact=t.impact, owner=t.owner, deadline=t.deadline)
            for t in request.threads
        )
        seen = dict(zip(refs, states, strict=True))
        plan = self._planner.move(
            seen, request.move, allow_unknown=False, listed=False, publish=request.publish
        )
        # One that someone else has put in the wanted state lacks the proposal's words.
        name = partial(ref_now, self._mirror.identity)
        seen = {name(ref): state for ref, state in seen.items()}
        idle = [c.ref for c in plan.changes if c.ref and c.assumes and not c.steps]
        void = {
            ref: Verdict("skipped", reason)
            for ref, thread in self._mirror.details(idle).items()
            if name(ref) in seen and (reason := departure(seen[name(ref)], thread))
        }
        changes = (evolve(c, verdict=void[c.ref]) if c.ref in void else c for c in plan.changes)
        return evolve(plan, changes=tuple(changes))


def _by_command(changes: Iterable[Change]) -> list[list[Change]]:
    commands: dict[object, list[Change]] = {}
    for change in changes:
        draft = change.draft
        asked = evolve(draft, to="") if draft and draft.announced else change.move or change
        commands.setdefault((asked, change.sources if draft else (), change.publish), []).append(
            change
        )
    return list(commands.values())


def _request(changes: Sequence[Change]) -> Request:
    first = changes[0]
    if not (first.move or first.draft):
        raise InvalidInput("Only sends and actions on threads can be exported.")
    threads = [
        Seen(
            change.ref,
            state.status,
            state.to,
            state.text_hash or "",
            state.impact,
            state.owner,
            state.deadline,
        )
        for change in changes
        if change.ref and (state := change.assumes)
    ]
    return Request(
        send=first.draft,
        also_to=tuple(each.draft.to for each in changes[1:] if each.draft),
        move=first.move,
        threads=tuple(threads),
        sources=first.sources if first.draft else (),
        publish=first.publish,
    )


def _of(proposal: Proposal, plan: Plan) -> Plan:
    return evolve(plan, id=proposal.id, exported_by=proposal.by, exported_at=proposal.at)


def _without_steps(change: Change, verdict: Verdict) -> Change:
    return evolve(change, steps=(), leaves=change.assumes, verdict=verdict, warnings=())


def _as_proposed(change: Change, threads: Mapping[Ref, ThreadDetail], plan: Plan) -> Change:
    """It knows only the replies that its proposer could have read."""
    thread = threads.get(change.ref) if change.ref else None
    if not (thread and change.assumes and (at := plan.exported_at)):
        return change
    known = tuple(mark_of(reply) for reply in thread.conversation if reply.created_at <= at)
    return showing(evolve(change, assumes=evolve(change.assumes, replies=known)), thread, plan)
