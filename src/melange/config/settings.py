"""Settings in layers: arguments, the environment, the project's file, the user's file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast, get_origin

import attrs

from ..errors import ConfigError, Refused
from ..measuring import Meter
from ..protocol import Construct, Identity
from ..protocol.identity import RESPOND_WITHIN
from ..protocol.issue import same_login
from ..protocol.text import secrets_of
from ..transport import Transport
from .checkout import files_below, neighbours, project_file
from .deadlines import working_days
from .files import read_settings, refuse_expansion
from .folders import Folders
from .identity import PROJECT_FILE, as_keeper, has_identity, read_declared
from .roster import Roster
from .saved import SavedSettings
from .spelling import Block, misspelt_in_project

#: Field metadata for a setting that a project's file may give. Never use it for a program,
#: an address, a path or a consent: that file arrives with a clone. Its list adds to the user's.
PROJECT_MAY_SET: Mapping[str, bool] = {"melange.project": True}

_FROM_CODE = Path("the argument `project`")
_LONGEST_TIMEOUT = 1_000_000
_FORGE_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")

_Section = TypeVar("_Section")


class Setting(NamedTuple):
    value: object
    source: str


class SettingInfo(NamedTuple):
    """One setting in force."""

    #: Its dotted name, such as `plugins.gitea.url`.
    key: str
    #: Its value, which is hidden if it is a secret.
    value: object
    #: Where the value came from.
    source: str


@attrs.frozen
class CoreSettings:
    #: Off refuses every write, whichever layer says so.
    enabled: bool = attrs.field(default=True, metadata=PROJECT_MAY_SET)
    transport: str = attrs.field(default="auto", metadata=PROJECT_MAY_SET)
    #: The GitHub server that the project is on. It is asked only if the user has signed in there.
    host: str = attrs.field(default="", metadata=PROJECT_MAY_SET)
    #: The hosts, other than this machine, that may be reached without encryption.
    allow_http: tuple[str, ...] = ()
    #: Whether to keep to the forge's pace for writes. Off suits a server with no limits.
    pace: bool = True
    #: Whether notifiers hear of what this client writes.
    notify: bool = True
    #: Whether a channel may hear the words of a thread in a private repository.
    notify_private_text: bool = False
    #: Who writes drafts: a name, or several with commas between, for the router to choose from.
    drafter: str = "template"
    #: Where OpenTelemetry goes: `file`, or a collector's address. Empty is off.
    telemetry: str = attrs.field(default="", repr=False)
    #: No write goes ahead unless each of these has loaded, whichever layer names it.
    required_plugins: tuple[str, ...] = attrs.field(default=(), metadata=PROJECT_MAY_SET)
    #: How many seconds a plugin may take to load, or to answer a hook.
    plugin_timeout: float = 20
    #: Working days to a first response, by impact and for `blocked`.
    respond_within: dict[str, Any] = attrs.field(
        default=dict(RESPOND_WITHIN), metadata=PROJECT_MAY_SET, hash=False
    )


class Config:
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
        path = start / PROJECT_FILE if start else _FROM_CODE
        if start and content is None:
            path, content = _own_file(start, environ)
        content = content if start and content is not None else _checked(content)
        #: What plugins see. `_variables` is what the user gave.
        self.environ = self._variables = environ
        self.folders = Folders.find(environ)
        self.warnings: list[str] = []
        self._declared = read_declared(path, content, environ.get("MELANGE_OPERATOR"))
        if not self._declared.own:
            self._declared = as_keeper(path, content, self._declared)
        #: It is replaced when the roster changes, so read it from here at each use.
        self.identity = self._declared.identity()
        #: Whether this is the checkout of a hub or a roster, and of no construct.
        self.is_keeper = not self.identity.is_construct
        # Without a folder, this one is never made, and only keeps apart the constructs' stores.
        nominal = self.folders.cache / "projects" / f"{self.identity.org}+{self.identity.name}"
        self.project = path.parent if start else nominal
        roster = self.identity.roster
        self._roster = Roster(roster, self.folders.cache) if roster else None
        #: Where the project's file beats the user's own, and the user has not agreed.
        self._overrides: dict[str, SettingInfo] = {}
        self.user_file = self.folders.config / "config.yaml"
        user = read_settings(self.user_file) if self.user_file.exists() else {}
        if user and "melange" not in user:
            raise ConfigError(f"{self.user_file} must hold its settings under `melange:`.")
        if dotted := [key for key in arguments if "." in str(key)]:
            # Ignoring a token would leave the client to act as another login.
            hint = 'Nest its parts, as in {"plugins": {"graphql": {"token": TOKEN}}}.'
            raise ConfigError(f"A key of `settings` has a dot: {dotted[0]}.", hint)
        self._arguments = Setting(arguments, "the arguments")
        self._project_layer = Setting(content.get("melange"), str(path))
        self._user_layer = Setting(user.get("melange"), str(self.user_file))
        self.saved = SavedSettings(self.folders.config)
        settings = [*attrs.fields_dict(CoreSettings), "plugins"]
        self.warn(*misspelt_in_project(Block(content, str(path)), settings))
        for own in self._blocks[1:]:
            self.warn(*own.unknown(settings))
        self.core = self.section(CoreSettings)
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
        self._learn(self._roster.kept().constructs if self._roster else ())

    def warn(self, *texts: str) -> None:
        """Add to the client's warnings those that it does not have yet."""
        self.warnings += [text for text in texts if text not in self.warnings]

    def read_roster(self, transport: Transport, max_age: timedelta = timedelta(0)) -> None:
        """Bring the identity up to date, asking the forge if the roster's copy is that old."""
        if self._roster and transport.holds_files:
            copy = self._roster.current(transport, transport.forge, max_age)
            self._learn(copy.constructs)
            trouble = f"Could not read the roster in {self.identity.roster}"
            self.warnings[:] = [each for each in self.warnings if not each.startswith(trouble)]
            self.warnings += [f"{trouble}: {copy.problem}"] if copy.problem else []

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

        def doubt() -> str | None:
            identity = self.identity
            entry = self.on_roster.get(identity.name)
            operators = (entry and entry.operators) or identity.construct(identity.name).operators
            if not operators or any(same_login(login, each) for each in operators):
                return None
            return (
                f"{login} is not among the operators of {identity.name} in {identity.roster}, "
                "so what they send there does not count as its own"
            )

        if not (self.identity.hub and doubt()):
            return None
        self.read_roster(transport)
        return doubt()

    def has_neighbour(self, name: str) -> bool:
        """Whether another construct of this name is set up in this checkout."""
        beside = (folder / name / PROJECT_FILE for folder in (self.project, self.project.parent))
        return any(each.name == name for each in self._neighbours) or any(
            file.is_file() and file.parent != self.project for file in beside
        )

    def _learn(self, roster: Sequence[Construct]) -> None:
        #: What the roster alone says, as of the last reading.
        self.on_roster = {construct.name: construct for construct in roster}
        declared, outdated = self._declared, set(self._doubts_of_names())
        if self.is_keeper and self._setting_up:
            roster = ()
        elif self.is_keeper and roster:
            # A poller's checkout is never pulled, and what counts is the default branch.
            declared = declared._replace(listed=())
        known = declared.identity(self._neighbours, roster)
        self.identity = attrs.evolve(known, respond_within=working_days(self.core.respond_within))
        self.warnings[:] = [each for each in self.warnings if each not in outdated]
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
        try:
            return neighbours(self.project) if self.has_folder else ()
        except ConfigError as error:
            self.warnings.append(f"This repository's other constructs are unknown: {error.message}")
            return ()

    def section(self, cls: type[_Section], plugin: str | None = None) -> _Section:
        """The settings under `melange`, or under `melange.plugins.NAME`, as an attrs class."""
        values = {}
        for field, keys, found in self._in_force(cls, plugin):
            if found:
                first, *more = (_converted(each, ".".join(keys), field.type) for each in found)
                values[field.alias or field.name] = sum(more, first) if more else first
            elif field.default is attrs.NOTHING:
                raise ConfigError(
                    f"melange.{'.'.join(keys)} is not set.",
                    f"Set {_variable(keys)}, or add it to {self.user_file}.",
                )
        return cls(**values)

    def describe(self, cls: type, plugin: str | None = None) -> Iterator[SettingInfo]:
        """Each field's value and source. One declared with `repr=False` is a secret."""
        for field, keys, given in self._in_force(cls, plugin):
            plain = field.default is not attrs.NOTHING and not hasattr(field.default, "factory")
            default = Setting(field.default if plain else None, "default")
            found = given or [default]
            value = [each.value for each in found] if found[1:] else found[0].value
            source = " and ".join(each.source for each in found)
            yield SettingInfo(".".join(keys), value if field.repr else value and "[hidden]", source)

    def secrets(self, plugins: Mapping[str, type]) -> dict[str, str]:
        """Each secret in the core's and these plugins' settings, with the name of its setting."""
        values: dict[str, object] = {name: self.environ.get(name) for name in _FORGE_TOKENS}
        for plugin, cls in [(None, CoreSettings), *plugins.items()]:
            # A plugin whose settings are wrong stops no write.
            with suppress(ConfigError):
                for field, keys, given in self._in_force(cls, plugin):
                    if given and not field.repr:
                        values[f"melange.{'.'.join(keys)}"] = given[0].value
        return {secret: name for name, value in values.items() for secret in secrets_of(value)}

    def source_of(self, key: str) -> str:
        return next(each.source for each in self.describe(CoreSettings) if each.key == key)

    def check_enabled(self) -> None:
        if not self.core.enabled:
            raise Refused(
                f"Melange is turned off in {self.source_of('enabled')}, so it writes nothing.",
                "To turn it on, remove that setting.",
                code="disabled",
            )

    def configured_plugins(self) -> set[str]:
        return {str(name) for block in self._blocks for name in block.under("plugins").keys}

    def agree(self) -> list[SettingInfo]:
        """Accept the overrides in the sections read so far, for this project and these values."""
        agreed = list(self._overrides.values())
        for key, value, source in agreed:
            self.saved.put(("agreed", source, key), value)
            self.warnings[:] = [
                each for each in self.warnings if not each.startswith(_overriding(key))
            ]
        self._overrides.clear()
        return agreed

    @property
    def _blocks(self) -> list[Block]:
        """What people write under `melange`: the project's first, and then the user's own."""
        layers = (self._project_layer, self._user_layer, self._arguments)
        return [Block(value, source, ("melange",)) for value, source in layers]

    def _warn_of_spelling(self, cls: type, plugin: str) -> None:
        """Checked as a plugin reads its settings, so that none is loaded only for this."""
        for block in self._blocks:
            plugins = block.under("plugins")
            if plugin in plugins.keys:
                self.warn(*plugins.under(plugin).unknown(attrs.fields_dict(cls)))
            else:
                self.warn(*plugins.misspelt([plugin]))

    def _in_force(
        self, cls: type, plugin: str | None
    ) -> Iterator[tuple[attrs.Attribute[Any], tuple[str, ...], list[Setting]]]:
        """Each field, its keys, and the settings that count for it."""
        if plugin:
            self._warn_of_spelling(cls, plugin)
        # Read for each section, since another process may take back a consent.
        saved = Setting(self.saved.read(), str(self.saved.path))
        for field in _fields(cls):
            keys = ("plugins", plugin, field.name) if plugin else (field.name,)
            given = list(self._given(keys, field, saved))
            if keys == ("enabled",):
                off = [each for each in given if not _converted(each, "enabled", bool)]
                given = (off or given)[:1]
            # A project adds to the user's list, so that it cannot take anything off.
            adds_up = _project_may_set(field) and get_origin(field.type) is tuple
            from_project = given[:1] and given[0].source == self._project_layer.source
            if from_project and given[1:] and not adds_up:
                self._warn_of_override(keys, field, given[0], given[1], saved)
            every = keys == ("required_plugins",)
            yield field, keys, given if every else given[: 2 if adds_up and from_project else 1]

    def _warn_of_override(
        self,
        keys: tuple[str, ...],
        field: attrs.Attribute[Any],
        project: Setting,
        own: Setting,
        saved: Setting,
    ) -> None:
        """A pulled change could otherwise move every read and write to another forge, unseen."""
        key = ".".join(keys)
        if project.value not in (own.value, _dig(saved, ("agreed", project.source, key))):
            self._overrides[key] = SettingInfo(key, *project)
            shown = project.value if field.repr else "[hidden]"
            self.warnings.append(
                f"{_overriding(key)} `{shown}`, over your own setting in {own.source}. "
                "If that is what you want here, run `melange config --agree`"
            )

    def _given(
        self, keys: tuple[str, ...], field: attrs.Attribute[Any], saved: Setting
    ) -> Iterator[Setting]:
        if (value := _dig(self._arguments, keys)) is not None:
            yield Setting(value, self._arguments.source)
        if value := self._variables.get(_variable(keys)):
            yield Setting(value, _variable(keys))
        if (value := _dig(self._project_layer, keys)) is not None:
            if _project_may_set(field):
                yield Setting(value, self._project_layer.source)
            else:
                self.warnings.append(
                    f"melange.{'.'.join(keys)} is ignored in {PROJECT_FILE}: "
                    f"only {self.user_file} or {_variable(keys)} may set it"
                )
        for layer in (self._user_layer, saved):
            if (value := _dig(layer, keys)) is not None:
                yield Setting(value, layer.source)


def _succession(identity: Identity) -> tuple[str, str]:
    new = identity.successor(identity.name)
    return (
        f"{identity.name} is now {new}, by the roster in {identity.roster}.",
        f"If you work for {new}, set construct.name to that in {PROJECT_FILE}.",
    )


def _overriding(key: str) -> str:
    return f"{PROJECT_FILE} sets melange.{key} to"


def _project_may_set(field: attrs.Attribute[Any]) -> bool:
    return PROJECT_MAY_SET.items() <= field.metadata.items()


def _fields(cls: Any) -> tuple[attrs.Attribute[Any], ...]:
    return tuple(attrs.fields(attrs.resolve_types(cls)))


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


def _own_file(start: Path, environ: Mapping[str, str]) -> tuple[Path, Mapping[str, Any]]:
    """The nearest file. One that only lists the constructs below it is nobody's own."""
    path = project_file(start)
    content = read_settings(path)
    below = [] if has_identity(content) else files_below(path.parent, read_declared(path, content))
    if not below:
        return path, content
    if "GITHUB_EVENT_PATH" in environ:
        # A workflow starts at the root, and any of them can look after the repository's threads.
        return below[0], read_settings(below[0])
    folders = ", ".join(file.parent.relative_to(path.parent).as_posix() for file in below)
    raise ConfigError(
        f"{path.parent} is shared by several constructs, and is none itself.",
        f"Run this in the folder of one, or name it with -C: {folders}.",
        code="no_identity",
    )


def _variable(keys: tuple[str, ...]) -> str:
    return "_".join(("melange", *keys[-2:])).upper().replace("-", "_")


def _dig(layer: Setting, keys: tuple[str, ...]) -> object:
    value = layer.value
    for depth, key in enumerate(keys):
        if not isinstance(value, Mapping | None):
            parent = ".".join(("melange", *keys[:depth]))
            raise ConfigError(f"{layer.source}: {parent} must hold `key: value` lines.")
        value = value and value.get(key)
    refuse_expansion(value, f"{layer.source}: melange.{'.'.join(keys)}")
    return None if value == {} else value


def _converted(found: Setting, key: str, kind: Any) -> Any:
    if kind is str and isinstance(found.value, str):
        return found.value
    try:
        if kind is bool:
            return attrs.converters.to_bool(cast("str", found.value))
        from .values import convert

        return convert(found.value, kind)
    except Exception:  # noqa: BLE001 - a converter's own message could show a secret
        wanted = getattr(kind, "__name__", None) if isinstance(kind, type) else kind
        wanted = "mapping of `key: value`" if get_origin(kind) is dict else wanted
        raise ConfigError(f"{found.source}: melange.{key} is not a valid {wanted}.") from None
