"""A package imports each of its names on first use, so that a command loads only what it runs."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pkgutil import get_data


def names_of(package: str) -> Callable[[str], object]:
    """Its `__getattr__`, which does each import under `if TYPE_CHECKING` when that is needed."""
    source = get_data(package, "__init__.py") or b""
    block = next(s for s in ast.parse(source).body if isinstance(s, ast.If))
    home_of = {
        alias.name: "." * statement.level + statement.module
        for statement in block.body
        if isinstance(statement, ast.ImportFrom) and statement.module
        for alias in statement.names
    }

    def find(name: str) -> object:
        if name in home_of:
            found = getattr(import_module(home_of[name], package), name)
            setattr(sys.modules[package], name, found)
            return found
        if name.isidentifier() and find_spec(f".{name}", package):
            return import_module(f".{name}", package)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
