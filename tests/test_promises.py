"""Whatever is public stays: names, arguments, hooks, settings, flags and JSON keys.

`python -m tests.test_promises` adds what is new to `promises.txt`. It removes nothing.

Each line is an offer, which must stay, unless it says `requires`. Such a line lists what a caller
must pass, or what a class must have to fit a protocol. That may shrink, and never grow.
"""

import inspect
import json
import re
import tempfile
from collections.abc import Mapping, Set
from enum import Enum
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, Protocol, get_args, get_origin

import attrs
import click
import pytest

from melange import Melange, PluginContext
from melange.hooks import Hooks
from melange_cli.api import Session
from melange_cli.main import melange
from tests.org import Org

PROMISES = Path(__file__).with_name("promises.txt")
MODULES = [
    "melange",
    "melange.aio",
    "melange.clock",
    "melange.drafting",
    "melange.files",
    "melange.http",
    "melange.insight",
    "melange.protocol",
    "melange.setup",
    "melange.steps",
    "melange.testing",
    "melange.transport",
    "melange.words",
    "melange_champion",
    "melange_cli.api",
    "melange_drafters.memory",
]
STORY = [
    ("atlas", "send beacon Export --impact important --block --dry-run"),
    ("atlas", "send beacon Export --impact important --block --yes"),
    ("atlas", "send beacon Export-again --impact important --draft"),
    ("beacon", "comment 1 -m Which? --yes"),
    ("beacon", "propose accept 1 --ping"),
    *(("beacon", line) for line in ("inbox", "threads", "show 1", "pending", "log", "blockers")),
    *(("beacon", line) for line in ("search export", "open 1", "close", "config", "plugins")),
    *(("beacon", line) for line in ("remember Frozen", "doctor", "init --dry-run", "show 99")),
    *(("beacon", line) for line in ("champion plan", "champion report", "watch --once")),
    ("atlas", "remind"),
    ("atlas", "wait 1"),
    ("beacon", "resolve 1 --pr 7 --yes"),
    ("beacon", "watch --once"),
]
#: Callers are given these and never make one, so how they are made is no promise.
HANDED_OUT = {Enum, Melange, PluginContext, Session}
REQUIRES = " requires "


def python_names(name, thing):
    yield name
    if get_origin(thing) is Literal:
        yield from (f"{name} = {value}" for value in get_args(thing))
    elif inspect.isclass(thing):
        yield from class_names(name, thing)
    elif inspect.isroutine(thing):
        yield from arguments(name, thing)


def class_names(name, thing):
    members = {
        member
        for cls in thing.__mro__
        if cls.__module__.startswith("melange")
        for member in [*vars(cls), *inspect.get_annotations(cls)]
        if not member.startswith("_")
    }
    for member in members:
        yield from python_names(f"{name}.{member}", function_at(thing, member))
    if Protocol in thing.__bases__:
        yield requires(name, members)
    elif hasattr(thing, "_fields"):
        yield f"{name} unpacks as {', '.join(thing._fields)}"
        yield from arguments(name, thing.__new__)
    elif function_at(thing, "__init__") and HANDED_OUT.isdisjoint(thing.__mro__):
        yield from arguments(name, thing.__init__)


def arguments(name, function):
    required = []
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name in ("self", "_cls"):
            continue
        at = "" if each.kind is each.KEYWORD_ONLY else f"{place}: "
        yield f"{name}({at}{each.name})"
        if each.default is not each.empty:
            yield f"{name}({each.name}) defaults to {spelt(each.default)}"
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            required.append(each.name)
    # A plugin may leave out any argument of a hook.
    if not name.startswith("hook."):
        yield requires(name, required)


def requires(name, required):
    return f"{name}{REQUIRES}({', '.join(sorted(required))})"


def spelt(default):
    """The same on every run and every Python."""
    if isinstance(default, Mapping):
        return repr(dict(default))
    if isinstance(default, Set):
        return repr(sorted(default))
    if attrs.has(type(default)):
        return f"a {type(default).__name__}"
    return default.__name__ if callable(default) else repr(default)


def function_at(cls, member):
    found = getattr(cls, member, None)
    return found if inspect.isfunction(found) or inspect.ismethod(found) else None


def flags(name, command):
    yield name
    options = [each for each in command.params if isinstance(each, click.Option)]
    yield from (f"{name} {flag}" for each in options if not each.hidden for flag in each.opts)
    yield requires(name, (each.opts[0] for each in command.params if each.required))
    for each in options:
        if not each.is_flag and isinstance(each.default, str | int | float):
            yield f"{name} {each.opts[-1]} defaults to {each.default!r}"
    context = click.Context(command)
    for inner in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from flags(f"{name} {inner}", command.get_command(context, inner))


def json_keys(name, value):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield f"{name}.{key}"
        yield from json_keys(f"{name}.{key}", inner)
    for inner in value if isinstance(value, list) else ():
        yield from json_keys(f"{name}[]", inner)


def declared():
    """Python names, hooks and flags. The release runs this too, on its own code."""
    public = {*python_names("hook", Hooks), *flags("$ melange", melange)}
    things = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in map(import_module, filter(find_spec, MODULES))
        for name in getattr(module, "__all__", ())
    }
    # A class with several names is described once, under the name whose members are listed.
    listed = {line.rpartition(".")[0] for line in promised()}
    described = []
    for name in sorted(things, key=lambda name: name not in listed):
        again = inspect.isclass(things[name]) and things[name] in described
        public.update(python_names(name, None if again else things[name]))
        described.append(things[name])
    return public


def settings(org):
    client = org.open("atlas")
    own = {plugin.name for plugin in client.plugins() if "protocol" in plugin.source}
    for setting in client.settings():
        if "." not in setting.key or setting.key.split(".")[1] in own:
            yield f"setting {setting.key}"
            if setting.source == "default":
                yield f"setting {setting.key} defaults to {spelt(setting.value)}"


def everything_public(folder):
    with Org(folder) as org:
        public = {*declared(), *settings(org)}
        for name, line in STORY:
            # A webhook that is no address gives notifications, and some that wait, with no server.
            ran = org.cli(name, *line.split(), "--json", MELANGE_DISCORD_WEBHOOK="none")
            for printed in ran.out.splitlines():
                public.update(json_keys(f"json {line.split()[0]} ", json.loads(printed)))
    return public


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    return everything_public(tmp_path_factory.mktemp("promises"))


def promised():
    return set(PROMISES.read_text().splitlines())


def gone(earlier, later):
    return sorted(line for line in earlier - later if REQUIRES not in line)


def demands(lines):
    for line in lines:
        name, found, required = line.partition(REQUIRES)
        if found:
            yield line, name, set(re.findall(r"[\w-]+", required))


def new_demands(earlier, later):
    return sorted(
        line
        for line, name, required in demands(later - earlier)
        for _, known, allowed in demands(each for each in earlier if each.startswith(name))
        if name == known and required - allowed
    )


def test_nothing_public_has_gone(public):
    assert gone(promised(), public) == []


def test_nothing_promised_requires_more(public):
    assert new_demands(promised(), public) == []


def test_everything_public_is_promised(public):
    assert sorted(public - promised()) == [], "Run: python -m tests.test_promises"


@pytest.mark.parametrize(
    ("later", "breaks"),
    [
        (lambda to, loud=False, more=None: None, False),
        (lambda to=None, loud=False: None, False),
        (lambda to, loud=False, *, more: None, True),
        (lambda to, loud: None, True),
        (lambda to, loud=True: None, True),
        (lambda to, more=None, loud=False: None, True),
    ],
)
def test_the_list_tells_a_break_from_an_addition(later, breaks):
    lists = [set(python_names("send", each)) for each in (lambda to, loud=False: None, later)]
    assert bool(gone(*lists) or new_demands(*lists)) == breaks


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        earlier, later = promised(), everything_public(folder)
    lines = sorted(earlier | (later - set(new_demands(earlier, later))))
    PROMISES.write_text("".join(f"{line}\n" for line in lines))
    for line in gone(earlier, later) + new_demands(earlier, later):
        print(f"Broken: {line}")
