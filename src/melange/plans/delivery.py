"""Why a new thread would not reach a construct under another owner, where that can be known."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ..errors import Unavailable
from ..protocol import Construct, Identity
from ..protocol.refs import owner_of
from ..transport import Role, Snapshot, Transport


def doubts_of_delivery(
    to: str, configured: Identity, present: Identity, transport: Transport, snapshot: Snapshot
) -> Iterator[str]:
    """Within one owner it asks the forge nothing, since every inbox there looks everywhere."""
    ours, receiver = present.threads_repo, present.construct(to)
    if not present.in_org(ours):
        was = configured.threads_repo
        place = f"{ours} is" if was == ours else f"{was} is now {ours},"
        yield f"{place} outside {present.org}, where inboxes look"
    if receiver.repo and owner_of(receiver.repo).lower() != owner_of(ours).lower():
        with suppress(Unavailable):
            yield from _out_of_sight(receiver, ours, transport, snapshot)
            yield from _out_of_view(to, receiver.repo, (present, configured), transport)


def _out_of_sight(
    receiver: Construct, repo: str, transport: Transport, snapshot: Snapshot
) -> Iterator[str]:
    people = [(repo, login) for login in receiver.operators]
    if people and repo.lower() in snapshot.repos and not snapshot.is_public(repo):
        roles = transport.roles(people)
        if all(roles.get(person) == Role.NONE for person in people):
            who = " or ".join(receiver.operators)
            yield f"{receiver.name} cannot see {repo}. Let {who} read it"


def _out_of_view(
    to: str, home: str, senders: tuple[Identity, Identity], transport: Transport
) -> Iterator[str]:
    """The receiver may name us as we are now, or as we were: its inbox follows a move."""
    from ..config.published import with_rosters

    us, published = senders[0], with_rosters(transport, [home])[home.lower()]
    if all(published.hears(to, each) is False for each in senders):
        key = f"melange.constructs.{us.name}.{'hub' if us.hub else 'repo'}"
        yield (
            f"{to} will not see this: its inbox looks in {published.residents[to]}. "
            f"Ask it to set {key} to {us.threads_repo}"
        )
    elif published.residents and to not in published.residents:
        yield f"{home} is the home of {', '.join(published.residents)}, and of no {to}"
