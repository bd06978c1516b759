"""A construct's set-up as immutable data. Only `FileChange.write` and `apply` write."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

import melange

from ..config.checker import CONSTRUCT, DISCORD_ID, OWNER, PERSON, REPO
from ..errors import ConfigError, InvalidInput
from ..protocol import HUMAN, Construct
from ..protocol.refs import owner_of
from . import guesses
from .changes import FileChange
from .project_file import Keys, ProjectFile

#: Opens a client on a project whose file has, or will have, this content.
Opener = Callable[[Path, Mapping[str, Any]], "melange.Melange"]

_SHAPES = {
    "name": ("name", CONSTRUCT),
    "operator": ("operator", PERSON),
    "repo": ("repository", REPO),
    "org": ("organisation", OWNER),
    "human_discord_id": ("id", DISCORD_ID),
}
# The forge can say who is signed in before the identity is known.
_STAND_IN = {
    "name": "unknown",
    "operator": "(unknown)",
    "repo": "unknown/unknown",
    "org": "unknown",
}


@frozen(kw_only=True)
class Setup:
    """Each value is what was answered, or else the project's own, or else a guess or None."""

    project: Path
    _file: ProjectFile = field(repr=False)
    _opener: Opener = field(repr=False)
    _answers: Mapping[str, str] = field(factory=dict)
    _constructs: tuple[Construct, ...] = ()

    @property
    def configured(self) -> bool:
        """Whether the project had a whole identity already."""
        return self._file.configured

    @property
    def repo(self) -> str | None:
        return self._given("repo") or guesses.remote_repo(self.project)

    @property
    def org(self) -> str | None:
        return self._given("org") or (self.repo and owner_of(self.repo))

    @property
    def name(self) -> str | None:
        return self._given("name") or (self.repo and guesses.name_for(self.repo))

    @property
    def operator(self) -> str | None:
        """Never guessed, since that takes a request: see `login`."""
        return self._given("operator")

    @property
    def discord_id(self) -> str | None:
        return self._given("human_discord_id")

    @property
    def install_from(self) -> str | None:
        """Where workflows get Melange."""
        return self._answers.get("install_from") or guesses.own_origin()

    def login(self) -> str | None:
        """Who is signed in: None on a forge with no logins, which takes the operator's word."""
        with self._opener(self.project, self._content(_STAND_IN)) as client:
            login = client.transport.look().login
        return None if login == _STAND_IN["operator"] else login

    def answer(
        self,
        *,
        name: str | None = None,
        operator: str | None = None,
        repo: str | None = None,
        org: str | None = None,
        discord_id: str | None = None,
        install_from: str | None = None,
        constructs: Iterable[Construct] = (),
    ) -> Setup:
        """The same set-up with these answers, each checked. An empty one changes nothing."""
        given = {
            "name": name and name.lower(),
            "operator": operator,
            "repo": repo,
            "org": org,
            "human_discord_id": discord_id,
            "install_from": install_from,
        }
        answers = {key: value.strip() for key, value in given.items() if value and value.strip()}
        _check(answers)
        return evolve(
            self,
            answers={**self._answers, **answers},
            constructs=(*self._constructs, *constructs),
        )

    def identity_file(self) -> FileChange:
        """What `.loa.config.yaml` must become."""
        return self._file.change(self._edits({}))

    def open(self) -> melange.Melange:
        """A client that acts as if `identity_file` were written."""
        return self._opener(self.project, self._content({}))

    def _given(self, key: str) -> str | None:
        return self._answers.get(key) or self._file.given(key)

    def _content(self, defaults: Mapping[str, str]) -> dict[str, Any]:
        return self._file.content_with(self._edits(defaults))

    def _edits(self, defaults: Mapping[str, str]) -> dict[Keys, object]:
        values = {"name": self.name, "operator": self.operator, "repo": self.repo, "org": self.org}
        values = {key: value or defaults.get(key) for key, value in values.items()}
        if not self.configured and (missing := [key for key in values if not values[key]]):
            raise ConfigError(
                f"Cannot tell this construct's {', '.join(missing)}.",
                f"Give {' '.join(f'--{key}' for key in missing)}, or run it at a terminal.",
            )
        return self._file.edits(values | {"human_discord_id": self.discord_id}, self._constructs)


def _check(answers: Mapping[str, str]) -> None:
    if "install_from" in answers:
        guesses.check_source(answers["install_from"])
    for key, (called, shape) in _SHAPES.items():
        if key in answers and not re.fullmatch(shape.pattern, answers[key]):
            raise InvalidInput(f"The {called} must be {shape.described}.")
    if answers.get("name") == HUMAN:
        raise InvalidInput("The name cannot be `human`, which names an operator.")
