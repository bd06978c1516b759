"""Loads plugins and calls their hooks, so that one's failure is never another's."""

from __future__ import annotations

import inspect
import re
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, cast

import pluggy
from attrs import evolve

import melange

from .cancelling import TookTooLong, within
from .config.settings import Config
from .errors import ConfigError, MelangeError
from .hooks import Channel, Delivery, Finding, Hooks, Objection, PluginContext, Retry, SetupFile
from .protocol.text import without_secrets

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from .protocol import Construct, Draft, Event, ThreadDetail

_Value = TypeVar("_Value")
_HOOKS = tuple(name for name in vars(Hooks) if name.startswith("melange_"))
#: As their entry points. Listing those takes a seventh of a read, which needs no other plugin.
BUNDLED_TRANSPORTS = {
    "auto": "melange_github.auto",
    "gh": "melange_github.gh",
    "gitea": "melange_gitea",
    "graphql": "melange_github.graphql",
    "local": "melange_local",
}


class PluginInfo(NamedTuple):
    """A plugin, as `melange plugins` lists it."""

    #: The name of its entry point.
    name: str
    #: Its distribution and version; empty for one passed to `Melange.open`.
    source: str
    #: The names of the hooks that it implements.
    hooks: tuple[str, ...]
    #: Why it is not in use, if it is not.
    problem: str | None


class Answer(NamedTuple, Generic[_Value]):
    """What one plugin gave for a hook, or why it gave nothing."""

    plugin: str
    items: Sequence[_Value] = ()
    problem: str | None = None
    hung: bool = False
    #: What else it gave, which was dropped.
    oddity: str | None = None

    @property
    def complaint(self) -> str:
        return f"Plugin {self.plugin} {self.problem}"


class Plugins:
    """One client's plugins, with a method for each hook. Each is imported once it is needed."""

    def __init__(
        self, config: Config, context: Callable[[str], PluginContext], given: Iterable[object]
    ) -> None:
        self._config = config
        self._context = context
        self._manager = pluggy.PluginManager("melange")
        self._manager.add_hookspecs(Hooks)
        self._unloadable: dict[str, str] = {}
        self._hung: dict[pluggy.HookImpl, str] = {}
        self._loading = threading.RLock()
        self._given: list[str] = []
        self._policies: list[str] = []
        self._miswritten: set[str] = set()
        for plugin in given:
            self._given.append(name := self._name_for(plugin))
            self._register(plugin, name)

    # The hooks

    def transport(self, name: str) -> melange.transport.Transport:
        self._load(name)
        if name in self._unloadable:
            raise ConfigError(f"The transport `{name}` {self._unloadable[name]}.")
        if hook := self._loaded("melange_transport").get(name):
            return cast("melange.transport.Transport", self._bound(hook)())
        known = ", ".join(self._implementations("melange_transport"))
        raise ConfigError(
            f"There is no transport `{name}`.",
            f"Set melange.transport or MELANGE_TRANSPORT to one of: {known}.",
        )

    def review(self, plan: melange.Plan) -> Iterator[Objection]:
        """A policy that gives no clear answer, or would never be called, objects."""
        for name, hook in self._implementations("melange_review").items():
            answer = self._call(hook, (Objection,), plan=plan)
            yield from (evolve(each, text=str(each.text), plugin=name) for each in answer.items)
            if problem := answer.problem or answer.oddity:
                yield Objection(f"Its review {problem}.", plugin=name)
        for name in sorted({*self._policies} - self._loaded("melange_review").keys()):
            yield Objection("Its melange_review is never called. See its warning.", plugin=name)

    def why_unused(self, name: str) -> str | None:
        self._load(name)
        if name in self._miswritten:
            return "has a hook that is never called, which its warning names"
        loaded = self._manager.has_plugin(name)
        return self._unloadable.get(name) or (None if loaded else "is not installed")

    def notifiers(self) -> dict[str, bool]:
        """The plugins that hear of events, each with whether it takes many at once."""
        singly = dict.fromkeys(self._implementations("melange_notify"), False)
        return singly | dict.fromkeys(self._implementations("melange_notify_many"), True)

    def channels(self) -> list[Answer[Channel]]:
        hooks = self._implementations("melange_channels").values()
        return [self._call(hook, (Channel,)) for hook in hooks]

    def notify(
        self, plugin: str, event: Event, channel: Channel | None
    ) -> Answer[Delivery | Retry]:
        return self._tell(plugin, "melange_notify", event=event, channel=channel)

    def notify_many(
        self, plugin: str, events: Sequence[Event], channel: Channel | None
    ) -> Answer[Delivery | Retry]:
        return self._tell(plugin, "melange_notify_many", events=events, channel=channel)

    def plan_waiting(
        self, plugin: str, plan_id: str, proposed_by: str, channel: Channel | None
    ) -> Answer[Delivery | Retry]:
        about = {"plan_id": plan_id, "proposed_by": proposed_by}
        return self._tell(plugin, "melange_plan_waiting", **about, channel=channel)

    def remind(
        self,
        plugin: str,
        construct: Construct,
        threads: Sequence[ThreadDetail],
        channel: Channel | None,
    ) -> Answer[Delivery | Retry]:
        about = {"construct": construct, "threads": threads}
        return self._tell(plugin, "melange_remind", **about, channel=channel)

    def drafters(self) -> Iterator[Answer[object]]:
        return self._ask("melange_drafter", object)

    def recall(self, about: str) -> list[melange.drafting.Recollection]:
        kind = melange.drafting.Recollection
        return self._gather(self._ask("melange_recall", kind, about=about))

    def notes(self, subject: ThreadDetail | Draft) -> list[str]:
        return self._gather(self._ask("melange_notes", str, subject=subject))

    def setup_files(self, wanted: frozenset[str], install_from: str | None) -> list[SetupFile]:
        return self._gather(
            self._ask("melange_setup_files", SetupFile, wanted=wanted, install_from=install_from)
        )

    def checks(self) -> Iterator[Answer[Finding]]:
        return self._ask("melange_check", Finding)

    def settings(self) -> dict[str, type]:
        answers = self._ask("melange_settings", type)
        return {answer.plugin: cls for answer in answers for cls in answer.items}

    # What is installed

    @property
    def warnings(self) -> list[str]:
        hung = [(hook.plugin_name, problem) for hook, problem in list(self._hung.items())]
        return [f"Plugin {name} {problem}" for name, problem in (*self._unloadable.items(), *hung)]

    def implementing(self, hook_name: str) -> list[str]:
        return list(self._implementations(hook_name))

    def describe(self) -> list[PluginInfo]:
        self.load_all()
        sources = {
            name: f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.value
            for name, entry in self._installed.items()
        } | dict.fromkeys(self._given, "")
        return [
            PluginInfo(name, source, self._hooks_of(name), self._unloadable.get(name))
            for name, source in sorted(sources.items())
        ]

    def _hooks_of(self, name: str) -> tuple[str, ...]:
        hooks = (hook for hook in _HOOKS if name in self._loaded(hook))
        return tuple(sorted(hook.removeprefix("melange_") for hook in hooks))

    # Loading

    @cached_property
    def _installed(self) -> dict[str, EntryPoint]:
        from importlib.metadata import entry_points

        return {entry.name: entry for entry in entry_points(group="melange")}

    def _name_for(self, plugin: object) -> str:
        default = getattr(plugin, "__name__", type(plugin).__name__).lower()
        wanted = name = re.sub(r"[^\w-]", "_", getattr(plugin, "name", default))
        count = 1
        while name in self._given:
            count += 1
            name = f"{wanted}-{count}"
        return name

    def load_all(self) -> None:
        for name in self._installed:
            self._load(name)

    def _load(self, name: str) -> None:
        with self._loading:
            if not (load := self._loader(name)) or name in self._unloadable:
                return
            if name in self._given:
                self._warn(name, "displaces the installed plugin of that name: give it a `name`")
            elif not self._manager.has_plugin(name):
                try:
                    self._register(self._in_time(load), name)
                except (Exception, SystemExit) as error:  # noqa: BLE001
                    self._unloadable[name] = f"could not be loaded: {_told(error)}"

    def _loader(self, name: str) -> Callable[[], object] | None:
        if name in BUNDLED_TRANSPORTS:
            return partial(import_module, BUNDLED_TRANSPORTS[name])
        return entry.load if (entry := self._installed.get(name)) else None

    def _register(self, plugin: object, name: str) -> None:
        """Warn of each hook that is written in a way that would never be called."""
        if hasattr(plugin, "melange_review"):
            self._policies.append(name)
        self._manager.register(plugin, name)
        marked = {
            caller.name: hook
            for caller in self._manager.get_hookcallers(plugin) or ()
            for hook in caller.get_hookimpls()
            if hook.plugin is plugin
        }
        for hook_name, hook in marked.items():
            if hook_name not in _HOOKS and not hook.optionalhook:
                self._never_called(
                    name, f"has an unknown hook, {hook_name}{_suggestion(hook_name)}"
                )
            elif _wraps(hook):
                self._never_called(
                    name, f"marks {hook_name} as a wrapper, which Melange never calls"
                )
        for hook_name in _HOOKS:
            if hook_name not in marked and callable(getattr(plugin, hook_name, None)):
                self._never_called(name, f"has {hook_name}, but not marked with @melange.hookimpl")

    def _never_called(self, plugin: str, why: str) -> None:
        self._miswritten.add(plugin)
        self._warn(plugin, why)

    def _warn(self, plugin: str, problem: str) -> None:
        self._config.warn(f"Plugin {plugin} {problem}")

    def _loaded(self, hook_name: str) -> dict[str, pluggy.HookImpl]:
        """By plugin, in pluggy's order of calling."""
        hooks = reversed(getattr(self._manager.hook, hook_name).get_hookimpls())
        return {
            hook.plugin_name: hook
            for hook in hooks
            if not _wraps(hook) and hook.plugin_name not in self._unloadable
        }

    def _implementations(self, hook_name: str) -> dict[str, pluggy.HookImpl]:
        self.load_all()
        return self._loaded(hook_name)

    # Calling

    def _ask(
        self, hook_name: str, kind: type[_Value], **arguments: object
    ) -> Iterator[Answer[_Value]]:
        """Ask each plugin in turn. One that hung on this question is not waited for again."""
        for name, hook in self._implementations(hook_name).items():
            if hook in self._hung:
                yield Answer(name, problem=self._hung[hook], hung=True)
            else:
                yield self._call(hook, (kind,), **arguments)

    def _tell(self, plugin: str, hook_name: str, **arguments: object) -> Answer[Delivery | Retry]:
        """Unlike `_ask`, this calls even a plugin that hung before, or it would miss events."""
        return self._call(self._loaded(hook_name)[plugin], (Delivery, Retry), **arguments)

    def _gather(self, answers: Iterable[Answer[_Value]]) -> list[_Value]:
        items: list[_Value] = []
        for answer in answers:
            if answer.problem:
                self._warn(answer.plugin, answer.problem)
            items += answer.items
        return items

    def _call(
        self, hook: pluggy.HookImpl, kinds: tuple[type[_Value], ...], **arguments: object
    ) -> Answer[_Value]:
        name, call = hook.plugin_name, self._bound(hook, **arguments)
        try:
            items = self._in_time(lambda: _items(call(), kinds))
        except TookTooLong as error:
            self._hung[hook] = str(error)
            return Answer(name, problem=str(error), hung=True)
        except (Exception, SystemExit) as error:  # noqa: BLE001
            return Answer(name, problem=f"failed: {_told(error)}")
        oddity = None
        for stray in {type(item) for item in items if not isinstance(item, kinds)}:
            oddity = f"returned {stray.__name__} where {kinds[0].__name__} was due"
            self._warn(name, oddity)
        return Answer(name, [item for item in items if isinstance(item, kinds)], oddity=oddity)

    def _bound(self, hook: pluggy.HookImpl, **arguments: object) -> Callable[[], Any]:
        arguments["context"] = self._context(hook.plugin_name)
        return partial(hook.function, *(arguments[name] for name in hook.argnames))

    def _in_time(self, work: Callable[[], _Value]) -> _Value:
        return within(self._config.core.plugin_timeout, work)


def _items(result: object, kinds: tuple[type, ...]) -> list[object]:
    """A hook's result as a list, whether it is one item or many, awaited or not."""
    if inspect.isawaitable(result) or isinstance(result, AsyncIterator):
        import asyncio

        result = asyncio.run(_awaited(result))
    if isinstance(result, Iterable) and not isinstance(result, (str, *kinds)):
        return [item for item in result if item is not None]
    return [] if result is None else [result]


async def _awaited(result: Awaitable[object] | AsyncIterator[object]) -> object:
    return [item async for item in result] if isinstance(result, AsyncIterator) else await result


def _wraps(hook: pluggy.HookImpl) -> bool:
    return hook.wrapper or hook.hookwrapper


def _suggestion(hook_name: str) -> str:
    from difflib import get_close_matches

    return "".join(f". Did you mean {name}?" for name in get_close_matches(hook_name, _HOOKS, n=1))


def _told(error: BaseException) -> str:
    plain = isinstance(error, MelangeError | TookTooLong)
    return without_secrets(str(error) if plain else f"{type(error).__name__}: {error}")
