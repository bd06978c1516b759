"""Who this construct is, and whom it knows."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, tzinfo
from functools import cached_property

from attrs import field, frozen

from .labels import HUMAN
from .refs import owner_of, same_login

# `from:NAME` must fit in a label of 50 characters.
CONSTRUCT_NAME = r"[a-z0-9][a-z0-9-]{0,44}"
RESPOND_WITHIN: Mapping[str, float] = {"game-changing": 1, "important": 5, "blocked": 1}


@frozen
class Construct:
    """A person and their agent. All but the name may be unknown."""

    #: What threads address it as.
    name: str
    #: Its own repository, as `owner/name`.
    repo: str | None = None
    #: The logins that speak for it.
    operators: tuple[str, ...] = ()
    #: Whom to ping on Discord.
    discord_id: str | None = None
    #: A shared repository in which it files its threads. `repo` then holds only its code.
    hub: str | None = None
    #: The names of the constructs that it succeeds. Their threads are its own.
    formerly: tuple[str, ...] = ()
    #: What it does, in a line.
    description: str | None = None
    #: What it looks after: words, packages' names and patterns of paths.
    owns: tuple[str, ...] = ()
    #: Where its working days and deadlines are counted, such as `Europe/Oslo`. None is UTC.
    timezone: str | None = None
    #: Its people's own Discord ids, by lower-cased login. A thread's owner is pinged by theirs.
    discord_ids: Mapping[str, str] = field(factory=dict, hash=False)
    #: Its people's present logins, by their lower-cased old ones, which older versions list.
    renamed_logins: Mapping[str, str] = field(factory=dict, hash=False)

    @property
    def zone(self) -> tzinfo:
        """`timezone`, for a `datetime`."""
        if not self.timezone:
            return UTC
        from zoneinfo import ZoneInfo

        return ZoneInfo(self.timezone)

    @property
    def threads_repo(self) -> str | None:
        """Where its new threads are filed."""
        return self.hub or self.repo

    def files_in(self, repo: str) -> bool:
        """Whether its threads belong there. Those from before a move to a hub stay its own."""
        return repo.lower() in (each.lower() for each in (self.repo, self.hub) if each)

    def has_operator(self, login: str) -> bool:
        """Whether a login is among its `operators`."""
        return any(same_login(login, operator) for operator in self.operators)


# With slots, a cached property would lose its docstring.
@frozen(kw_only=True, slots=False)
class Identity:
    """Who a construct is and whom it knows, from its configuration."""

    #: The construct's name.
    name: str
    #: Its person. None where the forge's login stands in.
    operator: str | None
    #: Its own repository, as `owner/name`.
    repo: str
    #: The owner whose repositories its inbox reads.
    org: str
    #: The constructs that it knows, by name.
    constructs: Mapping[str, Construct] = field(factory=dict, hash=False)
    #: Whom a thread to `human` pings.
    human_discord_id: str | None = None
    #: The shared repository in which it files its threads, if any.
    hub: str | None = None
    #: The repository whose configuration names further constructs.
    roster: str | None = None
    #: Working days to a first response, by impact and for `blocked`.
    respond_within: Mapping[str, float] = field(factory=lambda: dict(RESPOND_WITHIN), hash=False)
    #: The names that are known only because the file has no `known_constructs`.
    assumed: tuple[str, ...] = field(default=(), eq=False)
    #: The present name of each renamed repository and owner, by its lower-cased old one.
    renamed: Mapping[str, str] = field(factory=dict, hash=False)
    #: False in a hub's own checkout, or under a former name: it reads, but speaks for nobody.
    is_construct: bool = True

    @property
    def threads_repo(self) -> str:
        """Where this construct's new threads are filed."""
        return self.hub or self.repo

    @property
    def targets(self) -> tuple[str, ...]:
        """The names that a thread can be sent to."""
        present = set(map(self.successor, self.constructs))
        return (*sorted(present - {self.name, HUMAN}), HUMAN)

    @property
    def listed(self) -> tuple[Construct, ...]:
        """Who there really is, by name: this construct too, but no former or assumed name."""
        names = set(map(self.successor, self.constructs)) - {HUMAN, *self.assumed}
        return tuple(map(self.construct, sorted(names)))

    @cached_property
    def operators(self) -> Mapping[str, tuple[str, ...]]:
        """The logins that speak for each known construct, by its name."""
        present = (
            each for each in self.constructs.values() if self.successor(each.name) == each.name
        )
        return {each.name: each.operators for each in present}

    @cached_property
    def claims(self) -> Mapping[str, tuple[str, ...]]:
        """For each name under some `formerly`: who lists it, and whoever still has it."""
        claims: dict[str, tuple[str, ...]] = {}
        for name, construct in self.constructs.items():
            for old in construct.formerly:
                # A bare name, as in `known_constructs`, is no live entry.
                live = old == HUMAN or self.construct(old) != Construct(old)
                claims[old] = (*claims.get(old, (old,) * live), name)
        return claims

    def successor(self, name: str) -> str:
        """The construct that has this name now: itself, unless just one other succeeds it."""
        claimants = self.claims.get(name, ())
        return claimants[0] if len(claimants) == 1 else name

    def knows(self, name: str | None) -> bool:
        """Whether a thread can be sent to this name."""
        itself = self.is_construct and name == self.name
        return itself or name == HUMAN or self.successor(name or "") in self.constructs

    def construct(self, name: str) -> Construct:
        """What is known of a construct, which may be only its name."""
        return self.constructs.get(name) or Construct(name)

    def repo_of(self, name: str) -> str | None:
        """A construct's own repository, if it is known."""
        return self.repo if name == self.name else self.construct(name).repo

    def construct_in(self, repo: str) -> str | None:
        """The construct whose own repository this is; this one, if it is among several."""
        names = (self.name, *self.constructs)
        return next((n for n in names if (self.repo_of(n) or "").lower() == repo.lower()), None)

    def in_org(self, repo: str) -> bool:
        """Whether a repository belongs to `org`."""
        return owner_of(repo).lower() == self.org.lower()
