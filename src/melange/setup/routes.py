"""Whether each other construct can see and answer our threads, and we theirs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from ..config.directory import Published, following_renames, with_rosters
from ..config.identity import PROJECT_FILE
from ..errors import Unavailable
from ..hooks import Finding
from ..protocol import Construct, Identity
from ..protocol.places import doubt_of_sender
from ..protocol.reach import Origin, why_unheard
from ..protocol.refs import same_login
from ..transport import Role, Transport


class _Unknown(NamedTuple):
    """What cannot be told. `{}` stands for the subjects of which that is so."""

    sentence: str
    subject: str
    fix: str = ""


_Check = Iterator[Finding | _Unknown]


class Routes:
    """A thread is answered where its sender filed it, so that is where a receiver needs rights."""

    def __init__(self, identity: Identity, transport: Transport, more: Iterable[str] = ()) -> None:
        """`more` are further repositories in which threads wait for this construct."""
        self._identity, self._transport = identity, transport
        self._ours = identity.threads_repo.lower()
        self._others = [each for each in identity.listed if each.name != identity.name]
        theirs = (*(other.threads_repo for other in self._others), *more)
        answered_in = {repo.lower() for repo in theirs if repo and identity.is_construct}
        self._theirs = sorted(answered_in - {self._ours})
        self.snapshot = transport.look([self._ours, *self._theirs])
        operators = identity.construct(identity.name).operators
        teammates = tuple(each for each in operators if not same_login(each, self.snapshot.login))
        self._team = Construct(identity.name, operators=teammates)
        people = {(self._ours, login) for other in self._others for login in other.operators}
        people |= {(repo, login) for repo in self._theirs for login in teammates}
        self._people = sorted(person for person in people if person[0] in self.snapshot.repos)

    def answering(self) -> list[Finding]:
        """What keeps this login from answering."""
        checks = (found for repo in self._theirs for found in self._own_access(repo))
        return [found for found in checks if isinstance(found, Finding)]

    def both_ways(self) -> Iterator[Finding]:
        """The obstacles, then the routes that have none, then whatever could not be told."""
        inbound = {r: [*self._own_access(r), *self._access(self._team, r)] for r in self._theirs}
        checks = [found for each in inbound.values() for found in each]
        sound = []
        for other in self._others:
            own = [*self._their_access(other), *self._their_view(other)]
            checks += own
            whole = (*own, *inbound.get((other.threads_repo or "").lower(), ()))
            sound += [] if whole or self._ours not in self.snapshot.repos else [other.name]
        yield from dict.fromkeys(found for found in checks if isinstance(found, Finding))
        if sound and self._identity.is_construct:
            yield Finding("ok", f"Threads can be seen and answered both ways with {_all(sound)}")
        elif sound:
            yield Finding("ok", f"{self._ours} is known to, and open to, {_all(sound)}")
        unknown = defaultdict(list)
        for sentence, subject, fix in (found for found in checks if isinstance(found, _Unknown)):
            unknown[sentence, fix].append(subject)
        for (sentence, fix), subjects in unknown.items():
            yield Finding("ok", f"Cannot tell {sentence.replace('{}', _all(subjects), 1)}", fix)

    def _own_access(self, repo: str) -> _Check:
        login = self.snapshot.login
        if found := self.snapshot.repos.get(repo):
            yield from self._answers(login, self._identity.name, repo, found.role)
        else:
            message = f"The threads of {repo} never arrive: {self.snapshot.why_unread(repo)}"
            yield Finding("warning", message, f"Ask an admin of {repo} to let {login} read it.")

    def _their_access(self, other: Construct) -> _Check:
        if not other.operators:
            fix = "Run `melange init`, or set its `operators` under melange.constructs."
            yield _Unknown("who answers for {}: no operator is listed", other.name, fix)
        yield from self._access(other, self._ours)
        roles = {self._roles.get((self._ours, login)) for login in other.operators}
        if (other.hub or "").lower() == self._ours and roles == {Role.READ}:
            message = f"{other.name} cannot label issues in {self._ours}, so cannot send"
            yield Finding("warning", message, f"Give {_all(other.operators)} the triage role.")

    def _access(self, team: Construct, repo: str) -> _Check:
        name, keys = team.name, f"melange.constructs.{team.name}.operators"
        keys += " and construct.operator" if team is self._team else ""
        for login in team.operators if repo in self.snapshot.repos else ():
            role = self._roles.get((repo, login))
            sees = self._readers.get((repo, login), True if role and role >= Role.TRIAGE else None)
            if sees is False:
                yield Finding(
                    "warning",
                    f"{login}, of {name}, cannot see threads in {repo}",
                    f"Ask an admin of {repo} to let {login} read it. If it is renamed, correct "
                    f"{keys}, and give that entry `renamed_logins: {{{login}: NEW}}`.",
                )
            else:
                yield from self._answers(login, name, repo, role if sees else None)

    def _answers(self, login: str, name: str, repo: str, role: Role | None) -> _Check:
        """Below the triage role, an answer counts only from an operator whom `repo` lists."""
        if role is None:
            reason = "the forge does not tell this login their roles"
            yield _Unknown(f"whether {{}} can see and answer threads in {repo}: {reason}", login)
        if role is None or role >= Role.TRIAGE:
            return
        published = self._published[repo]
        if published.problem:
            yield _Unknown(f"whether {{}} can answer threads in {repo}: {published.problem}", login)
        elif not published.constructs.get(name, Construct(name)).has_operator(login):
            yield Finding(
                "warning",
                f"{login} cannot answer threads in {repo}",
                f"List {login} in melange.constructs.{name}.operators, in {PROJECT_FILE} on the "
                f"default branch of {repo} or of its roster. The triage role there would do too.",
            )

    def _their_view(self, other: Construct) -> _Check:
        """What the other construct's own configuration makes of us, and says of itself."""
        us, name, home = self._identity, other.name, (other.repo or "").lower()
        published = self._published.get(home, Published({}))
        residents = published.residents
        if not home:
            fix = "Run `melange init`, or set its `repo` under melange.constructs."
            yield _Unknown("where to find {}: no repository is listed", name, fix)
        elif old := sorted(n for n in residents if n != name == us.successor(n)):
            fix = f"Have it set construct.name to {name}, or delete that file if it has another."
            yield Finding("warning", f"{name} is still {_all(old)} in its file in {home}", fix)
        elif residents and name not in residents:
            fix = f"If it is renamed, use its new name for melange.constructs.{name}."
            yield Finding("warning", f"{home} holds {_all(residents)}, not {name}", fix)
        elif them := residents.get(name):
            yield from self._disagreements(other, them)
        else:
            reason = published.problem or f"this login sees no {PROJECT_FILE} of theirs"
            yield _Unknown(f"whether {{}} can send here and look here: {reason}", name)

    def _disagreements(self, other: Construct, them: Identity) -> _Check:
        us, name = self._identity, other.name
        origin = Origin(us.name, self._ours, self.snapshot.login)
        them = following_renames(them, origin, us, self._transport)
        place = f"hub: {us.hub}" if us.hub else f"repo: {us.repo}"
        fix = f"Have {name} run `melange init`, or list {us.name} with `{place}` and its operators."
        if not us.is_construct:
            if (them.roster or "").lower() != self._ours:
                fix = f"Have it run `melange init --{'hub' if other.hub else 'roster'} {us.repo}`."
                yield Finding("warning", f"{name} does not read this roster", fix)
        elif why := why_unheard(origin, them):
            yield Finding("warning", f"{name} never sees what {us.name} sends: {why}", fix)
        elif doubt := doubt_of_sender(them, *origin):
            message = f"{name} is warned that a thread claims to be from {us.name}, but {doubt}"
            yield Finding("warning", message, fix)
        elif not them.knows(us.name):
            yield Finding("warning", f"{name} does not know {us.name}, so cannot send to it", fix)
        if them.hub and not other.files_in(them.hub):
            message = f"{name} now files its threads in the hub {them.hub}"
            yield Finding("warning", message, f"Set melange.constructs.{name}.hub to that.")

    @cached_property
    def _roles(self) -> Mapping[tuple[str, str], Role]:
        return self._transport.roles(self._people) if self._people else {}

    @cached_property
    def _readers(self) -> Mapping[tuple[str, str], bool]:
        doubtful = [p for p in self._people if self._roles.get(p, Role.NONE) < Role.TRIAGE]
        return self._transport.can_read(doubtful) if doubtful else {}

    @cached_property
    def _published(self) -> Mapping[str, Published]:
        homes = (other.repo.lower() for other in self._others if other.repo)
        repos = {self._ours, *self._theirs, *homes}
        try:
            return with_rosters(self._transport, repos)
        except Unavailable as failure:
            return dict.fromkeys(repos, Published({}, problem=failure.message))


def _all(names: Iterable[str]) -> str:
    *most, last = dict.fromkeys(names)
    return f"{', '.join(most)} and {last}" if most else last
