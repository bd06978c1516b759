"""Whom a thread may go to, and why it would not reach them, where that can be known."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date

from attrs import evolve

from .. import clock
from ..config.settings import Config
from ..errors import InvalidInput, Unavailable
from ..protocol import HUMAN, Construct, Draft, Identity
from ..protocol.identity import CONSTRUCT_NAME
from ..protocol.ownership import introductions
from ..protocol.places import is_hub
from ..protocol.reach import Origin, why_unheard
from ..protocol.refs import owner_of
from ..store import records
from ..store.mirror import Mirror
from ..transport import Snapshot, Transport

#: In place of a receiver: every other construct.
ALL = "all"


class Receivers:
    def __init__(self, config: Config, transport: Transport, mirror: Mirror) -> None:
        self._config = config
        self._transport = transport
        self._mirror = mirror
        #: Which construct could see which repository on which day, so that a client asks once.
        self._sightings: set[tuple[str, str, date]] = set()

    def drafts(self, draft: Draft, to: str | Iterable[str]) -> list[Draft]:
        """The draft for its receiver; or, for several or for `all`, an announcement's drafts."""
        typed = (part for each in ([to] if isinstance(to, str) else to) for part in each.split(","))
        names = [name for part in typed if (name := part.strip().lower())]
        to_all = ALL in names and not self._mirror.identity.knows(ALL)
        if isinstance(to, str) and "," not in to and not to_all:
            return [evolve(draft, to=to)]
        if to_all:
            self._config.read_roster(self._transport)
            left_out = (HUMAN, *self._mirror.identity.assumed)
            everyone = [name for name in self._mirror.identity.targets if name not in left_out]
            names = [each for name in names for each in (everyone if name == ALL else [name])]
        if not names:
            raise InvalidInput("There is nobody to send it to.", "`melange constructs` lists them.")
        key = _made_up_key(draft) if draft.key is None else draft.key
        return [evolve(draft, to=name, key=key, announced=True) for name in names]

    def check(self, name: str, *, allow_unknown: bool) -> None:
        is_name = re.fullmatch(CONSTRUCT_NAME, name)
        known = is_name and self._config.knows(name, self._transport)
        # Its successor, and the threads under a key, are found by today's roster.
        self._mirror.learn_roster()
        valid = f"Valid targets: {', '.join(self._mirror.identity.targets)}."
        if not is_name:
            raise InvalidInput(f"`{name}` cannot be a construct's name.", valid)
        if not (allow_unknown or known):
            cure = "`melange init` finds others, or add them to construct.known_constructs."
            if roster := self._mirror.identity.roster:
                cure = f"`melange init` in {roster} adds others to its roster."
            hint = "\n".join((f"{valid} {cure}", *introductions(self._mirror.identity)))
            raise InvalidInput(f"Unknown construct `{name}`.", hint, code="unknown_target")

    def doubts(self, to: str, origin: Origin | None, snapshot: Snapshot) -> Iterator[str]:
        """Within one hub, or one owner's repositories that are not private, it asks nothing."""
        us = self._mirror.identity
        if origin and to == origin.sender:
            yield f"{to} is its own sender, so no other construct will see it"
        elif not us.knows(to):
            yield f"{to} is not a known construct, so this may never be read"
        receiver = us.construct(to := us.successor(to))
        if not origin or to == HUMAN or receiver.files_in(origin.repo):
            return
        if (sighting := (to, origin.repo, snapshot.at.date())) not in self._sightings:
            doubts = list(_out_of_sight(receiver, origin.repo, self._transport, snapshot))
            self._sightings |= set() if doubts else {sighting}
            yield from doubts
        if owner_of(receiver.repo or us.org).lower() != owner_of(origin.repo).lower():
            yield from _unheard(receiver, origin, us, self._transport)


def past(deadline: date | None, receiver: str | None, identity: Identity) -> str | None:
    """Why it is too late for this deadline, if it is."""
    zone = identity.construct(identity.name if receiver == HUMAN else receiver or "").zone
    if deadline and deadline < (today := clock.now().astimezone(zone).date()):
        return f"the deadline {deadline} is past: it is {today} for {receiver}"
    return None


def _made_up_key(draft: Draft) -> str:
    """From its words alone, so that the same announcement has the same key anywhere."""
    words = re.findall(r"[a-z0-9]+", draft.title.lower())[:4]
    said = (draft.title, draft.texts, draft.impact, draft.intent, draft.deadline)
    return "-".join((*(word[:20] for word in words), records.fingerprint(*said)[:6]))


def _unheard(
    receiver: Construct, origin: Origin, us: Identity, transport: Transport
) -> Iterator[str]:
    """A receiver under another owner reads only the repositories that its own settings name."""
    from ..config.directory import following_renames, with_rosters

    to, home = receiver.name, receiver.repo
    with suppress(Unavailable):
        residents = with_rosters(transport, [home])[home.lower()].residents if home else {}
        if them := residents.get(to):
            if why := why_unheard(origin, following_renames(them, origin, us, transport)):
                yield f"{to} will not see this: {why}. Ask it to set {_entry(origin, them, us)}"
            return
        if residents and to not in residents:
            yield f"{home} is the home of {', '.join(residents)}, and of no {to}"
    if owner_of(home or us.org).lower() == us.org.lower():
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
