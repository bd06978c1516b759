"""A package imports each of its names on first use, so that a command loads only what it runs."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path


def names_of(package: str, file: str) -> Callable[[str], object]:
    """A `__getattr__` that does each import of the file's `if TYPE_CHECKING` when it is needed."""
    block = next(s for s in ast.parse(Path(file).read_bytes()).body if isinstance(s, ast.If))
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
