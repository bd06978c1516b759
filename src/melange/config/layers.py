"""Settings in layers: arguments, the environment, the project's file, the user's file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast, get_origin

import attrs
import yaml

from ..errors import ConfigError, Refused
from ..files import write_file
from ..protocol.identity import RESPOND_WITHIN
from ..protocol.text import secrets_of
from .block import Block
from .files import parse_once, read_settings, read_small_file
from .folders import PROJECT_FILE, private
from .identity import misspelt

#: Field metadata for a setting that a project's file may give. Never use it for a program,
#: an address, a path or a consent: that file arrives with a clone. Its list adds to the user's.
PROJECT_MAY_SET: Mapping[str, bool] = {"melange.project": True}

_FORGE_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")

_SAVED_VERSION = 1

_Section = TypeVar("_Section")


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
        #: What Melange saves for the user, apart from that file and its comments.
        self.saved_file = folder / "saved.yaml"
        user = read_settings(self.user_file) if self.user_file.exists() else {}
        if user and "melange" not in user:
            raise ConfigError(f"{self.user_file} must hold its settings under `melange:`.")
        if dotted := [key for key in arguments if "." in str(key)]:
            # Ignoring a token would leave the client to act as another login.
            hint = 'Nest its parts, as in {"plugins": {"graphql": {"token": TOKEN}}}.'
            raise ConfigError(f"A key of `settings` has a dot: {dotted[0]}.", hint)
        self._written = (
            (project.content.get("melange"), project.source),
            (user.get("melange"), self.user_file),
            (arguments, "the arguments"),
        )
        settings = [*attrs.fields_dict(CoreSettings), "plugins"]
        self.warn(*misspelt(project, settings))
        for own in self._blocks()[1:]:
            self.warn(*own.unknown(settings))
        # In the project's file, a plainer name such as `enabled` may be another tool's.
        astray = [(project.source, key) for key in settings if "_" in key and project.has(key)]
        astray += [(str(self.user_file), key) for key in settings if key in user]
        for source, key in astray:
            self.warn(f"{source}: {key} is ignored. Indent it under `melange:`.")
        self.core = self.section(CoreSettings)

    def warn(self, *texts: str) -> None:
        """Add to the client's warnings those that it does not have yet."""
        self.warnings += [text for text in texts if text not in self.warnings]

    def _retract(self, *starts: str) -> None:
        self.warnings[:] = [each for each in self.warnings if not each.startswith(starts)]

    def section(self, cls: type[_Section], plugin: str | None = None) -> _Section:
        """The settings under `melange`, or under `melange.plugins.NAME`, as an attrs class."""
        values = {}
        for field, key, found in self._in_force(cls, plugin):
            if found:
                first, *more = (_converted(each, field.type) for each in found)
                values[field.alias or field.name] = sum(more, first) if more else first
            elif field.default is attrs.NOTHING:
                hint = f"Set {_variable(key)}, or add it to {self.user_file}."
                raise ConfigError(f"melange.{key} is not set.", hint)
        return cls(**values)

    def describe(self, cls: type, plugin: str | None = None) -> Iterator[SettingInfo]:
        """Each field's value and source. One declared with `repr=False` is a secret."""
        for field, key, given in self._in_force(cls, plugin):
            plain = field.default is not attrs.NOTHING and not hasattr(field.default, "factory")
            found = given or [SettingInfo(key, field.default if plain else None, "default")]
            value = [each.value for each in found] if found[1:] else found[0].value
            source = " and ".join(each.source for each in found)
            if isinstance(value, str) and "://" in value:
                value = re.sub(r"(?<=://)[^/]*(?=@)|(?<=\?).+", "[hidden]", value)
            yield SettingInfo(key, value if field.repr else value and "[hidden]", source)

    def secrets(self, plugins: Mapping[str, type]) -> dict[str, str]:
        """Each secret in the core's and these plugins' settings, with the name of its setting."""
        values: dict[str, object] = {name: self._variables.get(name) for name in _FORGE_TOKENS}
        for plugin, cls in [(None, CoreSettings), *plugins.items()]:
            # A plugin whose settings are wrong stops no write.
            with suppress(ConfigError):
                for field, key, given in self._in_force(cls, plugin):
                    if given and not field.repr:
                        values[f"melange.{key}"] = given[0].value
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
        return {str(name) for block in self._blocks() for name in block.under("plugins").content}

    def agree(self) -> list[SettingInfo]:
        """Accept the overrides in the sections read so far, for this project and these values."""
        agreed = list(self._overrides.values())
        for key, value, source in agreed:
            self.save(("agreed", source, key), value)
            self._retract(_overriding(key))
        self._overrides.clear()
        return agreed

    def save(self, keys: Sequence[str], value: object) -> None:
        from filelock import FileLock

        try:
            with FileLock(private(self.saved_file.parent) / "saved.lock"):
                section = settings = deepcopy(self._saved())
                for key in keys[:-1]:
                    section = section.setdefault(key, {})
                section[keys[-1]] = value
                content = {"version": _SAVED_VERSION, "melange": settings}
                write_file(self.saved_file, yaml.safe_dump(content, encoding="utf-8"))
        except OSError as error:
            raise ConfigError(f"Cannot write {self.saved_file}: {error.strerror}.") from None

    def _saved(self) -> Any:
        """Read at each use, since another process may take back a consent."""
        file = self.saved_file
        content = parse_once(read_small_file(file), file) if file.exists() else {}
        if str(content.get("version", _SAVED_VERSION)) != str(_SAVED_VERSION):
            raise ConfigError(f"{file} is from a newer Melange.", "Upgrade Melange.")
        return content.get("melange") or {}

    def _blocks(self) -> list[Block]:
        """What people write under `melange`: in the project, the user's file and the arguments."""
        return [Block(content, source, "melange") for content, source in self._written]

    def _in_force(
        self, cls: Any, plugin: str | None
    ) -> Iterator[tuple[attrs.Attribute[Any], str, list[SettingInfo]]]:
        """Each field, its key, and the settings that count for it."""
        blocks = [*self._blocks(), Block(self._saved(), self.saved_file, "melange")]
        if plugin:
            blocks = [block.under("plugins").under(plugin) for block in blocks]
            self._warn_of_spelling(cls, plugin)
        for block in blocks:
            block.finish()
        for field in attrs.fields(attrs.resolve_types(cls)):
            key = f"plugins.{plugin}.{field.name}" if plugin else field.name
            said = [SettingInfo(key, block.get(field.name), block.source) for block in blocks]
            yield field, key, self._counting(field, *said)

    def _counting(
        self,
        field: attrs.Attribute[Any],
        project: SettingInfo,
        user: SettingInfo,
        argument: SettingInfo,
        saved: SettingInfo,
    ) -> list[SettingInfo]:
        key, name = project.key, _variable(project.key)
        variable = SettingInfo(key, self._variables.get(name) or None, name)
        layers = (argument, variable, project, user, saved)
        given = [each for each in layers if each.value not in (None, {})]
        if project in given and not PROJECT_MAY_SET.items() <= field.metadata.items():
            given.remove(project)
            only = f"only {self.user_file} or {name} may set it"
            self.warn(f"melange.{key} is ignored in {PROJECT_FILE}: {only}")
        if key == "required_plugins":
            return given
        if key == "enabled":
            return ([each for each in given if not _converted(each, bool)] or given)[:1]
        if given[1:] and given[0] is project:
            if get_origin(field.type) is tuple:
                # A project adds to the user's list, so that it cannot take anything off.
                return given[:2]
            self._warn_of_override(field, project, given[1])
        return given[:1]

    def _warn_of_spelling(self, cls: type, plugin: str) -> None:
        """Checked as a plugin reads its settings, so that none is loaded only for this."""
        for plugins in (block.under("plugins") for block in self._blocks()):
            if plugin in plugins.content:
                self.warn(*plugins.under(plugin).unknown(attrs.fields_dict(cls)))
            else:
                self.warn(*plugins.unknown([plugin], shared=True))

    def _warn_of_override(
        self, field: attrs.Attribute[Any], project: SettingInfo, own: SettingInfo
    ) -> None:
        """A pulled change could otherwise move every read and write to another forge, unseen."""
        agreed = Block(self._saved(), self.saved_file).under("agreed").under(project.source)
        if project.value not in (own.value, agreed.get(project.key)):
            self._overrides[project.key] = project
            shown = project.value if field.repr else "[hidden]"
            self.warn(
                f"{_overriding(project.key)} `{shown}`, over your own setting in {own.source}. "
                "If that is what you want here, run `melange config --agree`"
            )


def _overriding(key: str) -> str:
    return f"{PROJECT_FILE} sets melange.{key} to"


def _variable(key: str) -> str:
    names = key.removeprefix("plugins.").rsplit(".", 1)
    return "_".join(("melange", *names)).upper().replace("-", "_")


def _converted(found: SettingInfo, kind: Any) -> Any:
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
        message = f"{found.source}: melange.{found.key} is not a valid {wanted}."
        raise ConfigError(message) from None
