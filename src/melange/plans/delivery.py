"""Why a thread would not reach its addressee across owners, where that can be known."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ..errors import Unavailable
from ..protocol import HUMAN, Construct, Identity
from ..protocol.places import is_hub
from ..protocol.reach import Origin, why_unheard
from ..protocol.refs import owner_of
from ..transport import Role, Snapshot, Transport


def doubts_of_delivery(
    origin: Origin, to: str, us: Identity, transport: Transport, snapshot: Snapshot
) -> Iterator[str]:
    """Within one owner or one hub it asks the forge nothing, since every inbox there hears."""
    receiver = us.construct(to)
    home, owner = receiver.repo, owner_of(receiver.repo or us.org).lower()
    if to == HUMAN or receiver.files_in(origin.repo) or owner == owner_of(origin.repo).lower():
        return
    from ..config.published import following_renames, with_rosters

    with suppress(Unavailable):
        yield from _out_of_sight(receiver, origin.repo, transport, snapshot)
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
    if people and found and found.visibility == "private":
        roles = transport.roles(people)
        if all(roles.get(person) == Role.NONE for person in people):
            who = " or ".join(receiver.operators)
            yield f"{receiver.name} cannot see {repo}. Let {who} read it"


def _entry(origin: Origin, them: Identity, us: Identity) -> str:
    key = f"melange.constructs.{origin.sender}"
    if them.construct(origin.sender).files_in(origin.repo):
        return f"{key}.operators"
    return f"{key}.{'hub' if is_hub(us, origin.repo) else 'repo'} to {origin.repo}"
