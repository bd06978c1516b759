"""The file in which a proposal travels. It holds what was asked for, and never a step."""

from __future__ import annotations

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from attrs import frozen

from ..errors import InvalidInput
from ..files import LARGEST, parse_json, read_file, write_file
from ..protocol import Draft, Move, Ref, Status, harmless_line
from ..store import records

_FORMAT = "melange-proposal"
_VERSION = 1
_MOST_REQUESTS = 20
_MOST_THREADS = 500
_LONGEST_NAME = 200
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


def write(proposal: Proposal, path: Path) -> str | None:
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


def read(path: Path) -> Proposal:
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
