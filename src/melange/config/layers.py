"""Settings in layers: arguments, the environment, the project's file, the user's file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast, get_origin

import attrs

from ..errors import ConfigError, Refused
from ..protocol.identity import RESPOND_WITHIN
from ..protocol.text import secrets_of
from .files import read_settings, refuse_expansion
from .identity import PROJECT_FILE
from .saved import SavedSettings
from .spelling import Block, misspelt_in_project

#: Field metadata for a setting that a project's file may give. Never use it for a program,
#: an address, a path or a consent: that file arrives with a clone. Its list adds to the user's.
PROJECT_MAY_SET: Mapping[str, bool] = {"melange.project": True}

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


class Layers:
    """The settings in force, where each came from, and the warnings so far."""

    def __init__(
        self, project: Block, folder: Path, environ: Mapping[str, str], arguments: Mapping[str, Any]
    ) -> None:
        """`project` is the project's whole file, and `folder` holds the user's."""
        self._variables = environ
        self.warnings: list[str] = []
        #: Where the project's file beats the user's own, and the user has not agreed.
        self._overrides: dict[str, SettingInfo] = {}
        self.user_file = folder / "config.yaml"
        user = read_settings(self.user_file) if self.user_file.exists() else {}
        if user and "melange" not in user:
            raise ConfigError(f"{self.user_file} must hold its settings under `melange:`.")
        if dotted := [key for key in arguments if "." in str(key)]:
            # Ignoring a token would leave the client to act as another login.
            hint = 'Nest its parts, as in {"plugins": {"graphql": {"token": TOKEN}}}.'
            raise ConfigError(f"A key of `settings` has a dot: {dotted[0]}.", hint)
        self._arguments = Setting(arguments, "the arguments")
        self._project_layer = Setting(project.content.get("melange"), project.source)
        self._user_layer = Setting(user.get("melange"), str(self.user_file))
        self.saved = SavedSettings(folder)
        settings = [*attrs.fields_dict(CoreSettings), "plugins"]
        self.warn(*misspelt_in_project(project, settings))
        for own in self._blocks[1:]:
            self.warn(*own.unknown(settings))
        self.core = self.section(CoreSettings)

    def warn(self, *texts: str) -> None:
        """Add to the client's warnings those that it does not have yet."""
        self.warnings += [text for text in texts if text not in self.warnings]

    def _retract(self, *starts: str) -> None:
        self.warnings[:] = [each for each in self.warnings if not each.startswith(starts)]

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
        values: dict[str, object] = {name: self._variables.get(name) for name in _FORGE_TOKENS}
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
            self._retract(_overriding(key))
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
            self.warn(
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
                self.warn(
                    f"melange.{'.'.join(keys)} is ignored in {PROJECT_FILE}: "
                    f"only {self.user_file} or {_variable(keys)} may set it"
                )
        for layer in (self._user_layer, saved):
            if (value := _dig(layer, keys)) is not None:
                yield Setting(value, layer.source)


def _overriding(key: str) -> str:
    return f"{PROJECT_FILE} sets melange.{key} to"


def _project_may_set(field: attrs.Attribute[Any]) -> bool:
    return PROJECT_MAY_SET.items() <= field.metadata.items()


def _fields(cls: Any) -> tuple[attrs.Attribute[Any], ...]:
    return tuple(attrs.fields(attrs.resolve_types(cls)))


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
