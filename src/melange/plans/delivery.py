"""Why a thread would not reach its addressee, where that can be known."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date

from ..errors import Unavailable
from ..protocol import HUMAN, Construct, Identity
from ..protocol.places import is_hub
from ..protocol.reach import Origin, why_unheard
from ..protocol.refs import owner_of
from ..transport import Snapshot, Transport

#: Which construct could see which repository on which day, so that a client asks once.
Sightings = set[tuple[str, str, date]]


def doubts_of_delivery(
    origin: Origin, to: str, us: Identity, transport: Transport, snapshot: Snapshot, seen: Sightings
) -> Iterator[str]:
    """Within one hub, or one owner's repositories that are not private, it asks nothing."""
    receiver = us.construct(to := us.successor(to))
    home, owner = receiver.repo, owner_of(receiver.repo or us.org).lower()
    if to == HUMAN or receiver.files_in(origin.repo):
        return
    if (sighting := (to, origin.repo, snapshot.at.date())) not in seen:
        doubts = list(_out_of_sight(receiver, origin.repo, transport, snapshot))
        seen |= set() if doubts else {sighting}
        yield from doubts
    if owner == owner_of(origin.repo).lower():
        return
    from ..config.directory import following_renames, with_rosters

    with suppress(Unavailable):
        residents = with_rosters(transport, [home])[home.lower()].residents if home else {}
        if them := residents.get(to):
            if why := why_unheard(origin, following_renames(them, origin, us, transport)):
                yield f"{to} will not see this: {why}. Ask it to set {_entry(origin, them, us)}"
            return
        if residents and to not in residents:
            yield f"{home} is the home of {', '.join(residents)}, and of no {to}"
    if owner == us.org.lower():
        yield f"{to} may not see this, unless it lists {origin.repo}, which is outside {us.org}"


def _out_of_sight(
    receiver: Construct, repo: str, transport: Transport, snapshot: Snapshot
) -> Iterator[str]:
    people = [(repo, login) for login in receiver.operators]
    found = snapshot.repos.get(repo.lower())
    if not (people and found and found.visibility == "private"):
        return
    told: Mapping[tuple[str, str], bool] = {}
    with suppress(Unavailable):
        told = transport.can_read(people)
    who = " or ".join(receiver.operators)
    if all(told.get(person) is False for person in people):
        yield f"{receiver.name} cannot see {repo}. Let {who} read it"
    elif not any(told.values()):
        yield f"Cannot tell whether {receiver.name} can see {repo}, which is private. Ask {who}"


def _entry(origin: Origin, them: Identity, us: Identity) -> str:
    key = f"melange.constructs.{origin.sender}"
    if them.construct(origin.sender).files_in(origin.repo):
        return f"{key}.operators"
    return f"{key}.{'hub' if is_hub(us, origin.repo) else 'repo'} to {origin.repo}"
