"""A Sphinx extension that writes the command and API references from the source.

Whatever is public and has no description is a warning, and so fails the build.
"""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

import click
from sphinx.application import Sphinx
from sphinx.ext.napoleon import Config, GoogleDocstring
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.logging import getLogger

from melange_cli.main import melange
from melange_cli.session import common_options
from tests.public import MODULES

FIRST = ["Melange", "Thread", "ThreadDetail", "Listing", "Inbox", "Board", "Plan", "Receipt"]
_log = getLogger(__name__)


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", write_pages)
    app.connect("source-read", link_to_reference)
    app.connect("autodoc-process-docstring", describe)
    app.connect("autodoc-process-signature", omit_constructor)


def write_pages(app: Sphinx) -> None:
    pages = {
        "commands.md": command_page(),
        "hooks.rst": hook_page(),
        **{f"{module}.rst": module_page(module) for module in MODULES},
    }
    folder = Path(app.srcdir, "generated")
    folder.mkdir(exist_ok=True)
    for name, paragraphs in pages.items():
        (folder / name).write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")


def link_to_reference(app: Sphinx, page: str, source: list[str]) -> None:
    """A name that leads to its source in the repository leads to its entry on the site."""

    def entry(link: re.Match[str]) -> str:
        home = {**homes(), "Hooks": "melange.hooks"}.get(link[1])
        return f"[`{link[1]}`](#{f'{home}.' if home else ''}{link[1]})"

    source[0] = re.sub(r"\[`([\w.]+)`\]\(\.\./[\w/]+\.py\)", entry, source[0])
    # Any other file outside the manual is no part of the site, so it is only named.
    source[0] = re.sub(r"\[([^]]+)\]\(\.\./([^)]+)\)", r"\1 (`\2`)", source[0])
    if page == "reference":
        entries = "".join(f"generated/{name}\n" for name in ("commands", "hooks", *MODULES))
        source[0] += f"\n```{{toctree}}\n:titlesonly:\n\n{entries}```\n"


def describe(
    app: Sphinx, kind: str, name: str, thing: object, options: object, lines: list[str]
) -> None:
    # What a named tuple says of itself, where its author said nothing.
    if re.fullmatch(r"\s*(Alias for field number \d+|\w+\(.*\))?\s*", "".join(lines)):
        _log.warning("%s has no description", name)
    # Not fields: there, Napoleon would take whatever stands before a colon for a type.
    elif kind in ("class", "function", "method"):
        lines[:] = GoogleDocstring(lines, Config(strip_signature_backslash=True)).lines()


def omit_constructor(
    app: Sphinx, kind: str, name: str, thing: object, options: object, given: str | None, _: object
) -> tuple[str, None] | None:
    """Leave out one that takes a private `Config`, or only repeats the fields listed below it."""
    needless = hasattr(thing, "_fields") or re.search(r"^\(\*,|\bConfig\b", given or "")
    return ("", None) if kind == "class" and needless else None


# Commands


def command_page() -> Iterator[str]:
    context = click.Context(melange, info_name="melange")
    yield "# Commands"
    yield "Every command takes these options, and shares [exit codes and JSON](/cli.md)."
    yield from options(common_options(), context)
    yield from commands_of(melange, context)


def commands_of(group: click.Group, parent: click.Context) -> Iterator[str]:
    shared = {option.name for option in common_options()}
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command
        context = click.Context(command, parent, name)
        yield f"{'#' * len(context.command_path.split())} {context.command_path.partition(' ')[2]}"
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f"```text\n{usage}\n```"
        yield inspect.cleandoc(command.help or "")
        yield from options([each for each in command.params if each.name not in shared], context)
        yield f"```sh\n{command.epilog}\n```"
        # The members of `propose` are the writing commands over again.
        if isinstance(command, click.Group) and name != "propose":
            yield from commands_of(command, context)


def options(parameters: list[click.Parameter], context: click.Context) -> Iterator[str]:
    for option in parameters:
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            if not option.help:
                _log.warning("%s %s has no description", context.command_path, option.opts[-1])
            yield "`{}`\n: {}".format(*record)


# Python


@cache
def homes() -> dict[str, str]:
    """The first public module that offers each name."""
    return {name: module for module in reversed(MODULES) for name in import_module(module).__all__}


def hook_page() -> Iterator[str]:
    yield "Hooks\n====="
    yield ".. automodule:: melange.hooks\n   :no-members:\n   :no-undoc-members:"
    yield ".. autoclass:: melange.hooks.Hooks"


def module_page(name: str) -> Iterator[str]:
    module = import_module(name)
    yield f"{name}\n{'=' * len(name)}"
    yield f".. automodule:: {name}\n   :no-members:\n   :no-undoc-members:"
    for member in sorted(module.__all__, key=lambda each: ([*FIRST, each].index(each), each)):
        thing, home = getattr(module, member), homes()[member]
        if home != name and thing is getattr(import_module(home), member):
            yield f"`{member}` is :py:obj:`{home}.{member}`."
        elif inspect.isclass(thing):
            bases = [base.__name__ for base in thing.__bases__]
            yield (
                f".. autoclass:: {member}"
                + "\n   :show-inheritance:" * any(base in homes() for base in bases)
                + "\n   :inherited-members:" * any(base.startswith("_") for base in bases)
            )
        elif inspect.isroutine(thing):
            yield f".. autofunction:: {member}"
        else:
            yield from constant(member, thing)


def constant(name: str, value: object) -> Iterator[str]:
    """A constant or a type alias, from where it is assigned: autodoc follows no import to it."""
    for home, module in sorted(sys.modules.items()):
        if not home.startswith("melange") or vars(module).get(name) is not value:
            continue
        source = ModuleAnalyzer.for_module(home)
        for statement in ast.parse(source.code).body:
            code = ast.get_source_segment(source.code, statement) or ""
            if re.match(rf"{name}\b *[:=]", code):
                description = " ".join(source.find_attr_docs().get(("", name), ()))
                if not description:
                    _log.warning("%s.%s has no description", home, name)
                lines = "".join(f"\n      {line}" for line in code.splitlines())
                yield f".. py:data:: {name}\n\n   {description}\n\n   .. code:: python\n{lines}"
                return
    _log.warning("%s is public, and is assigned nowhere", name)
