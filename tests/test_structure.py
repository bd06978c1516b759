"""What can be asked of the public names, and how the modules import each other."""

import inspect
import tomllib
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.metadata import entry_points, version
from pathlib import Path
from typing import get_args, get_origin, get_type_hints

import grimp
import pytest

import melange
from melange.config.settings import Config
from melange.plugins import BUNDLED_TRANSPORTS
from melange.setup.project_file import ProjectFile
from tests.public import MODULES


def exported(*names):
    return [
        getattr(module, each) for module in map(import_module, names) for each in module.__all__
    ]


def annotated(thing):
    """A function, or a class with each of its public methods and properties."""
    if inspect.isfunction(thing) or inspect.isclass(thing):
        yield thing
    for name in dir(thing) if inspect.isclass(thing) else ():
        if name.endswith("__") or not name.startswith("_"):
            member = inspect.getattr_static(thing, name, None)
            for wrapped in ("fget", "func", "__func__"):
                member = getattr(member, wrapped, member)
            # Python writes a named tuple's `__new__`, and gives it no names to resolve hints with.
            if inspect.isfunction(member) and (name != "__new__" or not issubclass(thing, tuple)):
                yield member


def classes_in(hint):
    if inspect.isclass(origin := get_origin(hint) or hint):
        yield origin
    for inner in hint if isinstance(hint, list) else get_args(hint):
        yield from classes_in(inner)


@pytest.mark.parametrize("module", MODULES)
def test_every_hint_resolves_to_a_type_that_is_exported(module):
    # Only constructors that the library itself calls take these two.
    public = {Config, ProjectFile, *filter(inspect.isclass, exported(*MODULES))}
    used = {
        cls
        for thing in exported(module)
        for each in annotated(thing)
        for name, hint in get_type_hints(each).items()
        for cls in classes_in(hint)
        if cls.__module__.startswith("melange") and not name.startswith("_")
    }
    assert used - public == set()


@pytest.mark.parametrize("name", MODULES)
def test_dir_lists_what_is_exported(name):
    module = import_module(name)
    assert set(module.__all__) <= set(dir(module))


def test_the_package_knows_its_version_and_its_modules():
    assert melange.__version__ == version("melange-protocol")
    modules = {name.removeprefix("melange.") for name in MODULES if name.startswith("melange.")}
    assert {"__version__", "__doc__", *modules} <= set(dir(melange))
    assert all(inspect.ismodule(getattr(melange, name)) for name in modules)


def test_there_is_no_import_circle():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
    # Unlike the import contracts, this counts what is imported only for annotations.
    graph = grimp.build_graph(*project["tool"]["importlinter"]["root_packages"], cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # The package itself loads nothing: it is an index, through which annotations name a type.
    TopologicalSorter(imports | {"melange": set()}).prepare()


def test_the_bundled_transports_are_those_of_the_entry_points():
    installed = {each.name: each.value for each in entry_points(group="melange")}
    assert BUNDLED_TRANSPORTS.items() <= installed.items()
