"""A construct's set-up as immutable data. Only `FileChange.write`, `apply` and `save_*` write."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

import melange

from ..config.block import CONSTRUCT, DISCORD_ID, LINE, OWNER, PERSON, REPO, Shape
from ..config.folders import checkout_root
from ..config.identity import PROJECT_FILE, name_for, read_declared
from ..config.registry import NO_REGISTRY
from ..errors import ConfigError, InvalidInput, NotSignedIn
from ..protocol import HUMAN, Construct
from ..protocol.refs import owner_of
from ..transport import Role
from . import guesses
from .changes import FileChange, at_root
from .project_file import Keys, ProjectFile

#: Opens a client on a project whose file has, or will have, this content.
Opener = Callable[[Path, Mapping[str, Any]], "melange.Melange"]

_GITHUB = ("auto", "gh", "graphql")
# How to reach GitHub, or to rehearse without it, is no business of the project's.
_PERSONAL_CHOICES = (*_GITHUB, "local")
# The forge can say who is signed in before the identity is known.
_STAND_IN = {
    "name": "unknown",
    "operator": "(unknown)",
    "repo": "unknown/unknown",
    "org": "unknown",
}


@frozen(kw_only=True)
class Setup:
    """Each value is what was answered, or else the project's own, or else a guess or None.

    Begun in a subfolder, it sets up a construct of that folder's own if its name is not the
    enclosing project's. So `project` may change with an answer.
    """

    #: The folder that gets the configuration.
    project: Path
    _file: ProjectFile = field(repr=False)
    #: Where it began, and the file of the project that holds that folder.
    _start: Path = field(repr=False)
    _enclosing: ProjectFile = field(repr=False)
    _opener: Opener = field(repr=False)
    _answers: Mapping[str, str] = field(factory=dict)
    _operators: tuple[str, ...] = ()
    _constructs: tuple[Construct, ...] = ()

    @property
    def configured(self) -> bool:
        """Whether the project had a whole identity already."""
        return self._file.configured

    @property
    def repo(self) -> str | None:
        """Its repository. The guess comes from the git remote."""
        origin, upstream = guesses.remote_repos(self.project)
        return self._shared("repo") or upstream or origin or self._file.keeper

    @property
    def hub(self) -> str | None:
        """The shared repository for its threads, if any."""
        return self._given("hub")

    @property
    def roster(self) -> str | None:
        """The repository that lists everyone: its hub, unless another is named."""
        return self._given("roster") or self.hub

    @property
    def is_construct(self) -> bool:
        """False in the hub or the roster itself, unless that has a name of its own."""
        if self._given("name") or self._in_own_folder or not self.repo:
            return True
        places = (self.hub, self.roster, self._file.keeper)
        return self.repo.lower() not in (place.lower() for place in places if place)

    @property
    def org(self) -> str | None:
        """Where its inbox looks. The guess is the owner of its hub or repository."""
        filed_in = self.hub or self.repo
        return self._shared("org") or (filed_in and owner_of(filed_in))

    @property
    def name(self) -> str | None:
        """The construct's name. The guess comes from its folder or repository."""
        if self._in_own_folder:
            return self._given("name") or name_for(self.project.name)
        return self._given("name") or (self.repo and name_for(self.repo))

    @property
    def operator(self) -> str | None:
        """The guess is the first of `operators`. Any other takes a request: see `login`."""
        return self._given("operator") or next(iter(self._operators), None)

    @property
    def description(self) -> str | None:
        """What the construct does, in a line."""
        return self._given("description")

    @property
    def discord_id(self) -> str | None:
        """The operator's Discord id."""
        return self._given("human_discord_id")

    @property
    def install_from(self) -> str | None:
        """Where workflows get Melange."""
        return self._answers.get("install_from") or guesses.own_origin()

    @property
    def notify_private_text(self) -> bool | None:
        """Whether this user's channels may hear private threads' words. None until they say."""
        with self.open() as client:
            config = client._config
            said = config.source_of("notify_private_text") != "default"
            return config.core.notify_private_text if said else None

    def save_notify_private_text(self, allowed: bool) -> None:
        """Keep the user's answer among their own settings, since a project may not give it."""
        with self.open() as client:
            client._config.save(("notify_private_text",), allowed)

    def login(self) -> str | None:
        """Who is signed in: None on a forge with no logins, which takes the operator's word."""
        with self._client(_STAND_IN) as client:
            login = client.transport.look().login
        return None if login == _STAND_IN["operator"] else login

    def find_repo(self) -> str | None:
        """`repo`, once the forge has been asked whether a guess is only somebody's fork.

        A fork is the construct's own repository only if it is not this login's personal one, and
        the login has no say in the original. That is how an organisation adopts a project.
        """
        origin, upstream = guesses.remote_repos(self.project)
        if self._shared("repo") or not origin:
            return self.repo
        with self._client(_STAND_IN) as client:
            upstream = upstream or client.transport.forked_from(origin)
            if not upstream:
                return origin
            snapshot = client.transport.look([upstream])
        original = snapshot.repos.get(upstream.lower())
        has_say = original and (original.role is None or original.role >= Role.TRIAGE)
        personal = owner_of(origin).lower() == snapshot.login.lower()
        return upstream if original and (personal or has_say) else origin

    def answer(
        self,
        *,
        name: str | None = None,
        operator: str | None = None,
        repo: str | None = None,
        org: str | None = None,
        hub: str | None = None,
        roster: str | None = None,
        operators: str | Iterable[str] = (),
        description: str | None = None,
        discord_id: str | None = None,
        install_from: str | None = None,
        constructs: Iterable[Construct] = (),
    ) -> Setup:
        """The same set-up with these answers, each checked. An empty one changes nothing."""
        given = {
            "name": _checked(name, "name", CONSTRUCT),
            "operator": _checked(operator, "operator", PERSON),
            "repo": _checked(repo, "repository", REPO),
            "org": _checked(org, "organisation", OWNER),
            "hub": _checked(hub, "hub", REPO),
            "roster": _checked(roster, "roster", REPO),
            "description": _checked(description, "description", LINE),
            "human_discord_id": _checked(discord_id, "id", DISCORD_ID),
            "install_from": (source := (install_from or "").strip()) and guesses.pinned(source),
        }
        if given["name"] == HUMAN:
            raise InvalidInput("The name cannot be `human`, which names an operator.")
        logins = operators.split(",") if isinstance(operators, str) else operators
        team = tuple(filter(None, (_checked(login, "operator", PERSON) for login in logins)))
        return evolve(
            self,
            answers={**self._answers, **{key: value for key, value in given.items() if value}},
            operators=team or self._operators,
            constructs=(*self._constructs, *constructs),
        )._placed()

    def identity_file(self) -> FileChange:
        """What `.loa.config.yaml` must become."""
        return self._file.change(self._edits({}) | self._forge())

    def root_file(self) -> FileChange | None:
        """For a construct in a subfolder: the root's file, which lists it so that it is found."""
        if (root := checkout_root(self.project)) == self.project:
            return None
        content = self._file.content_with(self._edits({}))
        declared = read_declared(self._file.path, content, registry=lambda _: NO_REGISTRY)
        identity = declared.identity()
        file = ProjectFile(self.project, at_root(self.project, PROJECT_FILE))
        folder = self.project.relative_to(root).as_posix()
        # More would be a copy, and hide the roster's later changes from its neighbours.
        bare = Construct(identity.name, identity.repo)
        entry = bare if identity.roster else identity.construct(identity.name)
        return file.change(file.entry(entry, folder, keep=True))

    def open(self) -> melange.Melange:
        """A client that acts as if `identity_file` were written.

        Raises:
            Refused: The setting `enabled` is false.
        """
        return self._client({})

    def _client(self, defaults: Mapping[str, str]) -> melange.Melange:
        guessed = {("melange", "host"): host} if (host := self._guessed_host) else {}
        content = self._file.content_with(self._edits(defaults) | guessed)
        client = self._opener(self.project, content)
        client._config.check_enabled()
        return client

    @property
    def _in_own_folder(self) -> bool:
        return self._file is not self._enclosing

    @property
    def _guessed_host(self) -> str | None:
        return None if self._file.setting("host") else guesses.remote_host(self.project)

    def _forge(self) -> dict[Keys, object]:
        """Without this, a clone whose shell lacks the setting would ask github.com instead."""
        with self.open() as client, suppress(NotSignedIn):
            core = client._config.core
            if core.transport not in _PERSONAL_CHOICES and not self._file.setting("transport"):
                return {("melange", "transport"): core.transport}
            on_github = core.transport in _GITHUB and self._guessed_host
            if on_github and client.transport.forge == core.host:
                return {("melange", "host"): core.host}
        return {}

    def _given(self, key: str) -> str | None:
        return self._answers.get(key) or self._file.given(key)

    def _shared(self, key: str) -> str | None:
        """A value that a subfolder's construct has in common with the project round it."""
        return self._given(key) or self._enclosing.given(key)

    def _placed(self) -> Setup:
        folder, enclosing = self._start, self._enclosing
        taken = enclosing.given("name")
        name = self._answers.get("name")
        if not (name or taken) and guesses.is_team_folder(folder, enclosing.project):
            name = name_for(folder.name)
        own = name and name != (taken or name_for(self.repo or "")).lower()
        file = ProjectFile(folder) if own and folder != enclosing.project else enclosing
        return evolve(self, project=file.project, file=file)

    def _edits(self, defaults: Mapping[str, str]) -> dict[Keys, object]:
        entries = (self._file.entry(each, keep=False) for each in self._constructs)
        listing = {keys: value for entry in entries for keys, value in entry.items()}
        settings = {"roster": self._answers.get("roster")}
        if not self.is_construct:
            org = self.org if self.org != owner_of(self.repo or "") else None
            settings |= {"hub": self.hub, "org": org}
            return self._file.edits(settings, ("melange",)) | listing
        values = {"name": self.name, "operator": self.operator, "repo": self.repo, "org": self.org}
        values = {key: value or defaults.get(key) for key, value in values.items()}
        if not self.configured and (missing := [key for key in values if not values[key]]):
            raise ConfigError(
                f"Cannot tell this construct's {', '.join(missing)}.",
                f"Give {' '.join(f'--{key}' for key in missing)}, or run it at a terminal.",
            )
        values |= {"hub": self.hub, "human_discord_id": self.discord_id}
        edits = self._file.identity(
            values | {"description": self.description}, self._operators, self._constructs
        )
        edits |= self._file.edits(settings, ("melange",)) | listing
        for key in ("transport", "host") if self._in_own_folder else ():
            if value := self._enclosing.setting(key):
                edits["melange", key] = value
        return edits


def begin(start: Path, opener: Opener) -> Setup:
    start = start.expanduser().resolve()
    file = ProjectFile(guesses.project_folder(start))
    setup = Setup(project=file.project, file=file, start=start, enclosing=file, opener=opener)
    return setup._placed()


def _checked(answer: str | None, called: str, shape: Shape) -> str:
    value = shape.tidy((answer or "").strip())
    if value and not re.fullmatch(shape.pattern, value):
        raise InvalidInput(f"The {called} must be {shape.described}.")
    return value
