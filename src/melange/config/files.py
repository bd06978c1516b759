"""Reading a YAML file of settings."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from ..errors import ConfigError
from ..files import DEEPEST, LARGEST, read_file

_MOST_VALUES = 100_000
_TOO_MANY = f"it holds more than the limit of {_MOST_VALUES:,} values"
_TOO_DEEP = f"it is nested too deeply, past the limit of {DEEPEST} levels"
_SYNTAX = "Indent with spaces, and quote text that holds `: ` or starts with `*` or `@`."
_PLAIN_SPACES = "Type plain spaces for the no-break ones in line {}, which YAML takes for text."
_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _TextLoader(yaml.SafeLoader):
    """Reads every value as text: an id keeps its digits, and a construct may be called `no`."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }
    _depth = _values = _merged = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        self._values += 1
        if self._values > _MOST_VALUES or self._depth > DEEPEST:
            problem = _TOO_DEEP if self._depth > DEEPEST else _TOO_MANY
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """An alias shares what it names, but `<<` copies it, and copies of copies multiply."""
        super().flatten_mapping(node)
        self._merged += len(node.value)
        if self._merged > _MOST_VALUES:
            raise yaml.MarkedYAMLError(problem=_TOO_MANY, problem_mark=node.start_mark)


# Another tool's tags, such as `!include`, are not ours to understand.
_TextLoader.add_multi_constructor("", lambda *_: None)


def read_small_file(path: Path) -> bytes:
    try:
        return read_file(path)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None


def not_text(path: Path, before: bytes) -> ConfigError:
    line = before.count(b"\n") + 1
    return ConfigError(f"{path}, line {line}: this is not UTF-8 text.", "Save it as UTF-8.")


def read_settings(path: Path) -> dict[str, Any]:
    return parse_settings(read_small_file(path), path)


def parse_settings(raw: bytes, path: Path) -> dict[str, Any]:
    """A file's mapping. An error names the line, but never shows it: it may hold a secret."""
    if len(raw) > LARGEST:
        raise ConfigError(f"{path} is larger than the limit of {LARGEST:,} bytes.")
    try:
        loader = _TextLoader(raw)
        root = loader.get_single_node()
        _check_keys(path, root, set())
        content = loader.construct_document(root) if root else None
    except yaml.MarkedYAMLError as error:
        marks = dict.fromkeys(m.line + 1 for m in (error.context_mark, error.problem_mark) if m)
        where = " to ".join(f"line {line}" for line in marks)
        problem = ", ".join(filter(None, (error.context, error.problem)))
        # An unquoted secret that starts with `*`, `&` or `!` is read as one of these.
        problem = re.sub(r"""(alias|anchor|handle) ['"][^'"]*['"]""", r"\1", problem)
        raise ConfigError(
            f"{path}, {where}: {problem}.", _cure(raw, max(marks, default=0))
        ) from None
    except yaml.reader.ReaderError as error:
        raise not_text(path, raw[: error.position]) from None
    except (ValueError, LookupError, AttributeError, RecursionError):
        raise ConfigError(f"{path} holds a value that YAML cannot read.") from None
    if not isinstance(content, dict | None):
        raise ConfigError(f"{path} must hold `key: value` lines.")
    return content or {}


#: For a text that is met again and again. Its callers share the result, so none may change it.
parse_once = lru_cache(256)(parse_settings)


def refuse_expansion(value: object, name: str) -> None:
    """Hold a value, with its aliases spelt out, to the limits of a file. Call it before use."""
    level, values, characters = [value], 1, 0
    for _ in range(DEEPEST + 1):
        inner: list[object] = []
        for each in level:
            if isinstance(each, str | bytes):
                characters += len(each)
            elif isinstance(each, Mapping | list | tuple | set):
                inner += [*each, *each.values()] if isinstance(each, Mapping) else each
            if values + len(inner) > _MOST_VALUES or characters > LARGEST:
                limit = f"{_MOST_VALUES:,} values or {LARGEST:,} characters"
                raise ConfigError(f"{name}, with its aliases, is past the limit of {limit}.")
        if not (level := inner):
            return
        values += len(level)
    raise ConfigError(f"Cannot read {name}: {_TOO_DEEP}.")


def _cure(raw: bytes, last_line: int) -> str:
    """Text from a web page has no-break spaces, which nobody can see."""
    lines = enumerate(raw.splitlines()[:last_line], 1)
    odd = [number for number, line in lines if re.match(rb" *([\w-]+:)?\xc2\xa0", line)]
    return _PLAIN_SPACES.format(odd[-1]) if odd else _SYNTAX


def _check_keys(path: Path, node: yaml.Node | None, visited: set[yaml.Node]) -> None:
    """YAML would silently drop the first of two equal keys, and one that only looks indented."""
    if not isinstance(node, yaml.MappingNode) or node in visited:
        return
    inside = ours = bool(visited)
    visited.add(node)
    seen = set()
    for key, value in (pair for pair in node.value if isinstance(pair[0], yaml.ScalarNode)):
        line = key.start_mark.line + 1
        where = f"{path}, line {line}"
        if ours and key.value.startswith("\N{NO-BREAK SPACE}"):
            raise ConfigError(f"{where}: this is not indented.", _PLAIN_SPACES.format(line))
        if ours := inside or key.value in ("construct", "melange"):
            if key.value in seen:
                raise ConfigError(f"{where}: `{key.value}` is given twice.")
            seen.add(key.value)
            _check_keys(path, value, visited)
