"""Whatever is public stays: names, arguments, hooks, settings, flags and JSON keys.

`python -m tests.test_promises` adds what is new to `promises.txt`. It removes nothing.
"""

import inspect
import json
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin

import click
import pytest

from melange.hooks import Hooks
from melange_cli.main import melange
from tests.org import Org

PROMISES = Path(__file__).with_name("promises.txt")
MODULES = [
    "melange",
    "melange.aio",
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
    ("atlas", "wait 1"),
    ("beacon", "resolve 1 --pr 7 --yes"),
    ("beacon", "watch --once"),
]


def python_names(name, thing):
    yield name
    if get_origin(thing) is Literal:
        yield from (f"{name} = {value}" for value in get_args(thing))
    elif inspect.isclass(thing):
        for cls in (cls for cls in thing.__mro__ if cls.__module__.startswith("melange")):
            for member in [*vars(cls), *inspect.get_annotations(cls)]:
                if not member.startswith("_"):
                    yield from python_names(f"{name}.{member}", function_at(thing, member))
    elif inspect.isroutine(thing):
        for place, each in enumerate(inspect.signature(thing).parameters.values()):
            if each.name != "self":
                at = "" if each.kind is each.KEYWORD_ONLY else f"{place}: "
                yield f"{name}({at}{each.name})"


def function_at(cls, member):
    found = getattr(cls, member, None)
    return found if inspect.isfunction(found) or inspect.ismethod(found) else None


def flags(name, command):
    yield name
    options = [each for each in command.params if isinstance(each, click.Option)]
    yield from (f"{name} {flag}" for each in options if not each.hidden for flag in each.opts)
    context = click.Context(command)
    for inner in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from flags(f"{name} {inner}", command.get_command(context, inner))


def json_keys(name, value):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield f"{name}.{key}"
        yield from json_keys(f"{name}.{key}", inner)
    for inner in value if isinstance(value, list) else ():
        yield from json_keys(f"{name}[]", inner)


def everything_public(folder):
    public = {*python_names("hook", Hooks), *flags("$ melange", melange)}
    described = []
    for module in map(import_module, MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            again = inspect.isclass(thing) and thing in described
            public.update(python_names(f"{module.__name__}.{name}", None if again else thing))
            described.append(thing)
    with Org(folder) as org:
        own = {plugin.name for plugin in org.open("atlas").plugins() if "protocol" in plugin.source}
        for setting in org.open("atlas").settings():
            if "." not in setting.key or setting.key.split(".")[1] in own:
                public.add(f"setting {setting.key}")
        for name, line in STORY:
            ran = org.cli(name, *line.split(), "--json")
            for printed in ran.out.splitlines():
                public.update(json_keys(f"json {line.split()[0]} ", json.loads(printed)))
    return public


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    return everything_public(tmp_path_factory.mktemp("promises"))


def promised():
    return set(PROMISES.read_text().splitlines())


def test_nothing_public_has_gone(public):
    assert sorted(promised() - public) == []


def test_everything_public_is_promised(public):
    assert sorted(public - promised()) == [], "Run: python -m tests.test_promises"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        lines = sorted(promised() | everything_public(folder))
    PROMISES.write_text("".join(f"{line}\n" for line in lines))
