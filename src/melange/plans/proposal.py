"""A proposal that travels in a file, and is planned again under its approver's login.

The file holds what was asked for, and never a step.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from .. import clock
from ..config.settings import Config
from ..errors import InvalidInput, Refused
from ..files import LARGEST, parse_json, read_file, write_file
from ..protocol import Draft, Move, Ref, Status, harmless_line
from ..protocol.places import name_now, ref_now
from ..store import records
from ..store.mirror import Mirror
from ..transport import Transport
from .approval import showing
from .change import Change, State, Verdict, doubted, mark_of, thread_of
from .plan import Plan
from .planner import Planner
from .preconditions import departure
from .states import PENDING_FOR
from .written import Search

_FORMAT = "melange-proposal"
_VERSION = 1
_MOST_REQUESTS = 20
_MOST_THREADS = 500
_LONGEST_NAME = 200
# Two machines' clocks differ a little. A later date would put off the expiry.
_MOST_AHEAD = timedelta(hours=1)
_AGAIN = "Have it exported again."


@frozen
class Seen:
    """A thread as the proposer saw it."""

    ref: Ref
    status: Status
    to: str | None
    text_hash: str
    #: Each of these only where the proposal changes it.
    impact: str | None = None
    owner: str | None = None
    deadline: str | None = None


@frozen(kw_only=True)
class Request:
    """One command: a send, or a move on some threads."""

    send: Draft | None = None
    #: An announcement's other receivers.
    also_to: tuple[str, ...] = ()
    move: Move | None = None
    threads: tuple[Seen, ...] = ()
    sources: tuple[str, ...] = ()
    publish: bool = False


@frozen(kw_only=True)
class Proposal:
    forge: str
    org: str
    construct: str
    by: str
    at: datetime
    requests: tuple[Request, ...]

    @property
    def id(self) -> str:
        """Its checksum, which is also the id of every plan that is made from it."""
        return _checksum(records.to_data(self))


@frozen
class Exchange:
    _config: Config
    _transport: Transport
    _mirror: Mirror
    _planner: Planner
    _find: Callable[[Iterable[Ref]], list[Ref]]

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
        if (replaced := _write(proposal, path)) and replaced != proposal.id:
            self._config.warn(f"{path} held the proposal {replaced}, which is replaced.")
        idle = [change for change in plan.changes if not change.steps]
        changes = tuple(change for each in (*commands, idle) for change in each)
        return _of(proposal, evolve(plan, changes=changes))

    def plan(self, path: Path) -> Plan:
        proposal = _read(path)
        self._check(proposal)
        plan = _of(proposal, reduce(add, map(self._plan, proposal.requests)))
        threads = self._mirror.details([change.ref for change in plan.changes if change.ref])
        search, changes = Search(self._transport, self._mirror, proposal.at), list(plan.changes)
        for place, change in enumerate(plan.changes):
            if isinstance(found := search.elsewhere(plan, place, threads), Verdict):
                changes[place] = doubted(evolve(change, warnings=()), found)
            elif change.assumes and (thread := thread_of(change, threads)):
                # It knows only the replies that its proposer could have read.
                known = tuple(
                    mark_of(r) for r in thread.conversation if r.created_at <= proposal.at
                )
                changes[place] = evolve(change, assumes=evolve(change.assumes, replies=known))
        return showing(evolve(plan, changes=tuple(changes)), threads)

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
            plan = self._planner.send(
                drafts, request.sources, allow_unknown=False, publish=request.publish
            )
            # Other machines know a file's posts by their places, whoever has had one since.
            to = {change.draft.to: change for change in plan.changes if change.draft}
            names = dict.fromkeys(self._mirror.identity.successor(each.to) for each in drafts)
            return evolve(plan, changes=tuple(to[name] for name in names))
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
        command = (asked, change.sources if draft else (), change.publish)
        commands.setdefault(command, []).append(change)
    return list(commands.values())


def _request(changes: Sequence[Change]) -> Request:
    first = changes[0]
    if not (first.move or first.draft):
        raise InvalidInput("Only sends and actions on threads can be exported.")
    threads = [
        Seen(c.ref, was.status, was.to, was.text_hash or "", was.impact, was.owner, was.deadline)
        for c in changes
        if c.ref and (was := c.assumes)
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


def _write(proposal: Proposal, path: Path) -> str | None:
    """Save it, and give the id of a proposal that it replaces. It replaces no other file."""
    envelope = {"format": _FORMAT, "version": _VERSION, "id": proposal.id}
    text = json.dumps({**envelope, "proposal": records.to_data(proposal)}, indent=2)
    # An agent may choose the path unasked, so the file must be inert even as a shell's profile.
    content = f"{text}\n".replace("$", r"\u0024").replace("`", r"\u0060").encode()
    if len(content) > LARGEST:
        raise _too_large(f"{LARGEST:,} bytes")
    _check_limits(proposal)
    try:
        taken = path.exists() and (not path.is_file() or path.stat().st_size)
        replaced = _id_of_earlier(path) if taken else None
        write_file(path.resolve(), content)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}.") from error
    return replaced


def _read(path: Path) -> Proposal:
    envelope = _envelope(path, pipe=True)
    if (version := envelope.get("version")) != _VERSION:
        if isinstance(version, int) and version > _VERSION:
            raise _bad(path, "is from a newer Melange", "Upgrade this one.")
        raise _bad(path, "is damaged: its version is missing or wrong")
    data = envelope.get("proposal")
    if _checksum(data) != envelope.get("id"):
        raise _bad(path, "is damaged or was edited: its content does not match its id")
    try:
        proposal = records.load(json.dumps(data), Proposal)
        # Loading drops unknown keys and converts types, so the result must be what was given.
        exact = proposal.id == envelope["id"] and _can_be_proposed(proposal)
    except Exception:  # noqa: BLE001 - cattrs's errors have no common class in all its versions
        exact = False
    if not exact:
        hint = "If a newer Melange exported it, upgrade this one."
        raise _bad(path, "asks for something that `melange propose` cannot", hint)
    _check_limits(proposal)
    return proposal


def _envelope(path: Path, *, pipe: bool) -> dict[str, Any]:
    try:
        envelope = parse_json(read_file(path, pipe=pipe))
    except OSError as error:
        raise _bad(path, f"cannot be read: {error.strerror}", "") from error
    except ValueError as error:
        raise _bad(path, f"is damaged, or is not JSON: {error}") from error
    if not isinstance(envelope, dict) or envelope.get("format") != _FORMAT:
        raise _bad(path, "is not a proposal", "`melange propose ... --export FILE` makes one.")
    return envelope


def _id_of_earlier(path: Path) -> str:
    try:
        return _checksum(_envelope(path, pipe=False).get("proposal"))
    except InvalidInput:
        message = f"{path} exists and is not a proposal, so it is not replaced."
        raise InvalidInput(message, "Export to another file.") from None


def _can_be_proposed(proposal: Proposal) -> bool:
    def fits(request: Request) -> bool:
        if request.send:
            announces = request.send.announced and request.send.key
            alone = not (request.send.follow_up or request.move or request.threads)
            return alone and bool(announces or not request.also_to)
        whole = all(seen.ref and seen.text_hash for seen in request.threads)
        return bool(request.move and request.threads and whole and not request.also_to)

    named = proposal.by == harmless_line(proposal.by) and proposal.at.tzinfo
    return bool(named and proposal.requests and all(map(fits, proposal.requests)))


def _check_limits(proposal: Proposal) -> None:
    if len(proposal.requests) > _MOST_REQUESTS:
        raise _too_large(f"{_MOST_REQUESTS} sends and different actions")
    if sum(len(each.threads or each.also_to) for each in proposal.requests) > _MOST_THREADS:
        raise _too_large(f"{_MOST_THREADS} threads")
    if len(proposal.by) > _LONGEST_NAME:
        message = f"The proposer's name is past the limit of {_LONGEST_NAME} characters."
        raise InvalidInput(message, code="too_long")


def _too_large(limit: str) -> InvalidInput:
    message = f"The proposal is past the limit of {limit}."
    return InvalidInput(message, "Make several smaller ones.", code="too_long")


def _bad(path: Path, fault: str, hint: str = _AGAIN) -> InvalidInput:
    return InvalidInput(f"{path} {fault}.", hint, code="bad_proposal")


def _checksum(data: object) -> str:
    return records.fingerprint(data)[:12]
