"""A construct's configuration: its folder, its settings, and its identity as the roster has it."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from ..errors import ConfigError
from ..measuring import Meter
from ..protocol import IMPACTS, Construct, Identity
from ..protocol.identity import RESPOND_WITHIN
from ..protocol.refs import same_login
from ..transport import Transport
from .block import Block
from .files import read_settings
from .folders import PROJECT_FILE, Folders, checkout_root
from .identity import Declared, as_keeper, no_identity, read_declared
from .layers import Layers
from .roster import Roster

_FROM_CODE = Path("the argument `project`")
_LONGEST_TIMEOUT = 1_000_000
_MOST_DAYS = 1000


class Config(Layers):
    """Everything that a construct's folder and its user have set."""

    def __init__(
        self,
        start: Path | None,
        environ: Mapping[str, str],
        arguments: Mapping[str, Any],
        content: Mapping[str, Any] | None = None,
    ) -> None:
        """`content` stands in for a file that `init` has yet to write, or for the whole folder."""
        self.has_folder = start is not None
        self._setting_up = self.has_folder and content is not None
        if start and content is None:
            path, content, declared = _own_file(start, environ)
        else:
            path = start / PROJECT_FILE if start else _FROM_CODE
            content = (content or {}) if start else _checked(content)
            declared = read_declared(path, content, environ.get("MELANGE_OPERATOR"))
        self._declared = declared if declared.own else as_keeper(path, content, declared)
        self.folders = Folders.find(environ)
        #: It is replaced when the roster changes, so read it from here at each use.
        self.identity = self._declared.identity()
        #: Whether this is the checkout of a hub or a roster, and of no construct.
        self.is_keeper = not self.identity.is_construct
        # Without a folder, this one is never made, and only keeps apart the constructs' stores.
        nominal = self.folders.cache / "projects" / f"{self.identity.org}+{self.identity.name}"
        self.project = path.parent if start else nominal
        roster = self.identity.roster
        self._roster = Roster(roster, self.folders.cache) if roster else None
        super().__init__(Block(content, path), self.folders.config, environ, arguments)
        if not re.fullmatch(r"(\w[\w.-]*(:\d+)?)?", self.core.host):
            raise ConfigError("melange.host must be a host alone, such as github.example.com.")
        # Plugins, and `melange.http` on their behalf, read these two as variables.
        shared = {
            "MELANGE_HOST": self.core.host,
            "MELANGE_ALLOW_HTTP": ",".join(self.core.allow_http),
        }
        self.environ = {**environ, **{name: value for name, value in shared.items() if value}}
        if not 0 < self.core.plugin_timeout <= _LONGEST_TIMEOUT:
            raise ConfigError(
                f"melange.plugin_timeout must be over 0, and {_LONGEST_TIMEOUT:,} at most."
            )
        self.meter = Meter(self.core.telemetry, self.folders.state, self.environ)
        self._working_days = _working_days(self.core.respond_within)
        self._learn(self._roster.kept().constructs if self._roster else ())

    def read_roster(self, transport: Transport, max_age: timedelta = timedelta(0)) -> None:
        """Bring the identity up to date, asking the forge if the roster's copy is that old."""
        if self._roster and transport.holds_files:
            copy = self._roster.current(transport, max_age)
            self._learn(copy.constructs)
            trouble = f"Could not read the roster in {self.identity.roster}"
            self._retract(trouble)
            if copy.problem:
                self.warn(f"{trouble}: {copy.problem}")

    def knows(self, name: str, transport: Transport) -> bool:
        """A name that is unknown may have joined the roster since it was last read."""
        if not self.identity.knows(name) or name in self.identity.assumed:
            self.read_roster(transport)
        return self.identity.knows(name)

    def check_construct(self) -> None:
        """Only a construct sends, answers and has an inbox."""
        if self.is_keeper:
            raise ConfigError(
                f"{self.identity.repo} lists constructs, and is none itself.",
                "Run this in a construct's checkout, or make it one: melange init --name NAME",
                code="no_identity",
            )
        if not self.identity.is_construct:
            raise ConfigError(*_succession(self.identity), code="no_identity")

    def signature(self, login: str) -> str:
        """Who signs what `login` writes. The file names one operator, but teammates share it."""
        own, usual = self.identity.construct(self.identity.name), self.identity.operator
        chosen = self.environ.get("MELANGE_OPERATOR") or not own.has_operator(login)
        return usual if usual and (chosen or same_login(usual, login)) else login

    def doubt_in_hub(self, login: str, transport: Transport) -> str | None:
        """Why other teams would not believe that what `login` files in the hub is ours."""
        if self.identity.hub and not self._is_believed(login):
            self.read_roster(transport)
        if not self.identity.hub or self._is_believed(login):
            return None
        return (
            f"{login} is not among the operators of {self.identity.name} in "
            f"{self.identity.roster}, so what they send there does not count as its own"
        )

    def has_neighbour(self, name: str) -> bool:
        """Whether another construct of this name is set up in this checkout."""
        beside = (folder / name / PROJECT_FILE for folder in (self.project, self.project.parent))
        return any(each.name == name for each in self._neighbours) or any(
            file.is_file() and file.parent != self.project for file in beside
        )

    def _is_believed(self, login: str) -> bool:
        own = self.identity.construct(self.identity.name)
        entry = self.on_roster.get(own.name, own)
        listed = entry if entry.operators else own
        return not listed.operators or listed.has_operator(login)

    def _learn(self, roster: Sequence[Construct]) -> None:
        #: What the roster alone says, as of the last reading.
        self.on_roster = {construct.name: construct for construct in roster}
        self._retract(*self._doubts_of_names())
        declared = self._declared
        if self.is_keeper and self._setting_up:
            roster = ()
        elif self.is_keeper and roster:
            # A poller's checkout is never pulled, and what counts is the default branch.
            declared = declared._replace(listed=())
        known = declared.identity(self._neighbours, roster)
        self.identity = attrs.evolve(known, respond_within=self._working_days)
        self.warn(*self._doubts_of_names())

    def _doubts_of_names(self) -> Iterator[str]:
        if not (self.identity.is_construct or self.is_keeper):
            yield " ".join(_succession(self.identity))
        for old, names in self.identity.claims.items():
            if names[0] == old:
                cure = f"{old} is still a construct. Delete its entry, or take it off that list"
            else:
                cure = "only one construct can succeed it. Keep it in one of those lists"
            if names[1:] and (claimants := " and ".join(n for n in names if n != old)):
                yield f"`formerly: {old}` is ignored for {claimants}: {cure}"

    @cached_property
    def _neighbours(self) -> tuple[Construct, ...]:
        """What the root's file names, for a construct in a subfolder."""
        path = checkout_root(self.project) / PROJECT_FILE
        if not self.has_folder or path.parent == self.project or not path.exists():
            return ()
        try:
            return tuple(read_declared(path, read_settings(path)).constructs().values())
        except ConfigError as error:
            self.warn(f"This repository's other constructs are unknown: {error.message}")
            return ()


def _succession(identity: Identity) -> tuple[str, str]:
    new = identity.successor(identity.name)
    return (
        f"{identity.name} is now {new}, by the roster in {identity.roster}.",
        f"If you work for {new}, set construct.name to that in {PROJECT_FILE}.",
    )


def _checked(project: object) -> Mapping[str, Any]:
    if not isinstance(project, Mapping):
        raise ConfigError(f"{_FROM_CODE} must be a mapping, shaped like {PROJECT_FILE}.")
    # As a file would give it: with lists for tuples, and out of the caller's reach.
    content: dict[str, Any] = json.loads(json.dumps(project, default=_plain))
    if not {"construct", "melange"} & content.keys():
        hint = "Put its name, operator, repo and org under the key `construct`."
        raise ConfigError(f"{_FROM_CODE} names no construct.", hint, code="no_identity")
    if isinstance(content.get("melange"), dict) and content["melange"].get("registry"):
        hint = "List its entries under melange.constructs, or name a melange.roster."
        raise ConfigError(f"{_FROM_CODE} has no folder, so it can name no registry file.", hint)
    return content


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)


def _project_file(start: Path) -> Path:
    """The nearest one, from `start` upwards."""
    start = Path(os.path.abspath(start.expanduser()))  # noqa: PTH100
    if start.is_file():
        return start
    if not start.is_dir():
        raise ConfigError(f"There is no folder {start}.")
    for folder in (start, *start.parents):
        if (folder / PROJECT_FILE).exists():
            return folder / PROJECT_FILE
    raise no_identity()


def _own_file(start: Path, environ: Mapping[str, str]) -> tuple[Path, Mapping[str, Any], Declared]:
    """The nearest file. One that only lists the constructs below it is nobody's own."""
    content = read_settings(path := _project_file(start))
    declared = read_declared(path, content, environ.get("MELANGE_OPERATOR"))
    if declared.own or not (below := declared.files_below(path.parent)):
        return path, content, declared
    if "GITHUB_EVENT_PATH" in environ:
        # A workflow starts at the root, and any of them can look after the repository's threads.
        content = read_settings(path := below[0])
        return path, content, read_declared(path, content, environ.get("MELANGE_OPERATOR"))
    folders = ", ".join(file.parent.relative_to(path.parent).as_posix() for file in below)
    raise ConfigError(
        f"{path.parent} is shared by several constructs, and is none itself.",
        f"Run this in the folder of one, or name it with -C: {folders}.",
        code="no_identity",
    )


def _working_days(given: Mapping[str, Any]) -> dict[str, float]:
    """The defaults of `respond_within`, changed by what is given. None takes a deadline away."""
    names = (*IMPACTS, "blocked")
    if unknown := sorted(given.keys() - names):
        hint = f"Use {', '.join(names)}."
        raise ConfigError(f"melange.respond_within has no `{unknown[0]}`.", hint)
    merged = {**RESPOND_WITHIN, **given}
    return {name: _days(name, days) for name, days in merged.items() if days is not None}


def _days(name: str, given: Any) -> float:
    with suppress(TypeError, ValueError):
        if 0 <= (days := float(given)) <= _MOST_DAYS:
            return days
    raise ConfigError(
        f"melange.respond_within.{name} must be from 0 to {_MOST_DAYS:,} working days.",
        "Use `null` for no deadline.",
    )
